import numpy as np
import pytest
from body_geometry import (
    depth_in_walls,
    overlaps,
    past_line_lengths,
    rows_by_pig,
    speeds_m_s,
    walked,
)
from hypothesis import assume, given
from hypothesis import strategies as st

from pigsim.counting.errors import InputError
from pigsim.sim.catalogue import load_scenario
from pigsim.sim.contact import MOST_SQUEEZE
from pigsim.sim.scenario import Back, Herd, Oscillate, Scenario, ScriptedPig, Turn, Wait, Walk
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import prepare, simulate
from pigsim.sim.truth import REQUIRED

seeds = st.integers(0, 2**64)


def scenario(**settings):
    return with_settings(Scenario(), {key.replace("__", "."): v for key, v in settings.items()})


def scripted(*pigs, **settings):
    return scenario(pigs=pigs, duration_s=60, ends_when_empty=True, **settings)


@st.composite
def corridors(draw):
    width_m = draw(st.floats(0.5, 2.5))
    funnel = {"at_m": draw(st.floats(-1, 2)), "width_m": width_m * draw(st.floats(0.45, 1))}
    bend = {"at_m": draw(st.floats(-2, 2)), "angle_deg": draw(st.floats(-90, 90))}
    drawn = scenario(
        duration_s=8,
        corridor__width_m=width_m,
        corridor__funnels=draw(st.sampled_from([[], [funnel]])),
        corridor__bends=draw(st.sampled_from([[], [bend]])),
        herd__weight_kg=draw(st.sampled_from([5, 8, 30, 110])),
        herd__pigs_in_view=draw(st.floats(1, 25)),
        herd__speed_m_s=draw(st.floats(0.3, 2.5)),
        herd__softness=draw(st.floats(0, 0.6)),
        herd__length_widths=draw(st.floats(2, 6)),
        behaviour__flex=draw(st.sampled_from([0, 0.5, 1])),
        herd__oncoming_share=draw(st.sampled_from([0, 0.4])),
        behaviour__turn_back_share=draw(st.floats(0, 1)),
        behaviour__pushiness=draw(st.floats(0, 1)),
        behaviour__climbing=draw(st.floats(0, 1)),
        behaviour__waves_per_min=draw(st.sampled_from([0, 10])),
        behaviour__holdups_per_min=draw(st.sampled_from([0, 10])),
        camera__fps=draw(st.sampled_from([5, 15, 30])),
        camera__view_m=draw(st.floats(2, 6)),
        camera__flow_deg=draw(st.floats(0, 360)),
        gate__position=draw(st.floats(0.3, 0.7)),
        gate__tilt_deg=draw(st.floats(-20, 20)),
    )
    try:
        prepare(drawn)
    except InputError:
        assume(False)
    return drawn


def assert_solid(drawn, herd):
    assert depth_in_walls(herd).max(initial=0) < 0.25
    depth, is_climbing = overlaps(herd)
    # The tip of a bent body can reach further in, now and then.
    tip = drawn.behaviour.flex * (drawn.herd.length_widths - 1) / 10
    deepest = drawn.herd.softness + MOST_SQUEEZE + 0.05 + tip
    too_deep = depth[~is_climbing] > deepest
    assert too_deep.sum() <= 5 + 0.06 * len(too_deep)


@given(corridors(), st.integers(0, 2**62))
def test_bodies_keep_out_of_walls_and_press_no_deeper_than_they_are_soft(drawn, stream):
    assert_solid(drawn, walked(drawn, stream))


def test_a_jam_is_solid_and_its_climbs_are_brief():
    jam = with_settings(load_scenario("hard/jam"), {"duration_s": 25})
    herd = walked(jam, 3)
    assert_solid(jam, herd)
    depth, is_climbing = overlaps(herd)
    assert depth[is_climbing].max() > 0.8
    lifts = [herd.poses["lift"][herd.poses["id"] == pig] for pig in np.unique(herd.poses["id"])]
    changes = np.flatnonzero(np.diff(np.concatenate([[0, *(lift > 0), 0] for lift in lifts])))
    assert np.median(changes[1::2] - changes[::2]) < 2 * 10


