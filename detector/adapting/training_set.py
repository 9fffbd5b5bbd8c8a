"""The scenes that an adaptation trains on, and the frames that it holds back."""

from collections.abc import Sequence

from pigsim.detector.adapting.agreement import OutlinedFrame, nearest
from pigsim.detector.adapting.crowds import FarmScene
from pigsim.detector.adapting.floors import bare_floor, without_doubts
from pigsim.detector.teacher.pigs import boxes_of
from pigsim.sim.render.pen import Still

_HELD_BACK_EVERY = 4  # moments


def moments_with_pigs(frames: Sequence[OutlinedFrame]) -> list[int]:
    return sorted({frame.moment for frame in frames if frame.labelling.sure})


def held_back(frames: Sequence[OutlinedFrame]) -> set[int]:
    """Every fourth of the moments that show pigs, from the last."""
    return set(moments_with_pigs(frames)[::-_HELD_BACK_EVERY])


def scenes_of(frames: Sequence[OutlinedFrame]) -> list[FarmScene]:
    """Each frame with only its sure pigs left in."""
    floors = (bare_floor(frame, nearest(frames, at)) for at, frame in enumerate(frames))
    return [
        FarmScene(frame.source, without_doubts(frame, floor), frame.labelling.sure, floor)
        for frame, floor in zip(frames, floors, strict=True)
    ]


def still_of(scene: FarmScene) -> Still:
    return Still(scene.bgr, boxes_of(scene.pigs).xyxy_px)
