"""Options that the commands which read video share."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from pigsim.cli.options import option, parse_size
from pigsim.counting.errors import InputError

if TYPE_CHECKING:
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
Backend = Annotated[
    str,
    video_option("openvino, onnxruntime or tensorrt; auto takes the fastest.", name="--backend"),
]
Classes = Annotated[
    str | None,
    video_option("The model's classes to count, by name or number.", "A,B", name="--classes"),
]
InputSize = Annotated[
    str | None,
    video_option(
        "The size that the network sees. Larger finds smaller pigs, and is slower.",
        "WxH",
        name="--input-size",
    ),
]
MinScore = Annotated[
    float | None,
    video_option("Leave out weaker boxes. Default: 0.1, and 0.01 for photos.", name="--min-score"),
]
Reid = Annotated[
    str | None,
    video_option("The re-identification model of appearance trackers.", "FILE", name="--reid"),
]
Aspect = Annotated[
    str | None,
    video_option(
        "The picture's true shape, such as 16:9, if it is squashed and does not say so.",
        "W:H",
        name="--aspect",
    ),
]
MaxFps = Annotated[float, video_option("Sample faster video down to this rate.", name="--max-fps")]
Crop = Annotated[bool, video_option("Look only at the part that the line spans, and that moves.")]
Rest = Annotated[bool, video_option("Skip the network while the picture does not change.")]
HardwareDecoding = Annotated[bool, video_option("Use the GPU's video decoder if there is one.")]


def video_settings(
    model: str | None,
    backend: str,
    classes: str | None,
    input_size: str | None,
    aspect: str | None = None,
    **more: Any,
) -> "VideoSettings":
    from pigsim.edge.settings import VideoSettings

    chosen = classes.split(",") if classes else ()
    return VideoSettings(
        model,
        backend,
        chosen,
        parse_size(input_size, "--input-size"),
        aspect=_ratio(aspect),
        **more,
    )


def _ratio(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        width, height = map(float, text.split(":"))
        return width / height
    except (ValueError, ZeroDivisionError):
        raise InputError(f"--aspect {text!r}: give width and height, such as 16:9.") from None
