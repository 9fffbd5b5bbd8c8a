"""MobileNetV4-Conv-S (Qin et al., ECCV 2024), as the backbone of YOLO11n.

Its weights from ImageNet know what real things look like, which rendered pictures cannot teach.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from ultralytics.nn.modules import Conv
from ultralytics.nn.tasks import DetectionModel

IMAGENET_MODEL = "timm/mobilenetv4_conv_small.e2400_r224_in1k"  # on Hugging Face, Apache-2.0
IMAGENET_MEAN = torch.tensor((0.485, 0.456, 0.406))[:, None, None]  # of red, green and blue
IMAGENET_SPREAD = torch.tensor((0.229, 0.224, 0.225))[:, None, None]
STAGE_LAYERS = (0, 1, 3, 5, 7)

# A block's outputs and inner channels, and the sides of its two depthwise filters, or 0 for none.
_STRIDE_16 = ((96, 192, 5, 5), *[(96, 192, 0, 3)] * 4, (96, 384, 3, 0))
_STRIDE_32 = (
    (128, 576, 3, 3), (128, 512, 5, 5), (128, 512, 0, 5), (128, 384, 0, 5),
    (128, 512, 0, 3), (128, 512, 0, 3),
)  # fmt: skip
_IMAGENET_EPSILON = 1e-5
_DEAD = 1e-12  # unused channels have decayed into subnormal numbers, which are slow


class Depthwise(Conv):  # type: ignore[misc]
    """Always in float32: on a processor, these filters train up to 20 times slower in bfloat16."""

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            filtered: Tensor = self.conv(features.float())
        activated: Tensor = self.act(self.bn(filtered.to(features.dtype)))
        return activated


class InvertedBottleneck(nn.Module):
    """Its parts are named as in the ImageNet weights."""

    def __init__(
        self, inputs: int, outputs: int, inner: int, first_side: int, side: int, stride: int
    ) -> None:
        super().__init__()
        if first_side:
            self.dw_start = Depthwise(inputs, inputs, first_side, g=inputs, act=False)
        self.pw_exp = Conv(inputs, inner, act=nn.ReLU())
        if side:
            self.dw_mid = Depthwise(inner, inner, side, stride, g=inner, act=nn.ReLU())
        self.pw_proj = Conv(inner, outputs, act=False)
        self._adds_input = stride == 1

    def forward(self, features: Tensor) -> Tensor:
        changed = features
        for part in self.children():
            changed = part(changed)
        return features + changed if self._adds_input else changed


def backbone_layers() -> dict[int, tuple[nn.Module, int]]:
    """What replaces each of YOLO11n's layers, and the layer that feeds it, or -1 for the last.

    Layers 4, 6 and 8 branch off to the neck, and give it the widths that it has in YOLO11n.
    """
    return {
        0: (Conv(3, 32, 3, 2, act=nn.ReLU()), -1),
        1: (_plain_stage(32, 32, 32), -1),
        2: (nn.Identity(), -1),
        3: (_plain_stage(32, 96, 64), -1),
        5: (_bottleneck_stage(64, _STRIDE_16), 3),
        6: (Conv(96, 128), -1),
        7: (_bottleneck_stage(96, _STRIDE_32), 5),
        8: (Conv(128, 256), -1),
    }


def _plain_stage(inputs: int, inner: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        Conv(inputs, inner, 3, 2, act=nn.ReLU()), Conv(inner, outputs, act=nn.ReLU())
    )


def _bottleneck_stage(inputs: int, blocks: tuple[tuple[int, int, int, int], ...]) -> nn.Module:
    first, *others = blocks
    return nn.Sequential(
        InvertedBottleneck(inputs, *first, stride=2),
        *(InvertedBottleneck(first[0], *block, stride=1) for block in others),
    )


def stages_of(network: DetectionModel) -> nn.ModuleList:
    """The stem and the four stages, each of which halves the picture."""
    return nn.ModuleList(network.model[number] for number in STAGE_LAYERS)


@torch.no_grad()
def load_imagenet(network: DetectionModel, weights: Mapping[str, Tensor]) -> None:
    """Give a detector's stages the weights of `IMAGENET_MODEL`."""
    layers: Any = stages_of(network)  # PyTorch cannot say what a module's attributes are
    stem, *stages = layers
    parts = {("conv_stem", "bn1"): stem}
    for number, stage in enumerate(stages):
        for name, part in stage.named_modules(prefix=f"blocks.{number}"):
            if isinstance(part, Conv):
                parts[f"{name}.conv", f"{name}.bn1" if name[-1].isdigit() else f"{name}.bn"] = part
    for (filters, norm), part in parts.items():
        part.conv.weight.copy_(weights[f"{filters}.weight"])
        part.bn.load_state_dict({key: weights[f"{norm}.{key}"] for key in part.bn.state_dict()})
        variance = part.bn.running_var
        part.bn.weight *= ((variance + part.bn.eps) / (variance + _IMAGENET_EPSILON)).sqrt()
        for values in part.state_dict().values():
            values[values.abs() < _DEAD] = 0
    # Our pictures run from 0 to 1, so the stem standardises them itself.
    stem.conv.weight /= IMAGENET_SPREAD
    stem.bn.running_mean += (stem.conv.weight * IMAGENET_MEAN).sum((1, 2, 3))
