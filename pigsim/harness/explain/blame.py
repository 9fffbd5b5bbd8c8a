"""Why a count was wrong: each miscount is traced by rerunning with a stage made perfect.

detections -> tracker -> counter      what happened
   perfect tracks     -> counter      still wrong: the counting rule
perfect boxes -> tracker -> counter   now right: the detector; still wrong: the tracker
"""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from pigsim.counting.errors import StageFailure
from pigsim.counting.gate import Point
from pigsim.counting.supports import supports_of
from pigsim.counting.tables import NO_CROSSINGS, NO_ID, Crossings, Detections, Tracks
from pigsim.harness.explain.miscounts import (
    Miscount,
    StageAtFault,
    find_miscounts,
    marked_miscounts,
)
from pigsim.harness.scoring.marked import judged
from pigsim.harness.scoring.score import Score, one_way_only, score_events
from pigsim.harness.trials.trial import Contender, label_of, shown_to, tracks_for
from pigsim.sim.clip import Clip
from pigsim.sim.marked_truth import MarkedTruth

# Two runs make the same extra count if it is this near in time, for the same pig or for none.
_SAME_PIG_S = 3.0
_SAME_MOMENT_S = 0.5


@dataclass(frozen=True, eq=False)
class Explanation:
    """What one contender made of a clip, and where it went wrong."""

    clip: Clip
    name: str
    tracker: str | None  # None if none ran
    score: Score
    tracks: Tracks | None = None  # None if the tracker failed
    crossings: Crossings = NO_CROSSINGS
    zone_edges_px: tuple[float, ...] = ()
    miscounts: tuple[Miscount, ...] = ()  # none for a tally, which says nothing of times
    failure: str | None = None
    delay_s: float = 0.0  # the counter's
    zones_px: Mapping[str, tuple[Point, ...]] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return label_of(self.name, self.tracker)


def explain(clip: Clip, contender: Contender) -> Explanation:
    """Count a clip, and trace each miscount to the detector, the tracker or the counting rule."""
    return Tracer(clip).explain(contender)


