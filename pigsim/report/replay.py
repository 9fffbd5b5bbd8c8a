"""A clip and what contenders made of it, packed for the page's player."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pigsim.counting.gate import Gate
from pigsim.counting.tables import (
    BACKWARD,
    FORWARD,
    NO_ID,
    BoxTable,
    Floats,
    Frames,
    Ints,
    Tracks,
    direction_name,
)
from pigsim.harness.explain.blame import Explanation
from pigsim.harness.explain.disagreements import Disagreement
from pigsim.report.blame import cause, what_happened
from pigsim.sim.clip import Clip
from pigsim.sim.marked_truth import MarkedTruth
from pigsim.sim.truth import REQUIRED

# A clip with more boxes than this keeps every frame around its marks, and fewer elsewhere.
_MOST_ROWS = 30_000
_SHARE_FOR_MARKS = 0.7
_AROUND_MARK_S = 1.5
_MOST_MARKS = 300
_CLOSE_UP_LENGTHS = 1.0
_LEAST_CLOSE_UP = 0.4
# Numbers are stored in 16 bits, with the frame's longer side this many units long.
_UNITS = 8_000
_LARGEST = 32_767
_OF_MARKS = "The truth is the marks in the spans that were watched. Other events are not judged."


class Bookmark(NamedTuple):
    """A moment that the scrubber jumps to."""

    time_s: float
    kind: str  # "missed" or "extra"
    text: str
    cause: str = ""
    stage: str | None = None
    pig: str | None = None  # ids are text, since JavaScript's numbers cannot hold them all
    track: str | None = None


@dataclass(frozen=True)
class Replay:
    data: dict[str, Any]

    @classmethod
    def of(cls, runs: Sequence[Explanation], title: str | None = None) -> "Replay":
        """The replay of one or more runs on the same clip, marked at their miscounts."""
        marks = [
            [
                Bookmark(
                    each.time_s,
                    each.kind,
                    what_happened(each),
                    cause(each),
                    each.stage,
                    *map(id_text, (each.pig_id, each.track_id)),
                )
                for each in run.miscounts
            ]
            for run in runs
        ]
        return cls(_packed(runs, marks, title, "miscount"))

    @classmethod
    def of_disagreement(cls, disagreement: Disagreement) -> "Replay":
        by_name = {run.name: run for run in disagreement.runs}
        marks = [
            [
                Bookmark(
                    moment.time_s,
                    "extra" if moment.counted_by == run.name else "missed",
                    f"{direction_name(moment.direction)}, frame {moment.frame}",
                    f"counted by {moment.counted_by}, not by {moment.not_by}",
                    # Another tracker's id would mark another pig.
                    track=id_text(moment.track_id)
                    if by_name[moment.counted_by].tracker == run.tracker
                    else None,
                )
                for moment in disagreement.moments
                if run.name in (moment.counted_by, moment.not_by)
            ]
            for run in disagreement.runs
        ]
        return cls(_packed(disagreement.runs, marks, None, "disagreement"))


def id_text(number: int | None) -> str | None:
    return None if number is None else str(number)


def _packed(
    runs: Sequence[Explanation], marks: list[list[Bookmark]], title: str | None, mark_name: str
) -> dict[str, Any]:
    clip = runs[0].clip
    gate, frames = clip.gate, clip.observed.frames
    kept = _frames_to_keep(frames, [mark.time_s for each in marks for mark in each[:_MOST_MARKS]])
    packer = Packer.of(frames.index[kept], gate)
    layers: list[dict[str, Any]] = []

    def tracks_layer(tracks: Tracks | None) -> int | None:
        """Contenders with the same tracker share a layer."""
        if tracks is None:
            return None
        if (layer := packer.boxes(tracks)) not in layers:
            layers.append(layer)
        return layers.index(layer)

    seed = "" if clip.scenery is None else f", seed {clip.seed}"
    return {
        "title": title or f"{clip.name}{seed}",
        "markName": mark_name,
        "size": gate.frame_size_px,
        "line": gate.line_px,
        "closeUp": _close_up(clip),
        "scale": packer.scale,
        "times": frames.time_s[kept].tolist(),
        "frameNumbers": (frames.index[kept] + 1).tolist(),
        "scenery": packer.scenery(clip),
        "pigs": packer.pigs(clip),
        "detections": None if isinstance(clip.observed, Tracks) else packer.boxes(clip.observed),
        "truth": _truth(clip),
        "runs": [
            {
                "name": run.label,
                "failure": run.failure,
                "tracks": tracks_layer(run.tracks),
                "zones": run.zone_edges_px,
                "outlines": dict(run.zones_px),
                "counted": _by_direction(run.crossings.time_s, run.crossings.direction),
                "marks": [mark._asdict() for mark in each[:_MOST_MARKS]],
                "markCount": len(each),
                "isTotalsOnly": run.delay_s == np.inf,
            }
            for run, each in zip(runs, marks, strict=True)
        ],
        "layers": layers,
    }


def _close_up(clip: Clip) -> tuple[float, float, float]:
    """The left, top and share of the frame's size of a view that holds the boxes near the line."""
    gate, boxes = clip.gate, (clip.observed if clip.perfect is None else clip.perfect).xyxy_px
    low, high = boxes[:, :2], boxes[:, 2:]
    across_px = abs(((low + high) / 2 - gate.start_px) @ gate.normal)
    is_near = across_px <= _CLOSE_UP_LENGTHS * (high - low).max(axis=1)
    if not is_near.any():
        return 0, 0, 1
    size = np.array(gate.frame_size_px)
    first, last = low[is_near].min(axis=0), high[is_near].max(axis=0)
    share = float(np.clip(((last - first) / size).max(), _LEAST_CLOSE_UP, 1))
    left, top = np.clip((first + last - share * size) / 2, 0, (1 - share) * size).tolist()
    return left, top, share


