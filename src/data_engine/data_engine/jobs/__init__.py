"""The work for each drive, in this process or on Ray."""

from data_engine.jobs.cluster import Cluster
from data_engine.jobs.job import Outcome, Work, digest, job_name
from data_engine.jobs.runner import run_jobs

__all__ = ["Cluster", "Outcome", "Work", "digest", "job_name", "run_jobs"]
