"""The part of a lane graph that is still being joined up."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise
from typing import Any

from drive_sim.maps.section import KERB_M, Section
from drive_sim.maps.spine import Pose, Spine
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import Lanelet

WALKING_MPS = 1.5


@dataclass(frozen=True)
class End:
    """One end of a stretch of road, with `pose` facing out of it.

    Traffic is `arriving` at this end or `leaving` from it. Lanes are listed from the driver's left, and each side's
    pavement, if there is one, runs with the traffic of that side.
    """

    pose: Pose
    section: Section
    arriving: tuple[int, ...]
    leaving: tuple[int, ...]
    arriving_pavement: tuple[int, ...]
    leaving_pavement: tuple[int, ...]

    @property
    def ids(self) -> tuple[int, ...]:
        return self.arriving + self.leaving + self.arriving_pavement + self.leaving_pavement


class Network:
    def __init__(self, lanelets: Iterable[Lanelet] = ()) -> None:
        self._open = {lanelet.id: lanelet for lanelet in lanelets}
        self._ids = count(max(self._open, default=0) + 1)

    def __getitem__(self, id: int) -> Lanelet:
        return self._open[id]

    def add(self, left: Array, right: Array, **fields: Any) -> int:
        id = next(self._ids)
        self._open[id] = Lanelet(id, left, right, **fields)
        return id

    def add_pavement(self, kerb: Array, back: Array) -> int:
        return self.add(kerb, back, kind="pavement", left_marking="kerb", speed_limit_mps=WALKING_MPS)

    def change(self, id: int, **fields: Any) -> None:
        self._open[id] = replace(self._open[id], **fields)

    def link(self, *ids: int) -> None:
        for earlier, later in pairwise(ids):
            self.change(earlier, successors=(*self[earlier].successors, later))
            self.change(later, predecessors=(*self[later].predecessors, earlier))

    def set_abreast(self, ids: Sequence[int]) -> None:
        """Make neighbours of lanes, listed from the left."""
        for left, right in pairwise(ids):
            self.change(left, right_neighbour=right, right_marking="dashed")
            self.change(right, left_neighbour=left, left_marking="dashed")

    def finished(self, but: Sequence[int] = ()) -> Iterator[Lanelet]:
        """Hand over lanelets, and forget them."""
        for id in [id for id in self._open if id not in but]:
            yield self._open.pop(id)

    def lay(self, spine: Spine, section: Section) -> tuple[End, End]:
        """A stretch of road, given by its start and its end."""
        lanes, pavement = self._lay_side(spine, section, section.lanes, 1)
        oncoming, far_pavement = self._lay_side(spine, section, section.oncoming, -1)
        return (
            End(spine.start.turned_round(), section, oncoming, lanes, far_pavement, pavement),
            End(spine.end, section, lanes, oncoming, pavement, far_pavement),
        )

    def extend(self, end: End, spine: Spine) -> End:
        start, new_end = self.lay(spine, end.section)
        for one, other in ((end, start), (start, end)):
            for ids in zip(one.arriving + one.arriving_pavement, other.leaving + other.leaving_pavement, strict=True):
                self.link(*ids)
        return new_end

    def _lay_side(self, spine: Spine, section: Section, lanes: int, way: int) -> tuple[tuple[int, ...], ...]:
        """The lanes and the pavement that run along the spine (way = 1) or against it (-1)."""

        def border(right_m: float, up_m: float = 0.0) -> Array:
            return spine.offset(-way * right_m, up_m)[::way]

        borders = [border(section.half_width_m - index * section.lane_width_m) for index in range(lanes, -1, -1)]
        markings: dict[str, Any] = {"left_marking": section.centre_marking, "right_marking": section.edge_marking}
        ids = tuple(self.add(*pair, speed_limit_mps=section.speed_limit_mps, **markings) for pair in pairwise(borders))
        self.set_abreast(ids)
        if not section.pavement_m:
            return ids, ()
        kerb, back = (border(section.kerb_offset_m + across_m, KERB_M) for across_m in (0, section.pavement_m))
        return ids, (self.add_pavement(kerb, back),)
