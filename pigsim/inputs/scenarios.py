"""What a SCENARIO is: a scenario, suite, case, labelled folder, marks, a tally sheet or a log."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import GateSpec, Line
from pigsim.counting.io.box_files import TRUTH_FILE
from pigsim.counting.io.layout import BoxLayout, Names
from pigsim.counting.io.recording import read_recording
from pigsim.counting.io.sequence_info import read_info
from pigsim.counting.settings import as_list
from pigsim.counting.supports import Totals
from pigsim.harness.trials.case import load_case
from pigsim.harness.trials.trial import ClipSource
from pigsim.inputs.marked_logs import files_of_marked, marked_clip, read_marked_log
from pigsim.inputs.sources import (
    SEQUENCE_VIDEO,
    TEXT_SUFFIXES,
    NamedBoxes,
    NamedVideo,
    resolve_source,
)
from pigsim.inputs.tally_sheets import Log, is_tally_sheet, read_tallies
from pigsim.reviewing.marks_file import is_marks_file
from pigsim.sim.catalogue import load_scenarios, suite_names
from pigsim.sim.clip import Clip
from pigsim.sim.recorded import read_clip
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings


@dataclass(frozen=True)
class LabelledFolder:
    path: Path


class ScenarioOptions(NamedTuple):
    """`settings` change scenarios, and the rest describe recordings."""

    settings: Mapping[str, Any] | None = None
    spec: GateSpec = GateSpec()
    layout: BoxLayout = BoxLayout()
    tally: Totals | None = None  # the totals of the one log that has no truth

    @classmethod
    def of(
        cls,
        settings: Mapping[str, Any] | None,
        gate: tuple[Line | None, tuple[int, int] | None, float | None],
        columns: Names = None,
        classes: Names = None,
        tally: Totals | None = None,
    ) -> "ScenarioOptions":
        return cls(settings, GateSpec(*gate), BoxLayout.of(columns, classes), tally)


@dataclass(frozen=True)
class NamedScenarios:
    """Scenarios and cases, with recordings that are read once their gate is known."""

    items: tuple[Scenario | Clip | LabelledFolder | Log, ...]
    files: tuple[Path, ...] = ()

    @property
    def untallied(self) -> list[Log]:
        return [each for each in self.items if isinstance(each, Log) and each.totals is None]

    @property
    def holds_marks(self) -> bool:
        return any(isinstance(each, Log) and each.marks for each in self.items)

    def holds(self, *kinds: type) -> bool:
        return any(isinstance(each, kinds) for each in self.items)

    def refuse_unused(self, options: ScenarioOptions) -> None:
        """Refuse options that apply to none of these."""
        settings, spec, layout, tally = options
        if not self.items:
            raise InputError("no scenario was given. Name a file, a folder or a suite: paper.")
        if tally is not None and not self.untallied:
            raise InputError("--tally is for one log that has no truth, and none was given.")
        if spec and not self.holds(LabelledFolder, Log):
            raise InputError(
                "--line, --size and --fps describe recordings. Change a scenario with --set, "
                "such as --set gate.position=0.5 or --set camera.fps=10."
            )
        if layout and not self.holds(LabelledFolder, Log):
            raise InputError("--columns and --classes describe files of boxes, and none was given.")
        if settings and not self.holds(Scenario):
            raise InputError("--set changes scenarios, and only recordings were given. Remove it.")
        own = [astuple(each.spec) for each in self.items if isinstance(each, Log)]
        for name, given, *cells in zip(
            ("--line", "--size", "--fps"), astuple(spec), *own, strict=True
        ):
            if given and all(cells) and not self.holds(LabelledFolder):
                raise InputError(f"{name} does not apply, since each row of the sheet has its own.")

    def load(self, options: ScenarioOptions) -> list[ClipSource]:
        if options.tally is not None and len(self.untallied) > 1:
            raise InputError(
                f"--tally is for one log that has no truth, and {len(self.untallied)} were given. "
                "List several in a tally sheet."
            )
        sources: dict[str, ClipSource] = {}
        for item in self.items:
            source = _loaded(item, options)
            if not _is_same(sources.setdefault(source.name, source), source):
                raise InputError(f"two scenarios are named {source.name!r}. Give one another name.")
        return list(sources.values())


ScenarioName = AnyPath | Scenario | Clip | NamedScenarios
ScenarioNames = ScenarioName | Sequence[ScenarioName]


def resolve_scenarios(names: ScenarioNames) -> NamedScenarios:
    each = list(map(_resolved, as_list(names)))
    items = tuple(item for one in each for item in one.items)
    return NamedScenarios(items, tuple(file for one in each for file in one.files))


def is_path(name: AnyPath) -> bool:
    """Whether a name is a file or folder. A suite's name is the suite's, whatever else has it."""
    return os.fspath(name) not in suite_names() and os.path.exists(name)  # noqa: PTH110


def read_log(log: Log, options: ScenarioOptions) -> Clip:
    """A log's boxes as a clip. `options` stand in for what its sheet leaves empty."""
    if log.marks and isinstance(log.source, NamedVideo):
        return marked_clip(log, log.source, options.spec)
    if not isinstance(log.source, NamedBoxes):
        raise InputError(
            f"{log.name}: is a video. Save its boxes with `pigsim detect` and name that file, "
            "or list it in a tally sheet for `pigsim compare --video`."
        )
    spec, layout = log.spec.over(options.spec), log.layout.over(options.layout)
    recording = read_recording(log.source.path, spec, layout)
    clip = log.clip(recording.gate, recording.boxes)
    return replace(clip, gaps=recording.gaps, is_simulated=read_info(log.source.path).is_simulated)


