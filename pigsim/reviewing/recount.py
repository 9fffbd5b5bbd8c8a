"""Counting a video's saved boxes at any line."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pigsim.counting.box_feed import SavedFrames
from pigsim.counting.doubt import Doubt
from pigsim.counting.evidence.witness import BoxEvidence
from pigsim.counting.feed import Feed, FileSpan, StopTest, never
from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate, Line
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import CountingLoop
from pigsim.counting.stages import Counter, StagePair
from pigsim.counting.tables import Crossings, Tracks
from pigsim.reviewing.marks import Mark, rounded_time
from pigsim.reviewing.saved_boxes import SavedBoxes
from pigsim.sim.truth import PAIRED, true_crossings

_FRAMES_AT_ONCE = 4_096
_AT_AN_END_S = 1.0
_CUT_SEVERITY = 0.15  # in simulated crowds, one cut in four changes the sum of its two sides


@dataclass(frozen=True, eq=False)
class Recount:
    saved: SavedBoxes
    stages: StagePair
    gate: Gate
    tracks: Tracks
    events: Crossings
    doubts: list[Doubt]  # the counter's, and the video's gaps and cuts
    counter: Counter  # which has finished

    @classmethod
    def at(
        cls, line: Line, saved: SavedBoxes, stages: StagePair, last: "Recount | None" = None
    ) -> "Recount":
        """A built-in tracker never looks at the line, so the `last` tracks still hold."""
        gate = Gate.across(saved.facts.gate.frame_size_px, saved.facts.gate.fps, line)
        if last and stages.is_built_in:
            tracks = last.tracks
        else:
            tracks = stages.make_tracker(gate).advance(saved.boxes)
        counter = stages.make_counter(gate)
        events = counter.count(tracks)
        doubts = [*counter.take_doubts(), *(Doubt(*gap[:3]) for gap in saved.facts.gaps)]
        return cls(saved, stages, gate, tracks, events, [*doubts, *_cuts(gate, tracks)], counter)

    @cached_property
    def halves(self) -> list[Mark]:
        """Where a track steps over the line and back, which a counter may count or leave out."""
        truth = true_crossings(self.gate, self.tracks)
        is_paired = truth.kind == PAIRED
        times_s = np.sort(truth.time_s[is_paired].reshape(-1, 2)).tolist()
        return [
            Mark("half", rounded_time(over_s), rounded_time(back_s), track_id)
            for (over_s, back_s), track_id in zip(
                times_s, truth.pig_id[is_paired][::2].tolist(), strict=True
            )
        ]

    @cached_property
    def causes(self) -> list[str]:
        """Why `count` would call this count uncertain. It takes several times as long to find."""
        evidence = BoxEvidence(self.gate, self.saved.facts.detector_scale)
        loop = CountingLoop(_TrackFeed(self), LiveCount(self.gate, self.stages), [evidence])
        (count,) = loop.run(never)
        causes = (count.damage, *count.warnings, *(gap.reason for gap in count.gaps))
        return list(dict.fromkeys(filter(None, causes)))


def _cuts(gate: Gate, tracks: Tracks) -> Iterator[Doubt]:
    """A pig on the line at a recorder's cut may be counted in both files, or in neither."""
    first_s, last_s = tracks.frames.time_s[[0, -1]].tolist()
    for frame, verb, time_s in ((0, "starts", first_s), (len(tracks.frames) - 1, "ends", last_s)):
        low_px, high_px = np.hsplit(tracks.between(frame, frame + 1).xyxy_px, 2)
        from_start_px, half_px = (low_px + high_px) / 2 - gate.start_px, (high_px - low_px) / 2
        along_px = from_start_px @ gate.tangent
        is_astride = np.abs(from_start_px @ gate.normal) < half_px @ np.abs(gate.normal)
        if (is_astride & (along_px >= 0) & (along_px <= gate.length_px)).any():
            span_s = max(time_s - _AT_AN_END_S, first_s), min(time_s + _AT_AN_END_S, last_s)
            reason = (
                f"the video {verb} with a pig on the line. It counts if its middle crosses here"
            )
            yield Doubt(*span_s, reason, _CUT_SEVERITY, time_s)


class _TrackFeed(Feed[SavedFrames]):
    holds_tracks = True

    def __init__(self, recount: Recount) -> None:
        self.gate, self._tracks, self._facts = recount.gate, recount.tracks, recount.saved.facts

    @property
    def files(self) -> list[FileSpan]:
        return [FileSpan("", None, self._facts.damage)]

    @property
    def stopped_early(self) -> bool:
        return False

    def read(self, should_stop: StopTest) -> Generator[SavedFrames | Gap, None, None]:
        yield from self._facts.gaps
        for first in range(0, len(self._tracks.frames), _FRAMES_AT_ONCE):
            yield SavedFrames(self._tracks.between(first, first + _FRAMES_AT_ONCE))
