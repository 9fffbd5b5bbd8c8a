"""What a model file says about itself: the contract between the exporter and the pipeline.

Every network has one input, float (N, 3, height, width), RGB, each pixel divided by
`pixel_divisor`. Any further normalisation belongs inside the graph.

- A detector sees one picture, scaled to fit and padded with `padding_grey`. Its first output is
  (1, 4 + classes, anchors): centre x, centre y, width and height in input pixels, then one score
  for each class. If the graph leaves height and width free, each may be any multiple of `stride`.
- A re-identification network sees N boxes, each stretched to `input_size_px`, and gives (N, D).
"""

import ast
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from pigsim.counting.errors import InputError
from pigsim.counting.settings import Positive, Settings, validated
from pigsim.counting.versions import refuse_newer

BUNDLED_DETECTOR = Path(__file__).with_name("models") / "yolo-pig.onnx"
BUNDLED_REID = BUNDLED_DETECTOR.with_name("reid.onnx")
METADATA_KEY = "pigsim"
FIRST_OUTPUT = "output0"  # its name in our exports and in Ultralytics'
FORMAT_VERSION = 1
MAX_INPUT_SIDE_PX = 4096

Side = Annotated[int, msgspec.Meta(ge=1, le=MAX_INPUT_SIDE_PX)]


class ModelInfo(Settings, frozen=True):
    """A model's description, stored as JSON under `METADATA_KEY` in its ONNX metadata."""

    kind: Literal["detector", "reid"]
    # (width, height). A detector with a free size is shown video with the same longer side.
    input_size_px: tuple[Side, Side]
    name: str = ""
    classes: tuple[str, ...] = ("pig",)
    # The longer side at which a detector with a free size is shown single photos.
    photo_side_px: Side = 640
    stride: Side = 32
    pixel_divisor: Positive = 255.0
    padding_grey: Annotated[int, msgspec.Meta(ge=0, le=255)] = 114
    # "final" is (1, boxes, 6): x1, y1, x2, y2, score and class, with no duplicates to suppress.
    boxes: Literal["anchors", "final"] = "anchors"
    version: int = FORMAT_VERSION

    def as_metadata(self) -> dict[str, str]:
        """The entries to add to the ONNX model's `metadata_props`."""
        return {METADATA_KEY: msgspec.json.encode(self).decode()}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, Any], place: str) -> "ModelInfo":
        """Read our own metadata, or that of an Ultralytics ONNX or engine export."""
        try:
            if METADATA_KEY in metadata:
                values = dict(msgspec.json.decode(metadata[METADATA_KEY]))
            elif "imgsz" in metadata and "names" in metadata:
                values = _from_ultralytics(metadata, place)
            else:
                raise InputError(
                    f"{place}: the model does not state its input size and classes. "
                    "Export it with `pigsim export` or with Ultralytics."
                )
        except InputError:
            raise
        except (ValueError, TypeError, SyntaxError, AttributeError, RecursionError, MemoryError):
            raise InputError(
                f"{place}: the model's metadata is damaged. Export it again."
            ) from None
        refuse_newer(place, values.get("version"), FORMAT_VERSION)
        return validated(cls, values, place)


def _from_ultralytics(metadata: Mapping[str, Any], place: str) -> dict[str, Any]:
    def entry(key: str, default: object = None) -> Any:
        # ONNX holds each value's repr, and an engine's header holds the value itself.
        value = metadata.get(key, default)
        return ast.literal_eval(value) if isinstance(value, str) else value

    task, head = metadata.get("task", "detect"), metadata.get("head", "")
    if task not in ("detect", "segment", "pose") or head == "RTDETRDecoder":
        raise InputError(
            f"{place}: a {head or task} model does not give YOLO's upright boxes. "
            "Use a YOLO detection, segmentation or pose model."
        )
    height, width = entry("imgsz")
    is_final = entry("end2end", False) or entry("args", {}).get("nms", False)
    return {
        "kind": "detector",
        "input_size_px": (width, height),
        "classes": [str(name) for name in entry("names").values()],
        "photo_side_px": max(width, height),
        "stride": entry("stride", 32),
        "boxes": "final" if is_final else "anchors",
    }
