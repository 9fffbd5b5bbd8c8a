import numpy as np
import pytest
from msgspec.structs import replace

from pigsim.counting.gate import Gate
from pigsim.counting.tables import NO_ID, Frames, Tracks
from pigsim.sim.catalogue import load_scenario, load_scenarios
from pigsim.sim.detector_model import detect
from pigsim.sim.detector_settings import DetectorModel
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate

GATE = Gate.across((1920, 1080), 30)
FLAWLESS = DetectorModel(
    miss_share=0, weak_share=0, drift=0, merge_share=0, double_share=0, phantoms_in_view=0
)
ALONE = [[500, 400, 550, 570]]
SIDE_BY_SIDE = [*ALONE, [530, 420, 580, 590]]


def standing(boxes, fps=30, seconds=1000, sway_px=0):
    frames = Frames.steady(fps, [len(boxes)] * (fps * seconds))
    xyxy_px = np.tile(np.array(boxes, float), (len(frames), 1))
    xyxy_px[:, 1::2] += sway_px * (frames.position_of_rows() % 2)[:, None]
    ids = np.tile(np.arange(len(boxes)) + 10**15, len(frames))
    return Tracks(frames, xyxy_px, np.ones(len(ids)), ids)


def detected(tracks, **errors):
    return detect(tracks, GATE, replace(FLAWLESS, **errors), 0).detections


def missed_share(tracks, **errors):
    return 1 - len(detected(tracks, miss_share=0.1, **errors)) / len(tracks)


def test_defaults_have_the_first_papers_precision_recall_and_map():
    metrics = pytest.importorskip("pigsim.detector.evaluation.metrics")
    pictures = []
    for clip in (
        simulate(scenario, seed) for scenario in load_scenarios("paper") for seed in range(5)
    ):
        found, true = clip.observed, clip.perfect
        for frame in range(0, len(true.frames), 37):
            rows = slice(*found.frames.first_row[frame : frame + 2])
            true_rows = slice(*true.frames.first_row[frame : frame + 2])
            pictures.append(
                metrics.match(found.xyxy_px[rows], found.score[rows], true.xyxy_px[true_rows])
            )
    accuracy = metrics.accuracy(pictures)
    recalls = np.linspace(0, 1, len(accuracy.precision_by_recall))
    assert recalls[accuracy.precision_by_recall >= 0.970].max() == pytest.approx(0.943, abs=0.006)
    assert (accuracy.precision, accuracy.recall) == pytest.approx((0.970, 0.943), abs=0.012)
    assert accuracy.map50_95 == pytest.approx(0.820, abs=0.01)


def test_a_flawless_detector_gives_the_true_boxes():
    clip = simulate(Scenario(duration_s=10, detector=FLAWLESS), 0)
    np.testing.assert_array_equal(clip.observed.xyxy_px, clip.perfect.xyxy_px)
    np.testing.assert_array_equal(clip.observed_pig, clip.perfect.track_id)


def test_misses_are_worse_in_crowds_at_speed_and_at_the_edge():
    alone = missed_share(standing(ALONE))
    assert missed_share(standing(SIDE_BY_SIDE)) > 3 * alone > 0
    assert missed_share(standing(ALONE, sway_px=25)) > 3 * alone
    assert missed_share(standing([[500, 0, 550, 90]])) > 3 * alone
    assert missed_share(standing(SIDE_BY_SIDE), crowd_effect=0) < 1.5 * alone


def test_a_pig_under_another_is_missed_more_than_the_one_on_top():
    tracks = standing(SIDE_BY_SIDE)
    lift = np.tile([0.0, 1.0], len(tracks.frames))
    pig_id = detect(tracks, GATE, replace(FLAWLESS, miss_share=0.1), 0, lift).pig_id
    below, on_top = len(tracks.frames) - np.unique(pig_id, return_counts=True)[1]
    assert below > 4 * on_top


@pytest.mark.parametrize("fps", [3, 30])
@pytest.mark.parametrize("boxes", [ALONE, SIDE_BY_SIDE])
def test_bursts_of_misses_ignore_the_crowd_and_the_frame_rate(fps, boxes):
    assert missed_share(standing(boxes, fps), misses="bursts") == pytest.approx(0.1, abs=0.02)


def test_misses_last_for_their_spell():
    sizes = detected(standing(ALONE), miss_share=0.1, miss_s=0.3, misses="bursts").frames.sizes
    changes = np.flatnonzero(np.diff(np.r_[1, sizes, 1]))
    assert np.mean(changes[1::2] - changes[::2]) / 30 == pytest.approx(0.35, rel=0.25)


