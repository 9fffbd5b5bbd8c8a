"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from pigsim.cli.option_groups import OptionGroup
from pigsim.cli.stray_output import divert_stray_output
from pigsim.counting.errors import InputError
from pigsim.counting.io.layout import CLASSES_HELP, COLUMNS_HELP
from pigsim.outputs import kinds

COUNTING_PANEL = "Simulate and count"
TESTING_PANEL = "Test a counter"
DETECTOR_PANEL = "Detector and device"

STAGE_HELP = "A built-in name, file.py:Name, module:Name or run:COMMAND, then any :key=value."
SCRIPT_HELP = (
    "An unmodified Python script, such as 'count.py {video} {line}', which is run with its video "
    "and model replaced by the simulation."
)

# Keys of a context's `meta`: the options that were typed, and the files that they name to write.
GIVEN, WRITTEN = "pigsim.given", "pigsim.written"


def option(text: str, metavar: str | None = None, name: str = "", **details: Any) -> Any:
    """An option with this help. By default it is named for its parameter."""
    return typer.Option(*filter(None, [name]), help=text, metavar=metavar, **details)


def argument(text: str, metavar: str) -> Any:
    return typer.Argument(help=text, metavar=metavar)


def writes(kind: kinds.FileKind) -> Callable[[typer.Context, str | None], str | None]:
    """The callback of an option whose file the command writes itself, so that it is checked."""

    def note(context: typer.Context, path: str | None) -> str | None:
        if not (path == "-" and kind in (kinds.RESULT, kinds.EVENT_LINES)):
            context.meta.setdefault(WRITTEN, []).append(kind.at(path))
        return divert_stray_output(context, path) if kind is kinds.RESULT else path

    return note


def refuse_given(context: typer.Context, situation: str, *names: str) -> None:
    """Refuse those of these options that were typed, since they would be ignored."""
    for name in names:
        if name in context.meta[GIVEN]:
            raise InputError(f"{name} does not apply to {situation}.")


JsonOption = Annotated[
    str | None,
    option(
        "Write the result as JSON; - for standard output.",
        "FILE",
        name="--json",
        callback=writes(kinds.RESULT),
    ),
]
_REPORT_HELP = "Write one self-contained page, with replays."
ReportOption = Annotated[str | None, option(_REPORT_HELP, "FILE.html", name="--report")]
# For a command whose function writes no page.
OwnReportOption = Annotated[
    str | None, option(_REPORT_HELP, "FILE.html", name="--report", callback=writes(kinds.PAGE))
]
LineOption = Annotated[
    str | None,
    option(
        "The counting line, in the source's pixels. Forward is down the picture for a line "
        "drawn left to right. Default: across the frame at a third of its height.",
        "X1,Y1,X2,Y2",
        name="--line",
    ),
]
SizeOption = Annotated[
    str | None, option("The frame size, where the source does not say.", "WxH", name="--size")
]
FpsOption = Annotated[
    float | None, option("The frame rate, where the source does not say.", name="--fps")
]
SetOption = Annotated[
    list[str] | None,
    option(
        "Change a scenario's setting, such as herd.pigs_in_view=30. May be repeated.",
        "KEY=VALUE",
        name="--set",
    ),
]
LookOption = Annotated[
    list[str] | None, option("Fix part of the video's look: light=infrared.", "KEY=VALUE")
]
CutoutsOption = Annotated[Path | None, option("Outlined photos to cut real pigs from.", "DIR")]
BackgroundsOption = Annotated[Path | None, option("Pictures of the empty corridor.", "DIR")]
PretrainedOption = Annotated[
    Path | None, option("Holds dinov2-small/ and sam2.1-hiera-tiny/. Default: download.", "DIR")
]
DataArgument = Annotated[Path, argument("A dataset's folder or YAML file.", "DATA")]
CounterArgument = Annotated[str | None, argument(STAGE_HELP, "COUNTER")]
ScriptOption = Annotated[str | None, option(SCRIPT_HELP, "'FILE.py ARGUMENTS'", name="--script")]
SeedsOption = Annotated[int, option("How many seeds each scenario runs at.", name="--seeds")]
FirstSeedOption = Annotated[int, option("The first of the seeds.", name="--seed")]
WorkersOption = Annotated[
    int | None, option("Cores to use. Default: all.", name="--workers", min=1, max=1024)
]


def with_scripts(counters: list[str] | None, scripts: list[str] | None) -> list[str]:
    """The counters that --counter and --script name."""
    from pigsim.inputs.stages import SCRIPT_PREFIX

    return [*(counters or ()), *(SCRIPT_PREFIX + each.strip() for each in scripts or ())]


def counter_or_script(counter: str | None, script: str | None) -> str:
    if (counter is None) == (script is None):
        raise InputError("give one counter: COUNTER, or --script.")
    return counter if counter is not None else with_scripts(None, [str(script)])[0]


def refuse_missing(path: Path | None) -> None:
    """For commands that would otherwise import for seconds before they noticed."""
    if path is not None and not path.exists():
        raise InputError(f"{path}: no such file or folder.")


def _recording(
    line: LineOption = None,
    size: SizeOption = None,
    fps: FpsOption = None,
    columns: Annotated[str | None, option(COLUMNS_HELP, "NAMES")] = None,
    classes: Annotated[str | None, option(CLASSES_HELP, "NAMES")] = None,
) -> dict[str, Any]:
    given: dict[str, Any] = {"line": parse_line(line), "frame_size_px": parse_size(size)}
    given |= {"fps": fps, "columns": columns, "classes": classes}
    return {key: value for key, value in given.items() if value is not None}


# What a user says of a recording, as the public functions take it.
RecordingOptions = Annotated[dict[str, Any], OptionGroup(_recording)]
GateOptions = Annotated[dict[str, Any], OptionGroup(_recording, ("columns", "classes"))]
RecordingOptionsButLine = Annotated[dict[str, Any], OptionGroup(_recording, ("line",))]


def parse_line(text: str | None) -> tuple[float, float, float, float] | None:
    if text is None:
        return None
    try:
        x1, y1, x2, y2 = map(float, text.split(","))
    except ValueError:
        raise InputError(
            f"--line {text!r}: give four numbers, X1,Y1,X2,Y2, such as 0,360,1920,360."
        ) from None
    return x1, y1, x2, y2


def parse_size(text: str | None, option: str = "--size") -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*[xX\u00d7]\s*(\d{1,9})\s*", text)):
        raise InputError(f"{option} {text!r}: give width and height in pixels, such as 1920x1080.")
    return int(match[1]), int(match[2])


def parse_assignments(texts: list[str] | None, option: str = "--set") -> dict[str, str]:
    """The `key=value` pairs of a repeated option. Values stay text until they are validated."""
    pairs = [text.partition("=") for text in texts or ()]
    for key, equals, _ in pairs:
        if not (key.strip() and equals):
            raise InputError(f"{option} {key!r}: write it as KEY=VALUE.")
    values = {key.strip(): value.strip() for key, _, value in pairs}
    if len({key.lower().replace("-", "_") for key in values}) < len(pairs):
        raise InputError(f"{option}: a key is given twice. Keep one.")
    return values
