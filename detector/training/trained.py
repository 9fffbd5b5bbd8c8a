"""Trained networks, ready to run in PyTorch."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor
from torchvision.ops import box_convert, nms
from ultralytics.nn.tasks import DetectionModel

from pigsim.counting.files import AnyPath
from pigsim.counting.settings import validated
from pigsim.detector.evaluation.metrics import LEAST_SCORE, Matched, match
from pigsim.detector.networks.architecture import Architecture
from pigsim.detector.networks.detectors import build_detector
from pigsim.detector.networks.reid import ReidNetwork
from pigsim.detector.training.batches import Batch
from pigsim.detector.training.checkpoint import Checkpoint, load_checkpoint

# The settings of Ultralytics' validation, with which both papers measured.
_SUPPRESSION_IOU = 0.7
_MOST_BOXES = 300
_MOST_CANDIDATES = 3000


@dataclass(frozen=True)
class TrainedDetector:
    architecture: Architecture
    network: DetectionModel
    checkpoint: Checkpoint


def load_detector(path: AnyPath) -> TrainedDetector:
    """The network in a checkpoint, unfused and in evaluation mode."""
    return detector_in(load_checkpoint(path, "detector"))


def detector_in(checkpoint: Checkpoint) -> TrainedDetector:
    architecture = validated(Architecture, checkpoint.architecture, "checkpoint")
    network = build_detector(architecture)
    network.load_state_dict(checkpoint.weights)
    return TrainedDetector(architecture, network.eval(), checkpoint)


def reid_in(checkpoint: Checkpoint) -> ReidNetwork:
    """The re-identification network in a checkpoint, in evaluation mode."""
    network = ReidNetwork(checkpoint.architecture["name"])
    network.load_state_dict(checkpoint.weights)
    return network.eval()


def matched(decoded: Tensor, batch: Batch) -> list[Matched]:
    """The network's output (B, 5, anchors) against the labels, in shares of each picture."""
    pictures = []
    for output, size_px, true in zip(decoded.cpu(), batch.sizes_px, batch.xyxy_px, strict=True):
        candidates = min(_MOST_CANDIDATES, int((output[4] > LEAST_SCORE).sum()))
        scores, anchors = output[4].topk(candidates)
        corners = box_convert(output[:4, anchors].T, "cxcywh", "xyxy")
        kept = nms(corners, scores, _SUPPRESSION_IOU)[:_MOST_BOXES]
        scale = np.tile(size_px, 2)
        xyxy = (corners[kept].numpy() / scale).clip(0, 1)
        pictures.append(match(xyxy, scores[kept].numpy(), true / scale))
    return pictures
