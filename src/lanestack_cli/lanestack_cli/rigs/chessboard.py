"""A chessboard's corners in pictures."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.errors import InputError
from lanestack_core.picture_file import read_image_file
from lanestack_core.raw import picture
from lanestack_core.rig import RigRaw

MAX_PICTURES = 200
_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm")
_SEARCHED_SIDE = 1280  # larger pictures are searched small, and their corners refined at full size
_SIZE_SLACK = 2  # some tools save a row and a column more
_REFINEMENT = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 0.005)


@dataclass(frozen=True, eq=False)
class View:
    """`corners` are (N, 2) pixels, row by row."""

    path: Path
    corners: Array


def parse_board(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([0-9]{1,2})\s*[xX×*,]\s*([0-9]{1,2})\s*", text)
    if not match or min(int(match[1]), int(match[2])) < 3:
        raise InputError("--board", f"expected the inner corners, at least 3 each way, such as 9x6; found {text}")
    return int(match[1]), int(match[2])


def board_points(board: tuple[int, int]) -> Array:
    """(N, 3), in squares, whose real size does not matter to a lens."""
    return np.array([(column, row, 0) for row in range(board[1]) for column in range(board[0])], np.float64)


def list_pictures(given: Sequence[Path]) -> list[Path]:
    """A folder stands for the pictures in it."""
    paths = []
    for path in given:
        inside = sorted(path.glob("[!.]*")) if path.is_dir() else None
        paths += [path] if inside is None else [each for each in inside if each.suffix.lower() in _SUFFIXES]
    if not 0 < len(paths := list(dict.fromkeys(paths))) <= MAX_PICTURES:
        raise InputError(given[0], f"holds {len(paths)} pictures, where 10 to {MAX_PICTURES} are wanted")
    return paths


def find_views(
    paths: Sequence[Path], board: tuple[int, int], raw: RigRaw, advance: Callable[[], None]
) -> tuple[list[View], tuple[int, int], dict[Path, str]]:
    """The views, the size that most pictures have, and why each other picture is left out."""
    sizes, corners = {}, {}
    for path in paths:
        frame = read_image_file(path, raw.pattern, mono=raw.mono)
        grey = cv2.cvtColor(picture(frame, raw.format()), cv2.COLOR_BGR2GRAY)
        sizes[path], corners[path] = (grey.shape[1], grey.shape[0]), find_corners(grey, board)
        advance()
    size = Counter(sizes.values()).most_common(1)[0][0]
    views, left_out = [], {}
    for path, found in corners.items():
        if np.abs(np.subtract(sizes[path], size)).max() > _SIZE_SLACK:
            left_out[path] = "it is {}×{}, and most are {}×{}".format(*sizes[path], *size)
        elif found is None:
            left_out[path] = "no whole board was found"
        else:
            views.append(View(path, found))
    return views, size, left_out


def find_corners(grey: Array, board: tuple[int, int]) -> Array | None:
    scale = min(1.0, _SEARCHED_SIDE / max(grey.shape))
    if min(grey.shape) * scale < 4 * min(board):
        return None
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    flags = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
    found, corners = cv2.findChessboardCorners(small, board, flags=flags)
    if not found:  # slower, but it copes with blur and with a board that touches the edge
        found, corners = cv2.findChessboardCornersSB(small, board)
    if not found:
        return None
    grid = ((corners + 0.5) / scale - 0.5).reshape(board[1], board[0], 2).astype(np.float32)
    square = min(np.linalg.norm(np.diff(grid, axis=axis), axis=-1).min() for axis in (0, 1))
    reach = int(np.clip(square / 3, 2, 11 / scale))  # the window must hold no other corner
    refined = cv2.cornerSubPix(grey, grid.reshape(-1, 1, 2), (reach, reach), (-1, -1), _REFINEMENT)
    return np.asarray(refined.reshape(-1, 2), np.float64)
