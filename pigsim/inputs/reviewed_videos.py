"""From a video to what a review needs beside it. Each part is made once, and then kept."""

import math
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pigsim.counting.errors import InputError
from pigsim.counting.feed import StopTest, never
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Gate, GateSpec
from pigsim.counting.tables import Detections
from pigsim.edge.settings import VideoSettings
from pigsim.inputs.sources import NamedVideo, resolve_pictures
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs
from pigsim.reviewing.marks_file import SUFFIX, marks_path
from pigsim.reviewing.saved_boxes import (
    BoxFacts,
    SavedBoxes,
    boxes_path,
    load_box_facts,
    load_boxes,
    save_boxes,
)
from pigsim.reviewing.stored_arrays import FOLDER_SUFFIX, fingerprint, review_folder

if TYPE_CHECKING:
    from pigsim.reviewing.desk import Desk

# These change how fast boxes are found, and not which.
_SPEED_ONLY = ("backend", "hardware_decoding", "threads")

Share = Callable[[float], None]


def resolve_videos(names: Sequence[AnyPath]) -> list[NamedVideo]:
    """A review's own files are passed over, so that `*` names the same videos a second time."""
    found = [
        resolve_pictures(n) for n in names if not Path(n).name.endswith((SUFFIX, FOLDER_SUFFIX))
    ]
    videos: dict[Path, NamedVideo] = {}
    for named in found:
        if not isinstance(named, NamedVideo):
            raise InputError(f"{named.name} is no video file, and only those can be reviewed.")
        if re.search("[\ud800-\udfff]", name := str(named.path)):  # how Python keeps such bytes
            raise InputError(f"{name!r}: the name is not UTF-8, so no mark can hold it. Rename it.")
        videos.setdefault(named.path.resolve(), named)
    if not videos:
        raise InputError("no video was given. Name the video itself, and its marks are found.")
    return list(videos.values())


def prepare_desk(
    desk: "Desk",
    videos: Sequence[NamedVideo],
    settings: VideoSettings,
    spec: GateSpec,
    should_stop: StopTest,
    progress: Callable[[int, int], None] | None,
) -> None:
    """Make each video ready in turn, while earlier ones are reviewed. Raises if none can be."""
    appearance = desk.stages.make_tracker(Gate.across((1920, 1080), 30)).needs_appearance
    for number, (named, waiting) in enumerate(zip(videos, desk.videos, strict=True)):

        def report(share: float, number: int = number) -> None:
            desk.videos[number].progress = share = min(share, 1.0)
            if progress is not None:
                progress(round(100 * (number + share)), 100 * len(videos))

        try:
            _prepare(named, settings, spec, appearance, should_stop, report)
        except InputError as error:
            if should_stop():
                return
            waiting.failure = str(error)
        waiting.is_ready = waiting.failure is None
        report(1.0)
    if not any(each.is_ready for each in desk.videos):
        raise InputError(str(desk.videos[0].failure))


def _prepare(
    named: NamedVideo,
    settings: VideoSettings,
    spec: GateSpec,
    appearance: bool,
    should_stop: StopTest,
    progress: Share,
) -> None:
    """Save the video's boxes and its viewing copy, side by side."""
    from pigsim.reviewing.viewing_copy import CopyOrigin, has_copy, make_copy

    def copy(progress: Share) -> None:
        from pigsim.inputs.opening import opened

        with opened(named, settings, spec) as (source, _):
            make_copy(named.path, source, origin, should_give_up, progress)

    def detect(progress: Share) -> None:
        _detect(named, settings, spec, appearance, should_give_up, progress)

    def run(job: Callable[[Share], None]) -> None:
        def report(share: float) -> None:
            shares[job] = share
            progress(min(shares.values()))

        try:
            job(report)
        except BaseException as error:
            failures.append(error)

    def should_give_up() -> bool:
        return should_stop() or bool(failures)

    if saved := _still_good(named, settings, spec, appearance):
        Gate.across(saved.gate.frame_size_px, saved.gate.fps, spec.line)  # refuses a bad line
        # The copy must be timed and shaped as the boxes were.
        spec, settings = GateSpec(fps=saved.given_fps), VideoSettings(aspect=saved.aspect)
    origin = CopyOrigin(fingerprint(named.path), spec.fps, settings.aspect)
    jobs = [detect] * (saved is None) + [copy] * (not has_copy(named.path, origin))
    shares: dict[object, float] = dict.fromkeys(jobs, 0.0)
    failures: list[BaseException] = []
    with ThreadPoolExecutor(2) as workers:
        try:
            list(workers.map(run, jobs))
        except KeyboardInterrupt as interrupt:
            failures.append(interrupt)
    if failures:
        raise failures[0]  # the other job only gave up for it


def boxes_of(named: NamedVideo, spec: GateSpec) -> SavedBoxes:
    """Those that are saved, which need neither the video nor its libraries; or else new ones."""
    if _still_good(named, VideoSettings(), spec, appearance=False) is None:
        _detect(named, VideoSettings(), spec, False, never, lambda share: None)
    return load_boxes(named.path)


def _options(settings: VideoSettings) -> str:
    usual = VideoSettings()
    given = {
        name: fingerprint(Path(value)) if name.endswith("model") else value
        for name in VideoSettings.__dataclass_fields__
        if name not in _SPEED_ONLY and (value := getattr(settings, name)) != getattr(usual, name)
    }
    return " ".join(f"{name}={value}" for name, value in given.items())


def _still_good(
    named: NamedVideo, settings: VideoSettings, spec: GateSpec, appearance: bool
) -> BoxFacts | None:
    """Those of the saved boxes, unless the video has changed or other ones are asked for."""
    if not boxes_path(named.path).exists():
        return None
    facts = load_box_facts(named.path)
    if named.path.exists() and fingerprint(named.path) != facts.video:
        if marks_path(named.path).exists():
            raise InputError(
                f"{named.name}: has changed since it was marked. Move {marks_path(named.path)} "
                f"away or, if the marks still hold, delete {review_folder(named.path)}."
            )
        return None
    is_other = _options(settings) not in ("", facts.options)
    is_other |= spec.fps not in (None, facts.given_fps)
    return None if is_other or (appearance and not facts.has_appearance) else facts


def _detect(
    named: NamedVideo,
    settings: VideoSettings,
    spec: GateSpec,
    appearance: bool,
    should_stop: StopTest,
    progress: Share,
) -> None:
    from pigsim.edge.pipeline import Pipeline
    from pigsim.inputs.found_boxes import boxes_and_gaps
    from pigsim.inputs.opening import opened, refuse_unused

    check_outputs(named.files, kinds.FOLDER.at(review_folder(named.path)))
    whole = replace(settings, crop=False)  # the line may be moved anywhere
    with opened(named, whole, spec) as (source, gate):
        refuse_unused(source, spec, whole)
        pipeline = Pipeline(source, gate, whole, appearance=appearance)
        duration_s = source.duration_s or math.inf
        parts, gaps = boxes_and_gaps(
            pipeline, should_stop, lambda seen: progress(seen.picture.time_s / duration_s)
        )
    if pipeline.stopped_early:
        raise InputError(f"{named.name}: was stopped before it was ready.")
    facts = BoxFacts(
        fingerprint(named.path),
        gate,
        gaps,
        source.damage,
        pipeline.detector_scale,
        _options(settings),
        spec.fps,
        settings.aspect,
        appearance,
    )
    save_boxes(named.path, facts, Detections.joined(parts))
