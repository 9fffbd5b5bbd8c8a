"""Teaches the head from rendered pens."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_iou, masks_to_boxes
from ultralytics.utils.metrics import bbox_iou

from pigsim.detector.teacher.head import CELL_PX, Head, Votes
from pigsim.detector.teacher.lessons import Lesson
from pigsim.detector.training.optimiser import Optimiser

_BATCH = 8
_LEARNING_RATE = 0.02
_BOX_GAIN = 3.0


def trained_head(lessons: Sequence[Lesson], steps: int) -> Head:
    torch.manual_seed(0)
    random, head = np.random.default_rng(0), Head().to(memory_format=torch.channels_last)
    optimiser, answers = Optimiser(head, _LEARNING_RATE), [_answers(each) for each in lessons]
    for step in range(steps):
        chosen = random.choice(len(lessons), _BATCH).tolist()
        features = torch.stack([lessons[index].features.permute(1, 2, 0) for index in chosen])
        votes = head(features.float().permute(0, 3, 1, 2))
        optimiser.step(_loss(votes, torch.stack([answers[n] for n in chosen])), step / steps)
    return head.eval()


def _answers(lesson: Lesson) -> Tensor:
    """For each cell: the share of it that is pig, the weight of its vote, and its pig's box."""
    pigness = functional.avg_pool2d((lesson.owners > 0).float()[None], CELL_PX)[0]
    answers = functional.pad(pigness[..., None], (0, 5))
    numbers = torch.unique(lesson.owners[lesson.owners > 0])
    masks = lesson.owners == numbers[:, None, None]
    around_px = masks_to_boxes(masks)
    for box in lesson.xyxy_px.float():
        mask = masks[box_iou(box[None], around_px)[0].argmax()]
        is_own = functional.avg_pool2d(mask.float()[None], CELL_PX)[0] > 0.5
        # A large pig has many votes, and would otherwise drown the small ones.
        answers[is_own, 1], answers[is_own, 2:] = is_own.sum() ** -0.5, box
    return answers


def _loss(votes: Votes, answers: Tensor) -> Tensor:
    cross_entropy = functional.binary_cross_entropy_with_logits
    is_voting = answers[..., 1] > 0
    weights, true_px = answers[is_voting][:, 1], answers[is_voting][:, 2:]
    iou: Tensor = bbox_iou(votes.xyxy_px[is_voting], true_px, xywh=False)[:, 0].clamp(1e-3, 1)
    of_votes = cross_entropy(votes.fit_logit[is_voting], iou.detach(), reduction="none")
    of_votes = of_votes - _BOX_GAIN * iou.log()
    of_pigness = _BOX_GAIN * cross_entropy(votes.pig_logit, answers[..., 0])
    return of_pigness + (weights * of_votes).sum() / weights.sum().clamp(min=1)
