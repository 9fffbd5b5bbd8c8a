"""MOTChallenge files and folders, as tables.

The format has no timestamps, so every frame up to the last is present, empty or not, unless a
file of times beside it says otherwise, or only every nth frame has rows.
"""

import configparser
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, read_text, replacing, write_text
from pigsim.counting.gate import Gate, Line
from pigsim.counting.limits import MAX_FRAMES
from pigsim.counting.mot_rows import read_rows
from pigsim.counting.mot_times import read_times, times_file, write_times
from pigsim.counting.settings import validated
from pigsim.counting.tables import NO_ID, Detections, Frames, Ints, Tracks
from pigsim.counting.versions import refuse_newer

FORMAT_VERSION = 1  # of what pigsim adds to a folder: its line, times and true crossings
INFO_FILE = "seqinfo.ini"
DETECTIONS_FILE = "det/det.txt"
TRUTH_FILE = "gt/gt.txt"

Region = tuple[float, float, float, float]  # left, top, right, bottom, as shares of the picture

SPARE_IN_LABELS = 2  # class and visibility
# Above the scores of detectors that give no probability, and the class of any animal in COCO.
_LEAST_BEST_PERCENT = 25
_LEAST_TO_TELL_STEP = 16  # frames with rows
_ROWS_PER_WRITE = 65_536


@dataclass(frozen=True)
class SequenceInfo:
    """What `seqinfo.ini` says. All from the line onward are pigsim's own additions."""

    frame_size_px: tuple[int, int] | None = None
    fps: float | None = None
    frame_count: int = 0
    line: Line | None = None
    damage: str | None = None  # why the boxes are not those of a whole recording
    gap: str | None = None  # the first stretch of the recording that was not seen
    region: Region | None = None  # the only part of the picture that a detector was shown

    def gate(
        self,
        place: AnyPath,
        line: Line | None = None,
        frame_size_px: tuple[int, int] | None = None,
        fps: float | None = None,
    ) -> Gate:
        """The gate from these facts, each of which an argument overrides."""
        frame_size_px = frame_size_px or self.frame_size_px
        fps = self.fps if fps is None else fps
        if frame_size_px is None or fps is None:
            needed = {"--size WxH": frame_size_px, "--fps F": fps}
            options = " and ".join(option for option, value in needed.items() if value is None)
            raise InputError(
                f"{place}: MOTChallenge rows do not give the frame size or rate, and no "
                f"{INFO_FILE} beside them does. Add {options}."
            )
        gate = Gate.across(frame_size_px, fps, line or self.line)
        if self.region is not None:
            ends = np.array(gate.visible_ends_px()) / frame_size_px
            if not np.allclose(ends, ends.clip(self.region[:2], self.region[2:]), atol=0.01):
                raise InputError(
                    f"{place}: pigs were only looked for about the line that it was saved with, "
                    f"and {gate} reaches beyond that. Detect again with this line, or --no-crop."
                )
        return gate


@dataclass(frozen=True)
class _InfoKeys:
    imwidth: int | None = None
    imheight: int | None = None
    framerate: float | None = None
    seqlength: int = 0
    countingline: Line | None = None
    sourcedamage: str | None = None
    sourcegap: str | None = None
    seenregion: Region | None = None
    pigsimversion: int = FORMAT_VERSION


def info_file(place: AnyPath) -> Path:
    """Where the facts about a folder go, or those about a lone file: boxes.txt.ini."""
    return Path(f"{Path(place)}.ini") if Path(place).is_file() else Path(place, INFO_FILE)


def read_info(source: AnyPath) -> SequenceInfo:
    """The facts about a folder, a file, or the folder that the file belongs to; empty if none."""
    source = Path(source)
    folders = [source] if source.is_dir() else [source.parent]
    if not source.is_dir() and source.absolute().parent.name.lower() in ("det", "gt"):
        folders.append(source.absolute().parent.parent)
    path = next(filter(Path.is_file, map(info_file, (source, *folders))), None)
    if path is None:
        return SequenceInfo()
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
    try:
        parser.read_string("\n".join(line.strip() for line in read_text(path).splitlines()))
    except configparser.Error as error:
        problem = " ".join(error.message.split())
        raise InputError(f"{path}: needs [Sequence], then key=value lines. {problem}") from None
    values = {
        key: [part.strip(' "') for part in text.split(",")]
        if key in ("countingline", "seenregion")
        else text
        if key.startswith("source")
        else text.strip('"').replace(",", ".")
        for section in parser.sections()
        for key, text in parser[section].items()
    }
    keys = validated(_InfoKeys, values, str(path))
    refuse_newer(path, keys.pigsimversion, FORMAT_VERSION)
    if not 0 <= keys.seqlength <= MAX_FRAMES:
        raise InputError(f"{path}: seqLength must be 0 to {MAX_FRAMES:,}. Split the recording.")
    size = None if keys.imwidth is None or keys.imheight is None else (keys.imwidth, keys.imheight)
    return SequenceInfo(
        size,
        keys.framerate,
        keys.seqlength,
        keys.countingline,
        keys.sourcedamage,
        keys.sourcegap,
        keys.seenregion,
    )


