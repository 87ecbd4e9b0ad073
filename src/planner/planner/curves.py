"""The compiled arithmetic of curves. Points are (N, 2) arrays."""

import math

import numpy as np

from lanestack_core.compiled import Table, Vector, kernel
from planner.banded import BAND, factorise, solve

STEP_M, ROWS = 1.0, 500  # room for a comfortable stop from top speed


@kernel
def faired(points: Table, weights: Vector, over_m: float) -> Table:
    """For points about STEP_M apart. The change of curvature is penalised, which leaves a steady bend alone."""
    matrix, kink = np.zeros((len(points), BAND)), (-1.0, 3.0, -3.0, 1.0)
    stiffness, values, smooth = (over_m / STEP_M) ** 6, np.empty(len(points)), np.empty((len(points), 2))
    for row in range(len(points)):
        matrix[row, 0] += weights[row]
        for one in range(BAND if row + BAND <= len(points) else 0):
            for other in range(one + 1):
                matrix[row + one, one - other] += stiffness * kink[one] * kink[other]
    factorise(matrix, 0)
    for axis in range(2):
        for row in range(len(points)):
            values[row] = weights[row] * points[row, axis]
        solve(matrix, values, 0)
        for row in range(len(points)):
            smooth[row, axis] = values[row]
    return smooth


@kernel
def course(points: Table) -> Table:
    """(2, N): the stations and unwrapped headings of three or more points that are about evenly spaced."""
    found, last = np.zeros((2, len(points))), len(points) - 1
    for row in range(len(points)):
        middle = min(max(row, 1), last - 1)
        onward, back = 1.0 + 2 * (row - middle), 1.0 - 2 * (row - middle)
        east = onward * (points[middle + 1, 0] - points[middle, 0]) + back * (points[middle, 0] - points[middle - 1, 0])
        north = onward * (points[middle + 1, 1] - points[middle, 1]) + back * (
            points[middle, 1] - points[middle - 1, 1]
        )
        before = max(row - 1, 0)
        step = math.sqrt((points[row, 0] - points[before, 0]) ** 2 + (points[row, 1] - points[before, 1]) ** 2)
        turn = (math.atan2(north, east) - found[1, before] + math.pi) % math.tau - math.pi
        found[0, row], found[1, row] = found[0, before] + step, found[1, before] + turn
    return found


@kernel
def unrolled(x: float, y: float, stations: Vector, headings: Vector, bend: float) -> Table:
    """(4, ROWS): x, y, heading and curvature every STEP_M, from (x, y) at station 0. It ends in a steady `bend`."""
    table, known = np.empty((4, ROWS)), 0
    chord = cos = sin = 0.0
    for row in range(ROWS):
        while known < len(stations) - 2 and stations[known + 1] < row * STEP_M:
            known += 1
        beyond_m, span_m = row * STEP_M - stations[known + 1], max(stations[known + 1] - stations[known], 1e-9)
        slope = bend if beyond_m > 0 else (headings[known + 1] - headings[known]) / span_m
        table[2, row] = headings[known + 1] + slope * beyond_m
        if row:
            middle = (table[2, row - 1] + table[2, row]) / 2
            if row == 1 or middle != chord:
                chord, cos, sin = middle, math.cos(middle), math.sin(middle)
            x, y = x + STEP_M * cos, y + STEP_M * sin
        table[0, row], table[1, row] = x, y
    for row in range(ROWS):
        before, after = max(row - 1, 0), min(row + 1, ROWS - 1)
        table[3, row] = (table[2, after] - table[2, before]) / ((after - before) * STEP_M)
    return table


@kernel
def located(table: Table, rows: int, points: Table) -> Table:
    """(2, N): the stations and offsets along the first rows of a table, which run straight on beyond their ends."""
    found = np.empty((2, len(points)))
    for index in range(len(points)):
        x, y, least, nearest = points[index, 0], points[index, 1], math.inf, 0
        for row in range(min(rows, table.shape[1])):
            squared = (x - table[0, row]) ** 2 + (y - table[1, row]) ** 2
            if squared < least:
                least, nearest = squared, row
        cos, sin = math.cos(table[2, nearest]), math.sin(table[2, nearest])
        east, north = x - table[0, nearest], y - table[1, nearest]
        found[0, index], found[1, index] = nearest * STEP_M + east * cos + north * sin, north * cos - east * sin
    return found
