import numpy as np
import pytest
from scipy.spatial.distance import cdist

from data_engine.retraining.comparison import Result, objections
from data_engine.retraining.split import SIGHT_M, Use, as_points, split, view_centre

NOTHING = np.empty((0, 3)), np.empty(0)


def clips(rng, count):
    """Curving stretches of 100 m, which cross and overlap, on two maps."""
    names, centres = [], []
    for _ in range(count):
        yaws = rng.uniform(0, 6.3) + rng.uniform(-0.03, 0.03) * np.arange(25)
        places = rng.uniform(0, 900, 2) + 4 * np.column_stack([np.cos(yaws), np.sin(yaws)]).cumsum(axis=0)
        centres += [view_centre(*place, yaw) for place, yaw in zip(places, yaws, strict=True)]
        names += [str(rng.integers(2))] * 25
    return names, np.array(centres)


@pytest.mark.parametrize("seed", range(8))
def test_no_ground_is_in_both_sets_however_many_rounds_join(seed):
    rng = np.random.default_rng(seed)
    points, uses = as_points(*clips(rng, 36)), np.empty(0, int)
    for first in range(0, len(points), 300):
        uses = np.concatenate([uses, split(points[first : first + 300], points[:first], uses, seed)])

    assert cdist(points[uses == Use.TRAIN], points[uses == Use.TEST]).min() >= SIGHT_M
    assert 0.15 < np.mean(uses == Use.TEST) < 0.4 < np.mean(uses == Use.TRAIN)


def test_a_road_that_is_driven_again_keeps_its_uses_even_from_the_other_end():
    along = np.arange(0, 600, 5.0)
    out = as_points(["a"] * len(along), np.array([view_centre(x, 0, 0) for x in along]))
    back = as_points(["a"] * len(along), np.array([view_centre(x + SIGHT_M, 3.5, np.pi) for x in along]))
    first = split(out, *NOTHING, seed=1)
    second = split(back, out, first, seed=2)
    assert set(first) == set(Use)
    assert (second[first != Use.NEITHER] == first[first != Use.NEITHER]).all()


def test_one_short_place_gives_no_test():
    assert set(split(as_points(["a"] * 9, np.arange(18.0).reshape(9, 2)), *NOTHING, seed=0)) == {Use.TRAIN}


@pytest.mark.parametrize(
    ("mined", "earlier", "blamed"),
    [
        ((30, 12), (4.5, 5.0), []),
        ((30, 12), (4.5, 5.1), ["earlier"]),
        ((30, 28), (4.5, 1.0), ["mined"]),
        ((0, 0), (4.5, 4.5), ["mined"]),
    ],
)
def test_a_model_must_gain_on_the_mined_test_and_hold_on_the_earlier_ones(mined, earlier, blamed):
    results = [
        Result(test=name, metric="", pictures=1, old=old, new=new)
        for name, (old, new) in {"mined": mined, "earlier": earlier}.items()
    ]
    assert [each.partition(":")[0] for each in objections(results[0], results[1:], 0.5)] == blamed
