"""`trackers-*`: the real trackers of Roboflow's `trackers` package, with its own settings."""

from typing import Any, ClassVar

import supervision as sv
import trackers

from pigsim.adapters.frame_by_frame import DetectionFrame
from pigsim.counting.gate import Gate
from pigsim.counting.tables import NO_ID, Floats, Ints


class _RoboflowTracker:
    real: ClassVar[Any]
    defaults: ClassVar[dict[str, Any]] = {}

    def __init__(self, gate: Gate, **settings: Any) -> None:
        self._tracker = self.real(**{"frame_rate": gate.fps, **self.defaults, **settings})

    def update(self, frame: DetectionFrame) -> tuple[Ints, Floats, Floats]:
        tracked = self._tracker.update(sv.Detections(frame.xyxy_px, confidence=frame.score))
        if len(tracked) == 0:
            return tracked.xyxy[:, 0], tracked.xyxy, tracked.xyxy[:, 0]
        confirmed = tracked.tracker_id != NO_ID
        return tracked.tracker_id[confirmed], tracked.xyxy[confirmed], tracked.confidence[confirmed]


class RoboflowByteTrack(_RoboflowTracker):
    real = trackers.ByteTrackTracker


class RoboflowSort(_RoboflowTracker):
    real = trackers.SORTTracker


class RoboflowOcSort(_RoboflowTracker):
    real = trackers.OCSORTTracker


class RoboflowBotSort(_RoboflowTracker):
    real = trackers.BoTSORTTracker
    # There are no pictures to estimate the camera's motion from.
    defaults: ClassVar[dict[str, Any]] = {"enable_cmc": False}
