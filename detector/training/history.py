"""What a run records at each validation."""

from typing import NamedTuple, TypeVar


class Epoch(NamedTuple):
    """A detector's. A fine-tuning begins with epoch 0, which has no training loss."""

    epoch: int
    steps: int
    seconds: float
    training_loss: float | None
    validation_loss: float
    precision: float
    recall: float
    map50: float
    map50_95: float

    @property
    def merit(self) -> float:
        return self.map50_95

    def __str__(self) -> str:
        return (
            f"{_heading(self)} P {self.precision:.3f}, R {self.recall:.3f}, "
            f"mAP50 {self.map50:.3f}, mAP50-95 {self.map50_95:.3f}"
        )


class ReidEpoch(NamedTuple):
    """A re-identification network's. The last four are the `Retrieval` of the held-out pigs."""

    epoch: int
    seconds: float
    training_loss: float | None
    rank1: float
    mean_ap: float
    same_pig_distance: float
    other_pig_distance: float

    @property
    def merit(self) -> float:
        return self.mean_ap

    def __str__(self) -> str:
        return f"{_heading(self)} rank-1 {self.rank1:.3f}, mAP {self.mean_ap:.3f} on held-out pigs"


Record = TypeVar("Record", Epoch, ReidEpoch)


def _heading(record: Epoch | ReidEpoch) -> str:
    if record.training_loss is None:
        return "epoch 0, before fine-tuning:"
    return f"epoch {record.epoch}, {record.seconds / 60:.1f} min: loss {record.training_loss:.2f},"
