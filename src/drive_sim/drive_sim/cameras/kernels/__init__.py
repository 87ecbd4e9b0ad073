"""What runs for each ray or pixel. Numba compiles it for the CPU and for the GPU, in single precision."""
