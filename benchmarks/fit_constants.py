"""Fits the constants of `corridor` and `ledger`, and writes them into counting/constants.toml.

    python benchmarks/fit_constants.py [--generations 200] [--step 0.25] [--seed 0]

CMA-ES starts from the numbers in that file. It lowers the miscounts on simulated clips, while every
scene of `pigsim verify` and of tests/ledger_scenes.py must stay right. No real log takes part, nor
any seed below 100,000, so those are left to judge the result.
"""

import argparse
import math
import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from cmaes import SepCMA
from scipy.special import expit, logit

from pigsim.counting.constants import FILE, constants_of
from pigsim.counting.counters.ledger.counter import LedgerCounter
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Detections, Frames, Tracks
from pigsim.counting.trackers.bytetrack import ByteTrack
from pigsim.counting.trackers.corridor import CorridorTracker
from pigsim.harness.checks.catalogue import CHECKS
from pigsim.harness.checks.check import Subject
from pigsim.harness.scoring.score import score_totals
from pigsim.inputs.trials import load_sources
from pigsim.sim.fault_settings import Faults
from pigsim.sim.faults import apply_faults
from pigsim.sim.plans import body_width_m
from pigsim.sim.random_worlds import random_world
from pigsim.sim.simulate import simulate
from pigsim.sim.truth import Truth, true_crossings

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from ledger_scenes import KINDS

FIRST_SEED = 100_000
SUITES = ("development", "hard", "paper")  # one clip of these for every twelve random worlds
FAULTS = Faults(
    switches=0.3, swaps=0.15, fragments=0.3, gaps=0.3, duplicates=0.2, jumps=0.2, at_line_share=0.5
)
POPULATION = 32
BOXES_A_CANDIDATE = 150_000
BOXES_A_CLIP = 1_000  # what starting and scoring a clip takes, as boxes
PERFECT_WEIGHT = 5  # of a clip of perfect tracks
SCENE_WEIGHT = 0.06  # of the loss over all clips, for each scene that is wrong
WATCHED_GENERATIONS = 25  # how long a scene that went wrong is tried on every candidate
PULL = 0.006  # towards the start, so that a constant which makes no difference does not wander


class Exercise(NamedTuple):
    observed: Detections | Tracks
    truth: Truth
    gate: Gate
    weight: float = 1.0

    def errors(self, constants):
        tracks = self.observed
        if not isinstance(tracks, Tracks):
            tracks = CorridorTracker(self.gate, constants=constants).advance(tracks)
        crossings = LedgerCounter(self.gate, constants=constants).count(tracks)
        return score_totals(self.truth, crossings.forward, crossings.backward).errors

    def loss(self, constants):
        """The logarithm keeps a few hopeless clips from outweighing many that could be exact."""
        return self.weight * math.log1p(self.errors(constants))


def scenes():
    for kind in KINDS.values():
        for observed, totals, gate in kind():
            yield Exercise(observed, Truth.of_tally(*totals, 0, 1), gate)
    for seed in range(FIRST_SEED, FIRST_SEED + 2):
        subject = Subject("ledger", LedgerCounter, seed)
        for check in CHECKS["faulty"]:
            for clip in check.scenes(subject.setting(check.name)) if check.scenes else ():
                yield Exercise(clip.observed, clip.truth, clip.gate)


def thinned(clip, every):
    """The detections, perfect tracks and gate of a slower camera."""
    frames = clip.observed.frames
    kept = frames.index % every == 0
    gate = replace(clip.gate, fps=clip.gate.fps / every)
    return clip.observed.keeping_frames(kept), clip.perfect.keeping_frames(kept), gate


def folded(boxes):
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


def exercises_of(clip, number, least_fps):
    """A clip as it is, under a slower camera, and now and then in another form."""
    observed, perfect, truth, gate = clip.observed, clip.perfect, clip.truth, clip.gate
    yield Exercise(observed, truth, gate)
    fewer, fewer_perfect, slower = thinned(clip, max(int(gate.fps / least_fps), 1))
    if slower != gate:
        fewer_truth = true_crossings(slower, fewer_perfect)
        yield Exercise(fewer, fewer_truth, slower, 0.4)
        yield Exercise(fewer_perfect.as_detections(), fewer_truth, slower, 0.8)
        if number % 4 == 0:
            yield Exercise(fewer_perfect, fewer_truth, slower, 2)
    if number % 2 == 0:
        yield Exercise(perfect, truth, gate, PERFECT_WEIGHT)
    if number % 4 == 3 and (np.diff(perfect.frames.index) == 1).all():
        crush = folded(perfect)
        crush_truth = true_crossings(gate, crush)
        yield Exercise(crush, crush_truth, gate, PERFECT_WEIGHT)
        yield Exercise(folded(observed), crush_truth, gate, 0.6)
    if number % 8 == 1:
        yield Exercise(ByteTrack(gate).advance(observed), truth, gate, 0.3)
    if number % 8 == 2:
        yield Exercise(apply_faults(perfect, gate, FAULTS, number)[0], truth, gate)
    if number % 8 == 4:  # the view ends at doors inside the picture
        width, height = gate.frame_size_px
        shift = np.array([width, height] * 2) / 2
        framed = Gate.across((2 * width, 2 * height), gate.fps, gate.line_px + shift)
        yield Exercise(replace(observed, xyxy_px=observed.xyxy_px + shift), truth, framed, 0.5)


