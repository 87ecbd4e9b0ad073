"""The training and test sets of a store: which labelled frame joined which, and in what round."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, FiniteFloat, ValidationError

from data_engine.labels.folder import LabelFolder
from data_engine.retraining.split import Use, as_points, split, view_centre
from lane_perception.datasets import Example
from lanestack_core.atomic_file import write_atomically
from lanestack_core.camera import Camera
from lanestack_core.errors import InputError
from lanestack_core.yaml_file import describe

SETS_FILE = "sets.json"
UseName = Literal["train", "test", "neither"]
_NAMES: dict[Use, UseName] = {Use.TRAIN: "train", Use.TEST: "test", Use.NEITHER: "neither"}


class Member(BaseModel):
    """It stays when its picture is rejected or deleted, since a model has seen its ground by then.

    `batch` counts the calls that brought new pictures, and `centre` is that of its view, in its `map`.
    """

    picture: str
    batch: int
    use: UseName
    map: str
    centre: tuple[FiniteFloat, FiniteFloat]


@dataclass(frozen=True, eq=False)
class Sample:
    """A member that is fit for use now, with its labels as they are now."""

    member: Member
    example: Example
    camera: Camera


class Sets(BaseModel):
    """`folders` are those of `lanestack label`. Their pictures are not copied."""

    format_version: Literal[1] = 1
    folders: list[str] = []
    members: list[Member] = []

    @classmethod
    def load(cls, store: Path) -> "Sets":
        try:
            return cls.model_validate_json((store / SETS_FILE).read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError as error:
            raise InputError(store / SETS_FILE, describe(error, cls)) from error

    def save(self, store: Path) -> None:
        write_atomically(store / SETS_FILE, self.model_dump_json().encode())

    def joined(self, folders: Sequence[Path], seed: int) -> tuple["Sets", list[Sample]]:
        """With the frames of these folders, and those that are new in the earlier ones."""
        names = list(dict.fromkeys([*self.folders, *(str(folder.resolve()) for folder in folders)]))
        batch = max((member.batch for member in self.members), default=0) + 1
        found = [sample for name in names for sample in _read(Path(name), batch)]
        known = {_key(member): member for member in self.members}
        new = [sample.member for sample in found if _key(sample.member) not in known]
        if new:
            self._assign(new, seed)
        samples = [Sample(known.get(_key(each.member), each.member), each.example, each.camera) for each in found]
        return Sets(folders=names, members=[*self.members, *new]), samples

    def _assign(self, new: list[Member], seed: int) -> None:
        everyone = [*new, *self.members]
        points = as_points([each.map for each in everyone], np.array([each.centre for each in everyone]))
        uses = np.array([Use[each.use.upper()] for each in self.members], int)
        for member, use in zip(new, split(points[: len(new)], points[len(new) :], uses, seed), strict=True):
            member.use = _NAMES[Use(use)]


def _key(member: Member) -> tuple[str, str, tuple[int, ...]]:
    """A folder that was labelled again may have another place under the same file name."""
    return member.picture, member.map, tuple(map(round, member.centre))


def _read(path: Path, batch: int) -> Iterator[Sample]:
    folder = LabelFolder(path)
    for frame in folder.training_frames():
        example, camera = folder.example(frame), folder.camera(frame)
        if not example.image.is_file():
            raise InputError(example.image, f"no such picture, though {path} lists it")
        heading = camera.base_from_camera.rotation[:2, 2]
        centre = view_centre(*frame.position_m[:2], frame.yaw + float(np.arctan2(heading[1], heading[0])))
        yield Sample(
            Member(picture=str(example.image), batch=batch, use="neither", map=frame.map_frame, centre=centre),
            example,
            camera,
        )
