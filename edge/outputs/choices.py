"""What counting a video may produce besides its result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pigsim.counting.errors import InputError
from pigsim.counting.events import Status
from pigsim.counting.files import AnyPath
from pigsim.counting.io.box_files import DETECTIONS_FILE, TRUTH_FILE
from pigsim.counting.io.sequence_info import INFO_FILE
from pigsim.outputs import kinds

if TYPE_CHECKING:
    from pigsim.edge.outputs.monitor import Monitor

BATCH_VIDEO_MB = 2000


@dataclass(frozen=True)
class Outputs:
    """Files to write and functions to call while a video or camera is counted.

    Attributes:
        annotated_video: an .mp4 of the source, with the line, the tracks and the totals.
        review_clips: a folder for a short clip of each doubt and gap.
        detections: a MOTChallenge file or folder for the boxes, as `detect` writes it.
        log: a live source's SQLite log. Default: one named for the camera, in the current folder.
        batch: the name of a batch to start in the log.
        on_event: gets each crossing, doubt, gap and change of batch, once it is in the log.
        on_status: gets the time and the totals at each frame.
        page: what `live_page` gives, to show a live source on it.
        batch_video_mb: the disk that batches' video may take. Default: 2000 with a page, or none.
    """

    annotated_video: AnyPath | None = None
    review_clips: AnyPath | None = None
    detections: AnyPath | None = None
    log: AnyPath | None = None
    batch: str | None = None
    on_event: Callable[[dict[str, Any]], None] | None = None
    on_status: Callable[[Status], None] | None = None
    page: "Monitor | None" = None
    batch_video_mb: float | None = None

    def __post_init__(self) -> None:
        if self.batch_video_mb is not None and not self.batch_video_mb >= 0:
            raise InputError("--batch-video is a size in MB, or 0 to keep no video.")

    @property
    def need_log(self) -> bool:
        wanted = self.log, self.batch, self.page, self.batch_video_mb
        return any(each is not None for each in wanted)

    @property
    def batch_video_bytes(self) -> float:
        usual_mb = BATCH_VIDEO_MB if self.page else 0
        return 1e6 * (usual_mb if self.batch_video_mb is None else self.batch_video_mb)

    @property
    def need_pictures(self) -> bool:
        return bool(self.annotated_video or self.review_clips or self.detections)

    def options_given(self) -> list[str]:
        """Those that only pictures can serve, as they are typed."""
        options = {
            "--annotate": self.annotated_video,
            "--review": self.review_clips,
            "--save-detections": self.detections,
            "--log": self.log,
            "--batch": self.batch,
            "--serve": self.page,
            "--batch-video": self.batch_video_mb,
        }
        return [option for option, value in options.items() if value is not None]

    def within(self, stem: str) -> "Outputs":
        """Those of one source among several, for which each path is a folder."""

        def inside(folder: AnyPath | None, suffix: str = "") -> Path | None:
            return None if folder is None else Path(folder, stem + suffix)

        return replace(
            self,
            annotated_video=inside(self.annotated_video, ".mp4"),
            review_clips=inside(self.review_clips),
            detections=inside(self.detections),
        )

    def planned(self, read: Sequence[Path]) -> list[kinds.PlannedFile]:
        """What will be written for a source of these files."""
        planned = [
            kinds.ANNOTATED_VIDEO.at(self.annotated_video),
            kinds.FOLDER.at(self.review_clips),
            kinds.LOG.at(self.log),
        ]
        if self.detections is not None:
            path, place = detections_place(self.detections, read)
            planned += kinds.boxes_at(path)
            if place != path:
                planned.append(kinds.SEQUENCE_INFO.at(place / INFO_FILE))
        return planned


def detections_place(out: AnyPath, read: Sequence[Path]) -> tuple[Path, Path]:
    """The file that `out` stands for, and the file or folder that its description belongs to.

    A name without a suffix is a MOTChallenge folder.
    """
    out = Path(out)
    if not out.is_dir() and (out.suffix or out.exists()):
        return out, out
    # A sequence's own description may hold more than ours would, so ours goes beside the boxes.
    is_inside = any(out.resolve() in file.resolve().parents for file in read[:1])
    is_described = (out / INFO_FILE).exists() and (is_inside or (out / TRUTH_FILE).exists())
    return out / DETECTIONS_FILE, out / DETECTIONS_FILE if is_described else out
