"""MobileNetV4 (Qin et al., ECCV 2024) as the backbone of YOLO11n.

Its weights from ImageNet know what real things look like, which rendered pictures cannot teach.
"""

from typing import Any

import timm
from torch import nn

IMAGENET_MODEL = "mobilenetv4_conv_small.e2400_r224_in1k"  # timm/ on Hugging Face, Apache-2.0
STAGE_LAYERS = (0, 1, 3, 5, 7)  # where YOLO11's backbone halves the picture

_STAGE_CHANNELS = (32, 32, 64, 96, 128)
_CONTEXT_CHANNELS = 192  # of the pooling and attention that end the backbone
_NANO_WIDTH = 0.25  # Ultralytics multiplies a definition's channels by this


def with_room_for_stages(backbone: list[Any]) -> list[Any]:
    """YOLO11's definition, with stand-ins as wide as the stages so that the neck fits them."""
    rows = [[-1, 1, "nn.Identity", []] for _ in range(STAGE_LAYERS[-1] + 2)]
    for index, channels in zip(STAGE_LAYERS, _STAGE_CHANNELS, strict=True):
        rows[index] = [-1, 1, "Conv", [round(channels / _NANO_WIDTH), 3, 2]]
    for source, repeats, module, (_, *others) in backbone[len(rows) :]:
        rows.append([source, repeats, module, [round(_CONTEXT_CHANNELS / _NANO_WIDTH), *others]])
    return rows


def stages(*, from_imagenet: bool = False) -> dict[int, nn.Module]:
    """Each stage under the number of its layer. Only `from_imagenet` downloads anything."""
    whole: Any = timm.create_model(IMAGENET_MODEL, pretrained=from_imagenet)
    if from_imagenet:
        # Our pictures are not standardised. The norm that follows takes out their mean.
        spread = whole.conv_stem.weight.new_tensor(whole.pretrained_cfg["std"])
        whole.conv_stem.weight.data /= spread[:, None, None]
    stem = nn.Sequential(whole.conv_stem, whole.bn1)
    return dict(zip(STAGE_LAYERS, (stem, *whole.blocks[:4]), strict=True))
