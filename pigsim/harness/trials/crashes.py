"""Trials that go on after a user's code has killed the process that it ran in."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pigsim.harness.trials.parallel import Progress, WorkerDied, Workers, run_all
from pigsim.harness.trials.trial import ClipSource, Contender, Trial, run_trial

Planned = tuple[ClipSource, int]

_ALONE = Workers(1, in_processes=True, is_isolated=True)


def run_trials(
    plan: Sequence[Planned],
    contenders: list[Contender],
    workers: Workers,
    progress: Progress | None,
    *,
    tracking: bool,
) -> tuple[Trial, ...]:
    """A contender that kills a worker fails from that trial on, and is marked in `contenders`."""
    trials: list[Trial] = []
    unexplained: WorkerDied | None = None
    while len(trials) < len(plan):
        job, rest = partial(_run, contenders, tracking), plan[len(trials) :]
        # Only with one worker is it plain which trial did it.
        now = workers if unexplained is None else _ALONE
        try:
            for trial in run_all(job, rest, now, total=len(rest)):
                trials.append(trial)
                if progress is not None:
                    progress(len(trials), len(plan))
        except WorkerDied as death:
            unexplained = death
            if now.count == 1:
                contenders[:] = _with_culprits_marked(plan[len(trials)], contenders, death)
                unexplained = None
    if unexplained is not None:
        raise unexplained
    return tuple(trials)


def _run(contenders: Sequence[Contender], tracking: bool, planned: Planned) -> Trial:
    return run_trial(*planned, contenders, tracking=tracking)


def _with_culprits_marked(
    planned: Planned, contenders: Sequence[Contender], death: WorkerDied
) -> list[Contender]:
    """Each that has not crashed yet is tried with the others held back, unless it is the last."""
    source, seed = planned
    crash = f"its process {death.ending} on {source.name} at seed {seed}, and it was not run again"
    suspects = [each for each in contenders if each.crash is None]

    def kills(suspect: Contender) -> bool:
        held = [each if each is suspect else replace(each, crash=crash) for each in contenders]
        try:
            list(run_all(partial(_run, held, False), [planned], _ALONE, total=1))
        except WorkerDied:
            return True
        return False

    culprits = suspects if len(suspects) == 1 else list(filter(kills, suspects))
    if not culprits:
        raise death
    return [
        replace(each, crash=f"{each.name} crashed: {crash}") if each in culprits else each
        for each in contenders
    ]
