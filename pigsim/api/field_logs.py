"""Real logs of tracks or detections. Those with a tally are scenarios."""

import mimetypes
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import GateSpec, Line
from pigsim.counting.io.box_files import TRUTH_FILE
from pigsim.counting.io.recording import files_of, read_recording
from pigsim.sim.clip import Clip
from pigsim.sim.tallies import checked_total, is_tally_sheet, read_tallies
from pigsim.sim.truth import Truth

_TABLE_SUFFIXES = (".txt", ".csv", ".tsv")


def tallied_log(
    log: AnyPath,
    forward: int,
    backward: int,
    *,
    line: Line | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
) -> Clip:
    """A MOTChallenge file or folder with the totals that a person counted, as a scenario."""
    if _is_video(log):
        raise InputError(
            f"{log}: is a video. Save its boxes with `pigsim detect` and name that file, "
            "or list it in a tally sheet for `pigsim compare --video`."
        )
    forward, backward = [checked_total(total, f"{log}: tally") for total in (forward, backward)]
    recording = read_recording(log, GateSpec(line, frame_size_px, fps))
    gate, boxes = recording.gate, recording.boxes
    first_s, last_s = boxes.frames.time_s[[0, -1]]
    return Clip(os.fspath(log), 0, gate, Truth.of_tally(forward, backward, first_s, last_s), boxes)


def logs_of_sheet(
    sheet: AnyPath, line: Line | None, frame_size_px: tuple[int, int] | None, fps: float | None
) -> list[Clip]:
    """The logs of a tally sheet. The other arguments stand in for cells that it leaves empty."""
    return [
        replace(
            tallied_log(
                row.path,
                row.forward,
                row.backward,
                line=row.line or line,
                frame_size_px=row.frame_size_px or frame_size_px,
                fps=fps if row.fps is None else row.fps,
            ),
            name=row.name,
        )
        for row in read_tallies(sheet)
    ]


def is_sheet(path: AnyPath) -> bool:
    return Path(path).suffix.lower() in _TABLE_SUFFIXES and is_tally_sheet(path)


def is_bare_log(path: AnyPath) -> bool:
    """Whether a path holds boxes or video with no truth."""
    if Path(path).is_dir():
        return not Path(path, TRUTH_FILE).is_file()
    return _is_video(path) or (Path(path).suffix.lower() in _TABLE_SUFFIXES and not is_sheet(path))


def _is_video(path: AnyPath) -> bool:
    return Path(path).is_file() and str(mimetypes.guess_type(path)[0]).startswith("video/")


def files_read(paths: Sequence[AnyPath]) -> list[AnyPath]:
    """`paths`, the logs that any sheets among them list, and the files that go with a log."""
    sheets = [path for path in paths if os.path.isfile(path) and is_sheet(path)]  # noqa: PTH113
    named = [*paths, *(row.path for sheet in sheets for row in read_tallies(sheet))]
    return [*named, *(file for path in named if os.path.exists(path) for file in files_of(path))]  # noqa: PTH110
