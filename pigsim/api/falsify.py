"""`pigsim.falsify`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, get_args

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.registry import DEFAULT_TRACKER
from pigsim.counting.settings import suggestion
from pigsim.harness.falsifying.results import Falsification, falsification
from pigsim.harness.falsifying.scripts import TrackQuality
from pigsim.harness.trials.trial import seed_range
from pigsim.inputs.stages import StageName, is_script, stage_files, started_ahead
from pigsim.inputs.trials import make_contender
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs

DEFAULT_SCENES = 300
MAX_SCENES = 1_000_000


def falsify(
    counter: StageName,
    tracks: str | None = None,
    *,
    tracker: StageName | None = None,
    scenes: int = DEFAULT_SCENES,
    seed: int = 0,
    out: AnyPath | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Falsification:
    """Search simulated scenes for one that a counter gets wrong, and shrink it.

    `tracks` is "perfect", "faulty", or "detected" for a detector's errors through `tracker`. By
    default `scenes` scenes of perfect tracks are tried, and then as many of faulty ones. Cases are
    saved in the folder `out`. The result depends only on the arguments.
    """
    if not 1 <= scenes <= MAX_SCENES:
        raise InputError(f"scenes: give 1 to {MAX_SCENES:,}, not {scenes}.")
    if tracker is not None and is_script(counter):
        raise InputError("--tracker does not apply to a script, which has its own.")
    qualities = _qualities(tracks, tracker)
    check_outputs(stage_files(counter, tracker), kinds.FOLDER.at(out))
    contender = make_contender(counter, tracker or DEFAULT_TRACKER)
    contender = replace(
        contender,
        make_counter=started_ahead(contender.make_counter),
        make_tracker=started_ahead(contender.make_tracker),
    )
    return falsification(contender, qualities, scenes, seed_range(1, seed)[0], out, progress)


def _qualities(tracks: Any, tracker: StageName | None) -> tuple[TrackQuality, ...]:
    if tracks is None:
        return ("perfect", "faulty") if tracker is None else ("detected",)
    if tracks not in get_args(TrackQuality):
        raise InputError(f"tracks {tracks!r}: {suggestion(tracks, get_args(TrackQuality))}")
    if tracker is not None and tracks != "detected":
        raise InputError(f"no tracker runs on {tracks} tracks. Remove --tracker or --tracks.")
    return (tracks,)
