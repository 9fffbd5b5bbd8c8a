import numpy as np
import pytest
from msgspec.structs import replace

from pigsim.counting.gate import Gate
from pigsim.counting.tables import NO_ID, Frames, Tracks
from pigsim.sim.bodies import Visibility
from pigsim.sim.catalogue import load_scenario, load_scenarios
from pigsim.sim.detector_model import detect
from pigsim.sim.detector_settings import DetectorModel
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate

GATE = Gate.across((1920, 1080), 30)
FLAWLESS = DetectorModel(
    miss_share=0,
    weak_share=0,
    drift=0,
    merge_share=0,
    double_share=0,
    phantoms_in_view=0,
    completion=0,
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
        found, true = clip.observed, clip.visible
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


def test_a_flawless_detector_boxes_what_is_visible():
    clip = simulate(Scenario(duration_s=10, detector=FLAWLESS), 0)
    np.testing.assert_array_equal(clip.observed.xyxy_px, clip.visible.xyxy_px)
    np.testing.assert_array_equal(clip.observed_pig, clip.visible.track_id)


def seen_as(hidden=0.0, in_frame=1.0, shows=ALONE, **errors):
    """The detections of a lone pig, and the share of frames that have none."""
    tracks = standing(ALONE, seconds=400)
    ones = np.ones(len(tracks))
    visibility = Visibility(np.outer(ones, shows), hidden * ones, in_frame * ones)
    found = detect(tracks, GATE, replace(FLAWLESS, **errors), 0, visibility).detections
    return found, 1 - len(found) / len(tracks)


def test_misses_follow_what_is_hidden_or_cut_and_their_share_is_for_a_fifth_hidden():
    in_open, fifth, half = (seen_as(hidden, miss_share=0.1)[1] for hidden in (0, 0.2, 0.5))
    assert 0 < 4 * in_open < fifth < half / 4
    assert fifth == pytest.approx(0.1, abs=0.02)
    assert seen_as(in_frame=0.3, miss_share=0.1)[1] > 0.5
    unmoved = {"miss_share": 0.1, "crowd_effect": 0, "edge_effect": 0}
    assert seen_as(0.5, in_frame=0.5, **unmoved)[1] == pytest.approx(in_open, abs=0.002)
    assert seen_as(0.9)[1] == 1


def test_bare_tracks_are_missed_more_in_a_crowd_at_speed_and_when_small():
    alone = missed_share(standing(ALONE))
    assert missed_share(standing(SIDE_BY_SIDE)) > 2 * alone > 0
    assert missed_share(standing(ALONE, sway_px=45)) > 1.5 * alone
    assert missed_share(standing(ALONE), input_px=320) > 10 * alone


def test_a_partly_covered_pig_has_a_shorter_weaker_and_less_steady_box():
    shows = [[500, 400, 550, 490]]
    whole, covered = seen_as(drift=0.02)[0], seen_as(0.5, shows=shows, drift=0.02)[0]
    assert covered.xyxy_px[:, 3].mean() == pytest.approx(490, abs=1)
    assert covered.xyxy_px[:, 3].std() > 2 * whole.xyxy_px[:, 3].std()
    assert np.median(covered.score) < np.median(whole.score) - 0.15
    assert (seen_as(0.5, shows=shows, completion=0.25)[0].xyxy_px[:, 3] == 510).all()


def test_scores_have_the_median_and_spread_asked_for_and_the_lowest_are_left_out():
    score = seen_as(score=0.7, score_spread=0.5)[0].score
    assert np.median(score) == pytest.approx(0.7, abs=0.015)
    assert np.log(score / (1 - score)).std() == pytest.approx(0.5, rel=0.1)
    found, missed = seen_as(score=0.7, score_spread=0.5, lowest_score=0.7)
    assert found.score.min() >= 0.7
    assert missed == pytest.approx(0.5, abs=0.06)


def lone_walk(across, **settings):
    walk = {"pigs": [{"id": 1, "across": across}], "behaviour.wander": 0, "duration_s": 6}
    return simulate(with_settings(Scenario(detector=FLAWLESS), walk | settings), 0)


def test_a_detached_shadow_walks_beside_its_pig():
    clip = lone_walk(0, **{"detector.shadow_share": 1})
    pairs = clip.observed.keeping_frames(clip.observed.frames.sizes == 2).xyxy_px
    pig, shadow = pairs[::2], pairs[1::2]
    assert len(pig) > 0.7 * len(clip.perfect)
    assert np.count_nonzero(clip.observed_pig == NO_ID) == len(shadow)
    is_apart = (shadow[:, :2] >= pig[:, 2:]) | (shadow[:, 2:] <= pig[:, :2])
    assert is_apart.any(axis=1).all()


def test_only_a_pig_near_a_wall_that_is_high_enough_has_its_image_in_it():
    wet = {"detector.reflection_share": 1}
    clip = lone_walk(0.85, **wet)
    middle_x = clip.observed.keeping_frames(clip.observed.frames.sizes == 2).xyxy_px[:, ::2].mean(1)
    assert len(middle_x) > len(clip.perfect)
    wall_x = clip.scenery.floor_px[:, 0].min()
    assert (middle_x[::2] + middle_x[1::2]) / 2 == pytest.approx(wall_x, abs=0.01)
    for dry in (lone_walk(0, **wet), lone_walk(0.85, **wet, **{"corridor.wall_height_m": 0.1})):
        assert NO_ID not in dry.observed_pig


def test_the_handler_is_a_person_unless_taken_for_a_pig():
    driven = {"handler": {}, "duration_s": 12}
    clip = lone_walk(0, **driven)
    true_px = clip.scenery.handler_xyxy_px[~np.isnan(clip.scenery.handler_xyxy_px[:, 0])]
    assert len(true_px) > 30
    np.testing.assert_array_equal(clip.people.xyxy_px, true_px)
    assert NO_ID not in clip.observed_pig
    mistaken = lone_walk(0, **driven, **{"detector.handler_as_pig_share": 1})
    assert len(mistaken.people) == 0
    np.testing.assert_array_equal(
        mistaken.observed.xyxy_px[mistaken.observed_pig == NO_ID], true_px
    )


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
    found = detected(standing(ALONE), double_share=1)
    doubled = found.keeping_frames(found.frames.sizes == 2)
    assert len(doubled) > 1000
    assert (np.ptp(doubled.xyxy_px[1::2, 1::2], axis=1) < 0.75 * 170).all()
    assert (doubled.score[1::2] <= doubled.score[::2]).all()


def test_in_a_crowd_a_second_box_may_lie_across_two_pigs():
    left = detected(standing(SIDE_BY_SIDE), double_share=0.3).xyxy_px[:, 0]
    assert 0.03 < np.mean((left > 505) & (left < 525)) < 0.2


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
    assert np.quantile(calibrated, 0.01) > 0.55
    assert np.mean(detected(tracks, weak_share=0.5).score < 0.5) > 0.05 > np.mean(calibrated < 0.5)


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
