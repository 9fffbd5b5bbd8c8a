"""A case: a clip saved with its boxes and truth, so that it outlasts the simulator that made it.

The file is JSON with one frame to a line, and holds data only. `docs/verify.md` describes it.
"""

import itertools
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, write_text
from pigsim.counting.gate import Gate
from pigsim.counting.limits import MAX_FRAMES
from pigsim.counting.tables import (
    BACKWARD,
    FORWARD,
    NO_ID,
    Detections,
    Frames,
    Tracks,
    direction_name,
)
from pigsim.harness.scoring.totals import NetTally
from pigsim.harness.trials.stored import read_stored
from pigsim.sim.bodies import Bodies
from pigsim.sim.clip import Clip
from pigsim.sim.marked_truth import MarkedTruth
from pigsim.sim.truth import KIND_NAMES, PAIRED, Truth

FORMAT = "pigsim case"
FORMAT_VERSION = 2
SUFFIX = ".case.json"
MAX_FILE_BYTES = 200_000_000

_FOR_EVER_S = 1e12  # JSON has no infinity
_Id = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
_Index = Annotated[int, msgspec.Meta(ge=0, le=MAX_FRAMES)]
_Number = Annotated[float, msgspec.Meta(ge=-1e12, le=1e12)]
_Box = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Case:
    """A clip and what is known of it. Nothing in `origin` is ever run: it is there to be read."""

    clip: Clip
    description: str = ""
    origin: dict[str, Any] = field(default_factory=dict)


def save_case(case: Case, path: AnyPath) -> Path:
    clip = case.clip
    parts: dict[str, Any] = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "description": case.description,
        "origin": case.origin,
        "gate": asdict(clip.gate),
        "crossings": _crossings_of(clip.truth),
        "holds": "tracks" if isinstance(clip.observed, Tracks) else "detections",
        "frames": _by_frame(clip.observed.frames, _boxes_of(clip)),
    }
    if clip.perfect is not None:
        parts["pigs"] = _by_frame(clip.perfect.frames, _pigs_of(clip.perfect, clip.bodies))
    if clip.people is not None and len(clip.people):
        boxes = zip(clip.people.xyxy_px.tolist(), clip.people.score.tolist(), strict=True)
        parts["people"] = _by_frame(clip.people.frames, list(boxes))
    if isinstance(clip.truth, NetTally):
        parts["net_only"] = True
    if isinstance(truth := clip.truth, MarkedTruth):
        spans_s = truth.watched_s.clip(-_FOR_EVER_S, _FOR_EVER_S).tolist()
        parts["watched"] = _Watched(spans_s, truth.cuts_s.tolist(), float(truth.unseen_s))
    lines = [f'  "{key}": {_laid_out(value)}' for key, value in parts.items()]
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")
    return Path(path)


def load_case(path: AnyPath) -> Case:
    stored = read_stored(path, _StoredCase, FORMAT, FORMAT_VERSION, MAX_FILE_BYTES)
    try:
        clip = _clip_of(stored, Path(path).name.removesuffix(SUFFIX))
        clip = replace(clip, people=_people_of(stored, clip.observed.frames))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Case(clip, stored.description, stored.origin)


class _Gate(msgspec.Struct, forbid_unknown_fields=True):
    start_px: tuple[float, float]
    end_px: tuple[float, float]
    frame_size_px: tuple[int, int]
    fps: float


class _Crossing(msgspec.Struct, forbid_unknown_fields=True):
    pig_id: _Id
    direction: Literal["forward", "backward"]
    kind: Literal["required", "optional", "optional-pair"]
    time_s: _Number
    start_s: _Number
    end_s: _Number


