"""`lanestack run`."""

from pathlib import Path
from typing import Annotated

import typer

from lanestack_cli.commands.options import (
    BevModelOption,
    DetectorOption,
    Device,
    DeviceOption,
    Engine,
    EngineOption,
    InProcessOption,
    JsonOption,
    ModelOption,
    OverwriteOption,
)


def run(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A video, an image folder, a bag, a V4L2 device, a GStreamer pipeline or a driver's image topic.",
            show_default="the rig's sources",
        ),
    ] = "",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Output folder.", show_default="out/NAME")] = None,
    rig: Annotated[
        str, typer.Option(metavar="FILE", help="Rig file: sources, lenses, mounts, raw formats.", show_default=False)
    ] = "",
    vehicle: Annotated[str, typer.Option(metavar="FILE", help="Vehicle file: size, limits.", show_default=False)] = "",
    topic: Annotated[str, typer.Option(help="The image topic, in a bag with several.", show_default=False)] = "",
    frames: Annotated[int | None, typer.Option(min=1, help="Stop after this many frames.")] = None,
    speed: Annotated[float | None, typer.Option(metavar="M/S", help="The speed to assume without odometry.")] = None,
    realtime: Annotated[
        bool, typer.Option("--realtime", help="Play a file at its own speed, dropping the frames that come too fast.")
    ] = False,
    in_process: InProcessOption = False,
    model: ModelOption = "",
    device: DeviceOption = Device.AUTO,
    overlay: Annotated[bool | None, typer.Option(help="Write overlay.mp4.", show_default="unless live")] = None,
    record: Annotated[bool | None, typer.Option(help="Write the bag drive/.", show_default="unless live")] = None,
    overwrite: OverwriteOption = False,
    json: JsonOption = False,
    attach: Annotated[
        bool, typer.Option("--attach", help="Record nodes that a launch file runs, and start none.")
    ] = False,
    engine: EngineOption = Engine.AUTO,
    refine: Annotated[
        bool,
        typer.Option("--online-calibration/--no-online-calibration", help="Correct mounts, and report knocks."),
    ] = True,
    odom_topic: Annotated[
        str, typer.Option(help="The odometry topic, in a bag with several.", show_default=False)
    ] = "",
    loop: Annotated[bool, typer.Option("--loop", help="Play a file over and over, until --frames or Ctrl-C.")] = False,
    detector: DetectorOption = "auto",
    detector_rate: Annotated[
        float, typer.Option(min=0.01, max=1000, metavar="HZ", help="Frames a second that the detector looks at.")
    ] = 5.0,
    bev_model: BevModelOption = "",
) -> None:
    """Find lanes and road users, fuse them and plan, on a recorded drive or a live camera."""
    from lanestack_cli.job import Job
    from lanestack_cli.runner import run_job
    from lanestack_core.graph import CAMERA, DETECTOR, FUSION, LANES, Graph, Parameters, detector_parameters
    from lanestack_core.source_kind import is_pipeline, without_passwords

    bev: Parameters = {"bev_model": bev_model, "bev_device": device.value} if bev_model else {}
    graph = Graph(
        source,
        rig=rig,
        vehicle=vehicle,
        bag_topic=topic,
        odometry_topic=odom_topic,
        frames=frames or 0,
        realtime=realtime,
        stage_settings={
            CAMERA: {"loop": loop},
            LANES: {"model": model, "device": device.value, "engine": engine.value, "online_calibration": refine},
            DETECTOR: detector_parameters(detector, device.value) | {"rate_hz": detector_rate},
            FUSION: bev if speed is None else bev | {"assumed_speed_mps": speed},
        },
    )
    from_file = graph.pacing != "live"
    name = Path(source).resolve().stem if source and not is_pipeline(source) else "live"
    job = Job(
        graph,
        title=without_passwords(source) or rig,
        out=out or Path("out", name),
        overwrite=overwrite,
        in_process=in_process,
        overlay=from_file if overlay is None else overlay,
        record=from_file if record is None else record,
        attach=attach,
    )
    raise typer.Exit(run_job(job, json))
