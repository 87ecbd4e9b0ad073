"""The INI files of camera_calibration_parsers, and the `ost.txt` of ROS's calibrator, which may hold a stereo pair."""

import re

from lanestack_core.limits import MAX_CAMERAS

_SECTION = re.compile(r"\[(.*)\]")
_KEY = re.compile(r"([A-Za-z][A-Za-z_ ]*)[:=]?(.*)")


def accepts(text: str) -> bool:
    return any(line.lower() in ("[image]", "camera matrix") for line in _lines(text))


def parse(text: str) -> list[dict[str, str]]:
    """Each camera's keys, with the text of their numbers. A key stands on a line, and its numbers follow it."""
    cameras: list[dict[str, list[str]]] = [{}]
    words: list[str] | None = None
    for number, line in enumerate(_lines(text), 1):
        if section := _SECTION.fullmatch(line):
            name, words = section[1].strip(), None
            if name.lower() == "image" and "camera_name" in cameras[-1]:
                cameras.append({})
            elif name.lower() not in ("image", "externals"):
                cameras[-1]["camera_name"] = [name]
            if len(cameras) > MAX_CAMERAS:
                raise ValueError(f"line {number}: more than {MAX_CAMERAS} cameras")
        elif key := _KEY.fullmatch(line):
            if (name := key[1].strip()) in cameras[-1]:
                raise ValueError(f"line {number}: duplicate key {name:.60}")
            words = cameras[-1][name] = [key[2].lstrip(":=")]
        elif line and words is None:
            raise ValueError(f"line {number}: expected a key, such as width or camera matrix, found {line!r:.60}")
        elif words is not None:
            words.append(line)
    return [{key: " ".join(words) for key, words in camera.items()} for camera in cameras]


def _lines(text: str) -> list[str]:
    return [" ".join(re.split("[#;]", line, maxsplit=1)[0].split()) for line in text.splitlines()]
