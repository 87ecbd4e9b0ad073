"""The goals that a scene offers: from its lane graph or, failing that, from its lines, or else from free space."""
