"""Hypothesis strategies for scenarios, tracks and faults, and an assertion to go with them.

@given(strategies.clips())
def test_counts(clip):
    strategies.assert_counts(MyCounter, clip)

A strategy that takes `counter` keeps to what that counter declares that it supports.
"""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

from hypothesis import reject
from hypothesis import strategies as st

from pigsim.counting.gate import Gate
from pigsim.counting.registry import DEFAULT_TRACKER
from pigsim.counting.supports import ANYTHING, Supports, supports_of
from pigsim.harness.checks.fault_checks import spoiled
from pigsim.harness.checks.generated import random_scene, random_shot
from pigsim.harness.falsifying.attempt import plausible_clip
from pigsim.harness.falsifying.scripts import TrackQuality, random_fault, random_scenario
from pigsim.harness.falsifying.story import fault_story, story
from pigsim.harness.trials.fitting import fitted
from pigsim.harness.trials.verdict import judge
from pigsim.inputs.stages import StageName, counter_factory, stage_name
from pigsim.inputs.trials import make_contender
from pigsim.sim.clip import Clip
from pigsim.sim.fault_settings import Fault
from pigsim.sim.scenario import Scenario

__all__ = ["assert_counts", "clips", "faults", "gates", "scenarios", "tracks"]

_DRAWS = st.randoms(note_method_calls=False, use_true_random=False)
_SEEDS = st.integers(0, 2**32)


class _Shown(Clip):
    """A clip that Hypothesis prints as its story, and not as thousands of numbers."""

    def __repr__(self) -> str:
        return f"<Clip: {self.name}>"

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(repr(self))


def gates(counter: StageName | None = None) -> st.SearchStrategy[Gate]:
    """Lines of any angle and place, in pictures of any size and frame rate."""
    supports = _supports(counter)
    return _DRAWS.map(lambda draw: random_shot(draw, supports).gate)


def faults(pigs: Sequence[int] = (1,)) -> st.SearchStrategy[Fault]:
    """One fault of a real tracker, on one of `pigs` near the line."""
    return _DRAWS.map(lambda draw: random_fault(draw, pigs))


def scenarios(
    counter: StageName | None = None, *, tracks: TrackQuality = "perfect", max_pigs: int = 6
) -> st.SearchStrategy[Scenario]:
    """Scripted scenarios, whose counters get "perfect" or "faulty" tracks, or "detected" boxes."""
    supports = _supports(counter)
    return _DRAWS.map(lambda draw: fitted(random_scenario(draw, tracks, max_pigs), [supports]))


def clips(
    counter: StageName | None = None, *, tracks: TrackQuality = "perfect", max_pigs: int = 6
) -> st.SearchStrategy[Clip]:
    """Those scenarios, simulated: jostling bodies, with `gate`, `observed` and `truth`."""

    def simulated(scenario: Scenario, seed: int) -> Clip:
        clip = plausible_clip(scenario, seed)
        if clip is None:
            reject()
        return _Shown(**vars(replace(clip, name=" ".join(story(scenario)))))

    # Loading the kernels within the first draw would fail Hypothesis' health check on speed.
    plausible_clip(random_scenario(Random(0), tracks, 1), 0)
    return st.builds(simulated, scenarios(counter, tracks=tracks, max_pigs=max_pigs), _SEEDS)


def tracks(
    counter: StageName | None = None, *, max_pigs: int = 6, max_faults: int = 0
) -> st.SearchStrategy[Clip]:
    """Clips of exact paths under extreme cameras, lines and ids. `observed` holds the tracks."""
    supports = _supports(counter)

    def filmed(draw: Random) -> Clip:
        clip = random_scene(draw, supports, max_pigs)
        assert clip.perfect is not None
        pigs = sorted(set(clip.perfect.track_id.tolist())) or [1]
        chosen = [random_fault(draw, pigs) for _ in range(draw.randint(0, max_faults))]
        name = " ".join([f"{clip.name}.", *map(fault_story, chosen)])
        return _Shown(**vars(replace(spoiled(clip, *chosen) if chosen else clip, name=name)))

    filmed(Random(0))  # loads the kernels, as in `clips`
    return _DRAWS.map(filmed)


def assert_counts(counter: StageName, clip: Clip, tracker: StageName = DEFAULT_TRACKER) -> None:
    """Assert that a counter's totals are right. `tracker` runs if the clip holds detections."""
    __tracebackhide__ = True
    contender = make_contender(counter, tracker)
    verdict = judge(clip, contender.make_counter, contender.make_tracker)
    if not verdict.is_right:
        raise AssertionError(f"{stage_name(counter)}: {verdict}\n{clip.name}")


def _supports(counter: StageName | None) -> Supports:
    return ANYTHING if counter is None else supports_of(counter_factory(counter))
