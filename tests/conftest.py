import os
from importlib.util import find_spec
from pathlib import Path

import pytest

from lanestack_core.compiled import KERNELS, annotated_types

# Test nodes must never meet a robot's. `lanestack run` picks a free domain of its own when none is set.
os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_LOCALHOST_ONLY="1")
os.environ.pop("ROS_DOMAIN_ID", None)
os.environ["LANESTACK_DETECTOR"] = "none"  # the default one is a download


@pytest.fixture(scope="session")
def shared() -> Path:
    """The folder of real data and conformance vectors beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip(f"needs the real data in {folder}")
    return folder


@pytest.fixture(autouse=True)
def _kernels_get_the_types_that_they_are_annotated_with():
    """For any others, a kernel would be compiled again, in the middle of a drive."""
    before = {kernel: len(kernel.overloads) for kernel in KERNELS}
    yield
    for kernel in KERNELS:
        for types in kernel.signatures[before.get(kernel, 0) :]:
            assert types == annotated_types(kernel.py_func), kernel.__name__


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """For parallel runs. A file's tests share a worker, and so their fixtures, and all that start ROS share one.

    Those and the files with real data are slow, and go first, so that the workers end together.
    """
    with_ros = {item.path for item in items if item.get_closest_marker("ros")}
    with_data = {item.path for item in items if "shared" in getattr(item, "fixturenames", ())}
    items.sort(key=lambda item: (item.path not in with_ros, item.path not in with_data))
    for item in items:
        item.add_marker(pytest.mark.xdist_group("ros" if item.path in with_ros else item.path.stem))


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device")
    if item.get_closest_marker("ros") and find_spec("rclpy") is None:
        pytest.skip("needs ROS 2")
