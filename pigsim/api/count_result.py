"""What counting a source gives."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pigsim.counting.doubt import Doubt
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Crossings

if TYPE_CHECKING:
    from pigsim.edge.event_log import Totals
    from pigsim.edge.sources.source import Gap


@dataclass(frozen=True)
class VideoReport:
    """How much of a video, folder or camera was seen, and by what."""

    backend: str
    decoder: str
    input_size_px: tuple[int, int]
    counted_until_s: float
    duration_s: float | None  # as the file states it
    rested_frames: int  # in which nothing moved, so that the network was skipped
    elapsed_s: float
    gaps: tuple["Gap", ...]
    damage: str | None  # what is wrong with a file that could not be read whole
    stopped_early: bool  # a file was interrupted before its end
    warnings: tuple[str, ...]
    review_clips: tuple[str, ...]
    log: str | None
    logged: "Totals | None"  # everything in the log, earlier runs included
    batches: tuple["Totals", ...]

    def as_json(self) -> dict[str, Any]:
        return {
            **vars(self),
            "gaps": [gap.as_json() for gap in self.gaps],
            "logged": self.logged and self.logged.as_json(),
            "batches": [batch.as_json() for batch in self.batches],
        }


@dataclass(frozen=True)
class Count:
    """The result of counting a source."""

    source: str  # without any password
    gate: Gate
    counter: str
    tracker: str | None  # None if the source held tracks
    frames: int
    events: Crossings
    doubts: tuple[Doubt, ...]  # moments worth reviewing
    video: VideoReport | None = None  # None if the source held boxes
    # For saved boxes, what `detect` found wrong with their video.
    saved_damage: str | None = None
    saved_gap: str | None = None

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
        if self.video is None:
            return not self.saved_damage
        return not (self.video.damage or self.video.stopped_early)

    @property
    def uncertain(self) -> bool:
        """Whether pigs may have crossed unseen."""
        unseen = (self.video.gaps or self.video.warnings) if self.video else self.saved_gap
        return not self.complete or bool(unseen)

    def as_json(self) -> dict[str, Any]:
        gap = f"The video of these boxes has gaps. The first: {self.saved_gap}."
        saved = {"damage": self.saved_damage, "warnings": [gap] if self.saved_gap else []}
        return {
            "forward": self.forward,
            "backward": self.backward,
            "net": self.net,
            "complete": self.complete,
            "uncertain": self.uncertain,
            "source": self.source,
            "counter": self.counter,
            "tracker": self.tracker,
            "frames": self.frames,
            "line_px": self.gate.line_px,
            "frame_size_px": self.gate.frame_size_px,
            "fps": self.gate.fps,
            **(self.video.as_json() if self.video else saved),
            "events": self.events.as_records(),
            "review": [doubt._asdict() for doubt in self.doubts],
        }