def _resolved(name: ScenarioName) -> NamedScenarios:
    if isinstance(name, NamedScenarios):
        return name
    if isinstance(name, Scenario | Clip):
        return NamedScenarios((name,))
    if not is_path(name):
        return NamedScenarios(tuple(load_scenarios(name)))
    path, suffix = Path(name), Path(name).suffix.lower()
    if (path / TRUTH_FILE).is_file():
        files = (*resolve_source(name).files, path / SEQUENCE_VIDEO)
        return NamedScenarios((LabelledFolder(path),), files)
    if path.is_file() and suffix == ".json":
        return NamedScenarios((replace(load_case(path).clip, name=os.fspath(name)),), (path,))
    if path.is_file() and suffix in TEXT_SUFFIXES and is_marks_file(path):
        log = read_marked_log(name)
        return NamedScenarios((log,), files_of_marked(log))
    if path.is_file() and suffix in TEXT_SUFFIXES and is_tally_sheet(path):
        logs = tuple(read_tallies(path))
        return NamedScenarios(logs, (path, *(file for log in logs for file in log.source.files)))
    if path.is_dir() or (path.is_file() and suffix != ".toml"):
        source = resolve_source(name)
        if path.is_dir() or suffix in TEXT_SUFFIXES or not isinstance(source, NamedBoxes):
            return NamedScenarios((Log(os.fspath(name), source),), tuple(source.files))
    return NamedScenarios(tuple(load_scenarios(name)), (path,))


def _loaded(item: Scenario | Clip | LabelledFolder | Log, options: ScenarioOptions) -> ClipSource:
    if isinstance(item, LabelledFolder):
        return read_clip(item.path, options.spec, options.layout)
    if not isinstance(item, Log):
        return with_settings(item, options.settings or {}) if isinstance(item, Scenario) else item
    if (totals := options.tally if item.totals is None else item.totals) is None:
        raise InputError(
            f"{item.name}: has no truth to score against. Add --tally FORWARD,BACKWARD or "
            "--tally NET, or list it in a tally sheet. Given alone to `pigsim compare`, it shows "
            "where counters disagree."
        )
    return read_log(item.with_totals(totals), options)


def _is_same(one: ClipSource, other: ClipSource) -> bool:
    if one is not other and isinstance(one, Clip) and isinstance(other, Clip):
        first, second = ((c.input_hash(), c.truth.forward, c.truth.backward) for c in (one, other))
        return first == second
    return one == other
