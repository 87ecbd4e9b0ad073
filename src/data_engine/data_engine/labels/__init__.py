"""Model-labelled training data, from a map and the drives through it."""

from data_engine.labels.folder import LabelFolder
from data_engine.labels.lists import publish
from data_engine.labels.records import BoxLabel, LabelledFrame, LaneLabel
from data_engine.labels.settings import LabelSettings

__all__ = ["BoxLabel", "LabelFolder", "LabelSettings", "LabelledFrame", "LaneLabel", "publish"]
