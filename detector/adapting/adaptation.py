"""One adaptation, from its picked frames to a model that has been checked."""

import shutil
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pigsim.counting.files import AnyPath, replacing
from pigsim.detector.adapting.comparison import Showing, boxed_jpeg, showing, shown_boxes
from pigsim.detector.adapting.fine_tuning import blended, exported_like, fine_tuned
from pigsim.detector.adapting.labelling import Progress, labelled_frames
from pigsim.detector.adapting.training_set import held_back, scenes_of, still_of
from pigsim.detector.adapting.workspace import Workspace
from pigsim.detector.export.export import export
from pigsim.detector.teacher.pigs import boxes_of
from pigsim.detector.teacher.teacher import Teacher
from pigsim.edge.detector import Detector

_MOST_SHOWN = 12


class ShownFrame(NamedTuple):
    """A held-back frame as JPEG pictures, with the boxes of each."""

    name: str
    before: bytes
    after: bytes
    labelled: bytes


@dataclass(frozen=True)
class Adaptation:
    """If the new model did worse than the starting one, `model` was not written."""

    model: Path
    page: Path
    labels: Path  # the picked frames, each with its model-labelled file
    checkpoint: Path
    precision: str
    frames: int
    held_back_frames: int
    model_labelled_pigs: int
    before: Showing
    after: Showing
    shown: list[ShownFrame]

    @property
    def written(self) -> bool:
        return self.after.ap50 >= self.before.ap50

    def as_json(self) -> dict[str, Any]:
        values = {k: str(v) if isinstance(v, Path) else v for k, v in asdict(self).items()}
        del values["shown"]
        return {"written": self.written, **values}


def starting_detector(start_from: AnyPath, workspace: Workspace) -> Detector:
    """What the user would count with if they did not adapt."""
    if start_from == "bundled":
        return Detector()
    export(start_from, file := workspace.folder / "start.onnx")
    return Detector(file)


def adapted(
    workspace: Workspace,
    start_from: AnyPath,
    out: Path,
    page: Path,
    steps: int,
    pretrained: AnyPath | None,
    device: str,
    progress: Progress,
) -> Adaptation:
    start = starting_detector(start_from, workspace)
    frames = labelled_frames(workspace, lambda: Teacher(start, pretrained, device), progress)
    progress("Painting floors", 0, 1)
    moments = held_back(frames)
    taught = scenes_of([frame for frame in frames if frame.moment not in moments])
    checked = scenes_of([frame for frame in frames if frame.moment in moments])

    run, side_px = workspace.folder / f"run-{steps}", max(start.info.input_size_px)
    tuned = fine_tuned(
        start_from, side_px, taught, checked, run, steps, device, partial(progress, "Training")
    )
    progress("Exporting", 0, 1)
    checkpoint = blended(start_from, tuned)
    candidate = exported_like(start.info, checkpoint, workspace.frames)

    new, stills = Detector(candidate), [still_of(scene) for scene in checked]
    named = zip(workspace.picked, frames, strict=True)
    shown = [
        ShownFrame(
            picked.file,
            boxed_jpeg(frame.bgr, shown_boxes(start, frame.bgr)),
            boxed_jpeg(frame.bgr, shown_boxes(new, frame.bgr)),
            boxed_jpeg(frame.bgr, boxes_of(frame.labelling.sure).xyxy_px),
        )
        for picked, frame in [pair for pair in named if pair[1].moment in moments][:_MOST_SHOWN]
    ]
    result = Adaptation(
        out,
        page,
        workspace.frames,
        checkpoint,
        candidate.stem,
        len(frames),
        len(checked),
        sum(len(frame.labelling.sure) for frame in frames),
        showing(start, stills),
        showing(new, stills),
        shown,
    )
    if result.written:
        with replacing(out) as partial_file:
            shutil.copyfile(candidate, partial_file)
    return result
