"""`seqinfo.ini`: the facts about a recording that its boxes do not give."""

import configparser
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, read_text, write_text
from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate, GateSpec, Line
from pigsim.counting.limits import MAX_FRAMES
from pigsim.counting.settings import validated
from pigsim.counting.versions import refuse_newer

FORMAT_VERSION = 2  # of what pigsim adds to a folder: its line, times, gaps and true crossings
INFO_FILE = "seqinfo.ini"

Region = tuple[float, float, float, float]  # left, top, right, bottom, as shares of the picture


@dataclass(frozen=True)
class SequenceInfo:
    """What `seqinfo.ini` says. The line, and all from the damage on, are pigsim's additions."""

    spec: GateSpec = field(default_factory=GateSpec)
    frame_count: int = 0
    damage: str | None = None  # why the boxes are not those of a whole recording
    gaps: tuple[Gap, ...] = ()
    detector_scale: float = 1.0  # the detector's pixels for each of the picture's
    region: Region | None = None  # the only part of the picture that a detector was shown
    is_complete: bool = False  # pigsim wrote it, so it would say if any frames were not seen
    is_simulated: bool = False

    def gate(self, place: AnyPath, spec: GateSpec) -> Gate:
        """The gate from these facts, each of which `spec` overrides."""
        spec = spec.over(self.spec)
        frame_size_px, fps = spec.frame_size_px, spec.fps
        if frame_size_px is None or fps is None:
            needed = {"--size WxH": frame_size_px, "--fps F": fps}
            options = " and ".join(option for option, value in needed.items() if value is None)
            raise InputError(
                f"{place}: rows of boxes do not give the frame size or rate, and no "
                f"{INFO_FILE} beside them does. Add {options}."
            )
        gate = Gate.across(frame_size_px, fps, spec.line)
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
    sourcegap: str = ""  # version 1 kept only the first gap, as "REASON at 1.5 s"
    sourcegaps: tuple[Gap, ...] = ()
    detectorscale: float = 1.0
    seenregion: Region | None = None
    pigsimversion: int = 0
    simulated: bool = False


def info_file(place: AnyPath) -> Path:
    """Where the facts about a folder go, or those about a lone file: boxes.txt.ini."""
    return Path(f"{Path(place)}.ini") if Path(place).is_file() else Path(place, INFO_FILE)


def find_info(source: AnyPath) -> Path | None:
    """The file of facts about a folder, a file, or the folder that the file belongs to."""
    source = Path(source)
    folders = [source] if source.is_dir() else [source.parent]
    if not source.is_dir() and source.absolute().parent.name.lower() in ("det", "gt"):
        folders.append(source.absolute().parent.parent)
    return next(filter(Path.is_file, map(info_file, (source, *folders))), None)


def read_info(source: AnyPath) -> SequenceInfo:
    """The facts that `find_info` finds; empty if none."""
    if (path := find_info(source)) is None:
        return SequenceInfo()
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=(";", "#"))
    try:
        parser.read_string("\n".join(line.strip() for line in read_text(path).splitlines()))
    except configparser.Error as error:
        problem = " ".join(error.message.split())
        raise InputError(f"{path}: needs [Sequence], then key=value lines. {problem}") from None
    values = {
        key: _value(path, key, text)
        for section in parser.sections()
        for key, text in parser[section].items()
    }
    keys = validated(_InfoKeys, values, str(path))
    refuse_newer(path, keys.pigsimversion, FORMAT_VERSION)
    if not 0 <= keys.seqlength <= MAX_FRAMES:
        raise InputError(f"{path}: seqLength must be 0 to {MAX_FRAMES:,}. Split the recording.")
    if not keys.detectorscale > 0:
        raise InputError(f"{path}: detectorScale must be over 0. Detect again.")
    size = None if keys.imwidth is None or keys.imheight is None else (keys.imwidth, keys.imheight)
    gaps = keys.sourcegaps
    if first := re.fullmatch(r"(.+?)(?: at (\d+\.\d) s)?", keys.sourcegap):
        gaps = (Gap(float(first[2] or 0), float(first[2] or 0), first[1]),)
    return SequenceInfo(
        GateSpec(keys.countingline, size, keys.framerate or None),
        keys.seqlength,
        keys.sourcedamage,
        gaps,
        keys.detectorscale,
        keys.seenregion,
        keys.pigsimversion > 0,
        keys.simulated,
    )


def _value(path: Path, key: str, text: str) -> object:
    if key == "sourcegaps":
        try:
            return json.loads(text)
        except ValueError:
            raise InputError(f"{path}: {key} is not a JSON list. Detect again.") from None
    if key in ("countingline", "seenregion"):
        return [part.strip(' "') for part in text.split(",")]
    return text if key.startswith("source") else text.strip('"').replace(",", ".")


def _as_json(items: Iterable[object]) -> str | None:
    """One line that no reader takes for a comment, or None for no items."""
    text = json.dumps(list(items)).replace(";", r"\u003b").replace("#", r"\u0023")
    return None if text == "[]" else text


def write_info(
    place: AnyPath,
    name: str,
    gate: Gate,
    frame_count: int,
    *,
    damage: str | None = None,
    gaps: Iterable[Gap] = (),
    detector_scale: float | None = None,
    region: Region | None = None,
    is_simulated: bool = False,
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
        "sourceGaps": _as_json((float(gap.start_s), float(gap.end_s), gap.reason) for gap in gaps),
        "detectorScale": detector_scale and f"{detector_scale:.6g}",
        "seenRegion": region and ",".join(f"{share:.4f}" for share in region),
        "simulated": "true" if is_simulated else None,
        "pigsimVersion": FORMAT_VERSION,
    }
    lines = "".join(
        f"{key}={' '.join(str(value).split())}\n"
        for key, value in keys.items()
        if value is not None
    )
    write_text(info_file(place), f"[Sequence]\n{lines}")
