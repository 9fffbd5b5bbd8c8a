"""`pigsim.replay`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pigsim.adapters.factories import PEERS
from pigsim.api.outputs import inputs_of
from pigsim.api.stages import Stage, as_list, is_built_in, parse_stage
from pigsim.api.trials import make_contender
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.registry import DEFAULT_TRACKER
from pigsim.counting.supports import supports_of
from pigsim.counting.tables import Detections
from pigsim.harness.explain.blame import Explanation, explain
from pigsim.harness.trials.case import SUFFIX, Case, load_case
from pigsim.harness.trials.trial import Outcome
from pigsim.harness.trials.verdict import Verdict
from pigsim.outputs.guard import check_outputs


@dataclass(frozen=True, eq=False)
class Replayed:
    """One case, counted again."""

    path: Path
    case: Case
    verdict: Verdict
    explanation: Explanation

    def as_json(self) -> dict[str, Any]:
        return {
            "path": str(self.path),
            "counter": self.explanation.name,
            "tracker": self.explanation.tracker,
            **self.verdict.as_json(),
            "miscounts": self.explanation.as_json()["miscounts"],
        }


@dataclass(frozen=True)
class Replays:
    cases: tuple[Replayed, ...]

    @property
    def passed(self) -> bool:
        return all(each.verdict.is_right for each in self.cases)

    def as_json(self) -> dict[str, Any]:
        return {"passed": self.passed, "cases": [each.as_json() for each in self.cases]}


def replay(
    cases: AnyPath | Sequence[AnyPath], counter: Stage | None = None, tracker: Stage | None = None
) -> Replays:
    """Count saved cases, or folders of them, from their own boxes and against their own truth.

    `counter` may be left out for a case that was found with a built-in one or a peer's. A user's
    code is never run on a case's say-so. A case that holds detections runs behind `tracker`, or
    else behind the one that it was found with.
    """
    replayed, contender_of = [], cache(make_contender)
    files = case_files(cases)
    check_outputs(inputs_of(files, [counter, tracker]))
    for path in files:
        case = load_case(path)
        needs_tracker = isinstance(case.clip.observed, Detections)
        own_tracker = _trusted(case, "tracker", path) if needs_tracker and not tracker else None
        own_counter = counter or _trusted(case, "counter", path)
        if own_counter is None:
            raise InputError(f"{path}: name the counter to replay it with, by --counter.")
        contender = contender_of(own_counter, tracker or own_tracker or DEFAULT_TRACKER)
        run, counts = explain(case.clip, contender), supports_of(contender.make_counter).counts
        verdict = Verdict(case.clip, counts, Outcome(run.score, run.crossings, run.failure))
        replayed.append(Replayed(path, case, verdict, run))
    return Replays(tuple(replayed))


def case_files(named: AnyPath | Sequence[AnyPath]) -> list[Path]:
    """Files, and the cases within folders, in order."""
    files: list[Path] = []
    for path in map(Path, as_list(named)):
        found = sorted(path.rglob(f"*{SUFFIX}")) if path.is_dir() else [path]
        if not found:
            raise InputError(f"{path}: holds no *{SUFFIX} file. `pigsim falsify` saves some.")
        files += found
    return files


def _trusted(case: Case, role: str, path: Path) -> str | None:
    """The tracker or counter that a case was found with, if that is no code of a user's."""
    name = case.origin.get(role)
    if not isinstance(name, str):
        return None
    target, settings = parse_stage(name)
    # A peer tracker's settings go to its package, where one can name a model, which is a pickle.
    if is_built_in(name) or (target in PEERS[role] and not (role == "tracker" and settings)):
        return name
    raise InputError(
        f"{path}: was found with the {role} {name!r}, and pigsim runs no code that a file names. "
        f"Name it yourself, by --{role}."
    )
