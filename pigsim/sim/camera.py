"""The camera: when frames are taken, and how bodies in metres become boxes in pixels."""

import math
from typing import Any, NamedTuple

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.tables import Flags, Floats, Frames, Ints, Tracks
from pigsim.sim.bodies import LEAST_SEEN_SHARE, Bodies, Visibility
from pigsim.sim.boxes import NEAR_BOX, Corners, note_box, overlap_px2, within_frame, write_box
from pigsim.sim.camera_settings import Camera
from pigsim.sim.figures import (
    FIGURE,
    FORE_HOOVES,
    HEAD,
    HIND_HOOVES,
    MIDDLE,
    TAIL,
    place_handler,
    place_pig,
)
from pigsim.sim.herd import HerdPoses
from pigsim.sim.hiding import (
    box_within,
    hidden_share,
    hide_behind_board,
    hide_behind_body,
    hide_behind_walls,
    uncover,
    whole_box,
)
from pigsim.sim.incidents import now_and_then
from pigsim.sim.projection import Projection
from pigsim.sim.randomness import stream_of, uniforms
from pigsim.sim.records import empty_columns, reals
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenery import Scenery
from pigsim.sim.site import Site

_GLANCES_PER_S = 10  # at what hides what, which costs more than all the rest of filming

# What showed of a pig at the last glance: the share of its box that was lost on each side.
_SHOWN = np.dtype(reals("hidden left top right bottom"))


class Footage(NamedTuple):
    perfect: Tracks
    bodies: Bodies
    visibility: Visibility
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


def sway_px(camera: Camera, projection: Projection, time_s: Floats, stream: int) -> Floats:
    """(F, 2) how far the picture is out of place: mostly along the flow, and in gusts."""
    phases = uniforms(stream_of(stream, "sway"), 1, 3)
    cycles = time_s[:, None] / camera.sway_s * (1, 0.62, 0.13) + phases
    rising = 2 * (cycles - np.floor(cycles)) - 1
    along, across, gust = (4 * rising * (1 - abs(rising))).T  # parabolas in place of sines
    reach_px = camera.sway_m * projection.px_per_m * (0.8 + 0.2 * gust)
    x, y = projection.forward_x, projection.forward_y
    ways = along[:, None] * (x, y) + 0.3 * across[:, None] * (-y, x)
    return np.asarray(reach_px[:, None] * ways)


def film(herd: HerdPoses, site: Site, numbers: Ints, shift_px: Floats | None = None) -> Footage:
    """What the camera sees of a herd at the frames `numbers`, each moved by its `shift_px`."""
    rows, numbers = len(herd.poses), numbers[: len(herd.board_m)]
    shift_px = np.zeros((len(numbers), 2)) if shift_px is None else shift_px
    first_row, handler_px = np.zeros(len(numbers) + 1, np.int64), np.full((len(numbers), 4), np.nan)
    columns: list[Any] = empty_columns(rows, 4, 4, 1, 1, 1, 2, 2, 1, 1, 1, 1)
    columns[4] = columns[4].view(np.int64)
    seen = _Columns(first_row, handler_px, *columns)
    most = int(np.diff(herd.first_row).max(initial=0)) + 1
    shown = np.zeros(herd.poses["id"].max(initial=0) + 1, _SHOWN)
    now = _InFrame(np.zeros(most, FIGURE), np.zeros(most, NEAR_BOX), shown)
    glances = np.floor(numbers * (_GLANCES_PER_S / site.gate.fps) + 1e-6)
    wall_m = site.wall_m if site.walls_hide else 0.0
    is_glance = np.diff(glances, prepend=-1) > 0
    scene = _Scene(site.projection, site.stations, wall_m, herd.board_m, shift_px, is_glance)
    rows = _film(scene, herd.first_row, herd.poses, now, seen)
    frames = Frames(numbers, numbers / site.gate.fps, seen.first_row)
    columns = [column[:rows] for column in columns]
    bodies = Bodies(frames, *columns[4:])
    return Footage(
        Tracks(frames, columns[0], np.ones(rows), bodies.pig_id),
        bodies,
        Visibility(*columns[1:4]),
        Scenery(site, numbers, herd, shift_px, seen.handler_xyxy_px),
    )


class _Scene(NamedTuple):
    projection: Projection
    stations: np.ndarray
    wall_m: float  # 0 where the walls hide nothing
    # For each frame.
    board_m: Floats
    shift_px: Floats
    is_glance: Flags


class _InFrame(NamedTuple):
    """The pigs of one frame, and after them the handler."""

    figures: np.ndarray  # (N,) of FIGURE
    boxes: np.ndarray  # (N,) of NEAR_BOX, not clipped to the frame
    shown: np.ndarray  # of _SHOWN, by each pig's id


class _Columns(NamedTuple):
    first_row: Ints
    handler_xyxy_px: Floats
    xyxy_px: Floats
    # Of `Visibility`.
    visible_xyxy_px: Floats
    hidden: Floats
    in_frame: Floats
    # Of `Bodies`.
    pig_id: Ints
    centre_px: Floats
    heading: Floats
    length_px: Floats
    width_px: Floats
    lift: Floats
    bend_px: Floats


