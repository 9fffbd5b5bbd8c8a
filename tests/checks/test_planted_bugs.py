from collections import deque
from functools import lru_cache

import field_bugs
import numpy as np
import pytest
from planted_bugs import PLANTED, ClearsNowAndThen, ClearsWhenFull, NeedsAHighScore
from right_counters import RIGHT_COUNTERS, BandCounter, RepairingCounter

import pigsim
from pigsim.harness.checks import fault_checks, long_run_checks, truth_checks
from pigsim.harness.checks.catalogue import CHECKS, checks_for, run_check
from pigsim.harness.checks.check import Subject
from pigsim.harness.checks.scenes import Shot
from pigsim.inputs.stages import counter_factory


@pytest.fixture
def shorter_long_runs(monkeypatch):
    monkeypatch.setattr(long_run_checks, "_FRAMES", long_run_checks._FRAMES[:1])
    monkeypatch.setattr(long_run_checks, "_IDS", long_run_checks._IDS[:1])


@pytest.mark.parametrize("counter", RIGHT_COUNTERS)
def test_right_counters_pass(counter, shorter_long_runs):
    verification = pigsim.verify(counter)
    assert {name: verification[name].message for name in verification.failed} == {}
    skipped = [each.name for each in verification.results if each.status != "passed"]
    assert skipped == ["people", "in-time"]


def test_a_counter_that_tells_people_from_pigs_passes():
    class PigsOnly(BandCounter):
        supports = {"people": True}  # noqa: RUF012

        def rows(self, frame):
            rows = zip(super().rows(frame), frame.class_id, strict=True)
            return [row for row, class_id in rows if class_id == 0]

    assert pigsim.verify(PigsOnly, checks="people")["people"].status == "passed"


@pytest.mark.parametrize(
    ("least", "declared", "failed"),
    [(0.5, None, []), (0.52, None, ["scores"]), (0.9, 0.9, []), (0.4, 0.25, ["scores"])],
)
def test_scores_start_at_the_declared_floor(least, declared, failed):
    supports = {"min_score": declared} if declared else {}
    counter = type("Picky", (NeedsAHighScore,), {"least_score": least, "supports": supports})
    assert pigsim.verify(counter, checks="scores").failed == failed


@pytest.mark.parametrize(
    ("bug", "setting", "check"),
    [
        (ClearsNowAndThen, {"period": 108_000}, "long-run"),
        (ClearsWhenFull, {"most_ids": 65_536}, "many-ids"),
    ],
)
def test_a_rare_wipe_is_caught_by_the_longest_run(bug, setting, check):
    message = pigsim.verify(type("Rare", (bug,), setting), checks=check)[check].message
    assert message.endswith("(1 of 2 scenes wrong)")


def test_a_pig_is_just_over_the_line_in_every_frame_of_a_long_run():
    for fps in (5.0, 30.0):
        clip = long_run_checks.relay("", Shot(fps=fps), 11_000)
        boxes, frame = clip.observed.xyxy_px, clip.observed.frames.position_of_rows()
        off_line = abs((boxes[:, 1] + boxes[:, 3]) / 2 - clip.gate.start_px[1])
        held = np.unique(frame[off_line < 0.1 * (boxes[:, 3] - boxes[:, 1])])
        assert (np.diff(held) == 1).all()
        assert len(held) > 0.95 * len(clip.observed.frames)


def test_final_totals_skip_only_the_checks_that_need_more():
    late = type("Late", (BandCounter,), {"supports": {"totals_only": True}})
    checks = ["forward", "independent", "in-time", "bounded-memory", "flat-time"]
    first, *others = pigsim.verify(late, checks=checks).results
    assert first.status == "passed"
    assert all(each.status == "skipped" and "final totals" in each.message for each in others)


def test_a_script_is_spared_ids_negative_lines_and_a_checks_later_scenes():
    gates = []

    def make(gate):
        gates.append(gate)
        return counter_factory(BandCounter)(gate)

    def run(name):
        gates.clear()
        (check,) = checks_for("perfect", [name])
        return run_check(check, Subject("script", make, is_script=True)).status

    assert (run("id-values"), gates) == ("skipped", [])
    assert run("line-placement") == "passed"
    assert min(gate.start_px[0] for gate in gates) == 0
    assert run("extremes") == "passed"
    assert 1 < len(gates) < 10


@pytest.mark.parametrize(
    ("counter", "status"), [(BandCounter, "passed"), (ClearsWhenFull, "failed")]
)
def test_a_script_meets_over_a_thousand_pigs(counter, status):
    subject = Subject("script", counter_factory(counter), is_script=True)
    assert run_check(long_run_checks.many_ids, subject).status == status


@pytest.mark.parametrize("size_px", [None, (720, 1600)])
def test_a_crowd_is_as_large_as_its_check_says(size_px):
    subject = Subject("", counter_factory("line", {"supports.frame_size_px": size_px}))
    (clip,) = truth_checks.crowd.scenes(subject.setting("crowd"))
    assert 270 < np.diff(clip.observed.frames.first_row).max() <= 300


@pytest.mark.parametrize("bug", field_bugs.CAUGHT_BY)
def test_each_field_bug_is_caught(bug, shorter_long_runs):
    check = field_bugs.CAUGHT_BY[bug]
    assert pigsim.verify(bug, checks=check).failed == [check]


def test_the_field_bugs_are_variants_of_a_counter_that_passes(shorter_long_runs):
    assert set(field_bugs.CAUGHT_BY) == set(field_bugs.Right.__subclasses__())
    assert pigsim.verify(field_bugs.Right, checks=field_bugs.CAUGHT_BY.values()).failed == []


@pytest.mark.parametrize("band", [0.1, 0.5])
def test_a_band_may_be_as_narrow_or_wide_as_the_truth_allows(band):
    counter = type("Banded", (BandCounter,), {"band": band})
    checks = ["wobble", "short-crossing", "last-frame", "herd", "pig-size"]
    assert pigsim.verify(counter, checks=checks, seed=3).failed == []


@lru_cache(maxsize=1_000_000)
def colour_of(track_id):
    return track_id % 255, track_id % 7


class KeepsMuchButNotAll(BandCounter):
    forget_s = 3000
    colour_of = staticmethod(colour_of)

    def __init__(self, gate):
        super().__init__(gate)
        self.recent = deque(maxlen=50_000)

    def update(self, frame):
        self.recent.append([self.colour_of(each) for each in frame.track_id[-1:].tolist()])
        return super().update(frame)

    def forget(self, frame):
        if frame.index % 100 == 0:
            super().forget(frame)


def test_memory_with_a_generous_bound_is_bounded():
    assert pigsim.verify(KeepsMuchButNotAll, checks="bounded-memory").failed == []


def test_the_faults_can_all_be_survived():
    checks = [check.name for check in fault_checks.CHECKS]
    assert pigsim.verify(RepairingCounter, checks=checks).failed == []


@pytest.mark.parametrize("counter", PLANTED)
def test_each_planted_bug_is_caught(counter, shorter_long_runs):
    assert pigsim.verify(counter, checks=PLANTED[counter]).failed == [PLANTED[counter]]


def test_every_check_has_a_bug_that_trips_it():
    assert set(PLANTED.values()) == {check.name for check in CHECKS["faulty"]}
    assert len(PLANTED) >= 25
