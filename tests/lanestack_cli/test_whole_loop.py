"""The parts of `lanestack eval loop`. The whole takes half an hour."""

from types import SimpleNamespace

import numpy as np
import pytest

from camera_ingest.sources import Capture
from data_engine.retraining.round import RoundSettings
from lanestack_cli.autolabel.trips import DASHCAM
from lanestack_cli.whole_loop.defocus import defocused
from lanestack_cli.whole_loop.run import run_loop
from lanestack_cli.whole_loop.scoring import Score
from lanestack_core.errors import InputError
from lanestack_core.lanes import Lane, LaneSet


@pytest.mark.parametrize("diameter_px", [12.5, 22.5])
def test_defocus_spreads_light_over_a_disc_and_keeps_the_colours_apart(diameter_px):
    samples = np.zeros((80, 80), np.uint16)
    samples[40, 40], samples[1::2, 1::2] = 60_000, 1000

    blurred = defocused(samples, diameter_px, 16, np.random.default_rng(0))

    assert blurred[::2, ::2].sum() == pytest.approx(60_000, rel=0.02)
    assert 4 * np.count_nonzero(blurred[::2, ::2]) == pytest.approx(np.pi * (diameter_px / 2 + 1) ** 2, rel=0.15)
    assert (blurred[1::2, 1::2].mean(), blurred[::2, 1::2].max()) == (pytest.approx(1000, abs=3), 0)


def pixels(*lefts_m):
    return [DASHCAM.project(np.array([[x, left_m, 0] for x in range(11, 50)])) for left_m in lefts_m]


@pytest.mark.parametrize(
    ("found_m", "error", "wrong_lines"),
    [((1.8, -1.8), 0, 0), ((5, 1.8, -1.8), 0, 0), ((1.8,), 33.33, 50), ((1.8, -2.6), 50, 100), ((), 100, 100)],
)
def test_a_line_beyond_the_median_counts_neither_way(found_m, error, wrong_lines):
    lanes = LaneSet(0, DASHCAM, tuple(Lane(1, line) for line in pixels(*found_m)))
    score = Score(SimpleNamespace(process=lambda *_: lanes))
    score.add(Capture(None, DASHCAM), own=pixels(1.8, -1.8), beyond=pixels(5))
    assert score.result() == {"error": error, "wrong_lines": wrong_lines, "lines": 2, "frames": 1}


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="is not empty"):
        run_loop(tmp_path, 2, 1, RoundSettings())
    assert [file.name for file in tmp_path.iterdir()] == ["notes.txt"]
