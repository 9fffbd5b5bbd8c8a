"""Teaches a head's class branches that a handler is no pig, and changes nothing else.

A cell's score depends on the 5x5 features around it. Those are computed once, so a CPU will do.
"""

import logging
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.ops import box_convert
from ultralytics.nn.tasks import DetectionModel

from pigsim.detector.bundled.restyling import restyled
from pigsim.detector.networks.detectors import fused
from pigsim.detector.synthetic.handlers import HandlerStill
from pigsim.detector.training.batches import Stack, whole_strides
from pigsim.detector.training.hardware import TrainingPass
from pigsim.edge.detector import VIDEO_MIN_SCORE
from pigsim.sim.render.layers import size_of
from pigsim.sim.render.pen import Still

_RESTYLED_SHARE = 0.3
_WINDOW = 5
_HANDLER_CELLS, _WEAK_CELLS = 24, 24  # kept from each picture
_BATCH_HANDLER, _BATCH_HELD = 32, 96  # cells of each level
_LEARNING_RATES = (6e-3, 2e-3, 2e-3)  # the finest level has far more to unlearn
_STEPS_A_MISTAKE, _LEAST_STEPS = 0.7, 100

log = logging.getLogger(__name__)


class Cells(NamedTuple):
    """Cells of one level of the head."""

    features: Tensor  # (N, 5, 5, C) around each
    is_inside: Tensor  # (N, 3, 3) whether each neighbour is within the picture
    score: Tensor  # (N,) before this round
    is_handler: Tensor  # (N,)


@torch.no_grad()
def cells_of(network: DetectionModel, pictures: Iterable[Still | HandlerStill]) -> list[Cells]:
    """A sample of the pictures' cells for each level. Those with high scores are favoured."""
    forward = TrainingPass(fused(network).to(memory_format=torch.channels_last))
    samples = []
    for number, picture in enumerate(pictures):
        still = picture.still if isinstance(picture, HandlerStill) else picture
        decoded, raw = forward(_as_input(still))
        score = raw["scores"][0, 0].float().sigmoid()
        is_handler = torch.zeros(len(score), dtype=torch.bool)
        if isinstance(picture, HandlerStill):
            xyxy_px = box_convert(decoded[0, :4].T.double(), "cxcywh", "xyxy").numpy()
            is_handler = torch.from_numpy(picture.is_on_handler(xyxy_px))
        is_kept = torch.zeros_like(is_handler)
        held = _WEAK_CELLS + int((score > 0.25).sum())
        for among, count in ((is_handler, _HANDLER_CELLS), (~is_handler, held)):
            if count := min(count, int(among.sum())):
                is_kept[torch.multinomial((score + 1e-3) * among, count)] = True
        sizes = [level[0, 0].numel() for level in raw["feats"]]
        columns = (column.split(sizes) for column in (is_kept, score, is_handler))
        samples.append([_windows(*level) for level in zip(raw["feats"], *columns, strict=True)])
        if number % 500 == 0:
            log.info("%d pictures", number)
    return [
        Cells(*map(torch.cat, zip(*level, strict=True))) for level in zip(*samples, strict=True)
    ]


def _as_input(still: Still) -> Tensor:
    stack = Stack.empty(1, whole_strides(size_of(still.bgr)))
    stack.put(0, *still)
    rgb = stack.batch(np.arange(1)).rgb
    return restyled(rgb) if torch.rand(()) < _RESTYLED_SHARE else rgb


def _windows(features: Tensor, is_kept: Tensor, score: Tensor, is_handler: Tensor) -> Cells:
    rows, columns = is_kept.view(features.shape[2:]).nonzero().T

    def around(maps: Tensor, side: int) -> Tensor:
        padded = functional.pad(maps, (side // 2,) * 4).permute(1, 2, 0)
        steps = torch.arange(side)
        return padded[rows[:, None, None] + steps[:, None], columns[:, None, None] + steps]

    is_inside = around(torch.ones_like(features[0, :1], dtype=torch.bool), 3)[..., 0]
    windows = around(features[0].bfloat16(), _WINDOW)
    return Cells(windows, is_inside, score[is_kept], is_handler[is_kept])


def logits(branch: nn.Sequential, features: Tensor, is_inside: Tensor) -> Tensor:
    """What a class branch gives for the middle cell of each window."""
    first, second, last = branch
    neighbours = first(features.permute(0, 3, 1, 2).float())[..., 1:-1, 1:-1] * is_inside[:, None]
    result: Tensor = last(second(neighbours)[..., 1:2, 1:2])
    return result.flatten()


def teach(network: DetectionModel, levels: list[Cells]) -> None:
    """Train the class branches in place, with their batch norms' statistics frozen."""
    branches = network.eval().model[-1].cv3
    for branch, cells, rate in zip(branches, levels, _LEARNING_RATES, strict=True):
        mistakes = int((cells.score[cells.is_handler] > VIDEO_MIN_SCORE).sum())
        log.info("%d cells, %d of them wrongly on handlers", len(cells.score), mistakes)
        if not mistakes:
            continue
        steps = max(round(_STEPS_A_MISTAKE * mistakes), _LEAST_STEPS)
        optimiser = torch.optim.Adam(branch.requires_grad_().parameters(), rate)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.1)
        wanted = cells.score * ~cells.is_handler
        draws = [
            torch.multinomial(weights, steps * count, replacement=True).view(steps, count)
            for weights, count in (
                ((cells.score + 0.03) * cells.is_handler, _BATCH_HANDLER),
                (1.0 * ~cells.is_handler, _BATCH_HELD),
            )
        ]
        for rows in torch.cat(draws, dim=1):
            found = logits(branch, cells.features[rows], cells.is_inside[rows])
            optimiser.zero_grad()
            functional.binary_cross_entropy_with_logits(found, wanted[rows]).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
