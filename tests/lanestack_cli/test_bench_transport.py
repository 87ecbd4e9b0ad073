import json
import subprocess
import sys

import pytest


@pytest.mark.ros
def test_both_transports_deliver_whole_frames_to_another_process():
    command = [sys.executable, "-m", "lanestack_cli", "bench", "transport", "--seconds=0.5", "--cameras=2", "--json"]
    result = json.loads(subprocess.run(command, capture_output=True, check=True, timeout=300).stdout)
    assert result["frames"] == 36
    for side in ("", "baseline_"):
        assert 0 < result[f"{side}delivered"] <= 1
        assert 0 < result[f"{side}p50_ms"] <= result[f"{side}p99_ms"] <= result[f"{side}since_exposure_p99_ms"]
        assert result[f"{side}cpu_cores"] > 0
