"""From a farm's recordings to labelled frames, each step kept in the workspace."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

import numpy as np

from pigsim.counting.errors import InputError
from pigsim.counting.files import write_text
from pigsim.detector.adapting.agreement import OutlinedFrame, agreed
from pigsim.detector.adapting.moments import varied_moments
from pigsim.detector.adapting.training_set import moments_with_pigs
from pigsim.detector.adapting.workspace import PickedFrame, Workspace
from pigsim.detector.datasets.anylabeling_labels import anylabeling_text
from pigsim.detector.datasets.folders import distinct_names
from pigsim.detector.datasets.frames import write_frame
from pigsim.detector.teacher.pigs import boxes_of
from pigsim.detector.teacher.teacher import Teacher, at_working_size
from pigsim.edge.picture import Picture
from pigsim.edge.sources.photos import read_image
from pigsim.edge.sources.source import Source
from pigsim.sim.render.layers import size_of

# The stage's name, and how much of it is done out of how much.
Progress = Callable[[str, int, int], None]

_TWO_NEEDED = "2 are needed: one to learn from, and one to check on"


def pick_frames(
    workspace: Workspace,
    sources: Iterable[Source],
    names: Sequence[str],
    most: int,
    progress: Progress,
) -> None:
    folders, picked = distinct_names(names), []
    moments = varied_moments(sources, most, partial(progress, "Picking frames"))
    if len(moments) < 2:
        raise InputError(
            f"too little to adapt to. A moment is a photo or half a second of video, and "
            f"{_TWO_NEEDED}."
        )
    workspace.record([])  # marks the folder as ours, should the writing be cut short
    for number, moment in enumerate(moments):
        for picture in moment.pictures:
            shown = Picture(picture.index, picture.time_s, picture.scaled(moment.shown_px))
            file = write_frame(workspace.frames, folders[moment.source], shown)
            within = file.relative_to(workspace.frames).as_posix()
            picked.append(PickedFrame(within, moment.source, number))
    workspace.record(picked)


def labelled_frames(
    workspace: Workspace, load_teacher: Callable[[], Teacher], progress: Progress
) -> list[OutlinedFrame]:
    """Each picked frame also gets a label file for correction, unless it has one."""
    teacher, frames, sizes_px = cache(load_teacher), [], []
    files = [workspace.frames / picked.file for picked in workspace.picked]
    for number, (file, picked) in enumerate(zip(files, workspace.picked, strict=True)):
        progress("Labelling", number, len(files))
        bgr = at_working_size(whole := read_image(file))
        if (labelling := workspace.labelling(number)) is None:
            workspace.keep(number, labelling := teacher().label(bgr))
        frames.append(OutlinedFrame(picked.source, picked.moment, bgr, labelling))
        sizes_px.append(size_of(whole))
    frames = agreed(frames, partial(progress, "Checking labels"))
    if (with_pigs := len(moments_with_pigs(frames))) < 2:
        workspace.clear()  # or it would refuse the better recordings that are asked for
        raise InputError(
            f"the teacher found pigs at {with_pigs} of {frames[-1].moment + 1} moments, and "
            f"{_TWO_NEEDED}. Give recordings with more pigs in them."
        )
    for file, frame, size_px in zip(files, frames, sizes_px, strict=True):
        if not (labels := file.with_suffix(".json")).exists():
            xyxy_px, score = boxes_of(frame.labelling.sure)
            xyxy_px *= np.tile(np.divide(size_px, size_of(frame.bgr)), 2)
            write_text(labels, anylabeling_text(file, size_px, xyxy_px, score))
    return frames
