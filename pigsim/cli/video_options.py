"""Options that the commands which read video share."""

from functools import partial
from typing import Annotated

from pigsim.cli.option_groups import OptionGroup
from pigsim.cli.options import WorkersOption, option, parse_size
from pigsim.counting.errors import InputError
from pigsim.edge.settings import VideoSettings

SOURCE_HELP = (
    "A video, a folder of images in name order, a camera (0, /dev/video0), a stream's URL, "
    "or - for standard input."
)


video_option = partial(option, rich_help_panel="Video")


Model = Annotated[
    str | None,
    video_option(
        "An ONNX file or TensorRT engine, ours or Ultralytics'. Default: the bundled one.",
        "FILE",
        name="--model",
    ),
]
Classes = Annotated[
    str | None, video_option("The model's classes to count, by name or number.", "A,B")
]
InputSize = Annotated[
    str | None,
    video_option("The size that the network sees. Larger finds smaller pigs, slowly.", "WxH"),
]
Commands = Annotated[
    list[str] | None,
    video_option(
        "A program that is given each video and prints totals, such as './count {video} {line}'.",
        name="--command",
    ),
]
Aspect = Annotated[
    str | None, video_option("The true shape, such as 16:9, of untagged, squashed video.", "W:H")
]
Reid = Annotated[
    str | None, video_option("The re-identification model of appearance trackers.", "FILE")
]


def video_settings(
    model: Model = None,
    backend: Annotated[
        str, video_option("openvino, onnxruntime or tensorrt; auto takes the fastest.")
    ] = "auto",
    classes: Classes = None,
    input_size: InputSize = None,
    aspect: Aspect = None,
    min_score: Annotated[
        float | None, video_option("Leave out weaker boxes. Default: 0.1, and 0.01 for photos.")
    ] = None,
    reid: Reid = None,
    max_fps: Annotated[float, video_option("Sample faster video down to this rate.")] = 30.0,
    crop: Annotated[
        bool, video_option("Look only at the part that the line spans, and that moves.")
    ] = True,
    rest: Annotated[bool, video_option("Skip the network while nothing changes.")] = True,
    hardware_decoding: Annotated[bool, video_option("Use the GPU's video decoder, if any.")] = True,
    workers: WorkersOption = None,
) -> VideoSettings:
    chosen = classes.split(",") if classes else ()
    size_px = parse_size(input_size, "--input-size")
    return VideoSettings(
        model, backend, chosen, size_px, min_score, reid, max_fps, crop, rest, hardware_decoding,
        workers, parse_aspect(aspect),
    )  # fmt: skip


def without(*names: str) -> OptionGroup:
    return OptionGroup(video_settings, names)


def parse_aspect(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        width, height = map(float, text.split(":"))
        return width / height
    except (ValueError, ZeroDivisionError):
        raise InputError(f"--aspect {text!r}: give width and height, such as 16:9.") from None
