"""Numba's compiler for CUDA, on any NumPy."""

import numpy as np

# numba-cuda 0.30 registers this alias, which NumPy 2.5 has removed.
vars(np).setdefault("row_stack", np.vstack)

from numba import cuda  # noqa: E402

__all__ = ["cuda"]
