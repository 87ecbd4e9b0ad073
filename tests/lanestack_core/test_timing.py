import pickle

import numpy as np
import pytest

from lanestack_core import timing
from lanestack_core.timing import Latencies, Timing


def test_percentiles_are_within_half_a_percent_in_bounded_memory():
    samples_s, latencies = np.random.default_rng(0).lognormal(-4, 1, 100_000), Latencies()
    assert latencies.figures("step") == {}
    for sample_s in samples_s.tolist():
        latencies.add(sample_s)
    expected_ms = np.percentile(samples_s, [50, 90, 99, 100], method="inverted_cdf") * 1e3
    assert list(latencies.figures("step")) == ["step_p50_ms", "step_p90_ms", "step_p99_ms", "step_max_ms"]
    assert list(latencies.figures("step").values()) == pytest.approx(expected_ms, rel=0.0051)
    assert len(pickle.dumps(latencies)) < 20_000


def test_the_recent_rate_follows_and_the_whole_runs_stays(monkeypatch):
    now_s, steps = 100.0, Timing()
    monkeypatch.setattr(timing.time, "monotonic", lambda: now_s)
    assert (steps.figures(), steps.recent_rate_hz()) == ({"rate_hz": 0}, 0)
    for period_s in [0.0] + [1 / 36] * 360 + [0.1] * 100:
        now_s += period_s
        steps.add(-1)  # as from a clock that was set back
    assert (steps.figures()["rate_hz"], steps.recent_rate_hz()) == (23, 10)
    now_s += 3
    assert (steps.figures()["rate_hz"], steps.recent_rate_hz()) == (23, 0)
