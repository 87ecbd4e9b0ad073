import math

import cv2
import numpy as np
import pytest

from lanestack_cli.commonroad import polygons, read_scenario, recorded_tracks
from lanestack_core.errors import InputError


def extent(sighting):
    corners = np.concatenate(sighting.outlines())
    return corners.real.min(), corners.real.max(), corners.imag.min(), corners.imag.max()


def test_a_track_that_starts_late_and_ends_early(make):
    scenario = make.scenario(make.moving(5, [30, 31, 32], first_step=4, orientation=4 * math.pi, velocity=10))
    assert [len(scenario.recording.at(step)) for step in range(3, 8)] == [0, 1, 1, 1, 0]
    assert extent(scenario.recording.at(5)[0]) == pytest.approx((29, 33, -1, 1))
    (track,) = recorded_tracks(scenario)
    np.testing.assert_allclose([track.t, track.x, track.speed], [[0.4, 0.5, 0.6], [30, 31, 32], [10] * 3])


def test_2018b_gives_an_obstacle_a_role(make):
    parked = make.obstacle(5, make.state("initialState", 0, 30, orientation=0), "<role>static</role>", role="")
    scenario = make.scenario(parked.replace("Obstacle", "obstacle"), version="2018b")
    assert scenario.version == "2018b"
    assert extent(scenario.recording.at(500)[0]) == pytest.approx((28, 32, -1, 1))


def test_each_part_of_a_group_turns_about_its_own_centre(make):
    shape = make.rectangle(4, 2, centre=10) + make.tags(circle="<radius>1</radius>") + make.polygon(0, 3, 3j)
    first = make.state("initialState", 0, 30, orientation=math.pi / 2)
    (seen,) = make.scenario(make.obstacle(5, first, shape=shape, role="static")).recording.at(0)
    box, circle, triangle = seen.outlines()
    np.testing.assert_allclose(box, [39 + 2j, 39 - 2j, 41 - 2j, 41 + 2j])
    np.testing.assert_allclose(abs(circle - 30), 1)
    np.testing.assert_allclose(triangle, [32, 32 + 3j, 29], atol=1e-9)


def test_an_uncertain_state_covers_all_that_it_allows(make):
    first = make.state("initialState", (2, 4), make.rectangle(2, 1, 30), orientation=(-0.1, 0.1), velocity=(4, 6))
    recording = make.scenario(make.obstacle(5, first)).recording
    assert [len(recording.at(step)) for step in (1, 2, 4, 5)] == [0, 1, 1, 0]
    furthest = polygons.Box(31 + 0.5j, 0.1, 4, 2).corners()
    assert extent(recording.at(3)[0])[1::2] == pytest.approx((furthest.real.max(), furthest.imag.max()))
    assert recording.at(3)[0].velocity == 5


def test_a_point_mass_heads_where_it_goes(make):
    first = make.state("initialState", 0, 30, velocity=0, velocityY=3)
    (seen,) = make.scenario(make.obstacle(5, first)).recording.at(0)
    assert (seen.yaw, seen.velocity) == (math.pi / 2, 3j)


def test_a_bent_barrier_leaves_the_inside_of_its_bend_free(make):
    barrier = make.polygon(*make.arc(0, 30, 0, 3), *make.arc(0, 31, 3, 0))
    first = make.state("initialState", 0, 0, orientation=0)
    (seen,) = make.scenario(make.obstacle(5, first, shape=barrier, role="static")).recording.at(0)
    for radius, covered in ((30.4, True), (28, False)):
        points = np.array(make.arc(0, radius, 0.05, 2.95))
        assert (np.any([polygons.contains(box.corners(), points) for box in seen.boxes()], axis=0) == covered).all()