class _Observed(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    track_id: _Id
    xyxy_px: _Box
    score: float = 1.0
    pig_id: _Id = NO_ID
    appearance: list[_Number] = []


class _Pig(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    pig_id: _Id
    xyxy_px: _Box
    # Centre, heading, length, width and lift.
    body: tuple[_Number, _Number, _Number, _Number, _Number, _Number, _Number] | None = None


class _Person(msgspec.Struct, array_like=True, forbid_unknown_fields=True):
    xyxy_px: _Box
    score: float = 1.0


class _Watched(msgspec.Struct, forbid_unknown_fields=True):
    spans_s: list[tuple[_Number, _Number]]
    cuts_s: list[_Number]
    unseen_s: _Number


class _StoredCase(msgspec.Struct, forbid_unknown_fields=True):
    gate: _Gate
    crossings: list[_Crossing]
    holds: Literal["tracks", "detections"]
    frames: list[tuple[_Index, float, list[_Observed]]]
    pigs: list[tuple[_Index, float, list[_Pig]]] | None = None
    people: list[tuple[_Index, float, list[_Person]]] | None = None
    net_only: bool = False
    watched: _Watched | None = None
    description: str = ""
    origin: dict[str, Any] = {}


def _crossings_of(truth: Truth) -> list[_Crossing]:
    columns = (truth.pig_id, truth.direction, truth.kind, truth.time_s, truth.start_s, truth.end_s)
    return [
        _Crossing(pig_id, direction_name(direction), KIND_NAMES[kind], *times_s)  # type: ignore[arg-type]
        for pig_id, direction, kind, *times_s in zip(*(c.tolist() for c in columns), strict=True)
    ]


def _boxes_of(clip: Clip) -> list[Any]:
    observed, unknown = clip.observed, np.full(len(clip.observed), NO_ID)
    columns: list[Any] = [
        observed.track_id if isinstance(observed, Tracks) else unknown,
        observed.xyxy_px,
        observed.score,
        unknown if clip.observed_pig is None else clip.observed_pig,
    ]
    if isinstance(observed, Detections) and observed.appearance.shape[1]:
        columns.append(observed.appearance)
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _pigs_of(perfect: Tracks, bodies: Bodies | None) -> list[Any]:
    columns: list[Any] = [perfect.track_id, perfect.xyxy_px]
    if bodies is not None:
        shape = (bodies.centre_px, bodies.heading, bodies.length_px, bodies.width_px, bodies.lift)
        columns.append(np.column_stack(shape).round(3))
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _by_frame(frames: Frames, rows: list[Any]) -> list[Any]:
    groups = (rows[start:stop] for start, stop in itertools.pairwise(frames.first_row.tolist()))
    return list(zip(frames.index.tolist(), frames.time_s.tolist(), groups, strict=True))


def _laid_out(value: Any) -> str:
    """JSON with an item of a list or a key of a table on each line."""

    def text(part: Any) -> str:
        return msgspec.json.format(msgspec.json.encode(part), indent=0).decode()

    if isinstance(value, list) and value:
        return "[\n" + ",\n".join(f"    {text(item)}" for item in value) + "\n  ]"
    if isinstance(value, dict) and value:
        return "{\n" + ",\n".join(f"    {text(k)}: {text(v)}" for k, v in value.items()) + "\n  }"
    return text(value)


def _clip_of(stored: _StoredCase, name: str) -> Clip:
    frames, rows = _flattened(stored.frames)
    boxes = (frames, _column(rows, "xyxy_px"), _column(rows, "score"))
    observed: Detections | Tracks
    if stored.holds == "tracks":
        observed = Tracks(*boxes, _column(rows, "track_id"))
    elif len({len(row.appearance) for row in rows}) > 1:
        raise InputError("frames: appearance vectors must all be of one length.")
    else:
        observed = Detections(*boxes, _column(rows, "appearance"))
    gate, truth = Gate(*msgspec.structs.astuple(stored.gate)), _truth_of(stored.crossings)
    if stored.net_only:
        truth = NetTally(**vars(truth))
    elif watched := stored.watched:
        truth = MarkedTruth(
            **vars(truth),
            watched_s=np.array(sorted(watched.spans_s)).reshape(-1, 2),
            cuts_s=np.sort(watched.cuts_s),
            unseen_s=np.array(watched.unseen_s),
        )
    if stored.pigs is None:
        return Clip(name, 0, gate, truth, observed)
    pig_frames, pigs = _flattened(stored.pigs)
    pig_id, bodies = _column(pigs, "pig_id"), None
    if pigs and all(pig.body for pig in pigs):
        body = _column(pigs, "body")
        shape = *body[:, 4:].T, np.zeros(len(body))  # a case does not keep the bend
        bodies = Bodies(pig_frames, pig_id, body[:, :2], body[:, 2:4], *shape)
    perfect = Tracks(pig_frames, _column(pigs, "xyxy_px"), np.ones(len(pigs)), pig_id)
    observed_pig = _column(rows, "pig_id").astype(np.int64)
    is_known = (observed_pig != NO_ID).any()
    known = perfect, observed_pig if is_known else None, bodies
    return Clip(name, 0, gate, truth, observed, *known, is_simulated=bodies is not None)


def _people_of(stored: _StoredCase, seen: Frames) -> Detections | None:
    if stored.people is None:
        return None
    frames, rows = _flattened(stored.people)
    if not np.array_equal(frames.index, seen.index):
        raise InputError("people: must list the same frames as `frames` does.")
    return Detections(frames, _column(rows, "xyxy_px"), _column(rows, "score"))


def _flattened(frames: list[tuple[int, float, list[Any]]]) -> tuple[Frames, list[Any]]:
    index, time_s, groups = zip(*frames, strict=True) if frames else ((), (), ())
    return Frames.of_sizes(index, time_s, [*map(len, groups)]), [*itertools.chain(*groups)]


def _column(rows: list[Any], name: str) -> Any:
    return np.array([getattr(row, name) for row in rows])


def _truth_of(crossings: list[_Crossing]) -> Truth:
    direction = np.array([FORWARD if c.direction == "forward" else BACKWARD for c in crossings])
    kind = np.array([KIND_NAMES.index(each.kind) for each in crossings], np.int64)
    paired = direction[kind == PAIRED]
    if len(paired) % 2 or (paired[::2] == paired[1::2]).any():
        raise InputError("crossings: an optional-pair is two in a row, of opposite directions.")
    time_s, start_s, end_s = (_column(crossings, key) for key in ("time_s", "start_s", "end_s"))
    if (start_s > end_s).any():
        raise InputError("crossings: a start_s is after its end_s.")
    return Truth(time_s, start_s, end_s, direction, _column(crossings, "pig_id"), kind)
