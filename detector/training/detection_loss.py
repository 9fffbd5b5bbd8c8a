"""Ultralytics' detection loss, with the architecture's own box loss in it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from ultralytics.nn.tasks import DetectionModel
from ultralytics.utils import DEFAULT_CFG
from ultralytics.utils.loss import DFLoss, v8DetectionLoss
from ultralytics.utils.ops import xyxy2xywh
from ultralytics.utils.tal import bbox2dist

from pigsim.detector.networks.architecture import Architecture
from pigsim.detector.training.box_losses import box_loss


class DetectionLoss:
    """Class, box and distribution losses, summed with Ultralytics' default gains."""

    def __init__(self, network: DetectionModel, architecture: Architecture) -> None:
        network.args = DEFAULT_CFG
        # YOLOv10 has a second head, which is taught one anchor for each pig.
        self._of_head = {
            "one2many": v8DetectionLoss(network),
            "one2one": v8DetectionLoss(network, tal_topk=1),
        }
        for loss in self._of_head.values():
            loss.bbox_loss = _Regression(architecture, loss.reg_max)
            loss.stride = loss.stride.tolist()  # reading a stride off a GPU would stall each step

    def __call__(
        self,
        outputs: dict[str, Any],
        xyxy_px: Sequence[NDArray[np.float32]],
        size_px: tuple[int, int],
    ) -> Tensor:
        """The mean loss of a batch, from the network's raw outputs and each picture's boxes."""
        shares = np.concatenate(xyxy_px) / np.tile(size_px, 2)
        pictures = np.repeat(np.arange(len(xyxy_px)), [len(boxes) for boxes in xyxy_px])
        targets = {
            "batch_idx": torch.from_numpy(pictures).float(),
            "cls": torch.zeros(len(pictures)),
            "bboxes": xyxy2xywh(torch.from_numpy(shares).float()),
        }
        heads = outputs if "one2many" in outputs else {"one2many": outputs}
        losses = [
            self._of_head[name](_as_float32(head), targets)[0] for name, head in heads.items()
        ]
        return torch.cat(losses).sum() / len(xyxy_px)


def _as_float32(head: dict[str, Any]) -> dict[str, Any]:
    # The loss takes only the shape and type of the feature maps, to lay out its anchors.
    return {
        "boxes": head["boxes"].float(),
        "scores": head["scores"].float(),
        "feats": [features[:1, :1].detach().float() for features in head["feats"]],
    }


class _Regression(nn.Module):
    """Stands in for Ultralytics' `BboxLoss`, which knows only CIoU."""

    def __init__(self, architecture: Architecture, bins: int) -> None:
        super().__init__()
        self._architecture = architecture
        self._bins = bins
        self._distribution_loss = DFLoss(bins)

    def forward(
        self,
        side_logits: Tensor,
        predicted: Tensor,
        anchors: Tensor,
        true: Tensor,
        true_scores: Tensor,
        total_score: Tensor,
        assigned: Tensor,
        *_unused: Tensor,
    ) -> tuple[Tensor, Tensor]:
        picture, anchor = assigned.nonzero(as_tuple=True)
        share = true_scores[picture, anchor, 0] / total_score
        true = true[picture, anchor]
        overlap = box_loss(
            self._architecture.box_loss,
            predicted[picture, anchor],
            true,
            self._architecture.shape_scale,
        )
        distribution = self._distribution_loss(
            side_logits[picture, anchor].view(-1, self._bins),
            bbox2dist(anchors[anchor], true, self._bins - 1),
        )
        return (share * overlap).sum(), (share * distribution.squeeze(-1)).sum()
