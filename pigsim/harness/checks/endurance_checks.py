"""A long run of 100,000 short tracks, in which memory and time must level off."""

import time
from dataclasses import dataclass, field
from functools import lru_cache
from inspect import getattr_static
from typing import Any

import numpy as np

from pigsim.counting.errors import StageFailure
from pigsim.counting.tables import Frames, Tracks
from pigsim.harness.checks.check import Flaw, NotApplicable, Subject, check
from pigsim.harness.checks.footprint import footprint_bytes
from pigsim.harness.checks.scenes import Shot
from pigsim.sim.clip import Clip
from pigsim.sim.truth import true_crossings

TRACKS = 100_000

_NEW_IN_A_FRAME = 10
_SHORT_FRAMES, _LONG_FRAMES = 3, 16  # one track in ten is long, so that any method counts some
_LANES = 170
_PARTS = 20
_PAUSE_S = 3600  # between parts, so that a counter may take hours to forget a track
_NOISE_BYTES = 16_000
_NOISE_S = 20e-6  # a frame
_SLOWDOWN = 2.5


@dataclass
class _LongRun:
    is_program: bool = False
    frame_s: list[float] = field(default_factory=list)  # CPU time a frame, in each part
    size_bytes: list[int] = field(default_factory=list)  # after every second part
    failure: Flaw | None = None

    def memory_growth(self) -> Flaw | None:
        sizes = self.size_bytes
        if len(sizes) < 3:
            return None
        # The least of the late sizes and the most of the early: clearing out makes a sawtooth.
        early, late = max(sizes[: len(sizes) // 2]), min(sizes[-(len(sizes) // 3) :])
        if late - early <= _NOISE_BYTES + 0.1 * (early - sizes[0]):
            return None
        return Flaw(
            f"it held {early / 1e6:.2f} MB after {TRACKS // 2:,} tracks and "
            f"{sizes[-1] / 1e6:.2f} MB after {TRACKS:,}. Forget a track that is long gone"
        )

    def slowdown(self) -> Flaw | None:
        quarter = len(self.frame_s) // 4
        early, late = max(self.frame_s[1 : quarter + 1]), min(self.frame_s[-(quarter // 2) :])
        if late <= _SLOWDOWN * early + _NOISE_S:
            return None
        return Flaw(
            f"a frame took {early * 1e3:.2f} ms after {TRACKS // 4:,} tracks and "
            f"{late * 1e3:.2f} ms after {TRACKS:,}"
        )


@check
def bounded_memory(subject: Subject) -> Flaw | None:
    """Memory levels off over 100,000 short tracks."""
    run = _long_run(subject)
    if not (run.failure or run.size_bytes):
        raise NotApplicable("the program does not report state_bytes")
    return run.failure or run.memory_growth()


@check
def flat_time(subject: Subject) -> Flaw | None:
    """The time for a frame levels off over 100,000 short tracks."""
    run = _long_run(subject)
    if run.is_program and not run.failure:
        raise NotApplicable("a program's own CPU time is not measured")
    return run.failure or run.slowdown()


def _long_run(subject: Subject) -> _LongRun:
    subject.require_running_totals()
    if "long run" not in subject.shared:
        subject.shared["long run"] = _run(subject)
    return subject.shared["long run"]  # type: ignore[no-any-return]


def _run(subject: Subject) -> _LongRun:
    shot = subject.setting("long run").shot(fps=5.0, position=0.5, pig_share=0.04)
    tracks, run = _short_tracks(shot), _LongRun()
    frames = len(tracks.frames) // _PARTS
    try:
        counter = subject.make_counter(shot.gate)
        holder: Any = getattr(counter, "wrapped", counter)
        run.is_program = getattr_static(holder, "pigsim_kill", None) is not None
        for part in range(1, _PARTS + 1):
            piece, began_s = tracks.between((part - 1) * frames, part * frames), time.process_time()
            counter.advance(piece)
            counter.take_doubts()
            run.frame_s.append((time.process_time() - began_s) / frames)
            if part % 2 == 0:
                size = holder.state_bytes if run.is_program else footprint_bytes(holder)
                # A program may leave its size out of an answer, or out of all.
                run.size_bytes += run.size_bytes[-1:] if size is None else [size]
        counter.finish()
    except StageFailure as failure:
        given = tracks.between(0, (len(run.frame_s) + 1) * frames)
        clip = Clip("many short tracks", 0, shot.gate, true_crossings(shot.gate, given), given)
        run.failure = Flaw(f"{clip.name}: {failure}", clip, is_failure=True)
    return run


@lru_cache(maxsize=1)
def _short_tracks(shot: Shot) -> Tracks:
    number = np.arange(TRACKS)
    life = np.where(number % _NEW_IN_A_FRAME, _SHORT_FRAMES, _LONG_FRAMES)
    track = np.repeat(number, life)
    age = np.arange(len(track)) - np.repeat(life.cumsum() - life, life)
    frame = track // _NEW_IN_A_FRAME + age
    order = np.argsort(frame, kind="stable")
    track, age = track[order], age[order]
    lane = (track % _LANES / (_LANES - 1) - 0.5) * 1.9 * shot.half_line
    ahead = np.where(track % 7, 0.8, -0.8) * (age - (life[track] - 1) / 2)
    sizes = np.bincount(frame)
    position = np.arange(len(sizes))
    index = position + position // (len(sizes) // _PARTS) * round(_PAUSE_S * shot.fps)
    frames = Frames.of_sizes(index, index / shot.fps, sizes)
    return Tracks(frames, shot.boxes(lane, ahead)[1], np.ones(len(track)), track + 1)


CHECKS = (bounded_memory, flat_time)
