import subprocess
import sys
from dataclasses import replace

import av
import cv2
import numpy as np
import pytest

from pigsim.api.write_video import write_video
from pigsim.counting.errors import InputError
from pigsim.sim.render.corridor import Renderer
from pigsim.sim.render.cutouts import RealPictures
from pigsim.sim.render.look import choose_look
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate

PLAIN = {
    "light": "day",
    "breed": "white",
    **dict.fromkeys(("dirt", "marks", "shadows", "haze", "noise", "exposure_s", "rails"), 0),
}
BLACK_FLOOR = RealPictures(backgrounds=(np.zeros((9, 16, 3), np.uint8),))


def clip_of(seed=0, **settings):
    small = {"duration_s": 4, "camera.width_px": 480, "camera.height_px": 270, "camera.fps": 10}
    changes = {key.replace("__", "."): value for key, value in settings.items()}
    return simulate(with_settings(Scenario(), small | changes), seed)


def lone_pig(flow_deg, seed=0, **settings):
    pig = {"id": 1, "weight_kg": 40, "speed_m_s": 1.5}
    return clip_of(seed, pigs=[pig], camera__flow_deg=flow_deg, **settings)


def middle_of(clip):
    """The position of the frame in which the one pig is nearest the picture's centre."""
    row = np.abs(clip.bodies.centre_px - (240, 135)).sum(1).argmin()
    return int(clip.bodies.frames.position_of_rows()[row])


def on_black(clip, position, **look):
    renderer = Renderer(clip, look=choose_look(0, PLAIN | look), photos=BLACK_FLOOR)
    return renderer.frame(position)


def overlap(first, second):
    shared = np.prod(np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2]))
    return shared / (np.prod(first[2:] - first[:2]) + np.prod(second[2:] - second[:2]) - shared)


def drawn_box(is_drawn):
    left, top, width, height = cv2.boundingRect(is_drawn.astype(np.uint8))
    return np.array([left, top, left + width, top + height])


@pytest.mark.parametrize(
    "camera",
    [
        {},
        {"camera__tilt_deg": 45},
        {"camera__side_tilt_deg": -40, "corridor__wall_height_m": 0.2},
        {"camera__distortion": 1, "camera__height_m": 2, "camera__sway_m": 0.3},
    ],
)
@pytest.mark.parametrize("flow_deg", [0, 45, 90, 200])
def test_a_drawn_pig_fills_its_true_box(flow_deg, camera):
    clip = lone_pig(flow_deg, gate__position=0.5, **camera)
    renderer = Renderer(clip, look=choose_look(0, PLAIN), photos=BLACK_FLOOR)
    rows = np.flatnonzero(clip.visibility.in_frame > 0.6)[::3]
    assert len(rows) > 2
    for row, position in zip(rows, clip.perfect.frames.position_of_rows()[rows], strict=True):
        drawn = drawn_box(renderer.frame(position).max(2) > 25)
        assert overlap(drawn, clip.perfect.xyxy_px[row]) > 0.75


def test_a_wall_hides_as_much_of_a_drawn_pig_as_its_label_says():
    def drawn(wall_height_m):
        beside = {"camera__side_tilt_deg": 45, "corridor__wall_height_m": wall_height_m}
        clip = lone_pig(0, behaviour__wander=0, **beside)
        position = middle_of(clip)
        return on_black(clip, position).max(2) > 25, clip, position

    whole, _, _ = drawn(0)
    part, clip, position = drawn(1.0)
    (hidden,) = clip.visibility.hidden[clip.perfect.frames.position_of_rows() == position]
    assert 0.2 < hidden < 0.8
    assert 1 - part.sum() / whole.sum() == pytest.approx(hidden, abs=0.15)
    assert overlap(drawn_box(part), clip.visible.between(position, position + 1).xyxy_px[0]) > 0.7


def test_the_narrow_head_leads():
    clip = lone_pig(0)
    girth = (on_black(clip, middle_of(clip)).max(2) > 25).sum(0)
    girth = girth[girth > 0]
    # Ears are as wide as hams, so the middle of the bulk is what tells the ends apart.
    assert np.average(np.linspace(-1, 1, len(girth)), weights=girth) < -0.01


def test_a_long_exposure_smears_a_pig_along_its_path():
    clip = lone_pig(0, behaviour__wander=0, behaviour__flex=0)
    sharp, smeared = (on_black(clip, middle_of(clip), exposure_s=s).max(2) > 8 for s in (0, 0.08))
    assert smeared.any(0).sum() > sharp.any(0).sum() + 5
    assert smeared.any(1).sum() <= sharp.any(1).sum()


