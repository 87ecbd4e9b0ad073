"""Shadow mode, and the clips of a drive in which something went wrong."""
