"""One located drive, as pictures with their labels."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import cv2
import numpy as np

from bev_fusion.learned.training.recorded.format import DRIVE_FILE, LabelledInstant, Shot, StoredPose
from bev_fusion.objects.trail import Place
from data_engine.drive import Drive
from data_engine.labels import formats
from data_engine.labels.bev_file import labelled_drive, tracked_boxes
from data_engine.labels.folder import DRIVES, FRAMES
from data_engine.labels.hindsight import History, Look, track_with_hindsight
from data_engine.labels.lane_labels import label_lanes
from data_engine.labels.masks import box_labels, draw_mask
from data_engine.labels.projection import Projector
from data_engine.labels.records import LabelledFrame
from data_engine.labels.shots import choose_captures
from data_engine.labels.slots import looks_along_road
from data_engine.labels.stretches import doubted, highest_agreements
from data_engine.mapping.location import Location
from data_engine.mapping.vector_map import VectorMap
from lanestack_core.arrays import Array
from lanestack_core.detections import Detection
from lanestack_core.errors import InputError
from lanestack_core.picture_file import read_picture
from lanestack_core.pose import Pose
from lanestack_core.raw import picture

Detect = Callable[[Array], Sequence[Detection]]

_LOST = 0.1  # a frame whose place is less sure is off the map
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95)  # fog and night leave little contrast to lose
_SPEED_SPAN_NS = 100_000_000


@dataclass(frozen=True, eq=False)
class _Picture:
    """`file` is relative to the drive's folder."""

    file: str
    stamp_ns: int
    map_from_base: Pose
    look: Look


