"""All that a detector finds in a recording, for work that needs it at once."""

from collections.abc import Callable
from contextlib import closing

from pigsim.counting.feed import StopTest, never
from pigsim.counting.gap import Gap, merged
from pigsim.counting.tables import Detections
from pigsim.edge.pipeline import Pipeline, Sighting

_FRAMES_IN_A_PART = 1_024


def boxes_and_gaps(
    pipeline: Pipeline,
    should_stop: StopTest = never,
    on_frame: Callable[[Sighting], None] | None = None,
) -> tuple[list[Detections], tuple[Gap, ...]]:
    """The boxes are in parts to be joined, of which a damaged or stopped source may give none."""
    parts, frames, gaps = list[Detections](), list[Detections](), []
    with closing(pipeline.read(should_stop)) as items:
        for item in items:
            if isinstance(item, Gap):
                gaps.append(Gap(float(item.start_s), float(item.end_s), item.reason))
                continue
            if len(frames) == _FRAMES_IN_A_PART:  # a table for each frame would fill memory
                parts, frames = [*parts, Detections.joined(frames)], []
            frames.append(item.boxes)
            if on_frame is not None:
                on_frame(item)
    return [*parts, *frames], tuple(merged(gaps))
