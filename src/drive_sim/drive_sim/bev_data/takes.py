"""A drive laid out on the host for the painter: through some rig, in some weather, with its sparse labels."""

from dataclasses import dataclass, replace

import numpy as np

from bev_fusion.learned.lane_graph.from_lanes import Tokeniser
from bev_fusion.learned.lane_graph.navigation import NavigationMap
from bev_fusion.learned.layout import Size
from bev_fusion.learned.ledger import Instant
from bev_fusion.learned.training.labels import box_labels, lane_labels
from bev_fusion.learned.views import SPANS_RAD, View
from drive_sim.bev_data.drives import TICK_S, Drive, open_drive
from drive_sim.bev_data.rigs import knocked, random_rig
from drive_sim.cameras.atmosphere import Atmosphere
from drive_sim.cameras.conditions import Conditions
from drive_sim.cameras.geometry.block import Block
from drive_sim.cameras.geometry.scenery import Scenery, Snapshot, tiles_in_view
from drive_sim.cameras.imager import adaptation
from drive_sim.cameras.optics import set_mount
from drive_sim.cameras.records import VIEW
from drive_sim.cameras.stage import Moment
from drive_sim.generate.dice import Dice
from drive_sim.truth.road_users import in_base_link
from drive_sim.world.tile import Semantic
from lanestack_core.arrays import Array

RAYS = (1, 2)  # along each side of a pixel. A real frame is as sharp as the second, and the suites' as the first
_TICKS = {1: 0.3, 2: 0.63, 4: 0.07}
_MOUNT_ERRORS_DEG = (0.03, 0.1, 0.1, 0.2, 0.5)
_PHOTOSITES = 8


@dataclass(frozen=True, eq=False)
class Take:
    """`views` are where the network is told that the cameras are; the `moments` have where they really are."""

    views: Array
    covered: Array  # (N, H / 4, W / 4): what each real lens would see of its view
    air: Array
    block: Block
    moments: list[Moment]
    instants: list[Instant]
    navigation: Array
    box_ids: Array
    labels: dict[str, Array]


def first_ray(span: int, rays: int, size: Size) -> int:
    """The painter's tables lie end to end, by the rays a pixel and then by the span."""
    earlier = len(SPANS_RAD) * sum(each**2 for each in RAYS if each < rays)
    return (earlier + span * rays**2) * size.view_width * size.view_height


def lay_out(size: Size, frames: int, stream: str, number: int) -> list[Take]:
    """One take of one drive. Its name starts with "train", and that of none that scores the network does."""
    dice = Dice(name := f"train {stream} {number}")
    ticks = dice.choices(list(_TICKS), list(_TICKS.values()))[0]
    with open_drive(name, frames, ticks, size) as drive:
        poses = [each.world_from_base for each in drive.moments]
        tiles = {tile.key: tile for pose in poses for tile in tiles_in_view(drive.world, pose.translation)}
        scenery = Scenery(drive.world, list(tiles.values()))
    snapshots = [scenery.snapshot(each.world_from_base.translation, each.actors, each.time_s) for each in drive.moments]
    labels, ids = _labels(drive, snapshots, size)

    seed, views = dice.getrandbits(31), [View.of(camera) for camera in random_rig(dice)]
    air, records = Atmosphere.create(Conditions.random(seed, dice.chance(0.8)), seed), _records(views, dice, size)
    moments = [
        Moment.create(each, air, records, pose, dice.getrandbits(30))
        for each, pose in zip(snapshots, poses, strict=True)
    ]
    for moment in moments[1:]:
        moment.record["adaptation"] = adaptation(ticks * TICK_S)
    known = dice.choice([NavigationMap(), NavigationMap(), replace(drive.navigation, roads=()), drive.navigation])
    take = Take(
        np.stack([view.vector for view in views]),
        np.isfinite([view.warp.pixels(size.view_width // 4, size.view_height // 4)[..., 0] for view in views]),
        air.record,
        scenery.block,
        moments,
        [each.instant for each in drive.moments],
        np.stack([known.raster(each.odom_from_base, size) for each in drive.moments]),
        ids,
        labels,
    )
    return [take]


def _records(views: list[View], dice: Dice, size: Size) -> Array:
    records, rays, error_deg = np.zeros(len(views), VIEW), dice.choice(RAYS), dice.choice(_MOUNT_ERRORS_DEG)
    records["width"], records["columns"] = size.view_width, size.view_width * rays
    records["height"], records["rows"] = size.view_height, size.view_height * rays
    records["headroom"], records["binning"] = 1, _PHOTOSITES
    for record, view in zip(records, views, strict=True):
        set_mount(record, knocked(view.base_from_view, dice, error_deg, error_deg / 15))
        record["first_ray"] = first_ray(SPANS_RAD.index(view.warp.span_rad), rays, size)
        record["salt"] = dice.getrandbits(30)
    return records


def _labels(drive: Drive, snapshots: list[Snapshot], size: Size) -> tuple[dict[str, Array], Array]:
    tokeniser, rows, ids = Tokeniser(size), [], np.zeros((len(snapshots), size.objects), np.int64)
    for moment, snapshot, own_ids in zip(drive.moments, snapshots, ids, strict=True):
        bodies = snapshot.bodies[: size.objects]
        turns, centres, velocities = in_base_link(bodies, moment.world_from_base)
        yaws = np.arctan2(turns[:, 1, 0], turns[:, 0, 0])
        boxes = np.column_stack([centres[:, :2], bodies["size"], yaws, velocities[:, :2]])
        own_ids[:], own_ids[: len(bodies)] = np.iinfo(np.int64).max, bodies["id"]
        futures = drive.futures(moment, bodies["id"].tolist())
        lanes = lane_labels(moment.lanes, *tokeniser.tokenise(moment.lanes), size)
        rows.append(box_labels(boxes, bodies["semantic"] - Semantic.CAR, futures, size) | lanes)
    return {name: np.stack([row[name] for row in rows]) for name in rows[0]}, ids
