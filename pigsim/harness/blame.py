"""Why a count was wrong: each miscount is traced by rerunning with a stage made perfect.

detections -> tracker -> counter      what happened
   perfect tracks     -> counter      still wrong: the counting rule
perfect boxes -> tracker -> counter   now right: the detector; still wrong: the tracker
"""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pigsim.counting.stages import StageFailure
from pigsim.counting.supports import supports_of
from pigsim.counting.tables import NO_CROSSINGS, NO_ID, Crossings, Detections, Tracks
from pigsim.harness.miscounts import Miscount, Stage, find_miscounts
from pigsim.harness.scoring import Score, one_way_only, score_events
from pigsim.harness.trial import Contender, label_of, tracks_for
from pigsim.sim.clip import Clip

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

    @property
    def label(self) -> str:
        return label_of(self.name, self.tracker)

    def as_json(self) -> dict[str, Any]:
        return {
            "scenario": self.clip.name,
            "seed": self.clip.seed,
            "counter": self.name,
            "tracker": self.tracker,
            "failure": self.failure,
            "miscounts": [miscount.as_json() for miscount in self.miscounts],
        }


def explain(clip: Clip, contender: Contender) -> Explanation:
    """Count a clip, and trace each miscount to the detector, the tracker or the counting rule."""
    actual = _run(clip, contender)
    if not actual.miscounts or clip.perfect is None:
        return actual
    miscounts = actual.miscounts

    def recurring(observed: Detections | Tracks) -> list[bool]:
        return _recurring(miscounts, _run(replace(clip, observed=observed), contender))

    on_perfect_tracks = recurring(clip.perfect)
    on_perfect_boxes = on_perfect_ids = [True] * len(miscounts)
    if isinstance(clip.observed, Detections) and not all(on_perfect_tracks):
        on_perfect_boxes = recurring(_perfect_detections(clip.perfect, clip.observed))
        if clip.observed_pig is not None and not all(on_perfect_boxes):
            on_perfect_ids = recurring(_perfectly_tracked(clip.observed, clip.observed_pig))
    traced = []
    for position, miscount in enumerate(miscounts):
        stage: Stage = "tracker" if on_perfect_boxes[position] else "detector"
        stage = "counter" if on_perfect_tracks[position] else stage
        could_cure = stage == "detector" and not on_perfect_ids[position]
        traced.append(miscount._replace(stage=stage, tracker_could_cure=could_cure))
    return replace(actual, miscounts=tuple(traced))


def _run(clip: Clip, contender: Contender) -> Explanation:
    """One run, with its miscounts not yet traced."""
    counts = supports_of(contender.make_counter).counts
    named, tracks = (clip, contender.name, contender.tracker_on(clip)), None
    try:
        tracks = tracks_for(clip, contender.make_tracker)
        counter = contender.make_counter(clip.gate)
        crossings = counter.count(tracks)
    except StageFailure as failure:
        score = score_events(clip.truth, NO_CROSSINGS, counts=counts)
        return Explanation(*named, score, tracks, failure=str(failure))
    score = score_events(clip.truth, crossings, counter.delay_s, counts)
    miscounts: list[Miscount] = []
    if clip.perfect is not None and score.missed + score.extra:
        truth, events = one_way_only(clip.truth, crossings, counts)
        miscounts = find_miscounts(
            truth, clip.perfect, clip.gate, tracks, events, contender.make_counter, counter.delay_s
        )
    zones, delay_s = tuple(counter.zone_edges_px), counter.delay_s
    return Explanation(*named, score, tracks, crossings, zones, tuple(miscounts), delay_s=delay_s)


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


def _perfect_detections(perfect: Tracks, observed: Detections) -> Detections:
    """Every pig's own box and, if the real ones have an appearance, one that never changes."""
    pigs, pig_of_row = np.unique(perfect.track_id, return_inverse=True)
    looks = np.random.default_rng(0).normal(size=(len(pigs), observed.appearance.shape[1]))
    looks /= np.linalg.norm(looks, axis=1, keepdims=True)
    appearance = looks[pig_of_row].astype(np.float32)
    return Detections(perfect.frames, perfect.xyxy_px, np.ones(len(perfect)), appearance)


def _perfectly_tracked(observed: Detections, pig_id: np.ndarray) -> Tracks:
    """Each pig's best detection in each frame, under the pig's id."""
    frame = observed.frames.position_of_rows()
    order = np.lexsort((-observed.score, pig_id, frame))
    is_best = np.ones(len(order), np.bool_)
    is_best[order[1:]] = (np.diff(frame[order]) != 0) | (np.diff(pig_id[order]) != 0)
    labelled = Tracks(observed.frames, observed.xyxy_px, observed.score, pig_id)
    return labelled.keeping_rows(is_best & (pig_id != NO_ID))
