"""How the boxes of one frame overlap, which is how a detector comes to take two pigs for one."""

import numpy as np

from pigsim.counting.compiled import inline_kernel
from pigsim.sim.boxes import NEAR_BOX, note_box, overlap_px2, read_box
from pigsim.sim.detector_errors import ErrorRates, TrueBoxes
from pigsim.sim.records import integers, reals

_TOUCHING_SHARE = 0.12  # of a box's shorter side, by which it is grown to meet those it touches

NEIGHBOURS = np.dtype(
    # The grown box's area, the area of it that others cover, and the box.
    reals("area cover")
    + NEAR_BOX.descr
    # The neighbour that it is most easily taken for, and their IoU.
    + integers("nearest")
    + reals("likeness")
    # What the detector model makes of that.
    + reals("hidden difficulty")
    + integers("merged_with is_lost")
)


@inline_kernel
def measure_crowd(rates: ErrorRates, truth: TrueBoxes, first: int, crowd: np.ndarray) -> None:
    for place in range(len(crowd)):
        left, top, right, bottom = read_box(truth.xyxy_px, first + place)
        own, margin = crowd[place], _TOUCHING_SHARE * min(right - left, bottom - top) + 1e-3
        grown = left - margin, top - margin, right + margin, bottom + margin
        note_box(crowd, place, grown, rates.flow[0], rates.flow[1])
        own["area"] = (own["right"] - own["left"]) * (own["bottom"] - own["top"])
        own["cover"] = own["likeness"] = 0.0
        own["nearest"], own["merged_with"] = -1, -1
        for earlier in range(place - 1, -1, -1):
            other = crowd[earlier]
            if other["furthest"] <= own["start"]:
                break
            shared = overlap_px2(own, other)
            if shared > 0:
                own["cover"] += shared
                other["cover"] += shared
                likeness = shared / (own["area"] + other["area"] - shared)
                if likeness > own["likeness"]:
                    own["likeness"], own["nearest"] = likeness, earlier
                if likeness > other["likeness"]:
                    other["likeness"], other["nearest"] = likeness, place
