"""Raw cameras from one process to another, through the frame ring and through DDS."""
