"""From a source to each frame's boxes, with decoding and inference running side by side.

reader thread                   one thread a lane       the caller
decode, sample, scale   ---->   network, boxes   ---->  in the source's order
"""

import math
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from queue import Queue
from typing import NamedTuple

import numpy as np

from pigsim.counting.feed import Feed, FileSpan, StopTest
from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Detections, Frames, Vectors
from pigsim.edge.backends.network import is_light
from pigsim.edge.detector import Boxes
from pigsim.edge.framing import WHOLE, Strip, corridor_of
from pigsim.edge.health.camera_health import CameraHealth
from pigsim.edge.motion import Activity, Attention, Motion, half_strip
from pigsim.edge.photo_views import boxes_in_views, usual_zooms
from pigsim.edge.picture import Image, Picture
from pigsim.edge.settings import VideoSettings
from pigsim.edge.sources.source import Source

_WAITING_PER_LANE = 4
_PHOTOS_WORTH_COMPILING = 12  # for the size of the first, which the others mostly share
# A pig this near to a strip's edge may be cut by it, so the whole frame is looked at after all.
_CUT_WITHIN_PX, _LIKELY_PIG_SCORE = 4.0, 0.25


class Sighting(NamedTuple):
    """A frame and what was found in it."""

    picture: Picture
    boxes: Detections
    activity: Activity

    @property
    def rested(self) -> bool:
        return self.activity is not Activity.MOVING

    @staticmethod
    def of(
        picture: Picture, boxes: Boxes, vectors: Vectors | None, activity: Activity
    ) -> "Sighting":
        frames = Frames.of_sizes([picture.index], [picture.time_s], [len(boxes.score)])
        appearance = np.empty(0, np.float32) if vectors is None else vectors
        return Sighting(picture, Detections(frames, *boxes, appearance), activity)


_Found = tuple[Boxes, Vectors | None]
_Prepared = tuple[Picture | Gap, Image | None]  # with the input, if the network may need it
_Pending = tuple[Picture, Future[_Found], Activity]


