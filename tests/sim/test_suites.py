"""Each built-in scenario really contains what it is named for."""

import hashlib

import msgspec
import numpy as np
import pytest
from body_geometry import past_line_lengths, rows_by_pig, speeds_m_s
from hypothesis import given
from hypothesis import strategies as st

from pigsim.counting.tables import BACKWARD, Tracks
from pigsim.sim import simulate as simulator
from pigsim.sim.casting import mean_length_m
from pigsim.sim.catalogue import load_scenario, load_scenarios
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import changed_values, with_settings
from pigsim.sim.simulate import simulate
from pigsim.sim.truth import PAIRED, REQUIRED

# The first paper's Table 1: seconds, forward and backward.
TABLE_1 = [(18, 7, 2), (20, 15, 2), (30, 13, 1), (46, 11, 8), (33, 14, 3), (49, 9, 11)]
TABLE_1 += [(99, 64, 12), (37, 22, 22), (12, 38, 0)]


def test_paper_has_table_1_at_any_seed_with_few_retakes_and_half_crossings(monkeypatch):
    takes, film = [], simulator.film
    monkeypatch.setattr(simulator, "film", lambda *given: takes.append(1) or film(*given))
    optional, seeds = 0, range(-5, 15)
    for scenario, (seconds, forward, backward) in zip(
        load_scenarios("paper"), TABLE_1, strict=True
    ):
        for seed in seeds:
            clip = simulate(scenario, seed)
            assert (clip.truth.forward, clip.truth.backward) == (forward, backward)
            assert len(clip.observed.frames) == 30 * seconds
            optional += clip.truth.optional
        assert (clip.gate.line_px, clip.gate.frame_size_px) == ((0, 360, 1920, 360), (1920, 1080))
    assert len(takes) < 1.05 * 9 * len(seeds)
    assert optional < 0.07 * 254 * len(seeds)


def test_the_densest_paper_clip_reaches_57_pigs():
    assert 55 <= simulate(load_scenario("paper/7"), 1).perfect.frames.sizes.max() <= 59


@given(st.integers(0, 25), st.integers(0, 15), st.floats(0, 1), st.floats(-20, 20), st.integers())
def test_the_director_reaches_any_totals(forward, backward, recross_share, tilt_deg, seed):
    settings = {"behaviour.recross_share": recross_share, "gate.tilt_deg": tilt_deg}
    settings["totals"] = {"forward": forward, "backward": backward}
    truth = simulate(with_settings(Scenario(duration_s=40), settings), seed).truth
    assert (truth.forward, truth.backward) == (forward, backward)


def test_herded_is_63_short_one_way_clips_with_a_vertical_centre_line():
    suite = load_scenarios("herded")
    clips = [simulate(scenario, 0) for scenario in suite]
    assert len({clip.input_hash() for clip in clips}) == 63
    for scenario, clip in zip(suite, clips, strict=True):
        assert (clip.truth.forward, clip.truth.backward) == (scenario.herd.pigs, 0)
        assert (clip.gate.line_px, clip.gate.frame_size_px) == ((640, 720, 640, 0), (1280, 720))
        assert np.ptp(clip.scenery.floor_px[:, 1]) / clip.scenery.px_per_m == pytest.approx(1.6)
        assert clip.perfect.frames.time_s[-1] < 45
        assert clip.perfect.frames.sizes[-1] == 0


@pytest.fixture(params=[0, 1])
def hard(request):
    return lambda name: simulate(load_scenario(f"hard/{name}"), request.param)


def passes_of_each_pig(clip):
    side = past_line_lengths(clip) > 0
    return np.array([np.count_nonzero(np.diff(side[rows])) for rows in rows_by_pig(clip).values()])


def test_lingering(hard):
    clip = hard("lingering")
    is_on_line = abs(past_line_lengths(clip)) < 0.5
    seconds = [is_on_line[rows].sum() / 30 for rows in rows_by_pig(clip).values()]
    assert np.mean(np.array(seconds) > 3) > 0.4


def test_oscillation_has_wobbles_and_half_crossings(hard):
    clip = hard("oscillation")
    passes = passes_of_each_pig(clip)
    assert np.mean(passes >= 5) > 0.3
    assert np.count_nonzero(clip.truth.kind == PAIRED) >= 20
    assert passes.sum() - len(clip.truth) >= 20


def test_reversal_has_pigs_that_face_back_and_cross_together(hard):
    clip = hard("reversal")
    assert clip.truth.backward >= 0.15 * clip.truth.forward
    assert np.mean(clip.bodies.heading @ clip.gate.normal < -0.5) > 0.15
    back_s = np.sort(clip.truth.time_s[clip.truth.direction == BACKWARD])
    assert (back_s[2:] - back_s[:-2]).min() < 1.5


