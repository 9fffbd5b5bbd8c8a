"""Frames of simulated corridors that show the handler."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pigsim.counting.boxes import iou
from pigsim.counting.tables import Floats
from pigsim.detector.synthetic.corridors import stills_at
from pigsim.sim.clip import Clip
from pigsim.sim.render import anatomy
from pigsim.sim.render.look import stream
from pigsim.sim.render.pen import Still

_HANDS_M = 0.25  # how far they reach beyond the handler's box
_SAME_PIG_IOU = 0.3


class HandlerStill(NamedTuple):
    still: Still
    middle_px: Floats  # (2,)
    reach_px: float

    def is_on_handler(self, xyxy_px: Floats) -> NDArray[np.bool_]:
        """Which of the (N, 4) boxes are centred within the handler's reach and fit no pig."""
        centres_px = (xyxy_px[:, :2] + xyxy_px[:, 2:]) / 2
        is_near = np.linalg.norm(centres_px - self.middle_px, axis=1) < self.reach_px
        pigs = [tuple(pig) for pig in self.still.xyxy_px]
        overlaps = [max((iou(tuple(box), pig) for pig in pigs), default=0) for box in xyxy_px]
        return np.asarray(is_near & np.less(overlaps, _SAME_PIG_IOU))


def handler_stills(
    clip: Clip, count: int, seed: int, side_px: int, *, bare_arms: bool
) -> Iterator[HandlerStill]:
    """Up to `count` frames with some of the handler in view, in the look of `seed`.

    With `bare_arms`, the handler has no sleeves, and skin of any tone.
    """
    assert clip.scenery is not None
    random = stream(seed, "handler frames")
    boxes_px = clip.scenery.handler_xyxy_px
    middle_px = (boxes_px[:, :2] + boxes_px[:, 2:]) / 2
    reach_px = (
        np.linalg.norm(boxes_px[:, 2:] - middle_px, axis=1) + _HANDS_M * clip.scenery.px_per_m
    )
    positions = random.permutation(np.flatnonzero(~np.isnan(reach_px)))[:count].tolist()
    handler = anatomy.person(random, anatomy.human_skin(random)) if bare_arms else None
    stills = stills_at(clip, positions, seed, side_px, random, handler=handler)
    scale = side_px / max(clip.gate.frame_size_px)
    for position, still in zip(positions, stills, strict=False):
        yield HandlerStill(still, middle_px[position] * scale, reach_px[position] * scale)
