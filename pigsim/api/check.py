"""`pigsim.check`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Line
from pigsim.counting.io.layout import Names
from pigsim.counting.supports import Totals
from pigsim.harness.regression.findings import Allowance, BaselineCheck, checked
from pigsim.harness.trials.parallel import Progress
from pigsim.inputs.baselines import NamedCheck, VideoChoices, accepted_baseline
from pigsim.inputs.scenarios import ScenarioNames, ScenarioOptions
from pigsim.inputs.stages import StageNames
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs

DEFAULT_BASELINE = "pigsim-baseline.json"


def check(
    scenarios: ScenarioNames | None = None,
    counters: StageNames | None = None,
    trackers: StageNames | None = None,
    *,
    baseline: AnyPath = DEFAULT_BASELINE,
    update: bool = False,
    allow: int | str = 0,
    seeds: int | None = None,
    first_seed: int | None = None,
    settings: Mapping[str, Any] | None = None,
    line: Line | None = None,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    columns: Names = None,
    classes: Names = None,
    tally: Totals | None = None,
    video: bool | None = None,
    commands: Sequence[str] = (),
    model: AnyPath | None = None,
    reid: AnyPath | None = None,
    look: Mapping[str, Any] | None = None,
    report: AnyPath | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    force: bool = False,
) -> BaselineCheck:
    """Run a baseline's trials again, and find the scenarios that got worse.

    A scenario may have `allow` more errors: a number, or a share of its crossings such as "0.5%".
    With `update`, the results become the baseline. The other arguments are those of `compare`,
    and what is left out is taken from the baseline, except that it never names code to run.

    With `video`, the pictures are counted, as by `compare_video`: by each of `commands`, by each
    script with its own model, and by each counter behind the detector `model`.
    """
    allowance = Allowance.parse(allow)
    options = ScenarioOptions.of(settings, (line, frame_size_px, fps), columns, classes, tally)
    accepted = accepted_baseline(Path(baseline), update=update)
    choices = VideoChoices(video, commands, model, reid, look)
    named = NamedCheck(Path(baseline), accepted, scenarios, counters, trackers, choices)
    plan = named.plan(options, seeds, first_seed, update=update)
    read, written = (None, baseline) if update else (baseline, None)
    outputs = kinds.BASELINE.at(written), kinds.PAGE.at(report)
    check_outputs([*named.trials.files, *named.models(plan), read], *outputs, force=force)
    experiment = named.experiment(plan, workers)
    trials = experiment.run(progress)
    result = checked(experiment, trials, plan, accepted, allowance, baseline, update=update)
    if report is not None:
        from pigsim.report.pages import write_check_page

        write_check_page(report, result, experiment)
    return result
