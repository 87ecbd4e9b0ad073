"""The options that several commands take."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer


class Device(str, Enum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


class Engine(str, Enum):
    AUTO = "auto"
    TENSORRT = "tensorrt"
    CUDNN = "cudnn"


EngineOption = Annotated[Engine, typer.Option(help="On the GPU. auto takes TensorRT if the model was exported.")]
DeviceOption = Annotated[Device, typer.Option(help="Where lanes are found. auto takes the GPU if there is one.")]
ModelOption = Annotated[str, typer.Option(metavar="FILE", help="Lane model, if not the starter.", show_default=False)]
DetectorOption = Annotated[
    str,
    typer.Option(
        metavar="MODEL",
        envvar="LANESTACK_DETECTOR",
        help="Finds vehicles and people: a folder, a name on the model hub, or none. auto takes DETR if it can be had.",
    ),
]
BevModelOption = Annotated[
    str,
    typer.Option(metavar="FILE", help="For fusion: starter, or a model of `lanestack train bev`.", show_default=False),
]
InProcessOption = Annotated[bool, typer.Option("--in-process", help="Run the stages in one process, without ROS.")]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results in the output folder.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
RecordingsArgument = Annotated[
    list[Path] | None,
    typer.Argument(metavar="RECORDING.xml", help="CommonRoad files of recorded traffic.", show_default=False),
]
