"""Whether one file of boxes goes on from another, as a logger's consecutive files do."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate
from pigsim.counting.io.file_names import form_of
from pigsim.counting.io.frames_seen import holes
from pigsim.counting.io.recording import BoxRecording
from pigsim.counting.tables import BoxTable, Floats

_FRAMES_EACH_SIDE = 4
_LONGEST_UNSEEN_S = 1.0  # a detector may miss a lone pig for this long
_UNKNOWN_PAUSE_S = 60.0  # is assumed where the numbers start again: no pig is hidden so long
_UNEVEN_PACE = 2.0  # the most that one step exceeds those beside it
_JITTER = 0.15  # of a box's length
_CONTEXT_S = 30.0  # enough to show the ground that pigs cover


class FileJoin(NamedTuple):
    later_by_s: float | None  # to add to the second file's times; None if it is counted apart
    gaps: list[Gap]  # in the first's times


APART = FileJoin(None, [])


def join_between(first: BoxRecording, second: BoxRecording) -> FileJoin:
    """`APART` if the second is a recording of its own, or no pig is in view to tell by."""
    before, after = _filled(first.looks.listed), _filled(second.looks.listed)
    view, other = ((each.gate.line_px, each.gate.frame_size_px) for each in (first, second))
    if view != other or type(before) is not type(after) or not (len(before) and len(after)):
        return APART
    last_s, end_s = before.frames.time_s[-1], first.looks.listed.frames.time_s[-1]
    next_s = after.frames.time_s[0]
    sides, is_series = _sides(before, after), form_of(first.name) == form_of(second.name)
    # The frame numbers go on from file to file, or else they start again.
    if next_s == end_s > 0:  # cut within a frame, or only the first file shows a frame 0
        step_s = 1 / first.source_fps
        return FileJoin(step_s, []) if is_series or _follows(sides, step_s) else APART
    if next_s > end_s:
        if not (is_series or _follows(sides, next_s - last_s)):
            return APART
        return FileJoin(0.0, _holes_between(before, after, 0.0, first.gate))
    later_by_s = end_s + 1 / first.gate.fps - second.looks.listed.frames.time_s[0]
    if _follows(sides, next_s + later_by_s - last_s):
        return FileJoin(later_by_s, [])
    if is_series and _holes_between(before, after, later_by_s + _UNKNOWN_PAUSE_S, first.gate):
        reason = f"footage is missing or repeated between {first.name} and {second.name}"
        return FileJoin(None, [Gap(float(last_s), float(end_s), reason)])
    return APART


def _holes_between(before: BoxTable, after: BoxTable, later_by_s: float, gate: Gate) -> list[Gap]:
    last_s, next_s = before.frames.time_s[-1], after.frames.time_s[0]
    before = before.keeping_frames(before.frames.time_s > last_s - _CONTEXT_S)
    after = after.keeping_frames(after.frames.time_s < next_s + _CONTEXT_S)
    context = BoxTable.joined([before, after.shifted(later_by_s)])
    return [gap for gap in holes(context, gate) if gap.start_s == last_s]


def _filled(boxes: BoxTable) -> BoxTable:
    return boxes.keeping_frames(boxes.frames.sizes > 0)


def _sides(before: BoxTable, after: BoxTable) -> list[list[BoxTable]]:
    """The single frames on either side of the join."""
    ends = (
        before.between(-_FRAMES_EACH_SIDE, len(before.frames)),
        after.between(0, _FRAMES_EACH_SIDE),
    )
    return [[end.between(n, n + 1) for n in range(len(end.frames))] for end in ends]


def _follows(sides: list[list[BoxTable]], across_s: float) -> bool:
    """Whether the boxes move across the join no faster than they do beside it."""
    speeds = [
        _step(one.xyxy_px, other.xyxy_px) / (other.frames.time_s[0] - one.frames.time_s[0])
        for side in sides
        for one, other in pairwise(side)
    ]
    reach = _UNEVEN_PACE * max(speeds, default=0.0) * across_s + _JITTER
    step = _step(sides[0][-1].xyxy_px, sides[1][0].xyxy_px)
    return bool(across_s <= _LONGEST_UNSEEN_S and step <= reach)


def _step(one_px: Floats, other_px: Floats) -> float:
    """How far the usual box is from its nearest in the other frame, in lengths."""
    apart_px = np.abs(one_px[:, None] - other_px).max(axis=2)
    nearest_px = min(np.median(apart_px.min(axis=axis)) for axis in (0, 1))
    boxes_px = np.concatenate((one_px, other_px))
    return float(nearest_px / max((boxes_px[:, 2:] - boxes_px[:, :2]).max(), 1.0))
