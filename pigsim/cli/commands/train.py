"""`pigsim train`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from pigsim.cli import options
from pigsim.cli.options import argument, option
from pigsim.cli.output import say, show
from pigsim.counting.errors import InputError

PANEL = options.DETECTOR_PANEL


def command(
    context: typer.Context,
    out: Annotated[Path, option("The run's folder.", "DIR")],
    data: Annotated[
        Path | None, argument("A dataset's folder or YAML, or a folder of crops.", "DATA")
    ] = None,
    architecture: Annotated[
        str | None,
        option(
            "yolo-pig-n, yolo-pig-s, yolov8n-egv or a baseline, with any changes "
            "(yolo-pig-s:dysample=false); or resnet or densenet121 for re-identification. "
            "Default: yolo-pig-s on a GPU, yolo-pig-n on a CPU.",
            "NAME",
            name="--arch",
        ),
    ] = None,
    start_from: Annotated[
        str | None, option("Fine-tune this checkpoint, or 'bundled'.", "FILE", name="--from")
    ] = None,
    resume: Annotated[bool, option("Finish the run in --out.", name="--resume")] = False,
    ablation: Annotated[
        str | None, option("Train all of a paper's tables: yolo-pig, yolov8n-egv.", "PAPER")
    ] = None,
    recipe: Annotated[
        str | None,
        option(
            "paper (the default on a GPU), quick (on a CPU) or fine-tune (with --from).", "NAME"
        ),
    ] = None,
    epochs: Annotated[int | None, option("Passes over the training set.")] = None,
    batch: Annotated[int | None, option("Pictures in a step.")] = None,
    input_size: Annotated[
        str | None, option("The network's input, in multiples of 32.", "WxH")
    ] = None,
    minutes: Annotated[
        float | None, option("Shorten the schedule to end within this time.")
    ] = None,
    seed: Annotated[int | None, option("For the first weights and the batches.")] = None,
    settings: Annotated[
        list[str] | None, option("Change the recipe: patience=20.", "KEY=VALUE", name="--set")
    ] = None,
    device: Annotated[str, option("auto, cpu, cuda or cuda:N.")] = "auto",
    workers: Annotated[
        int, option("With --ablation: how many runs train at once.", min=1, max=64)
    ] = 1,
    json_path: options.JsonOption = None,
) -> None:
    """Train a detector or a re-identification network, or run a paper's ablations."""
    options.refuse_missing(data)
    from pigsim.api.train import ablate, train
    from pigsim.report.detectors import ablation_report

    named = {
        "epochs": epochs,
        "batch": batch,
        "size_px": options.parse_size(input_size, "--input-size"),
        "max_minutes": minutes,
        "seed": seed,
    }
    changes: dict[str, Any] = dict(options.parse_assignments(settings))
    for key in changes:
        if named.get(key) is not None:
            raise InputError(f"--set {key} is also given by its own option. Keep one.")
    changes |= {key: value for key, value in named.items() if value is not None}
    if ablation is not None:
        if data is None or architecture or start_from:
            raise InputError("--ablation needs a dataset, and chooses the architectures itself.")
        options.refuse_given(context, "--ablation, which always resumes", "--resume")
        tables = ablate(
            ablation,
            data,
            out,
            recipe=recipe,
            settings=changes,
            device=device,
            workers=workers,
            on_run=lambda run: say(f"{run.architecture}: mAP50 {run.accuracy.map50:.3f}"),
        ).as_json()
        show(tables, json_path, *ablation_report(tables))
        return
    options.refuse_given(context, "a run without --ablation", "--workers")
    result = train(
        data,
        out,
        architecture,
        recipe=recipe,
        settings=changes,
        start_from=start_from,
        resume=resume,
        device=device,
        on_epoch=say,
    )
    first, lines = result.history[0], [f"Kept in {result.checkpoint}: {result.best}"]
    if result.best.epoch == 0:
        lines.append(f"No epoch beat those weights on val. The last: {result.history[-1]}")
    elif first.epoch == 0:
        lines.append(f"It began at {first}")
    lines.append(
        f"To count with it, first run: pigsim export {shlex.quote(str(result.checkpoint))}"
    )
    show(result.as_json(), json_path, *lines)