def _truth(clip: Clip) -> dict[str, Any] | None:
    truth, is_marked = clip.truth, isinstance(clip.truth, MarkedTruth)
    if clip.perfect is None and not is_marked:
        return {"tally": [truth.forward, truth.backward]} if len(truth) else None
    rows = truth.kind == REQUIRED
    return {
        "required": _by_direction(truth.time_s[rows], truth.direction[rows]),
        "optional": truth.optional,
        **({"note": _OF_MARKS} if is_marked else {}),
    }


def _by_direction(time_s: Floats, direction: Ints) -> list[list[float]]:
    return [np.sort(time_s[direction == each]).round(4).tolist() for each in (FORWARD, BACKWARD)]


def _frames_to_keep(frames: Frames, marks_s: Sequence[float]) -> Ints:
    """The positions of frames that fit the budget. Earlier marks have the first claim."""
    cost = frames.sizes + 1
    if cost.sum() <= _MOST_ROWS:
        return np.arange(len(frames))
    keep = np.zeros(len(frames), np.bool_)
    spent = 0
    for mark_s in marks_s:
        around_s = [mark_s - _AROUND_MARK_S, mark_s + _AROUND_MARK_S]
        window = slice(*np.searchsorted(frames.time_s, around_s))
        more = int(cost[window][~keep[window]].sum())
        if spent + more <= _SHARE_FOR_MARKS * _MOST_ROWS:
            keep[window], spent = True, spent + more
    keep[:: -(-int(cost.sum()) // (_MOST_ROWS - spent))] = True
    at_marks = np.searchsorted(frames.time_s, marks_s[:_MOST_MARKS])
    keep[np.clip([at_marks - 1, at_marks], 0, len(frames) - 1)] = keep[-1] = True
    return np.flatnonzero(keep)


@dataclass(frozen=True)
class Packer:
    """Packs tables as the player's layers."""

    index: Ints  # the numbers of the frames that are kept
    scale: float

    @classmethod
    def of(cls, index: Ints, gate: Gate) -> "Packer":
        return cls(index, _UNITS / max(gate.frame_size_px))

    def boxes(self, table: BoxTable) -> dict[str, Any]:
        ids = table.track_id if isinstance(table, Tracks) else np.full(len(table), NO_ID)
        return self._layer(table.frames, ids, [*table.xyxy_px.T])

    def pigs(self, clip: Clip) -> dict[str, Any] | None:
        """Bodies as the ends of their spines, a width and a bend, or else labelled boxes."""
        if (bodies := clip.bodies) is None:
            return None if clip.perfect is None else self.boxes(clip.perfect)
        half_px = bodies.heading * bodies.length_px[:, None] / 2
        tail, snout = bodies.centre_px - half_px, bodies.centre_px + half_px
        columns = [
            *tail.T,
            *snout.T,
            bodies.width_px,
            bodies.lift * 100 / self.scale,
            bodies.bend_px,
        ]
        return self._layer(bodies.frames, bodies.pig_id, columns) | {"areBodies": True}

    def scenery(self, clip: Clip) -> dict[str, Any] | None:
        if clip.scenery is None:
            return None
        position = np.searchsorted(clip.scenery.frame_index, self.index)
        board_px = clip.scenery.board_px[position].reshape(-1, 4)
        boards = [None if np.isnan(ends).any() else ends.round().tolist() for ends in board_px]
        shift_px = clip.scenery.shift_px[position].round()
        return {
            "floor": clip.scenery.floor_px.round(1).tolist(),
            "boards": boards if any(boards) else [],
            "sway": shift_px.tolist() if shift_px.any() else [],
        }

    def _layer(self, frames: Frames, ids: Ints, columns: list[Floats]) -> dict[str, Any]:
        """Rows of an id's number and then `columns`, for the kept frames."""
        row_index = np.repeat(frames.index, frames.sizes)
        rows = np.flatnonzero(np.isin(row_index, self.index))
        names, number = np.unique(ids[rows], return_inverse=True)
        scaled = [np.clip(column[rows] * self.scale, -_LARGEST, _LARGEST) for column in columns]
        packed = np.column_stack([number, *scaled]).round().astype(np.int64).astype("<i2")
        return {
            "firstRow": [*np.searchsorted(row_index[rows], self.index).tolist(), len(rows)],
            "ids": ["" if name == NO_ID else str(name) for name in names.tolist()],
            "width": packed.shape[1],
            "rows": base64.b64encode(packed.tobytes()).decode(),
        }
