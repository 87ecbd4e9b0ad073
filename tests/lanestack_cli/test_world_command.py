import json
import sys

import cv2
import pytest

from drive_sim.world import World
from lanestack_cli.main import main


@pytest.fixture
def world(monkeypatch, capsys, tmp_path):
    """Runs `lanestack world` in an empty folder, and gives its output, or its error if it is to fail."""
    monkeypatch.chdir(tmp_path)

    def run(arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["lanestack", "world", *arguments.split()])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert (ended.value.code or 0) == status, printed.err
        return printed.err if status else printed.out

    return run


def test_a_spec_is_built_drawn_and_measured(world, tmp_path):
    (tmp_path / "road.yaml").write_text("length_m: 900\nlanes: 2\ntwo_way: false\ncurviness: 0\n")

    built = json.loads(world("build road.yaml --length-m 60 --look 4 --out w --json"))
    world("draw w --out near.png --around 30 0 10 --pixels 200")

    assert (built["lane_km"], World("w").manifest.look.seed) == (0.12, 4)
    assert cv2.imread("w/plan.png").shape[1] == 2000
    picture = cv2.imread("near.png").astype(int)
    lane, edge_line = picture[85].mean(), picture[60:72].mean(axis=(1, 2)).max()
    assert edge_line > lane + 30
    assert json.loads(world("bench w --json"))["route_km"] == 0.1
    assert "already holds" in world("build --out w", 2)
    assert "the lanes lie in x 0 to 60" in world("draw w --out far.png --around 900 0 10", 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("build --out w --features merge,tunnel", "--features: Input should be 'merge', "),
        ("build --out w --road highway --features crossing", "--features: highway roads have merge, fork, but no"),
        ("build --out w --length-m nan", "--length-m: Input should be a finite number"),
        ("build absent.osm --out w", "absent.osm: No such file"),
        ("build absent.osm --road urban --out w", "--road: is for generated roads"),
        ("draw . --out a.png", "is not a world"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(world, tmp_path, arguments, message):
    assert message in world(arguments, 2)
    assert not list(tmp_path.iterdir())
