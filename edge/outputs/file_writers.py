"""The annotated video and the saved boxes, which each file of a recording gets of its own."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace

from pigsim.counting.gap import Gap
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import Listener
from pigsim.counting.tables import Crossings, Frames
from pigsim.edge.log.clock import SETTLE_S
from pigsim.edge.outputs.annotated_video import AnnotatedVideo
from pigsim.edge.outputs.choices import Outputs
from pigsim.edge.outputs.drawing import Painter
from pigsim.edge.outputs.saved_detections import saving_detections
from pigsim.edge.outputs.video_writer import video_writer
from pigsim.edge.pipeline import Pipeline, Sighting
from pigsim.outputs.kinds import ANNOTATED_VIDEO


class FileWriters(Listener[Sighting]):
    """Passes on frames and gaps in their own file's times. `files` holds the open outputs."""

    def __init__(
        self, pipeline: Pipeline, painter: Painter, outputs: Mapping[str, Outputs], files: ExitStack
    ) -> None:
        self._pipeline, self._painter, self._outputs, self._open = pipeline, painter, outputs, files
        self._detections_file = files.enter_context(ExitStack())
        self._videos: dict[int, tuple[AnnotatedVideo, ExitStack]] = {}  # by their file's number
        self._begin(0)

    def on_frames(self, sighting: Sighting, live: LiveCount) -> None:
        picture, boxes = sighting.picture, sighting.boxes
        if (number := self._pipeline.file_at(picture.time_s)) != self._number:
            self._begin(number)
        if number:
            file = self._pipeline.files[number]
            index, time_s = picture.index - file.first_index, picture.time_s - file.zero_s
            frames = Frames.of_sizes([index], [time_s], [len(boxes)])
            picture = replace(picture, index=index, time_s=time_s)
            sighting = sighting._replace(picture=picture, boxes=replace(boxes, frames=frames))
        for writer in self._writers:
            writer.on_frames(sighting, live)

    def on_crossings(self, crossings: Crossings) -> None:
        for time_s, direction in zip(crossings.time_s, crossings.direction, strict=True):
            if opened := self._videos.get(self._pipeline.file_at(time_s)):
                opened[0].totals[int(direction)] += 1

    def on_gap(self, gap: Gap) -> None:
        for writer in self._writers:
            writer.on_gap(self._pipeline.files[self._number].own_part(gap))

    def on_finding(self, gap: Gap) -> None:
        """It is not saved, since a count of the saved boxes makes its own."""

    def on_end(self) -> None:
        self._end_videos(len(self._pipeline.files))

    def _end_videos(self, before_number: int) -> None:
        for number in [number for number in self._videos if number < before_number]:
            video, file = self._videos.pop(number)
            video.on_end()
            file.close()

    def _begin(self, number: int) -> None:
        self._detections_file.close()
        # A file's last crossings are settled during the next, so its video waits for them.
        files = self._pipeline.files
        self._end_videos(self._pipeline.file_at(files[number].start_s - SETTLE_S))
        self._number, self._writers = number, list[Listener[Sighting]]()
        outputs = self._outputs[files[number].name]
        if outputs.annotated_video is not None:
            size_px, fps = self._painter.size_px, self._pipeline.gate.fps
            video = video_writer(
                outputs.annotated_video, size_px, fps, comment=ANNOTATED_VIDEO.mark
            )
            file = self._open.enter_context(ExitStack())
            drawn = AnnotatedVideo(self._painter, file.enter_context(video), fps)
            self._videos[number] = drawn, file
            self._writers.append(drawn)
        if outputs.detections is not None:
            saving = saving_detections(outputs.detections, self._pipeline, number)
            self._writers.append(self._detections_file.enter_context(saving))
