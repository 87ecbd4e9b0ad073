"""The vehicles that a scenario parks beside the road."""

import cmath
import math
from collections.abc import Iterator

import numpy as np

from drive_sim.actor import Actor
from drive_sim.drawn import draw, draw_count
from drive_sim.traffic.course import Course
from drive_sim.traffic.places import Places, frame_at
from drive_sim.traffic.settings import Body, Parked, Side

_KEY = "traffic.parked"
_SIZES_M = {  # the smallest and the largest length, width and height
    "car": ((4.2, 1.75, 1.4), (4.8, 1.85, 1.5)),
    "van": ((5.0, 1.9, 2.1), (6.0, 2.05, 2.6)),
    "truck": ((7.0, 2.2, 3.0), (10.0, 2.4, 3.7)),
}
_BETWEEN_M = (0.6, 1.2)


def park_row(parked: Parked, places: Places, ids: Iterator[int], rng: np.random.Generator) -> Iterator[Actor]:
    course, front_m = places.way, draw(parked.ahead_m, rng)
    if parked.road == "ours":
        front_m += places.crossing(parked.crossing, _KEY)[0] if parked.crossing else places.start_m
    else:
        entry = places.entries(parked.road, None, _KEY)[0]
        row_m = parked.count[1] * (_SIZES_M[parked.body][1][0] + _BETWEEN_M[1])
        course, rear_m = places.course_through(entry, front_m - row_m, lambda lanelet: lanelet.successors[0])
        front_m = rear_m + row_m
    for _ in range(draw_count(parked.count, rng)):
        actor = park(next(ids), parked.body, places, course, front_m, parked.side, draw(parked.aside_m, rng), rng, _KEY)
        front_m -= actor.length + draw(_BETWEEN_M, rng)
        yield actor


def park(
    id: int,
    body: Body,
    places: Places,
    course: Course,
    front_m: float,
    side: Side,
    aside_m: float,
    rng: np.random.Generator,
    key: str,
) -> Actor:
    """`aside_m` beyond the outer edge of the lanes. To perception, a van is a tall car."""
    length, width, height = rng.uniform(*_SIZES_M[body]).tolist()
    station_m = front_m - length / 2
    right_m, left_m = places.edges(course, station_m, key)
    offset_m = right_m - aside_m - width / 2 if side == "right" else left_m + aside_m + width / 2
    middle, z = course.place(station_m, offset_m)
    pitch = math.atan2(course.place(front_m - length, 0)[1] - course.place(front_m, 0)[1], length)
    place = middle.real, middle.imag, z, cmath.phase(frame_at(course, station_m)[1])
    return Actor(id, "truck" if body == "truck" else "car", *place, length, width, height, pitch=pitch)
