"""Timing the first paper's six stages, one frame at a time and with nothing overlapped."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from pigsim.counting.feed import never
from pigsim.counting.stages import Counter, Tracker
from pigsim.edge.motion import Activity
from pigsim.edge.picture import Picture
from pigsim.edge.pipeline import Pipeline, Sighting

STAGES = ("decode", "preprocess", "inference", "postprocess", "tracking", "counting")
WARM_UP_FRAMES = 30


def stage_times_ms(
    pipeline: Pipeline, tracker: Tracker, counter: Counter, most_frames: int
) -> dict[str, float]:
    """Each stage's mean for a frame after the warm-up.

    Decoding includes the frames that sampling passes over, and tracking includes the
    re-identification network. For single photos, inference is all the work on their views.
    """
    detector, source, reidentifier = pipeline.detector, pipeline.source, pipeline.reidentifier
    spent_s = dict.fromkeys(STAGES, 0.0)
    frames = 0

    @contextmanager
    def timing(stage: str) -> Iterator[None]:
        started_s = time.perf_counter()
        yield
        if frames >= WARM_UP_FRAMES:
            spent_s[stage] += time.perf_counter() - started_s

    with closing(pipeline.sampled(never)) as items:
        pictures = (item for item in items if isinstance(item, Picture))
        while frames < WARM_UP_FRAMES + most_frames:
            with timing("decode"):
                picture = next(pictures, None)
            if picture is None:
                break
            if source.is_photos:
                with timing("inference"):
                    boxes = pipeline.boxes_in_photo(picture)
            else:
                with timing("preprocess"):
                    image = pipeline.input_of(picture)
                with timing("inference"):
                    output = detector.infer(image)
                with timing("postprocess"):
                    boxes = detector.boxes(output, pipeline.framing, source.size_px, as_video=True)
            with timing("tracking"):
                vectors = None
                if reidentifier is not None:
                    vectors = reidentifier.vectors(picture, boxes.xyxy_px, source.size_px)
                tracks = tracker.advance(
                    Sighting.of(picture, boxes, vectors, Activity.MOVING).boxes
                )
            with timing("counting"):
                counter.advance(tracks)
            frames += 1
    timed = max(frames - WARM_UP_FRAMES, 1)
    return {stage: 1000 * total_s / timed for stage, total_s in spent_s.items()}
