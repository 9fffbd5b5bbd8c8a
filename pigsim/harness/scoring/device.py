"""A device's speed, and whether its fast back end counts as the reference does."""

from dataclasses import asdict, dataclass
from typing import Any

from pigsim.harness.scoring.agreement import BoxAgreement

LEAST_MATCHED_SHARE = 0.99
LEAST_MEAN_IOU = 0.95


@dataclass(frozen=True)
class Profile:
    """Means over the runs, each after a warm-up of 30 frames."""

    source: str
    frame_size_px: tuple[int, int]
    input_size_px: tuple[int, int]
    backend: str
    decoder: str
    stages_ms: dict[str, float]  # one frame at a time, on one core
    fps: float  # as `count` runs: overlapped, on every core, but never resting
    needed_fps: float  # the source's, once sampled
    memory_mb: float  # the process's largest resident size, libraries included
    gpu_memory_mb: float | None  # the rise while the engine is loaded

    @property
    def latency_ms(self) -> float:
        return sum(self.stages_ms.values())

    def as_json(self) -> dict[str, Any]:
        return {**asdict(self), "latency_ms": self.latency_ms}


@dataclass(frozen=True)
class Acceptance:
    engine: str | None  # the engine that was built and tested
    boxes: BoxAgreement
    counts: tuple[int, int]  # forward and backward
    reference_counts: tuple[int, int]
    true_counts: tuple[int, int] | None  # None for a user's own video
    profile: Profile

    @property
    def checks(self) -> dict[str, bool]:
        return {
            "pigs were counted": sum(self.reference_counts) > 0,
            "counts agree": self.counts == self.reference_counts,
            "boxes agree": self.boxes.matched_share >= LEAST_MATCHED_SHARE
            and self.boxes.mean_iou >= LEAST_MEAN_IOU,
            "keeps up with the video": self.profile.fps >= self.profile.needed_fps,
        }

    @property
    def passed(self) -> bool:
        return all(self.checks.values())

    def as_json(self) -> dict[str, Any]:
        boxes, timings = self.boxes._asdict(), self.profile.as_json()
        return {
            "passed": self.passed,
            "checks": self.checks,
            **asdict(self),
            "boxes": boxes,
            "profile": timings,
        }
