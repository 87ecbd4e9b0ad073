"""The lane decoder's losses: its heat maps, and the tokens at the true points."""

import torch
from torch import Tensor

from bev_fusion.learned.lane_graph.language import CONTROL, CONTROLS, PLAIN, SIGNAL
from bev_fusion.learned.layout import Size
from bev_fusion.learned.network.bev import LEAST_LANE_HEAT
from bev_fusion.learned.network.lanes import GUESSED, LaneDecoder, LaneMaps, LaneScores
from bev_fusion.learned.network.signs import Readings
from bev_fusion.learned.training.clip import Examples
from bev_fusion.learned.training.labels import FIELD_REACH_M, LINE_SIGMA_M
from bev_fusion.learned.training.measures import binary, cross_entropy, distance, heat_loss, mean, places_to_ask

_LEFT_OUT = 0.05  # of the plain points, as if they had been missed
_JITTER_M, _KEY_JITTER_M, _SAME_M = 0.3, 0.6, 1.6


def ask_lanes(
    decoder: LaneDecoder, bev: Tensor, truth: Examples, size: Size
) -> tuple[LaneMaps, LaneScores, Tensor, Tensor]:
    """The maps, the scores, and which points are true and which present."""
    maps, true, sort = decoder.maps(bev), truth.lane_points[..., :2], truth.lane_points[..., 5]
    wanted = (sort == 2) | ((sort == 1) & (torch.rand_like(sort) > _LEFT_OUT))
    noise = torch.randn_like(true)
    guesses = torch.where(sort[..., None] == 2, (true + _KEY_JITTER_M * noise).floor() + 0.5, true + _JITTER_M * noise)
    (proposals, heats), is_key = (
        decoder.propose(maps),
        torch.arange(size.lane_points, device=bev.device) < size.key_points,
    )
    proposed = proposals, heats * (heats > LEAST_LANE_HEAT)
    places, present = places_to_ask(
        true, sort > 0, guesses, proposed, 1e3 * ((sort == 2)[..., None] != is_key), _SAME_M
    )
    rows, columns = (places + size.reach_m).long().clamp(0, size.cells - 1).unbind(2)
    is_known = truth.lane_field[:, 4].isfinite().flatten(1).gather(1, rows * size.cells + columns)
    present = present & (wanted | ((sort == 0) & is_known))
    as_proposed = (places[:, :, None] == proposals[:, None, : size.key_points]).all(3).any(2)
    return maps, decoder(maps, places, torch.where(sort > 0, sort == 2, as_proposed), present), wanted, present


def lane_losses(
    maps: LaneMaps, found: LaneScores, wanted: Tensor, present: Tensor, truth: Examples, size: Size
) -> dict[str, Tensor]:
    batch, known, field = len(wanted), truth.lane_field.isfinite(), truth.lane_field.float().nan_to_num()
    places, headings, half_widths, sort = torch.split(truth.lane_points, [2, 2, 1, 1], 2)
    apart_m, is_key = field[:, :2].norm(dim=1), wanted & (sort[..., 0] == 2)
    heat, near = (-0.5 * (apart_m / LINE_SIGMA_M).square()).exp(), (apart_m < FIELD_REACH_M) & known[:, 0]
    heats = binary(maps.centre_heat[:, 0], heat) * known[:, 0]
    heats = heats + 2 * binary(maps.junction_heat[:, 0], field[:, 4]) * known[:, 4]
    sigmas_m = 0.8 + places.norm(dim=2) / 60
    dense = (torch.cat([maps.offsets, maps.headings], 1) - field[:, :4]).abs().sum(1)

    # Nothing shows where along its lane a plain point lies.
    miss = found.places - places
    along, across = (miss * headings).sum(2), miss[..., 1] * headings[..., 0] - miss[..., 0] * headings[..., 1]
    shape = across.abs() + along.abs() * (0.05 + 0.45 * is_key) + 2 * distance(found.headings, headings)
    shape = shape + (found.half_widths - half_widths[..., 0]).abs()
    parts = torch.split(found.attributes, list(GUESSED), 2)
    left, right, control = map(cross_entropy, parts, truth.lane_attributes.unbind(2))
    roles = binary(found.roles[..., 1:], truth.lane_roles).sum(2)

    pairs, links = present[:, :, None] & present[:, None], truth.lane_links
    linking = cross_entropy(found.links, links) * pairs * (1 + (is_key[:, :, None] & is_key[:, None]))
    bending = pairs * ((links > 0) * 0.02 + (links > 1 + PLAIN))
    return {
        "lane_heat": 8 * heats.mean() + mean(dense, near * (0.2 + heat)),
        "key_heat": 0.5 * heat_loss(maps.key_heat[:, 0], places, sigmas_m, is_key, size.reach_m, known[:, 4]),
        "points": 0.5 * mean(shape + 0.5 * (left + right), wanted * (1 + is_key))
        + mean(binary(found.roles[..., 0], wanted), present),
        "roles": 0.5 * mean(roles + control, is_key, 4 * batch),
        "links": 0.5 * linking.sum() / wanted.sum().clamp(min=batch)
        + mean(distance(found.handles, truth.lane_handles.float()), bending, 4 * batch),
    }


def sign_loss(read: Readings, truth: Examples) -> Tensor:
    """A colour counts only where there is a signal."""
    wanted = truth.lane_attributes.gather(1, read.slots[..., None].expand(-1, -1, truth.lane_attributes.shape[2]))
    colour = cross_entropy(read.signals, wanted[..., SIGNAL]) * (wanted[..., CONTROL] == CONTROLS.index("signal"))
    return mean(cross_entropy(read.controls, wanted[..., CONTROL]) + colour, read.is_read, len(wanted))
