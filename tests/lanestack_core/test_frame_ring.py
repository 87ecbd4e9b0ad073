import gc
import os
import pickle
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lanestack_core import frame_ring
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.frame_ring import RingError, RingReader, RingWriter

# Writes frames of one value each, as fast as it can, and tells of its first.
WRITER = """
import pickle, sys
import numpy as np
from lanestack_core.frame import Frame
from lanestack_core.frame_ring import RingWriter
writer = RingWriter("child", slots=2)
for sequence in range(1, 10**9):
    ref = writer.write(Frame(0, np.broadcast_to(np.uint16(sequence % 65536), (240, 320)), "bayer_rggb16"))
    if sequence == 1:
        pickle.dump(ref, sys.stdout.buffer)
        sys.stdout.flush()
"""


def flat(value, height=6):
    return Frame(value, np.full((height, 8), value, np.uint16), "bayer_rggb16")


@pytest.fixture
def writer():
    with closing(RingWriter("test", slots=3)) as writer:
        yield writer


@contextmanager
def another_process():
    with subprocess.Popen([sys.executable, "-c", WRITER], stdout=subprocess.PIPE) as process:
        try:
            yield process, pickle.load(process.stdout)
        finally:
            process.kill()


def held(name):
    """This process's mappings and descriptors of a camera's rings."""
    gc.collect()
    files = [os.path.realpath(file) for file in Path("/proc/self/fd").iterdir()]
    return [each for each in files + Path("/proc/self/maps").read_text().splitlines() if f"lanestack-{name}" in each]


@pytest.mark.parametrize(
    ("encoding", "shape", "dtype", "width"),
    [
        ("bgr8", (5, 7, 3), np.uint8, 7),
        ("bayer_grbg16", (6, 10), np.uint16, 10),
        ("bayer_rggb10p", (6, 15), np.uint8, 12),
        ("bayer_bggr12p", (6, 15), np.uint8, 10),
    ],
)
def test_frames_with_padded_rows_arrive_unchanged(writer, encoding, shape, dtype, width):
    padded = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (shape[0], 64, *shape[2:]), dtype)
    shared = RingReader().read(writer.write(Frame(42, padded[:, : shape[1]], encoding)))
    assert (shared.frame.stamp_ns, shared.frame.encoding, shared.frame.width) == (42, encoding, width)
    assert np.array_equal(shared.frame.pixels, padded[:, : shape[1]])
    assert shared.intact()
    assert not shared.frame.pixels.flags.writeable


def test_a_view_lasts_as_many_frames_as_there_are_slots_and_a_copy_for_ever(writer):
    shared = RingReader().read(writer.write(flat(1)))
    early = shared.copy()
    for value in (2, 3, 4):
        assert (shared.intact(), shared.frame.pixels.max()) == (True, 1)
        writer.write(flat(value))
    assert (shared.intact(), shared.frame.pixels.max()) == (False, 4)
    assert (early.intact(), early.frame.pixels.max(), shared.copy().intact()) == (True, 1, False)


def test_no_torn_frame_passes_for_whole():
    with another_process() as (_, ref):
        reader, outcomes = RingReader(), {True: 0, False: 0}
        reader.read(ref)
        while min(outcomes.values()) < 30:
            sequence = max(int(reader._ring.begun[0]) - 1, 1)  # the newest whole frame, and the next to go
            copy = reader.read(replace(ref, sequence=sequence)).copy()
            outcomes[copy.intact()] += 1
            assert not copy.intact() or (copy.frame.pixels == sequence % 65536).all()


def test_a_killed_writer_leaves_nothing_and_its_successor_is_followed(writer):
    reader = RingReader()
    with another_process() as (process, ref):
        last = reader.read(ref)
        process.kill()
        process.wait()
    assert last.frame.pixels.min() >= 0  # still mapped
    assert ref.ring not in Path("/proc/net/unix").read_text()
    assert all("(deleted)" in each for each in held("child"))
    with pytest.raises(RingError, match="writer has ended"):
        RingReader().read(ref)
    assert reader.read(writer.write(flat(7))).frame.pixels.max() == 7
    del last
    assert held("child") == []


def test_frames_may_change_their_size():
    reader = RingReader()
    with closing(RingWriter("resized")) as writer:
        frames = [reader.read(writer.write(flat(height, height))) for height in (6, 600, 4)]
    assert [(each.frame.height, each.frame.pixels.min(), each.intact()) for each in frames] == [
        (height, height, True) for height in (6, 600, 4)
    ]
    del frames, reader
    assert held("resized") == []


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"ring": "/etc/passwd"}, "not the name of a ring"),
        ({"height": 10**6}, "fits no slot"),
        ({"step": 8}, "fits no slot"),
        ({"width": 0}, "fits no slot"),
        ({"encoding": "32FC1"}, "not supported"),
    ],
)
def test_a_wrong_reference_says_why(writer, changes, cause):
    with pytest.raises(RingError, match=cause):
        RingReader().read(replace(writer.write(flat(1)), **changes))


def test_a_frame_that_was_never_written_is_not_intact(writer):
    ref = writer.write(flat(1))
    assert [RingReader().read(replace(ref, sequence=each)).intact() for each in (0, 1, 2)] == [False, True, False]


@pytest.mark.parametrize(("part", "cause"), [(1, "another host"), (2, "--network host")])
def test_a_ring_elsewhere_says_where(writer, part, cause):
    ref = writer.write(flat(1))
    parts = ref.ring.split("-")
    parts[part] = "0" * 8
    with pytest.raises(RingError, match=cause):
        RingReader().read(replace(ref, ring="-".join(parts)))


def test_another_layout_is_refused(writer, monkeypatch):
    ref = writer.write(flat(1))
    monkeypatch.setattr(frame_ring, "LAYOUT_VERSION", 2)
    with pytest.raises(RingError, match="version 1, and this lanestack reads 2"):
        RingReader().read(ref)


def test_too_little_memory_is_said():
    with pytest.raises(InputError, match=r"left: a ring of \d+ frames needs \d+ MiB of memory, but \d+ MiB are free"):
        RingWriter("left", slots=2**32 - 1).write(flat(1))
