"""Linear systems that are positive definite, with three diagonals to either side of their own."""

import math

from lanestack_core.compiled import Table, Vector, inner

BAND = 4


@inner
def factorise(matrix: Table, fixed: int) -> None:
    """Into Cholesky's factor, in place. `matrix[i, d]` is the entry d to the left of the diagonal in row i.

    The first `fixed` unknowns are held at 0.
    """
    for row in range(fixed, len(matrix)):
        first = max(row - BAND + 1, fixed)
        for column in range(first, row + 1):
            entry = matrix[row, row - column]
            for inside in range(first, column):
                entry -= matrix[row, row - inside] * matrix[column, column - inside]
            matrix[row, row - column] = math.sqrt(entry) if column == row else entry / matrix[column, 0]


@inner
def solve(factor: Table, values: Vector, fixed: int) -> float:
    """Turns the right-hand side into the solution. Returns the product of the two."""
    product = 0.0
    for row in range(fixed, len(values)):
        for column in range(max(row - BAND + 1, fixed), row):
            values[row] -= factor[row, row - column] * values[column]
        values[row] /= factor[row, 0]
        product += values[row] ** 2
    for row in range(len(values) - 1, -1, -1):
        for below in range(1, min(BAND, len(values) - row)):
            values[row] -= factor[row + below, below] * values[row + below]
        values[row] = values[row] / factor[row, 0] if row >= fixed else 0.0
    return product
