"""Where counters disagree on a log that has no truth: the moments worth watching on video."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pigsim.counting.tables import NO_ID, Crossings, direction_name
from pigsim.harness.explain.blame import Explanation, Tracer
from pigsim.harness.explain.closest_matching import closest_mismatches
from pigsim.harness.trials.trial import Contender
from pigsim.sim.clip import Clip
from pigsim.sim.truth import REQUIRED, Truth


class Moment(NamedTuple):
    """A crossing that one counter reported and another did not."""

    time_s: float
    frame: int  # numbered from 1, as in the log
    direction: int
    counted_by: str
    not_by: str
    track_id: int | None  # as the tracker of `counted_by` numbers it

    def as_json(self) -> dict[str, Any]:
        rounded = round(self.time_s, 3)
        return self._asdict() | {"time_s": rounded, "direction": direction_name(self.direction)}


@dataclass(frozen=True)
class Disagreement:
    """The counts of one log, and where each counter differs from the first."""

    runs: tuple[Explanation, ...]
    moments: tuple[Moment, ...]

    @property
    def log(self) -> str:
        return self.runs[0].clip.name

    def as_json(self) -> dict[str, Any]:
        return {
            "log": self.log,
            "counters": [
                {
                    "name": run.name,
                    "tracker": run.tracker,
                    "forward": run.crossings.forward,
                    "backward": run.crossings.backward,
                    "net": run.crossings.net,
                    "failure": run.failure,
                }
                for run in self.runs
            ],
            "disagreements": [moment.as_json() for moment in self.moments],
        }


def disagreement_on(log: Clip, contenders: Sequence[Contender]) -> Disagreement:
    """Count a log with every contender, and match each one's events with the first one's."""
    runs = tuple(map(Tracer(log).explain, contenders))
    sound = [run for run in runs if run.failure is None]
    moments = []
    for other in sound[1:]:
        first, events = sound[0], other.crossings
        # Two trackers may give one id to different pigs.
        ids = events.track_id if other.tracker == first.tracker else np.full(len(events), NO_ID)
        expected = _as_truth(first.crossings, first.delay_s)
        only_first, only_other = closest_mismatches(expected, events, ids, other.delay_s)
        moments += [_moment(first, event, other) for event in only_first]
        moments += [_moment(other, event, first) for event in only_other]
    return Disagreement(runs, tuple(sorted(moments, key=lambda moment: moment.time_s)))


def _as_truth(events: Crossings, delay_s: float) -> Truth:
    kind = np.full(len(events), REQUIRED)
    time_s = events.time_s
    return Truth(time_s, time_s - delay_s, time_s, events.direction, events.track_id, kind)


def _moment(run: Explanation, event: int, other: Explanation) -> Moment:
    frames, events = run.clip.observed.frames, run.crossings
    position = min(np.searchsorted(frames.time_s, events.time_s[event]), len(frames) - 1)
    track_id = int(events.track_id[event])
    return Moment(
        float(events.time_s[event]),
        int(frames.index[position]) + 1,
        int(events.direction[event]),
        run.name,
        other.name,
        None if track_id == NO_ID else track_id,
    )
