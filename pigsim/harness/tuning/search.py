"""A seeded evolutionary search, from the shipped settings outward.

Each generation varies and crosses the best candidates so far. They race: all count a few clips,
and only the better ones go on to count the rest.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from pigsim.harness.tuning.ranges import Choice, Range


class Knob(NamedTuple):
    """A setting of the "tracker" or the "counter"."""

    role: str
    name: str


# The settings that differ from the shipped ones, in the order of the space's knobs.
Candidate = tuple[tuple[Knob, Any], ...]
SHIPPED: Candidate = ()

# Each candidate's loss, summed over the clips at some positions; infinite if it failed on one.
Judge = Callable[[Sequence[Candidate], Sequence[int]], Sequence[float]]

_GENERATION = 12
_HEATS = ((1 / 8, 5), (3 / 8, 2))  # the share of the clips counted so far, and how many go on
_FEWEST_CLIPS = 8  # fewer cannot tell candidates apart
_PARENTS = 5
_EXPLORING_SHARE = 0.25  # of the budget, spent first on far-flung candidates
_COST_OF_A_CHANGE = 1e-3  # so that a setting which makes no difference stays as shipped
_MOST_REPEATS = 500  # a space that gives nothing new in this many tries is used up


@dataclass(frozen=True)
class Space:
    ranges: Mapping[Knob, Range]
    shipped: Mapping[Knob, Any]  # where it is known

    def candidate(self, values: Mapping[Knob, Any]) -> Candidate:
        return tuple(
            (knob, values[knob])
            for knob in self.ranges
            if knob in values and values[knob] != self.shipped.get(knob, ...)
        )


class SearchResult(NamedTuple):
    best: Candidate
    tried: int  # fewer than the budget if the space was used up


def search(
    space: Space, judge: Judge, clips: int, budget: int, seed: int, spent: Callable[[int], None]
) -> SearchResult:
    """The best of the shipped settings and up to `budget` others. `spent` is told how many."""
    random = Random(seed)
    finished = [(judge([SHIPPED], range(clips))[0], SHIPPED)]
    seen = [SHIPPED]
    while (tried := len(seen) - 1) < budget:
        parents = Choice(tuple(candidate for _, candidate in finished[:_PARENTS]))
        offspring = _offspring(space, parents, tried < _EXPLORING_SHARE * budget, random)
        generation = _unseen(offspring, seen, min(_GENERATION, budget - tried))
        if not generation:
            break
        seen += generation
        # Each generation starts at another clip, so that no few clips decide every first heat.
        first = int(random.random() * clips)
        finished += _race(generation, judge, [*range(first, clips), *range(first)])
        finished.sort(key=lambda entry: entry[0])
        spent(len(seen) - 1)
    return SearchResult(finished[0][1], len(seen) - 1)


def _race(field: list[Candidate], judge: Judge, order: list[int]) -> list[tuple[float, Candidate]]:
    standing = [(_COST_OF_A_CHANGE * len(candidate), candidate) for candidate in field]
    done = 0
    for share, going_on in (*_HEATS, (1, len(field))):
        until = min(max(math.ceil(share * len(order)), _FEWEST_CLIPS), len(order))
        if until > done:
            losses = judge([candidate for _, candidate in standing], order[done:until])
            standing = [
                (old + new, each) for (old, each), new in zip(standing, losses, strict=True)
            ]
            standing.sort(key=lambda entry: entry[0])
            standing, done = standing if until == len(order) else standing[:going_on], until
    return standing


def _unseen(offspring: Iterator[Candidate], seen: list[Candidate], wanted: int) -> list[Candidate]:
    found: list[Candidate] = []
    for _, candidate in zip(range(_MOST_REPEATS), offspring, strict=False):
        if candidate not in found and candidate not in seen:
            found.append(candidate)
            if len(found) == wanted:
                break
    return found


def _offspring(
    space: Space, parents: Choice, exploring: bool, random: Random
) -> Iterator[Candidate]:
    knobs = Choice(tuple(space.ranges))
    roles = Choice(tuple(dict.fromkeys(knob.role for knob in space.ranges)))
    while True:
        parent = parents.extremes[0] if random.random() < 0.6 else parents.draw(random)
        values = dict(parent)
        if exploring or random.random() < 0.15:
            # One stage at a time, or a good counter would be lost behind a bad tracker.
            role = roles.draw(random)
            for knob, span in space.ranges.items():
                if knob.role == role and random.random() < 0.7:
                    values[knob] = span.draw(random)
        elif random.random() < 0.2:
            swapped = [knob for knob in space.ranges if _coin(random)]
            values = {knob: value for knob, value in parent if knob not in swapped}
            values |= {knob: value for knob, value in parents.draw(random) if knob in swapped}
        else:
            _vary(space, values, knobs.draw(random), random)
            while random.random() < 0.6:
                _vary(space, values, knobs.draw(random), random)
        yield space.candidate(values)


def _vary(space: Space, values: dict[Knob, Any], knob: Knob, random: Random) -> None:
    span, luck = space.ranges[knob], random.random()
    if luck < 0.1 and knob in values:
        del values[knob]
    elif luck < 0.25:
        values[knob] = span.draw(random)
    else:
        reach = 0.12 if _coin(random) else 0.35
        values[knob] = span.near(values.get(knob, space.shipped.get(knob)), reach, random)


def _coin(random: Random) -> bool:
    return random.random() < 0.5
