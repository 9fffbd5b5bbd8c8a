"""What the pictures say against a count. Boxes are given, so no test leans on a network."""

import cv2
import numpy as np
import pytest
from square_videos import write_video

import pigsim
from pigsim.counting.gap import merged
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Detections, Frames
from pigsim.edge.health.backdrop import Backdrop
from pigsim.edge.health.camera_health import CameraHealth
from pigsim.edge.health.glimpse import Glimpse
from pigsim.edge.motion import Activity
from pigsim.edge.outputs.video_writer import video_writer
from pigsim.edge.picture import Picture

SIZE, FPS, LINE = (384, 216), 12, (192, 216, 192, 0)
PIG = np.array((27, 9))  # half its length and width


def blotches(seed, blotch_px, spread):
    coarse = np.random.default_rng(seed).normal(0, spread, (216 // blotch_px, 384 // blotch_px))
    return cv2.resize(coarse, SIZE, interpolation=cv2.INTER_CUBIC).astype(np.float32)


FLOOR = 90 + blotches(0, 8, 9)
FLOOR[:30] *= 0.6
FLOOR[-30:] *= 1.4
GRAIN = np.random.default_rng(1).normal(0, 4, (7, 216, 384)).astype(np.float32)
CLOTH = 120 + blotches(2, 6, 25)


def herd(time_s):
    """The centres of pigs that walk to the right in four lanes, a new one every 0.7 s."""
    return [(90 * (time_s - 0.7 * pig) - 30, 60 + 32 * (pig % 4)) for pig in range(60)]


def nobody(time_s):
    return []


def held_up(time_s):
    """They slow to a stop, stand for 8 s and go on."""
    return herd(np.interp(time_s, (0, 3, 3.5, 4, 12, 13, 20), (0, 3, 3.2, 3.25, 3.25, 3.7, 10.7)))


def drawn(centres, half=PIG, floor=FLOOR):
    picture = floor.copy()
    for x, y in centres:
        cv2.ellipse(picture, (round(x), y), half.tolist(), 0, 0, 360, 190, -1)
        cv2.circle(picture, (round(x), y), int(half[1]) // 2, 140, -1)
    return picture


def film(change=None, during=(3, 6), pigs=herd, *, hides=True, noise=1, seconds=9):
    """Each time, picture and list of pigs found. No pig is found in a change that `hides`."""
    for number in range(seconds * FPS):
        time_s = number / FPS
        centres = [(x, y) for x, y in pigs(time_s) if -PIG[0] < x - 8 and x + 8 < 384 + PIG[0]]
        picture = drawn(centres)
        if change and during[0] <= time_s < during[1]:
            picture, centres = change(picture, time_s), [] if hides else centres
        yield time_s, picture + noise * GRAIN[number % len(GRAIN)], centres


def as_image(picture):
    return cv2.cvtColor(np.clip(picture, 0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR)


def reports(frames, line=LINE, still=Activity.STILL):
    """Each gap, with the time at which it was given."""
    health, given = CameraHealth(Gate.across(SIZE, FPS, line), SIZE), []
    before = None
    for time_s, picture, centres in frames:
        activity = still if np.array_equal(picture, before) else Activity.MOVING
        before = picture
        boxes = np.clip(
            [[*(c - PIG), *(c + PIG)] for c in centres] or np.empty((0, 4)), 0, SIZE * 2
        )
        found = Detections(Frames.steady(FPS, [len(boxes)]), boxes, np.full(len(boxes), 0.9))
        gaps = health.gaps_at(Picture(0, time_s, as_image(picture)), found, activity)
        given += [(time_s, gap) for gap in gaps]
    return given + [(np.inf, gap) for gap in health.last_gaps()]


def gaps_in(frames, line=LINE):
    return merged(gap for _, gap in reports(frames, line))


def shifted(picture, x, y=0):
    matrix = np.float32([[1, 0, x], [0, 1, y]])
    return cv2.warpAffine(picture, matrix, SIZE, borderMode=cv2.BORDER_REFLECT)


def over_the_line(cover):
    return lambda picture, _: np.where(abs(np.arange(384) - 192) < 40, cover, picture)


BLINDINGS = {
    "black": (lambda picture, _: 0 * picture + 6, "dark"),
    "dark": (lambda picture, _: 0.05 * picture, "dark"),
    "white": (lambda picture, _: 4 * picture, "glare"),
    "sun on the line": (over_the_line(300), "glare"),
    "fog": (lambda picture, _: 0.1 * picture + 160, "fogged"),
    "a grey cover": (lambda picture, _: 0 * picture + 70, "covered"),
    "a cloth": (lambda *_: CLOTH, "covered"),
}


@pytest.mark.parametrize("name", BLINDINGS)
@pytest.mark.parametrize("during", [(3, 6), (0, 9), (0, 3), (7, 9)])
def test_a_blind_camera_is_a_gap_for_as_long_as_it_is_blind(name, during):
    change, cause = BLINDINGS[name]
    (gap,) = gaps_in(film(change, during))
    assert cause in gap.reason
    assert gap.start_s == pytest.approx(during[0], abs=0.3)
    # A view that replaces an unproven one is trusted only once pigs have walked in it.
    assert during[1] - 0.3 <= gap.end_s <= during[1] + (2.5 if during[0] == 0 else 0.3)


def test_a_gap_is_given_when_it_starts_and_once_a_second_while_it_lasts():
    given_s = [at_s for at_s, _ in reports(film(BLINDINGS["black"][0], (2, 8)))]
    assert given_s[0] < 2.5
    assert np.diff(given_s).max() < 1.3
    assert len(given_s) <= 8


def test_a_cover_over_an_idle_corridor_is_a_gap_that_ends():
    (gap,) = gaps_in(film(lambda *_: CLOTH, pigs=nobody))
    assert gap.end_s == pytest.approx(6, abs=0.3)


@pytest.mark.parametrize("change", [BLINDINGS["black"][0], BLINDINGS["fog"][0], over_the_line(40)])
@pytest.mark.parametrize("during", [(3.7, 4.6), (3.7, 9)])
def test_a_still_corridor_is_seldom_looked_at_and_its_gaps_are_still_timed(
    change, during, monkeypatch
):
    looks, of = [], Glimpse.of
    monkeypatch.setattr(
        Glimpse, "of", lambda time_s, *rest: looks.append(time_s) or of(time_s, *rest)
    )
    (gap,) = gaps_in(film(change, during, pigs=nobody, noise=0))
    assert gap[:2] == pytest.approx(during, abs=0.3)
    assert sum(time_s < 3.5 for time_s in looks) == 4


@pytest.mark.parametrize(("pigs", "looks"), [(nobody, 1), (lambda _: [(100, 100)], 18)])
def test_a_frame_that_the_detector_skipped_is_scaled_only_if_it_holds_a_pig(
    pigs, looks, monkeypatch
):
    scaled, scale = [], Picture.scaled
    monkeypatch.setattr(Picture, "scaled", lambda *given: scaled.append(1) or scale(*given))
    reports(film(pigs=pigs, noise=0, seconds=3), still=Activity.SKIPPED)
    assert len(scaled) == looks


def test_mud_that_lands_on_the_line_is_a_gap_while_it_stays():
    (gap,) = gaps_in(film(over_the_line(40), (3, 9), lambda time_s: herd(time_s)[:1], hides=False))
    assert "hides the line" in gap.reason
    assert gap[:2] == pytest.approx((3, 9), abs=0.3)


@pytest.mark.parametrize(
    "offset",
    [lambda _: (25, -10), lambda time_s: (14 * np.sin(7 * time_s), 0)],
    ids=["knock", "sway"],
)
def test_a_camera_that_moves_is_a_gap(offset):
    (gap,) = gaps_in(film(lambda p, time_s: shifted(p, *offset(time_s)), (3, 9), nobody))
    assert "moved" in gap.reason
    assert gap.start_s == pytest.approx(3, abs=0.4)


def test_a_knocked_camera_is_trusted_again_in_its_new_place():
    (gap,) = gaps_in(film(lambda picture, _: shifted(picture, 25), (3, 9), nobody))
    assert gap.end_s < 5.5


def frozen(during, *, clock, seconds=9):
    held = next(frame for frame in film() if frame[0] >= max(during[0], 3))
    for time_s, picture, centres in film(seconds=seconds):
        if during[0] <= time_s < during[1]:
            picture, centres = held[1].copy(), held[2]
        if clock:
            picture = picture.astype(np.uint8)
            cv2.putText(picture, f"12:00:{time_s:05.2f}", (5, 66), 0, 0.5, 255, 2)
        yield time_s, picture, centres


@pytest.mark.parametrize("clock", [False, True])
@pytest.mark.parametrize("during", [(3, 4.2), (3, 6), (0, 9), (6, 9)])
def test_a_frozen_picture_is_a_gap(during, clock):
    (gap,) = gaps_in(frozen(during, clock=clock))
    assert "frozen" in gap.reason
    assert gap[:2] == pytest.approx(during, abs=0.35)


def test_a_freeze_that_ends_with_other_pigs_in_the_same_places_is_a_gap():
    """Four pigs pass every 2.8 s, so no jump shows."""
    (gap,) = gaps_in(frozen((5, 7.8), clock=False))
    assert "frozen" in gap.reason


@pytest.mark.parametrize(("pigs", "gaps"), [(1, 0), (2, 1)])
def test_two_pigs_that_stop_dead_are_a_freeze_even_under_noise_and_one_is_not(pigs, gaps):
    found = gaps_in(film(pigs=lambda time_s: herd(min(time_s, 3))[:pigs]))
    assert ["frozen" in gap.reason for gap in found] == [True] * gaps


def test_a_picture_that_stays_frozen_is_reported_before_the_end():
    assert reports(frozen((3, 14), clock=True, seconds=14))[0][0] < 10


@pytest.mark.parametrize(("half", "cause"), [(PIG, "no box"), (np.array((5, 2)), "too small")])
def test_pigs_that_get_no_box_are_a_gap(half, cause):
    frames = film(lambda _, time_s: drawn(herd(time_s)[::2], half), (0, 9))
    assert any(cause in gap.reason for gap in gaps_in(frames))


def test_a_tiny_pig_that_is_hidden_as_it_crosses_is_a_gap():
    def faint(_, time_s):
        return drawn([] if 3.9 < time_s < 4.3 else [(192 + 20 * (time_s - 4.1), 108)], PIG // 4)

    assert any("too small" in gap.reason for gap in gaps_in(film(faint, (0, 9))))


def test_two_pigs_with_no_box_are_a_gap_soon_after_they_pass():
    frames = film(lambda _, time_s: drawn(herd(time_s)[:3:2]), (0, 12), seconds=12)
    ((at_s, gap),) = reports(frames)
    assert "no box" in gap.reason
    assert at_s < gap.end_s + 7


def test_a_detector_that_sees_poorly_is_pointed_to_adapt(cli, model, tmp_path):
    with video_writer(tmp_path / "v.mp4", SIZE, FPS) as add:
        for time_s, picture, _ in film(seconds=6):
            add(as_image(picture), time_s)
    words = "count", tmp_path / "v.mp4", "--model", model, "--line", ",".join(map(str, LINE))
    out = " ".join(cli(*words).out.split())
    assert "sees the pigs poorly" in out
    assert "pigsim adapt VIDEO --out farm.onnx" in out


def test_pigs_beside_the_line_are_a_gap_though_the_detector_never_looks_there():
    frames = film(lambda _, time_s: drawn(herd(time_s)[::2]), (0, 9))
    assert any("beyond the end" in gap.reason for gap in gaps_in(frames, (192, 25, 192, 0)))


def test_pigs_beside_the_line_are_a_gap_though_the_watched_part_is_still(model, tmp_path):
    with video_writer(tmp_path / "beside.mp4", SIZE, FPS) as add:
        for number in range(9 * FPS):
            pigs = [(x, 170) for x, _ in herd(number / FPS)[::3]]
            add(as_image(drawn([(round(3 * x), y) for x, y in pigs])), number / FPS)
    settings = pigsim.VideoSettings(model)
    result = pigsim.count(tmp_path / "beside.mp4", (192, 25, 192, 0), video=settings)
    assert result.video.rested_frames > 8 * FPS
    assert any("beyond the end" in gap.reason for gap in result.gaps)


def handler(picture, time_s):
    """With a board, through the view and back."""
    x = round(np.interp(time_s, (0, 4.5, 9), (-40, 430, -40)))
    cv2.ellipse(picture, (x, 108), (18, 34), 0, 0, 360, 30, -1)
    return cv2.rectangle(picture, (x + 30, 50), (x + 36, 166), 170, -1)


LAMP = 1 + 0.5 * np.exp(-(((np.arange(384) - 150) / 110) ** 2))
SOUND = {
    "a herd": {},
    "idle": {"pigs": nobody},
    "idle with no noise": {"pigs": nobody, "noise": 0},
    "pigs that stand": {"pigs": held_up, "seconds": 15},
    "pigs that stand with no noise": {"pigs": held_up, "seconds": 15, "noise": 0},
    "three frames a second, repeated": {"pigs": lambda time_s: herd(time_s // (1 / 3) / 3)},
    "pigs at a run": {"pigs": lambda time_s: herd(3 * time_s)[::7]},
    "dim": {"change": lambda picture, _: 0.25 * picture, "during": (0, 9), "noise": 0.5},
    "lights off and on": {"change": lambda picture, _: 0.4 * picture},
    "flicker": {"change": lambda picture, time_s: picture * (1 + 0.15 * np.sin(40 * time_s))},
    "a lamp": {"change": lambda picture, _: picture * LAMP},
    "trembling": {"change": lambda picture, time_s: shifted(picture, np.sin(50 * time_s))},
    "one black frame": {"change": lambda picture, _: 0 * picture, "during": (3, 3.05)},
    "a handler alone": {"change": handler, "during": (0, 9), "pigs": nobody},
}


@pytest.mark.parametrize("name", SOUND)
def test_sound_footage_has_no_gap(name):
    assert gaps_in(film(hides=False, **SOUND[name])) == []


def test_a_false_box_that_is_sure_now_and_then_does_not_walk():
    blotches = np.array(((0.1, 0.1, 0.2, 0.2), (0.6, 0.6, 0.7, 0.7)))
    first = Glimpse.of(0.0, as_image(CLOTH), blotches, np.array((0.6, 0.45)), None)
    sure = np.array((0.6, 0.55))
    assert len(Glimpse.of(0.2, as_image(CLOTH), blotches, sure, first).walkers) == 0
    assert len(Glimpse.of(0.2, as_image(CLOTH), blotches + 0.03, sure, first).walkers) == 2


def test_the_backdrop_takes_on_a_lamp_at_once_and_no_handler():
    def glimpse(picture):
        return Glimpse.of(0.0, as_image(picture), np.empty((0, 4)), np.empty(0), None)

    backdrop, lit = Backdrop(glimpse(FLOOR)), glimpse(FLOOR * LAMP)
    backdrop.learn(lit)
    assert np.abs(backdrop.grey - lit.grey).mean() < 2
    for time_s in np.arange(0, 4.5, 1 / 6):
        backdrop.learn(glimpse(handler(FLOOR * LAMP, time_s)))
    assert np.abs(backdrop.grey - lit.grey).max() < 8


@pytest.mark.parametrize("options", [{}, {"crop": False, "rest": False}, {"threads": 3}])
def test_a_count_and_its_saved_boxes_name_the_cause(model, tmp_path, options):
    with video_writer(tmp_path / "v.mp4", SIZE, FPS) as add:
        for time_s, picture, _ in film(lambda *_: CLOTH, (1, 2), nobody, seconds=3):
            add(as_image(picture), time_s)
    video = pigsim.VideoSettings(model, **options)
    result = pigsim.count(tmp_path / "v.mp4", LINE, video=video)
    (gap,) = result.gaps
    assert result.uncertain
    assert "covered" in gap.reason
    pigsim.detect(tmp_path / "v.mp4", tmp_path / "boxes", video, line=LINE)
    assert [saved.as_json() for saved in pigsim.count(tmp_path / "boxes").gaps] == [gap.as_json()]


def test_a_video_with_no_line_whose_pigs_go_sideways_is_refused(settings, tmp_path):
    upright = write_video(tmp_path / "upright.mp4")
    capture = cv2.VideoCapture(str(upright))
    with video_writer(tmp_path / "sideways.mp4", (192, 320), 30) as add:
        for number, (_, image) in enumerate(capture.read() for _ in range(120)):
            add(cv2.transpose(image), number / 30)
    with pytest.raises(pigsim.InputError, match="--line 96,320,96,0"):
        pigsim.count(tmp_path / "sideways.mp4", video=settings)
