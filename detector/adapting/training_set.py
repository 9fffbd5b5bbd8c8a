"""The dataset that an adaptation trains on, and the frames that it holds back."""

from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.detector.adapting.agreement import OutlinedFrame, nearest
from pigsim.detector.adapting.crowds import CrowdPainter, FarmScene
from pigsim.detector.adapting.floors import bare_floor, without_doubts
from pigsim.detector.synthetic.writing import write_still
from pigsim.detector.teacher.pigs import boxes_of
from pigsim.sim.render.look import stream
from pigsim.sim.render.pen import Still

_HELD_BACK_EVERY = 4  # moments


def held_back(frames: Sequence[OutlinedFrame]) -> set[int]:
    """Every fourth of the moments that show pigs, from the last."""
    with_pigs = sorted({frame.moment for frame in frames if frame.labelling.sure}, reverse=True)
    if len(with_pigs) < 2:
        raise InputError(
            f"the teacher found pigs at {len(with_pigs)} of {len({f.moment for f in frames})} "
            "moments, and 2 are needed: one to learn from, and one to check on. Give recordings "
            "with more pigs in them."
        )
    return set(with_pigs[::_HELD_BACK_EVERY])


def scenes_of(frames: Sequence[OutlinedFrame]) -> list[FarmScene]:
    """Each frame with only its sure pigs left in."""
    floors = (bare_floor(frame, nearest(frames, at)) for at, frame in enumerate(frames))
    return [
        FarmScene(frame.source, without_doubts(frame, floor), frame.labelling.sure, floor)
        for frame, floor in zip(frames, floors, strict=True)
    ]


def still_of(scene: FarmScene) -> Still:
    return Still(scene.bgr, boxes_of(scene.pigs).xyxy_px)


def write_dataset(
    folder: Path, taught: Sequence[FarmScene], checked: Sequence[FarmScene], pictures: int
) -> None:
    """`train` gets `pictures`: half are the frames, in turn, and half are crowds made from them."""
    painter, random = CrowdPainter(taught), stream(0, "crowds")
    for number, scene in enumerate(islice(cycle(taught), pictures // 2)):
        write_still(folder, f"train/frames/{number:06}", still_of(scene))
        write_still(folder, f"train/crowds/{number:06}", painter.crowd(random))
    for number, scene in enumerate(checked):
        write_still(folder, f"val/frames/{number:06}", still_of(scene))
