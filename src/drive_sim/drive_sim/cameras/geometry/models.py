"""The shapes of road users and signs. Each faces +x, with its origin in the middle of its underside."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from drive_sim.cameras.geometry.block import Block, bounds, rotations, set_frames
from drive_sim.cameras.geometry.tree import build_tree
from drive_sim.cameras.records import (
    BOX,
    CYLINDER,
    ELLIPSOID,
    FIRST_COLOUR,
    HEADLAMP,
    OWN_COLOUR,
    PART,
    SECOND_COLOUR,
    SIGNAL_LAMP,
    STRIP,
    TAIL_LAMP,
    UNLIT,
)
from drive_sim.world.tile import Material
from lanestack_core.arrays import Array

STRIDE_POSES = 8
Span = tuple[float, float]


@dataclass(frozen=True)
class _Finish:
    colour: tuple[float, float, float] = (0, 0, 0)
    material: int = Material.PLAIN
    tint: int = OWN_COLOUR
    lamp: int = UNLIT


@dataclass(frozen=True, eq=False)
class _Piece:
    shape: int
    centre: Array
    axes: Array
    finish: _Finish
    taper: tuple[float, float, float] = (0, 0, 0)


@dataclass(frozen=True, eq=False)
class Model:
    """It is stretched from its own `size` to that of what it stands for."""

    block: Block
    size: Array


_BODY, _LOAD = _Finish(material=Material.METAL, tint=FIRST_COLOUR), _Finish(tint=SECOND_COLOUR)
_SHIRT, _TROUSERS = _Finish(tint=FIRST_COLOUR), _Finish(tint=SECOND_COLOUR)
_GLASS, _RUBBER = _Finish((0.015, 0.015, 0.012), Material.GLASS), _Finish((0.02, 0.02, 0.02))
_STEEL, _WHITE, _RED = _Finish((0.35, 0.35, 0.35)), _Finish((0.8, 0.8, 0.8)), _Finish((0.02, 0.02, 0.6))
_SKIN, _HAIR = _Finish((0.17, 0.25, 0.42)), _Finish((0.02, 0.03, 0.05))
_HEADLAMP, _TAIL_LAMP = _Finish((0.9, 1, 1), lamp=HEADLAMP), _Finish((0.01, 0.02, 1), lamp=TAIL_LAMP)


def _box(x: Span, y: Span, z: Span, finish: _Finish, lean: tuple[float, float, float] = (0, 0, 0)) -> _Piece:
    """`lean` is how many metres the top of the front, of the back and of each side is set in."""
    low, high = np.transpose([x, y, z])
    size = high - low
    taper = lean[0] / size[0], lean[1] / size[0], lean[2] / size[1]
    return _Piece(BOX, (low + high) / 2, np.diag(size / 2), finish, taper)


def _ball(x: Span, y: Span, z: Span, finish: _Finish) -> _Piece:
    return replace(_box(x, y, z, finish), shape=ELLIPSOID)


def _limb(start: Span, end: Span, y: float, radius: float, finish: _Finish) -> _Piece:
    """A rod between two (x, z)."""
    x, z = np.subtract(end, start)
    axes = rotations(np.zeros(1), np.arctan2([x], [z]))[0] * (radius, radius, math.hypot(x, z) / 2)
    return _Piece(CYLINDER, np.array([start[0] + x / 2, y, start[1] + z / 2]), axes, finish)


def _disc(x: float, y: float, z: float, radius: float, width: float, finish: _Finish) -> _Piece:
    return _Piece(CYLINDER, np.array([x, y, z]), np.array([[radius, 0, 0], [0, 0, width / 2], [0, radius, 0]]), finish)


def _pair(*pieces: _Piece) -> list[_Piece]:
    return [*pieces, *(replace(piece, centre=piece.centre * (1, -1, 1)) for piece in pieces)]


def _axle(x: float, side: float, radius: float) -> list[_Piece]:
    tyre = _disc(x, side - 0.125, radius, radius, 0.24, _RUBBER)
    return _pair(tyre, _disc(x, side - 0.02, radius, 0.6 * radius, 0.04, _STEEL))


def _ends(half_length: float, side: float, lamp_z: float) -> list[_Piece]:
    """Lamps and number plates."""
    front, back = (half_length - 0.25, half_length), (-half_length, 0.2 - half_length)
    lamps = [
        _box(x, (side - 0.42, side - 0.04), (lamp_z + rise - 0.07, lamp_z + rise + 0.07), finish)
        for x, rise, finish in ((front, 0, _HEADLAMP), (back, 0.12, _TAIL_LAMP))
    ]
    plates = [_box(x, (-0.26, 0.26), (0.44, 0.55), _WHITE) for x in (front, back)]
    grille = _box((front[0], half_length - 0.01), (0.5 - side, side - 0.5), (lamp_z - 0.09, lamp_z + 0.06), _RUBBER)
    return [*_pair(*lamps), *plates, grille]


def _car(height: float, waist: float, cabin: Span, screen: float, back_window: float) -> list[_Piece]:
    """`screen` and `back_window` are how far those lean."""
    roof, pillar = (cabin[0] + back_window - 0.04, cabin[1] - screen + 0.04), (cabin[0] + cabin[1]) / 2 - 0.15
    return [
        _box((-2.15, 2.15), (-0.86, 0.86), (0.17, 0.32), _RUBBER),
        _box((-2.23, 2.23), (-0.88, 0.88), (0.3, waist - 0.2), _BODY),
        _box((-2.23, 2.23), (-0.88, 0.88), (waist - 0.2, waist), _BODY, (0.45, 0.08, 0.06)),
        _box(cabin, (-0.81, 0.81), (waist, height - 0.05), _GLASS, (screen, back_window, 0.16)),
        _box(roof, (-0.67, 0.67), (height - 0.07, height), _BODY, (0.15, 0.1, 0.07)),
        _box((pillar - 0.06, pillar + 0.06), (-0.82, 0.82), (waist, height - 0.05), _BODY, (0, 0, 0.16)),
        _box((roof[0] - 0.06, roof[0] + 0.05), (-0.15, 0.15), (height - 0.1, height - 0.06), _TAIL_LAMP),
        *_axle(1.4, 0.9, 0.33),
        *_axle(-1.3, 0.9, 0.33),
        *_ends(2.25, 0.88, waist - 0.27),
    ]


def _lorry(load_height: float) -> list[_Piece]:
    return [
        _box((-4.47, 4.4), (-1.15, 1.15), (0.45, 1.05), _RUBBER),
        _box((2.5, 4.47), (-1.2, 1.2), (0.5, 1.8), _BODY),
        _box((3.2, 4.47), (-1.19, 1.19), (1.8, 2.6), _GLASS, (0.15, 0, 0.04)),
        _box((2.5, 3.2), (-1.2, 1.2), (1.8, 2.6), _BODY),
        _box((2.5, 4.33), (-1.17, 1.17), (2.6, 3.4), _BODY, (1.2, 0, 0.1)),
        _box((-4.48, 2.35), (-1.25, 1.25), (1.05, load_height), _LOAD),
        _box((-4.5, -4.4), (-0.025, 0.025), (1.1, load_height - 0.05), _STEEL),
        *(piece for x in (3.3, -1.9, -3.1) for piece in _axle(x, 1.25, 0.5)),
        *_ends(4.5, 1.2, 0.75),
    ]


def _bus() -> list[_Piece]:
    return [
        _box((-5.48, 5.48), (-1.23, 1.23), (0.3, 1.4), _BODY),
        _box((-5.46, 5.46), (-1.22, 1.22), (1.4, 2.6), _GLASS),
        _box((-5.48, 5.48), (-1.23, 1.23), (2.6, 3.2), _LOAD, (0.2, 0.1, 0.1)),
        *(_box((x - 0.07, x + 0.07), (-1.23, 1.23), (1.4, 2.6), _BODY) for x in np.linspace(-5.3, 4.2, 7)),
        *(piece for x in (3.3, -2.9) for piece in _axle(x, 1.25, 0.48)),
        *_ends(5.5, 1.22, 0.8),
    ]


def _head(x: float, z: float) -> list[_Piece]:
    face = _ball((x - 0.09, x + 0.11), (-0.08, 0.08), (z - 0.26, z - 0.01), _SKIN)
    return [face, _ball((x - 0.11, x + 0.09), (-0.09, 0.09), (z - 0.19, z), _HAIR)]


def _walker(phase: float) -> list[_Piece]:
    pieces = [*_head(0, 1.75), _box((-0.12, 0.12), (-0.19, 0.19), (0.88, 1.3), _SHIRT)]
    pieces.append(_box((-0.12, 0.12), (-0.24, 0.24), (1.3, 1.5), _SHIRT, (0.05, 0.04, 0.08)))
    for side in (-1, 1):
        swing = side * math.sin(phase)
        knee, foot = (0.03 + 0.13 * swing, 0.48), (0.19 * swing - 0.04, 0.05)
        pieces += [
            _limb((0, 0.92), knee, side * 0.1, 0.085, _TROUSERS),
            _limb(knee, foot, side * 0.1, 0.06, _TROUSERS),
            _box((foot[0] - 0.06, foot[0] + 0.15), (side * 0.1 - 0.05, side * 0.1 + 0.05), (0, 0.08), _RUBBER),
            _limb((0, 1.42), (-0.18 * swing, 0.82), side * 0.25, 0.045, _SHIRT),
        ]
    return pieces


def _cyclist(phase: float) -> list[_Piece]:
    saddle, crank, bars, shoulder = (-0.27, 0.98), (-0.1, 0.3), (0.42, 1.0), (0.08, 1.47)
    pieces = [*_head(0.17, 1.75), _limb(saddle, shoulder, 0, 0.16, _SHIRT)]
    pieces += _pair(_limb(shoulder, bars, 0.24, 0.045, _SHIRT))
    for x in (-0.55, 0.55):
        rim = [(x + 0.33 * math.cos(angle), 0.35 + 0.33 * math.sin(angle)) for angle in np.linspace(0, math.tau, 11)]
        pieces += [_limb(rim[index], rim[index + 1], 0, 0.025, _RUBBER) for index in range(10)]
    tubes = ((saddle, crank), (crank, bars), (bars, (0.55, 0.35)), (crank, (-0.55, 0.35)), (saddle, (-0.55, 0.35)))
    pieces += [_limb(start, end, 0, 0.022, _STEEL) for start, end in tubes]
    for side in (-1, 1):
        pedal = crank[0] + side * 0.16 * math.sin(phase), crank[1] + side * 0.16 * math.cos(phase)
        knee = 0.08, pedal[1] + 0.42
        pieces += [_limb(saddle, knee, side * 0.13, 0.075, _TROUSERS), _limb(knee, pedal, side * 0.13, 0.05, _TROUSERS)]
    pieces.append(_box((0.39, 0.45), (-0.3, 0.3), (0.98, 1.02), _RUBBER))
    pieces.append(_ball((0.46, 0.52), (-0.03, 0.03), (0.87, 0.93), _HEADLAMP))
    return [*pieces, _ball((-0.5, -0.42), (-0.04, 0.04), (0.78, 0.86), _TAIL_LAMP)]


def _trapezium(x: Span, half_width: float, z: Span, lean: float, finish: _Finish, upside_down: bool) -> _Piece:
    piece = _box(x, (-half_width, half_width), z, finish, (0, 0, lean))
    return replace(piece, axes=piece.axes * (1, 1, -1)) if upside_down else piece


def _stop_sign() -> list[_Piece]:
    pieces = [_box((0, 0.02), (y - 0.07, y + 0.07), (0.38, 0.62), _WHITE) for y in (-0.3, -0.1, 0.1, 0.3)]
    for x, finish in (((-0.02, 0.0), _STEEL), ((0.0, 0.015), _RED)):
        for z, lean, upside_down in (((0, 0.29), 0.29, True), ((0.29, 0.71), 0, False), ((0.71, 1), 0.29, False)):
            pieces.append(_trapezium(x, 0.5, z, lean, finish, upside_down))
    return pieces


def _yield_sign() -> list[_Piece]:
    layers = (
        ((-0.02, 0.0), 0.5, (0, 1), _STEEL),
        ((0, 0.015), 0.5, (0, 1), _RED),
        ((0, 0.02), 0.3, (0.27, 0.87), _WHITE),
    )
    return [_trapezium(x, half_width, z, half_width, finish, True) for x, half_width, z, finish in layers]


def _model(pieces: list[_Piece]) -> Model:
    centres, axes = np.array([piece.centre for piece in pieces]), np.array([piece.axes for piece in pieces])
    parts = np.zeros(len(pieces), PART)
    set_frames(parts, centres, axes)
    parts["shape"], parts["taper"] = [piece.shape for piece in pieces], [piece.taper for piece in pieces]
    for name in ("colour", "material", "tint", "lamp"):
        parts[name] = [getattr(piece.finish, name) for piece in pieces]
    low, high = bounds(centres, axes)
    size = np.maximum(-low, high).max(axis=0) * (2, 2, 1)
    return Model(Block(build_tree(low, high), parts, np.zeros(0, STRIP)), size)


def _poses(poses: list[list[_Piece]]) -> list[Model]:
    """They share one size, or the body would swell and shrink with each step."""
    built = [_model(pieces) for pieces in poses]
    return [replace(model, size=np.max([each.size for each in built], axis=0)) for model in built]


@cache
def models() -> dict[str, list[Model]]:
    """The kinds of each thing, or for people, the poses of one stride."""
    phases = np.linspace(0, math.tau, STRIDE_POSES, endpoint=False)
    saloon, hatchback = _car(1.45, 0.95, (-1.65, 1.05), 0.75, 0.65), _car(1.5, 0.95, (-2.12, 1.15), 0.8, 0.45)
    estate, van = _car(1.65, 1.05, (-2.14, 1.0), 0.6, 0.2), _car(1.9, 1.1, (-2.14, 1.65), 0.65, 0.06)
    van.append(_box((-2.16, 0.2), (-0.83, 0.83), (1.1, 1.86), _BODY, (0, 0.06, 0.16)))
    pickup = _car(1.75, 1.1, (-0.6, 1.15), 0.55, 0.1)
    return {
        "car": [_model(pieces) for pieces in (saloon, hatchback, estate, van, pickup)],
        "truck": [_model(pieces) for pieces in (_lorry(3.6), _lorry(1.9), _bus())],
        "bicycle": _poses([_cyclist(phase) for phase in phases]),
        "pedestrian": _poses([_walker(phase) for phase in phases]),
        "stop_sign": [_model(_stop_sign())],
        "yield_sign": [_model(_yield_sign())],
        "signal_lamp": [
            _model([_ball((-0.5, 0.5), (-0.5, 0.5), (0, 1), _Finish(tint=FIRST_COLOUR, lamp=SIGNAL_LAMP))])
        ],
    }
