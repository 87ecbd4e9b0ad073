"""The lane graph as a language, and its way to and from the lanes of a scene. This needs no PyTorch."""