@kernel
def _film(scene: _Scene, first_row: Ints, poses: np.ndarray, now: _InFrame, seen: _Columns) -> int:
    projection, row = scene.projection, 0
    for frame in range(len(first_row) - 1):
        pigs = poses[first_row[frame] : first_row[frame + 1]]
        shift = scene.shift_px[frame, 0], scene.shift_px[frame, 1]
        for number in range(len(pigs)):
            place_pig(projection, pigs[number], now.figures[number])
        board_m, handler = scene.board_m[frame], now.figures[len(pigs)]
        is_handler_seen = False
        if not math.isnan(board_m) and place_handler(projection, scene.stations, board_m, handler):
            box, in_frame = _in_picture(projection, whole_box(handler), shift)
            is_handler_seen = in_frame > 0
            if in_frame >= LEAST_SEEN_SHARE:
                write_box(seen.handler_xyxy_px, frame, box)
        if scene.is_glance[frame]:
            _hide_pigs(scene, len(pigs), now, board_m, is_handler_seen)
            for number in range(len(pigs)):
                shown = now.shown[pigs[number]["id"]]
                _note_what_shows(now.figures[number], _frame_of(projection, shift), shown)
        for number in range(len(pigs)):
            row += _see(projection, pigs[number], now, number, shift, seen, row)
        seen.first_row[frame + 1] = row
    return row


@kernel
def _hide_pigs(
    scene: _Scene, count: int, now: _InFrame, board_m: float, is_handler_seen: bool
) -> None:
    projection, (figures, boxes, _) = scene.projection, now
    for number in range(count):
        own = figures[number]
        uncover(own)
        if scene.wall_m > 0:
            hide_behind_walls(projection, scene.stations, scene.wall_m, own)
        if not math.isnan(board_m):
            hide_behind_board(projection, scene.stations, board_m, own)
        if is_handler_seen:
            hide_behind_body(own, figures[count])
        note_box(boxes, number, whole_box(own), projection.forward_x, projection.forward_y)
        for earlier in range(number - 1, -1, -1):
            if boxes[earlier]["furthest"] <= boxes[number]["start"]:
                break
            if overlap_px2(boxes[number], boxes[earlier]) > 0:
                hide_behind_body(own, figures[earlier])
                hide_behind_body(figures[earlier], own)


@inline_kernel
def _note_what_shows(figure: np.void, frame: Corners, shown: np.void) -> None:
    shown["hidden"] = hidden_share(figure, frame)
    shown["left"] = shown["top"] = shown["right"] = shown["bottom"] = 0.0
    if shown["hidden"] > 0 or figure["hidden"][HIND_HOOVES] + figure["hidden"][FORE_HOOVES] > 0:
        whole, part = box_within(figure, frame, False), box_within(figure, frame, True)
        if part[0] < part[2] and part[1] < part[3]:
            wide, high = whole[2] - whole[0], whole[3] - whole[1]
            shown["left"], shown["right"] = (part[0] - whole[0]) / wide, (whole[2] - part[2]) / wide
            shown["top"], shown["bottom"] = (part[1] - whole[1]) / high, (whole[3] - part[3]) / high
        elif whole[0] < whole[2] and whole[1] < whole[3]:
            shown["hidden"] = 1.0


@inline_kernel
def _see(
    projection: Projection,
    pose: np.void,
    now: _InFrame,
    number: int,
    shift: tuple[float, float],
    seen: _Columns,
    row: int,
) -> int:
    """Write a pig at `row`, and return 1 if enough of it is in the frame to keep it there."""
    figure, shown = now.figures[number], now.shown[pose["id"]]
    box, in_frame = _in_picture(projection, whole_box(figure), shift)
    if in_frame < LEAST_SEEN_SHARE:
        return 0
    if in_frame < 1:
        corners = box_within(figure, _frame_of(projection, shift), False)
        box, is_any = _in_picture(projection, corners, shift)
        if not is_any:
            return 0
    left, top, right, bottom = box
    wide, high = right - left, bottom - top
    write_box(seen.xyxy_px, row, box)
    left, right = left + shown["left"] * wide, right - shown["right"] * wide
    top, bottom = top + shown["top"] * high, bottom - shown["bottom"] * high
    write_box(seen.visible_xyxy_px, row, (left, top, right, bottom))
    seen.hidden[row], seen.in_frame[row] = shown["hidden"], in_frame
    seen.pig_id[row], seen.lift[row] = pose["id"], pose["lift"]

    xs, ys = figure["x"], figure["y"]
    x, y = xs[HEAD] - xs[TAIL] + 1e-9, ys[HEAD] - ys[TAIL]
    spine_px = math.sqrt(x * x + y * y)
    x, y = x / spine_px, y / spine_px
    half_x, half_y = figure["half_x"][MIDDLE], figure["half_y"][MIDDLE]
    seen.centre_px[row, 0], seen.centre_px[row, 1] = xs[MIDDLE] + shift[0], ys[MIDDLE] + shift[1]
    seen.heading[row, 0], seen.heading[row, 1] = x, y
    seen.length_px[row] = spine_px + 2 * (half_x * x * x + half_y * y * y)
    seen.width_px[row] = 2 * (half_x * y * y + half_y * x * x)
    seen.bend_px[row] = (ys[HEAD] - ys[MIDDLE]) * x - (xs[HEAD] - xs[MIDDLE]) * y
    return 1


@inline_kernel
def _frame_of(projection: Projection, shift: tuple[float, float]) -> Corners:
    return -shift[0], -shift[1], projection.width_px - shift[0], projection.height_px - shift[1]


@inline_kernel
def _in_picture(
    projection: Projection, box: Corners, shift: tuple[float, float]
) -> tuple[Corners, float]:
    moved = box[0] + shift[0], box[1] + shift[1], box[2] + shift[0], box[3] + shift[1]
    return within_frame(moved, projection.width_px, projection.height_px)
