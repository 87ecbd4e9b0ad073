"""What a clip's folder says about it, beside its bag."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from lanestack_core.atomic_file import write_atomically
from lanestack_core.errors import InputError
from lanestack_core.yaml_file import describe

CLIP_FILE, PICTURE_FILE = "clip.json", "trigger.jpg"
THUMBNAIL_SIZE = 24, 12


class Event(BaseModel):
    """A moment at which triggers fired, with their scores, and enough to know it again.

    `thumbnail` is the picture's BGR bytes at THUMBNAIL_SIZE, in hexadecimal. `place` is x, y and the heading, in the
    coordinate frame that `place_frame` names: a map's, or one drive's odometry.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    stamp_ns: int
    triggers: dict[str, float]
    thumbnail: Annotated[str, Field(pattern=f"^[0-9a-f]{{{6 * THUMBNAIL_SIZE[0] * THUMBNAIL_SIZE[1]}}}$")]
    place: tuple[float, float, float] | None = None
    place_frame: str = ""


class Clip(BaseModel):
    """`name` is that of its folder."""

    format_version: Literal[1] = 1
    name: str
    source: str
    start_ns: int
    end_ns: int
    frames: int = 0
    events: list[Event]

    @property
    def triggers(self) -> dict[str, float]:
        """The highest score of each."""
        names = sorted({name for event in self.events for name in event.triggers})
        return {name: max(event.triggers.get(name, 0) for event in self.events) for name in names}

    def save(self, folder: Path) -> None:
        write_atomically(folder / CLIP_FILE, self.model_dump_json().encode())

    @classmethod
    def load(cls, folder: Path) -> "Clip":
        try:
            return cls.model_validate_json((folder / CLIP_FILE).read_bytes())
        except OSError as error:
            raise InputError(folder / CLIP_FILE, error.strerror or str(error)) from error
        except ValidationError as error:
            raise InputError(folder / CLIP_FILE, describe(error, cls)) from error
