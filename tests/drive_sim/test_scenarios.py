import re
from pathlib import Path

import pytest

from drive_sim.scenarios import Scenario, load_scenario, load_suite, shipped_suites
from lanestack_core.errors import InputError

TEXT = "format_version: 1\ndescription: Kurve\nmap: {road: urban}\nstart:\n  speed_mps: [5, 9]\n"


def test_the_shipped_suites_load_and_seeds_take_their_scenarios_in_turn():
    assert {"following", "lane-keeping"} <= set(shipped_suites())
    for name in shipped_suites():
        suite = load_suite(name)
        assert {suite.pick(seed + 70)[0] for seed in range(len(suite.scenarios))} == set(suite.scenarios)
    for scenario in load_suite("lane-keeping").scenarios.values():
        assert scenario.goal.distance_m >= 300
        assert scenario.traffic == Scenario().traffic
    assert list(load_suite("following/hard-braking").scenarios) == ["hard-braking.yaml"]


def test_the_manuals_example_loads(tmp_path):
    manual = Path(__file__).parents[2].joinpath("docs/simulator.md").read_text(encoding="utf-8")
    (tmp_path / "example.yaml").write_text(re.search(r"```yaml\n(format_version.*?)```", manual, re.S)[1])
    assert load_scenario(tmp_path / "example.yaml").traffic.scripted


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mapp: {}", "unknown key mapp (did you mean map?)"),
        ("goal: {distance: 100}", "unknown key goal.distance"),
        ("format_version: 2", "format_version: "),
        ("map: {road: motorway}", "map.road: "),
        ("map: {length_m: 100}", "map.length_m must exceed goal.distance_m"),
        ("map: {}\nmap_file: a.osm", "map or map_file"),
        ("map_file: absent.osm", "map_file: there is no file"),
        ("start: {speed_mps: [12, 8]}", "start.speed_mps: "),
        ("start: {speed_mps: 50 km/h}", "start.speed_mps"),
        ("cameras: {rate_hz: .nan}", "cameras.rate_hz: "),
        ("conditions: {weather: snow}", "conditions.weather: "),
        ("traffic: {scripted: [{ahead_m: 30}]}", "traffic.scripted.0.speed_mps: "),
        ("goal: {}\ngoal: {}", "line 2: duplicate key goal"),
        ("# nothing yet", "is empty"),
        ("- a list", "expected keys with values"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, expected):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=re.escape(expected)) as error:
        load_suite(str(tmp_path))
    assert error.value.source.endswith("mine.yaml")


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace(": 1", ': "1"').encode(),
        f"---\n{TEXT}traffic:\n  # none yet\n".encode(),
    ],
    ids=["from Notepad", "UTF-16", "a quoted version", "an empty section"],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    (tmp_path / "clean.yaml").write_text(TEXT)
    (tmp_path / "Saved.YML").write_bytes(saved)
    (tmp_path / "._clean.yaml").write_bytes(b"\x00\x05\x16\x07")
    clean, other = load_suite(str(tmp_path)).scenarios.values()
    assert clean == other


def test_a_map_file_is_found_from_the_scenario(tmp_path):
    (tmp_path / "town.osm").touch()
    (tmp_path / "town.yaml").write_text("map_file: town.osm")
    assert load_suite(str(tmp_path / "town.yaml")).pick(0)[1].map_file == str(tmp_path / "town.osm")


def test_what_is_no_suite(tmp_path):
    with pytest.raises(InputError, match=r"no such file or folder, and the suites are .*lane-keeping"):
        load_suite("lanekeeping")
    with pytest.raises(InputError, match="holds no scenario file"):
        load_suite(str(tmp_path))
