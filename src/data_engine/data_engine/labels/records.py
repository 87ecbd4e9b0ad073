"""A line of a drive's `frames.jsonl`: all that is said of one picture."""

import hashlib
from typing import Annotated, Final, Literal

from pydantic import BaseModel, ConfigDict, Field

from bev_fusion.learned.training.recorded.format import StoredPose
from lanestack_core.lane_graph import Marking
from lanestack_core.lens import Lens

MODEL_LABELLED: Final = "model-labelled"
SLOTS = (1, 2, 3, 4)

Share = Annotated[float, Field(ge=0, le=1)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class LaneLabel(_Record):
    """`points` are pixels, nearest first. They run on behind road users, and `hidden` has the indices of those that do.

    `slot` is as in CULane: 2 and 3 bound the camera's lane, and 1 and 4 the next. Other lines have none.
    `line` is the same wherever that line of the map is seen.
    """

    line: int
    slot: Literal[1, 2, 3, 4] | None
    marking: Marking
    points: list[tuple[float, float]] = Field(min_length=2)
    hidden: list[int] = []
    confidence: Share
    source: Literal["map"] = "map"


class BoxLabel(_Record):
    """Left, top, right and bottom in pixels. Where the detector missed it, the `source` is its track.

    A box that belongs to no track is masked all the same, and may be moving for all that is known.
    """

    track: int | None
    label: str
    box: tuple[float, float, float, float]
    moving: bool
    confidence: Share
    source: Literal["detector", "track"]


class LabelledFrame(_Record):
    """`picture` is relative to the label folder. `position_m` and `yaw` are the car's, in the `map_frame`.

    The pictures of one `instant` of a drive were taken together. Only a camera `along_road` has slots.
    `doubt` names what lowers the `confidence` most. Unless it is `complete`, the map seems to lack a boundary.
    `boxes` are None if no detector looked.
    """

    format_version: Literal[1] = 1
    labels: Literal["model-labelled"] = MODEL_LABELLED
    picture: str
    drive: str
    camera: str
    instant: int
    stamp_ns: int
    lens: Lens
    base_from_camera: StoredPose
    map_frame: str
    position_m: tuple[float, float, float]
    yaw: float
    along_road: bool
    confidence: Share
    doubt: str = ""
    complete: bool
    lanes: list[LaneLabel]
    boxes: list[BoxLabel] | None

    @property
    def slotted(self) -> list[LaneLabel]:
        """The lanes that the lane formats take, left to right."""
        return sorted((lane for lane in self.lanes if lane.slot), key=lambda lane: lane.slot or 0)

    @property
    def digest(self) -> str:
        """A verdict holds for the labels that were looked at, and not for later ones of the same picture."""
        return hashlib.sha256(self.model_dump_json(include={"stamp_ns", "lanes", "boxes"}).encode()).hexdigest()[:16]
