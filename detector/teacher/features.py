"""DINOv2's description of each patch of a picture."""

import math
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import Dinov2Model

from pigsim.detector.networks.mobilenet import IMAGENET_MEAN, IMAGENET_SPREAD
from pigsim.detector.teacher.pretrained import network_in
from pigsim.detector.training.hardware import mixed_precision
from pigsim.edge.picture import Image

PATCH_PX = 14
LAYERS = (8, 10, 12)

_MIDDLE_GREY, _LEAST_GAMMA = 0.35, 0.5


class FeatureModel:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._network = network_in(folder, Dinov2Model).to(device)
        self._device = device

    @torch.no_grad()
    def __call__(self, bgr: Image) -> Tensor:
        """(channels, rows, columns) for a picture whose sides are whole patches."""
        pixels = standardised(bgr).to(self._device)
        with mixed_precision(self._device):
            states = self._network(pixels, output_hidden_states=True).hidden_states
        patches = torch.stack([states[layer][0, 1:] for layer in LAYERS], dim=1).float()
        normalised = functional.layer_norm(patches, patches.shape[-1:]).flatten(1)
        return normalised.T.reshape(-1, bgr.shape[0] // PATCH_PX, bgr.shape[1] // PATCH_PX)


def standardised(bgr: Image) -> Tensor:
    """(1, 3, H, W) as both pretrained models take it, with a dark picture's shadows lifted."""
    median = float(np.clip(np.median(bgr[::4, ::4]) / 255, 0.01, _MIDDLE_GREY))
    gamma = max(math.log(_MIDDLE_GREY) / math.log(median), _LEAST_GAMMA)
    rgb = (torch.from_numpy(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)) / 255) ** gamma
    return ((rgb.permute(2, 0, 1) - IMAGENET_MEAN) / IMAGENET_SPREAD)[None]