def test_softer_bodies_press_deeper():
    crowds = (scenario(duration_s=12, herd__pigs_in_view=40, herd__softness=s) for s in (0.1, 0.5))
    firm, soft = (np.median(overlaps(walked(crowd, 0))[0]) for crowd in crowds)
    assert soft > firm + 0.1


def test_a_lone_pig_bends_only_with_flex_and_a_crowd_bends_it_anyway():
    def bend(pigs_in_view, flex):
        herd = scenario(duration_s=15, herd__pigs_in_view=pigs_in_view, behaviour__flex=flex)
        return np.quantile(abs(walked(herd, 1).poses["bend"]), 0.8)

    assert 1.5 * bend(1, 0) < bend(55, 0)
    assert bend(1, 0) < 0.08 < 0.25 < bend(1, 0.6)


def test_a_packed_crowd_in_a_short_view_keeps_moving():
    clip = simulate(load_scenario("truckload/weaners"), 0)
    sizes, length_m = clip.perfect.frames.sizes, 0.47
    assert np.mean(sizes[clip.perfect.frames.position_of_rows()] >= 11) > 0.4
    assert np.median(speeds_m_s(clip)) > 0.5 * length_m  # as in a real corridor


def steady(**settings):
    calm = dict.fromkeys(["baulk_share", "linger_share", "oscillate_share", "turn_back_share"], 0)
    calm |= {"pauses_per_min": 0, "spurts": 0, "wander": 0}
    herd = scenario(duration_s=60, behaviour=calm, herd__speed_spread=0, herd__bunching=0)
    herd = walked(with_settings(herd, settings), 2)
    order = np.argsort(herd.poses["id"], kind="stable")
    poses, is_step = herd.poses[order], np.diff(herd.poses["id"][order]) == 0
    return (
        herd.frame[order][1:][is_step],
        poses["x"][1:][is_step],
        np.diff(poses["x"])[is_step] * 10,
    )


def test_a_surge_runs_back_down_the_herd():
    frame, x_m, speed_m_s = steady(**{"herd.surge": 0.7, "herd.pigs_in_view": 20})

    def speeds_at(place_m):
        is_near = abs(x_m - place_m) < 0.3
        seen = np.bincount(frame[is_near], minlength=600)
        means = np.bincount(frame[is_near], speed_m_s[is_near], 600) / np.maximum(seen, 1)
        return np.where(seen, means - speed_m_s.mean(), 0)

    behind, ahead = speeds_at(-0.5), speeds_at(1.0)
    likeness = [np.corrcoef(np.roll(ahead, lag), behind)[0, 1] for lag in range(-30, 31)]
    assert max(likeness) > 0.6
    assert 5 <= np.argmax(likeness) - 30 <= 15


def test_quickening_pigs_leave_faster_than_they_come():
    _, x_m, speed_m_s = steady(**{"herd.surge": 0, "herd.quickening": 0.3, "herd.pigs_in_view": 3})
    assert speed_m_s[x_m < -0.8].mean() < 0.6 < 1.1 < speed_m_s[x_m > 1.2].mean()


@given(corridors(), seeds)
def test_no_pig_jumps_or_comes_and_goes_in_the_middle_of_a_plain_view(drawn, seed):
    plain = {"camera.flow_deg": 0, "camera.fps": 30, "camera.height_px": 4000, "corridor.bends": []}
    try:
        clip = simulate(with_settings(drawn, plain), seed)
    except InputError:
        assume(False)
    assert speeds_m_s(clip).max(initial=0) < 3 + 3 * drawn.herd.speed_m_s
    position, (left, _, right, _) = clip.bodies.frames.position_of_rows(), clip.perfect.xyxy_px.T
    is_at_edge = (left == 0) | (right == clip.gate.frame_size_px[0])
    for rows in rows_by_pig(clip).values():
        gaps = np.flatnonzero(np.diff(position[rows]) > 1)
        last = [] if position[rows[-1]] == len(clip.bodies.frames) - 1 else [-1]
        assert is_at_edge[rows[[0, *gaps, *gaps + 1, *last]]].all()


