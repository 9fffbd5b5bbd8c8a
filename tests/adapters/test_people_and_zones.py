from dataclasses import replace

import numpy as np
import pytest
from right_counters import BandCounter
from tiny_tracks import GATE, in_lane, tracks_of, walk

import pigsim
from pigsim.counting.errors import StageFailure
from pigsim.harness.explain.blame import explain
from pigsim.harness.scoring.totals import tallied
from pigsim.harness.trials.case import Case, load_case, save_case
from pigsim.harness.trials.parallel import Workers
from pigsim.harness.tuning.clips import prepared, split
from pigsim.inputs.stages import counter_factory
from pigsim.inputs.trials import make_contender
from pigsim.sim.clip import Clip
from pigsim.sim.truth import true_crossings

PIG = tracks_of({1: walk(100, 900)})
HANDLER = tracks_of({1: in_lane(300, walk(90, 890))}).as_detections()
CLIP = Clip("driven", 0, GATE, true_crossings(GATE, PIG), PIG.as_detections(), PIG, people=HANDLER)


class CountsAll(BandCounter):
    supports = {"people": True}  # noqa: RUF012


class CountsPigs(CountsAll):
    def rows(self, frame):
        rows = zip(super().rows(frame), frame.class_id, strict=True)
        return [row for row, class_id in rows if class_id == 0]


class Unpacks(BandCounter):
    def update(self, frame):
        *_, score = frame
        assert len(frame) == 5
        assert frame.class_id.tolist() == [0] * len(score)
        return super().update(frame)


class KeepsClasses:
    supports = {"people": True}  # noqa: RUF012

    def __init__(self, gate): ...

    def update(self, frame):
        return frame.class_id + 1, frame.xyxy_px, frame.score, frame.class_id


class LosesClasses(KeepsClasses):
    def update(self, frame):
        return super().update(frame)[:2]


@pytest.mark.parametrize(
    ("tracker", "counter", "forward"),
    [
        ("bytetrack", Unpacks, 1),
        ("bytetrack", CountsPigs, 1),
        ("bytetrack", CountsAll, 2),
        (KeepsClasses, BandCounter, 1),
        (KeepsClasses, CountsPigs, 1),
        (KeepsClasses, CountsAll, 2),
        (LosesClasses, CountsPigs, 2),
    ],
)
def test_people_reach_only_the_code_that_asks_for_them(tracker, counter, forward):
    (standing,) = pigsim.compare(CLIP, counter, tracker, workers=1).standings
    assert (standing.failures, standing.score.forward) == (0, forward)


def test_a_simulated_handler_is_a_person():
    clip = pigsim.simulate("herded/1", settings={"detector.handler_as_pig_share": 0})
    comparison = pigsim.compare(clip, [BandCounter, CountsPigs, CountsAll], workers=1)
    unaware, pigs, both = (comparison.total(name).forward for name in comparison.names)
    assert (pigs, both) == (unaware, unaware + 1)


def test_a_case_keeps_its_people_and_a_net_tally(tmp_path):
    path = save_case(Case(replace(CLIP, truth=tallied(-1, 0, 3))), tmp_path / "a.case.json")
    (again,) = pigsim.replay(path, CountsAll).cases
    assert str(again.verdict) == "counted net 2; the truth is net -1"
    assert (load_case(path).clip.people.xyxy_px == HANDLER.xyxy_px).all()


def test_tuning_keeps_the_people_of_a_clip_that_it_cuts_or_holds():
    searched, ((reported, _),) = split([CLIP], [], range(1), range(1, 2))
    ((held, _),) = prepared(searched, [], Workers(1)).plan
    for half in (held, reported):
        assert half.people.frames.index.tolist() == half.observed.frames.index.tolist()
    assert len(held.people) + len(reported.people) == len(HANDLER)


def with_zones(zones_px):
    return type("Zoned", (BandCounter,), {"zones_px": zones_px})


def test_declared_zones_reach_the_explanation():
    zoned = with_zones({"A": np.array([[0, 300], [1920, 300], [1920, 400]]), 2: [(0, 1), (2, 3)]})
    zones = explain(CLIP, make_contender(zoned, "bytetrack")).zones_px
    assert zones == {"A": ((0, 300), (1920, 300), (1920, 400)), "2": ((0, 1), (2, 3))}


@pytest.mark.parametrize("zones", [[(0, 1)], {"A": [1, 2]}, {"A": [(0, 1), (2, np.nan)]}, {1: "x"}])
def test_zones_of_another_shape_are_a_failure(zones):
    with pytest.raises(StageFailure, match="as zones_px"):
        counter_factory(with_zones(zones))(GATE)
