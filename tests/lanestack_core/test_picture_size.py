import struct

import cv2
import numpy as np
import pytest

from lanestack_core.errors import InputError
from lanestack_core.limits import MAX_IMAGE_BYTES
from lanestack_core.picture_file import read_picture
from lanestack_core.picture_size import picture_size


@pytest.mark.parametrize(
    ("suffix", "channels", "options"),
    [
        *[(suffix, 3, []) for suffix in (".jpg", ".png", ".tiff", ".bmp", ".ppm", ".webp", ".jp2", ".avif", ".gif")],
        (".jpg", 1, [cv2.IMWRITE_JPEG_PROGRESSIVE, 1]),
        (".pgm", 1, [cv2.IMWRITE_PXM_BINARY, 0]),
        (".webp", 3, [cv2.IMWRITE_WEBP_QUALITY, 80]),
        (".webp", 4, [cv2.IMWRITE_WEBP_QUALITY, 80]),
    ],
)
def test_the_size_is_the_encoders(suffix, channels, options):
    if not cv2.haveImageWriter(suffix):
        pytest.skip(f"this OpenCV writes no {suffix}")
    for width, height in np.random.default_rng(0).integers(40, 300, (2, 2)).tolist():
        data = cv2.imencode(suffix, np.full((height, width, channels), 99, np.uint8), options)[1].tobytes()
        assert picture_size(data) == (width, height)


@pytest.mark.parametrize(
    "header",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 9000, 8000),
        b"\xff\xd8\xff\xe1\0\x0b\xff\xc0\0\x11\x08\0\x09\0\x09\xff\xc0\0\x11\x08" + struct.pack(">HH", 8000, 9000),
        b"P5\n# made by a script\n9000 8000\n255\n",
        b"MM\0*" + struct.pack(">IH HHIH2x HHII", 8, 2, 256, 3, 1, 9000, 257, 4, 1, 8000),
        b"II+\0" + struct.pack("<HHQQ HHQQ HHQQ", 8, 0, 16, 2, 256, 16, 1, 9000, 257, 16, 1, 8000),
        b"BM" + struct.pack("<12xIii", 40, 9000, -8000),
    ],
    ids=["png", "jpeg with a thumbnail", "pgm", "big-endian tiff", "bigtiff", "top-down bmp"],
)
def test_a_picture_beyond_the_limit_is_refused_by_its_header(tmp_path, header):
    (tmp_path / "huge").write_bytes(header)
    with pytest.raises(InputError, match="huge: 9000×8000 is beyond the limit"):
        read_picture(tmp_path / "huge")


def test_a_file_beyond_the_limit_is_not_read(tmp_path):
    with (tmp_path / "huge.png").open("wb") as file:
        file.truncate(MAX_IMAGE_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit of 256 MiB"):
        read_picture(tmp_path / "huge.png")
