"""Lowers a sum of miscounts, which has no gradient, by simultaneous perturbation.

Each clip that is drawn is counted twice, with the constants moved at random one way and then the
other. The difference says a little about each constant, and every clip gets moves of its own, so
the noise averages out over many thousands. The moves are large, so what is found still does well
with each constant a fifth off.
"""

from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from fitting.exercises import WEIGHTS
from pigsim.counting.constants import constants_of

MOVE = 0.2  # in logarithms
BOXES_A_STEP = 3_000_000
BOXES_A_CLIP = 1_000  # what starting and scoring a clip takes, as boxes
CHECK_EVERY = 4  # steps
HEAVIEST_SCENE = 500


class Stage(NamedTuple):
    sections: tuple[str, ...]  # whose constants move
    steps: int
    rate: float


class Space:
    """Constants as a vector: the logarithms of their ratios to a start, or for shares log odds."""

    def __init__(self, sections):
        self.dtype = constants_of(sections).dtype
        named = [(s, *item) for s, numbers in sections.items() for item in numbers.items()]
        self.sections, self.names, self.start = map(np.array, zip(*named, strict=True))
        self.is_share = np.char.endswith(self.names, "share")

    def constants(self, vector):
        shares = expit(logit(self.start) + vector)
        return np.where(self.is_share, shares, self.start * np.exp(vector)).view(self.dtype)

    def rounded(self, vector):
        numbers = self.constants(vector).view(float)
        return np.array([float(f"{number:.3g}") for number in numbers]).view(self.dtype)


def descend(space, vector, stage, exercises, generator, pool):
    """Yield the vector after each step. A scene that it gets wrong weighs more and more."""
    weights = np.array([WEIGHTS[each.form] for each in exercises])
    boxes = np.array([len(each.observed) + BOXES_A_CLIP for each in exercises])
    scenes = [at for at, each in enumerate(exercises) if each.form == "scene"]
    moves = MOVE * np.isin(space.sections, stage.sections)

    def losses(places, vectors):
        def loss(at, vector):
            return exercises[at].miscounts(space.constants(vector))

        return np.array(list(pool.map(loss, places, vectors)))

    unrest = losses(range(len(exercises)), [vector] * len(exercises))
    total = weights @ unrest
    for step in count():
        if step % CHECK_EVERY == 0:
            wrong = np.compress(losses(scenes, [vector] * len(scenes)), scenes)
            weights[scenes] = np.maximum(0.95 * weights[scenes], 1)
            weights[wrong], unrest[wrong] = np.minimum(3 * weights[wrong], HEAVIEST_SCENE), 1.0
            print(f"step {step}, from a loss of {total:.0f}: {len(wrong)} scenes wrong", flush=True)
        # Clips that tell constants apart cheaply are drawn more often, and count for less.
        draws = np.sqrt((weights**2 * unrest + 0.02) / boxes)
        draws *= BOXES_A_STEP / (draws @ boxes)
        drawn = np.repeat(np.arange(len(exercises)), generator.poisson(draws))
        ways = generator.choice([-1, 1], (len(drawn), len(vector))) * moves
        rises = losses(drawn, vector + ways) - losses(drawn, vector - ways)
        unrest[drawn] += (rises**2 - unrest[drawn]) / 5
        slope = (rises * weights[drawn] / draws[drawn]) @ ways / (2 * MOVE**2 * total)
        vector = vector - np.clip(stage.rate * slope, -MOVE / 2, MOVE / 2)
        yield vector
