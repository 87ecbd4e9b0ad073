import random
from dataclasses import replace

import numpy as np
import pytest

from drive_sim.maps import MapSpec, generate, load
from drive_sim.maps.files.turns import infer_turns
from lanestack_core.errors import InputError


def lanelet(id, start, end, y=0, inside="", marking=""):
    def bound(name, y):
        points = "".join(f"<point><x>{x}</x><y>{y}</y></point>" for x in (start, start, end))
        return f"<{name}>{points}{marking}</{name}>"

    return f"<lanelet id='{id}'>{bound('leftBound', y + 3.5)}{bound('rightBound', y)}{inside}</lanelet>"


def sign(id, name, value=""):
    part = f"<trafficSignID>{name}</trafficSignID><additionalValue>{value}</additionalValue>"
    return f"<trafficSign id='{id}'><trafficSignElement>{part}</trafficSignElement></trafficSign>"


def light(id, phases, offset=0, inside=""):
    cycle = "".join(f"<cycleElement><duration>{n}</duration><color>{c}</color></cycleElement>" for c, n in phases)
    return f"<trafficLight id='{id}'><cycle>{cycle}<timeOffset>{offset}</timeOffset></cycle>{inside}</trafficLight>"


def scenario(*parts, version="2020a"):
    return f"<commonRoad commonRoadVersion='{version}' timeStepSize='0.5'>{''.join(parts)}</commonRoad>"


STREET = scenario(
    lanelet(1, 0, 30, 0, "<successor ref='3'/><adjacentLeft ref='2' drivingDir='same'/><trafficSignRef ref='7'/>"),
    lanelet(2, 0, 30, 3.5, "<adjacentRight ref='1' drivingDir='same'/><trafficSignRef ref='8'/>"),
    lanelet(3, 30, 50, 0, "<adjacentLeft ref='2' drivingDir='opposite'/>", "<lineMarking>curb</lineMarking>"),
    lanelet(4, 0, 30, -3.5, "<laneletType>sidewalk</laneletType>"),
    sign(7, "274", 8.5),
    sign(8, "R1-1"),
    "<intersection id='9'><incoming id='10'><successorsStraight ref='3'/></incoming></intersection>",
)


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "map.xml").write_text(text)
        return load(tmp_path / "map.xml")

    return read


def test_a_street(read):
    one, two, three, four = read(STREET)
    np.testing.assert_allclose(one.centre, [[0, 1.75, 0], [30, 1.75, 0]])
    assert (one.successors, three.predecessors, one.left_neighbour, three.left_neighbour) == ((3,), (1,), 2, None)
    assert (one.left_marking, one.right_marking, three.left_marking) == ("dashed", "solid", "kerb")
    assert (one.speed_limit_mps, one.control, two.control) == (8.5, "none", "stop")
    assert (one.turn, three.turn, four.kind) == ("none", "straight", "pavement")


def test_the_2018b_format_has_limits_in_its_lanelets(read):
    assert read(scenario(lanelet(1, 0, 9, 0, "<speedLimit>11</speedLimit>"), version="2018b"))[0].speed_limit_mps == 11


@pytest.mark.parametrize("seed", range(10))
def test_a_signal_shows_the_lights_colour_at_every_step(read, seed):
    dice = random.Random(seed)
    steps = [colour for colour in ("green", "yellow", "red", "redYellow") for _ in range(dice.randint(1, 9))]
    cut, offset = dice.randrange(len(steps)), dice.randrange(50)
    steps = steps[cut:] + steps[:cut]
    arrow = light(5, [("green", 1), ("red", 1)], inside="<direction>left</direction>")
    refs = "<trafficLightRef ref='5'/><trafficLightRef ref='6'/>"
    (lane,) = read(scenario(lanelet(1, 0, 9, 0, refs), arrow, light(6, [(colour, 1) for colour in steps], offset)))
    shown = {"green": "green", "yellow": "amber", "red": "red", "redYellow": "red"}
    for step in range(80):
        assert lane.signal.colour(step * 0.5) == shown[steps[(step - offset) % len(steps)]]


def test_a_light_that_is_off_controls_nothing(read):
    off = light(6, [("red", 5), ("green", 5)], inside="<active>false</active>")
    assert read(scenario(lanelet(1, 0, 9, 0, "<trafficLightRef ref='6'/>"), off))[0].control == "none"


@pytest.mark.parametrize("feature", ["crossroads", "t_junction", "merge"])
def test_turns_are_found_where_a_map_does_not_state_them(feature):
    lanelets = list(generate(MapSpec(features=[feature], lanes=1, two_way=True), 3))
    found = infer_turns({lanelet.id: replace(lanelet, turn="none") for lanelet in lanelets})
    assert found == {lanelet.id: lanelet.turn for lanelet in lanelets if lanelet.turn != "none"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2020a", "2017a", "commonRoad: commonRoadVersion must be 2018b or 2020a, found '2017a'"),
        ("successor ref='3'", "successor ref='33'", "lanelet 1: refers to lanelet 33, which is not in the file"),
        ("ref='8'", "ref='88'", "lanelet 2: refers to trafficSign 88"),
        ("<x>50</x>", "<x>5O</x>", "lanelet 3: x in <leftBound> must be a number .* found '5O'"),
        ("<x>50</x>", "<x>30</x>", "lanelet 3: has no length"),
        ("<x>50</x>", "<x>20</x>", "lanelet 3: both bounds must run in the direction of travel"),
        ("<y>-3.5</y>", "", "lanelet 4: has no y in <rightBound>"),
        ("rightBound", "rightBorder", "lanelet 1: needs a <rightBound>"),
        ("8.5", "-1", "trafficSign 7: additionalValue must be a number from 0.1"),
        ("curb", "kerb", "lanelet 3: lineMarking must be one of"),
    ],
)
def test_a_mistake_is_named(read, old, new, message):
    with pytest.raises(InputError, match=f"map.xml: {message}"):
        read(STREET.replace(old, new))


def test_the_real_scenarios(shared):
    """One of each city's."""
    paths = {path.name.split("-")[0]: path for path in sorted((shared / "data/commonroad").glob("*.xml"))}.values()
    assert paths
    for path in paths:
        graph = {lanelet.id: lanelet for lanelet in load(path)}
        assert len(graph) == path.read_text().count("<leftBound>")
        for lanelet in graph.values():
            assert np.diff(lanelet.stations).min() > 0
            assert all(np.linalg.norm(lanelet.centre[-1] - graph[id].centre[0]) < 0.2 for id in lanelet.successors)
