import numpy as np
import pytest

from pigsim.counting.boxes import iou, touches
from pigsim.counting.trackers.touching import Crowd, find_overlapping, find_touching, place


@pytest.mark.parametrize("count", [1, 31, 32, 33, 100])
def test_the_search_agrees_with_trying_every_box(count):
    random = np.random.default_rng(count)
    low = random.integers(0, 12, (128, 2))
    boxes = [
        tuple(map(float, box)) for box in np.hstack((low, low + random.integers(1, 9, (128, 2))))
    ]
    crowd = Crowd.allocate(128)
    for number, box in enumerate(boxes):  # those past `count` are left over from a fuller frame
        place(crowd, number, box)
    for box in boxes:
        touching = [n for n in range(count) if touches(box, boxes[n])]
        assert crowd.found[: find_touching(crowd, count, box)].tolist() == touching
        for least in (0.2, 0.85):
            found = set(crowd.found[: find_overlapping(crowd, count, box, least)])
            assert {n for n in touching if iou(box, boxes[n]) > least} <= found <= set(touching)
