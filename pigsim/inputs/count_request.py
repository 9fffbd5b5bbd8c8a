"""What a user asked to have counted, checked once and then counted recording by recording."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path

from pigsim.counting.box_feed import BoxFeed
from pigsim.counting.errors import InputError
from pigsim.counting.events import EventStream
from pigsim.counting.evidence.flow import along_the_line
from pigsim.counting.evidence.witness import BoxEvidence
from pigsim.counting.feed import StopTest, never
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Gate, GateSpec, Line
from pigsim.counting.io.layout import BoxLayout, Names
from pigsim.counting.io.recording import BoxRecording, read_recording
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import CountingLoop
from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
from pigsim.counting.result import Count, Counts
from pigsim.edge.outputs.choices import Outputs
from pigsim.edge.settings import VideoSettings
from pigsim.edge.sources.addresses import without_password
from pigsim.inputs.series import after_missing_files, in_recorded_order, output_stems
from pigsim.inputs.sources import (
    NamedBoxes,
    NamedImages,
    NamedPictures,
    NamedSource,
    NamedStream,
    resolve_source,
)
from pigsim.inputs.stages import StageName, stage_pair
from pigsim.outputs.guard import check_outputs


class CountRequest:
    """Takes the options of `pigsim.count`."""

    def __init__(
        self,
        line: Line | None,
        *,
        counter: StageName = DEFAULT_COUNTER,
        tracker: StageName = DEFAULT_TRACKER,
        frame_size_px: tuple[int, int] | None = None,
        fps: float | None = None,
        columns: Names = None,
        classes: Names = None,
        video: VideoSettings | None = None,
        outputs: Outputs | None = None,
        should_stop: StopTest = never,
        force: bool = False,
    ) -> None:
        self.spec, self.layout = GateSpec(line, frame_size_px, fps), BoxLayout.of(columns, classes)
        self.stages = stage_pair(counter, tracker)
        self.video, self.outputs = video or VideoSettings(), outputs or Outputs()
        self.should_stop, self.force = should_stop, force

    def count_one(self, source: AnyPath) -> Count:
        named = self._resolved(source)
        self._check([named], {named.name: self.outputs})
        (count,) = self._count_recording([named], {named.name: self.outputs})
        if not isinstance(named, NamedStream) and (problem := self._needs_line(count)):
            raise InputError(problem)
        return count

    def count_each(self, sources: Sequence[AnyPath]) -> Counts:
        """A source that cannot be counted does not stop the rest."""
        waiting, failures = list[NamedSource](), {}
        names = [os.fspath(source) for source in sources]
        for source in in_recorded_order(names):
            try:
                waiting.append(self._resolved(source))
            except InputError as error:
                failures[without_password(source)] = str(error)
        if any(isinstance(named, NamedStream) for named in waiting):
            raise InputError("a camera or stream never ends, so give it a command of its own.")
        images = [n.name for n in waiting if isinstance(n, NamedImages) and n.sequence is None]
        if len(images) > 1:
            raise InputError(
                f"{images[0]} is a single image, in which no pig can cross. Name the folder of a "
                "video's frames, and give --fps."
            )
        outputs = {name: self.outputs.within(stem) for name, stem in output_stems(names).items()}
        self._check(waiting, outputs)
        counts: dict[str, Count] = {}
        while waiting:
            name = waiting[0].name
            try:
                if self.should_stop():
                    raise InputError(f"{name}: not counted, since the run was stopped.")
                done = self._count_recording(waiting, outputs)
                del waiting[: len(done)]
                if problem := self._needs_line(done[0]):
                    failures |= {count.source: problem for count in done}
                else:
                    counts |= {count.source: count for count in done}
            except InputError as error:
                failures[waiting.pop(0).name] = str(error)
        counts |= {count.source: count for count in after_missing_files(counts.values())}
        return Counts(tuple(counts[name] for name in outputs if name in counts), failures)

    def _resolved(self, source: AnyPath) -> NamedSource:
        wants_pictures = bool(self.video.model) or self.outputs.need_pictures
        return resolve_source(source, wants_pictures=wants_pictures)

    def _check(self, sources: list[NamedSource], outputs: dict[str, Outputs]) -> None:
        """Refuse options that no source can use, and outputs that would do harm."""
        boxes = [named.name for named in sources if isinstance(named, NamedBoxes)]
        for_pictures = self.outputs.options_given()
        if len(boxes) == len(sources):
            for_pictures += self.video.options_given()
        if boxes and for_pictures:
            raise InputError(
                f"{boxes[0]} holds boxes, and {for_pictures[0]} needs a video or a camera."
            )
        if self.layout.columns and sources and not boxes:
            raise InputError(f"--columns is for a file of boxes, and {sources[0].name} is none.")
        read = [file for named in sources for file in named.files]
        read += map(Path, filter(None, [self.video.model, self.video.reid_model]))
        written = [file for named in sources for file in outputs[named.name].planned(named.files)]
        check_outputs([*read, *self.stages.files], *written, force=self.force)

    def _count_recording(
        self, sources: list[NamedSource], outputs: dict[str, Outputs]
    ) -> list[Count]:
        """The counts of the first source, and of those after it that go on from it."""
        first = sources[0]
        if isinstance(first, NamedBoxes):
            return self._count_boxes(first, sources)
        return self._count_pictures(first, sources, outputs)

    def _needs_line(self, count: Count) -> str | None:
        """Why a count at the default line is refused."""
        gate, better = count.gate, count.line_across_flow
        if better and self.spec.line is None and gate == Gate.across(gate.frame_size_px, gate.fps):
            return f"{count.source}: no line was given. {along_the_line(gate, better)}"
        return None

    def _count_pictures(
        self, first: NamedPictures, sources: list[NamedSource], outputs: dict[str, Outputs]
    ) -> list[Count]:
        from pigsim.edge.wiring import count_pictures
        from pigsim.inputs.opening import opened, refuse_unused

        video = self._video
        with opened(first, video, self.spec, sources[1:]) as (pictures, gate):
            refuse_unused(pictures, self.spec, video)
            return count_pictures(pictures, gate, self.stages, video, outputs, self.should_stop)

    def _count_boxes(self, first: NamedBoxes, sources: list[NamedSource]) -> list[Count]:
        outputs = self.outputs

        def read_next(taken: int) -> BoxRecording | None:
            for named in sources[taken : taken + 1]:
                if isinstance(named, NamedBoxes):
                    with suppress(InputError):  # it is reported in its own turn
                        return self._read(named)
            return None

        recording = self._read(first)
        feed = BoxFeed(recording, read_next)
        if feed.holds_tracks and self.stages.is_tracker_chosen:
            raise InputError(
                f"{first.name} holds tracks, so no tracker runs. Leave out --tracker, or have the "
                "ids passed over with 'skip' in --columns."
            )
        events = EventStream(feed, outputs.on_event, outputs.on_status)
        live = LiveCount(feed.gate, self.stages)
        evidence = BoxEvidence(feed.gate, recording.detector_scale)
        return CountingLoop(feed, live, [events, evidence]).run(self.should_stop)

    @cached_property
    def _read(self) -> Callable[[NamedBoxes], BoxRecording]:
        """A file that did not go on from the last is not read a second time."""
        return lru_cache(1)(lambda named: read_recording(named.name, self.spec, self.layout))

    @cached_property
    def _video(self) -> VideoSettings:
        classes = self.layout.classes
        return replace(self.video, classes=classes) if classes else self.video