def boxes_file(source: AnyPath) -> Path:
    """The file to count: the source itself, or a folder's detections, or else its labels."""
    source = Path(source)
    if not source.is_dir():
        return source
    for name in (DETECTIONS_FILE, TRUTH_FILE):
        if (source / name).is_file():
            return source / name
    raise InputError(f"{source}: a MOTChallenge folder needs {DETECTIONS_FILE} or {TRUTH_FILE}.")


def read_boxes(path: AnyPath, fps: float, frame_count: int = 0) -> Detections | Tracks:
    """Detections if every id is -1, and otherwise tracks, in at least `frame_count` frames.

    In a file of labels, the rows that are flagged as not to be considered are left out.
    """
    path = Path(path)
    frame, track_id, xyxy_px, score, _, spare_columns = read_rows(path)
    # Frames are numbered from 1, unless the file itself starts at 0.
    frame -= min(1, frame.min(initial=1))
    frame_count = max(frame_count, frame.max(initial=-1) + 1)
    holds_detections = bool((track_id == NO_ID).all())
    is_labels = spare_columns == SPARE_IN_LABELS or path.name.lower() == "gt.txt"
    if (score == -1).all():  # the format's "not given"
        score[:] = 1
    elif is_labels and not holds_detections and score.any() and not score.all():
        frame, track_id, xyxy_px, score = (c[score != 0] for c in (frame, track_id, xyxy_px, score))
    if score.min(initial=0) == 0 and _LEAST_BEST_PERCENT < score.max(initial=0) <= 100:
        score /= 100
    if (frame[1:] < frame[:-1]).any():
        order = np.argsort(frame, kind="stable")
        track_id, xyxy_px, score = track_id[order], xyxy_px[order], score[order]
    try:
        if times_file(path).is_file():
            frames = read_times(path, frame)
        else:
            frames = _frames_seen(np.bincount(frame, minlength=frame_count), fps)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if holds_detections:
        return Detections(frames, xyxy_px, score)
    return Tracks(frames, xyxy_px, score, track_id)


def _frames_seen(sizes: Ints, fps: float) -> Frames:
    """All the frames, or every nth where only those have rows: the rest were never looked at."""
    filled = np.flatnonzero(sizes)
    step = int(np.gcd.reduce(np.diff(filled))) if len(filled) >= _LEAST_TO_TELL_STEP else 1
    index = np.arange(filled[0] % step if step > 1 else 0, len(sizes), step)
    return Frames.of_sizes(index, index / fps, sizes[index])


def write_boxes(path: AnyPath, table: Detections | Tracks, *, as_labels: bool = False) -> None:
    """Write a table whole or not at all; `as_labels` gives it the layout of `gt.txt`."""
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        append_boxes(file, table, as_labels=as_labels)
    write_times(path, table.frames.index, table.frames.time_s)
    if Path(path).is_file():
        info_file(path).unlink(missing_ok=True)  # it described the boxes that were here before


def append_boxes(file: TextIO, table: Detections | Tracks, *, as_labels: bool = False) -> None:
    """Add a table's rows to an open file."""
    frame = np.repeat(table.frames.index + 1, table.frames.sizes)
    track_id = table.track_id if isinstance(table, Tracks) else np.full(len(table), NO_ID)
    low, high = table.xyxy_px[:, :2], table.xyxy_px[:, 2:]
    columns = [frame, track_id, *low.T, *(high - low).T, *([] if as_labels else [table.score])]
    layout = "%d,%d,%.2f,%.2f,%.2f,%.2f," + ("1,1,1\n" if as_labels else "%.4f,-1,-1,-1\n")
    for first in range(0, len(table), _ROWS_PER_WRITE):
        chunk = (column[first : first + _ROWS_PER_WRITE].tolist() for column in columns)
        file.writelines(layout % row for row in zip(*chunk, strict=True))


def write_info(
    place: AnyPath,
    name: str,
    gate: Gate,
    frame_count: int,
    *,
    damage: str | None = None,
    gap: str | None = None,
    region: Region | None = None,
) -> None:
    """Describe a folder, or a file of boxes that exists. See `SequenceInfo`."""
    keys = {
        "name": name,
        "imDir": "img1",
        "frameRate": f"{gate.fps:.12g}",
        "seqLength": frame_count,
        "imWidth": gate.frame_size_px[0],
        "imHeight": gate.frame_size_px[1],
        "imExt": ".jpg",
        "countingLine": ",".join(f"{value:.12g}" for value in gate.line_px),
        "sourceDamage": damage,
        "sourceGap": gap,
        "seenRegion": region and ",".join(f"{share:.4f}" for share in region),
        "pigsimVersion": FORMAT_VERSION,
    }
    lines = "".join(
        f"{key}={' '.join(str(value).split())}\n"
        for key, value in keys.items()
        if value is not None
    )
    write_text(info_file(place), f"[Sequence]\n{lines}")
