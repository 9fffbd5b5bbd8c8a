"""Scenes drawn at random, with every dimension stretched at once.

Pigs go well clear of the line and stay for some frames, so that no right method is at its limit.
"""

from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.typing import ArrayLike

from pigsim.counting.supports import Supports
from pigsim.counting.tables import BACKWARD, FORWARD, Frames
from pigsim.harness.checks.scenes import Path, Shot, with_ids
from pigsim.sim.clip import Clip

SIZES_PX = ((1920, 1080), (160, 120), (640, 480), (720, 1280), (1001, 997), (7680, 4320))
# The largest is where a double, which is all that some languages have, stops telling ids apart.
FIRST_IDS = (1, 0, 250, 2**15 - 2, 2**53 - 100)
RANK_LENGTHS = 1.25  # from one pig of a file to the next

_FILE_STRIDE = 0.3  # body lengths a frame
_LANE_WIDTH = 0.4
_FEWEST_FRAMES_A_SIDE = 10


def random_shot(draw: Random, supports: Supports) -> Shot:
    return Shot(
        size_px=draw.choice(SIZES_PX),
        fps=draw.choice((30.0, 3.0, 7.5, 12.0, 25.0, 59.94, 120.0)),
        flow_deg=draw.choice((90, 270, 0, 180, draw.randrange(360), draw.randrange(360))),
        position=0.5 + draw.randint(-20, 20) / 100,
        pig_share=draw.randint(8, 16) / 100,
        line_lengths=draw.choice((None, None, 3.5)),
    ).fitted(supports)


def random_scene(draw: Random, supports: Supports, most_pigs: int = 12) -> Clip:
    """Pigs that pass, dither, baulk and return, each in a lane of its own."""
    shot, count = random_shot(draw, supports), draw.randint(1, most_pigs)
    lanes = [_LANE_WIDTH * place for place in (0, 1, -1, 2, -2)]
    free_s = dict.fromkeys(lanes, 0.0)
    pigs = []
    for _ in range(count):
        lane = draw.choice(lanes)
        pigs.append(_random_pig(draw, shot, lane, free_s[lane] + draw.randint(0, 20) / 10))
        free_s[lane] = pigs[-1].end_s
    first_id = draw.choice(FIRST_IDS)
    name = ("a herd of {} at {}x{}, {:g} fps, forward at {:g} degrees, ids from {}").format(
        count, *shot.size_px, shot.fps, shot.flow_deg, first_id
    )
    return with_ids(shot.film(name, *pigs), draw.sample(range(first_id, first_id + count), count))


def in_files(shot: Shot, ways: Sequence[int], ranks: int, lags: ArrayLike) -> Clip:
    """A file of pigs for each of `ways`, which starts late by its lag, as a share of a rank."""
    files, reach = len(ways), max(map(shot.out_of_view, (FORWARD, BACKWARD)))
    behind = reach + RANK_LENGTHS * np.add.outer(np.arange(ranks), lags).ravel()
    past = _FILE_STRIDE * np.arange((behind.max() + reach) / _FILE_STRIDE + 1)[:, None] - behind
    frame, pig = np.nonzero(abs(past) < reach)
    frames = Frames.steady(shot.fps, np.bincount(frame, minlength=len(past)))
    way = np.take(ways, pig % files)
    lane = np.linspace(-0.95, 0.95, files)[pig % files] * shot.half_line
    name = f"{len(behind):,} pigs in {files} files"
    return shot.film_rows(name, frames, pig, lane, way * past[frame, pig], way)


def unhurried(shot: Shot, speed: float) -> float:
    """`speed`, or less if a pig would be in view on one side for only a few frames."""
    return min(speed, shot.fps * min(shot.gate.room_px()) / shot.pig_px / _FEWEST_FRAMES_A_SIDE)


def _random_pig(draw: Random, shot: Shot, lane: float, enter_s: float) -> Path:
    speed = unhurried(shot, draw.randint(10, 50) / 10)
    pig = shot.pig(draw.choice((FORWARD, BACKWARD)), lane, speed, enter_s)
    far, pause_s = 0.17 / shot.pig_share, max(0.5, _FEWEST_FRAMES_A_SIDE / shot.fps)
    match draw.choice(("pass", "pass", "return", "dither", "rest", "baulk")):
        case "return":
            pig = pig.visit(*[far, -far] * draw.randint(1, 4), for_s=pause_s)
        case "dither":
            pig = pig.dither(0.02, draw.randint(1, 10), draw.randint(1, 3))
        case "rest":
            pig = pig.visit(0.0, for_s=draw.randint(1, 5))
        case "baulk":
            return pig.visit(-0.7).retreat()
    return pig.leave()
