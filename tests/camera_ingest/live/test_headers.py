"""Every size, offset and constant that is passed to C, compiled against the real headers."""

import ctypes
import shutil
import subprocess

import pytest

from camera_ingest.live.gstreamer import abi as gst
from camera_ingest.live.pixel_formats import PIXEL_FORMATS
from camera_ingest.live.v4l2 import abi as v4l2

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


def members(structure, prefix="", start=0):
    """Those whose names begin with an underscore stand for several, or for an unnamed union."""
    for name, kind in structure._fields_:
        offset = start + getattr(structure, name).offset
        if not name.startswith("_"):
            yield prefix + name, offset, ctypes.sizeof(kind)
        if issubclass(kind, ctypes.Union):
            yield from members(kind, prefix if name.startswith("_") else f"{prefix}{name}.", offset)


def facts(module, struct, constant):
    for name, value in vars(module).items():
        if isinstance(value, type) and hasattr(value, "_fields_"):
            kind = struct + value.__name__
            yield f"sizeof({kind}) == {ctypes.sizeof(value)}"
            for member, offset, size in members(value):
                yield f"offsetof({kind}, {member}) == {offset} && sizeof((({kind} *)0)->{member}) == {size}"
        elif isinstance(value, int) and not name.startswith("_"):
            yield f"{'' if name.startswith('VIDIOC_') else constant}{name} == {value}UL"


def check(header, claims, *flags):
    def compile_(lines):
        source = "\n".join(["#include <stddef.h>", "#include <sys/time.h>", f"#include <{header}>", *lines])
        command = ["cc", "-fsyntax-only", "-xc", "-", *flags]
        return subprocess.run(command, input=source, text=True, capture_output=True)

    if compile_([]).returncode:
        pytest.skip(f"needs {header}")
    result = compile_([f'_Static_assert({claim}, "{claim}");' for claim in claims])
    assert result.returncode == 0, result.stderr


def test_v4l2():
    claims = list(facts(v4l2, "struct ", "V4L2_"))
    assert any("struct v4l2_buffer, m.planes" in claim for claim in claims)
    check("linux/videodev2.h", claims)


def test_bayer_codes_name_their_pattern_depth_and_packing():
    claims = [
        f"V4L2_PIX_FMT_S{kind.pattern.upper()}{kind.bits}{'P' * kind.packed} == {v4l2.fourcc(code)}"
        for code, kind in PIXEL_FORMATS.items()
        if kind.pattern
    ]
    assert len(claims) == 28
    check("linux/videodev2.h", claims)


@pytest.mark.skipif(not shutil.which("pkg-config"), reason="needs pkg-config")
def test_gstreamer():
    flags = subprocess.run(["pkg-config", "--cflags", "gstreamer-1.0"], text=True, capture_output=True).stdout
    check("gst/gst.h", facts(gst, "", "GST_"), *flags.split())
