"""How a counter behaves as a piece of software, whatever it counts."""

import itertools
from collections.abc import Callable

from pigsim.counting.errors import InputError, StageFailure
from pigsim.counting.tables import Crossings, Tracks
from pigsim.harness.checks import truth_checks
from pigsim.harness.checks.check import Flaw, NotApplicable, Subject, check
from pigsim.harness.checks.symmetry_checks import plain_pigs, plain_scene
from pigsim.harness.explain.diagnosis import likely_slip
from pigsim.harness.trials.verdict import judge
from pigsim.sim.clip import Clip

_FRAMES_IN_A_TURN = 3


@check
def deterministic(subject: Subject) -> Flaw | None:
    """The same tracks give the same events, at the same moments, every time."""
    assert truth_checks.herd.scenes is not None
    clip = next(iter(truth_checks.herd.scenes(subject.setting("deterministic"))))
    return _differing(
        clip,
        lambda: [_alone(subject, clip) for _ in range(3)],
        "a fresh counter gave other events than the one before it",
    )


@check
def independent(subject: Subject) -> Flaw | None:
    """Two counters that are alive at once do not affect each other."""
    subject.require_running_totals()
    setting = subject.setting("independent")
    clip = plain_scene("two cameras with the same ids", setting.shot())
    shot = setting.shot(position=0.6)
    other = shot.film("", *reversed(plain_pigs(shot)))

    def alone_and_in_turns() -> list[Crossings]:
        alone = _alone(subject, clip)
        first, second = subject.make_counter(clip.gate), subject.make_counter(other.gate)
        settled = []
        for start in range(0, len(clip.observed.frames), _FRAMES_IN_A_TURN):
            second.advance(_tracks(other).between(start, start + _FRAMES_IN_A_TURN))
            settled.append(first.advance(_tracks(clip).between(start, start + _FRAMES_IN_A_TURN)))
        second.finish()
        return [alone, Crossings.joined([*settled, first.finish()])]

    return _differing(clip, alone_and_in_turns, "another counter's input changed its events")


@check
def in_time(subject: Subject) -> Flaw | None:
    """Each count comes within a second of the pig's passage, plus the declared delay."""
    subject.require_running_totals()
    delay_s = subject.supports.delay_s
    if delay_s is None or subject.supports.counts == "net":
        raise NotApplicable("it declares no delay_s" if delay_s is None else "it counts net only")
    shot = subject.setting("in time").shot()
    pigs = plain_pigs(shot)
    until_s = max(pig.end_s for pig in pigs) + min(delay_s, 600) + 10
    clip = shot.film("a plain scene, and then an empty corridor", *pigs, until_s=until_s)
    verdict = judge(clip, subject.make_counter)
    if not verdict.is_right:
        return Flaw(f"{clip.name}: {verdict}", clip, verdict.outcome.failure is not None)
    if late := verdict.score.extra:
        return Flaw(f"{clip.name}: {late} counts came later than delay_s={delay_s:g}", clip)
    return None


def hint_for(subject: Subject) -> str | None:
    """The slip that a counter's totals for a plain scene point to, if any."""
    clip = plain_scene("", subject.setting("hint").shot())
    try:
        outcome = judge(clip, subject.make_counter).outcome
    except InputError:
        return None
    return None if outcome.failure else likely_slip(subject.name, outcome.score)


def _tracks(clip: Clip) -> Tracks:
    assert isinstance(clip.observed, Tracks)
    return clip.observed


def _alone(subject: Subject, clip: Clip) -> Crossings:
    return subject.make_counter(clip.gate).count(_tracks(clip))


def _differing(clip: Clip, runs: Callable[[], list[Crossings]], problem: str) -> Flaw | None:
    try:
        results = runs()
    except StageFailure as failure:
        return Flaw(f"{clip.name}: {failure}", clip, is_failure=True)
    for one, other in itertools.pairwise(results):
        if one.as_records() != other.as_records():
            totals = f"{one.forward}/{one.backward}, then {other.forward}/{other.backward}"
            return Flaw(f"{clip.name}: {problem} ({totals})", clip)
    return None


CHECKS = (deterministic, independent, in_time)
