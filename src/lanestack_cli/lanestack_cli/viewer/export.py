"""A recording as a Rerun file."""

from collections.abc import Callable, Iterable
from pathlib import Path

import rerun as rr
import rerun.blueprint as rrb

from lanestack_cli.viewer.cameras import CAMERAS, log_boxes, log_lanes, log_mount, log_picture
from lanestack_cli.viewer.playback import Picture, Playback
from lanestack_cli.viewer.world import CAR, PLAN, SCENE, log_car, log_plan, log_scene
from lanestack_core.camera import Camera
from lanestack_core.detections import DetectionSet
from lanestack_core.lanes import LaneSet
from lanestack_core.pose import Pose
from lanestack_core.scene import Scene
from lanestack_core.vehicle import Vehicle


def export(playback: Playback, file: Path, vehicle: Vehicle, frames: int | None, on_frame: Callable[[], None]) -> None:
    """Times and places count from the first frame's, since Rerun's are of 32 bits and a map's may be large."""
    stream = rr.RecordingStream("lanestack")
    stream.save(file, default_blueprint=_layout(playback.cameras))
    log_car(stream, vehicle)
    front: Camera | None = None
    world_from_odom: Pose | None = None
    first_ns, last_ns, scenes = None, None, 0
    try:
        for time_ns, item in playback:
            if last_ns is not None and time_ns > last_ns:
                break
            first_ns = time_ns if first_ns is None else first_ns
            stream.set_time("drive", duration=(time_ns - first_ns) / 1e9)
            if isinstance(item, Picture):
                log_picture(stream, item.camera_name, item.capture)
                if not front or item.camera_name != front.name:
                    log_mount(stream, item.camera_name, item.capture.camera)
            elif isinstance(item, LaneSet):  # it has the mount as it was estimated
                front = item.camera
                log_mount(stream, front.name, front)
                log_lanes(stream, item)
            elif isinstance(item, DetectionSet):
                if camera := item.camera or front:
                    log_boxes(stream, item, camera)
            elif isinstance(item, Scene):
                world_from_odom = world_from_odom or item.ego.odom_from_base.inverse()
                pose = world_from_odom @ item.ego.odom_from_base
                stream.log(CAR, rr.Transform3D(translation=pose.translation, mat3x3=pose.rotation))
                log_scene(stream, item)
                on_frame()
                scenes += 1
                last_ns = time_ns if scenes == frames else last_ns
            else:
                log_plan(stream, item, vehicle)
        stream.flush()
    finally:
        stream.disconnect()


def _layout(cameras: Iterable[str]) -> rrb.Blueprint:
    """The world as seen from behind the car, beside each camera's picture with the scene drawn into it."""
    eye = rrb.EyeControls3D(position=(-16, 0, 11), look_target=(14, 0, 0), eye_up=(0, 0, 1))
    world = rrb.Spatial3DView(
        name="Scene", origin=CAR, contents=f"{CAR}/**", background=(18, 24, 33), line_grid=False, eye_controls=eye
    )
    drawn = ["$origin/**", f"{SCENE}/objects", f"{SCENE}/predictions", PLAN]
    pictures = [rrb.Spatial2DView(name=name, origin=f"{CAMERAS}/{name}/image", contents=drawn) for name in cameras]
    below = [rrb.TimeSeriesView(name="Speed, m/s", origin="speed"), rrb.TextDocumentView(name="Plan", origin="status")]
    side = rrb.Vertical(rrb.Grid(*pictures), *below, row_shares=[6, 2, 1])
    return rrb.Blueprint(rrb.Horizontal(world, side), collapse_panels=True)