@dataclass(frozen=True, eq=False)
class Labeller:
    """It fills `folder`, whose name is the drive's in the label folder. Without `detect`, nothing is masked."""

    vector_map: VectorMap
    location: Location
    detect: Detect | None
    folder: Path

    def label(self, drive: Drive, rate_hz: float) -> dict[str, Any]:
        """Returns a summary."""
        pictures, times_s = self._save_pictures(drive, rate_hz)
        if not pictures:
            raise InputError(drive.path, "none of its frames is on the map")
        histories = track_with_hindsight((each.look for each in sorted(pictures, key=lambda x: x.stamp_ns)), times_s)
        present = defaultdict(list)
        for history in histories:
            for instant in history.instants:
                present[instant].append(history)

        projector = Projector(self.vector_map)
        pictures.sort(key=lambda each: each.look.instant)
        self._write_frames(pictures, (self._label_picture(x, projector, present[x.look.instant]) for x in pictures))
        groups = groupby(pictures, lambda each: each.look.instant)
        instants = [self._instant(list(together), present[instant]) for instant, together in groups]
        bev = labelled_drive(self.vector_map, projector, instants)
        (self.folder / DRIVE_FILE).write_text(bev.model_dump_json(), encoding="utf-8")
        counts = {"pictures": len(pictures), "tracks": len(histories), "off_map": len(times_s) - len(instants)}
        return {**counts, "warnings": drive.warnings}

    def _write_frames(self, pictures: Sequence[_Picture], labelled: Iterable[tuple[LabelledFrame, float]]) -> None:
        """They wait on the disk until the paint of the whole drive has been judged."""
        with TemporaryFile("w+", encoding="utf-8", dir=self.folder) as draft:
            agreements = np.zeros(len(pictures))
            for row, (frame, agreement) in enumerate(labelled):
                agreements[row] = agreement
                print(frame.model_dump_json(), file=draft)
            _, fronts, instants = np.unique(
                [each.look.instant for each in pictures], return_index=True, return_inverse=True
            )
            places = np.array([pictures[row].map_from_base.translation[:2] for row in fronts])
            factors = highest_agreements(places, agreements[fronts])[instants] / agreements
            draft.seek(0)
            with (self.folder / FRAMES).open("w", encoding="utf-8") as lines:
                for line, factor in zip(draft, factors.tolist(), strict=True):
                    if factor < 1:
                        line = doubted(LabelledFrame.model_validate_json(line), factor).model_dump_json() + "\n"
                    lines.write(line)

    def _save_pictures(self, drive: Drive, rate_hz: float) -> tuple[list[_Picture], Array]:
        """Those on the map, and the time of every instant."""
        pictures, times_s, on_map = [], {}, {}
        measured_from_stated, holds_for_all = Pose(), False  # as when a load lowers the whole car
        for instant, capture in choose_captures(drive, rate_hz):
            stamp_ns, camera = capture.frame.stamp_ns, capture.camera
            time_s = (stamp_ns - int(self.location.track.stamps_ns[0])) * 1e-9
            if instant not in times_s:
                times_s[instant], on_map[instant] = time_s, self.location.confidence_at(stamp_ns) >= _LOST
            if self.location.mount and camera.name == drive.cameras[0]:
                measured_from_stated = self.location.mount @ camera.base_from_camera.inverse()
                holds_for_all = not camera.mount_assumed
            if holds_for_all or camera.name == drive.cameras[0]:
                camera = replace(camera, base_from_camera=measured_from_stated @ camera.base_from_camera)
            if on_map[instant]:
                file, bgr = f"{camera.name}/{instant:06d}.jpg", picture(capture.frame, camera.raw)
                self._write(file, bgr, _JPEG)
                pose = self.location.track.at(stamp_ns)
                place = Place(time_s, pose.translation[:2], pose.yaw, self._speed_mps(stamp_ns), True, None)
                look = Look(instant, place, camera, self.detect(bgr) if self.detect else ())
                pictures.append(_Picture(file, stamp_ns, pose, look))
        return pictures, np.array(list(times_s.values()))

    def _label_picture(
        self, each: _Picture, projector: Projector, present: Sequence[History]
    ) -> tuple[LabelledFrame, float]:
        """With its paint agreement."""
        camera, pose = each.look.camera, each.map_from_base
        boxes = box_labels(each.look, present, pose.inverse()) if self.detect else None
        mask = None if boxes is None else draw_mask(boxes, camera.lens.width, camera.lens.height)
        along_road = looks_along_road(camera)
        grey = cv2.cvtColor(read_picture(self.folder / each.file), cv2.COLOR_BGR2GRAY)
        found = label_lanes(
            projector.lines(camera, pose), camera, grey, self.location.confidence_at(each.stamp_ns), mask
        )
        frame = LabelledFrame(
            picture=f"{DRIVES}/{self.folder.name}/{each.file}",
            drive=self.folder.name,
            camera=camera.name,
            instant=each.look.instant,
            stamp_ns=each.stamp_ns,
            lens=camera.lens,
            base_from_camera=StoredPose.of(camera.base_from_camera),
            map_frame=next(iter(self.vector_map.drives), ""),
            position_m=pose.translation.round(3).tolist(),
            yaw=round(pose.yaw, 4),
            along_road=along_road,
            confidence=found.confidence,
            doubt=found.doubt,
            complete=found.complete,
            lanes=found.lanes,
            boxes=boxes,
        )
        if mask is not None:
            self._write(formats.beside(each.file, formats.MASK), mask)
        if along_road:
            (self.folder / formats.beside(each.file, formats.LINES)).write_text(formats.culane_lines(frame))
            self._write(formats.beside(each.file, formats.SEGMENTS), formats.culane_segments(frame))
        return frame, found.paint_agreement

    def _instant(self, together: Sequence[_Picture], present: Sequence[History]) -> LabelledInstant:
        front, base_from_map = together[0], together[0].map_from_base.inverse()
        return LabelledInstant(
            number=front.look.instant,
            stamp_ns=front.stamp_ns,
            map_from_base=StoredPose.of(front.map_from_base),
            shots=[
                Shot(
                    camera=each.look.camera.name,
                    picture=each.file,
                    mask=formats.beside(each.file, formats.MASK) if self.detect else None,
                    lens=each.look.camera.lens,
                    base_from_camera=StoredPose.of(
                        base_from_map @ each.map_from_base @ each.look.camera.base_from_camera
                    ),
                )
                for each in together
            ],
            boxes=tracked_boxes(present, front.look.instant) if self.detect else None,
        )

    def _speed_mps(self, stamp_ns: int) -> float:
        track = self.location.track
        around = track.resampled((stamp_ns + np.array([-1, 1]) * _SPEED_SPAN_NS).clip(*track.stamps_ns[[0, -1]]))
        return float(around.stations_m[-1] / max(np.ptp(around.stamps_ns) * 1e-9, 1e-9))

    def _write(self, file: str, pixels: Array, options: Sequence[int] = ()) -> None:
        """Not by `imwrite`, which does not say when the disk is full."""
        path = self.folder / file
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(cv2.imencode(path.suffix, pixels, list(options))[1].tobytes())
