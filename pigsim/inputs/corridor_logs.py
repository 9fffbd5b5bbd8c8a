"""From a SOURCE to all of its boxes at once, for `calibrate`. A video is detected first."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from pigsim.counting.errors import InputError
from pigsim.counting.gate import GateSpec
from pigsim.counting.io.box_files import DETECTIONS_FILE, TRUTH_FILE
from pigsim.counting.io.layout import BoxLayout
from pigsim.counting.io.recording import read_recording
from pigsim.counting.io.sequence_info import read_info
from pigsim.counting.tables import NO_ID, Detections, Tracks
from pigsim.harness.calibration.calibration import CorridorLog
from pigsim.harness.tracking_score import where_labelled
from pigsim.harness.trials.parallel import Progress
from pigsim.inputs.scenarios import ScenarioOptions, resolve_scenarios
from pigsim.inputs.sources import NamedBoxes, NamedImages, NamedVideo
from pigsim.reviewing.marks_file import SUFFIX, is_marks_file
from pigsim.sim.clip import Clip
from pigsim.sim.ignored import ignored_boxes
from pigsim.sim.recorded import read_detections, read_labels

if TYPE_CHECKING:
    from pigsim.edge.settings import VideoSettings


def saved_log(named: NamedBoxes, spec: GateSpec, layout: BoxLayout) -> CorridorLog:
    """A file's boxes, a folder's detections and labels, or the boxes that marks speak of."""
    path = named.path
    if path.is_file() and is_marks_file(path):
        return _marked_log(named, spec, layout)
    if not (path / TRUTH_FILE).is_file():
        saved = read_recording(path, spec, layout)
        return CorridorLog(_name_of(path), saved.gate, saved.has_line, saved.boxes)
    labelled = saved = read_labels(path, spec, layout)
    labels = labelled.boxes
    if not isinstance(labels, Tracks):
        raise InputError(f"{path / TRUTH_FILE}: has no ids. Labels need an id for each pig.")
    if (path / DETECTIONS_FILE).is_file():
        saved = read_detections(path, labelled, layout)
        if len(where_labelled(saved.boxes, labels.frames).frames) < 2:
            raise InputError(
                f"{path}: {TRUTH_FILE} and {DETECTIONS_FILE} are of different frames. "
                "Number both as the video does."
            )
    labels, ignored = labels.keeping_rows(labels.track_id != NO_ID), ignored_boxes(labelled)
    return CorridorLog(_name_of(path), saved.gate, labelled.has_line, saved.boxes, labels, ignored)


def _marked_log(named: NamedBoxes, spec: GateSpec, layout: BoxLayout) -> CorridorLog:
    scenarios, options = resolve_scenarios(named.path), ScenarioOptions(None, spec, layout)
    scenarios.refuse_unused(options)
    (clip,) = scenarios.load(options)
    assert isinstance(clip, Clip)
    name = _name_of(Path(named.name.removesuffix(SUFFIX)))
    return CorridorLog(name, clip.gate, True, clip.observed, marked=clip.truth)


def detected_log(
    named: NamedVideo | NamedImages,
    spec: GateSpec,
    settings: "VideoSettings | None",
    progress: Progress | None = None,
) -> CorridorLog:
    """The boxes that `count` would give its tracker."""
    from pigsim.edge.pipeline import Pipeline
    from pigsim.edge.settings import VideoSettings
    from pigsim.inputs.found_boxes import boxes_and_gaps
    from pigsim.inputs.opening import opened

    def report(_: object) -> None:
        if progress is not None:
            progress(done := next(frames), max(expected, done))

    settings, frames = settings or VideoSettings(), count(1)
    with opened(named, settings, spec) as (pictures, gate):
        expected = round((pictures.duration_s or 0) * gate.fps)
        parts, _ = boxes_and_gaps(Pipeline(pictures, gate, settings), on_frame=report)
    if pictures.damage:
        raise InputError(f"{pictures.damage} Save what can be read with `pigsim detect`.")
    stated = read_info(named.sequence).spec if named.sequence else GateSpec()
    name = _name_of(named.sequence or Path(named.name))
    return CorridorLog(name, gate, spec.over(stated).line is not None, Detections.joined(parts))


def _name_of(source: Path) -> str:
    """The recording's own name, which for `det/det.txt` is that of the folder above."""
    source = source.resolve()
    if source.is_dir():
        return source.name
    return source.parent.parent.name if source.parent.name in ("det", "gt") else source.stem
