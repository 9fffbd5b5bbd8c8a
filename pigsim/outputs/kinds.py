"""Each kind of file that pigsim writes, and how it is told from a user's file of that format.

A file is told by its contents, so it is still known after a copy or a checkout. Formats that other
programs write in the same way, such as video and pictures, carry a mark.
"""

import hashlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pigsim.counting.files import AnyPath, reading

_END_BYTES = 65_536


@dataclass(frozen=True)
class FileKind:
    name: str  # completes "pigsim wrote it as ..."
    test: Callable[[Path], bool]

    @property
    def mark(self) -> str:
        """The comment that a video or picture of this kind carries."""
        return f"Written by pigsim as {self.name}."

    def at(self, path: AnyPath | None) -> "PlannedFile":
        return self, path

    def wrote(self, path: Path) -> bool:
        """Whether a path holds an earlier output of this kind."""
        with reading(path):
            return path.is_file() and self.test(path)


PlannedFile = tuple[FileKind, AnyPath | None]


def _ends(path: Path) -> bytes:
    """The start and the end of a file, where formats keep their headers and metadata."""
    with path.open("rb") as file:
        start = file.read(_END_BYTES)
        file.seek(max(len(start), os.fstat(file.fileno()).st_size - _END_BYTES))
        return start + file.read()


def _matching(name: str, pattern: bytes) -> FileKind:
    return FileKind(name, lambda path: bool(re.search(pattern, _ends(path))))


def _marked(name: str) -> FileKind:
    kind = FileKind(name, lambda path: kind.mark.encode() in _ends(path))
    return kind


# A result ends in white space that JSON passes over, so that the mark adds no key to it.
RESULT_END = "\t\n"
# Results without it, such as those of version 0.2.0, are told by these keys.
_RESULT_KEYS = (
    "forward backward net complete uncertain events",
    "forward backward net uncertain batches",
    "name started_at ended_at net uncertain",
    "preview line_px frame_size_px",
    "out frames boxes backend input_size_px",
    "scenario seed out optional input_hash",
    "counters margin fixed_by_declarations",
    "verdict passed baseline counters",
    "axes target_accuracy idle_axes",
    "budget objective pairs",
    "counter tracks seed passed hint",
    "counter seed scenes found hint",
    "scenario pigs unfitted measures",
    "stages_ms needed_fps latency_ms",
    "passed checks reference_counts",
    "splits unlabelled bad_labels",
    "checkpoint architecture recipe best",
    "architecture split pigs map50_95",
    "path written megabytes error_limit",
)


def _is_result(path: Path) -> bool:
    text = _ends(path).decode(errors="replace")
    keys = set(re.findall(r'^  "(\w+)": ', text, re.MULTILINE))
    has_keys = any(keys.issuperset(each.split()) for each in _RESULT_KEYS)
    return text.startswith('{\n  "') and (text.endswith(f"\n}}{RESULT_END}") or has_keys)


def signed_scenario(text: str) -> str:
    """A scenario's text under a digest, so that one which a person has edited counts as theirs."""
    digest = hashlib.sha256(text.encode()).hexdigest()[:8]
    return f"# Saved by pigsim ({digest}). Once you edit it, only --force replaces it.\n{text}"


def _is_scenario(path: Path) -> bool:
    text = _ends(path).decode(errors="replace")
    if text.startswith("# Saved by pigsim"):
        text = path.read_text(encoding="utf-8", errors="replace")
        return text == signed_scenario(text.partition("\n")[2])
    return bool(re.match(r'version = 1\nname = .*\ndescription = "Fitted to recorded', text))


def _is_described(boxes: Path) -> bool:
    """Others write such rows too, so pigsim's description of them must lie beside them."""
    infos, place = [Path(f"{boxes}.ini")], boxes.absolute()
    if place.match("det/det.txt") or place.match("gt/gt.txt"):
        infos.append(place.parents[1] / "seqinfo.ini")
    return any(map(SEQUENCE_INFO.wrote, infos))


def _boxes(name: str, row_end: bytes) -> FileKind:
    row = re.compile(rb"\d+,-?\d+(,-?\d+\.\d\d){4}," + row_end)

    def test(path: Path) -> bool:
        rows = _ends(path)[:_END_BYTES].split(b"\n")[:-1]
        return bool(rows) and all(map(row.fullmatch, rows)) and _is_described(path)

    return FileKind(name, test)


