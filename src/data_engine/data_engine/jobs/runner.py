"""Every drive's work, less what an earlier run finished."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from data_engine.folder_lock import locked
from data_engine.jobs.cluster import Cluster, connected
from data_engine.jobs.job import Job, Outcome, Work, carry_out
from lanestack_core.errors import InputError

_RETRIES = 2  # after a worker or its node has died
_MOST_SUBMITTED = 1024  # enough to make a cluster scale up, and few enough to wait on


def run_jobs(
    work: Work,
    drives: Sequence[Path],
    out: Path,
    settings: str = "",
    cluster: Cluster | None = None,
    overwrite: bool = False,
) -> Iterator[Outcome]:
    """Has `work(drive, folder)` fill a folder under `out` for each drive. Outcomes come as the drives end.

    `work` must be picklable, with absolute paths. `settings` names all that it depends on besides the drive. Results
    of other settings, or of a drive that has changed since, are replaced only with `overwrite`.
    """
    cluster = cluster or Cluster()
    jobs = list({(job := Job.of(drive, out, settings)).folder: job for drive in drives}.values())
    if inside := next((job for job in jobs if job.folder.is_relative_to(job.drive)), None):
        raise InputError(out, f"lies within the drive {inside.drive}: choose another --out")
    with locked(out):
        done = {job for job in jobs if job.receipt()}
        waiting = [job for job in jobs if job not in done]
        if not overwrite and (stale := next((job for job in waiting if job.folder.exists()), None)):
            cause = "was made with other settings, or its drive has changed: choose another --out, or pass --overwrite"
            raise InputError(stale.folder, cause)
        yield from (job.outcome(resumed=True) for job in jobs if job in done)
        if waiting and (cluster.address or cluster.local_workers(len(waiting)) > 1):
            yield from _on_ray(work, waiting, cluster)
        else:
            yield from (job.outcome(carry_out(job, work)) for job in waiting)


def _on_ray(work: Work, jobs: Sequence[Job], cluster: Cluster) -> Iterator[Outcome]:
    with connected(cluster, len(jobs)) as ray:
        resources, limit = ray.cluster_resources(), cluster.workers or _MOST_SUBMITTED
        at_once = max(min(limit, len(jobs), resources.get("CPU", 0)), 1)
        gpus = min(cluster.gpu * resources.get("GPU", 0) / at_once, 1)
        task = ray.remote(num_cpus=1, num_gpus=int(gpus * 1000) / 1000, max_retries=_RETRIES)(carry_out)
        shared_work, waiting = ray.put(work), deque(jobs)
        running: dict[Any, Job] = {}
        while waiting or running:
            while waiting and len(running) < limit:
                job = waiting.popleft()
                running[task.remote(job, shared_work)] = job
            (ended,), _ = ray.wait(list(running))
            job = running.pop(ended)
            try:
                error = ray.get(ended)
            except ray.exceptions.RayTaskError as failure:
                error = str(InputError(job.drive, f"its node cannot run the work: {failure.cause!r:.300}"))
            except ray.exceptions.RayError as failure:
                error = f"{job.drive}: its worker died each time ({type(failure).__name__})"
            yield job.outcome(error)
