"""Totals over a long run, in which no moment is safe for a counter to forget what it knows.

Pigs take turns to stand just over the line, where they are not yet owed. Whenever a counter
clears its state, one of them is there, and is then missed.
"""

import numpy as np

from pigsim.counting.tables import BACKWARD, FORWARD, Frames
from pigsim.harness.checks.check import Flaw, Subject, check, first_miscount
from pigsim.harness.checks.generated import in_files, unhurried
from pigsim.harness.checks.scenes import JUST_OVER, WALK, Shot
from pigsim.sim.clip import Clip

# Each is a little over a round number: 10,000, an hour at 30 frames a second, and 65,536.
_FRAMES = (11_000, 110_000)
_IDS = (11_000, 70_000)
_PIGS_FOR_A_SCRIPT = 1_100

_TURN_FRAMES, _HANDOVER_FRAMES = 97, 3
_LANES = (0.0, -1.0, 0.5, -0.5, 1.0)
_BACKWARD_EVERY = 7
_GLIMPSES_IN_A_FRAME = 8
_FILES = 10


@check
def long_run(subject: Subject) -> Flaw | None:
    """Totals stay right over 110,000 frames (a script: 11,000), with a pig on the line in each."""
    shot = subject.setting("long run").shot(fps=5.0, position=0.5)
    return first_miscount(subject, (relay(f"{each:,} frames", shot, each) for each in _FRAMES))


@check
def many_ids(subject: Subject) -> Flaw | None:
    """Totals stay right over 70,000 ids (a script: 1,100), with a pig on the line throughout."""
    shot = subject.setting("many ids").shot(fps=5.0, position=0.5, pig_share=0.1)
    if subject.is_script:  # whose tracker gives no id to a glimpse
        ranks, lags = _PIGS_FOR_A_SCRIPT // _FILES, np.arange(_FILES) / _FILES
        return first_miscount(subject, [in_files(shot, [FORWARD] * _FILES, ranks, lags)])
    each = _GLIMPSES_IN_A_FRAME
    return first_miscount(subject, (relay(f"{ids:,} ids", shot, ids // each, each) for ids in _IDS))


def relay(name: str, shot: Shot, frame_count: int, glimpses: int = 0) -> Clip:
    """Pigs that take turns on the line, and in each frame `glimpses` of others, far from it."""
    reach = max(map(shot.out_of_view, (FORWARD, BACKWARD)))
    walker = shot.standing(-reach).to(JUST_OVER, speed=(speed := unhurried(shot, WALK)))
    path = walker.wait((_TURN_FRAMES + _HANDOVER_FRAMES) / shot.fps).to(reach, speed=speed)
    _, past = path.at(np.arange(0, path.end_s, 1 / shot.fps))
    pigs = frame_count // _TURN_FRAMES
    pig, age = np.divmod(np.arange(pigs * len(past)), len(past))
    frame = pig * _TURN_FRAMES + age
    way = np.where((pig + 1) % _BACKWARD_EVERY, FORWARD, BACKWARD)
    lane = np.take(_LANES, pig, mode="wrap") * min(1, shot.half_line / 2)
    walking = frame, pig, lane, way * past[age], way

    glimpse = np.arange(glimpses * frame.max())
    glimpse_frame, place = np.divmod(glimpse, max(glimpses, 1))
    # They stand in two files, each beside a wall and well before the line.
    side, ahead = np.where(place % 2, 1, -1), -1.5 - 1.1 * (place // 2)
    facing = np.full(len(glimpse), FORWARD)
    glimpsed = glimpse_frame, pigs + glimpse, side * 0.8 * shot.half_line, ahead, facing

    rows = [np.concatenate(pair) for pair in zip(walking, glimpsed, strict=True)]
    order = np.argsort(rows[0], kind="stable")
    frames = Frames.steady(shot.fps, np.bincount(rows[0]))
    return shot.film_rows(name, frames, *(column[order] for column in rows[1:]))


CHECKS = (long_run, many_ids)
