"""`seqinfo.ini`: the facts about a recording that its boxes do not give."""

import configparser
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, read_text, write_text
from pigsim.counting.gate import Gate, Line
from pigsim.counting.limits import MAX_FRAMES
from pigsim.counting.settings import validated
from pigsim.counting.versions import refuse_newer

FORMAT_VERSION = 1  # of what pigsim adds to a folder: its line, times and true crossings
INFO_FILE = "seqinfo.ini"

Region = tuple[float, float, float, float]  # left, top, right, bottom, as shares of the picture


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
