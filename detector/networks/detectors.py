"""Builds a detector: Ultralytics makes the stock network, and layers are then swapped."""

import copy
from collections.abc import Callable
from typing import Any

import thop
import torch
from torch import nn
from ultralytics.nn.modules import Bottleneck, C2f, Conv
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils import ROOT, YAML
from ultralytics.utils.torch_utils import initialize_weights

from pigsim.detector.networks.architecture import Architecture
from pigsim.detector.networks.attention import (
    BlockAttention,
    EfficientLocalAttention,
    SqueezeExcitation,
)
from pigsim.detector.networks.complexity import Complexity
from pigsim.detector.networks.dysample import DySample
from pigsim.detector.networks.mobilenet import backbone_layers
from pigsim.detector.networks.repvit import RepViTBlock
from pigsim.detector.networks.slim_neck import GSConv, VoVGSCSP

_STEM_LAYERS = 2
_SIDE_LOGIT_SLOPE = 0.5  # each side starts 1.5 cells from its anchor
_ATTENTION: dict[str, Callable[[int], nn.Module]] = {
    "ela": EfficientLocalAttention,
    "se": SqueezeExcitation,
    "cbam": BlockAttention,
}


def build_detector(architecture: Architecture) -> DetectionModel:
    """An untrained network with one class."""
    network = DetectionModel(_stock_definition(architecture.base), verbose=False)
    layers = network.model
    neck = range(len(network.yaml["backbone"]), len(layers) - 1)
    others = backbone_layers() if architecture.mobilenet else {}
    network.save += [source for _, source in others.values() if source >= 0]
    for index, stock in enumerate(layers):
        layer, source = others.get(index, (stock, stock.f))
        if architecture.repvit:
            _replace_bottlenecks(layer)
        if architecture.dysample and isinstance(layer, nn.Upsample):
            layer = DySample(_output_channels(layers[index - 1]))
        if architecture.attention != "none" and _STEM_LAYERS <= index < neck.start:
            layer = nn.Sequential(
                layer, _ATTENTION[architecture.attention](_output_channels(layer))
            )
        if architecture.vovgscsp and index in neck and isinstance(layer, C2f):
            layer = VoVGSCSP(layer.cv1.conv.in_channels, _output_channels(layer))
        if architecture.gsconv and index in neck:
            layer = _with_gsconv(layer)
        layer.i, layer.f = stock.i, source  # its own number, and the layers that feed it
        layers[index] = layer
    initialize_weights(network)  # gives the new batch norms the stock ones' settings
    _start_with_small_boxes(layers[-1])
    return network


def fused(network: DetectionModel) -> DetectionModel:
    """A copy for inference, with RepViT's branches and all batch norms folded into convolutions."""
    network = copy.deepcopy(network).eval()
    for block in [module for module in network.modules() if isinstance(module, RepViTBlock)]:
        block.reparameterise()
    return network.fuse(verbose=False).requires_grad_(False)


def complexity(network: DetectionModel) -> Complexity:
    """Parameters and operations at 640x640 once fused, counted by THOP as Ultralytics does."""
    network = fused(network)
    parameters = sum(parameter.numel() for parameter in network.parameters())
    picture = torch.zeros(1, 3, 640, 640)
    multiply_adds = thop.profile(network, inputs=[picture], verbose=False)[0]
    return Complexity(parameters, 2 * multiply_adds / 1e9)


def _stock_definition(base: str) -> dict[str, Any]:
    # Given a bare name, Ultralytics would prefer a file of that name in the working folder.
    family, scale = base[:-1], base[-1]
    folder = ROOT / "cfg" / "models" / family.removeprefix("yolo")
    own_file = folder / f"{base}.yaml"
    return {
        **YAML.load(own_file if own_file.exists() else folder / f"{family}.yaml"),
        "scale": scale,
        "nc": 1,
    }


@torch.no_grad()
def _start_with_small_boxes(head: Any) -> None:
    """Stock heads start with boxes 15 cells wide, which overlap a small pig too little to learn."""
    falling = -_SIDE_LOGIT_SLOPE * torch.arange(head.reg_max).repeat(4)
    for branch in (*head.cv2, *getattr(head, "one2one_cv2", ())):
        branch[-1].bias += falling


def _replace_bottlenecks(layer: nn.Module) -> None:
    for parent in list(layer.modules()):
        for position, (name, child) in enumerate(list(parent.named_children())):
            if isinstance(child, Bottleneck):
                # RepViT puts squeeze-and-excitation in every other block of a stage.
                block = RepViTBlock(child.cv1.conv.in_channels, excite=position % 2 == 0)
                setattr(parent, name, block)


def _with_gsconv(module: nn.Module) -> nn.Module:
    """`module` with every plain convolution made a GSConv, those inside blocks too."""
    if isinstance(module, Conv):
        plain, activate = module.conv, not isinstance(module.act, nn.Identity)
        return GSConv(
            plain.in_channels, plain.out_channels, plain.kernel_size[0], plain.stride[0], activate
        )
    if not isinstance(module, GSConv):
        for name, child in list(module.named_children()):
            setattr(module, name, _with_gsconv(child))
    return module


def _output_channels(stock_layer: Any) -> int:
    last = stock_layer if isinstance(stock_layer, Conv) else stock_layer.cv2
    return int(last.conv.out_channels)