def test_a_frame_does_not_depend_on_those_drawn_before_it():
    clip = clip_of()
    in_order = list(Renderer(clip))
    assert len(in_order) == len(clip.perfect.frames)
    assert np.array_equal(Renderer(clip).frame(30), in_order[30])
    assert not np.array_equal(Renderer(clip, seed=1).frame(30), in_order[30])


@pytest.mark.parametrize("floor", ["slats", "concrete", "straw", "mesh", "tiles", "mat"])
def test_a_larger_picture_shows_the_same_scene(floor):
    clip = clip_of()
    look = choose_look(0, {"floor": floor, "noise": 0, "light": "day", "haze": 0})

    def thumbnail(**options):
        frame = Renderer(clip, look=look, **options).frame(30)
        return cv2.resize(frame, (96, 54), interpolation=cv2.INTER_AREA).astype(int)

    small = thumbnail()
    other_scene = np.abs(thumbnail(seed=1) - small).mean()
    assert np.abs(thumbnail(size=(960, 540)) - small).mean() < other_scene / 3


def test_each_setting_changes_the_picture_as_it_says():
    clip = clip_of()

    def frame(**look):
        return Renderer(clip, look=choose_look(0, PLAIN | look)).frame(30).astype(float)

    plain = frame()
    assert np.ptp(frame(light="infrared"), axis=2).max() <= 2 < np.ptp(plain, axis=2).max()
    assert frame(light="dim").mean() < 0.6 * plain.mean()
    assert frame(haze=1).std() < 0.6 * plain.std()
    assert frame(breed="black").mean() < plain.mean()
    assert (frame(shadows=1) <= plain).all()
    assert 2 < (frame(noise=1) - plain).std() < 10
    for name in ("shadows", "dirt", "marks", "rails"):
        assert np.abs(frame(**{name: 1}) - plain).max() > 15, name


def test_the_handler_is_drawn_where_the_simulator_puts_them():
    clip = clip_of(duration_s=10, handler={}, herd__pigs=2)
    middle_px = clip.scenery.handler_xyxy_px.reshape(-1, 2, 2).mean(1)
    position = int(np.nanargmin(np.abs(middle_px[:, 1] - 135)))
    x, y = middle_px[position].astype(int)
    assert on_black(clip, position)[y - 10 : y + 10, x - 10 : x + 10].any(2).mean() > 0.9


def test_a_video_has_the_frames_times_and_colours_of_its_clip(tmp_path):
    clip = clip_of(camera__drops_per_min=60)
    index = clip.perfect.frames.index
    assert len(index) < index[-1] + 1
    look = choose_look(0, PLAIN | {"light": "warm"})
    write_video(clip, tmp_path / "clip.mp4", look=look)
    with av.open(tmp_path / "clip.mp4") as video:
        frames = list(video.decode())
    assert [frame.time for frame in frames] == pytest.approx(clip.perfect.frames.time_s, abs=1e-3)
    error = frames[20].to_ndarray(format="bgr24") - Renderer(clip, look=look).frame(20).astype(int)
    assert np.abs(error).mean() < 5


@pytest.mark.parametrize(
    ("size", "message"),
    [((480, 480), "Use 480x270"), ((16000, 9000), "16 to 8192"), ((400, 225), "even")],
)
def test_an_impossible_size_is_refused_and_leaves_no_file(tmp_path, size, message):
    with pytest.raises(InputError, match=message):
        write_video(clip_of(), tmp_path / "clip.mp4", size=size)
    assert not list(tmp_path.iterdir())


def test_a_recording_cannot_be_rendered():
    with pytest.raises(InputError, match="only a scenario"):
        Renderer(replace(clip_of(), bodies=None))


def test_a_look_keeps_its_other_draws_and_refuses_unknown_settings():
    chosen, changed = choose_look(3), choose_look(3, {"rails": "7"})
    assert (changed.rails, changed.floor, changed.dirt) == (7, chosen.floor, chosen.dirt)
    with pytest.raises(InputError, match="Did you mean 'floor'"):
        choose_look(3, {"flor": "straw"})
    with pytest.raises(InputError, match="one of: day, dim, infrared, warm"):
        choose_look(3, {"light": "moon"})


def test_choosing_a_look_imports_no_video_library():
    code = (
        "import sys, pigsim.sim.render.look; sys.exit('cv2' in sys.modules or 'av' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
