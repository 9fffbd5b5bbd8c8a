"""Train and measure every detector that one of the papers compares, all by one recipe."""

import gc
import multiprocessing
import re
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import torch

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.settings import suggestion
from pigsim.detector.evaluation.evaluate import Evaluation, evaluate
from pigsim.detector.training.ablation_tables import ABLATIONS
from pigsim.detector.training.checkpoint import LAST_FILE
from pigsim.detector.training.history import Epoch
from pigsim.detector.training.recipe import Recipe
from pigsim.detector.training.run import Training
from pigsim.detector.training.train import resume, saved_run, train

Measured = tuple[Training[Epoch], Evaluation]


@dataclass(frozen=True)
class Ablation:
    paper: str
    recipe: Recipe
    runs: dict[str, Measured]

    def as_json(self) -> dict[str, Any]:
        return {
            "paper": self.paper,
            "recipe": msgspec.to_builtins(self.recipe),
            "tables": {
                title: [{**self._figures(row.architecture), "paper": row._asdict()} for row in rows]
                for title, rows in ABLATIONS[self.paper].items()
            },
        }

    def _figures(self, architecture: str) -> dict[str, Any]:
        training, evaluation = self.runs[architecture]
        figures = {key: value for key, value in evaluation.as_json().items() if key != "worst"}
        last = training.history[-1]
        return {**figures, "epochs": last.epoch, "steps": last.steps, "seconds": last.seconds}


def ablate(
    paper: str,
    data: AnyPath,
    out: AnyPath,
    recipe: Recipe,
    *,
    device: str = "auto",
    workers: int = 1,
    on_run: Callable[[Evaluation], None] | None = None,
) -> Ablation:
    """Run the ablations of `yolo-pig` or `yolov8n-egv`, each into its own folder under `out`.

    Called again, it keeps finished runs and resumes the others. `workers` runs train at once.
    """
    if paper not in ABLATIONS:
        raise InputError(f"unknown ablation {paper!r}. {suggestion(paper, ABLATIONS)}")
    if workers < 1:
        raise InputError(f"workers must be 1 or more, not {workers}.")
    names = list(
        dict.fromkeys(row.architecture for rows in ABLATIONS[paper].values() for row in rows)
    )
    for folder in (_folder(out, name) for name in names):
        if (folder / LAST_FILE).exists() and saved_run(folder)[1] != recipe:
            raise InputError(f"{folder} was trained by another recipe. Use another folder.")
    measure = partial(_train_and_evaluate, data, out, recipe, device)
    threads = max(1, torch.get_num_threads() // workers)
    runs = {}
    with ProcessPoolExecutor(
        workers, multiprocessing.get_context("spawn"), torch.set_num_threads, (threads,)
    ) as pool:
        results = map(measure, names) if workers == 1 else pool.map(measure, names)
        for name, result in zip(names, results, strict=True):
            runs[name] = result
            if on_run is not None:
                on_run(result[1])
    return Ablation(paper, recipe, runs)


def _folder(out: AnyPath, architecture: str) -> Path:
    return Path(out, re.sub("[:=]", "_", architecture))


def _train_and_evaluate(
    data: AnyPath, out: AnyPath, recipe: Recipe, device: str, architecture: str
) -> Measured:
    folder = _folder(out, architecture)
    if (folder / LAST_FILE).exists():
        training = resume(folder, data, device=device)
    else:
        training = train(data, folder, architecture, recipe, device=device)
    gc.collect()  # the run's reference cycles hold its GPU memory
    return training, evaluate(data, training.checkpoint, out=folder, device=device)
