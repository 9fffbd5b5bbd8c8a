"""A file of marks as a scenario: its video or log of boxes, with timed truth."""

import os
from dataclasses import replace
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Gate, GateSpec
from pigsim.inputs.reviewed_videos import boxes_of
from pigsim.inputs.sources import NamedSource, NamedVideo, resolve_source
from pigsim.inputs.tally_sheets import Log
from pigsim.reviewing.marks import spans_of
from pigsim.reviewing.marks_file import SUFFIX, read_marks
from pigsim.reviewing.saved_boxes import boxes_path
from pigsim.sim.clip import Clip


def read_marked_log(name: AnyPath) -> Log:
    all_marks, video = read_marks(path := Path(name))
    marks = all_marks.as_judged()
    if not len(spans_of(marks.here, "watched")):
        raise InputError(
            f"{path}: no span was watched in full, and only such spans are truth. Make the full "
            "pass in `pigsim review` or, if you watched it all, add a row whose mark is watched."
        )
    kinds = [mark.kind for mark in marks.here]
    totals = kinds.count("forward"), kinds.count("backward")
    return Log(
        os.fspath(name), _source(path, video), totals, GateSpec(marks.line), marks=marks.here
    )


def marked_clip(log: Log, video: NamedVideo, given: GateSpec) -> Clip:
    """The video's saved boxes, at the line of its marks."""
    facts, boxes = boxes_of(video, spec := log.spec.over(given))
    if given.frame_size_px not in (None, facts.gate.frame_size_px):
        raise InputError(f"{video.name} has a size of its own. Leave out --size.")
    gate = Gate.across(facts.gate.frame_size_px, facts.gate.fps, spec.line or facts.gate.line_px)
    return replace(log.clip(gate, boxes), gaps=facts.gaps)


def files_of_marked(log: Log) -> tuple[Path, ...]:
    saved = [boxes_path(log.source.path)] if isinstance(log.source, NamedVideo) else []
    return Path(log.name), *log.source.files, *saved


def _source(marks: Path, stated: str | None) -> NamedSource:
    """Its own name comes first, since renaming both files leaves the old name in the column."""
    names = [marks.name.removesuffix(SUFFIX)] * marks.name.endswith(SUFFIX)
    for name in filter(None, [*names, stated]):
        if (path := marks.parent / name.replace("\\", "/")).exists():
            return resolve_source(path)
        if boxes_path(path).exists():
            return NamedVideo(str(path), path)
    missing = f"there is no {stated!r} in its folder" if stated else "does not say which video"
    raise InputError(
        f"{marks}: {missing}. Name it after the video, as in monday.mp4{SUFFIX}, "
        "or give the video in a column headed video."
    )
