"""A script as a counter: it takes boxes without ids, and gives totals when the clip ends."""

import pickle
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, structs

from pigsim.adapters.factories import declarations, spelled
from pigsim.adapters.frame_by_frame import MOST_EVENTS_AT_START, MOST_EVENTS_EACH
from pigsim.adapters.printed_totals import as_events, last_line, pattern_of, totals_printed
from pigsim.adapters.scripts.ending import USE_VIDEO
from pigsim.adapters.scripts.hosts import environment, run_in_a_host
from pigsim.adapters.scripts.messages import RunFolder, ScriptClip, ScriptEnding, ScriptJob
from pigsim.adapters.scripts.source import ScriptSource
from pigsim.adapters.user_files import is_own
from pigsim.adapters.video_command import (
    GATE_FIELDS,
    LINE_FIELDS,
    VideoCommand,
    fields_in,
    filled_in,
)
from pigsim.adapters.watchdog import PATIENCE_AFTER_A_HANG, ended_by
from pigsim.counting.errors import InputError, StageFailure
from pigsim.counting.gate import Gate
from pigsim.counting.people import PERSON, classes_of
from pigsim.counting.settings import Settings, suggestion, validated
from pigsim.counting.stages import Counter
from pigsim.counting.supports import NORMAL_OF_LINE, Declared, Supports, Totals, as_counted
from pigsim.counting.tables import NO_CROSSINGS, NO_ID, Crossings, Frames, Tracks

_ALWAYS = {"totals_only": True, "people": True, "timeout_s": 30.0}
# What is assumed of a script that is not told the line: the default one.
_OWN_LINE = {
    "line": "horizontal",
    "edge_to_edge": True,
    "position": 1 / 3,
    "frame_size_px": (1920, 1080),
}
_FIRST_RUN_S = 8
_LAST_BYTES = 1_000_000

_Class = Annotated[int, Meta(ge=0, lt=10_000)]


class ScriptSettings(Settings, frozen=True):
    pig_class: _Class = 0
    person_class: _Class | None = 1  # None for a model that finds no people
    pig_name: str = "pig"
    person_name: str = "person"
    prints: str | None = None  # such as "Loaded {net} pigs"

    def __post_init__(self) -> None:
        if self.pig_class == self.person_class:
            raise InputError("pig_class and person_class must differ. Set person_class too")


@dataclass
class _Lessons:
    """What earlier clips showed."""

    libraries: dict[str, None]
    has_hung: bool = False


@dataclass(frozen=True)
class Script:
    """A script with its settings. Called with a gate, it makes a counter."""

    name: str
    code: ScriptSource
    settings: ScriptSettings
    values: dict[str, Any]  # for the user's own fields in its arguments
    supports: Supports
    lessons: _Lessons = field(compare=False)

    @classmethod
    def of(
        cls, name: str, command: str, given: Mapping[str, Any], declared: Mapping[str, Any]
    ) -> "Script":
        code = ScriptSource.of(command)
        line = {} if fields_in(code.arguments) & LINE_FIELDS else _OWN_LINE
        supports = declarations(name, _ALWAYS | line, declared)
        own = fields_in(code.arguments) - GATE_FIELDS
        for key in sorted(own - given.keys()):
            advice = suggestion(key, GATE_FIELDS)
            raise InputError(f"{name}: {{{key}}} has no value. Add :{key}=VALUE. {advice}")
        rest = {key: spelled(value) for key, value in given.items() if key not in own}
        settings = validated(ScriptSettings, rest, name)
        pattern_of(settings.prints)
        values, lessons = {key: given[key] for key in own}, _Lessons(dict.fromkeys(code.libraries))
        return cls(name, code, settings, values, supports, lessons)

    def on_boxes(self) -> Declared:
        """A first run on one pig shows what it prints, and most of what cannot be stood in for."""
        script, supports = self, self.supports
        with suppress(StageFailure):  # which each trial then reports
            is_net = isinstance(self.totals(*_one_pig(supports), must_look=True), int)
            if is_net and supports.counts == "both":
                script = replace(self, supports=structs.replace(supports, counts="net"))
        return Declared(self.name, script, script.supports)

    def on_video(self, timeout_s: float) -> VideoCommand:
        """The script as it is, with its own model."""
        code = self.code
        start = [str(code.file)] if code.module is None else ["-m", code.module]
        if "video" not in fields_in(code.arguments):
            raise InputError(f"{self.name}: needs {{video}} among its arguments, for --video.")
        words = [sys.executable, *start, *code.arguments]
        return VideoCommand(
            words, timeout_s, self.values, self.settings.prints, self.supports.counts
        )

    def __call__(self, gate: Gate) -> Counter:
        return _ScriptCounter(self, gate)

    def totals(self, gate: Gate, boxes: Tracks, *, must_look: bool = False) -> Totals:
        with TemporaryDirectory(prefix="pigsim-") as temporary:
            folder = RunFolder(Path(temporary))
            folder.video.touch()
            ending = self._ending(folder, run_in_a_host(self._job(folder, gate, boxes)))
            output, errors = _tail(folder.output), _tail(folder.errors)
        self.lessons.libraries |= dict.fromkeys(ending.libraries)
        problem = ending.failure
        if ending.status:
            problem = f"{ended_by(ending.status)}: {last_line(errors) or last_line(output)}"
        refusal = ending.refusal
        is_video_blamed = folder.video.name in (problem or "") and "usage:" not in errors
        if must_look and not (refusal or ending.has_detected) and (is_video_blamed or not problem):
            lacking = "runs no Ultralytics model on its frames"
            if not ending.has_read:
                lacking = "reads no video with OpenCV, supervision or Ultralytics"
            refusal = f"{lacking}, so pigsim has nothing to stand in for. {USE_VIDEO}"
        if refusal:
            raise InputError(f"{self.name}: {refusal}.")
        try:
            if problem:
                raise StageFailure(problem)
            return totals_printed(output, errors, self.settings.prints)
        except StageFailure as failure:
            raise StageFailure(f"{self.name} {failure}") from None

    def _job(self, folder: RunFolder, gate: Gate, boxes: Tracks) -> ScriptJob:
        code, patience = self.code, PATIENCE_AFTER_A_HANG if self.lessons.has_hung else 1
        return ScriptJob(
            folder,
            self._clip(gate, boxes),
            *(code.file, code.module, code.root),
            filled_in(code.arguments, folder.video, gate, self.values),
            list(self.lessons.libraries),
            Path.cwd(),
            environment(),
            self.supports.timeout_s * patience,
        )

    def _clip(self, gate: Gate, boxes: Tracks) -> ScriptClip:
        pig_class, person_class = self.settings.pig_class, self.settings.person_class
        if person_class is None:
            boxes = boxes.keeping_rows(classes_of(boxes) != PERSON)
        class_id = np.where(classes_of(boxes) == PERSON, person_class or 0, pig_class)
        in_frame_px = boxes.xyxy_px.clip(0, gate.frame_size_px * 2)
        frames, rows = boxes.frames, np.column_stack([in_frame_px, boxes.score, class_id])
        rows = rows[np.lexsort((-boxes.score, frames.position_of_rows()))].astype(np.float32)
        timing = (frames.time_s - frames.time_s[:1]).tolist(), frames.first_row.tolist()
        names = {pig_class: self.settings.pig_name}
        if person_class is not None:
            names[person_class] = self.settings.person_name
        return ScriptClip(gate.frame_size_px, gate.fps, *timing, rows, pig_class, names)

    def _ending(self, folder: RunFolder, status: int) -> ScriptEnding:
        with suppress(FileNotFoundError, EOFError):
            return pickle.loads(folder.ending.read_bytes())  # type: ignore[no-any-return]
        if not (stacks := _tail(folder.hang)):
            return ScriptEnding(failure=f"crashed: its process {ended_by(status)} before its end")
        self.lessons.has_hung = True
        calls = re.findall(r'File "(.*)", line (\d+)', stacks)
        place = next((f" ({Path(file).name} line {n})" for file, n in calls if is_own(file)), "")
        return ScriptEnding(failure=f"hung{place}. If it is only slow, declare a longer timeout_s")


