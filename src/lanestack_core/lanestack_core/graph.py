"""The nodes and the topics between them, declared once for the launch files and for `lanestack run`."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from lanestack_core.errors import InputError
from lanestack_core.rig import Rig, load_rig
from lanestack_core.source_kind import is_live_device

CAMERA, LANES, FUSION, PLANNER = "camera_ingest", "lane_perception", "bev_fusion", "planner"
RECORDER, SIMULATOR, FOLLOWER = "recorder", "drive_sim", "follower"
DETECTOR, MINER = "object_detector", "miner"

Pacing = Literal["lockstep", "realtime", "live"]
Carrier = Literal["frame", "image", "compressed_image"]
Parameters = dict[str, str | int | float | bool]

_TOPIC_NAME = re.compile(r"(/[A-Za-z_]\w*)(/[A-Za-z_]\w*)*", re.ASCII)
_COMPRESSED = "/compressed"


@dataclass(frozen=True)
class Topic:
    name: str
    type: str


SHARED_TOPICS = {
    "clock": Topic("/clock", "rosgraph_msgs/msg/Clock"),
    "odometry": Topic("/odom", "nav_msgs/msg/Odometry"),
    "imu": Topic("/imu", "sensor_msgs/msg/Imu"),
    "tf": Topic("/tf", "tf2_msgs/msg/TFMessage"),
    "tf_static": Topic("/tf_static", "tf2_msgs/msg/TFMessage"),
    "lanes": Topic("/perception/lanes", "lanestack_msgs/msg/LaneArray"),
    "detections": Topic("/perception/detections", "lanestack_msgs/msg/DetectionArray"),
    "scene": Topic("/bev/scene", "lanestack_msgs/msg/Scene"),
    "occupancy": Topic("/bev/occupancy", "nav_msgs/msg/OccupancyGrid"),
    "trajectory": Topic("/planning/trajectory", "lanestack_msgs/msg/Trajectory"),
    "path": Topic("/planning/path", "nav_msgs/msg/Path"),
    "command": Topic("/control/command", "lanestack_msgs/msg/DriveCommand"),
    "overlay": Topic("/viz/overlay", "sensor_msgs/msg/Image"),
    "scene_markers": Topic("/viz/scene", "visualization_msgs/msg/MarkerArray"),
    "voxel_markers": Topic("/viz/voxels", "visualization_msgs/msg/MarkerArray"),
    "trajectory_markers": Topic("/viz/trajectory", "visualization_msgs/msg/MarkerArray"),
    "explanation": Topic("/viz/explanation", "visualization_msgs/msg/MarkerArray"),
    "goal": Topic("/goal_pose", "geometry_msgs/msg/PoseStamped"),
    "route": Topic("/navigation/route", "nav_msgs/msg/Path"),
    "diagnostics": Topic("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray"),
    "acknowledgement": Topic("/lockstep/acknowledgement", "lanestack_msgs/msg/Acknowledgement"),
}

# The roles that each node reads as `~/input/<role>` and writes as `~/output/<role>`.
_WIRING = {
    CAMERA: (["acknowledgement"], ["frame", "image", "camera_info", "odometry", "tf_static", "clock"]),
    LANES: (["frame", "image", "compressed_image", "camera_info", "odometry", "tf_static"], ["lanes", "tf", "overlay"]),
    DETECTOR: (["frame", "image", "compressed_image", "camera_info", "tf_static"], ["detections"]),
    FUSION: (
        [
            "lanes",
            "detections",
            "odometry",
            "tf",
            "tf_static",
            "frame",
            "image",
            "compressed_image",
            "camera_info",
            "route",
        ],
        ["scene", "occupancy", "tf", "scene_markers", "voxel_markers"],
    ),
    PLANNER: (["scene", "frame", "goal"], ["trajectory", "path", "trajectory_markers", "explanation"]),
    FOLLOWER: (["trajectory", "odometry", "tf_static"], ["command"]),
    MINER: (["frame", "image", "compressed_image", "odometry", "imu", "tf_static", "lanes", "trajectory"], []),
    SIMULATOR: (
        ["acknowledgement", "command"],
        ["frame", "image", "camera_info", "odometry", "imu", "tf", "tf_static", "clock", "scene", "scene_markers"],
    ),
    RECORDER: (
        [
            *("frame", "image", "compressed_image", "odometry", "imu", "tf_static"),
            *("lanes", "detections", "scene", "trajectory", "explanation", "command", "diagnostics"),
        ],
        [],
    ),
}
_EVERY_NODES_OUTPUTS = ["diagnostics", "acknowledgement"]
# The nodes that send or read frames have these for each further camera too, as `<camera>/<role>`.
_EACH_CAMERAS = {"frame", "image", "compressed_image", "camera_info", "lanes"}


def topics(image_topic: str) -> dict[str, Topic]:
    """Every role's topic. The camera's are named after its image, by the convention of image_transport."""
    image = image_topic.removesuffix(_COMPRESSED)
    folder = image.rpartition("/")[0] + "/" if "/" in image else ""
    return {
        "image": Topic(image, "sensor_msgs/msg/Image"),
        "compressed_image": Topic(image + _COMPRESSED, "sensor_msgs/msg/CompressedImage"),
        "camera_info": Topic(folder + "camera_info", "sensor_msgs/msg/CameraInfo"),
        "frame": Topic(folder + "frame", "lanestack_msgs/msg/FrameRef"),
        **SHARED_TOPICS,
    }


def image_topic(camera_name: str) -> str:
    return f"/camera/{camera_name}/image_raw"


def is_topic(source: str) -> bool:
    """`/camera/image` is a topic and `/home/clip` a path, going by whether their first part is on the disk."""
    match = _TOPIC_NAME.fullmatch(source)
    return match is not None and not Path(match[1]).exists()


def is_live(source: str) -> bool:
    """A topic, a device or a pipeline, or none, which stands for the rig's sources."""
    return not source or is_live_device(source) or is_topic(source)


