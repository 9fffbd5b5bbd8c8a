import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pigsim.counting.errors import InputError
from pigsim.sim.camera_settings import Camera
from pigsim.sim.installing import mount_in
from pigsim.sim.mounting import hang
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import prepare, simulate
from pigsim.sim.site import site_of
from pigsim.sim.truth import REQUIRED

WIDTH_M = 0.064 * 7.5**0.33


def scenario(**settings):
    changes = {key.replace("__", "."): value for key, value in settings.items()}
    return with_settings(Scenario(), changes)


def walk(across=0.0, **settings):
    pigs = [{"id": 1, "across": across}]
    return simulate(
        scenario(**{"pigs": pigs, "behaviour.wander": 0, "duration_s": 12} | settings), 0
    )


def standing(*places, **settings):
    wait = [{"do": "wait", "for_s": 9}]
    pigs = [
        {"id": number, "start_m": along_m, "across": across, "actions": wait}
        for number, (along_m, across) in enumerate(places, 1)
    ]
    return simulate(scenario(pigs=pigs, duration_s=0.1, camera__fps=10, **settings), 0)


cameras = st.builds(
    Camera,
    view_m=st.floats(2, 6),
    height_m=st.floats(2, 5),
    flow_deg=st.floats(0, 360),
    tilt_deg=st.floats(-40, 40),
    side_tilt_deg=st.floats(-40, 40),
    distortion=st.floats(0, 1),
)


@given(cameras, st.floats(0.3, 0.7))
def test_any_camera_shows_its_view_with_the_line_at_its_position(camera, position):
    projection = hang(camera, position, WIDTH_M, "test")
    forward = np.array([projection.forward_x, projection.forward_y])
    half_px = (np.array([960, 540]) / np.maximum(abs(forward), 1e-9)).min()
    points_px = np.add((960, 540), np.outer((-1, 2 * position - 1, 1), half_px * forward))
    points_m = projection.in_metres(points_px, projection.level_m)
    assert points_m[2] - points_m[0] == pytest.approx((camera.view_m, 0), abs=1e-6)
    assert points_m[1] == pytest.approx((0, 0), abs=1e-6)
    np.testing.assert_allclose(
        projection.in_pixels(points_m, projection.level_m), points_px, atol=1e-6
    )


def test_a_straight_lens_agrees_with_opencv():
    camera = Camera(height_m=2.5, fov_deg=70, tilt_deg=30, flow_deg=0)
    projection = hang(camera, 0.5, WIDTH_M, "test")
    focal_px, tilt = 960 / np.tan(np.radians(35)), np.radians(30)
    # OpenCV's world has z down. The camera aims at the line, at the level of the bodies.
    rotation = cv2.Rodrigues(np.array([0, -tilt, 0]))[0]
    position_m = np.array([-(2.5 - projection.level_m) * np.tan(tilt), 0, -2.5])
    places_m = np.random.default_rng(0).uniform((-1, -1, 0), (2, 1, 1), (20, 3))
    lens = np.array([[focal_px, 0, 960], [0, focal_px, 540], [0, 0, 1]])
    wanted, _ = cv2.projectPoints(
        places_m * (1, 1, -1), rotation, -rotation @ position_m, lens, None
    )
    found = projection.in_pixels(places_m[:, :2], places_m[:, 2])
    np.testing.assert_allclose(found, wanted[:, 0], atol=1e-6)


def test_any_two_of_height_lens_and_view_give_the_third():
    aslant = {"camera__tilt_deg": 20, "camera__distortion": 0.5}
    whole = mount_in(scenario(camera__height_m=3, camera__fov_deg=100, **aslant))
    assert whole[:2] == (3, 100)
    for known in ({"camera__height_m": 3}, {"camera__fov_deg": 100}):
        found = mount_in(scenario(camera__view_m=whole.view_m, **known, **aslant))
        assert found == pytest.approx(whole, rel=1e-3)
    assert mount_in(scenario(camera__view_m=1.5)).height_m == 2.4
    assert mount_in(scenario(camera__view_m=8)).fov_deg == 90


