"""The small network that finds pigs in DINOv2's features.

Every cell of 7 pixels says whether it lies on a pig, and votes for that pig's box. Pigs that lie
side by side have boxes that mostly overlap, but cells of their own.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torchvision.ops import box_area, box_iou

from pigsim.detector.teacher.features import PATCH_PX
from pigsim.edge.detector import Boxes
from pigsim.edge.merging import MAX_BOXES

HEAD_FILE = Path(__file__).with_name("head.pt")
CELL_PX = PATCH_PX // 2

_FEATURES, _WIDTH, _FINE_WIDTH = 3 * 384, 96, 48
_USUAL_REACH_PX = 28
_LEAST_VOTING_PIGNESS = 0.3
_SAME_PIG_IOU = 0.55
_FULL_SUPPORT = 0.3  # the share of its box that a slanting or partly hidden pig covers
_LEAST_SCORE = 0.05


class Votes(NamedTuple):
    """Each is (pictures, rows, columns, ...)."""

    pig_logit: Tensor
    fit_logit: Tensor  # of the IoU that the cell expects its box to have
    xyxy_px: Tensor


class Head(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.narrow = nn.Sequential(nn.Dropout2d(0.15), _layer(_FEATURES, _WIDTH, side=1))
        self.context = nn.ModuleList(_layer(_WIDTH, _WIDTH, gap=gap) for gap in (1, 2, 3, 1))
        self.vote = nn.Sequential(
            _layer(_WIDTH, 4 * _FINE_WIDTH, side=1),
            nn.PixelShuffle(2),
            _layer(_FINE_WIDTH, _FINE_WIDTH),
            nn.Conv2d(_FINE_WIDTH, 6, 1),
        )

    def forward(self, features: Tensor) -> Votes:
        hidden = self.narrow(features)
        for layer in self.context:
            hidden = hidden + layer(hidden)
        cells = self.vote(hidden).permute(0, 2, 3, 1)
        y, x = (torch.arange(side, device=cells.device) + 0.5 for side in cells.shape[1:3])
        centres_px = torch.stack(torch.meshgrid(x, y, indexing="xy"), dim=-1) * CELL_PX
        reach_px = _USUAL_REACH_PX * cells[..., 2:].clamp(-4, 4).exp()
        xyxy_px = torch.cat((centres_px - reach_px[..., :2], centres_px + reach_px[..., 2:]), -1)
        return Votes(cells[..., 0], cells[..., 1], xyxy_px)


def _layer(inputs: int, outputs: int, side: int = 3, gap: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, side, 1, gap * (side // 2), gap, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.SiLU())


def load_head() -> Head:
    head = Head()
    head.load_state_dict(torch.load(HEAD_FILE, weights_only=True))
    return head.eval()


def elected(votes: Votes) -> Boxes:
    """The boxes that the cells of a batch's first picture agree on."""
    pigness, fit = votes.pig_logit[0].sigmoid().cpu(), votes.fit_logit[0].sigmoid().cpu()
    is_voting = pigness > _LEAST_VOTING_PIGNESS
    xyxy_px, trust = votes.xyxy_px[0].cpu()[is_voting], (pigness * fit)[is_voting]
    boxes, scores = [], []
    while len(trust):
        agrees = box_iou(xyxy_px[trust.argmax(), None], xyxy_px)[0] > _SAME_PIG_IOU
        weights = trust[agrees] ** 4
        boxes.append((weights @ xyxy_px[agrees] / weights.sum()).numpy())
        support = agrees.sum() * CELL_PX**2 / box_area(torch.from_numpy(boxes[-1])[None])[0]
        scores.append(float(trust.max() * (support / _FULL_SUPPORT).clamp(max=1)))
        xyxy_px, trust = xyxy_px[~agrees], trust[~agrees]
    score = np.array(scores)
    kept = np.argsort(-score)[: min(MAX_BOXES, int((score >= _LEAST_SCORE).sum()))]
    return Boxes(np.reshape(boxes, (-1, 4)).astype(np.float64)[kept], score[kept])