def least_fps(world, number):
    """A frame rate at which the herd goes from half to nine tenths of a length between frames."""
    lengths_a_second = world.herd.speed_m_s / (
        world.herd.length_widths * body_width_m(world.herd.weight_kg)
    )
    return max(lengths_a_second / (0.5, 0.6, 0.7, 0.8, 0.9)[number % 5], 1.8)


def exercises(worlds):
    named = load_sources(SUITES)
    for number in range(FIRST_SEED, FIRST_SEED + worlds):
        world = random_world(number)
        yield from exercises_of(simulate(world, number), number, least_fps(world, number))
        if number % 12 == 0:
            world = named[number // 12 % len(named)]
            yield from exercises_of(simulate(world, number), number // 12, least_fps(world, number))


class Numbers:
    """The file's numbers, and their variation by a vector of logarithms or log odds."""

    def __init__(self, text):
        self.text, self.sections = text, msgspec.toml.decode(text)
        named = [item for section in self.sections.values() for item in section.items()]
        self.start = np.array([value for _, value in named])
        self.is_share = np.array([name.endswith("share") for name, _ in named])

    def moved(self, vector):
        """The file's text with each number moved, and rounded to three figures."""
        shares = np.minimum(expit(logit(self.start) + vector), 0.999)
        values = iter(np.where(self.is_share, shares, self.start * np.exp(vector)))
        return re.sub(
            r"(?m)^(\w+) = \S+", lambda m: f"{m[1]} = {float(f'{next(values):.3g}')}", self.text
        )

    def constants(self, vector):
        return constants_of(msgspec.toml.decode(self.moved(vector)))


def search(numbers, clips, scenes, generations, step, seed):
    """The vectors that each generation ends with."""
    generator, start = np.random.default_rng(seed), np.zeros(len(numbers.start))
    optimiser = SepCMA(start, step, population_size=POPULATION, seed=seed)
    shipped = numbers.constants(start)
    usual = np.array([clip.loss(shipped) for clip in clips])
    total, boxes = usual.sum(), np.array([len(clip.observed) + BOXES_A_CLIP for clip in clips])
    variance, watched_until = 0.1 * usual, np.zeros(len(scenes))
    perfect = np.flatnonzero([clip.weight == PERFECT_WEIGHT for clip in clips])
    for generation in range(generations):
        if generation % 4 == 0:
            latest = numbers.constants(optimiser.mean)
            wrong = wrong_among(scenes, latest)
            watched_until[wrong] = generation + WATCHED_GENERATIONS
        if generation % 12 == 6:  # errors on perfect tracks are too rare to be met by chance
            variance[perfect[wrong_among([clips[at] for at in perfect], latest)]] = (
                PERFECT_WEIGHT**2
            )
        # Clips that tell candidates apart cheaply are drawn more often, and count for less.
        chance = np.sqrt((variance + 0.04 * usual.mean()) / boxes)
        chance = np.minimum(chance * BOXES_A_CANDIDATE / (chance @ boxes), 1)
        (drawn,) = np.nonzero(generator.random(len(clips)) < chance)
        vectors = np.array([optimiser.ask() for _ in range(POPULATION // 2)])
        vectors = np.vstack((vectors, 2 * optimiser.mean - vectors))  # in pairs, for less noise
        candidates = [numbers.constants(vector) for vector in vectors]
        losses = np.array([[clips[at].loss(each) for each in candidates] for at in drawn])
        variance[drawn] = (variance[drawn] + losses.var(axis=1)) / 2
        loss = (1 / chance[drawn]) @ losses / total + PULL * (vectors**2).sum(axis=1)
        watched = [scenes[at] for at in np.flatnonzero(watched_until > generation)]
        loss += [SCENE_WEIGHT * len(wrong_among(watched, each)) for each in candidates]
        optimiser.tell(list(zip(vectors, loss, strict=True)))
        print(
            f"generation {generation + 1}: loss {loss.mean():.2f}, {len(wrong)} scenes wrong",
            flush=True,
        )
        yield optimiser.mean.copy()


def wrong_among(scenes, constants):
    return [at for at, scene in enumerate(scenes) if scene.errors(constants)]


def best_of(numbers, vectors, clips, scenes):
    """Of the start and some averages of late generations, the best that has every scene right."""
    spans = [vectors[-max(len(vectors) // part, 1) :] for part in (2, 3, 5, 10, 30)]
    ranked = []
    for vector in (0 * vectors[0], *(np.mean(span, axis=0) for span in spans)):
        constants = numbers.constants(vector)
        wrong, loss = len(wrong_among(scenes, constants)), sum(c.loss(constants) for c in clips)
        print(f"loss {loss:.1f}, {wrong} scenes wrong", flush=True)
        ranked.append((wrong, loss, vector))
    return min(ranked, key=lambda entry: entry[:2])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--worlds", type=int, default=1200)
    parser.add_argument("--generations", type=int, default=200)
    parser.add_argument("--step", type=float, default=0.25, help="the first, in logarithms")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    numbers, clips, held = (
        Numbers(FILE.read_text()),
        list(exercises(options.worlds)),
        list(scenes()),
    )
    vectors = list(search(numbers, clips, held, options.generations, options.step, options.seed))
    wrong, _, vector = best_of(numbers, vectors, clips, held)
    if wrong:
        sys.exit(f"{wrong} scenes are still wrong, so nothing was written. Run more generations.")
    FILE.write_text(numbers.moved(vector))


if __name__ == "__main__":
    main()