class Pipeline(Feed[Sighting]):
    """Finds the pigs in a source. The boxes do not depend on the number of cores or their speed.

    Args:
        appearance: give each box a vector from the re-identification model.
        own_pixels: give boxes in each photo's own pixels, and not in those of the first.
        keep_pictures: hand on the source's pictures, to draw on, and not just the small inputs.
    """

    def __init__(
        self,
        source: Source,
        gate: Gate,
        settings: VideoSettings,
        *,
        appearance: bool = False,
        own_pixels: bool = False,
        keep_pictures: bool = False,
    ) -> None:
        detector, reidentifier = settings.detector, settings.reidentifier if appearance else None
        self.source, self.detector, self.reidentifier = source, detector, reidentifier
        self.gate = gate
        corridor = corridor_of(gate) if settings.crop else None
        self.region = corridor.region if corridor else WHOLE
        self._max_fps, self._rest, self._own_pixels = settings.max_fps, settings.rest, own_pixels
        self.rested_frames = 0  # in which nothing moved, so that the network was skipped
        self._as_video = not source.is_photos
        self._keeps_pictures = keep_pictures or reidentifier is not None
        shown_px = source.shown_size_px(source.first)
        self.framing = detector.framing(shown_px, self.region, as_video=self._as_video)
        self.detector_scale = self.framing.scaled_px[1] / gate.frame_size_px[1]
        self._strip: Strip | None = None
        takes_strips = is_light(detector.path) and not detector.network.fixed_size_px
        if corridor and self._as_video and takes_strips:
            self._strip = half_strip(self.framing.input_px, corridor.across, detector.info.stride)
        if self._as_video:
            narrowed = [self.framing.narrowed(self._strip)] if self._strip else []
            detector.expect([framing.input_px for framing in (self.framing, *narrowed)])
        elif len(source.paths) >= _PHOTOS_WORTH_COMPILING:
            framed = partial(detector.framing, shown_px, self.region, as_video=False)
            detector.expect([framed(zoom=zoom).input_px for zoom in usual_zooms(detector)])

    @property
    def files(self) -> list[FileSpan]:
        return self.source.files

    @property
    def stopped_early(self) -> bool:
        return not (self.source.is_live or self.source.was_read_to_end)

    def read(self, should_stop: StopTest) -> Generator[Sighting | Gap, None, None]:
        """Each frame and gap, with the gaps that the pictures themselves show."""
        health = CameraHealth(self.gate, self.framing.scaled_px, is_cropped=self.region != WHOLE)
        with closing(self._sightings(should_stop)) as items:
            for item in items:
                yield item
                # Photos that keep their own pixels are unrelated, and will not be counted.
                if isinstance(item, Sighting) and (self._as_video or not self._own_pixels):
                    yield from health.gaps_at(item.picture, item.boxes, item.activity)
        yield from health.last_gaps()

    def _sightings(self, should_stop: StopTest) -> Generator[Sighting | Gap, None, None]:
        abandoned = threading.Event()
        lanes = self.detector.network.lanes
        waiting: Queue[_Pending | Gap | None] = Queue(_WAITING_PER_LANE * lanes)
        with ThreadPoolExecutor(lanes) as workers, ThreadPoolExecutor(1) as reader:
            reading = reader.submit(
                self._submit, lambda: abandoned.is_set() or should_stop(), workers, waiting
            )
            pending = iter(waiting.get, None)
            try:
                for item in pending:
                    if isinstance(item, Gap):
                        yield item
                    else:
                        picture, found, activity = item
                        sighting = Sighting.of(picture, *found.result(), activity)
                        self.rested_frames += sighting.rested
                        yield sighting
            except BaseException:
                abandoned.set()
                for _ in pending:  # the reader may be waiting for room
                    pass
                raise
            reading.result()

    def sampled(self, should_stop: StopTest) -> Generator[Picture | Gap, None, None]:
        """The source's gaps, and those of its pictures that are to be looked at."""
        least_step_s = self.source.least_step_s(self._max_fps)
        last_s = -math.inf
        for item in self.source.read(should_stop):
            if isinstance(item, Gap):
                yield item
            elif item.time_s - last_s >= least_step_s:
                last_s = item.time_s
                yield item

    def input_of(self, frame: Picture) -> Image:
        return self.framing.input_of(frame, self.detector.info.padding_grey)

    def boxes_in_photo(self, photo: Picture) -> Boxes:
        size_px = (photo if self._own_pixels else self.source).size_px
        shown_px = self.source.shown_size_px(photo)
        return boxes_in_views(self.detector, photo, shown_px, self.region, size_px)

    def _submit(
        self,
        should_stop: StopTest,
        workers: ThreadPoolExecutor,
        waiting: Queue[_Pending | Gap | None],
    ) -> None:
        motion = Motion(self._strip, self.detector.info.stride, rest=self._rest)
        try:
            for item, image in self._with_inputs(should_stop, motion):
                if isinstance(item, Gap):
                    waiting.put(item)
                    continue
                if self._is_photo(item):
                    waiting.put((item, workers.submit(self._in_photo, item), Activity.MOVING))
                    continue
                activity = Activity.MOVING
                if image is None:
                    activity = Activity.SKIPPED
                elif (look := motion.look_at(image, item.time_s)) is Attention.WHOLE:
                    found = whole = workers.submit(self._in_whole, item, image)
                elif isinstance(look, Strip):
                    found = workers.submit(self._in_strip, item, look, image, whole)
                else:
                    activity = Activity.STILL
                waiting.put((item, found, activity))
        finally:
            waiting.put(None)

    def _with_inputs(self, should_stop: StopTest, motion: Motion) -> Iterator[_Prepared]:
        """Frames at rest wait, and are never scaled if the one after them shows no change."""
        held: list[Picture] = []
        for item in self.sampled(should_stop):
            if (
                isinstance(item, Picture)
                and motion.can_wait(item.time_s)
                and not self._is_photo(item)
            ):
                held.append(item)
                continue
            latest = _, image = self._with_input(item)
            is_still = held and image is not None and not motion.sees_change(image)
            yield from ((each, None) if is_still else self._with_input(each) for each in held)
            held.clear()
            yield latest
        yield from map(self._with_input, held)

    def _with_input(self, item: Picture | Gap) -> _Prepared:
        if isinstance(item, Gap) or self._is_photo(item):
            return item, None
        if not self._keeps_pictures:  # a waiting 4K frame would hold 12 MB
            item = replace(item, pixels=item.scaled(self.framing.scaled_px))
        return item, self.input_of(item)

    def _is_photo(self, picture: Picture) -> bool:
        return not self._as_video or (self._own_pixels and picture.size_px != self.source.size_px)

    def _in_photo(self, picture: Picture) -> _Found:
        return self._with_appearance(picture, self.boxes_in_photo(picture))

    def _in_whole(self, picture: Picture, image: Image) -> _Found:
        output = self.detector.infer(image)
        boxes = self.detector.boxes(output, self.framing, self.source.size_px, as_video=True)
        return self._with_appearance(picture, boxes)

    def _in_strip(
        self, picture: Picture, strip: Strip, image: Image, whole: Future[_Found]
    ) -> _Found:
        """The boxes in the strip, and those of the last whole frame that stand still outside it."""
        framing, size_px = self.framing, self.source.size_px
        output = self.detector.infer(strip.of(image))
        inside = self.detector.boxes(output, framing.narrowed(strip), size_px, as_video=True)
        is_cut = framing.beyond(strip, inside.xyxy_px, size_px, _CUT_WITHIN_PX)
        if (inside.score[is_cut] >= _LIKELY_PIG_SCORE).any():
            return self._in_whole(picture, image)
        earlier, _ = whole.result()
        is_outside = framing.beyond(strip, earlier.xyxy_px, size_px, 0)
        xyxy_px = np.concatenate((inside.xyxy_px[~is_cut], earlier.xyxy_px[is_outside]))
        score = np.concatenate((inside.score[~is_cut], earlier.score[is_outside]))
        best_first = np.argsort(-score, kind="stable")
        return self._with_appearance(picture, Boxes(xyxy_px[best_first], score[best_first]))

    def _with_appearance(self, picture: Picture, boxes: Boxes) -> _Found:
        if self.reidentifier is None:
            return boxes, None
        return boxes, self.reidentifier.vectors(picture, boxes.xyxy_px, self.source.size_px)
