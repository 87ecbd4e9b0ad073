"""Every container and compression: whole, split, cut off and damaged."""

import csv
import shutil
import sqlite3
import struct
import tracemalloc
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest
from rosbags import rosbag2

from camera_ingest.sources import open_source
from lanestack_core.bags import BagFile, compression
from lanestack_core.errors import InputError

from .bags import CONTAINERS, MS, data_file, image, mcap_chunk, mcap_file, mcap_record, odometry, write_bag

FRAMES = np.random.default_rng(1).integers(1, 4096, (60, 48, 64), np.uint16)


def drive(first=0, count=20):
    numbers = range(first, first + count)
    return [message for n in numbers for message in (image(n + 1, samples=FRAMES[n]), odometry(n + 1))]


def read(path):
    """The source, and the numbers of its frames, each of which must be intact."""
    source, numbers = open_source(str(path)), []
    for capture in source.captures():
        numbers.append(capture.frame.stamp_ns // MS - 1)
        assert np.array_equal(capture.frame.pixels, FRAMES[numbers[-1]])
    return source, numbers


def said(source, text):
    return any(text in warning for warning in source.warnings)


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_bag_is_read_as_a_folder_as_a_file_and_without_metadata(tmp_path, container):
    bag = Path(write_bag(tmp_path / "bag", drive(), container))
    bag = bag.rename(bag.with_stem("my bag #1?"))
    before = sorted(tmp_path.rglob("*"))
    for path in {bag, data_file(bag), bag / "metadata.yaml" if bag.is_dir() else tmp_path}:
        source, numbers = read(path)
        assert (numbers, source.count, source.unreadable) == (list(range(20)), 20, 0)
        assert not said(source, "cut off")
    assert sorted(tmp_path.rglob("*")) == before
    if bag.is_dir():
        (bag / "metadata.yaml").write_text("rosbag2_bagfile_information:\n  version: [")
        assert len(read(bag)[1]) == 20
        (bag / "metadata.yaml").unlink()
        assert len(read(bag)[1]) == 20


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_bag_that_is_cut_off_gives_its_whole_messages_and_says_so(tmp_path, container):
    file = data_file(write_bag(tmp_path / "bag", drive(count=60), container))
    whole = file.read_bytes()
    in_blocks = container in ("mcap storage", "mcap file", "sqlite3 file")  # zstd's are of 21 frames
    for share in np.random.default_rng(0).uniform(0.6, 0.95, 2):
        file.write_bytes(whole[: int(len(whole) * share)])
        source, numbers = read(file)
        assert numbers == list(range(len(numbers)))
        assert len(numbers) >= 60 * share - (24 if in_blocks else 6)
        assert said(source, "cut off")


@pytest.mark.parametrize("container", ["mcap", "mcap unchunked", "ros1"])
def test_not_one_whole_message_is_lost_before_a_cut_or_the_zeros_of_a_power_loss(tmp_path, container):
    file = data_file(write_bag(tmp_path / "bag", drive(), container))
    whole = file.read_bytes()
    end = whole.index(FRAMES[12].tobytes()) + FRAMES[12].nbytes
    for content, count in ((whole[: end - 1], 12), (whole[:end], 13), (whole[:end] + bytes(10**5), 13)):
        file.write_bytes(content)
        assert read(file)[1] == list(range(count))


@pytest.mark.parametrize("container", ["ros1", "ros1 lz4"])
def test_the_active_bag_of_a_killed_ros1_recorder(tmp_path, container):
    """It has no index, and the lengths of its open chunk are still zero."""
    content = bytearray(Path(write_bag(tmp_path / "bag", drive(), container, chunk_bytes=10**6)).read_bytes())
    index, size = content.index(b"index_pos=") + 10, content.index(b"size=", 4096) + 5
    (length,) = struct.unpack_from("<I", content, size + 4)
    content[index : index + 8] = content[size : size + 8] = bytes(8)
    (tmp_path / "drive.bag.active").write_bytes(content[: size + 8 + length])
    source, numbers = read(tmp_path / "drive.bag.active")
    assert (numbers, said(source, "never closed")) == (list(range(20)), True)


def test_messages_that_are_still_in_sqlites_log_are_read(tmp_path):
    file = data_file(write_bag(tmp_path / "bag", drive(), "sqlite3"))
    with closing(sqlite3.connect(file, isolation_level=None)) as recorder:
        last = recorder.execute("SELECT * FROM messages WHERE id > 20").fetchall()
        recorder.execute("DELETE FROM messages WHERE id > 20")
        recorder.execute("PRAGMA journal_mode = WAL")
        recorder.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", last)
        shutil.copytree(file.parent, tmp_path / "killed")
    assert read(tmp_path / "killed")[1] == list(range(20))


@pytest.mark.parametrize("container", ["ros1 bz2", "mcap lz4", "sqlite3"])
def test_reading_goes_on_after_damage(tmp_path, container):
    file = data_file(write_bag(tmp_path / "bag", drive(count=60), container))
    content = bytearray(file.read_bytes())
    magic = {"ros1 bz2": b"BZh9", "mcap lz4": b"\x04\x22\x4d\x18"}.get(container)
    start = (
        content.index(magic, len(content) // 2) if magic else content.index(FRAMES[30].tobytes()[:99]) // 4096 * 4096
    )
    content[start : start + 64] = b"\xee" * 64
    file.write_bytes(content)
    source, numbers = read(file)
    assert (len(numbers) >= 50, numbers[-1], said(source, "damaged in places")) == (True, 59, True)


@pytest.mark.parametrize("container", ["mcap", "mcap file", "sqlite3", "ros1"])
def test_split_files_play_in_the_order_of_time_and_an_empty_last_one_does_no_harm(tmp_path, container):
    (tmp_path / "split").mkdir()
    for name, first in (("c", 0), ("a", 10), ("b", 20)):
        logged_ms = range(first * 20 + 1, first * 20 + 201, 10)
        part = data_file(write_bag(tmp_path / name, drive(first, 10), container, logged_ms))
        part = part.rename(tmp_path / "split" / part.name)
    part.with_name(f"z{part.name}").touch()
    part.with_name(f"._{part.name}").write_text("what macOS leaves")
    source, numbers = read(tmp_path / "split")
    assert (numbers, said(source, "it is empty")) == (list(range(30)), True)


@pytest.mark.parametrize("container", ["mcap", "sqlite3", "ros1"])
def test_a_bag_that_a_script_wrote_topic_by_topic_plays_in_the_order_of_time(tmp_path, container):
    messages = drive()
    bag = write_bag(tmp_path / "bag", messages[::2] + messages[1::2], container, [*range(1000, 21000, 1000)] * 2)
    assert [len(capture.odometry) for capture in open_source(bag).captures()] == [1] * 20


def test_odometry_in_a_file_of_its_own_runs_beside_the_camera(tmp_path):
    for name, messages in (("camera", drive()[::2]), ("wheels", drive()[1::2])):
        write_bag(tmp_path / name, messages, "ros1", range(1000, 21000, 1000))
    assert [len(capture.odometry) for capture in open_source(str(tmp_path)).captures()] == [1] * 20


def test_names_in_the_metadata_never_lead_out_of_the_folder(tmp_path):
    bag, elsewhere = Path(write_bag(tmp_path / "bag", drive(count=2))), write_bag(tmp_path / "other", drive(2, 2))
    shutil.copy(data_file(elsewhere), bag / "stray.mcap")
    listed = ["bag/bag.mcap", "../other/other.mcap", str(data_file(elsewhere))]
    (bag / "metadata.yaml").write_text(f"rosbag2_bagfile_information:\n  relative_file_paths: {listed}")
    source, numbers = read(bag)
    assert numbers == [0, 1]
    assert said(source, "'other.mcap' is missing")
    assert said(source, "'stray.mcap' is not in metadata.yaml")


@pytest.mark.parametrize(
    "metadata",
    [
        "[" * 10**6,
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(99)),
        "relative_file_paths: !!python/object/apply:os.mkdir [ran]",
    ],
    ids=["nested", "aliases", "code"],
)
def test_metadata_is_neither_expanded_nor_run(tmp_path, monkeypatch, metadata):
    monkeypatch.chdir(tmp_path)
    bag = Path(write_bag(tmp_path / "bag", drive(count=2)))
    (bag / "metadata.yaml").write_text(metadata)
    assert (read(bag)[1], Path("ran").exists()) == ([0, 1], False)


def test_what_unpacks_beyond_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(compression, "MAX_IMAGE_BYTES", 2**22)
    zeros = compression.zstd.compress(bytes(2**24)) * 64
    (tmp_path / "chunk.mcap").write_bytes(mcap_file([mcap_chunk(zeros, 99, "zstd")]))
    (tmp_path / "file.db3.zstd").write_bytes(zeros)
    message = write_bag(tmp_path / "message", [(*image(1)[:2], zeros)], "sqlite3")
    for bag in (tmp_path / "chunk.mcap", tmp_path / "file.db3.zstd", message):
        with pytest.raises(InputError, match="the limit of"):
            read(bag)


def test_a_bag_with_too_many_topics_or_a_huge_message_is_refused(tmp_path):
    channels = [mcap_record(4, struct.pack("<HH", key, 0), f"/t{key}", "cdr", "") for key in range(10_001)]
    (tmp_path / "many.mcap").write_bytes(mcap_file(channels))
    with pytest.raises(InputError, match="more topics than the limit of 10000"):
        read(tmp_path / "many.mcap")
    with pytest.raises(InputError, match="a message on /odom is beyond the limit of 4 MiB"):
        read(write_bag(tmp_path / "huge", [image(1), (*odometry(1)[:2], bytes(2**22 + 1))]))


def test_a_database_whose_messages_are_an_endless_view_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "view.db3")) as database:
        database.executescript(
            "CREATE TABLE topics(id, name, type, serialization_format);"
            "CREATE VIEW messages AS WITH n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT * FROM n"
        )
    with pytest.raises(InputError, match="no tables of topics and messages"):
        read(tmp_path / "view.db3")


