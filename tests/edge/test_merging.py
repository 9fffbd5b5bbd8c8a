import cv2
import numpy as np
import pytest

from pigsim.edge.merging import LEFT_OUT, MAX_BOXES, halves, merged


def test_a_pigs_boxes_become_their_mean_by_score_and_its_neighbour_stays():
    xyxy = np.array([[8.0, 0, 108, 40], [0, 30, 100, 70], [0, 0, 100, 40]])
    pigs = merged(xyxy, np.array([0.3, 0.5, 0.9]))
    assert pigs.xyxy_px == pytest.approx(np.array([[2, 0, 102, 40], [0, 30, 100, 70]]))
    assert (pigs.best_row.tolist(), pigs.pig_of_row.tolist()) == ([2, 1], [0, 1, 0])


def test_a_box_between_two_pigs_goes_to_the_one_that_it_overlaps_more():
    xyxy = np.array([[0.0, 0, 100, 40], [30, 0, 130, 40], [20, 0, 120, 40]])
    assert merged(xyxy, np.array([0.9, 0.8, 0.2])).pig_of_row.tolist() == [0, 1, 1]


def test_the_same_boxes_survive_as_in_opencvs_suppression():
    random = np.random.default_rng(0)
    corner, size = random.uniform(0, 150, (600, 2)), random.uniform(40, 70, (600, 2))
    score = random.random(600)
    kept = cv2.dnn.NMSBoxes(np.hstack((corner, size)), score.astype(np.float32), 0.0, 0.6)
    assert 50 < len(kept) < MAX_BOXES
    assert merged(np.hstack((corner, corner + size)), score).best_row.tolist() == list(kept)


def test_only_the_surest_pigs_are_kept_when_there_are_too_many():
    left = 10.0 * np.arange(MAX_BOXES + 5)
    xyxy = np.column_stack((left, 0 * left, left + 8, 0 * left + 8))
    pigs = merged(xyxy, np.linspace(0.1, 0.9, len(left)))
    assert pigs.xyxy_px.tolist() == xyxy[:4:-1].tolist()
    assert pigs.pig_of_row[:5].tolist() == [LEFT_OUT] * 5


def test_half_a_pig_is_told_from_a_piglet_on_it_and_from_a_pig_across_it():
    pig, half, piglet = [0.0, 0, 100, 40], [1, 0, 55, 40], [60, 5, 90, 25]
    across = [30, 0, 130, 40]
    assert halves(np.array([pig, half, piglet, across])).tolist() == [False, True, False, False]
    assert not halves(np.array([half, pig])).any()
