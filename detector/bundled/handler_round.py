"""The last round of the bundled detector, in which it learns that a handler is no pig."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
import typer

from pigsim.detector.bundled.class_branches import cells_of, teach
from pigsim.detector.bundled.command import run_round
from pigsim.detector.bundled.completion import partly_labelled
from pigsim.detector.bundled.studio import FIRST_TRAINING_SEED, PHOTO_SIZE_PX, VIDEO_SIZE_PX
from pigsim.detector.synthetic.corridors import any_corridor, columns_of, corridor_stills
from pigsim.detector.synthetic.handlers import HandlerStill, handler_stills
from pigsim.detector.training.checkpoint import (
    BEST_FILE,
    compact_weights,
    refuse_used,
    save_checkpoint,
)
from pigsim.detector.training.trained import load_detector
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs
from pigsim.sim.catalogue import load_scenarios
from pigsim.sim.render.look import pick, stream
from pigsim.sim.render.pen import Still, pen_picture
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate

_FIRST_SEED = 3 * FIRST_TRAINING_SEED  # after those of rounds 1 and 2
_BARE_SHARE = 0.8


def main(
    out: Annotated[Path, typer.Argument(help="A new folder for the checkpoint.")],
    start_from: Annotated[Path, typer.Option(help="The last round's best.pt.")],
    photos: Annotated[Path | None, typer.Option(help="Real photos with YOLO outlines.")] = None,
    looks: Annotated[int, typer.Option(min=1, help="How many handlers to draw.")] = 1400,
) -> None:
    """Lower the scores of boxes on handlers, and hold all others where they are."""
    refuse_used(out)
    check_outputs((), kinds.CHECKPOINT.at(out / BEST_FILE))
    torch.manual_seed(0)
    trained = load_detector(start_from)
    teach(trained.network, cells_of(trained.network, pictures(looks, photos)))
    weights = compact_weights(trained.network)
    save_checkpoint(out / BEST_FILE, dataclasses.replace(trained.checkpoint, weights=weights))


def pictures(looks: int, photos: Path | None) -> Iterator[Still | HandlerStill]:
    """Handlers, and pictures of every kind that the earlier rounds saw."""
    if photos:
        yield from partly_labelled(photos, PHOTO_SIZE_PX[0])
    herded = load_scenarios("herded")
    for seed in range(_FIRST_SEED, _FIRST_SEED + looks):
        random = stream(seed, "handler round")
        varied = any_corridor(seed)
        scenario = pick(random, (pick(random, herded), varied), (3, 2))
        flow_deg = pick(random, (0, 180, varied.camera.flow_deg))
        settings = {"handler": {}, "herd.pigs": random.integers(3, 20).item()}
        clip = simulate(with_settings(scenario, {**settings, "camera.flow_deg": flow_deg}), seed)
        side_px = pick(random, (512, 640), (4, 1))
        bare_arms = random.random() < _BARE_SHARE
        for picture in handler_stills(clip, 3, seed, side_px, bare_arms=bare_arms):
            yield _around_handler(picture, random)
        if seed % 5 == 0:
            yield pen_picture(seed, pick(random, (PHOTO_SIZE_PX, VIDEO_SIZE_PX)))
            yield from corridor_stills(simulate(varied, seed), 1, seed + looks, side_px)


def _around_handler(picture: HandlerStill, random: np.random.Generator) -> HandlerStill:
    width_px = VIDEO_SIZE_PX[0]
    wanted_px = picture.middle_px[0] - random.uniform(0.1, 0.9) * width_px
    still, left_px = columns_of(picture.still, wanted_px, width_px, least_seen_share=0)
    return picture._replace(still=still, middle_px=picture.middle_px - (left_px, 0))


if __name__ == "__main__":
    run_round(main)
