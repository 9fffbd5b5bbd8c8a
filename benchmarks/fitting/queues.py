"""Packed queues that stop and start, in a short view and under a slow camera.

A pig that bolts out of such a queue lands where the one ahead of it was, so a tracker easily takes
two pigs for one. Few random worlds are like this as they are drawn.
"""

import numpy as np

from pigsim.counting.gate import Gate
from pigsim.sim.casting import floor_cover, mean_length_m
from pigsim.sim.clip import Clip
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate
from pigsim.sim.site import site_of

FPS, PHASES = 12, 3
LONGEST_VIEW, NARROWEST = 4, 1.2  # lengths
LONG_STEP = 0.6, 0.85  # lengths; one step in twenty between the kept frames is longer
ERRORS = "miss_share", "weak_share", "merge_share", "double_share", "phantoms_in_view"


def queues(world, seed):
    """Clips that keep different frames of one queue, if the world's corridor suits a queue."""
    herd, length_m = world.herd, mean_length_m(world.herd)
    is_short = world.camera.view_m <= LONGEST_VIEW * length_m
    if not is_short or world.corridor.width_m < NARROWEST * length_m or herd.oncoming_share:
        return
    draw = np.random.default_rng(seed).uniform
    packing = draw(0.45, 0.65 * (1 + herd.softness)) / floor_cover(world, site_of(world))
    settings = {
        "camera.fps": FPS,
        "camera.drops_per_min": 0,
        "herd.pigs_in_view": packing * herd.pigs_in_view,
        "herd.speed_m_s": draw(0.9, 1.8) * length_m,
        "herd.surge": draw(0.4, 0.8),
        "behaviour.spurts": draw(0.5, 0.9),
        "behaviour.pauses_per_min": draw(5, 25),
        "behaviour.waves_per_min": 0,
        "behaviour.turn_back_share": world.behaviour.turn_back_share / 3,
    }
    if seed % 2:  # a good detector, so that the slow camera is the only trouble
        settings |= {f"detector.{key}": getattr(world.detector, key) / 5 for key in ERRORS}
    clip = simulate(with_settings(world, settings), seed)
    every = int(np.clip(round(draw(*LONG_STEP) / _long_step(clip)), 2, 8))
    gate = Gate.across(clip.gate.frame_size_px, FPS / every, clip.gate.line_px)
    for phase in sorted({turn * every // PHASES for turn in range(PHASES)}):
        kept = clip.observed.frames.index % every == phase
        observed, perfect = clip.observed.keeping_frames(kept), clip.perfect.keeping_frames(kept)
        yield Clip(clip.name, seed, gate, clip.truth, observed, perfect)


def _long_step(clip):
    """The 95th percentile of the pigs' advance over half a second, in lengths for each frame."""
    order, frames = np.argsort(clip.perfect.track_id, kind="stable"), FPS // 2
    pig, boxes = clip.perfect.track_id[order], clip.perfect.xyxy_px[order]
    along_px = (boxes[:, :2] + boxes[:, 2:]) / 2 @ clip.gate.normal
    steps_px = (along_px[frames:] - along_px[:-frames])[pig[frames:] == pig[:-frames]]
    length_px = np.quantile((boxes[:, 2:] - boxes[:, :2]).max(axis=1), 0.7)
    return np.quantile(steps_px, 0.95) / length_px / frames
