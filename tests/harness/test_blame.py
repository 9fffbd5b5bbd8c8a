from dataclasses import replace

import numpy as np
import pytest
from plain_counters import Band, Forgetful

import pigsim
from pigsim.counting.tables import FORWARD, Crossings, Detections
from pigsim.harness.explain.blame import explain
from pigsim.harness.explain.closest_matching import closest_mismatches
from pigsim.inputs.trials import make_contender
from pigsim.sim.truth import REQUIRED, Truth

# All pass, since a pig left on the line at the end could stand in for one that is missed.
CROWD = {"duration_s": 20, "herd.pigs": 45, "herd.pigs_in_view": 14}


@pytest.fixture(scope="module")
def crowd():
    """Perfect tracks of pigs that follow so closely that a miss could be any of several's."""
    clip = pigsim.simulate("long/easy", 1, settings=CROWD)
    times_s = np.sort(clip.truth.time_s)
    assert np.median(np.diff(times_s)) < 0.4
    return clip


def crossing_pigs(clip):
    truth = clip.truth
    rows = (truth.kind == REQUIRED) & (truth.time_s > 2) & (truth.time_s < 8)
    return list(zip(truth.pig_id[rows].tolist(), truth.time_s[rows].tolist(), strict=True))


def with_detections(clip, keep):
    seen = clip.perfect.keeping_rows(keep)
    return replace(clip, observed=seen.as_detections(), observed_pig=seen.track_id)


def test_a_counter_that_gives_only_totals_has_its_miss_pinned_on_the_right_pig(crowd):
    for pig, time_s in crossing_pigs(crowd)[::3]:
        contender = make_contender(Band, "bytetrack", counter_settings={"ignore_id": pig})
        (miscount,) = explain(crowd, contender).miscounts
        assert miscount[:4] == (time_s, "missed", FORWARD, pig)
        assert miscount.stage == "counter"


def test_tracing_starts_a_counter_for_many_tracks_at_once():
    class Counted(Band):
        starts = 0

        def __init__(self, gate):
            super().__init__(gate)
            Counted.starts += 1

        def update(self, frame):
            return super().update(frame)[0], frame.index // 60

    clip = pigsim.simulate("long/easy", 1, settings={"duration_s": 60, "herd.pigs_in_view": 4})
    assert len(explain(clip, make_contender(Counted, "bytetrack")).miscounts) > 20
    assert Counted.starts < clip.truth.forward


def test_a_pig_that_is_never_detected_is_the_detectors_fault(crowd):
    pig, _ = crossing_pigs(crowd)[4]
    clip = with_detections(crowd, crowd.perfect.track_id != pig)
    (miscount,) = explain(clip, make_contender("hmtc", "bytetrack")).miscounts
    assert (miscount.pig_id, miscount.stage, miscount.tracker_could_cure) == (
        pig,
        "detector",
        False,
    )


def test_a_doubled_pig_is_the_detectors_fault_and_a_perfect_tracker_cures_it():
    clip = pigsim.simulate("long/easy", 1, settings={"duration_s": 8, "herd.pigs": 1})
    perfect = clip.perfect
    frames = replace(perfect.frames, first_row=2 * perfect.frames.first_row)
    boxes = np.repeat(perfect.xyxy_px, 2, axis=0)
    boxes[1::2, ::2] += 15
    doubled = Detections(frames, boxes, np.ones(len(boxes)))
    clip = replace(clip, observed=doubled, observed_pig=np.repeat(perfect.track_id, 2))
    (miscount,) = explain(clip, make_contender("hmtc", "bytetrack")).miscounts
    assert (miscount.kind, miscount.pig_id) == ("extra", perfect.track_id[0])
    assert (miscount.stage, miscount.tracker_could_cure) == ("detector", True)


def test_lost_ids_on_perfect_boxes_are_the_trackers_fault(crowd):
    clip = with_detections(crowd, np.ones(len(crowd.perfect), bool))
    miscounts = explain(clip, make_contender("hmtc", Forgetful)).miscounts
    assert len(miscounts) == crowd.truth.forward > 20
    assert {miscount.stage for miscount in miscounts} == {"tracker"}


def test_an_id_switch_put_on_perfect_tracks_is_the_trackers_fault(crowd):
    pig, _ = crossing_pigs(crowd)[2]
    settings = CROWD | {"faults.placed": [{"kind": "switch", "pig": pig}]}
    clip = pigsim.simulate("long/easy", 1, settings=settings)
    (miscount,) = explain(clip, make_contender(Band, "bytetrack")).miscounts
    assert (miscount.pig_id, miscount.stage) == (pig, "tracker")


def test_compare_traces_exactly_the_events_that_it_scores_as_missed_and_extra():
    counters = ["hmtc", "twoway:anchor=center:threshold=5", "oneway:supports.counts=forward"]
    scenarios = ["hard/oscillation", "hard/id-switch", "hard/jam", "hard/low-frame-rate"]
    result = pigsim.compare(scenarios, counters, seeds=1, settings={"duration_s": 25}, why=True)
    for name in counters:
        kinds = [each.miscount.kind for each in result.miscounts if each.counter == name]
        score = result.total(name)
        assert (kinds.count("missed"), kinds.count("extra")) == (score.missed, score.extra)
    assert {each.miscount.stage for each in result.miscounts} == {"detector", "tracker", "counter"}


def test_a_runaway_counter_is_matched_though_millions_of_pairs_are_possible():
    true_s, event_s = np.arange(1_000) / 10, np.arange(100_000) / 1_000
    forward, no_id = np.ones(len(event_s), int), np.full(len(event_s), -1)
    truth = Truth(
        true_s, true_s, true_s + 1, forward[:1_000], np.arange(1_000), 0 * true_s + REQUIRED
    )
    missed, extra = closest_mismatches(truth, Crossings(event_s, event_s, forward, no_id), no_id)
    assert len(missed) == 0
    assert np.delete(event_s, extra) == pytest.approx(true_s)
