"""Tiles and road users, as trees of shapes that rays can be cast against."""