@given(corridors(), seeds)
def test_each_pigs_true_crossings_alternate_and_boxes_stay_in_the_frame(drawn, seed):
    clip = simulate(drawn, seed)
    for boxes in (clip.perfect.xyxy_px, clip.observed.xyxy_px):
        assert (boxes >= 0).all()
        assert (boxes <= np.tile(clip.gate.frame_size_px, 2)).all()
    assert set(clip.observed_pig) <= {-1, *clip.perfect.track_id}
    if not drawn.corridor.bends:
        for pig in set(clip.truth.pig_id):
            assert abs(clip.truth.direction[clip.truth.pig_id == pig].sum()) <= 1


def test_the_camera_only_samples_the_herd():
    base = simulate(scenario(duration_s=10), 5)
    slow = simulate(scenario(duration_s=10, camera__fps=6), 5)
    every_fifth = base.perfect.keeping_frames(base.perfect.frames.index % 5 == 0)
    np.testing.assert_allclose(slow.perfect.xyxy_px, every_fifth.xyxy_px, atol=1e-6)

    turned = {"camera__flow_deg": 0, "camera__width_px": 540, "camera__height_px": 960}
    sideways = simulate(scenario(duration_s=10, **turned), 5)
    np.testing.assert_allclose(past_line_lengths(sideways), past_line_lengths(base), atol=1e-6)
    assert sideways.truth.forward == base.truth.forward > 10


def test_dropped_frames_leave_gaps_in_the_frame_numbers():
    frames = simulate(scenario(duration_s=20, camera__drops_per_min=30), 0).observed.frames
    assert 5 <= np.count_nonzero(np.diff(frames.index) > 2) <= 15
    np.testing.assert_array_equal(frames.time_s, frames.index / 30)


@pytest.mark.parametrize("pigs_in_view", [3, 15, 35, 55])
def test_density_follows_its_setting(pigs_in_view):
    sizes = simulate(
        scenario(duration_s=120, herd__pigs_in_view=pigs_in_view), 2
    ).perfect.frames.sizes
    assert sizes[600:].mean() == pytest.approx(pigs_in_view, rel=0.12)


def test_size_follows_weight():
    clip = simulate(scripted(ScriptedPig(1, weight_kg=7.5), ScriptedPig(2, 5, weight_kg=110)), 0)
    widths_m = np.unique(clip.scenery.herd.poses["width_m"])
    assert widths_m == pytest.approx(0.064 * np.array([7.5, 110]) ** 0.33)


def test_random_pigs_swerve_and_change_pace():
    clip = simulate(scenario(duration_s=20), 0)
    across_m = clip.bodies.centre_px[:, 0] / clip.scenery.px_per_m
    assert np.median([np.ptp(across_m[rows]) for rows in rows_by_pig(clip).values()]) > 0.1
    slow, fast = np.quantile(speeds_m_s(clip), [0.05, 0.95])
    assert slow < 0.2 < 0.9 < fast


@pytest.mark.parametrize(
    ("settings", "forward", "backward", "optional"),
    [
        ({}, 1, 0, 0),
        ({"direction": "backward"}, 0, 1, 0),
        ({"start_m": 0.6}, 0, 0, 0),
        ({"start_m": 0.0}, 0, 0, 1),
        ({"actions": (Walk(0.6), Walk(-0.6), Turn())}, 2, 1, 0),
        ({"actions": (Walk(0.6), Turn())}, 1, 1, 0),
        ({"actions": (Walk(0.5), Back(1.0))}, 2, 1, 0),
        ({"actions": (Walk(-0.4), Wait(1), Turn())}, 0, 0, 0),
        ({"actions": (Walk(0), Oscillate(0.015, 4))}, 1, 0, 0),
        ({"actions": (Walk(0), Oscillate(0.12, 4))}, 1, 0, 8),
        ({"speed_m_s": 4}, 1, 0, 0),
    ],
)
def test_a_scripted_pig_does_as_it_is_told(settings, forward, backward, optional):
    truth = simulate(scripted(ScriptedPig(7, **settings), behaviour__wander=0), 0).truth
    assert (truth.forward, truth.backward, truth.optional) == (forward, backward, optional)


def test_a_waiting_pig_stands_where_it_was_sent():
    clip = simulate(scripted(ScriptedPig(1, actions=(Walk(0, across=0.8), Wait(5)))), 0)
    is_on_line = abs(past_line_lengths(clip)) < 0.15
    assert 5 < is_on_line.sum() / 30 < 6.5
    assert (clip.bodies.centre_px[is_on_line, 0] < 960 - 60).all()