def test_id_switch(hard):
    clip = hard("id-switch")
    assert isinstance(clip.observed, Tracks)
    truth, frames, broken = clip.truth, clip.observed.frames, 0
    time_s = frames.time_s[frames.position_of_rows()]
    for row in np.flatnonzero(truth.kind == REQUIRED):
        during = (truth.start_s[row] <= time_s) & (time_s <= truth.end_s[row])
        ids = clip.observed.track_id[during & (clip.observed_pig == truth.pig_id[row])]
        broken += len(set(ids)) > 1
    assert broken > 0.25 * truth.forward


def test_jam(hard):
    clip = hard("jam")
    assert np.median(speeds_m_s(clip)) < 0.35 * load_scenario("hard/jam").herd.speed_m_s
    assert clip.perfect.frames.sizes.max() >= 35
    assert len(set(clip.bodies.pig_id[clip.bodies.lift == 1])) >= 10
    assert clip.truth.forward > 60


def test_stampede(hard):
    clip = hard("stampede")
    assert np.median(speeds_m_s(clip)) > 1.9
    assert clip.truth.forward / 30 > 6


def test_low_frame_rate(hard):
    clip = hard("low-frame-rate")
    assert np.diff(clip.observed.frames.time_s) == pytest.approx(0.2)
    length_m = clip.bodies.length_px.mean() / clip.scenery.px_per_m
    assert np.quantile(speeds_m_s(clip), 0.75) * 0.2 > 0.4 * length_m


def test_low_camera(hard):
    clip = hard("low-camera")
    assert np.median(clip.bodies.length_px) / 1280 == pytest.approx(0.5, abs=0.03)
    assert clip.gate.normal == (-1, 0)
    left, _, right, _ = clip.perfect.xyxy_px.T
    assert np.mean((left == 0) | (right == 1280)) > 0.5
    assert clip.truth.forward > 30


def test_a_truckload_all_passes_in_its_groups():
    for scenario in load_scenarios("truckload"):
        clip = simulate(scenario, 0)
        # A pig that turns back before the handler has come in gets away.
        assert 0 <= scenario.herd.pigs - (clip.truth.forward - clip.truth.backward) <= 5
        gaps_s = np.diff(np.sort(clip.truth.time_s))
        assert np.count_nonzero(gaps_s > 5) >= scenario.herd.pigs / scenario.handler.group_pigs - 1


def test_random_worlds_differ_can_be_run_and_reach_past_a_real_corridor_on_both_sides():
    worlds = [load_scenario(f"random/{number}") for number in range(1, 101)]
    assert worlds[:40] == load_scenarios("random")
    lengths_m = np.array([mean_length_m(world.herd) for world in worlds])
    view = np.array([world.camera.view_m for world in worlds]) / lengths_m
    step = np.array([world.herd.speed_m_s / world.camera.fps for world in worlds]) / lengths_m
    missed = np.array([world.detector.miss_share for world in worlds])
    for values, real in ((view, 2.9), (step, 0.09), (missed, 0.002)):
        assert min(np.mean(values < real), np.mean(values > real)) > 0.1
    assert min(simulate(world, 0).truth.forward for world in worlds[:40]) >= 5


def test_the_scoring_suites_never_change():
    scenarios = load_scenarios("scoring") + load_scenarios("scoring-guards")
    stated = msgspec.json.encode([changed_values(each) for each in scenarios], order="sorted")
    assert hashlib.sha256(stated).hexdigest()[:12] == "911c7db71151"


@pytest.mark.parametrize("suite", ["scoring", "scoring-guards", "development"])
def test_scoring_and_development_corridors_are_of_their_kind(suite):
    for scenario in load_scenarios(suite):
        clip = simulate(with_settings(scenario, {"duration_s": 60}), 0)
        kind = scenario.name.split("/")[1].rsplit("-", 1)[0]
        sizes, bodies = clip.perfect.frames.sizes, clip.bodies
        length_m = bodies.length_px.mean() / clip.scenery.px_per_m
        body_m2 = length_m * bodies.width_px.mean() / clip.scenery.px_per_m
        floor_m2 = (scenario.camera.view_m + length_m) * scenario.corridor.width_m
        cover = sizes.mean() * body_m2 / floor_m2
        assert {
            "dense": cover > 0.25,
            "jammed": cover > 0.25 and np.mean(speeds_m_s(clip) < 0.2) > 0.25,
            "low-frame-rate": cover > 0.18 and clip.gate.fps <= 10,
            "low-camera": cover > 0.25 and length_m > 0.4 * scenario.camera.view_m,
            "sparse": cover < 0.1,
            "two-way": clip.truth.backward > 0.3 * clip.truth.forward,
        }[kind], (scenario.name, cover)
