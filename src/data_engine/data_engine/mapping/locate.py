"""A new drive's place in a map, from the look of the ground. It needs no lane model, and no hint."""

from data_engine.drive import Drive
from data_engine.mapping.consensus import consistent
from data_engine.mapping.location import Location
from data_engine.mapping.matching import match
from data_engine.mapping.passage import Passage, trace_passage
from data_engine.mapping.pose_graph import adjust, links_of, location_of
from data_engine.mapping.reconstruct import ReconstructSettings, estimated_mount
from data_engine.mapping.vector_map import VectorMap
from lanestack_core.errors import InputError


def locate(drive: Drive, vector_map: VectorMap, settings: ReconstructSettings | None = None) -> Location:
    """Raises InputError if no part of the drive is recognised. Only a camera without a mount takes a lane model."""
    settings = settings or ReconstructSettings()
    location = locate_passage(trace_passage(drive, settings.without, estimated_mount(drive, settings)), vector_map)
    if location is None:
        raise InputError(drive.path, "is not on the map: none of its ground was recognised")
    return location


def locate_passage(passage: Passage, vector_map: VectorMap) -> Location | None:
    ties = [tie for ribbon in vector_map.ribbons for tie in match(passage.ribbon, ribbon)]
    if not (links := consistent(links_of(ties, (0, passage), vector_map.surface))):
        return None
    location = location_of(0, passage, adjust({0: passage}, links), links)
    return location if location.confidence.any() else None
