"""Road users' boxes in the cameras' pictures, from a pretrained detector."""