def boxes_at(path: AnyPath | None, kind: FileKind | None = None) -> list[PlannedFile]:
    """A file of detections, with the two beside it that writing it replaces or removes."""
    boxes = (kind or BOXES).at(path)
    if path is None or (os.path.exists(path) and not os.path.isfile(path)):  # noqa: PTH110, PTH113
        return [boxes]  # nothing is written beside a device
    times = FileKind(_TIMES.name, lambda each: _TIMES.test(each) and _is_described(Path(path)))
    info = SEQUENCE_INFO.at(f"{os.fspath(path)}.ini")
    return [boxes, times.at(Path(path).with_suffix(".times.csv")), info]


def simulation_at(folder: Path) -> list[PlannedFile]:
    """The files that writing a simulated clip replaces or removes."""
    return [
        SEQUENCE_INFO.at(folder / "seqinfo.ini"),
        *boxes_at(folder / "gt/gt.txt", LABELS),
        *boxes_at(folder / "det/det.txt", SIMULATED_BOXES),
        RENDERED_VIDEO.at(folder / "video.mp4"),
        TRUE_CROSSINGS.at(folder / "crossings.csv"),
    ]


def _is_rendered(path: Path) -> bool:
    """Version 0.2.0 left no mark, but its encoder's settings tell its video in a simulation."""
    truth, ends = path.with_name("crossings.csv"), _ends(path)
    is_simulation = path.name == "video.mp4" and TRUE_CROSSINGS.wrote(truth)
    return RENDERED_VIDEO.mark.encode() in ends or (is_simulation and b"mbtree=0 crf=24.0" in ends)


FOLDER = FileKind("a folder", lambda path: False)  # for files whose names are chosen later

RESULT = FileKind("a JSON result", _is_result)
# It may begin with any event, after it is rotated or when no source could be counted.
EVENT_LINES = _matching(
    "JSON lines of events",
    rb'\A\{"type": ("(start|crossing|review|gap|batch_\w+)", "source"|"result", "forward"): ',
)
COUNTED_CROSSINGS = _matching(
    "a count's crossings", rb"\Asource,time_s,settled_s,direction,track_id\r?\n"
)
LOGGED_CROSSINGS = _matching(
    "a log's crossings", rb"\Aid,crossed_at,direction,batch,track_id,run\r?\n"
)
LOG = _matching("a log", rb"(?s)\ASQLite format 3\0.{52}PIGS")

SWEEP_TABLE = _matching(
    "a sweep's table", rb"\A.*,counter,accuracy,accuracy_low,accuracy_high,.*,tracker\r?\n"
)
SWEEP_PROGRESS = _matching("a sweep's progress", rb'\A\{"version":\d+,"fingerprint":')
PAGE = _matching("a report", rb'<meta name="generator" content="pigsim">|--page: #f4f3f0; --card')
RECEIPT = _matching("a receipt", rb'<meta name="generator" content="pigsim receipt">')
JUNIT = _matching("JUnit XML", rb'\A<\?xml .*\s+<testsuites>\s+<testsuite name="pigsim check"')
SUMMARY = _matching("a check's summary", rb"\A## pigsim check\r?\n\r?\n\*\*")
BASELINE = _matching("a baseline", rb'"format":\s*"pigsim baseline"')
SCENARIO = FileKind("a scenario", _is_scenario)

BOXES = _boxes("detections", rb"-?\d+\.\d{4},-1,-1,-1")
SIMULATED_BOXES = FileKind(
    "a simulation's detections",
    lambda path: BOXES.test(path) and TRUE_CROSSINGS.wrote(path.parents[1] / "crossings.csv"),
)
LABELS = _boxes("a simulation's labels", rb"1,1,1")
_TIMES = _matching("the times of frames", rb"\Aframe,time_s\r\n")
SEQUENCE_INFO = _matching("a description of boxes", rb"(?m)^pigsimVersion=\d+\s*\Z")
TRUE_CROSSINGS: FileKind = _matching(
    "a simulation's crossings", rb"\Atime_s,direction,pig_id,kind,start_s,end_s\r?\n"
)

RENDERED_VIDEO = FileKind("a rendered video", _is_rendered)
ANNOTATED_VIDEO = _marked("an annotated video")
REVIEW_CLIP = _marked("a clip to review")
PREVIEW = _marked("a preview")
PLOT = _marked("a plot")
WORST_FRAME = _marked("a detector's mistakes")

# The key of a metadata entry, and then the field that holds its value.
ONNX_MODEL = _matching("an ONNX model", rb'\n\x06pigsim\x12(?s:.){1,2}\{"kind":')
ENGINE = _matching("an engine", rb'(?s)\A.{4}\{"pigsim": ')
CHECKPOINT = FileKind("a checkpoint", lambda path: True)  # training refuses a folder with any
HISTORY = _matching("a run's history", rb"\Aepoch,(steps,)?seconds,training_loss,.*\r?\n")
