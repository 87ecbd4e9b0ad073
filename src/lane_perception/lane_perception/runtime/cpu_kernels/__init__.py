"""The CPU's Numba kernels, and the engine that runs them on several threads."""
