"""One picture's lanes as CULane and TuSimple have them."""

import json
from pathlib import PurePosixPath

import cv2
import numpy as np

from data_engine.labels.records import MODEL_LABELLED, SLOTS, LabelledFrame, LaneLabel
from lanestack_core.arrays import Array

LINES, SEGMENTS, MASK = ".lines.txt", ".seg.png", ".mask.png"
_ABSENT = -2
_ROW_STEP_PX, _FULL_HEIGHT_PX = 10, 590  # a picture that is lower than CULane's has its rows closer together
_STROKE_SHARE = 16 / 1640  # of the width


def beside(picture: str, suffix: str) -> str:
    return str(PurePosixPath(picture).with_suffix(suffix))


def culane_lines(frame: LabelledFrame) -> str:
    return "".join(" ".join(f"{x:g} {y:g}" for x, y in lane.points) + "\n" for lane in frame.slotted)


def culane_segments(frame: LabelledFrame) -> Array:
    """(H, W) uint8, with each lane drawn in the number of its slot."""
    segments = np.zeros((frame.lens.height, frame.lens.width), np.uint8)
    thickness = max(round(_STROKE_SHARE * frame.lens.width), 1)
    for lane in frame.slotted:
        cv2.polylines(segments, [np.rint(lane.points).astype(np.int32)], False, (lane.slot or 0,), thickness)
    return segments


def culane_entry(frame: LabelledFrame) -> str:
    """A line of `list/train_gt.txt`."""
    filled = {lane.slot for lane in frame.slotted}
    flags = " ".join(str(int(slot in filled)) for slot in SLOTS)
    return f"/{frame.picture} /{beside(frame.picture, SEGMENTS)} {flags}"


def tusimple_line(frame: LabelledFrame) -> str:
    """Readers of the format pass over the keys that follow `raw_file`."""
    rows = np.arange(
        0, frame.lens.height, int(np.clip(round(_ROW_STEP_PX * frame.lens.height / _FULL_HEIGHT_PX), 1, 10))
    )
    line = {
        "lanes": [_columns(lane, rows) for lane in frame.slotted],
        "h_samples": rows.tolist(),
        "raw_file": frame.picture,
        "labels": MODEL_LABELLED,
        "confidences": [lane.confidence for lane in frame.slotted],
        "sources": [lane.source for lane in frame.slotted],
    }
    return json.dumps(line, separators=(",", ":"))


def _columns(lane: LaneLabel, rows: Array) -> list[int]:
    xs, ys = np.array(lane.points)[::-1].T
    return np.rint(np.interp(rows, ys, xs, _ABSENT, _ABSENT)).astype(int).tolist()  # type: ignore[no-any-return]