class _ScriptCounter(Counter):
    def __init__(self, script: Script, gate: Gate) -> None:
        self._script, self._gate = script, gate
        self._parts: list[Tracks] = []

    def advance(self, tracks: Tracks) -> Crossings:
        self._parts.append(tracks)
        return NO_CROSSINGS

    def finish(self) -> Crossings:
        if not any(len(part.frames) for part in self._parts):
            return NO_CROSSINGS
        boxes, script = type(self._parts[0]).joined(self._parts), self._script
        totals, counts = script.totals(self._gate, boxes), script.supports.counts
        if isinstance(totals, int) and counts == "both":
            raise StageFailure(
                f"{script.name} printed only a net total, and on its first clip did not. "
                "Add :supports.counts=net"
            )
        if np.abs(totals).max() > MOST_EVENTS_AT_START + MOST_EVENTS_EACH * len(boxes):
            raise StageFailure(f"{script.name} printed {totals}, far more than all the boxes")
        return as_events(as_counted(totals, counts), boxes.frames.time_s[-1])


def _one_pig(supports: Supports) -> tuple[Gate, Tracks]:
    """A pig that walks through the middle of the picture in the last two seconds."""
    (width, height), fps = supports.frame_size_px or (1920, 1080), supports.fps or 30
    ahead = np.array(NORMAL_OF_LINE.get(supports.line, (0.0, 1.0)))
    middle, half = 0.5 + ((supports.position or 1 / 3) - 0.5) * ahead, ahead[::-1] * (0.5, -0.5)
    x1, y1, x2, y2 = (np.array([middle - half, middle + half]) * (width, height)).ravel().tolist()
    gate = Gate.across((width, height), fps, (x1, y1, x2, y2))
    time_s = np.arange(round(_FIRST_RUN_S * fps)) / fps
    along = 0.4 * (time_s[time_s >= _FIRST_RUN_S - 2] - _FIRST_RUN_S + 1)
    centres = 0.5 + np.outer(along, ahead)
    xyxy_px = np.hstack([centres - 0.08, centres + 0.08]) * (width, height, width, height)
    frames = Frames.steady(fps, (time_s >= _FIRST_RUN_S - 2).astype(np.int64))
    return gate, Tracks(frames, xyxy_px, np.full(len(along), 0.9), np.full(len(along), NO_ID))


def _tail(path: Path) -> str:
    with suppress(FileNotFoundError), path.open("rb") as file:
        file.seek(max(path.stat().st_size - _LAST_BYTES, 0))
        return file.read().decode(errors="replace")
    return ""
