import random
from collections import Counter

import numpy as np
import pytest

from drive_sim.maps import load
from lanestack_core.errors import InputError

# Two lanes east, 1 and 2, with 3 following 1. A side road, 4, comes from the south.
NODES = {
    **{1: (0, 7), 2: (20, 7), 3: (0, 3.5), 4: (8, 3.5), 5: (20, 3.5), 6: (0, 0), 7: (20, 0), 8: (40, 7), 9: (40, 3.5)},
    **{10: (28, -30), 11: (28, -2), 12: (31.5, -30), 13: (31.5, -2)},
}
WAYS = {
    21: ([1, 2], {"type": "curbstone"}),
    22: ([3, 4, 5], {"type": "line_thin", "subtype": "dashed"}),
    23: ([6, 7], {"type": "line_thick", "subtype": "solid_solid"}),
    24: ([2, 8], {"type": "virtual"}),
    25: ([5, 9], {"type": "line_thin", "subtype": "solid"}),
    26: ([10, 11], {}),
    27: ([12, 13], {}),
    28: ([2, 5], {"type": "stop_line"}),
    29: ([6, 7], {"type": "traffic_sign", "subtype": "de206"}),
    30: ([6, 7], {"type": "traffic_sign", "subtype": "de274-70"}),
}
BOUNDS = {1: (21, 22), 2: (22, 23), 3: (24, 25), 4: (26, 27)}


def tags(values):
    return "".join(f"<tag k='{key}' v='{value}'/>" for key, value in values.items())


def local(id, x, y):
    return f"<node id='{id}' lat='' lon=''>{tags({'local_x': x, 'local_y': y, 'ele': x / 100})}</node>"


def osm(extra=None, rules=None, flipped=(), node=local):
    """`rules` gives lanelets their regulatory element: its tags, and its members as (type, ref, role)."""
    parts = [node(id, *place) for id, place in NODES.items()]
    for id, (nodes, own) in WAYS.items():
        refs = "".join(f"<nd ref='{ref}'/>" for ref in nodes[:: -1 if id in flipped else 1])
        parts.append(f"<way id='{id}'>{refs}{tags(own)}</way>")
    relations = {}
    for id, (left, right) in BOUNDS.items():
        members = [("way", left, "left"), ("way", right, "right")]
        if id in (rules or {}):
            relations[40 + id] = ({"type": "regulatory_element"} | rules[id][0], rules[id][1])
            members.append(("relation", 40 + id, "regulatory_element"))
        relations[id] = ({"type": "lanelet"} | (extra or {}).get(id, {}), members)
    for id, (own, members) in relations.items():
        listed = "".join(f"<member type='{kind}' ref='{ref}' role='{role}'/>" for kind, ref, role in members)
        parts.append(f"<relation id='{id}'>{listed}{tags(own)}</relation>")
    return "<osm>\n" + "\n".join(parts) + "\n</osm>"


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "map.osm").write_text(text, encoding)
        return {lanelet.id: lanelet for lanelet in load(tmp_path / "map.osm")}

    return read


@pytest.mark.parametrize("seed", range(12))
def test_ways_may_run_in_either_direction(read, seed):
    graph = read(osm(flipped=random.Random(seed).sample(list(WAYS), 5)))
    np.testing.assert_allclose(graph[1].left, [[0, 7, 0], [8, 7, 0.08], [20, 7, 0.2]])
    np.testing.assert_allclose(graph[4].centre[:, :2], [[29.75, -30], [29.75, -2]])
    assert (graph[1].successors, graph[3].predecessors, graph[2].successors) == ((3,), (1,), ())
    assert (graph[1].right_neighbour, graph[2].left_neighbour, graph[1].left_neighbour) == (2, 1, None)
    markings = [(graph[id].left_marking, graph[id].right_marking) for id in (1, 2, 3)]
    assert markings == [("kerb", "dashed"), ("dashed", "double"), ("none", "solid")]


@pytest.mark.parametrize("west", [8.4, 179.9999])
def test_degrees_become_metres_east_and_north(read, west):
    def node(id, x, y):  # at 60° north, a degree is 55,800 m east and 111,412 m north
        return f"<node id='{id}' lat='{60 + y / 111_412}' lon='{(west + x / 55_800 + 180) % 360 - 180}'/>"

    graph = read(osm(node=node))
    np.testing.assert_allclose(graph[3].left[-1] - graph[4].left[0], [12, 37, 0], atol=0.002)


def test_a_missing_or_stray_height_makes_no_spike_in_the_road(read):
    assert read(osm().replace("<tag k='ele' v='0.4'/>", "", 1))[3].left[-1, 2] == 0.4
    assert not read(osm().replace("k='ele'", "k='note'", len(NODES) - 1))[4].centre[:, 2].any()


