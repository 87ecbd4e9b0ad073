"""Why a plan won, as a picture."""

from lanestack_cli.explanation.picture import draw_explanation

__all__ = ["draw_explanation"]
