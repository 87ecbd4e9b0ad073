"""`drive/`: a run's inputs and outputs as a rosbag2 in MCAP."""

from bev_fusion.markers import scene_markers
from lanestack_core.bags.sensor_bag import SensorBag
from lanestack_core.command import DriveCommand
from lanestack_core.detections import DetectionSet
from lanestack_core.lanes import LaneSet
from lanestack_core.ros.command import command_fields
from lanestack_core.ros.detections import detections_fields
from lanestack_core.ros.lanes import lanes_fields
from lanestack_core.ros.scene import occupancy_fields, scene_fields
from lanestack_core.ros.trajectory import path_fields, trajectory_fields
from lanestack_core.scene import Scene
from lanestack_core.trajectory import Trajectory
from lanestack_core.transform_tree import optical_frame
from lanestack_core.vehicle import Vehicle
from planner.explanation import Explanation
from planner.markers import explanation_markers, trajectory_markers


class DriveBag(SensorBag):
    def add_command(self, command: DriveCommand) -> None:
        self._write("command", command.stamp_ns, command_fields(command))

    def add_detections(self, found: DetectionSet) -> None:
        """They are logged with the frame that they came before, since they may be seconds late."""
        frame_id = optical_frame(found.camera.name) if found.camera else self._frame_id
        self._write("detections", self._frame_ns, detections_fields(found, frame_id))

    def add_explanation(self, explanation: Explanation | bytes, stamp_ns: int) -> None:
        """Bytes are the planner node's markers, as it sent them. They may come a frame late, after a jump in time."""
        sent = explanation if isinstance(explanation, bytes) else explanation_markers(explanation, stamp_ns)
        self._write("explanation", min(stamp_ns, self._frame_ns), sent)

    def add_outputs(self, lanes: LaneSet, scene: Scene, plan: Trajectory, vehicle: Vehicle) -> None:
        outputs = {
            "lanes": lanes_fields(lanes, self._frame_id),
            "scene": scene_fields(scene),
            "occupancy": occupancy_fields(scene),
            "scene_markers": scene_markers(scene),
            "trajectory": trajectory_fields(plan, vehicle.wheelbase_m),
            "path": path_fields(plan),
            "trajectory_markers": trajectory_markers(plan, vehicle),
        }
        for role, fields in outputs.items():
            self._write(role, lanes.stamp_ns, fields)