def test_a_two_way_lanelet_becomes_two(read):
    graph = read(osm({1: {"one_way": "no"}, 3: {"one_way": "false"}}))
    back_1, back_3 = (graph[id] for id in graph.keys() - BOUNDS.keys())
    np.testing.assert_allclose(back_1.left, graph[1].right[::-1])
    assert (back_3.successors, back_1.successors, graph[3].successors) == ((back_1.id,), (), ())
    assert (back_1.right_marking, back_1.left_neighbour) == ("kerb", None)


@pytest.mark.parametrize(
    ("own", "kind"),
    [
        ({"subtype": "bicycle_lane"}, "cycle"),
        ({"subtype": "crosswalk"}, "crossing"),
        ({"subtype": "road", "participant:pedestrian": "yes"}, "pavement"),
        ({"subtype": "walkway", "participant:vehicle:car": "yes"}, "road"),
        ({"subtype": "rail"}, None),
    ],
)
def test_kinds(read, own, kind):
    graph = read(osm({3: own}))
    assert (graph[3].kind if 3 in graph else None) == kind
    assert graph[1].successors == ((3,) if kind == "road" else ())


def test_speed_limits(read):
    own = {1: {"speed_limit": "30 mph"}, 2: {"speed_limit": "20"}, 4: {"location": "nonurban"}}
    rules = {
        2: ({"subtype": "speed_limit"}, [("way", 30, "refers")]),
        3: ({"subtype": "speed_limit", "sign_type": "10m/s"}, []),
    }
    limits = [lanelet.speed_limit_mps for lanelet in read(osm(own, rules)).values()]
    assert limits == pytest.approx([13.4112, 70 / 3.6, 10, 100 / 3.6])


def test_signs_and_right_of_way(read):
    right_of_way = ({"subtype": "right_of_way"}, [("relation", 1, "right_of_way"), ("relation", 4, "yield")])
    rules = {1: right_of_way, 2: ({"subtype": "traffic_sign"}, [("way", 29, "refers")]), 4: right_of_way}
    assert [lanelet.control for lanelet in read(osm(rules=rules)).values()] == ["none", "stop", "none", "yield"]


def test_a_stop_line_at_a_lanelets_start_stops_the_one_before_and_roads_take_turns(read):
    light = {"subtype": "traffic_light"}
    graph = read(osm(rules={2: (light, []), 3: (light, [("way", 28, "ref_line")]), 4: (light, [])}))
    assert [lanelet.control for lanelet in graph.values()] == ["signal", "signal", "none", "signal"]
    assert graph[1].signal == graph[2].signal
    seen = {(graph[1].signal.colour(time_s), graph[4].signal.colour(time_s)) for time_s in range(100)}
    assert seen == {("green", "red"), ("amber", "red"), ("red", "red"), ("red", "green"), ("red", "amber")}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_an_editor_saves_it(read, encoding):
    text = osm().replace("<relation id='4'", "<relation id='4' action='delete'").replace("\n", "\r\n")
    assert list(read(text, encoding)) == [1, 2, 3]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<nd ref='4'/>", "<nd ref='99'/>", "way 22: refers to node 99, which is not in the file"),
        ("ref='27'", "ref='77'", "relation 4: refers to way 77"),
        ("ref='27' role='right'", "ref='27' role='rihgt'", "relation 4: .* role right, and this has 0"),
        ("ref='27'", "ref='26'", "relation 4: its left and right bounds are the same way"),
        ("v='31.5'", "v='31,5'", "node 12: local_x must be a number .* found '31,5'"),
        ("v='31.5'", "v='nan'", "node 12: local_x must be a number"),
        ("k='local_x' v='8'", "k='x' v='8'", "node 4: has no local_x"),
        ("v='8'", "v='800000'", "relation 1: its right bound jumps 800 km"),
        ("<node id='4'", "<node id='3'", "node 3: its id is used twice"),
        ("<way id='28'", "<way id='a'", "way a: id must be a whole number"),
        ("v='lanelet'/>", "v='lanelet'/><tag k='speed_limit' v='fast'/>", "relation 1: a speed limit .* 'fast'"),
        ("v='lanelet'", "v='route'", "holds no lanelet for cars"),
        ("</osm>", "", "is not XML.* line 29"),
        ("osm>", "OpenDRIVE>", "holds <OpenDRIVE>"),
    ],
)
def test_a_mistake_is_named(read, old, new, message):
    with pytest.raises(InputError, match=f"map.osm: {message}"):
        read(osm().replace(old, new))


def test_the_karlsruhe_map(shared):
    """The counts are those of the lanelet2 package: 328 lanelets for cars, of which 60 run both ways."""
    graph = {lanelet.id: lanelet for lanelet in load(shared / "data/maps/mapping_example.osm")}
    assert Counter(lanelet.kind for lanelet in graph.values())["road"] == 328 + 60
    assert Counter(lanelet.control for lanelet in graph.values())["signal"] == 10
    for lanelet in graph.values():
        for id in lanelet.successors:
            np.testing.assert_allclose(lanelet.centre[-1], graph[id].centre[0], atol=1e-6)
