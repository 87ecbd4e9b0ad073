"""Tiles on disk. A file holds the origin, and then batches of primitives, each after its kind and its count."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from drive_sim.world.grid import by_tile, corner
from drive_sim.world.tile import LAMP, SOLID, STRIP, TRIANGLE, Key, Tile
from lanestack_core.arrays import Array
from lanestack_core.errors import InputError

_KINDS = (TRIANGLE, STRIP, SOLID, LAMP)
_POSITIONS = ("corners", "ends", "centre", "centre")  # the field of each kind
_HEADER = np.dtype([("kind", "<u4"), ("count", "<u4")])
_ORIGIN_BYTES = 24
_CACHED_TILES = 256


def in_world_frame(kind: np.dtype[np.void]) -> np.dtype[np.void]:
    """The same fields, with positions in float64."""
    return np.dtype(
        [(name, "f8" if name in _POSITIONS else kind[name].base, kind[name].shape) for name in kind.names or ()]
    )


WORLD_TRIANGLE, WORLD_STRIP, WORLD_SOLID, WORLD_LAMP = _WORLD_KINDS = tuple(in_world_frame(kind) for kind in _KINDS)


class TileStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.tile = lru_cache(_CACHED_TILES)(self._read)
        self._origin = lru_cache(_CACHED_TILES)(self._read_origin)

    def keys(self) -> list[Key]:
        names = (path.stem.split("_") for path in self._folder.glob("*_*.tile"))
        return sorted((int(i), int(j)) for i, j in names)

    def create(self, key: Key, height_m: float) -> None:
        self._path(key).write_bytes(np.array([*corner(key), round(height_m)], "<f8").tobytes())

    def add(self, primitives: Array, anchors: Array | None = None) -> None:
        """Put primitives of the world's frame in the tiles that hold their middles, or else their (N, 2) anchors."""
        kind = _WORLD_KINDS.index(primitives.dtype)
        position = _POSITIONS[kind]
        if anchors is None:
            anchors = primitives[position].mean(axis=1) if primitives[position].ndim == 3 else primitives[position]
        for key, chosen in by_tile(anchors):
            batch = primitives[chosen].copy()
            batch[position] -= self._origin(key)
            with self._path(key).open("ab") as file:
                file.write(np.array((kind, len(batch)), _HEADER).tobytes() + batch.astype(_KINDS[kind]).tobytes())

    def _path(self, key: Key) -> Path:
        return self._folder / f"{key[0]}_{key[1]}.tile"

    def _read_origin(self, key: Key) -> Array:
        return np.fromfile(self._path(key), "<f8", 3)

    def _read(self, key: Key) -> Tile | None:
        try:
            return _parse(key, self._path(key).read_bytes())
        except FileNotFoundError:
            return None
        except (ValueError, IndexError) as error:
            raise InputError(self._path(key), "is damaged: build the world again") from error


def _parse(key: Key, content: bytes) -> Tile:
    parts: list[list[bytes]] = [[] for _ in _KINDS]
    origin, at = np.frombuffer(content, "<f8", 3).copy(), _ORIGIN_BYTES
    while at < len(content):
        kind, count = np.frombuffer(content, _HEADER, 1, at)[0].item()
        at += _HEADER.itemsize
        parts[kind].append(np.frombuffer(content, _KINDS[kind], count, at).tobytes())
        at += len(parts[kind][-1])
    arrays = (np.frombuffer(bytearray().join(part), kind) for part, kind in zip(parts, _KINDS, strict=True))
    tile = Tile(key, origin, *arrays)
    # On disk, `thing` is 1 for the first part of each thing and 0 for the others.
    tile.solids["thing"] = np.cumsum(tile.solids["thing"]) - 1
    return tile
