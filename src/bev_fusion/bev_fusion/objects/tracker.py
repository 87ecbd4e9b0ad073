"""Image boxes and the network's detections in, road users with lasting ids out."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import count

from bev_fusion.ego_motion import Step
from bev_fusion.objects.builds import kind_of
from bev_fusion.objects.footprints import hides, is_in_our_way, overlapping, overlaps_our_car
from bev_fusion.objects.ground import Pitch
from bev_fusion.objects.lifting import lift
from bev_fusion.objects.looks import is_in_plain_view, is_in_view
from bev_fusion.objects.matching import match
from bev_fusion.objects.motion import positions_at
from bev_fusion.objects.paths import with_paths
from bev_fusion.objects.settings import ObjectSettings
from bev_fusion.objects.sighting import Sighting, from_box, from_network, is_usable
from bev_fusion.objects.track import Track, add_all
from bev_fusion.objects.trail import MEMORY_S, Place, Trail, rotation
from lanestack_core.camera import Camera
from lanestack_core.compiled import compile_kernels
from lanestack_core.detections import DetectionSet
from lanestack_core.scene import RoadUser

_MAX_WAITING, _MAX_TRACKS = 64, 256
_VAGUEST_M = 2.5  # across our way. Of a road user that may be in either of two lanes, the planner is not told


class ObjectTracker:
    """`held_back` counts the network's objects that the last frame left out."""

    def __init__(self, settings: ObjectSettings) -> None:
        compile_kernels()
        self.held_back = 0
        self._settings = settings
        self._waiting: deque[DetectionSet] = deque(maxlen=_MAX_WAITING)
        self.restart()

    def restart(self) -> None:
        """For a new drive. The last boxes to have come may be its first."""
        self._waiting = deque(list(self._waiting)[-1:], _MAX_WAITING)
        self._trail, self._ids = Trail(), count(1)
        self._tracks: list[Track] = []
        self._reported: list[Track] = []
        self._last_looks: dict[str, tuple[float, Camera]] = {}

    def add_boxes(self, detections: DetectionSet) -> None:
        """They are fused at their own stamp, with the first frame that is not older than they are."""
        self._waiting.append(detections)

    def process(
        self,
        stamp_ns: int,
        step: Step,
        camera: Camera | None,
        found: Sequence[RoadUser] = (),
        trusted: bool = False,
        pitch: Pitch | None = None,
    ) -> tuple[RoadUser, ...]:
        """Once a frame, in order. `camera` is the front one, and `found` are the network's, in `base_link`.

        Unless `trusted`, what the network alone has seen is held back wherever something speaks against it.
        `pitch` is the front camera's, from the lanes.
        """
        self._trail.advance(stamp_ns, step, pitch)
        for look in sorted((each for each in self._waiting if each.stamp_ns <= stamp_ns), key=lambda x: x.stamp_ns):
            self._waiting.remove(look)
            self._fuse_boxes(look, camera)
        usable = [user for user in found if is_usable(user) and not overlaps_our_car(user)]
        self._absorb(from_network(usable, self._trail.now, trusted))
        users = {track: track.seen_from(self._trail.now) for track in self._tracks}
        self._tracks = [track for track in users if self._lives(track, users)]
        reported = self._credible({track: users[track] for track in self._tracks})
        self.held_back = sum(each.support.network_s == self._trail.now.time_s for each in users.keys() - reported)
        self._reported = [track for track in self._tracks if track in reported]
        return self._with_paths([users[track] for track in self._reported], self._trail.now)

    def earlier(self, stamp_ns: int) -> tuple[RoadUser, ...]:
        """The last frame's road users as they were at an earlier stamp, from where the car was then."""
        place = self._trail.at(stamp_ns) or self._trail.now
        return self._with_paths([track.seen_from(place) for track in self._reported], place)

    def _with_paths(self, users: Sequence[RoadUser], place: Place) -> tuple[RoadUser, ...]:
        return with_paths(users, [track.fresh_network(place) for track in self._reported], place)

    def _fuse_boxes(self, look: DetectionSet, front: Camera | None) -> None:
        """The front camera is taken as the lanes have it, since its mount may have been corrected."""
        camera = look.camera
        if front and (not camera or _picture(camera) == _picture(front)):
            camera = front
        elif not camera or camera.mount_assumed or not _has_a_lens(camera):
            return  # nothing says where it looks
        if not (place := self._trail.at(look.stamp_ns)):
            return
        now_s = self._trail.now.time_s
        last_s, _ = self._last_looks.get(camera.name, (2 * place.time_s - now_s, camera))
        self._last_looks[camera.name] = (place.time_s, camera)

        lifted = lift(look.detections, camera, place.pitch if camera is front else None)
        near = [each for each in lifted if math.hypot(each.user.x, each.user.y) <= self._settings.object_range_m]
        seen = self._absorb([from_box(each, place, camera) for each in near])
        for track in self._tracks:
            if track in seen:
                track.support.lag_s = min(now_s - last_s, MEMORY_S)
            elif is_in_plain_view(track.seen_from(place), camera, [each.box for each in lifted]):
                track.support.miss()

    def _absorb(self, sightings: Sequence[Sighting]) -> set[Track]:
        """Returns the tracks that they have gone to, new ones too."""
        owners = match(self._tracks, sightings)
        add_all(list(owners.values()), [sightings[index] for index in owners])
        for index, sighting in enumerate(sightings):
            is_new = index not in owners and sighting.user.confidence >= self._settings.object_score
            if is_new and len(self._tracks) < _MAX_TRACKS:
                owners[index] = Track(next(self._ids), sighting)
                self._tracks.append(owners[index])
        return set(owners.values())

    def _lives(self, track: Track, users: dict[Track, RoadUser]) -> bool:
        support, now_s, settings = track.support, self._trail.now.time_s, self._settings
        if support.has_boxes(now_s, settings.max_coast_s) or now_s - support.network_s <= settings.max_coast_s:
            return True
        may_hide = support.is_trusted and now_s - support.network_s <= settings.max_hidden_s
        return may_hide and any(hides(other, users[track]) for other in users.values())

    def _credible(self, users: dict[Track, RoadUser]) -> set[Track]:
        """Of two in one place, the one that was seen last. A network's word alone counts least."""
        backed = [each for each, user in users.items() if each.support.is_trusted or self._has_boxes(each, user)]
        backed.sort(key=lambda each: -each.motion.time_s)
        unrefuted = [each for each, user in users.items() if each not in backed and self._is_unrefuted(each, user)]
        ranked = backed + unrefuted
        kept = set(ranked)
        for later, earlier in overlapping([users[each] for each in ranked]):
            track, rival = ranked[later], ranked[earlier]
            if rival in kept and (later >= len(backed) or kind_of(rival.label) is kind_of(track.label)):
                kept.discard(track)
        return kept

    def _has_boxes(self, track: Track, user: RoadUser) -> bool:
        now, support = self._trail.now, track.support
        left = rotation(now.yaw)[:, 1]
        return (
            support.has_boxes(now.time_s, self._settings.max_coast_s)
            and support.is_confirmed_by_boxes(is_in_our_way(user))
            and left @ positions_at([track.motion], now.time_s)[1][0] @ left <= (_VAGUEST_M + 0.1 * abs(user.y)) ** 2
            and not overlaps_our_car(user)
        )

    def _is_unrefuted(self, track: Track, user: RoadUser) -> bool:
        """Where a detector is looking, its word is awaited."""
        kind, since_s = kind_of(user.label), self._trail.now.time_s - MEMORY_S
        return (
            track.support.has_lasted()
            and kind.heights_m[0] <= user.height <= kind.heights_m[1]
            and max(user.length, user.width) <= kind.longest_m
            and math.hypot(user.vx, user.vy) <= kind.top_speed_mps
            and not overlaps_our_car(user)
            and not any(time_s >= since_s and is_in_view(user, camera) for time_s, camera in self._last_looks.values())
        )


def _picture(camera: Camera) -> tuple[str, int, int]:
    return camera.name, camera.lens.width, camera.lens.height


def _has_a_lens(camera: Camera) -> bool:
    lens = camera.lens
    is_finite = math.isfinite(lens.fx + lens.fy + lens.cx + lens.cy + sum(lens.distortion))
    return is_finite and min(lens.fx, lens.fy, lens.width, lens.height) > 0
