"""Feature matching: pieces of one ribbon's ground, found in another to a few centimetres."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from data_engine.mapping.coarse import LINE_WEIGHT, PIECE_HALF_WIDTH_M, PIECE_M, Chain, find_chains
from data_engine.mapping.likeness import Features, line_likeness, shared_information, texture_likeness
from data_engine.mapping.ribbon import WEIGHT, Ribbon, offsets_within
from data_engine.mapping.spine import STEP_M
from lanestack_core.arrays import Array

_RUN = 20  # pieces that are sought together
_SEARCH_M, _MARGIN_M = 0.7, 2.0
_RECOGNISED, _LINED_UP = 3.5, 0.45  # the texture's likeness, and the lines'
_EXACT_M, _LINES_M, _UNKNOWN_M = 0.03, 0.06, 3.0
_LEAST_SHARED = 0.1  # of a piece, that both have seen
_PATIENCE, _REMEMBERED = 8, 5  # pieces
_CHANCE = 4.0  # what a piece scores by luck, within the search
_LUCKY_SCORE, _LUCKY_A_TIE = 12.0, 1.8  # what a like road elsewhere may score
_MOST_DOUBT = 0.85
_TWIST_RAD, _WORST_TWIST = 0.006, 10.0  # between two odometries, over the remembered pieces
_DRIFT, _DRIFT_M, _LOOP_M = 0.04, 3.0, 40.0


@dataclass(frozen=True)
class Tie:
    """The piece at `station_m` lies at the reference's `reference_m`. Its places x + iy go there by `turn` and `shift`.

    `information` is what the two textures share. `doubt`, from 0 to 1, is how near another alignment
    of the whole run came to scoring as well.
    """

    station_m: float
    reference_m: float
    turn: complex
    shift: complex
    along_sigma_m: float
    across_sigma_m: float
    information: float = 0.0
    doubt: float = 0.0

    @property
    def is_recognised(self) -> bool:
        """Otherwise only the lines fit."""
        return self.along_sigma_m < _UNKNOWN_M


def drift_m(driven_m: float) -> float:
    """The most by which odometry is taken to be wrong after so far."""
    return _DRIFT_M + _DRIFT * abs(driven_m)


def piece_stations(ribbon: Ribbon) -> Array:
    return np.arange(PIECE_M, ribbon.spine.length_m - PIECE_M, PIECE_M)


def match(ribbon: Ribbon, reference: Ribbon, wanted: Array | None = None) -> list[Tie]:
    """By rising station. `wanted` masks the pieces to be sought. With itself, a ribbon gives its loops."""
    stations_m, is_own = piece_stations(ribbon), ribbon is reference
    ties: dict[int, Tie] = {}
    for first in range(0, len(stations_m), _RUN // 2):
        run = range(first, min(first + _RUN, len(stations_m)))
        missing = [index for index in run if index not in ties and (wanted is None or wanted[index])]
        if len(missing) > min(_REMEMBERED, len(stations_m) // 2):
            chains = find_chains(ribbon, stations_m[missing[0] : missing[-1] + 1], reference, _LOOP_M * is_own)
            ties = _best(ribbon, reference, chains, ties) | ties
        if run.stop == len(stations_m):
            break
    return [ties[index] for index in sorted(ties)]


def _best(ribbon: Ribbon, reference: Ribbon, chains: Sequence[Chain], known: dict[int, Tie]) -> dict[int, Tie]:
    """Of the alignments that score well above luck, the one whose ground shares most, unless another comes near."""
    tried: list[tuple[float, dict[int, Tie]]] = []
    for chain in chains:
        seed = _seed(ribbon, reference, chain)
        if not any(_agrees(ribbon, seed, ties) for _, ties in tried) and (
            ribbon is not reference or _is_loop(ribbon, seed)
        ):
            tried.append(_grown(ribbon, reference, seed, known))
    likely = [(score, ties) for score, ties in tried if _luck(ties) < _MOST_DOUBT * score]
    if not likely:
        return {}
    score, ties = max(likely, key=lambda each: _information(each[1]))
    rivals = [
        (2 * min(rival / score, 1) + _information(others) / (_information(ties) + 1)) / 3
        for rival, others in tried
        if others and not any(_agrees(ribbon, each, ties) for each in others.values())
    ]
    doubt = max([*rivals, _luck(ties) / score])
    return {index: replace(tie, doubt=doubt) for index, tie in ties.items() if doubt < _MOST_DOUBT}


def _luck(ties: dict[int, Tie]) -> float:
    return _LUCKY_SCORE + _LUCKY_A_TIE * len(ties)


def _information(ties: dict[int, Tie]) -> float:
    return sum(tie.information for tie in ties.values())


def _place(ribbon: Ribbon, station_m: float) -> complex:
    return complex(*ribbon.spine.places(np.array(station_m), np.array(0.0)))


def _index(station_m: float) -> int:
    return round(station_m / PIECE_M) - 1


def _agrees(ribbon: Ribbon, tie: Tie, ties: dict[int, Tie]) -> bool:
    other, place = ties.get(_index(tie.station_m)), _place(ribbon, tie.station_m)
    return other is not None and abs((tie.turn - other.turn) * place + tie.shift - other.shift) < _SEARCH_M


def _is_loop(ribbon: Ribbon, seed: Tie) -> bool:
    """Whether odometry can have drifted so far."""
    place = _place(ribbon, seed.station_m)
    return abs(seed.turn * place + seed.shift - place) < drift_m(seed.station_m - seed.reference_m)


def _seed(ribbon: Ribbon, reference: Ribbon, chain: Chain) -> Tie:
    """The rigid motion that fits the middle of a chain."""
    middle = len(chain.stations_m) // 2
    near = slice(max(middle - 3, 0), middle + 4)
    ours = ribbon.spine.places(chain.stations_m[near], np.array(0.0)) @ (1, 1j)
    theirs = reference.spine.places(chain.reference_m[near], chain.offsets_m[near]) @ (1, 1j)
    turn = cmath.rect(1, cmath.phase(np.vdot(ours - ours.mean(), theirs - theirs.mean())))
    shift = complex(theirs.mean() - turn * ours.mean())
    return Tie(float(chain.stations_m[middle]), float(chain.reference_m[middle]), turn, shift, _UNKNOWN_M, _UNKNOWN_M)


def _grown(ribbon: Ribbon, reference: Ribbon, seed: Tie, known: dict[int, Tie]) -> tuple[float, dict[int, Tie]]:
    """Piece by piece in both directions, each sought where the last few put it. The score is of all that were tried.

    It falls where the one must be bent to fit the other, as a road that only looks the same must.
    """
    stations_m, start = piece_stations(ribbon), _index(seed.station_m)
    ties: dict[int, Tie] = {}
    total = 0.0
    for indices in (range(start, len(stations_m)), range(start - 1, -1, -1)):
        recent = [ties[index] for index in range(start + _REMEMBERED, start - 1, -1) if index in ties]
        guess, misses = _refitted(ribbon, recent[-1], recent) if recent else seed, 0
        for index in indices:
            if misses > _PATIENCE or index in known:
                break
            score, tie = _sought(ribbon, reference, float(stations_m[index]), guess)
            total, misses = total + score, 0 if tie else misses + 1
            if tie:
                recent = [*recent[1 - _REMEMBERED :], tie]
                ties[index], guess = tie, _refitted(ribbon, tie, recent, guess)
                total -= min((cmath.phase(guess.turn / recent[0].turn) / _TWIST_RAD) ** 2 / 2, _WORST_TWIST)
    return total, ties


def _sought(ribbon: Ribbon, reference: Ribbon, station_m: float, guess: Tie) -> tuple[float, Tie | None]:
    """The score is 0 where the two have seen nothing in common."""
    reach, margin = round(_SEARCH_M / STEP_M), round(_MARGIN_M / STEP_M)
    along_m = station_m + offsets_within(PIECE_M / 2 + _SEARCH_M + _MARGIN_M)[:, None]
    across_m = offsets_within(PIECE_HALF_WIDTH_M + _SEARCH_M)
    places = (ribbon.spine.places(along_m, across_m) @ (1, 1j)) * guess.turn + guess.shift
    reach_m = 1.5 * abs(station_m - guess.station_m) + 3 * PIECE_M
    between_m = guess.reference_m - reach_m, guess.reference_m + reach_m
    ours, theirs = ribbon.sample(along_m, across_m), reference.seen_at(places[..., None].view(float), between_m)
    if np.minimum(2 * np.minimum(ours, theirs)[..., WEIGHT], 1).mean() < _LEAST_SHARED:
        return 0.0, None
    wide, piece = Features.of(theirs)[margin:-margin], Features.of(ours)[margin + reach : -margin - reach, reach:-reach]
    texture, lines = texture_likeness(wide, piece), line_likeness(wide, piece)
    both = texture + LINE_WEIGHT * lines
    row, column = divmod(int(both.argmax()), both.shape[1])
    if texture[row, column] >= _RECOGNISED and 0 < row < 2 * reach and 0 < column < 2 * reach:
        along, across, sigmas_m = _peak(texture[:, column], row), _peak(both[row], column), (_EXACT_M, _EXACT_M)
    else:
        row, column = reach, int(lines[reach].argmax())
        if lines[row, column] < _LINED_UP or not 0 < column < 2 * reach:
            return float(min(both[reach, reach], 0)) - _CHANCE / 2, None
        along, across, sigmas_m = row, _peak(lines[row], column), (_UNKNOWN_M, _LINES_M)
    found = ribbon.spine.places(np.array(station_m + (along - reach) * STEP_M), np.array((across - reach) * STEP_M))
    there = complex(*found) * guess.turn + guess.shift
    reference_m = float(reference.spine.locate(np.array([there.real, there.imag]), between_m)[0])
    tie = Tie(station_m, reference_m, guess.turn, there - guess.turn * _place(ribbon, station_m), *sigmas_m)
    height, width = piece.texture.shape
    information = shared_information(wide[row : row + height, column : column + width], piece)
    return float(both[row, column]) - _CHANCE, replace(tie, information=information)


def _peak(values: Array, index: int) -> float:
    """Of the parabola through three values."""
    before, at, after = map(float, values[index - 1 : index + 2])
    return index + float(np.clip((after - before) / max(4 * at - 2 * before - 2 * after, 1e-9), -0.5, 0.5))


def _refitted(ribbon: Ribbon, last: Tie, recent: Sequence[Tie], guess: Tie | None = None) -> Tie:
    """`last`, with the motion that best fits the recent ties and stays near the guess."""
    guess, pivot = guess or last, _place(ribbon, last.station_m)
    rows, errors = [*np.diag([1 / 0.2, 1 / 0.3, 1 / 0.01])], [0.0] * 3
    for tie in recent:
        place, heading = (
            _place(ribbon, tie.station_m),
            cmath.rect(1, ribbon.spine.headings[round(tie.station_m / STEP_M)]),
        )
        error = (tie.turn * place + tie.shift - guess.shift) / guess.turn - place
        for axis, sigma_m in ((heading, 3 * tie.along_sigma_m), (1j * heading, tie.across_sigma_m)):
            rows.append(np.array([axis.real, axis.imag, (1j * (place - pivot) / axis).real]) / sigma_m)
            errors.append((error / axis).real / sigma_m)
    x, y, angle = np.linalg.lstsq(np.array(rows), errors, rcond=None)[0]
    turn = guess.turn * cmath.rect(1, angle)
    return replace(last, turn=turn, shift=guess.turn * (pivot + complex(x, y)) + guess.shift - turn * pivot)
