"""The camera: when frames are taken, and how bodies in metres become boxes in pixels."""

import math
from typing import Any, NamedTuple

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.tables import Floats, Frames, Ints, Tracks
from pigsim.sim.bodies import Bodies, Scenery
from pigsim.sim.corridor import point_at, station_at
from pigsim.sim.herd import HerdPoses
from pigsim.sim.incidents import now_and_then
from pigsim.sim.randomness import stream_of
from pigsim.sim.scenario import Scenario
from pigsim.sim.site import Site, View

LEAST_SEEN_SHARE = 0.15  # of a pig's box: with less in the frame, nobody would label it

_BOARD_SHARE = 0.8  # of the corridor's width
_HANDLER_BEHIND_M = 0.35


class Footage(NamedTuple):
    perfect: Tracks
    bodies: Bodies
    scenery: Scenery


def frame_numbers(scenario: Scenario, stream: int) -> Ints:
    """The frames that are recorded. Frame n is taken at n / fps seconds."""
    camera = scenario.camera
    is_kept = np.ones(max(1, round(scenario.duration_s * camera.fps)), bool)
    drops = now_and_then(camera.drops_per_min, scenario.duration_s, stream_of(stream, "drops"))
    for at_s, length, _ in drops.tolist():
        first = 1 + math.floor(at_s * camera.fps)
        is_kept[first : first + math.ceil(camera.drop_s * (0.5 + length) * camera.fps)] = False
    return np.flatnonzero(is_kept)


def film(motion: HerdPoses, site: Site, numbers: Ints) -> Footage:
    """What the camera sees of `motion`, which was sampled at the frames `numbers`."""
    rows, numbers = len(motion.poses), numbers[: len(motion.board_m)]
    seen = _Seen(
        np.zeros(len(numbers) + 1, np.int64),
        np.empty((rows, 4)),
        np.empty(rows, np.int64),
        *(np.empty((rows, 2)) for _ in range(2)),
        *(np.empty(rows) for _ in range(3)),
    )
    rows = _project(site.view, motion.first_row, motion.poses, seen)
    frames = Frames(numbers, numbers / site.gate.fps, seen.first_row)
    columns: list[Any] = [column[:rows] for column in seen[2:]]
    bodies = Bodies(frames, *columns)
    perfect = Tracks(frames, seen.xyxy_px[:rows], np.ones(rows), bodies.pig_id)

    handler_px = np.full((len(numbers), 3, 2), np.nan)
    if not np.isnan(motion.board_m).all():
        _place_handler(site.stations, motion.board_m, handler_px)
        handler_px = site.view.in_pixels(handler_px)
    scenery = Scenery(site.floor_px, site.view.px_per_m, handler_px[:, :2], handler_px[:, 2])
    return Footage(perfect, bodies, scenery)


class _Seen(NamedTuple):
    first_row: Ints
    xyxy_px: Floats
    pig_id: Ints
    centre_px: Floats
    heading: Floats
    length_px: Floats
    width_px: Floats
    lift: Floats


@kernel
def _project(view: View, first_row: Ints, poses: np.ndarray, seen: _Seen) -> int:
    row = 0
    for frame in range(len(first_row) - 1):
        for number in range(first_row[frame], first_row[frame + 1]):
            row += _see(view, poses[number], seen, row)
        seen.first_row[frame + 1] = row
    return row


@inline_kernel
def _see(view: View, pose: np.void, seen: _Seen, row: int) -> int:
    """Write a pig at `row`, and return 1 if enough of it is in the frame to keep it there."""
    x, y = _rotated(view, pose["x"] * view.px_per_m, pose["y"] * view.px_per_m)
    x, y = x + view.origin_x_px, y + view.origin_y_px
    heading_x, heading_y = _rotated(view, pose["heading_x"], pose["heading_y"])
    length_px, width_px = pose["length_m"] * view.px_per_m, pose["width_m"] * view.px_per_m
    half_x = (width_px + (length_px - width_px) * abs(heading_x)) / 2
    half_y = (width_px + (length_px - width_px) * abs(heading_y)) / 2
    left, right = max(x - half_x, 0.0), min(x + half_x, view.width_px)
    top, bottom = max(y - half_y, 0.0), min(y + half_y, view.height_px)
    box = seen.xyxy_px
    box[row, 0], box[row, 1], box[row, 2], box[row, 3] = left, top, right, bottom
    seen.centre_px[row, 0], seen.centre_px[row, 1] = x, y
    seen.heading[row, 0], seen.heading[row, 1] = heading_x, heading_y
    seen.pig_id[row], seen.lift[row] = pose["id"], pose["lift"]
    seen.length_px[row], seen.width_px[row] = length_px, width_px
    area = max(right - left, 0.0) * max(bottom - top, 0.0)
    return 1 if area >= LEAST_SEEN_SHARE * 4 * half_x * half_y else 0


@inline_kernel
def _rotated(view: View, x: float, y: float) -> tuple[float, float]:
    return x * view.forward_x - y * view.forward_y, x * view.forward_y + y * view.forward_x


@kernel
def _place_handler(stations: np.ndarray, board_m: Floats, points_m: Floats) -> None:
    """For each frame, the board's two ends and then the handler."""
    for frame in range(len(board_m)):
        along_m = board_m[frame]
        if not math.isnan(along_m):
            half_m = _BOARD_SHARE * stations[station_at(stations, along_m)]["half_width_m"]
            for point, behind_m, right_m in (
                (0, 0.0, -half_m),
                (1, 0.0, half_m),
                (2, _HANDLER_BEHIND_M, 0.0),
            ):
                x, y = point_at(stations, along_m - behind_m, right_m)
                points_m[frame, point, 0], points_m[frame, point, 1] = x, y
