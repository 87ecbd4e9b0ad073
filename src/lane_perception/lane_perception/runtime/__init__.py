"""From a frame to kept lanes, on the CPU or the GPU. Each file in `kernels/` names its plain twin."""
