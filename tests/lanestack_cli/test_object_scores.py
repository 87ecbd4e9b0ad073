import json

import pytest

from lanestack_cli.object_scores import score_objects
from lanestack_core.errors import InputError

HEADER = "stamp_ns,track,truncated,occluded,x_m,y_m\n"


def scored(tmp_path, frames, rows):
    lines = [
        {"stamp": stamp, "objects": [{"id": number, "x": x, "y": y} for number, x, y in objects]}
        for stamp, objects in frames.items()
    ]
    (tmp_path / "frames.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    (tmp_path / "labels.csv").write_text(rows)
    return score_objects(tmp_path / "frames.jsonl", tmp_path / "labels.csv")


def test_only_labels_in_plain_view_are_wanted_but_any_excuses_an_object(tmp_path):
    rows = [f"{second}000000000,a,0,0,30,0" for second in (1, 2, 3)] + [
        "1000000000,b,0,1,10,0",
        "1000000000,c,0,0,41,0",
    ]
    frames = {
        1.0: [(1, 34, 0), (2, 11.5, 0), (3, 20, 5)],  # found, excused, and off our lane
        2.0: [(4, 30, 1), (5, 31.5, 0)],  # found under another id, and a double
        3.0: [(4, 35, 0)],  # too far off
        4.0: [(4, 30, 0)],  # gone
    }
    expected = {"labelled": 3, "found": 2, "median_error_m": 2.5, "id_switches": 1, "phantoms": 3, "phantom_tracks": 2}
    assert scored(tmp_path, frames, HEADER + "\n".join(rows)).items() >= expected.items()


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("x,y\n1,2", "line 2 needs"),
        (HEADER + "1,a,0,0,nan,0", "line 2 needs"),
        (HEADER + "9,a,0,0,5,0", "at any stamp"),
    ],
)
def test_labels_that_cannot_be_used_are_refused(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        scored(tmp_path, {1.0: []}, rows)
