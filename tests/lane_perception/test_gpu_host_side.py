"""What can be checked of the GPU path without a GPU."""

import shutil
import subprocess
from contextlib import closing

import numpy as np
import pytest

from lane_perception.network.clrnet import ClrNet
from lane_perception.runtime.cuda_module import SOURCES, compiler_options
from lane_perception.runtime.fused_fpn import fpn_weights
from lane_perception.runtime.fused_head import SHARED_BYTES, head_weights
from lane_perception.runtime.fused_stem import stem_weights
from lane_perception.runtime.half_precision import fold_batch_norms
from lanestack_core.parallel_copy import ParallelCopier


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_the_kernels_compile_for_an_orin_and_agree_on_their_structs_sizes(tmp_path):
    network = ClrNet("resnet18").eval()
    fold_batch_norms(network)
    weights = {
        "stem": stem_weights(network.backbone.conv1),
        "fpn": fpn_weights(network.neck),
        "head": head_weights(network.heads),
    }
    for source in SOURCES.glob("*.cu"):
        options = compiler_options(WEIGHTS_BYTES=len(weights.get(source.stem, ())), SHARED_BYTES=SHARED_BYTES)
        command = ["nvcc", "--ptx", "-arch=sm_87", "--Werror=all-warnings", *options, source, "-o", tmp_path / "ptx"]
        compiled = subprocess.run(command, capture_output=True, text=True, check=False)
        assert compiled.returncode == 0, compiled.stderr


def test_copies_are_whole_whatever_their_number_and_strides():
    rng = np.random.default_rng(0)
    with closing(ParallelCopier()) as copier:
        for count in [1, 2, 3, 8] * 10:
            sources = [rng.integers(1, 4096, (rng.integers(1, 300), 700), np.uint16)[:, :640] for _ in range(count)]
            targets = [np.zeros(source.shape, np.uint16) for source in sources]

            copier.copy(list(zip(targets, sources, strict=True)))

            assert all(map(np.array_equal, targets, sources))
