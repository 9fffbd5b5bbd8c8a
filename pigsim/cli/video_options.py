"""Options that the commands which read video share."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from pigsim.cli.options import parse_size
from pigsim.counting.errors import InputError

if TYPE_CHECKING:
    from pigsim.edge.settings import VideoSettings

SOURCE_HELP = (
    "A video, a folder of images in name order, a camera (0, /dev/video0), a stream's URL, "
    "or - for standard input."
)


def _option(*names: str, **details: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Video", **details)


Model = Annotated[
    str | None,
    _option(
        "--model",
        metavar="FILE",
        help="An ONNX file or TensorRT engine, ours or Ultralytics'. Default: the bundled one.",
    ),
]
Backend = Annotated[
    str,
    _option("--backend", help="openvino, onnxruntime or tensorrt; auto takes the fastest."),
]
Classes = Annotated[
    str | None,
    _option("--classes", metavar="A,B", help="The model's classes to count, by name or number."),
]
InputSize = Annotated[
    str | None,
    _option(
        "--input-size",
        metavar="WxH",
        help="The size that the network sees. Larger finds smaller pigs, and is slower.",
    ),
]
MinScore = Annotated[
    float | None,
    _option("--min-score", help="Leave out weaker boxes. Default: 0.1, and 0.01 for photos."),
]
Reid = Annotated[
    str | None,
    _option("--reid", metavar="FILE", help="The re-identification model of appearance trackers."),
]
Aspect = Annotated[
    str | None,
    _option(
        "--aspect",
        metavar="W:H",
        help="The picture's true shape, such as 16:9, if it is squashed and does not say so.",
    ),
]
MaxFps = Annotated[float, _option("--max-fps", help="Sample faster video down to this rate.")]
Crop = Annotated[bool, _option(help="Look only at the part that the line spans, and that moves.")]
Rest = Annotated[bool, _option(help="Skip the network while the picture does not change.")]
HardwareDecoding = Annotated[bool, _option(help="Use the GPU's video decoder if there is one.")]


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
