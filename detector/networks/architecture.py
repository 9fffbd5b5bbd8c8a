"""Which detector to build: a stock Ultralytics network, and the papers' changes to it."""

import re
from typing import Annotated, Literal, get_args

import msgspec

from pigsim.counting.errors import InputError
from pigsim.counting.settings import Settings, suggestion, validated

Base = Literal[
    "yolo11n", "yolo11s", "yolo11m", "yolo11l", "yolov5n", "yolov8n", "yolov9t", "yolov10n"
]
BoxLoss = Literal["ciou", "diou", "giou", "shape-iou"]


class Architecture(Settings, frozen=True):
    """A stock network and the changes made to it. Each change is off unless it is set."""

    base: Base
    repvit: bool = False
    """RepViT blocks in place of the bottlenecks of every C3k2. YOLO11 only."""
    dysample: bool = False
    """DySample in place of nearest-neighbour upsampling. YOLO11 only."""
    attention: Literal["none", "ela", "se", "cbam"] = "none"
    """Attention after each backbone layer past the stem. YOLOv8 only."""
    gsconv: bool = False
    """GSConv in place of the neck's convolutions. YOLOv8 only."""
    vovgscsp: bool = False
    """VoVGSCSP in place of the neck's C2f blocks. YOLOv8 only."""
    box_loss: BoxLoss = "ciou"
    shape_scale: Annotated[float, msgspec.Meta(ge=0, le=4)] = 1.0
    """Shape-IoU's exponent. At 0 it ignores the true box's shape; higher, errors along the box's
    short side cost more."""
    mobilenet: bool = False
    """MobileNetV4's smallest network in place of the backbone's stages. YOLO11n only."""

    def __post_init__(self) -> None:
        if (self.repvit or self.dysample) and not self.base.startswith("yolo11"):
            raise InputError(f"repvit and dysample change YOLO11, not {self.base}.")
        if self.mobilenet and self.base != "yolo11n":
            raise InputError(f"mobilenet changes yolo11n, not {self.base}.")
        if (self.attention != "none" or self.gsconv or self.vovgscsp) and self.base != "yolov8n":
            raise InputError(f"attention, gsconv and vovgscsp change yolov8n, not {self.base}.")

    @property
    def name(self) -> str:
        """The shortest text that `architecture_named` turns into this architecture."""
        spellings = (
            name + "".join(f":{key}={str(value).lower()}" for key, value in self._unlike(preset))
            for name, preset in PRESETS.items()
            if preset.base == self.base
        )
        return min(spellings, key=lambda text: text.count(":"))

    def _unlike(self, other: "Architecture") -> list[tuple[str, object]]:
        own = msgspec.structs.asdict(self)
        return [(key, value) for key, value in own.items() if value != getattr(other, key)]


PRESETS: dict[str, Architecture] = {
    **{base: Architecture(base) for base in get_args(Base)},
    "yolo-pig-n": Architecture("yolo11n", repvit=True, dysample=True, box_loss="shape-iou"),
    "yolo-pig-s": Architecture("yolo11s", repvit=True, dysample=True, box_loss="shape-iou"),
    "yolov8n-egv": Architecture("yolov8n", attention="ela", gsconv=True, vovgscsp=True),
}


def architecture_named(text: str) -> Architecture:
    """A preset with optional changes, such as `yolo-pig-s:dysample=false:box_loss=giou`."""
    name, *changes = (part.strip() for part in re.split("[:,]", text.lower()))
    if name not in PRESETS:
        raise InputError(f"unknown architecture {name!r}. {suggestion(name, PRESETS)}")
    values = msgspec.structs.asdict(PRESETS[name])
    for change in changes:
        key, equals, value = change.partition("=")
        if not equals:
            raise InputError(f"{text}: write each change as key=value, such as dysample=false.")
        values[key.strip()] = value.strip()
    return validated(Architecture, values, text)
