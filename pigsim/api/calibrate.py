"""`pigsim.calibrate`."""

from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Gate, GateSpec, Line
from pigsim.counting.io.box_files import DETECTIONS_FILE, TRUTH_FILE
from pigsim.counting.io.layout import BoxLayout, Names
from pigsim.counting.io.recording import BoxRecording, read_recording
from pigsim.counting.registry import DEFAULT_COUNTER
from pigsim.counting.tables import NO_ID, Detections, Tracks
from pigsim.harness.calibration.detector_samples import detector_samples
from pigsim.harness.calibration.first_guess import first_guess
from pigsim.harness.calibration.fit import Calibration, Sampled, fit
from pigsim.harness.calibration.herd_samples import Samples, herd_samples
from pigsim.harness.calibration.paths import Paths
from pigsim.harness.tracking_score import where_labelled
from pigsim.harness.trials.parallel import Progress
from pigsim.harness.trials.trial import seed_range
from pigsim.inputs.sources import NamedBoxes, resolve_source
from pigsim.inputs.stages import StageName, tracker_factory, tracker_for
from pigsim.inputs.trials import workers_for
from pigsim.sim.ignored import ignored_boxes
from pigsim.sim.recorded import read_detections, read_labels
from pigsim.sim.scenario import Herd, Scenario
from pigsim.sim.scenario_values import with_settings

DEFAULT_WEIGHT_KG = Herd().weight_kg
# Tolerant of gaps and of fast pigs, since a broken track hides a turn.
DEFAULT_TRACKER = "sort:min_score=0.3:min_overlap=0.1:confirm_frames=1:lost_s=1"


def calibrate(
    source: AnyPath,
    line: Line | None = None,
    *,
    weight_kg: float = DEFAULT_WEIGHT_KG,
    tracker: StageName = DEFAULT_TRACKER,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    columns: Names = None,
    classes: Names = None,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Calibration:
    """Fit a scenario to a MOTChallenge file or folder, and measure how like it the result is.

    The herd is fitted to a folder's labels, or else to its tracks, or to what `tracker` makes of
    its detections. The detector model is fitted where there are both labels and detections.
    Pixels do not give sizes, so the pigs' mean `weight_kg` sets the scale.
    """
    source, tracker = Path(source), tracker_for(DEFAULT_COUNTER, tracker)
    make_tracker = tracker_factory(tracker)
    if not source.is_dir() and not isinstance(resolve_source(source), NamedBoxes):
        raise InputError(
            f"{source} is not MOTChallenge rows. Run `pigsim detect` on a video first."
        )
    base = Scenario(name=_name_of(source), description="Fitted to recorded tracks.")
    base = with_settings(base, {"herd.weight_kg": weight_kg})
    has_labels = (source / TRUTH_FILE).is_file()
    spec = GateSpec(line, frame_size_px, fps)
    layout = BoxLayout.of(columns, classes)
    recording = (read_labels if has_labels else read_recording)(source, spec, layout)
    gate, boxes, keeps_line = recording.gate, recording.boxes, recording.has_line
    if not keeps_line:
        width_px, height_px = gate.frame_size_px
        gate = Gate.across(
            gate.frame_size_px, gate.fps, (0, height_px / 2, width_px, height_px / 2)
        )
    is_tracked_here = isinstance(boxes, Detections)
    tracks = make_tracker(gate).advance(boxes) if isinstance(boxes, Detections) else boxes

    paths = Paths.of(tracks, gate.frame_size_px)
    guess, ruler = first_guess(base, paths, tracks.frames, gate, keeps_line=keeps_line)
    has_truth = has_labels and not is_tracked_here
    errors = _detector_errors(source, tracks, recording, layout) if has_truth else {}
    return fit(
        guess,
        ruler,
        Sampled(herd_samples(paths, ruler) | errors, paths),
        make_tracker if is_tracked_here else None,
        seed_range(1, seed).start,
        workers_for([tracker] if is_tracked_here else [], workers),
        progress,
    )


def _name_of(source: Path) -> str:
    """The recording's own name, which for `det/det.txt` is that of the folder above."""
    source = source.resolve()
    if source.is_dir():
        return source.name
    return source.parent.parent.name if source.parent.name in ("det", "gt") else source.stem


def _detector_errors(
    folder: Path, labels: Tracks, labelled: BoxRecording, layout: BoxLayout
) -> Samples:
    if not (folder / DETECTIONS_FILE).is_file():
        return {}
    found = read_detections(folder, labelled, layout).boxes
    found = where_labelled(found, labels.frames)
    if len(found.frames) < 2:
        raise InputError(
            f"{folder}: {TRUTH_FILE} and {DETECTIONS_FILE} are of different frames. "
            "Number both as the video does."
        )
    return detector_samples(
        labels.keeping_rows(labels.track_id != NO_ID),
        found.as_detections() if isinstance(found, Tracks) else found,
        ignored_boxes(labelled),
    )