@pytest.mark.parametrize("seed", range(20))
def test_polygons_agree_with_opencv(seed):
    dice = np.random.default_rng(seed)
    star = dice.uniform(1, 5, 9) * np.exp(1j * np.sort(dice.uniform(0, math.tau, 9)))
    points = polygons.as_complex(dice.uniform(-6, 6, (50, 2)))
    contour = polygons.as_points(star).astype(np.float32)
    expected = [max(-cv2.pointPolygonTest(contour, (at.real, at.imag), True), 0) for at in points]
    np.testing.assert_allclose(polygons.distances(star, points), expected, atol=1e-4)
    boxes = [polygons.Box(at / 2, dice.uniform(-4, 4), *dice.uniform(0.3, 6, 2)).corners() for at in points]
    for one, other in zip(boxes[::2], boxes[1::2], strict=True):
        area, _ = cv2.intersectConvexConvex(*(polygons.as_points(box).astype(np.float32) for box in (one, other)))
        assert polygons.overlap(one, other) == (area > 0)


def test_flaws_of_a_map_are_passed_over(make):
    limit = "<trafficSignElement><trafficSignID>274</trafficSignID><additionalValue>?</additionalValue>"
    roads = (
        make.lanelet(1, 0, 50, to=[2, 99], inside="<trafficSignRef ref='9'/>")
        + make.lanelet(2, 50, 50.001, to=[3])
        + make.lanelet(3, 50, 90)
        + f"<trafficSign id='9'>{limit}</trafficSignElement></trafficSign>"
    )
    scenario = make.scenario(roads=roads)
    first = scenario.roads.lanes[1].lanelet
    assert (list(scenario.roads.lanes), first.successors, first.speed_limit_mps) == ([1, 3], (3,), math.inf)
    assert {flaw.split(":")[0] for flaw in scenario.flaws} == {"lanelet 1", "lanelet 2", "trafficSign 9"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<commonRoad ", "<!DOCTYPE a [<!ENTITY b 'c'>]><commonRoad ", "is not a .* DOCTYPE"),
        ("</commonRoad>", "", "is not a CommonRoad scenario in XML: no element found"),
        ("commonRoad", "osm", "holds <osm>"),
        ("2020a", "2017a", "commonRoadVersion must be 2018b or 2020a"),
        ("'0.1'", "'0'", "timeStepSize must be a number from 0.001"),
        ("benchmarkID", "name", "has no benchmarkID"),
        ("planningProblem", "problem", "needs one <planningProblem>.* has 0"),
        ("goalState", "state", "planningProblem 77: .* has no <goalState>"),
        ("<lanelet ref='3'/>", "<lanelet ref='8'/>", "planningProblem 77: refers to lanelet 8"),
        ("<intervalStart>0", "<intervalStart>70", "<time> ends at 60, before it starts at 70"),
        ("<intervalStart>0", "<intervalStart>0.5", "<time> counts whole steps, found 0.5"),
        ("0</intervalStart><intervalEnd>60", "1e7</intervalStart><intervalEnd>1e7", "goal is 10000000 steps away"),
        ("<exact>10<", "<exact>nan<", "planningProblem 77: velocity must be a number"),
        ("<exact>10<", "<exact>120<", "velocity must be from -13.9 to 50.8"),
        ("<length>4", "<length>-4", "dynamicObstacle 5: length must be a number from 0"),
        ("rectangle", "ellipse", "dynamicObstacle 5: a shape is .* found <ellipse>"),
    ],
)
def test_a_mistake_is_named(make, old, new, message):
    with pytest.raises(InputError, match=f"scenario.xml: .*{message}"):
        make.read(make.text(make.moving(5, [30, 31])).replace(old, new))


@pytest.mark.parametrize("name", ["ZAM_Zip-1_56_T-1", "DEU_Test-1_1_T-1", "USA_Peach-1_1_T-1"])
def test_real_scenarios(shared, name):
    path = shared / f"data/commonroad/{name}.xml"
    scenario = read_scenario(path)
    assert (scenario.id, scenario.flaws) == (name, ())
    assert len(scenario.recording.sightings) == path.read_text().count("<state>") + path.read_text().count("<shape>")
    assert scenario.roads.cover(np.array([scenario.problem.start.axle])).all()
