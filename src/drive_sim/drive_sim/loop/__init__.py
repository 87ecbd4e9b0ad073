"""The closed loop: a car that obeys commands, its sensors, and the referee of its drive."""
