"""What the constants are fitted on: random worlds in several forms, and scenes to get right."""

import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fitting.queues import queues
from pigsim.counting.counters.ledger.counter import LedgerCounter
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Detections, Frames, Tracks
from pigsim.counting.trackers.bytetrack import ByteTrack
from pigsim.counting.trackers.corridor import CorridorTracker
from pigsim.harness.checks.catalogue import CHECKS
from pigsim.harness.checks.check import Subject
from pigsim.harness.scoring.score import score_events, score_totals
from pigsim.sim.casting import mean_length_m
from pigsim.sim.fault_settings import Faults
from pigsim.sim.faults import apply_faults
from pigsim.sim.random_worlds import random_world
from pigsim.sim.simulate import simulate
from pigsim.sim.truth import Truth, true_crossings

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from ledger_scenes import KINDS

FIRST_SEED = 100_000  # lower ones are left to judge the result
CHECK_SEEDS = 3
FAULTS = Faults(
    switches=0.3, swaps=0.15, fragments=0.3, gaps=0.3, duplicates=0.2, jumps=0.2, at_line_share=0.5
)
# Each form's weight in the loss.
WEIGHTS = {
    "as it is": 1.0,
    "slower camera": 0.4,
    "slower camera, perfect boxes": 0.8,
    "slower camera, perfect tracks": 2.0,
    "perfect tracks": 10.0,
    "perfect tracks, 1 fps": 2.0,
    "queue": 0.3,
    "crush": 0.5,
    "crush, perfect tracks": 5.0,
    "bytetrack": 0.3,
    "faulty tracks": 1.0,
    "doors": 0.5,
    "scene": 1.0,
}
STEPS = (0.4, 0.5, 0.6, 0.7, 0.8)  # lengths that the herd goes between a slower camera's frames
LEAST_FPS = 1.7
HOPELESS = 4  # miscounts in a clip, at which one more counts half


class Exercise(NamedTuple):
    form: str
    observed: Detections | Tracks
    truth: Truth
    gate: Gate
    perfect: Tracks | None = None  # where the doubts are to learn from its miscounts

    @property
    def needs_tracker(self):
        return not isinstance(self.observed, Tracks)

    def tracks(self, constants):
        if not self.needs_tracker:
            return self.observed
        return CorridorTracker(self.gate, constants=constants).advance(self.observed)

    def miscounts(self, constants):
        """Totals matter most, but single events are wrong more often, and so say more."""
        crossings = LedgerCounter(self.gate, constants=constants).count(self.tracks(constants))
        if self.form == "scene":
            return min(score_totals(self.truth, crossings.forward, crossings.backward).errors, 2)
        score = score_events(self.truth, crossings)
        return HOPELESS * math.log1p((score.errors + score.missed + score.extra) / 2 / HOPELESS)


def scenes():
    for kind in KINDS.values():
        for observed, totals, gate in kind():
            yield Exercise("scene", observed, Truth.of_tally(*totals, 0, 1), gate)
    for seed in range(FIRST_SEED, FIRST_SEED + CHECK_SEEDS):
        subject = Subject("ledger", LedgerCounter, seed)
        for check in CHECKS["faulty"]:
            for clip in check.scenes(subject.setting(check.name)) if check.scenes else ():
                yield Exercise("scene", clip.observed, clip.truth, clip.gate)


def worlds(count, first=FIRST_SEED):
    for number in range(first, first + count):
        world = random_world(number)
        length_m = mean_length_m(world.herd)
        yield from _forms_of(simulate(world, number), number, world.herd.speed_m_s / length_m)
        for clip in queues(world, number):
            yield Exercise("queue", clip.observed, clip.truth, clip.gate, clip.perfect)


def worlds_for_doubts(count, first):
    for number in range(first, first + count):
        clip = simulate(random_world(number), number)
        yield Exercise("as it is", clip.observed, clip.truth, clip.gate, clip.perfect)
        if number % 4 == 0 and len(clip.truth.time_s):
            boxes = clip.observed if number % 8 else clip.perfect.as_detections()
            seen = _with_blind_spell(boxes, clip, np.random.default_rng(number))
            yield Exercise("blind spell", seen, clip.truth, clip.gate, clip.perfect)
        if number % 10 == 3:
            tracks = apply_faults(clip.perfect, clip.gate, FAULTS, number)[0]
            yield Exercise("faulty tracks", tracks, clip.truth, clip.gate, clip.perfect)
        if number % 10 == 1:
            seen = _then_flickers(clip.observed, clip.gate.fps, np.random.default_rng(number))
            yield Exercise("flickers", seen, clip.truth, clip.gate, clip.perfect)


