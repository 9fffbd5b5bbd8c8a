"""Noticing a line that the pigs in a video are too large to be counted at."""

from collections import deque

import numpy as np

from pigsim.counting.gate import Gate
from pigsim.counting.line_room import too_near_the_edge
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import Witness
from pigsim.edge.pipeline import Sighting

_SURE_SCORE = 0.5
_FRAMES_KEPT = 1_000
_LEAST_FRAMES = 10


class LineCheck(Witness[Sighting]):
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._best_boxes: deque[list[float]] = deque(maxlen=_FRAMES_KEPT)

    def on_frames(self, sighting: Sighting, live: LiveCount) -> None:
        boxes = sighting.boxes
        if len(boxes.score) and boxes.score[0] >= _SURE_SCORE:
            self._best_boxes.append(boxes.xyxy_px[0].tolist())

    def warnings(self) -> list[str]:
        if len(self._best_boxes) < _LEAST_FRAMES:
            return []
        return list(filter(None, [too_near_the_edge(self._gate, np.array(self._best_boxes))]))