def test_drift_lasts_over_frames_and_may_have_heavy_tails():
    def errors_px(**form):
        return detected(standing(ALONE), drift=0.03, **form).xyxy_px[:, 1] - 400

    gaussian, heavy = errors_px(), errors_px(drifts="heavy-tailed")
    assert np.corrcoef(gaussian[1:], gaussian[:-1])[0, 1] > 0.75
    assert heavy.std() == pytest.approx(gaussian.std(), rel=0.15)
    assert abs(gaussian).max() < 4.6 * gaussian.std() < 0.7 * abs(heavy).max()


@pytest.mark.parametrize(
    ("form", "box"), [("union", [500, 400, 580, 590]), ("suppression", ALONE[0])]
)
def test_two_pigs_that_touch_may_share_a_box(form, box):
    found = detected(standing(SIDE_BY_SIDE), merge_share=0.1, merges=form)
    merged = found.keeping_frames(found.frames.sizes == 1)
    assert 0.07 < len(merged) / len(found.frames) < 0.2
    assert (merged.xyxy_px == box).all()
    assert (
        detected(standing([*ALONE, [600, 400, 650, 570]]), merge_share=1).frames.sizes == 2
    ).all()


def test_a_doubled_box_is_on_one_end_of_its_pig_and_scores_less():
    found = detected(standing(ALONE), double_share=0.5)
    doubled = found.keeping_frames(found.frames.sizes == 2)
    assert len(doubled) > 1000
    assert (np.ptp(doubled.xyxy_px[1::2, 1::2], axis=1) < 0.75 * 170).all()
    assert (doubled.score[1::2] <= doubled.score[::2]).all()


@pytest.mark.parametrize(("form", "fewest", "most"), [("static", 2, 40), ("wandering", 100, 9999)])
def test_phantoms_come_at_their_rate_in_few_places_or_many(form, fewest, most):
    tracks = standing(ALONE)
    found = detect(tracks, GATE, replace(FLAWLESS, phantoms_in_view=0.5, phantoms=form), 0)
    boxes = found.detections.xyxy_px[found.pig_id == NO_ID]
    assert len(boxes) / len(tracks) == pytest.approx(0.5, rel=0.15)
    assert fewest <= len(np.unique((boxes[:, :2] + boxes[:, 2:]) // 30, axis=0)) <= most


def test_score_laws_and_weak_spells():
    tracks = standing(SIDE_BY_SIDE)
    calibrated, sure, noisy = (
        detected(tracks, scores=law).score for law in ("calibrated", "overconfident", "noisy")
    )
    assert sure.mean() > calibrated.mean() > noisy.mean()
    assert sure.std() < calibrated.std() < noisy.std()
    assert calibrated.min() > 0.6
    assert np.mean(detected(tracks, weak_share=0.2).score < 0.5) > 0.05


def test_detector_settings_leave_the_herd_alone():
    base = Scenario(duration_s=5)
    first, second = simulate(base, 0), simulate(with_settings(base, {"detector.drift": 0.1}), 0)
    np.testing.assert_array_equal(first.perfect.xyxy_px, second.perfect.xyxy_px)
    assert first.input_hash() != second.input_hash()


def recognised_share(name, quality):
    """How often the most alike of a frame's detections, half a second on, is the same pig."""
    settings = {"duration_s": 30, "detector.appearance_quality": quality}
    clip = simulate(with_settings(load_scenario(name), settings), 0, appearance=True)
    first_row, vectors, pig = (
        clip.observed.frames.first_row,
        clip.observed.appearance,
        clip.observed_pig,
    )
    hits = []
    for frame in range(60, len(first_row) - 16, 5):
        later = np.arange(first_row[frame + 15], first_row[frame + 16])
        for row in range(first_row[frame], first_row[frame + 1]):
            if pig[row] != NO_ID and pig[row] in pig[later]:
                hits.append(pig[later[(vectors[later] @ vectors[row]).argmax()]] == pig[row])
    return np.mean(hits)


def test_appearance_tells_pigs_apart_by_its_quality_and_less_in_a_crowd():
    poor, usual, perfect = (recognised_share("hard/reversal", quality) for quality in (0, 0.5, 1))
    assert poor + 0.2 < usual < 0.99 < perfect
    assert recognised_share("hard/jam", 0.5) < usual - 0.1


def test_appearance_is_made_only_when_asked_for_and_changes_nothing_else():
    plain, described = (simulate(Scenario(duration_s=5), 0, appearance=on) for on in (False, True))
    assert plain.input_hash() == described.input_hash()
    assert plain.observed.appearance.shape[1] == 0
    assert np.linalg.norm(described.observed.appearance, axis=1) == pytest.approx(1, abs=1e-5)