class Tracer:
    """Explains contenders on one clip. Those with the same tracker share its runs."""

    def __init__(self, clip: Clip) -> None:
        self._clip = clip
        self._tracks: dict[tuple[Clip, str], Tracks] = {}

    def explain(self, contender: Contender) -> Explanation:
        clip, actual = self._clip, self._run(self._clip, contender)
        if not actual.miscounts or clip.perfect is None:
            return actual
        miscounts = actual.miscounts

        def recurring(variant: Clip) -> list[bool]:
            return _recurring(miscounts, self._run(variant, contender))

        on_perfect_tracks = recurring(replace(clip, observed=clip.perfect))
        on_perfect_boxes = on_perfect_ids = [True] * len(miscounts)
        if isinstance(clip.observed, Detections) and not all(on_perfect_tracks):
            on_perfect_boxes = recurring(self._with_perfect_boxes)
            if clip.observed_pig is not None and not all(on_perfect_boxes):
                on_perfect_ids = recurring(self._with_perfect_ids)
        traced = []
        for position, miscount in enumerate(miscounts):
            stage: StageAtFault = "tracker" if on_perfect_boxes[position] else "detector"
            stage = "counter" if on_perfect_tracks[position] else stage
            could_cure = stage == "detector" and not on_perfect_ids[position]
            traced.append(miscount._replace(stage=stage, tracker_could_cure=could_cure))
        return replace(actual, miscounts=tuple(traced))

    def _run(self, clip: Clip, contender: Contender) -> Explanation:
        """One run, with its miscounts not yet traced."""
        make_counter, key = contender.make_counter, (clip, contender.tracker_name)
        named, counts = (
            (clip, contender.name, contender.tracker_on(clip)),
            supports_of(make_counter).counts,
        )
        try:
            if contender.crash is not None:
                raise StageFailure(contender.crash)
            if key not in self._tracks:
                self._tracks[key] = tracks_for(clip, contender.make_tracker)
            counter = make_counter(clip.gate)
            tracks = shown_to(clip, self._tracks[key], make_counter)
            crossings = counter.count(tracks)
        except StageFailure as failure:
            score = score_events(clip.truth, NO_CROSSINGS, counts=counts)
            return Explanation(*named, score, self._tracks.get(key), failure=str(failure))
        edges, delay_s = tuple(counter.zone_edges_px), counter.delay_s
        score = score_events(clip.truth, crossings, delay_s, counts)
        found: list[Miscount] = []
        has_times = not supports_of(make_counter).totals_only
        if has_times and clip.perfect is not None and score.missed + score.extra:
            truth, events = one_way_only(clip.truth, crossings, counts)
            found = find_miscounts(
                truth, clip.perfect, clip.gate, tracks, events, make_counter, delay_s
            )
        elif has_times and isinstance(clip.truth, MarkedTruth) and score.missed + score.extra:
            truth, events = one_way_only(*judged(clip.truth, crossings, delay_s), counts)
            found = marked_miscounts(truth, events, delay_s)
        run = Explanation(*named, score, tracks, crossings, edges, tuple(found), delay_s=delay_s)
        return replace(run, zones_px=dict(counter.zones_px))

    @cached_property
    def _with_perfect_boxes(self) -> Clip:
        """Every pig's own box and, if the real ones have an appearance, one that never changes."""
        perfect, observed = self._clip.perfect, self._clip.observed
        assert perfect is not None
        assert isinstance(observed, Detections)
        pigs, pig_of_row = np.unique(perfect.track_id, return_inverse=True)
        looks = np.random.default_rng(0).normal(size=(len(pigs), observed.appearance.shape[1]))
        looks /= np.linalg.norm(looks, axis=1, keepdims=True)
        appearance = looks[pig_of_row].astype(np.float32)
        boxes = Detections(perfect.frames, perfect.xyxy_px, np.ones(len(perfect)), appearance)
        return replace(self._clip, observed=boxes)

    @cached_property
    def _with_perfect_ids(self) -> Clip:
        """Each pig's best detection in each frame, under the pig's id."""
        observed, pig_id = self._clip.observed, self._clip.observed_pig
        assert pig_id is not None
        frame = observed.frames.position_of_rows()
        order = np.lexsort((-observed.score, pig_id, frame))
        is_best = np.ones(len(order), np.bool_)
        is_best[order[1:]] = (np.diff(frame[order]) != 0) | (np.diff(pig_id[order]) != 0)
        labelled = Tracks(observed.frames, observed.xyxy_px, observed.score, pig_id)
        return replace(self._clip, observed=labelled.keeping_rows(is_best & (pig_id != NO_ID)))


def _recurring(miscounts: tuple[Miscount, ...], rerun: Explanation) -> list[bool]:
    """For each miscount, whether the rerun makes it too. One that fails has cured nothing."""
    others, claimed, found = rerun.miscounts, set[int](), []
    times_s = [other.time_s for other in others]
    for miscount in miscounts:
        first = bisect_left(times_s, miscount.time_s - _SAME_PIG_S)
        nearby = range(first, bisect_right(times_s, miscount.time_s + _SAME_PIG_S))
        twin = next((n for n in nearby if n not in claimed and _is_same(miscount, others[n])), None)
        if twin is not None:
            claimed.add(twin)
        found.append(twin is not None or rerun.failure is not None)
    return found


def _is_same(one: Miscount, other: Miscount) -> bool:
    if (one.kind, one.direction) != (other.kind, other.direction):
        return False
    if None in (one.pig_id, other.pig_id):
        return abs(one.time_s - other.time_s) <= _SAME_MOMENT_S
    return one.pig_id == other.pig_id and abs(one.time_s - other.time_s) <= _SAME_PIG_S
