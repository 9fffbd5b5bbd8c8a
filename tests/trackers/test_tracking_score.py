import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pigsim.counting.gate import GateSpec
from pigsim.counting.tables import NO_ID, Frames, Tracks
from pigsim.harness.tracking_score import TrackingScore, score_tracks
from pigsim.harness.trials.trial import tracks_for
from pigsim.inputs.stages import tracker_factory
from pigsim.sim.recorded import read_clip
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate


@pytest.fixture(scope="module")
def track_eval(tmp_path_factory):
    """Score files, or tables, with the `trackers` package's port of TrackEval."""
    evaluation = pytest.importorskip("trackers.eval")

    def write(path, table):
        low, high = table.xyxy_px[:, :2], table.xyxy_px[:, 2:]
        frame = table.frames.position_of_rows() + 1
        rows = np.column_stack([frame, table.track_id, low, high - low, np.ones((len(table), 3))])
        path.parent.mkdir(exist_ok=True)
        np.savetxt(path, rows, "%d,%d,%.17g,%.17g,%.17g,%.17g,%d,%d,%d")

    def score(*sequences):
        folder = tmp_path_factory.mktemp("sequences")
        (folder / "truth").mkdir()
        for number, (truth, tracks) in enumerate(sequences):
            write(folder / "tracks" / f"{number}.txt", tracks)
            if isinstance(truth, Tracks):
                write(folder / "truth" / f"{number}.txt", truth)
            else:
                (folder / "truth" / f"{number}.txt").write_bytes(truth.read_bytes())
        found = evaluation.evaluate_mot_sequences(
            folder / "truth", folder / "tracks", metrics=["CLEAR", "HOTA", "Identity"]
        ).aggregate
        clear = found.CLEAR
        measures = (clear.MOTA, clear.MOTP, found.Identity.IDF1, clear.IDSW, found.HOTA.HOTA)
        return pytest.approx(measures, abs=1e-9)

    return score


def measures(score):
    return score.mota, score.motp, score.idf1, score.idsw, score.hota


def tracks_of(frames):
    """Tracks from each frame's {id: left} of boxes that are 100 px square."""
    left = np.array([x for frame in frames for x in frame.values()], float)
    boxes = np.column_stack([left, 0 * left, left + 100, 0 * left + 100])
    ids = np.array([track_id for frame in frames for track_id in frame], int)
    return Tracks(Frames.steady(30, list(map(len, frames))), boxes, np.ones(len(ids)), ids)


def test_simulated_clips_score_as_in_trackeval_alone_and_together(track_eval):
    sequences = []
    for tracker, settings in [
        ("bytetrack", {"herd.pigs_in_view": 30}),
        ("sort", {"herd.pigs_in_view": 2, "detector.miss_share": 0.3}),
        ("deepsort", {"herd.pigs_in_view": 12, "camera.drops_per_min": 20}),
        ("sort", {"faults": {"switches": 1, "swaps": 1, "gaps": 1}}),
    ]:
        clip = simulate(with_settings(Scenario(duration_s=8), settings), 1, appearance=True)
        sequences.append((clip.perfect, tracks_for(clip, tracker_factory(tracker))))
    scores = [score_tracks(*sequence) for sequence in sequences]
    assert scores[0].idsw > 0
    for score, sequence in zip(scores, sequences, strict=True):
        assert measures(score) == track_eval(sequence)
    assert measures(TrackingScore.total(scores)) == track_eval(*sequences)


@given(seed=st.integers(0, 10**6))
def test_tangled_tracks_with_empty_frames_score_as_in_trackeval(track_eval, seed):
    generator = np.random.default_rng(seed)

    def tangle():
        frames = [generator.permutation(5)[: generator.integers(5)] + 1 for _ in range(12)]
        return tracks_of([{i: generator.uniform(0, 130) for i in ids} for ids in [*frames, [1]]])

    truth, tracks = tangle(), tangle()
    assert measures(score_tracks(truth, tracks)) == track_eval((truth, tracks))


@pytest.mark.parametrize("name", ["MOT17-02-SDP", "MOT17-09-FRCNN", "MOT17-09-SDP"])
def test_real_folders_score_as_in_trackeval_with_their_distractors(track_eval, real_data, name):
    folder = real_data / "mot17" / name
    clip = read_clip(folder, GateSpec((960, 1080, 960, 0)))
    tracks = tracks_for(clip, tracker_factory("bytetrack"))
    score = score_tracks(clip.perfect, tracks, clip.ignored)
    assert measures(score) == track_eval((folder / "gt/gt.txt", tracks))
    assert score.tracked_boxes < len(tracks) or "FRCNN" in name  # which finds no distractor


def test_following_a_distractor_is_excused_and_following_other_unscored_labels_is_not(tmp_path):
    (tmp_path / "gt").mkdir()
    labels = ["1,1,100,100,50,50,1,1,1", "1,2,300,100,50,50,0,8,1", "1,3,500,100,50,50,0,3,1"]
    (tmp_path / "gt/gt.txt").write_text("\n".join(labels))
    clip = read_clip(tmp_path, GateSpec(None, (1920, 1080), 30))
    boxes = [[x, 100, x + 50, 150] for x in (100, 300, 500)]
    tracks = Tracks(clip.perfect.frames.steady(30, [3]), boxes, [1, 1, 1], [7, 8, 9])
    score = score_tracks(clip.perfect, tracks, clip.ignored)
    assert (score.true_boxes, score.tracked_boxes, score.matches) == (1, 2, 1)


def test_one_switch_halfway():
    score = score_tracks(tracks_of([{1: 0}] * 10), tracks_of([{5: 0}] * 5 + [{2**60: 0}] * 5))
    assert measures(score) == pytest.approx((0.9, 1, 0.5, 1, 0.5**0.5))


def test_frames_that_the_tracker_never_saw_and_rows_without_ids_are_not_scored():
    tracks = tracks_of([{4: 0, NO_ID: 500}] * 10).keeping_frames(np.arange(10) % 2 == 0)
    assert measures(score_tracks(tracks_of([{1: 0}] * 10), tracks)) == (1, 1, 1, 0, 1)


def test_an_id_with_two_boxes_is_right_only_once():
    truth = tracks_of([{1: 0}] * 4)
    doubled = tracks_of([{1: 0, 2: 5}] * 4)
    score = score_tracks(truth, Tracks(doubled.frames, doubled.xyxy_px, doubled.score, [3] * 8))
    assert (score.matches, score.identity_matches, score.mota) == (4, 4, 0)


@pytest.mark.parametrize(("truth", "tracks"), [({}, {}), ({1: 0}, {}), ({1: 0}, {1: 900})])
def test_nothing_found_scores_nothing(truth, tracks):
    score = score_tracks(tracks_of([truth]), tracks_of([tracks]))
    assert measures(score) == (-len(tracks), 0, 0, 0, 0)


def test_compare_shows_tracking_when_a_tracker_is_named(cli, tmp_path):
    common = ("compare", "paper/1", "--seeds", 2, "--counter", "hmtc", "--json", tmp_path / "r")
    finished = cli(*common, "--tracker", "sort", "--tracker", "deepsort")
    reported = json.loads((tmp_path / "r").read_text())["tracking"]
    assert set(reported) == {"sort", "deepsort"}
    assert 0.5 < reported["deepsort"]["idf1"] < 1
    assert f"{reported['sort']['hota']:.1%}" in finished.out
    assert "HOTA" not in cli(*common).out
    assert "HOTA" in cli(*common, "--tracking").out
