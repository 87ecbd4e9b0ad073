"""Ray, started on this machine or joined by its address."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from lanestack_core.errors import InputError

_OBJECT_STORE_BYTES = 80 << 20  # about Ray's least. Results travel as files
_CONNECT_TIMEOUT_S = 10
_QUIET = {"logging_level": logging.ERROR, "log_to_driver": False}


@dataclass(frozen=True)
class Cluster:
    """Without an `address`, this machine. `workers` is the most drives at once, and by default one for each core.

    One worker on this machine is this process itself. With `gpu`, the workers share whatever GPUs there are.
    """

    address: str | None = None
    workers: int | None = None
    gpu: bool = False

    def local_workers(self, jobs: int) -> int:
        return min(self.workers or len(os.sched_getaffinity(0)), jobs)


@contextmanager
def connected(cluster: Cluster, jobs: int) -> Iterator[Any]:
    """Gives the `ray` module. A program that has joined a cluster by itself keeps that one."""
    if find_spec("ray") is None:
        raise InputError("ray", "is not installed: install lanestack's engine extra, or pass --workers 1")
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0"))
        import ray

        if not ray.is_initialized():
            if cluster.address:
                _join(ray, cluster.address)
            else:
                scratch = stack.enter_context(TemporaryDirectory(prefix="ray-", dir="/tmp", ignore_cleanup_errors=True))
                stack.enter_context(confined_to_this_machine())
                _start(ray, cluster.local_workers(jobs), scratch)
            stack.callback(ray.shutdown)
        yield ray


@contextmanager
def confined_to_this_machine() -> Iterator[None]:
    """Nodes that start meanwhile listen on loopback alone, and contact nobody.

    Even with the dashboard and the usage reports off, Ray's API server asks the clouds' metadata addresses where it
    runs. No setting prevents that, and tasks do not need the server, so it is not started.
    """
    with (
        patch.dict(os.environ, RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        patch("ray._private.services.start_api_server", return_value=(None, None)),
    ):
        yield


def _start(ray: Any, workers: int, scratch: str) -> None:
    try:
        ray.init(
            "local",
            num_cpus=workers,
            resources={"TPU": 0},  # looking for them can end at Google's metadata server
            object_store_memory=_OBJECT_STORE_BYTES,
            include_dashboard=False,
            _temp_dir=scratch,  # its sockets' paths must be short, whatever TMPDIR is
            **_QUIET,
        )
    except Exception as error:  # a plain one, where its processes are starved of time
        raise InputError("ray", f"did not start, so try again or pass --workers 1: {error}") from error


def _join(ray: Any, address: str) -> None:
    flag = f"--ray {address}"
    try:
        if address != "auto":  # Ray would go on trying for minutes
            parts = urlsplit(address if "://" in address else f"//{address}")
            if not (parts.hostname and parts.port):
                raise ValueError("expected HOST:PORT, ray://HOST:PORT or auto")
            socket.create_connection((parts.hostname, parts.port), _CONNECT_TIMEOUT_S).close()
        ray.init(address, **_QUIET)
    except (OSError, ValueError, RuntimeError, ImportError, ray.exceptions.RayError) as error:
        raise InputError(flag, f"cannot join the cluster: {getattr(error, 'strerror', None) or error}") from error
