"""A lane graph on disk, read one lanelet at a time."""

import json
import math
import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import astuple, fields
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from drive_sim.world.grid import keys_near, keys_round
from drive_sim.world.tile import Key
from lanestack_core.errors import InputError
from lanestack_core.lane_graph import Lanelet, Signal

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    CREATE TABLE lanelets (id INTEGER PRIMARY KEY, is_road INTEGER, fields TEXT, borders BLOB);
    CREATE TABLE squares (i INTEGER, j INTEGER, id INTEGER, x REAL, y REAL, radius_m REAL, PRIMARY KEY (i, j, id))
        WITHOUT ROWID;
"""
_PLAIN_FIELDS = [field.name for field in fields(Lanelet) if field.name not in ("id", "left", "right", "signal")]
_CACHED_LANELETS = 2048
_CACHED_SQUARES = 1024


def write_lanes(path: Path, lanelets: Iterable[Lanelet]) -> None:
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(_SCHEMA)
        for lanelet in lanelets:
            values = {name: getattr(lanelet, name) for name in _PLAIN_FIELDS}
            values["signal"] = lanelet.signal and astuple(lanelet.signal)
            borders = np.stack([lanelet.left, lanelet.right]).astype("<f8")
            row = (lanelet.id, lanelet.kind == "road", json.dumps(values), borders.tobytes())
            database.execute("INSERT INTO lanelets VALUES (?, ?, ?, ?)", row)
            points = borders.reshape(-1, 3)[:, :2]
            middle = (points.min(axis=0) + points.max(axis=0)) / 2
            circle = (*middle.tolist(), float(np.linalg.norm(points - middle, axis=1).max()))
            squares = [(*key, lanelet.id, *circle) for key in keys_round(points, 0)]
            database.executemany("INSERT INTO squares VALUES (?, ?, ?, ?, ?, ?)", squares)


class LaneStore:
    """A LaneGraph that keeps only the lanelets used last."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            uri = f"{path.absolute().as_uri()}?immutable=1&mode=ro"
            self._database = sqlite3.connect(uri, uri=True, check_same_thread=False)
        except sqlite3.Error as error:
            raise InputError(path, f"cannot be read: {error}") from error
        weakref.finalize(self, self._database.close)
        self._lanelet = lru_cache(_CACHED_LANELETS)(self._read_lanelet)
        self._square = lru_cache(_CACHED_SQUARES)(self._read_square)

    def lanelet(self, id: int) -> Lanelet:
        return self._lanelet(id)

    def lanelets_near(self, x: float, y: float, radius_m: float) -> list[Lanelet]:
        """At least all that reach into the circle, by rising id."""
        circles = {circle for key in keys_near(x, y, radius_m) for circle in self._square(key)}
        ids = [id for id, cx, cy, reach_m in circles if math.hypot(cx - x, cy - y) <= radius_m + reach_m]
        return [self._lanelet(id) for id in sorted(ids)]

    def lanelets(self) -> Iterator[Lanelet]:
        """All of them, by rising id."""
        return (self._lanelet(id) for (id,) in self._rows("SELECT id FROM lanelets ORDER BY id"))

    def road_ids(self) -> list[int]:
        return [id for (id,) in self._rows("SELECT id FROM lanelets WHERE is_road ORDER BY id")]

    def _read_lanelet(self, id: int) -> Lanelet:
        for text, borders in self._rows("SELECT fields, borders FROM lanelets WHERE id = ?", int(id)):
            values: dict[str, Any] = {
                name: tuple(value) if isinstance(value, list) else value for name, value in json.loads(text).items()
            }
            values["signal"] = values["signal"] and Signal(*values["signal"])
            left, right = np.frombuffer(borders, "<f8").reshape(2, -1, 3)
            return Lanelet(int(id), left, right, **values)
        raise KeyError(id)

    def _read_square(self, key: Key) -> list[tuple[int, float, float, float]]:
        return list(self._rows("SELECT id, x, y, radius_m FROM squares WHERE i = ? AND j = ?", *key))

    def _rows(self, query: str, *values: int) -> Iterator[Any]:
        try:
            yield from self._database.execute(query, values)
        except sqlite3.DatabaseError as error:
            raise InputError(self._path, f"is damaged ({error}): build the world again") from error
