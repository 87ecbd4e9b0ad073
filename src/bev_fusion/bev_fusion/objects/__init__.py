"""Road users: image boxes lifted to the ground, and tracked together with the network's."""