@pytest.mark.parametrize("container", ["mcap storage", "sqlite3", "ros1"])
def test_a_bag_is_never_held_whole(tmp_path, container):
    large = np.zeros((512, 512), np.uint16)
    source = open_source(
        write_bag(tmp_path / "bag", [image(1, samples=large)] * 60, container, range(1000, 61000, 1000))
    )
    tracemalloc.start()
    count = sum(1 for _ in source.captures())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (count, peak < 25 * large.nbytes) == (60, True)


def test_every_real_bag_has_its_topics_and_counts_and_runs_or_lists_them(shared):
    with (shared / "data/bags/expected.csv").open() as table:
        rows = list(csv.DictReader(table))
    for row in rows:
        path = shared / "data/bags" / row["bag"]
        with ExitStack() as files:
            bag = BagFile(path, files)
            assert (bag.counts[row["topic"]], bag.warnings) == (int(row["count"]), []), row
        if "Image" in row["type"]:
            assert len(list(open_source(str(path), bag_topic=row["topic"]).captures())) == int(row["count"])
        elif row["storage"] != "rosbag1":
            with pytest.raises(InputError, match=rf"has no camera topic; it holds.* {row['topic']} \("):
                read(path)


@pytest.mark.parametrize("name", ["mcap_v4_split", "mcap_zstd_file", "sqlite3_v4_split", "sqlite3_zstd_message_split"])
def test_real_bags_give_the_messages_that_rosbags_gives(shared, name):
    with rosbag2.Reader(shared / "data/bags" / name) as reader, ExitStack() as files:
        expected = sorted((connection.topic, logged_ns) for connection, logged_ns, _ in reader.messages())
        bag = BagFile(shared / "data/bags" / name, files)
        found = [(topic, logged_ns) for topic, logged_ns, _ in bag.messages(list(bag.types))]
    assert sorted(found) == expected
