import numpy as np
import pytest
import torch
from ultralytics.utils.loss import v8DetectionLoss

from pigsim.detector.networks.architecture import architecture_named
from pigsim.detector.networks.detectors import build_detector
from pigsim.detector.training.box_losses import box_loss
from pigsim.detector.training.detection_loss import DetectionLoss
from pigsim.detector.training.optimiser import orthogonalised

# The true box is 4x2 about (2, 1) and the predicted one 2x3 about (3, 2.5). They share 2 of 12, so
# 1 - IoU = 5/6. Their hull is 4x4, with a squared diagonal of 32. The centres differ by (1, 1.5).
TRUE, PREDICTED = torch.tensor([[0.0, 0, 4, 2]]), torch.tensor([[2.0, 1, 4, 4]])


@pytest.mark.parametrize(
    ("kind", "scale", "by_hand"),
    [
        # 5/6 + (16 - 12) / 16
        ("giou", 1, 1.083333),
        # 5/6 + 3.25 / 32
        ("diou", 1, 0.934896),
        # v = 4/pi^2 (atan 2 - atan 2/3)^2 = 0.109230, and DIoU + v^2 / (5/6 + v)
        ("ciou", 1, 0.947554),
        # ww = hh = 1: DIoU + ((1 - e^-1/2)^4 + (1 - e^-1/3)^4) / 2
        ("shape-iou", 0, 0.950109),
        # ww = 4/3, hh = 2/3: 5/6 + (2/3 + 3) / 32 + ((1 - e^-1/3)^4 + (1 - e^-4/9)^4) / 2
        ("shape-iou", 1, 0.959433),
    ],
)
def test_box_losses_match_values_worked_by_hand(kind, scale, by_hand):
    assert float(box_loss(kind, PREDICTED, TRUE, scale)) == pytest.approx(by_hand, abs=2e-6)
    assert float(box_loss(kind, TRUE, TRUE, scale)) == pytest.approx(0, abs=2e-6)


def test_the_chosen_box_loss_reaches_training():
    torch.manual_seed(0)
    network = build_detector(architecture_named("yolo11n"))
    outputs = network(torch.rand(2, 3, 64, 96))
    boxes = [np.array([[12, 16, 60, 48]], np.float32), np.empty((0, 4), np.float32)]
    losses = {
        kind: DetectionLoss(network, architecture_named(f"yolo11n:box_loss={kind}"))(
            outputs, boxes, (96, 64)
        ).item()
        for kind in ("ciou", "diou", "giou", "shape-iou")
    }
    stock_targets = {
        "batch_idx": torch.zeros(1),
        "cls": torch.zeros(1),
        "bboxes": torch.tensor([[0.375, 0.5, 0.5, 0.5]]),
    }
    stock = v8DetectionLoss(network)(outputs, stock_targets)[0].sum().item() / 2
    assert losses["ciou"] == pytest.approx(stock, rel=1e-5)
    assert len({round(loss, 4) for loss in losses.values()}) == 4


@pytest.mark.parametrize("shape", [(2, 8, 40), (2, 40, 8)])
def test_orthogonalising_levels_the_singular_values(shape):
    matrices = 1e-3 * torch.randn(shape, generator=torch.Generator().manual_seed(0))
    values = torch.linalg.svdvals(orthogonalised(matrices, torch.float32))
    assert 0.6 < values.min() <= values.max() < 1.3