@dataclass(frozen=True)
class Feed:
    """How a camera's frames reach their readers: as `frame` through its ring, or on a driver's topic.

    `prefix` goes before the camera's roles, and is empty for the front camera.
    """

    camera: str
    carrier: Carrier
    prefix: str = ""
    driver_topic: str = ""

    @classmethod
    def of(cls, camera: str, source: str, prefix: str = "") -> "Feed":
        if not is_topic(source):
            return cls(camera, "frame", prefix)
        return cls(camera, "compressed_image" if source.endswith(_COMPRESSED) else "image", prefix, source)

    def topics(self) -> dict[str, Topic]:
        named = topics(self.driver_topic or image_topic(self.camera))
        if self.prefix:
            named["lanes"] = Topic(f"/perception/{self.camera}/lanes", named["lanes"].type)
        return named


def further_feeds(rig: Rig) -> list[Feed]:
    """The cameras that run beside the front one in a live run: those that name a source."""
    return [
        Feed.of(each.name, each.source, f"{each.name}/")
        for each in rig.cameras
        if each.source and each is not rig.front
    ]


def detector_parameters(model: str, device: str) -> Parameters:
    """For `--detector` and the launch argument, where `none` leaves the node out."""
    return {"model": "" if model.lower() == "none" else model, "device": device}


@dataclass(frozen=True)
class NodeSpec:
    """`name` is also that of the node's executable."""

    name: str
    parameters: Parameters
    remappings: list[tuple[str, str]]

    @property
    def module(self) -> str:
        guests = {FOLLOWER: f"{PLANNER}.control", DETECTOR: f"{LANES}.detector", MINER: "data_engine.mining"}
        return f"{guests.get(self.name, self.name)}.node"

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]


@dataclass(frozen=True)
class Graph:
    """One run of the stack. Empty paths mean the defaults, and `stage_settings` are parameters by node.

    `source` is the front camera's. If it is empty, the rig names it.
    """

    source: str
    rig: str = ""
    vehicle: str = ""
    bag_topic: str = ""
    frames: int = 0
    realtime: bool = False
    stage_settings: dict[str, Parameters] = field(default_factory=dict)
    odometry_topic: str = ""

    @property
    def pacing(self) -> Pacing:
        if is_live(self.source):
            return "live"
        return "realtime" if self.realtime else "lockstep"

    @property
    def loops(self) -> bool:
        return bool(self.stage_settings.get(CAMERA, {}).get("loop"))

    @property
    def detector(self) -> str:
        """The model that finds road users in the pictures, or nothing."""
        return str(self.stage_settings.get(DETECTOR, {}).get("model", ""))

    @property
    def first_node(self) -> str:
        """The one that sends the frames, and says when they have ended."""
        return CAMERA

    def feeds(self) -> list[Feed]:
        """The front camera's comes first, and from a file it is the only one."""
        rig = load_rig(self.rig)
        source = self.source or rig.front.source
        if not source:
            raise InputError("SOURCE", f"give one, or a rig file in which the camera {rig.front.name} has a source")
        if self.pacing != "live":
            return [Feed.of(rig.front.name, source)]
        for each in rig.cameras:
            if not is_live(each.source):
                raise InputError(self.rig, f"{each.source} is no V4L2 device, GStreamer pipeline or topic")
        return [Feed.of(rig.front.name, source), *further_feeds(rig)]

    def nodes(self, with_recorder: bool = False) -> list[NodeSpec]:
        """Running drivers take the camera node's place, so that no frame is copied on its way."""
        feeds = self.feeds()
        carrier = {"ring": feeds[0].carrier == "frame", "compressed": feeds[0].carrier == "compressed_image"}
        parameters: dict[str, Parameters] = {
            CAMERA: {
                "source": self.source,
                "rig": self.rig,
                "bag_topic": self.bag_topic,
                "odometry_topic": self.odometry_topic,
                "frames": self.frames,
                "with_recorder": with_recorder,
            },
            LANES: {"rig": self.rig, **carrier},
            DETECTOR: {"rig": self.rig, **carrier},
            FUSION: {"await_detections": True} if self.detector and self.pacing == "lockstep" else {},
            PLANNER: {"vehicle": self.vehicle},
            MINER: {"rig": self.rig, **carrier},
            RECORDER: {**carrier},
        }
        parameters[FUSION] |= {"rig": self.rig, "cameras": ",".join(f"{each.camera}:{each.carrier}" for each in feeds)}
        wanted = {CAMERA: any(feed.carrier == "frame" for feed in feeds), RECORDER: with_recorder}
        wanted |= {DETECTOR: bool(self.detector), MINER: MINER in self.stage_settings}
        return [self._node(name, own, feeds) for name, own in parameters.items() if wanted.get(name, True)]

    def _node(self, name: str, own: Parameters, feeds: list[Feed]) -> NodeSpec:
        return NodeSpec(name, {"pacing": self.pacing, **own, **self.stage_settings.get(name, {})}, _remap(name, feeds))


def _remap(node: str, feeds: list[Feed]) -> list[tuple[str, str]]:
    inputs, outputs = _WIRING[node]
    return [
        (f"~/{side}/{feed.prefix}{role}", feed.topics()[role].name)
        for feed in feeds
        for side, roles in (("input", inputs), ("output", outputs + _EVERY_NODES_OUTPUTS))
        for role in roles
        if not feed.prefix or (node in (CAMERA, SIMULATOR, LANES, DETECTOR, FUSION) and role in _EACH_CAMERAS)
    ]
