"""`pigsim.calibrate`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import GateSpec, Line
from pigsim.counting.io.layout import BoxLayout, Names
from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
from pigsim.counting.settings import as_list
from pigsim.counting.supports import Totals
from pigsim.counting.tables import Tracks
from pigsim.harness.calibration.calibration import Calibration, Method, calibrated
from pigsim.harness.trials.parallel import Progress
from pigsim.harness.trials.trial import seed_range
from pigsim.inputs.corridor_logs import detected_log, saved_log
from pigsim.inputs.sources import NamedBoxes, NamedStream, resolve_source
from pigsim.inputs.stages import StageName, tracker_factory, tracker_for
from pigsim.inputs.tally_sheets import Log
from pigsim.inputs.trials import make_contender, workers_for
from pigsim.sim.scenario import Herd, Scenario
from pigsim.sim.scenario_values import with_settings

if TYPE_CHECKING:
    from pigsim.edge.settings import VideoSettings

DEFAULT_WEIGHT_KG = Herd().weight_kg
DEFAULT_BUDGET = 1_000
BACK_TESTED = (DEFAULT_COUNTER, "hmtc", "line", "twoway")

_BUDGETS = range(200, 100_001)


def calibrate(
    source: AnyPath,
    line: Line | None = None,
    *,
    weight_kg: float = DEFAULT_WEIGHT_KG,
    tracker: StageName | None = None,
    counters: StageName | Sequence[StageName] = BACK_TESTED,
    tally: Totals | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    columns: Names = None,
    classes: Names = None,
    video: "VideoSettings | None" = None,
    budget: int = DEFAULT_BUDGET,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Calibration:
    """Fit a scenario to a video, a log of boxes or a file of marks, and test what it predicts.

    The fit simulates `budget` clips, and measures their detections and the real ones by the tracks
    that `tracker` makes of them. Pixels do not give sizes, so the pigs' mean `weight_kg` sets the
    scale. Then `counters` count the log with frames left out, against its `tally` of forward and
    backward crossings, or else its marks or labels, or else the default counter's count of the
    whole log.
    """
    if budget not in _BUDGETS:
        raise InputError(f"budget: give {_BUDGETS[0]} to {_BUDGETS[-1]:,} clips, not {budget}.")
    counters, follower = as_list(counters), tracker_for(DEFAULT_COUNTER, tracker or DEFAULT_TRACKER)
    # Predictions must be of what the tally can judge.
    judged = {"supports.counts": "net"} if isinstance(tally, int) else None
    method = Method(
        tracker_factory(follower),
        make_contender(DEFAULT_COUNTER, DEFAULT_TRACKER),
        [make_contender(each, DEFAULT_TRACKER, None, judged) for each in dict.fromkeys(counters)],
        budget,
        seed_range(1, seed).start,
        workers_for([follower, *counters], workers),
    )
    base = with_settings(Scenario("calibrate"), {"herd.weight_kg": weight_kg})

    named, spec = resolve_source(source), GateSpec(line, frame_size_px, fps)
    layout = BoxLayout.of(columns, classes)
    tally = Log(named.name, named).with_totals(tally).totals if tally is not None else None
    if isinstance(named, NamedStream):
        raise InputError(f"{named.name} is live. Save its boxes with `pigsim detect`.")
    if isinstance(named, NamedBoxes):
        if video is not None:
            raise InputError(f"{named.name} holds boxes, so no detector runs. Remove --model.")
        log = saved_log(named, spec, layout)
    elif layout:
        raise InputError(f"{named.name} holds pictures. Remove --columns and --classes.")
    else:
        log = detected_log(named, spec, video, progress)
    if tally is not None and log.marked is not None:
        raise InputError(f"{named.name} holds the truth already. Remove --tally.")
    if tracker is not None and isinstance(log.boxes, Tracks):
        raise InputError(f"{named.name} holds tracks, so no tracker runs. Remove --tracker.")
    about = {"name": log.name, "description": "Fitted to a recording.", "fitted": True}
    return calibrated(log._replace(tally=tally), with_settings(base, about), method, progress)
