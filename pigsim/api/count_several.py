"""Counting several files in one call."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pigsim.api.count import count
from pigsim.api.count_outputs import Outputs
from pigsim.api.count_result import Count
from pigsim.api.stages import counter_factory, tracker_factory
from pigsim.api.video_settings import VideoSettings
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, refuse_overwriting
from pigsim.counting.gate import Line
from pigsim.counting.registry import DEFAULT_TRACKER
from pigsim.edge.sources.addresses import is_live, without_password


@dataclass(frozen=True)
class Counts:
    """Each source's count, and why any other has none."""

    counts: tuple[Count, ...]
    failures: dict[str, str]

    def as_json(self) -> dict[str, Any]:
        """The sums, with the same main keys as one count has."""
        each = [one.as_json() for one in self.counts]
        complete = not self.failures and all(one.complete for one in self.counts)
        return {
            **{key: sum(one[key] for one in each) for key in ("forward", "backward", "net")},
            "complete": complete,
            "uncertain": not complete or any(one.uncertain for one in self.counts),
            "events": [{**e, "source": one["source"]} for one in each for e in one["events"]],
            "sources": each,
            "failures": self.failures,
        }


def count_several(
    sources: Sequence[AnyPath],
    line: Line | None = None,
    *,
    video: VideoSettings | None = None,
    outputs: Outputs | None = None,
    should_stop: Callable[[], bool] = lambda: False,
    **options: Any,
) -> Counts:
    """Count each file on its own, as `count` does, with the model loaded once.

    A file that cannot be counted does not stop the rest. Each path in `outputs` is a folder here,
    in which the files are named for their sources.
    """
    video, outputs = video or VideoSettings(), outputs or Outputs()
    if any(is_live(str(source)) for source in sources):
        raise InputError("a camera or stream never ends, so give it a command of its own.")
    for path, times in Counter(map(os.path.realpath, sources)).items():
        if times > 1:
            raise InputError(f"{without_password(path)} is given twice. Remove one.")
    for role, factory in (("counter", counter_factory), ("tracker", tracker_factory)):
        if options.get(role, DEFAULT_TRACKER) != DEFAULT_TRACKER:
            factory(options[role])  # a mistake in a name is reported once, not for each file
    each_outputs = [_within(outputs, name) for name in _distinct_names(sources)]
    refuse_overwriting(sources, *(each.annotated_video for each in each_outputs))
    counts, failures = [], {}
    for source, own in zip(sources, each_outputs, strict=True):
        try:
            if should_stop():
                raise InputError(f"{source}: not counted, since the run was stopped.")
            counts.append(
                count(source, line, video=video, outputs=own, should_stop=should_stop, **options)
            )
        except InputError as error:
            failures[without_password(str(source))] = str(error)
    return Counts(tuple(counts), failures)


def _distinct_names(sources: Sequence[AnyPath]) -> list[str]:
    stems = [Path(source).stem.replace(".", "-") for source in sources]
    if len({stem.lower() for stem in stems}) == len(stems):
        return stems
    return [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]


def _within(outputs: Outputs, name: str) -> Outputs:
    def inside(folder: AnyPath | None, suffix: str = "") -> Path | None:
        return None if folder is None else Path(folder, name + suffix)

    return replace(
        outputs,
        annotated_video=inside(outputs.annotated_video, ".mp4"),
        review_clips=inside(outputs.review_clips),
        detections=inside(outputs.detections),
    )
