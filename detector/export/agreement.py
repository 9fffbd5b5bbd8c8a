"""Compares an exported file's outputs with PyTorch's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from ultralytics.utils.metrics import bbox_iou

from pigsim.detector.export.graph import as_input
from pigsim.edge.backends.network import Network

_STRONGEST_ANCHORS = 30
_LIMITS = {"float32": 0.001, "float16": 0.01, "int8": 0.1}


@dataclass(frozen=True)
class ExportErrors:
    """Mean errors, each from 0 to 1.

    For a detector: of the score, and 1 - IoU of the box, at the anchors that either scores highest.
    For a re-identification network: the cosine distance between the two vectors.
    """

    errors: dict[str, float]
    limit: float

    @property
    def holds(self) -> bool:
        return all(error <= self.limit for error in self.errors.values())


def agreement(
    reference: nn.Module, exported: Network, batches: Sequence[NDArray[np.uint8]], precision: str
) -> ExportErrors:
    """Run both on BGR batches. `reference` is the network as trained, so fusing is checked too."""
    errors: dict[str, list[float]] = {}
    for batch in batches:
        with torch.no_grad():
            expected = reference(torch.from_numpy(as_input(batch)))
        found = torch.from_numpy(exported.run(batch))
        if exported.info.kind == "reid":
            pairs = {"vector": 1 - torch.cosine_similarity(expected, found)}
        else:
            pairs = _detection_errors(expected[0][0], found[0])
        for name, error in pairs.items():
            errors.setdefault(name, []).append(float(error.nan_to_num(1.0).mean()))
    means = {name: max(0.0, float(np.mean(values))) for name, values in errors.items()}
    return ExportErrors(means, _LIMITS[precision])


def _detection_errors(expected: torch.Tensor, found: torch.Tensor) -> dict[str, torch.Tensor]:
    anchors = torch.maximum(expected[4], found[4]).topk(_STRONGEST_ANCHORS).indices
    expected, found = expected[:, anchors].T, found[:, anchors].T
    return {
        "score": (expected[:, 4] - found[:, 4]).abs(),
        "box": 1 - bbox_iou(expected[:, :4], found[:, :4]),
    }
