"""The search: small scenes first, and faults only if perfect tracks show nothing."""

from collections.abc import Callable, Sequence
from random import Random

from pigsim.harness.falsifying.attempt import Attempt, Way, attempt
from pigsim.harness.falsifying.scripts import TrackQuality, random_scenario
from pigsim.harness.falsifying.shrinking import shrink
from pigsim.harness.trials.trial import Contender

_MOST_PIGS = 24
_SCENES_FOR_EACH_PIG_MORE = 20
# A counter that misses crossings often adds some too, and that takes only a little longer to see.
_SCENES_AFTER_A_FIND = 20
_WAYS: tuple[Way, ...] = ("failure", "missed", "extra")


def search(
    contender: Contender,
    qualities: Sequence[TrackQuality],
    scenes: int,
    seed: int,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[dict[Way, Attempt], int]:
    """A shrunk scene for each way of going wrong that was seen, and the scenes counted."""
    first: dict[Way, Attempt] = {}
    counted = 0
    for level, tracks in enumerate(qualities):
        last = scenes
        for number in range(scenes):
            draw = Random(f"{seed}/{tracks}/{number}")
            most_pigs = min(1 + number // _SCENES_FOR_EACH_PIG_MORE, _MOST_PIGS)
            tried = attempt(random_scenario(draw, tracks, most_pigs), seed + number, contender)
            if tried is not None:
                counted += 1
                for way in tried.ways:
                    first.setdefault(way, tried)
                    last = min(last, number + _SCENES_AFTER_A_FIND)
            if progress is not None:
                progress(level * scenes + number + 1, len(qualities) * scenes)
            if number == last or "failure" in first or len(first) == 2:
                break
        if first:
            break
    return {way: shrink(first[way], way, contender) for way in _WAYS if way in first}, counted
