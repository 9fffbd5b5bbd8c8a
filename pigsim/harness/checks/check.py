"""What a check is, and the common kind: scenes that must all be counted right."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, NamedTuple

from pigsim.counting.errors import InputError
from pigsim.counting.stages import CounterFactory
from pigsim.counting.supports import ANYTHING, Supports, supports_of
from pigsim.counting.tables import BACKWARD, FORWARD
from pigsim.harness.checks.scenes import Shot
from pigsim.harness.trials.verdict import judge
from pigsim.sim.clip import Clip

WAYS = {"forward": FORWARD, "backward": BACKWARD}
# A script is a hundred times slower than a class, so it is spared a check's later scenes.
_FRAMES_FOR_A_SCRIPT = 2_000


@dataclass(frozen=True)
class Setting:
    """What scenes are made for: a counter's declarations, and a source of variety."""

    supports: Supports
    random: random.Random
    is_script: bool = False

    def shot(self, **changes: Any) -> Shot:
        return Shot(**changes).fitted(self.supports)


@dataclass(frozen=True)
class Subject:
    """A counter under test."""

    name: str
    make_counter: CounterFactory
    seed: int = 0
    is_script: bool = False  # it tracks for itself, and is run once for each whole clip
    shared: dict[str, Any] = field(default_factory=dict)  # work that serves more than one check

    @property
    def supports(self) -> Supports:
        return supports_of(self.make_counter)

    def setting(self, label: str) -> Setting:
        return Setting(self.supports, random.Random(f"{self.seed}/{label}"), self.is_script)

    def require_given_ids(self) -> None:
        if self.is_script:
            raise NotApplicable("a script makes its own ids")

    def require_running_totals(self) -> None:
        if self.supports.totals_only:
            raise NotApplicable("it gives only final totals, for a whole clip at a time")


class Flaw(NamedTuple):
    """What a check found wrong, and in which clip."""

    message: str
    clip: Clip | None = None
    is_failure: bool = False  # the counter raised, hung or returned nonsense


class NotApplicable(Exception):
    """The check cannot judge this counter, for the reason given."""


@dataclass(frozen=True)
class Check:
    name: str
    summary: str
    run: Callable[[Subject], Flaw | None]
    scenes: Callable[[Setting], Iterable[Clip]] | None = None


def check(run: Callable[[Subject], Flaw | None]) -> Check:
    """A check that is named for a function, and summed up by its docstring."""
    return Check(run.__name__.strip("_").replace("_", "-"), str(run.__doc__).splitlines()[0], run)


def scene_check(
    unless_declared: str | None = None, *, needs_ids: bool = False
) -> Callable[[Callable[[Setting], Iterable[Clip]]], Check]:
    """A check of the scenes that a function yields, skipped if they vary what is declared."""

    def decorate(scenes: Callable[[Setting], Iterable[Clip]]) -> Check:
        @wraps(scenes)
        def run(subject: Subject) -> Flaw | None:
            key = unless_declared
            if key and getattr(subject.supports, key) != getattr(ANYTHING, key):
                raise NotApplicable(f"it declares {key}")
            if needs_ids:
                subject.require_given_ids()
            return first_miscount(subject, scenes(subject.setting(scenes.__name__)))

        named = check(run)
        return Check(named.name, named.summary, run, scenes)

    return decorate


def first_miscount(subject: Subject, clips: Iterable[Clip]) -> Flaw | None:
    verdicts, frames = [], 0
    for clip in clips:
        try:
            verdict = judge(clip, subject.make_counter)
        except InputError as refusal:
            return Flaw(f"{clip.name}: refused: {refusal}", clip)
        if verdict.outcome.failure is not None:
            return Flaw(f"{clip.name}: {verdict}", clip, is_failure=True)
        verdicts.append(verdict)
        frames += len(clip.observed.frames)
        if subject.is_script and frames >= _FRAMES_FOR_A_SCRIPT:
            break
    wrong = [verdict for verdict in verdicts if not verdict.is_right]
    if not wrong:
        return None
    share = f" ({len(wrong)} of {len(verdicts)} scenes wrong)" if len(verdicts) > 1 else ""
    return Flaw(f"{wrong[0].clip.name}: {wrong[0]}{share}", wrong[0].clip)
