"""Training curves and the precision-recall curve, as PNG files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pigsim.counting.files import replacing
from pigsim.detector.evaluation.metrics import Accuracy
from pigsim.detector.training.history import Epoch
from pigsim.outputs.kinds import PLOT


def plot_training(history: Sequence[Epoch], path: Path) -> None:
    """Losses and mAP by epoch, as in the first paper's Figure 9."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    losses, precision = figure.subplots(1, 2)
    epochs = [row.epoch for row in history]
    losses.plot(
        epochs, np.array([row.training_loss for row in history], float), ".-", label="training"
    )
    losses.plot(epochs, [row.validation_loss for row in history], ".-", label="validation")
    losses.set(ylabel="Total loss", ylim=(0, None))
    precision.plot(epochs, [row.map50 for row in history], ".-", label="mAP50")
    precision.plot(epochs, [row.map50_95 for row in history], ".-", label="mAP50-95")
    precision.set(ylabel="Validation mAP", ylim=(0, 1.02))
    for axes in (losses, precision):
        axes.set(xlabel="Epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
        axes.legend()
    _save(figure, path)


def plot_precision_recall(accuracy: Accuracy, path: Path) -> None:
    """Precision against recall at IoU 0.5, as in the second paper's Figure 11."""
    figure = Figure(figsize=(5, 4.5), layout="constrained")
    axes = figure.subplots()
    recalls = np.linspace(0, 1, len(accuracy.precision_by_recall))
    axes.plot(recalls, accuracy.precision_by_recall, label=f"mAP50 {accuracy.map50:.3f}")
    best = f"F1 {accuracy.f1:.3f} at score {accuracy.score:.2f}"
    axes.plot(accuracy.recall, accuracy.precision, "o", label=best)
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.02), ylim=(0, 1.02))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    with replacing(path) as partial:
        figure.savefig(partial, dpi=110, metadata={"Creator": PLOT.mark})
