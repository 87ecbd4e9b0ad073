"""A run in one process, without ROS."""

from contextlib import closing, nullcontext
from threading import Event

from lane_perception.stage import LaneStage
from lanestack_cli.batches import FileBatches, LiveBatches
from lanestack_cli.box_finder import BoxFinder
from lanestack_cli.chain import Chain
from lanestack_cli.job import Job, Outcome
from lanestack_cli.recording import Recording
from lanestack_core.graph import CAMERA, DETECTOR
from lanestack_core.rig import load_rig


def run_in_process(job: Job, recording: Recording, interrupted: Event) -> Outcome:
    kind = LiveBatches if job.graph.pacing == "live" else FileBatches
    without_lanes = load_rig(job.graph.rig).without_lanes
    cameras = sum(feed.camera not in without_lanes for feed in job.graph.feeds())
    with (
        closing(LaneStage(job.lane_settings(), cameras=cameras)) as detector,
        closing(BoxFinder(job.graph)) if job.graph.detector else nullcontext() as boxes,
        closing(kind(job.graph, interrupted, recording.warn)) as batches,
    ):
        outcome, chain = Outcome(backend=detector.backend), Chain(job, detector, recording)
        recording.tell(f"lanes run on {detector.backend}")
        if boxes:
            recording.tell(f"road users are found by {boxes.name}")
        for batch in batches:
            if interrupted.is_set() or recording.ends_the_run:
                break
            if boxes and (found := boxes.see(batch)):
                chain.add_detections(found)
                recording.warn(boxes.warnings)
            chain.process(batch)
            if recording.frames == job.graph.frames > 0:
                break
        counts = batches.counts()
    outcome.ended = "interrupted" if interrupted.is_set() else "finished"
    outcome.dropped, outcome.unreadable = counts["dropped"], counts["unreadable"]
    outcome.figures = {CAMERA: counts | batches.timing.figures(), **chain.figures()}
    if boxes:
        outcome.detector = boxes.name
        outcome.figures[DETECTOR] = {"frames": boxes.timing.count, "dropped": 0, **boxes.timing.figures()}
    return outcome
