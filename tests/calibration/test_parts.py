import numpy as np
import pytest

from pigsim.counting.gate import Gate
from pigsim.counting.tables import Frames, Tracks
from pigsim.harness.calibration.back_test import thinnings
from pigsim.harness.calibration.box_samples import box_samples
from pigsim.harness.calibration.herd_samples import Ruler, herd_samples
from pigsim.harness.calibration.inference import Target, infer
from pigsim.harness.calibration.paths import Paths
from pigsim.harness.ranking.statistics import accuracy_interval

GATE = Gate.across((1000, 500), 10, (500, 500, 500, 0))
RULER = Ruler(GATE, np.array([1.0, 0.0]), 100)


def measured(*pigs):
    """Each pig is its box's left side in each frame, or None where it has no box."""
    rows = [
        (frame, number, left)
        for frame, lefts in enumerate(zip(*pigs, strict=True))
        for number, left in enumerate(lefts)
        if left is not None
    ]
    frame, number, left = np.array(rows).T
    boxes = np.column_stack((left, 100 + 20 * number, left + 100, 140 + 20 * number)).clip(0, 1000)
    frames = Frames.steady(10, np.bincount(frame.astype(int), minlength=len(pigs[0])))
    tracks = Tracks(frames, boxes, np.ones(len(rows)), number.astype(int))
    paths = Paths.of(tracks, GATE.frame_size_px)
    return herd_samples(paths, RULER) | box_samples(tracks, paths, RULER)


def test_a_box_that_the_frame_cuts_still_gives_its_pigs_speed():
    samples = measured(range(-80, 980, 20))
    assert samples["forward_speed"] == pytest.approx(2)


def test_a_pig_that_stands_does_not_lower_the_passing_speed():
    samples = measured(range(100, 900, 20), [450] * 40)
    assert np.quantile(samples["passing_speed"], 0.05) == pytest.approx(2)
    assert samples["stands"].mean() == pytest.approx(0.5)


def test_journeys_dropouts_and_overlaps_are_told_apart():
    there = list(range(100, 500, 20))
    gapped = [None if 5 <= frame < 8 else left for frame, left in enumerate(there)]
    samples = measured(gapped, there, there[::-1], there[:10] + there[9::-1])
    assert samples["is_oncoming"].tolist() == [0, 0, 1, 0]
    assert samples["turns_back"].tolist() == [0, 0, 0, 1]
    assert (samples["is_gap"].sum(), samples["frames_missed"].sum()) == (1, 3)
    assert samples["overlap"][0] == pytest.approx(1 / 3)


def test_inference_pins_what_the_outputs_follow_and_spans_the_rest():
    generator = np.random.default_rng(1)

    def run(inputs):
        first, second, _ = inputs.T
        outputs = np.column_stack((first + second, np.tanh(first - second), 0 * first))
        return outputs + generator.normal(0, 0.03, outputs.shape)

    # The last output cannot be met, and must not spoil the others.
    target = Target(np.array([1.0, np.tanh(0.6), 5.0]), np.full(3, 0.02), 1.0)
    inferred = infer(run, target, 3, 12, 600, generator)
    assert inferred.inputs[0, :2] == pytest.approx([0.8, 0.2], abs=0.05)
    assert inferred.is_settled.tolist() == [True, True, False]
    assert inferred.inputs[:, 2].std() > 10 * inferred.inputs[:, 0].std()


def test_doubt_among_variants_does_not_shrink_with_more_trials():
    errors, required = np.repeat([5, 10, 15, 20, 25], 200), np.full(1000, 100)
    variants = np.column_stack((errors, required)).reshape(5, 200, 2).sum(axis=1)
    low, high = accuracy_interval(errors, required)
    assert 0.84 < low < high < 0.86
    low, high = accuracy_interval(errors, required, [variants])
    assert low < 0.75 < 0.95 < high <= 1


@pytest.mark.parametrize(
    ("fps", "steps"), [(12, [1, 2, 3, 4, 6]), (30, [1, 2, 5, 8, 10, 15]), (2, [1])]
)
def test_a_log_is_thinned_down_to_about_two_frames_a_second(fps, steps):
    assert thinnings(fps) == steps
