"""What counting gives."""

from dataclasses import dataclass
from typing import Any, Protocol

from pigsim.counting.doubt import Doubt
from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate, Line
from pigsim.counting.tables import Crossings


class Tallied(Protocol):
    """Anything with totals: a count, several, a batch or a whole log."""

    @property
    def forward(self) -> int: ...
    @property
    def backward(self) -> int: ...
    @property
    def net(self) -> int: ...
    @property
    def uncertain(self) -> bool: ...
    def as_json(self) -> dict[str, Any]: ...


class LoggedBatch(Tallied, Protocol):
    @property
    def name(self) -> str | None: ...
    @property
    def started_at(self) -> float | None: ...
    @property
    def ended_at(self) -> float | None: ...


@dataclass(frozen=True)
class VideoReport:
    """What looked at the pictures, and where it wrote."""

    backend: str
    decoder: str
    input_size_px: tuple[int, int]
    duration_s: float | None  # as the file states it
    rested_frames: int  # in which nothing moved, so that the network was skipped
    elapsed_s: float
    review_clips: tuple[str, ...]
    log: str | None
    logged: Tallied | None  # everything in the log, earlier runs included
    batches: tuple[LoggedBatch, ...]

    def as_json(self) -> dict[str, Any]:
        batches = [batch.as_json() for batch in self.batches]
        return {**vars(self), "logged": self.logged and self.logged.as_json(), "batches": batches}


@dataclass(frozen=True)
class Count:
    """The result of counting a source."""

    source: str  # without any password
    follows: str | None  # the file before it, if the two are one recording
    gate: Gate
    counter: str
    tracker: str | None  # None if the source held tracks
    frames: int
    events: Crossings
    doubts: tuple[Doubt, ...]
    gaps: tuple[Gap, ...]
    warnings: tuple[str, ...]  # what makes the whole count uncertain
    damage: str | None  # what is wrong with a file that could not be read whole
    stopped_early: bool  # a file was interrupted before its end
    counted_until_s: float
    line_across_flow: Line | None = None  # the line to give, if the pigs move along this one
    video: VideoReport | None = None  # None if the source held boxes

    @property
    def forward(self) -> int:
        return self.events.forward

    @property
    def backward(self) -> int:
        return self.events.backward

    @property
    def net(self) -> int:
        return self.events.net

    @property
    def complete(self) -> bool:
        """False for a file that is damaged, or was not counted to its end."""
        return not (self.damage or self.stopped_early)

    @property
    def uncertain(self) -> bool:
        """Whether pigs may have crossed unseen."""
        return not self.complete or bool(self.gaps or self.warnings)

    def as_json(self) -> dict[str, Any]:
        return {
            **summary_of(self),
            "source": self.source,
            "follows": self.follows,
            "counter": self.counter,
            "tracker": self.tracker,
            "frames": self.frames,
            "line_px": self.gate.line_px,
            "frame_size_px": self.gate.frame_size_px,
            "fps": self.gate.fps,
            "counted_until_s": self.counted_until_s,
            "damage": self.damage,
            "stopped_early": self.stopped_early,
            "warnings": self.warnings,
            "gaps": [gap.as_json() for gap in self.gaps],
            **(self.video.as_json() if self.video else {}),
            "events": self.events.as_records(),
            "review": [doubt.as_json() for doubt in self.doubts],
        }


@dataclass(frozen=True)
class Counts:
    """Each source's count, and why any other has none."""

    counts: tuple[Count, ...]
    failures: dict[str, str]

    @property
    def forward(self) -> int:
        return sum(each.forward for each in self.counts)

    @property
    def backward(self) -> int:
        return sum(each.backward for each in self.counts)

    @property
    def net(self) -> int:
        return self.forward - self.backward

    @property
    def complete(self) -> bool:
        return not self.failures and all(each.complete for each in self.counts)

    @property
    def uncertain(self) -> bool:
        return not self.complete or any(each.uncertain for each in self.counts)

    def event_records(self) -> list[dict[str, Any]]:
        return [
            {**event, "source": each.source}
            for each in self.counts
            for event in each.events.as_records()
        ]

    def as_json(self) -> dict[str, Any]:
        return {
            **summary_of(self),
            "events": self.event_records(),
            "sources": [each.as_json() for each in self.counts],
            "failures": self.failures,
        }


def summary_of(result: Count | Counts) -> dict[str, Any]:
    keys = ("forward", "backward", "net", "complete", "uncertain")
    return {key: getattr(result, key) for key in keys}