def _then_flickers(boxes, fps, random):
    """An empty corridor follows for a minute, in which boxes like the pigs' flash up at random."""
    sizes = random.poisson(random.uniform(0.3, 3) / fps, round(60 * fps))
    rows = np.r_[: len(boxes), random.integers(len(boxes), size=sizes.sum())]
    idle, last = Frames.steady(fps, sizes), boxes.frames
    frames = Frames(
        np.r_[last.index, last.index[-1] + 1 + idle.index],
        np.r_[last.time_s, last.time_s[-1] + 1 / fps + idle.time_s],
        np.r_[last.first_row[:-1], len(boxes) + idle.first_row],
    )
    return Detections(frames, boxes.xyxy_px[rows], boxes.score[rows])


def _with_blind_spell(boxes, clip, random):
    """A lane, or one side of it, goes unseen for some seconds about a crossing, as in glare."""
    gate, sides_px = clip.gate, boxes.xyxy_px[:, 2:] - boxes.xyxy_px[:, :2]
    length_px = np.median(sides_px.max(axis=1))
    places = (boxes.xyxy_px[:, :2] + sides_px / 2 - gate.start_px) / length_px
    across, along = places @ gate.normal, places @ gate.tangent
    off_s = boxes.frames.time_s[boxes.frames.position_of_rows()] - random.choice(clip.truth.time_s)
    lane = along[np.argmin(abs(off_s) + abs(across))]
    is_blind = (abs(off_s) < random.uniform(1, 4)) & (abs(along - lane) < random.uniform(0.3, 2))
    return boxes.keeping_rows(~is_blind | (random.choice((-1, 1)) * across > random.uniform(0, 2)))


def _forms_of(clip, number, lengths_a_second):
    observed, perfect, truth, gate = clip.observed, clip.perfect, clip.truth, clip.gate
    yield Exercise("as it is", observed, truth, gate, perfect)
    for turn in range(2):
        fps = max(lengths_a_second / STEPS[(number + 2 * turn) % len(STEPS)], LEAST_FPS)
        yield from _slower(clip, max(int(gate.fps / fps), 1), turn)
    if number % 4 == 0:
        yield Exercise("perfect tracks", perfect, truth, gate)
    if number % 2 and lengths_a_second < 2:
        slow = Gate.across(gate.frame_size_px, 1, gate.line_px)
        kept = perfect.keeping_frames(perfect.frames.index % round(gate.fps) == 0)
        yield Exercise("perfect tracks, 1 fps", kept, true_crossings(slow, kept), slow)
    if number % 8 == 3 and (np.diff(perfect.frames.index) == 1).all():
        crush = _folded(perfect)
        crush_truth = true_crossings(gate, crush)
        yield Exercise("crush, perfect tracks", crush, crush_truth, gate)
        yield Exercise("crush", _folded(observed), crush_truth, gate)
    if number % 8 == 1:
        yield Exercise("bytetrack", ByteTrack(gate).advance(observed), truth, gate)
    if number % 8 == 2:
        yield Exercise("faulty tracks", apply_faults(perfect, gate, FAULTS, number)[0], truth, gate)
    if number % 8 == 4:  # the view ends inside the picture
        width, height = gate.frame_size_px
        shift = np.array([width, height] * 2) / 2
        framed = Gate.across((2 * width, 2 * height), gate.fps, gate.line_px + shift)
        yield Exercise("doors", replace(observed, xyxy_px=observed.xyxy_px + shift), truth, framed)


def _slower(clip, every, turn):
    """Every nth frame, at a line of its own, so that other pigs are the hard ones."""
    gate = clip.gate
    behind_px, ahead_px = gate.room_px()
    shift = np.tile(gate.normal, 2) * (ahead_px - behind_px) * (turn + 1) / 2
    gate = Gate.across(gate.frame_size_px, gate.fps / every, gate.line_px + shift)
    truth = true_crossings(gate, clip.perfect, clip.bodies, clip.visibility)
    kept = clip.observed.frames.index % every == turn % every
    observed, perfect = clip.observed.keeping_frames(kept), clip.perfect.keeping_frames(kept)
    yield Exercise("slower camera", observed, truth, gate, perfect)
    yield Exercise("slower camera, perfect boxes", perfect.as_detections(), truth, gate)
    if turn == 0:
        tracked_truth = true_crossings(gate, perfect)
        yield Exercise("slower camera, perfect tracks", perfect, tracked_truth, gate)


def _folded(boxes):
    """A table's second half laid over its first, so that pigs overlap as no solid bodies do."""
    half = len(boxes.frames) // 2
    boxes = boxes.between(0, 2 * half)
    frame = boxes.frames.position_of_rows()
    order = np.argsort(frame % half, kind="stable")
    sizes = np.bincount(frame % half, minlength=half)
    frames = Frames.of_sizes(boxes.frames.index[:half], boxes.frames.time_s[:half], sizes)
    if isinstance(boxes, Detections):
        return Detections(frames, boxes.xyxy_px[order], boxes.score[order])
    track_id = 2 * boxes.track_id + frame // half
    return Tracks(frames, boxes.xyxy_px[order], boxes.score[order], track_id[order])
