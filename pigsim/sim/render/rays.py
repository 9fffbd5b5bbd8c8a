"""Kernels that cast a ray through each pixel at balls, blocks, rods and cards.

Each shape is a unit shape under an affine map, so rays are taken into its own frame. There the
ball has radius 1, the block spans -1 to 1, the rod runs along x, and the card lies at z = 0.
"""

import math
from typing import NamedTuple

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.tables import Floats, Ints
from pigsim.sim.projection import Vector, dot
from pigsim.sim.render.layers import Image, Layer

BALL, BLOCK, ROD, CARD = range(4)

MELTING_RADIUS = 1.3  # a ball shades nothing further from its centre than this many radii

_MISS = -1.0


class Shapes(NamedTuple):
    """Shapes as one viewpoint sees them."""

    kind: Ints  # (N,)
    thing: Ints  # (N,) the row of `Things` that each belongs to
    tint: Floats  # (N, 3)
    inverse: Floats  # (N, 3, 3) from metres to its own frame
    eye: Floats  # (N, 3) the viewpoint, in its own frame
    to_ray: Floats  # (N, 3, 3) from a pixel to its ray there
    outline: Floats  # (N, 3, 3) a quadratic form of the pixel, negative where it is surely missed


class Things(NamedTuple):
    """How each group of shapes is textured."""

    colour: Ints  # (N, 3) the top row, width and height of its colours in the atlas
    bumps: Ints  # (N, 3) likewise
    frame: Floats  # (N, 3, 4) from a place to shares of its textures
    melt_m: Floats  # (N,) its balls blend within this distance
    is_wrapped: Ints  # (N,) 1 if the textures go round the frame's x axis, and 0 if they lie flat


@inline_kernel
def _times(matrices: Floats, n: int, v: Vector) -> Vector:
    return (
        matrices[n, 0, 0] * v[0] + matrices[n, 0, 1] * v[1] + matrices[n, 0, 2] * v[2],
        matrices[n, 1, 0] * v[0] + matrices[n, 1, 1] * v[1] + matrices[n, 1, 2] * v[2],
        matrices[n, 2, 0] * v[0] + matrices[n, 2, 1] * v[1] + matrices[n, 2, 2] * v[2],
    )


@inline_kernel
def _along(start: Vector, step: Vector, count: float) -> Vector:
    return start[0] + count * step[0], start[1] + count * step[1], start[2] + count * step[2]


@inline_kernel
def _where_positive(a: float, b: float, c: float, pixels: int) -> tuple[int, int]:
    """A range of pixels that holds all those whose centre t has a t^2 + 2 b t + c > 0."""
    if a >= 0:
        return 0, pixels
    room = b * b - a * c
    if room <= 0:
        return 0, 0
    middle, half = -b / a, -math.sqrt(room) / a
    return int(min(max(middle - half + 0.5, 0), pixels)), int(
        min(max(middle + half + 0.5, 0), pixels)
    )


@inline_kernel
def _rows(q: Floats, n: int, height: int) -> tuple[int, int]:
    xx, xy, x1 = q[n, 0, 0], q[n, 0, 1], q[n, 0, 2]
    if xx >= 0:
        return 0, height
    return _where_positive(
        xy * xy - xx * q[n, 1, 1], xy * x1 - xx * q[n, 1, 2], x1 * x1 - xx * q[n, 2, 2], height
    )


@inline_kernel
def _columns(q: Floats, n: int, y: float, width: int) -> tuple[int, int]:
    constant = (q[n, 1, 1] * y + 2 * q[n, 1, 2]) * y + q[n, 2, 2]
    return _where_positive(q[n, 0, 0], q[n, 0, 1] * y + q[n, 0, 2], constant, width)


@inline_kernel
def _within_round(eye: Vector, ray: Vector) -> tuple[float, float]:
    """The depths between which a ray is within 1 of the origin."""
    a, b = dot(ray, ray), dot(eye, ray)
    room = b * b - a * (dot(eye, eye) - 1)
    if room <= 0:
        return _MISS, 2 * _MISS
    return (-b - math.sqrt(room)) / a, (-b + math.sqrt(room)) / a


@inline_kernel
def _within_slab(span: tuple[float, float], eye: float, ray: float) -> tuple[float, float]:
    """The part of `span` in which one coordinate is between -1 and 1."""
    per_ray = 1 / ray
    middle, half = -eye * per_ray, abs(per_ray)
    return max(span[0], middle - half), min(span[1], middle + half)


@inline_kernel
def _entry(kind: int, eye: Vector, ray: Vector) -> float:
    """The depth at which a ray enters a solid shape, or a negative number."""
    if kind == BALL:
        return _within_round(eye, ray)[0]
    if kind == ROD:
        span = _within_round((0.0, eye[1], eye[2]), (0.0, ray[1], ray[2]))
    else:
        span = _within_slab(_within_slab((_MISS, math.inf), eye[2], ray[2]), eye[1], ray[1])
    near, far = _within_slab(span, eye[0], ray[0])
    return near if near < far else _MISS


@inline_kernel
def _on_card(eye: Vector, ray: Vector, windows: Ints, thing: int, atlas: Image) -> float:
    """The depth at which a ray meets the opaque part of a card, or a negative number."""
    depth = -eye[2] / ray[2]
    x, y, _ = _along(eye, ray, depth)
    if not (abs(x) < 1 and abs(y) < 1):
        return _MISS
    row = windows[thing, 0] + int((y + 1) / 2 * windows[thing, 2])
    return depth if atlas[row, int((x + 1) / 2 * windows[thing, 1]), 3] > 127 else _MISS


