"""What counting a video may produce besides its result."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pigsim.counting.events import Status
from pigsim.counting.files import AnyPath


@dataclass(frozen=True)
class Outputs:
    """Files to write and functions to call while a video or camera is counted.

    Attributes:
        annotated_video: an .mp4 of the source, with the line, the tracks and the totals.
        review_clips: a folder for a short clip of each doubt and gap.
        detections: a MOTChallenge file or folder for the boxes, as `detect` writes it.
        log: a live source's SQLite log. Default: one named for the camera, in the current folder.
        batch: the name of a batch to start in the log.
        on_event: gets each crossing, doubt and gap as plain values, once it is in the log.
        on_status: gets the time and the totals at each frame.
    """

    annotated_video: AnyPath | None = None
    review_clips: AnyPath | None = None
    detections: AnyPath | None = None
    log: AnyPath | None = None
    batch: str | None = None
    on_event: Callable[[dict[str, Any]], None] | None = None
    on_status: Callable[[Status], None] | None = None

    @property
    def need_pictures(self) -> bool:
        return bool(self.annotated_video or self.review_clips or self.detections)
