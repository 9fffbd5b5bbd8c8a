"""`pigsim.detect`."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from pigsim.counting.feed import StopTest, never
from pigsim.counting.files import AnyPath
from pigsim.counting.gap import Gap, merged
from pigsim.counting.gate import GateSpec, Line
from pigsim.edge.outputs.choices import Outputs
from pigsim.edge.outputs.saved_detections import saving_detections
from pigsim.edge.pipeline import Pipeline
from pigsim.edge.settings import VideoSettings
from pigsim.edge.sources.photos import Photos
from pigsim.inputs.opening import opened, refuse_unused
from pigsim.inputs.sources import resolve_pictures
from pigsim.outputs.guard import check_outputs


@dataclass(frozen=True)
class Detected:
    """What `detect` wrote."""

    out: str
    frames: int
    boxes: int
    frame_size_px: tuple[int, int]  # of the first picture
    fps: float
    backend: str
    input_size_px: tuple[int, int]
    images: list[str]  # for a folder, the file of each frame
    gaps: list[Gap]
    complete: bool  # False for a file that is damaged, or was not read to its end
    damage: str | None  # what is wrong with a source that could not be read whole

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "gaps": [gap.as_json() for gap in self.gaps]}


def detect(
    source: AnyPath,
    out: AnyPath,
    video: VideoSettings | None = None,
    *,
    line: Line | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    progress: Callable[[int, int], None] | None = None,
    should_stop: StopTest = never,
    force: bool = False,
) -> Detected:
    """Write the boxes that `count` would give its tracker, as MOTChallenge detections.

    `out` is a file or, without a suffix, a folder. `count` reads either with no more options.
    Each photo's boxes are in its own pixels. `line` crops the picture as it does for `count`.
    """
    video = video or VideoSettings()
    named = resolve_pictures(source)
    check_outputs(
        [*named.files, video.model], *Outputs(detections=out).planned(named.files), force=force
    )
    spec = GateSpec(line, frame_size_px, fps)
    with opened(named, video, spec) as (pictures, gate):
        refuse_unused(pictures, spec, video)
        pipeline = Pipeline(pictures, gate, video, own_pixels=isinstance(pictures, Photos))
        expected = round((pictures.duration_s or 0) * pictures.fps)
        frames = boxes = 0
        gaps = []
        with (
            saving_detections(out, pipeline) as saved,
            closing(pipeline.read(should_stop)) as items,
        ):
            for item in items:
                if isinstance(item, Gap):
                    gaps.append(item)
                    saved.on_gap(item)
                    continue
                saved.add(item)
                frames, boxes = frames + 1, boxes + len(item.boxes)
                if progress is not None:
                    progress(item.picture.index + 1, max(expected, item.picture.index + 1))
    return Detected(
        str(out),
        frames,
        boxes,
        gate.frame_size_px,
        gate.fps,
        video.detector.network.description,
        pipeline.framing.input_px,
        [path.name for path in pictures.paths if isinstance(pictures, Photos)],
        merged(gaps),
        not (pictures.damage or pipeline.stopped_early),
        pictures.damage,
    )