def test_a_pig_backs_out_of_a_corridor_too_narrow_to_turn_in():
    pig = ScriptedPig(1, weight_kg=110, actions=(Walk(0.9), Turn()))
    clip = simulate(scripted(pig, corridor__width_m=0.5), 0)
    assert (clip.truth.forward, clip.truth.backward) == (1, 1)
    assert (clip.bodies.heading @ clip.gate.normal > 0.9).all()


def test_a_pass_beyond_a_short_lines_end_is_no_crossing():
    pigs = ScriptedPig(1, across=0.9), ScriptedPig(2)
    assert list(simulate(scripted(*pigs, gate__length_m=0.6), 0).truth.pig_id) == [2]


def test_pigs_placed_on_top_of_one_another_are_solid_from_the_first_frame():
    herd = walked(
        scripted(*(ScriptedPig(n, start_m=-0.5) for n in (1, 2, 3)), behaviour__flex=0), 0
    )
    depth, is_climbing = overlaps(herd)
    assert depth[~is_climbing].max(initial=0) < Herd().softness + MOST_SQUEEZE


def test_removing_a_pig_leaves_a_distant_one_and_its_detections_alone():
    first, second = ScriptedPig(3), ScriptedPig(9, enter_s=6)
    both, alone = simulate(scripted(first, second), 4), simulate(scripted(second), 4)
    np.testing.assert_array_equal(
        both.observed.xyxy_px[both.observed_pig == 9],
        alone.observed.xyxy_px[alone.observed_pig == 9],
    )


def test_a_wave_sends_the_herd_back_together():
    calm = scenario(duration_s=14, behaviour__turn_back_share=0, herd__pigs_in_view=15)
    truth = simulate(with_settings(calm, {"behaviour.waves": [{"at_s": 8, "share": 1}]}), 0).truth
    assert simulate(calm, 0).truth.backward == 0
    assert truth.backward >= 3


def test_nobody_passes_a_holdup_until_it_ends():
    holdup = {"at_s": 0, "for_s": 10, "at_m": -0.6}
    truth = simulate(scenario(herd__pigs=8, behaviour__holdups=[holdup]), 0).truth
    assert truth.forward >= 8
    assert truth.time_s.min() > 10


def test_the_handler_stays_behind_the_pigs_and_drives_them_all_out():
    idler = ScriptedPig(1, actions=(Walk(-0.5), Wait(100)))
    deserter = ScriptedPig(2, across=0.6, actions=(Walk(0.8), Turn()))
    assert simulate(scripted(idler, deserter), 0).truth.forward == 1
    clip = simulate(scripted(idler, deserter, handler={}), 0)
    assert clip.truth.forward - clip.truth.backward == 2
    assert clip.perfect.frames.time_s[-1] < 20
    board_px = clip.scenery.board_px[clip.bodies.frames.position_of_rows(), 0, 1]
    assert (board_px <= clip.perfect.xyxy_px[:, 1]).all()
    assert board_px.max() > clip.gate.start_px[1]


def test_the_handler_drives_a_group_out_and_walks_back_before_the_next_comes():
    driven = {"herd__pigs": 20, "handler": {"group_pigs": 8}, "behaviour__turn_back_share": 0}
    clip = simulate(scenario(duration_s=200, ends_when_empty=True, **driven), 0)
    time_s, frames = np.sort(clip.truth.time_s[clip.truth.kind == REQUIRED]), clip.perfect.frames
    assert clip.truth.forward - clip.truth.backward == len(time_s) == 20
    assert sorted(np.argsort(np.diff(time_s))[-2:]) == [7, 15]
    is_returning = np.diff(clip.scenery.board_px[:, 0, 1]) < -1
    assert frames.sizes[1:][is_returning].sum() < 0.02 * len(clip.perfect)
    assert is_returning.sum() > 2 * 30


def test_a_corridor_with_no_pigs_gives_an_empty_clip():
    for extra in ({}, {"faults": {"swaps": 1}}, {"handler": {}}):
        clip = simulate(scenario(herd__pigs=0, duration_s=1, **extra), 0, appearance=True)
        assert (len(clip.perfect), len(clip.truth), len(clip.observed.frames)) == (0, 0, 30)