def test_distortion_bows_the_walls():
    def bow_px(distortion):
        site = site_of(scenario(camera__distortion=distortion))
        wall_px = site.projection.in_pixels(np.array([[0.5, 0.75], [2.0, 0.75]]), 0.0)
        return wall_px[1, 0] - wall_px[0, 0]

    assert bow_px(0) == pytest.approx(0, abs=1e-6)
    assert bow_px(1) > 10


@pytest.mark.parametrize(
    ("camera", "message"),
    [
        ({"height_m": 2.5, "fov_deg": 120, "tilt_deg": 50}, "more than 30 m"),
        ({"height_m": 0.5}, "0.64 m high to clear pigs"),
        ({"height_m": 0.7, "view_m": 20}, "wider than 160"),
        ({"offset_m": 4}, "out of view"),
    ],
)
def test_an_impossible_camera_is_refused(camera, message):
    with pytest.raises(InputError, match=message):
        prepare(scenario(camera=camera))


@pytest.mark.parametrize(
    ("tilt_deg", "least", "most"), [(0, 0.95, 1.05), (40, 0.4, 0.7), (-40, 1.4, 2.5)]
)
def test_a_pig_shrinks_as_it_walks_away_from_a_tilted_camera(tilt_deg, least, most):
    clip = walk(camera__tilt_deg=tilt_deg, camera__view_m=4, gate__position=0.5)
    assert least < clip.bodies.width_px[-1] / clip.bodies.width_px[0] < most
    assert (clip.truth.forward, clip.truth.optional) == (1, 0)


def test_the_nearer_of_two_pigs_hides_the_other_and_only_from_the_side():
    abreast = (0, -0.1), (0, 0.1)
    assert standing(*abreast).visibility.hidden.max() < 0.02
    for side_tilt_deg, far_id in ((55, 2), (-55, 1)):
        clip = standing(*abreast, camera__side_tilt_deg=side_tilt_deg, corridor__wall_height_m=0)
        is_far = clip.perfect.track_id == far_id
        assert clip.visibility.hidden[~is_far] == 0
        assert 0.2 < clip.visibility.hidden[is_far] < 0.7
        assert np.ptp(clip.visible.xyxy_px[is_far, ::2]) < 0.8 * np.ptp(
            clip.perfect.xyxy_px[is_far, ::2]
        )


def test_a_pig_that_climbs_hides_those_under_it():
    jam = {"corridor__funnels": [{"at_m": 0.9, "width_m": 0.35}], "herd__pigs_in_view": 24}
    clip = simulate(scenario(behaviour__climbing=0.5, duration_s=20, **jam), 0)
    hidden, lift = clip.visibility.hidden, clip.bodies.lift
    assert hidden[lift == 1].mean() < 0.6 * hidden[lift == 0].mean()


def test_a_pig_that_a_wall_hides_has_no_box_and_need_not_be_counted():
    beside = {"camera__side_tilt_deg": 45, "detector__phantoms_in_view": 0}
    near, far = walk(-1, **beside), walk(1, **beside)
    assert (len(near.visible), len(near.observed), near.truth.forward) == (0, 0, 0)
    assert near.truth.optional == 1
    assert (len(far.visible), far.truth.forward) == (len(far.perfect), 1)


def test_the_handler_hides_the_last_pig_from_behind_and_not_from_ahead():
    def hidden(tilt_deg):
        driven = {"handler": {"speed_m_s": 2}, "camera.view_m": 4, "gate.position": 0.5}
        return walk(camera__tilt_deg=tilt_deg, **driven).visibility.hidden.mean()

    assert hidden(-40) < 0.02
    assert hidden(40) > 0.3


def test_sway_moves_the_boxes_and_leaves_the_truth():
    lingering = {"duration_s": 15, "behaviour__linger_share": 0.8}
    steady, loose = (simulate(scenario(camera__sway_m=m, **lingering), 0) for m in (0, 0.12))
    np.testing.assert_array_equal(steady.truth.time_s, loose.truth.time_s)
    assert (steady.truth.kind == REQUIRED).any()
    still = {"id": 1, "start_m": 0, "actions": [{"do": "wait", "for_s": 30}]}
    clip = walk(pigs=[still], camera__sway_m=0.12)
    moved_m = np.ptp(clip.perfect.xyxy_px[:, 1]) / clip.scenery.px_per_m
    assert moved_m == pytest.approx(0.24, rel=0.1)
    assert clip.truth.forward + clip.truth.backward == 0
