"""The ledger against the truth, its peers and its own promises."""

import numpy as np
import pytest
from loose_crowd import loose_crowd
from tiny_tracks import GATE, tracks_of, walk, wandering

from pigsim.counting.constants import CONSTANTS
from pigsim.counting.counters.ledger.counter import LedgerCounter
from pigsim.counting.gate import GateSpec
from pigsim.counting.tables import Crossings
from pigsim.harness.scoring.score import Score, score_events
from pigsim.harness.trials.trial import run_trial
from pigsim.inputs.scenarios import ScenarioOptions, resolve_scenarios
from pigsim.inputs.stages import counter_factory
from pigsim.inputs.trials import load_sources, make_contender


@pytest.mark.pigsim("ledger", "faulty")
def test_named_checks(pigsim_check):
    pigsim_check()


def scores(contenders, settings, seeds):
    trials = [
        run_trial(source, seed, contenders)
        for source in load_sources("development", settings)
        for seed in seeds
    ]
    return [Score.total(t.outcomes[each.name].score for t in trials) for each in contenders]


@pytest.mark.parametrize("fps", [1, 3, 10, 30])
def test_exact_on_perfect_tracks(fps):
    settings = {"faults": {}, "camera.fps": fps, "duration_s": 30}
    (score,) = scores([make_contender("ledger", "auto")], settings, [fps])
    assert score.required > 400
    assert (score.errors, score.missed) == (0, 0)


def test_a_fraction_of_the_peers_errors_in_busy_corridors():
    pairs = [("ledger", "corridor"), ("ledger", "bytetrack"), ("hmtc", "bytetrack")]
    contenders = [make_contender(c, t, f"{t} + {c}") for c, t in [*pairs, ("twoway", "bytetrack")]]
    ours, on_bytetrack, *peers = scores(contenders, {"duration_s": 60}, [900, 901])
    best = min(peer.errors for peer in peers)
    assert ours.accuracy > 0.998
    assert 8 * ours.errors < best
    assert 4 * on_bytetrack.errors < best


def test_no_worse_than_hmtc_on_real_detections(real_data):
    contenders = [make_contender(counter, "auto") for counter in ("ledger", "hmtc")]
    folder, errors = real_data / "mot17" / "MOT17-02-SDP", np.zeros(2)
    for x in range(400, 1600, 100):
        (clip,) = resolve_scenarios(folder).load(ScenarioOptions(spec=GateSpec((x, 1080, x, 0))))
        errors += [each.score.errors for each in run_trial(clip, 0, contenders).outcomes.values()]
    assert errors[0] <= errors[1]


@pytest.mark.parametrize("frames", [1, 7, 100])
def test_any_split_gives_the_same_events_while_the_state_grows(frames):
    tracks = wandering(3, pigs=40, frames=300)
    whole, parts = (counter_factory("ledger")(GATE) for _ in range(2))
    expected = whole.count(tracks)
    settled = [parts.advance(tracks.between(at, at + frames)) for at in range(0, 300, frames)]
    assert whole.capacity > 128
    assert len(expected) > 20
    assert Crossings.joined([*settled, parts.finish()]).as_records() == expected.as_records()
    assert parts.take_doubts() == whole.take_doubts()


@pytest.mark.parametrize("settle_s", [0, 0.5, 2])
def test_a_crossing_is_settled_soon_after_settle_s(settle_s):
    tracks = tracks_of({1: walk(-40, 1120) + [None] * 200})
    events = counter_factory(f"ledger:settle_s={settle_s}")(GATE).advance(tracks)
    assert events.time_s == pytest.approx([40 / 30])
    assert settle_s < events.settled_s[0] - events.time_s[0] < settle_s + 0.6


def test_a_crowd_that_the_simulator_did_not_make():
    clips = [loose_crowd(seed) for seed in range(900, 908)]
    pairs = [make_contender("ledger", "corridor"), make_contender("hmtc", "bytetrack")]

    def total(clips, pair):
        return Score.total(run_trial(clip, 0, [pair]).outcomes[pair.name].score for clip in clips)

    ours, peer = (total(clips, pair) for pair in pairs)
    assert ours.required_backward > 20
    assert 3 * ours.errors < peer.errors


@pytest.mark.parametrize("seed", range(900, 908))
def test_exact_on_that_crowds_perfect_tracks(seed):
    clip = loose_crowd(seed)
    assert score_events(clip.truth, LedgerCounter(clip.gate).count(clip.perfect)).errors == 0


def test_other_constants_change_the_count_without_a_compilation():
    tracks, constants = tracks_of({1: walk(-40, 1120), 2: walk(-34, 1126)}), CONSTANTS.copy()
    constants["weighing"]["covered_share"] = 2
    assert LedgerCounter(GATE).count(tracks).forward == 1
    compiled = list(LedgerCounter.step.signatures)
    assert LedgerCounter(GATE, constants=constants).count(tracks).forward == 2
    assert LedgerCounter.step.signatures == compiled
