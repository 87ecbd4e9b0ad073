from pathlib import Path

import pytest

from lanestack_core.errors import InputError
from lanestack_core.vehicle import Vehicle, load_vehicle


def test_the_shipped_file_lists_exactly_the_defaults():
    shipped = load_vehicle(Path(__file__).parents[2] / "config" / "vehicle.yaml")
    assert shipped.model_dump(exclude_unset=True) == Vehicle().model_dump()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    (path := tmp_path / "car.yaml").write_bytes("# 2.1 m × 4.6 m\r\nwidth_m: 2.1\r\n".encode(encoding))
    assert load_vehicle(path) == Vehicle(width_m=2.1)


@pytest.mark.parametrize("line", ["width_m:\t2.1\t", "width_m:\xa02.1", "width_m:2.1", "width_m: '2.1'"])
def test_a_file_edited_by_hand_reads_the_same(tmp_path, line):
    (path := tmp_path / "car.yaml").write_text(f"format_version: '1'\n{line}\n", encoding="utf-8")
    assert load_vehicle(path) == Vehicle(width_m=2.1)


def test_an_empty_file_gives_the_defaults(tmp_path):
    (path := tmp_path / "car.yaml").touch()
    assert load_vehicle(path) == Vehicle()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"wheelbase: 2.5", r"unknown key wheelbase \(did you mean wheelbase_m\?\)"),
        (b"width_m: 2\nwidth_m: 2.1", "line 2: duplicate key width_m"),
        (b"wheelbase_m: 2750", "wheelbase_m: .* 15, found 2750"),
        (b"width_m: wide", "width_m: .*number.*'wide'"),
        (b"width_m: .nan", "width_m: "),
        (b"length_m: 3", "length_m is less than"),
        (b"format_version: 2", "format_version: "),
        (b"- 1\n- 2", "expected keys with values"),
        (b"length_m: 4\n\twidth_m: 2", "line 2: "),
        (b"width_m: !!python/name:math.pi", "line 1: .*constructor"),
        (b"width_m: 2024-13-45", "not valid YAML"),
        (b"\x89PNG\x00\xff", "not text"),
    ],
)
def test_a_bad_file_is_refused_in_one_line_with_its_name_and_cause(tmp_path, content, cause):
    (path := tmp_path / "car.yaml").write_bytes(content)
    with pytest.raises(InputError, match=rf"^\S*car\.yaml: {cause}.*$"):
        load_vehicle(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.yaml: No such file"):
        load_vehicle(tmp_path / "absent.yaml")
