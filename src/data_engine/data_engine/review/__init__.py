"""A person's check of model-labelled pictures, in a static page."""

from data_engine.review.decisions import apply_decisions
from data_engine.review.page import PAGE, write_page

__all__ = ["PAGE", "apply_decisions", "write_page"]
