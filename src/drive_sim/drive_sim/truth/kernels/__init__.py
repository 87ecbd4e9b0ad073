"""The labels of each pixel, voxel and box, from the same shapes and rays as the frames."""
