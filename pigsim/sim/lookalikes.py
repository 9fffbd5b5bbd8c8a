"""What moves with the herd and is no pig: a shadow, a reflection in a wet wall, the handler."""

import math

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.tables import NO_ID, Floats, Tracks
from pigsim.sim.boxes import Corners, read_box
from pigsim.sim.corridor import locate, station_at
from pigsim.sim.detector_errors import (
    MISS,
    MISTAKE,
    REFLECTION,
    SCORE_DRIFT,
    SHADOW,
    ErrorRates,
    FoundBoxes,
    TrueBoxes,
    add_box,
    advance,
    drifted,
)
from pigsim.sim.detector_law import growth
from pigsim.sim.projection import Projection, spot_of
from pigsim.sim.scenery import Scenery

_SHADOW_WIDTHS = 1.25  # from a pig to its shadow, in widths of its box that way
_SHADOW_REACH = 0.6  # at most, in the box's longer sides
_MIRROR_REACH = 0.6  # further than this many of its box's longer sides from a wall, a pig has none


def to_reflections_px(perfect: Tracks, scenery: Scenery) -> Floats:
    """(N, 2) from each box to its image in the nearer wall; NaN where the camera sees none."""
    site, low, high = scenery.site, perfect.xyxy_px[:, :2], perfect.xyxy_px[:, 2:]
    frame = np.searchsorted(scenery.frame_index, perfect.frames.index)
    middles_px = (low + high) / 2 - np.repeat(scenery.shift_px[frame], perfect.frames.sizes, axis=0)
    places_m = site.projection.in_metres(middles_px, site.projection.level_m)
    images_px = np.full_like(middles_px, np.nan)
    _mirror(site.projection, site.stations, site.wall_m, places_m, images_px)
    offsets_px = images_px - middles_px
    offsets_px[abs(offsets_px).max(axis=1) > 2 * _MIRROR_REACH * (high - low).max(axis=1)] = np.nan
    return offsets_px


@kernel
def _mirror(
    projection: Projection, stations: np.ndarray, wall_m: float, places_m: Floats, images_px: Floats
) -> None:
    camera_x, camera_y, height_m = projection.position_m
    for row in range(len(places_m)):
        x, y = places_m[row, 0], places_m[row, 1]
        number, _, right_m = locate(stations, station_at(stations, x), x, y)
        station, side = stations[number], 1.0 if right_m > 0 else -1.0
        out_x, out_y = -side * station["forward_y"], side * station["forward_x"]
        gap_m = max(station["half_width_m"] - abs(right_m), 0.0)
        x, y = x + 2 * gap_m * out_x, y + 2 * gap_m * out_y
        # The line from the image to the camera must meet the wall's inner face.
        run_m = (x - camera_x) * out_x + (y - camera_y) * out_y
        if gap_m * (height_m - projection.level_m) < run_m * (wall_m - projection.level_m):
            spot = spot_of(projection, x, y, projection.level_m)
            images_px[row, 0], images_px[row, 1] = spot.x_px, spot.y_px


@inline_kernel
def add_lookalikes(
    rates: ErrorRates,
    truth: TrueBoxes,
    frame: int,
    row: int,
    pig: np.void,
    box: Corners,
    score: float,
    found: FoundBoxes,
    out: int,
) -> int:
    """Add boxes on a pig's shadow and its reflection, where these are taken for pigs."""
    luck, shape = pig["luck"], pig["shape"]
    if luck[SHADOW] < rates.shadow_share:
        (x, y), wide, high = rates.light, box[2] - box[0], box[3] - box[1]
        clear_px = min(wide / (abs(x) + 1e-9), high / (abs(y) + 1e-9))
        reach_px = min(_SHADOW_WIDTHS * clear_px, (1 + _SHADOW_REACH) * max(wide, high))
        shadow = _moved(box, reach_px * x, reach_px * y)
        if _is_on_bare_floor(truth, frame, shadow):
            out = add_box(
                rates, shadow, score * (0.4 + 0.6 * shape[SHADOW]), NO_ID, 0.0, found, out
            )
    if luck[REFLECTION] < rates.reflection_share and len(truth.to_reflection_px):
        x, y = truth.to_reflection_px[row, 0], truth.to_reflection_px[row, 1]
        if not math.isnan(x):
            score *= 0.4 + 0.6 * shape[REFLECTION]
            out = add_box(rates, _moved(box, x, y), score, NO_ID, 0.0, found, out)
    return out


@kernel
def add_handler(
    rates: ErrorRates,
    truth: TrueBoxes,
    frame: int,
    handler: np.void,
    memory: float,
    found: FoundBoxes,
    out: int,
    people: FoundBoxes,
) -> int:
    """Add the handler's box to `people`, or by mistake to the pigs'."""
    count = people.first_row[frame]
    if len(truth.handler_xyxy_px) and not math.isnan(truth.handler_xyxy_px[frame, 0]):
        advance(rates, handler, truth.time_s[frame], memory)
        box, drifts = read_box(truth.handler_xyxy_px, frame), handler["drift"]
        box = drifted(rates, box, box, drifts, rates.drift)
        score = 1 / (1 + rates.doubt * growth(rates.score_spread * drifts[SCORE_DRIFT]))
        if handler["luck"][MISTAKE] < rates.handler_as_pig_share:
            score *= 0.4 + 0.6 * handler["shape"][MISTAKE]
            out = add_box(rates, box, score, NO_ID, 0.0, found, out)
        elif handler["luck"][MISS] >= rates.miss_share:
            count = add_box(rates, box, score, NO_ID, 0.0, people, count)
    people.first_row[frame + 1] = count
    return out


@inline_kernel
def _moved(box: Corners, x: float, y: float) -> Corners:
    return box[0] + x, box[1] + y, box[2] + x, box[3] + y


@kernel
def _is_on_bare_floor(truth: TrueBoxes, frame: int, box: Corners) -> bool:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    for row in range(truth.first_row[frame], truth.first_row[frame + 1]):
        left, top, right, bottom = read_box(truth.xyxy_px, row)
        if left < x < right and top < y < bottom:
            return False
    return True
