"""One episode after another in this process, recorded or not."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from threading import Event

from drive_sim.loop.episode import open_episode
from drive_sim.loop.graph import SimGraph
from lane_perception.stage import LaneStage
from lanestack_cli.job import Job, Outcome
from lanestack_cli.recording import Recording
from lanestack_cli.runner import record
from lanestack_cli.sim.driver import CameraDriver, StackDriver, TruthDriver
from lanestack_cli.sim.faulty_driver import FaultyDriver
from lanestack_cli.sim.report import Driven


class Garage:
    """It keeps one lane network for all its episodes."""

    def __init__(self, stopped: Callable[[], bool]) -> None:
        self._stopped = stopped
        self._detector: LaneStage | None = None
        self._last: Driven

    def drive(self, job: Job) -> Driven | None:
        """None if it was stopped. What has been recorded by then is kept."""
        if self._stopped():
            return None
        if job.record:
            record(job, lambda job, recording, _: self.run(job, recording), Event(), lambda: None)
        else:
            self.run(job, None)
        return None if self._stopped() else self._last

    def run(self, job: Job, recording: Recording | None) -> Outcome:
        graph = job.graph
        assert isinstance(graph, SimGraph)
        if graph.perception == "cameras":
            self._detector = self._detector or LaneStage(job.lane_settings())
        with open_episode(graph.episode) as episode:
            driver: StackDriver
            if episode.scenario.faults:
                driver = FaultyDriver(job, episode, recording, self._stopped, self._detector)
            elif self._detector:
                driver = CameraDriver(job, episode, recording, self._stopped, self._detector)
            else:
                driver = TruthDriver(job, episode, recording, self._stopped)
            result = episode.drive(driver, by_cameras=bool(self._detector))
        if isinstance(driver, FaultyDriver):
            result = replace(result, verdict=driver.witness.verdict(result.verdict), faults=driver.witness.account())
        backend = self._detector.backend if self._detector else ""
        where = backend and f"frames are drawn on {episode.rig.device}, and lanes run on {backend}"
        self._last = Driven(result, dict(driver.plans), where)
        outcome = Outcome(backend=backend, figures=driver.figures(), episode=result.as_dict())
        outcome.ended = "interrupted" if self._stopped() else "finished"
        return outcome

    def close(self) -> None:
        if self._detector:
            self._detector.close()


def run_episode(job: Job, recording: Recording, interrupted: Event) -> Outcome:
    with closing(Garage(interrupted.is_set)) as garage:
        outcome = garage.run(job, recording)
    recording.tell(f"lanes run on {outcome.backend}")
    return outcome