@kernel
def trace(
    shapes: Shapes, chosen: Ints, things: Things, atlas: Image, depth_m: Layer, nearest: Layer
) -> None:
    """Where a `chosen` shape is nearer than `depth_m`, write its depth and its number."""
    height, width = depth_m.shape
    for n in chosen:
        kind, eye = shapes.kind[n], (shapes.eye[n, 0], shapes.eye[n, 1], shapes.eye[n, 2])
        step = _times(shapes.to_ray, n, (1.0, 0.0, 0.0))
        top, bottom = _rows(shapes.outline, n, height)
        for row in range(top, bottom):
            left, right = _columns(shapes.outline, n, row + 0.5, width)
            first = _times(shapes.to_ray, n, (0.5, row + 0.5, 1.0))
            for column in range(left, right):
                ray = _along(first, step, float(column))
                if kind == CARD:
                    depth = _on_card(eye, ray, things.colour, shapes.thing[n], atlas)
                else:
                    depth = _entry(kind, eye, ray)
                if 0 < depth < depth_m[row, column]:
                    depth_m[row, column], nearest[row, column] = depth, n


@inline_kernel
def _outward(kind: int, point: Vector) -> Vector:
    """The direction of the normal at a point of a shape, in its own frame."""
    x, y, z = point
    if kind == BALL:
        return point
    if kind == ROD:
        return (x, 0.0, 0.0) if x * x > y * y + z * z else (0.0, y, z)
    if kind == CARD:
        return 0.0, 0.0, 1.0
    if abs(x) > max(abs(y), abs(z)):
        return x, 0.0, 0.0
    return (0.0, y, 0.0) if abs(y) > abs(z) else (0.0, 0.0, z)


@kernel
def add_surfaces(
    shapes: Shapes, things: Things, depth_m: Layer, nearest: Layer, normals: Layer, tints: Layer
) -> None:
    """Sum each pixel's weighted normals (H, W, 3), and its tints with their weights (H, W, 4).

    Every ball of the pixel's thing that passes near its point has a say, which hides the seams.
    """
    height, width = depth_m.shape
    for n in range(len(shapes.kind)):
        kind, thing, inverse = shapes.kind[n], shapes.thing[n], shapes.inverse
        eye, melt_m = (shapes.eye[n, 0], shapes.eye[n, 1], shapes.eye[n, 2]), things.melt_m[thing]
        step = _times(shapes.to_ray, n, (1.0, 0.0, 0.0))
        top, bottom = _rows(shapes.outline, n, height)
        for row in range(top, bottom):
            left, right = _columns(shapes.outline, n, row + 0.5, width)
            first = _times(shapes.to_ray, n, (0.5, row + 0.5, 1.0))
            for column in range(left, right):
                seen = nearest[row, column]
                if seen != n and (melt_m == 0 or shapes.thing[seen] != thing):
                    continue
                point = _along(eye, _along(first, step, float(column)), depth_m[row, column])
                if seen != n and dot(point, point) > MELTING_RADIUS**2:
                    continue
                x, y, z = _outward(kind, point)
                normal = (
                    inverse[n, 0, 0] * x + inverse[n, 1, 0] * y + inverse[n, 2, 0] * z,
                    inverse[n, 0, 1] * x + inverse[n, 1, 1] * y + inverse[n, 2, 1] * z,
                    inverse[n, 0, 2] * x + inverse[n, 1, 2] * y + inverse[n, 2, 2] * z,
                )
                unit, weight = 1 / math.sqrt(dot(normal, normal)), 1.0
                if seen != n:
                    radius = math.sqrt(dot(point, point))
                    apart = max(radius * unit / melt_m, 1 / (MELTING_RADIUS - 1)) * (radius - 1)
                    weight = max(1 - apart, 0.0) ** 2
                for axis in range(3):
                    normals[row, column, axis] += weight * unit * normal[axis]
                    tints[row, column, axis] += weight**4 * shapes.tint[n, axis]
                tints[row, column, 3] += weight**4


@inline_kernel
def _folded(share: float) -> float:
    """A texture repeats in mirror image, so that it has no seam."""
    return abs(share - 2 * math.floor(share / 2 + 0.5))


@kernel
def find_texels(
    things: Things, thing_seen: Layer, places_m: Layer, normals: Layer, texels: Layer
) -> None:
    """Write to `texels` (2, H, W, 2) where each pixel's colour and bumps are in the atlas."""
    frame = things.frame
    for row in range(thing_seen.shape[0]):
        for column in range(thing_seen.shape[1]):
            n = thing_seen[row, column]
            place = (places_m[row, column, 0], places_m[row, column, 1], places_m[row, column, 2])
            shift = (frame[n, 0, 3], frame[n, 1, 3], frame[n, 2, 3])
            x, y, z = _along(_times(frame, n, place), shift, 1.0)
            if things.is_wrapped[n]:
                u, v = x, 0.5 + math.atan2(y, z) / (2 * math.pi)
            elif abs(normals[row, column, 2]) > 0.7:
                u, v = x, y
            else:
                u, v = y if abs(normals[row, column, 0]) > 0.7 else x, z
            for layer, windows in enumerate((things.colour, things.bumps)):
                texels[layer, row, column, 0] = _folded(u) * (windows[n, 1] - 1)
                texels[layer, row, column, 1] = _folded(v) * (windows[n, 2] - 1) + windows[n, 0]
