"""`pigsim.adapt`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import GateSpec
from pigsim.detector.adapting.adaptation import Adaptation, adapted
from pigsim.detector.adapting.labelling import Progress, pick_frames
from pigsim.detector.adapting.workspace import Workspace
from pigsim.detector.training.checkpoint import BUNDLED_CHECKPOINT, load_checkpoint
from pigsim.detector.training.hardware import device_named
from pigsim.edge.settings import VideoSettings
from pigsim.edge.sources.source import Source
from pigsim.inputs.opening import opened
from pigsim.inputs.recordings import resolve_recordings
from pigsim.inputs.sources import NamedPictures
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs
from pigsim.report.adaptation import write_adaptation_page

_FEWEST_FRAMES, _MOST_FRAMES = 4, 500
_STEPS_A_FRAME, _MOST_STEPS = 15, 100_000


def adapt(
    sources: AnyPath | Sequence[AnyPath],
    out: AnyPath,
    *,
    start_from: AnyPath = "bundled",
    frames: int = 32,
    steps: int | None = None,
    pretrained: AnyPath | None = None,
    aspect: float | None = None,
    device: str = "auto",
    progress: Progress = lambda stage, done, total: None,
    force: bool = False,
) -> Adaptation:
    """Teach a detector the camera that recorded `sources`: videos or photos, with no labels.

    Beside `out`, an ONNX file, it writes a page of pictures (.html) and a folder of its work
    (.adapt), from which the same call resumes. `out` is written only if the new model does as
    well as the starting one on frames that were held back.

    Args:
        start_from: a detector's checkpoint, or `bundled`.
        frames: how many to label.
        steps: of training. Default: 15 for each of `frames`.
        pretrained: a folder with the teacher's models. Default: download them.
        aspect: the picture's true width over its height, for a squashed source.
        force: let the model and the page replace files that pigsim did not write.
    """
    out, video = Path(out), VideoSettings(aspect=aspect)
    steps = _STEPS_A_FRAME * frames if steps is None else steps
    if out.suffix.lower() != ".onnx":
        raise InputError(f"{out}: an ONNX file's name must end in .onnx.")
    if not _FEWEST_FRAMES <= frames <= _MOST_FRAMES:
        raise InputError(f"--frames {frames}: must be {_FEWEST_FRAMES} to {_MOST_FRAMES}.")
    if not 1 <= steps <= _MOST_STEPS:
        raise InputError(f"--steps {steps}: must be 1 to {_MOST_STEPS:,}.")
    device_named(device)
    load_checkpoint(start_from, "detector")
    named = resolve_recordings(sources)
    read = [BUNDLED_CHECKPOINT if start_from == "bundled" else start_from]
    read += (file for each in named for file in each.files)
    page, folder = out.with_suffix(".html"), out.with_suffix(".adapt")
    planned = kinds.ONNX_MODEL.at(out), kinds.PAGE.at(page), kinds.FOLDER.at(folder)
    check_outputs([*read, pretrained], *planned, force=force)

    workspace = Workspace(folder, read, (frames, aspect))
    if not workspace.picked:
        names = [Path(each.name).resolve().stem for each in named]
        pick_frames(workspace, _each_opened(named, video), names, frames, progress)
    result = adapted(workspace, start_from, out, page, steps, pretrained, device, progress)
    write_adaptation_page(page, result.as_json(), result.shown)
    return result


def _each_opened(named: Sequence[NamedPictures], video: VideoSettings) -> Iterator[Source]:
    for each in named:
        with opened(each, video, GateSpec()) as (source, _):
            yield source
