"""`pigsim train`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from pigsim.cli import options
from pigsim.cli.output import show
from pigsim.counting.errors import InputError

PANEL = options.DETECTOR_PANEL


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The run's folder.")],
    data: Annotated[
        Path | None,
        typer.Argument(metavar="DATA", help="A dataset's folder or YAML, or a folder of crops."),
    ] = None,
    architecture: Annotated[
        str | None,
        typer.Option(
            "--arch",
            metavar="NAME",
            help="yolo-pig-n, yolo-pig-s, yolov8n-egv or a baseline, with any changes "
            "(yolo-pig-s:dysample=false); or resnet or densenet121 for re-identification. "
            "Default: yolo-pig-s on a GPU, yolo-pig-n on a CPU.",
        ),
    ] = None,
    start_from: Annotated[
        str | None,
        typer.Option("--from", metavar="FILE", help="Fine-tune this checkpoint, or 'bundled'."),
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Finish the run in --out.")] = False,
    ablation: Annotated[
        str | None,
        typer.Option(metavar="PAPER", help="Train all of a paper's tables: yolo-pig, yolov8n-egv."),
    ] = None,
    recipe: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="paper (the default on a GPU), quick (on a CPU) or fine-tune (with --from).",
        ),
    ] = None,
    epochs: Annotated[int | None, typer.Option(help="Passes over the training set.")] = None,
    batch: Annotated[int | None, typer.Option(help="Pictures in a step.")] = None,
    input_size: Annotated[
        str | None, typer.Option(metavar="WxH", help="The network's input, in multiples of 32.")
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(help="Shorten the schedule to end within this time.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="For the first weights and the batches.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change the recipe: patience=20."),
    ] = None,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    workers: Annotated[
        int, typer.Option(min=1, max=64, help="With --ablation: how many runs train at once.")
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
        "size_px": options.parse_size(input_size),
        "max_minutes": minutes,
        "seed": seed,
    }
    changes: dict[str, Any] = dict(options.parse_assignments(settings))
    changes |= {key: value for key, value in named.items() if value is not None}
    if ablation is not None:
        if data is None or architecture or start_from:
            raise InputError("--ablation needs a dataset, and chooses the architectures itself.")
        tables = ablate(
            ablation,
            data,
            out,
            recipe=recipe,
            settings=changes,
            device=device,
            workers=workers,
            on_run=lambda run: _say(f"{run.architecture}: mAP50 {run.accuracy.map50:.3f}"),
        ).as_json()
        show(tables, json_path, *ablation_report(tables))
        return
    result = train(
        data,
        out,
        architecture,
        recipe=recipe,
        settings=changes,
        start_from=start_from,
        resume=resume,
        device=device,
        on_epoch=lambda epoch: _say(str(epoch)),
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


def _say(progress: str) -> None:
    if sys.stderr.isatty():
        print(progress, file=sys.stderr)
