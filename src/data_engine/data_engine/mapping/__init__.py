"""From drives to a vector map, and from a new drive to its place in that map."""
