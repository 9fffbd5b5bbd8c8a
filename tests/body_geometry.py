"""Measurements of simulated bodies by shapely, which shares no code with the physics."""

from typing import NamedTuple

import numpy as np
import shapely

from pigsim.sim.casting import cast_of
from pigsim.sim.corridor import outline_m
from pigsim.sim.herd import walk_herd
from pigsim.sim.site import site_of


class Walked(NamedTuple):
    """A herd in metres, before any camera."""

    frame: np.ndarray
    poses: np.ndarray
    floor: shapely.Polygon


def walked(scenario, stream, fps=10):
    site, times_s = site_of(scenario), np.arange(0, scenario.duration_s, 1 / fps)
    herd = walk_herd(scenario, site, cast_of(scenario, site, stream), times_s, stream)
    frame = np.repeat(np.arange(len(herd.first_row) - 1), np.diff(herd.first_row))
    return Walked(frame, herd.poses, shapely.Polygon(outline_m(site.stations)))


def spines(poses):
    middle, heading = poses["x"] + 1j * poses["y"], poses["heading_x"] + 1j * poses["heading_y"]
    half = heading * (poses["length_m"] - poses["width_m"]) / 2
    turn = np.exp(1j * np.arcsin(poses["bend"]))
    points = np.stack((middle - half / turn, middle, middle + half * turn), 1)
    return shapely.linestrings(np.stack((points.real, points.imag), 2))


def depth_in_walls(herd):
    """For each row, how far the body is into a wall, as a share of its width."""
    lines = spines(herd.poses)
    shapely.prepare(herd.floor)
    clearance_m = shapely.distance(lines, herd.floor.exterior) * shapely.contains(herd.floor, lines)
    return 0.5 - clearance_m / herd.poses["width_m"]


def overlaps(herd):
    """For pairs that touch: their overlap as a share of their mean width, and if one is up."""
    frame, poses, pairs = herd.frame, herd.poses, [np.empty((2, 0), int)]
    middle = poses["x"] + 1j * poses["y"]
    for apart in range(1, np.bincount(frame).max(initial=0)):
        rows = np.flatnonzero(frame[apart:] == frame[:-apart])
        rows = rows[abs(middle[rows] - middle[rows + apart]) < poses["length_m"].max()]
        pairs.append(np.stack((rows, rows + apart)))
    first, second = np.concatenate(pairs, axis=1)
    lines, mean_width_m = spines(poses), (poses["width_m"][first] + poses["width_m"][second]) / 2
    depth = 1 - shapely.distance(lines[first], lines[second]) / mean_width_m
    return depth[depth > 0], (poses["lift"][first] + poses["lift"][second] > 0)[depth > 0]


def past_line_lengths(clip):
    """For each row, how far the body's centre is past the line, in its own lengths."""
    past_px = (clip.bodies.centre_px - clip.gate.start_px) @ clip.gate.normal
    return past_px / clip.bodies.length_px


def rows_by_pig(clip):
    return {pig: np.flatnonzero(clip.bodies.pig_id == pig) for pig in np.unique(clip.bodies.pig_id)}


def speeds_m_s(clip):
    """Every pig's speed from each frame to the next."""
    herd, speeds = clip.scenery.herd, [np.empty(0)]
    frame = np.repeat(clip.scenery.frame_index, np.diff(herd.first_row))
    start_m, end_m = clip.scenery.site.in_view_m
    for pig in np.unique(herd.poses["id"]):
        rows = np.flatnonzero(herd.poses["id"] == pig)
        x, y = herd.poses["x"][rows], herd.poses["y"][rows]
        speed = np.hypot(np.diff(x), np.diff(y)) * clip.gate.fps
        speeds.append(speed[(np.diff(frame[rows]) == 1) & (start_m < x[1:]) & (x[1:] < end_m)])
    return np.concatenate(speeds)
