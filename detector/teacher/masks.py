"""SAM 2.1's outline of whatever is in each box."""

from pathlib import Path

import torch
from torch import Tensor
from transformers import Sam2Config, Sam2Model

from pigsim.counting.tables import Floats
from pigsim.detector.teacher.features import standardised
from pigsim.detector.teacher.pretrained import network_in
from pigsim.detector.training.hardware import mixed_precision
from pigsim.edge.picture import Image, resized

# It was trained at 1024, which takes four times as long.
_SIDE_PX = 512
_BOXES_AT_ONCE = 8


class MaskModel:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._network = network_in(folder, Sam2Model, _set_input_size).to(device)
        self._device = device

    @torch.no_grad()
    def __call__(self, bgr: Image, xyxy_px: Floats) -> Tensor:
        """For one box or more, (N, rows, columns) over the picture: above 0 within the outline."""
        pixels = standardised(resized(bgr, (_SIDE_PX, _SIDE_PX))).to(self._device)
        with mixed_precision(self._device):  # 16 bits would round the boxes, so it ends here
            embeddings = [each.float() for each in self._network.get_image_embeddings(pixels)]
        prompts = torch.tensor(xyxy_px * _SIDE_PX / (bgr.shape[1::-1] * 2)).to(pixels)
        outputs = [
            self._network(image_embeddings=embeddings, input_boxes=some, multimask_output=False)
            for some in torch.split(prompts[None], _BOXES_AT_ONCE, dim=1)
        ]
        return torch.cat([output.pred_masks[0, :, 0] for output in outputs]).cpu()


def _set_input_size(config: Sam2Config) -> None:
    config.prompt_encoder_config.image_size = _SIDE_PX
    config.vision_config.backbone_feature_sizes = [[_SIDE_PX // n] * 2 for n in (4, 8, 16)]
