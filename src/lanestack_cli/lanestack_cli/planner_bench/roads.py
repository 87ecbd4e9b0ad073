"""The benchmark's scenarios. Each has a junction, a crossing or a merge, in dense traffic."""

from typing import Any

from drive_sim.scenarios import Scenario

_STREET = {"road": "urban", "two_way": True, "lead_in_m": 130, "speed_limit_mps": 11.1, "curviness": 0.3}
_CROWDS = {"vehicles_per_km": 45, "cyclists_per_km": 6, "pedestrians_per_km": 50}


def _file(**where: Any) -> dict[str, Any]:
    """Vehicles close behind each other, with a gap after every few."""
    return {"speed_mps": [9, 12], "count": 8, "headway_s": [1, 2], "bunch": [2, 4], "bunch_headway_s": [3, 5]} | where


def _scenario(map: dict[str, Any], start: dict[str, Any], **traffic: Any) -> Scenario:
    return Scenario.model_validate({"map": map, "start": start, "traffic": traffic, "goal": {"distance_m": 280}})


SCENARIOS = {
    "left turn across two lanes": _scenario(
        _STREET
        | {"lanes": 2, "features": ["crossroads"], "controls": ["priority"], "gives_way": False, "turns": ["left"]},
        {"lane": "leftmost", "along_m": 115, "speed_mps": [5, 7]},
        **_CROWDS,
        scripted=[_file(road="oncoming", arrives_s=[0.5, 2])],
    ),
    "across a main road": _scenario(
        _STREET | {"lanes": 1, "features": ["crossroads"], "controls": ["priority"], "gives_way": True},
        {"along_m": 120, "speed_mps": [4, 6]},
        **_CROWDS,
        scripted=[_file(road="left", arrives_s=[1, 3]), _file(road="right", arrives_s=[1, 3])],
    ),
    "roundabout": _scenario(
        _STREET | {"lanes": 1, "features": ["roundabout"], "turns": ["left"]},
        {"along_m": 120, "speed_mps": [5, 7]},
        **_CROWDS,
    ),
    "street with a crossing": _scenario(
        _STREET | {"lanes": 3, "parking": True, "features": ["crossing"]},
        {"lane": "rightmost", "along_m": 105, "speed_mps": [7, 9]},
        **_CROWDS,
        walkers=[{"crossing": 1, "hidden_by": "van"}, {"crossing": 1, "side": "left"}],
    ),
    "lane that ends": _scenario(
        {
            "road": "rural",
            "lanes": 3,
            "two_way": True,
            "speed_limit_mps": 13.9,
            "lead_in_m": 220,
            "features": ["lane_end"],
        },
        {"lane": "rightmost", "along_m": 130, "speed_mps": [10, 12]},
        vehicles_per_km=60,
        scripted=[_file(lane=1, ahead_m=[30, 45])],
    ),
    "ramp onto a highway": _scenario(
        {
            "road": "highway",
            "lanes": 4,
            "two_way": True,
            "speed_limit_mps": 22,
            "lead_in_m": 150,
            "features": ["merge"],
        },
        {"lane": "ramp", "along_m": 70, "speed_mps": [15, 18]},
        vehicles_per_km=60,
        scripted=[_file(road="main", arrives_s=[0, 2], speed_mps=[17, 20])],
    ),
}
