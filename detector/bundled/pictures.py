"""The rendered pictures that the bundled detector learns from. Their workers import no torch."""

import itertools
import multiprocessing
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2

from pigsim.detector.bundled.hard_looks import hard_stills
from pigsim.detector.synthetic.corridors import any_corridor, corridor_stills
from pigsim.detector.synthetic.handlers import handler_stills
from pigsim.detector.synthetic.writing import write_still
from pigsim.edge.detector import Detector
from pigsim.sim.catalogue import load_scenarios
from pigsim.sim.render.cutouts import NO_PHOTOS, RealPictures
from pigsim.sim.render.look import choose_look, pick, stream
from pigsim.sim.render.pen import FROM_THE_SIDE, Still, pen_picture
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate

PICTURE_SIZE_PX = (512, 384)
# Seeds below this are never trained on, so they are left for measuring.
FIRST_TRAINING_SEED = 10**9

_FIRST_HANDLER_SEED, _FIRST_DARK_SEED = 2 * FIRST_TRAINING_SEED, 3 * FIRST_TRAINING_SEED
_FIRST_HARD_SEED, _FIRST_SIDE_SEED = 4 * FIRST_TRAINING_SEED, 5 * FIRST_TRAINING_SEED
_SEEDS_A_CLIP, _SEEDS_A_DARK_CLIP = 16, 1000
_VALIDATE_EVERY = 40  # pens or clips
_photos = NO_PHOTOS
_detector: Detector | None = None


class Scenes(NamedTuple):
    """How many of each to simulate. Dark herds add a quarter to the corridors."""

    pens: int  # of one picture
    corridors: int  # of about 15
    handlers: int  # of 12
    hard_corridors: int = 0  # of about 10
    side_pens: int = 0  # of one picture


def render_pictures(
    folder: Path,
    scenes: Scenes,
    photos: RealPictures,
    model: Path | None = None,
    workers: int | None = None,
) -> None:
    """Write a dataset. The hard corridors are those that `model` finds hard."""
    counts = {
        pen: scenes.pens,
        corridor: scenes.corridors,
        dark_herd: scenes.corridors // 4,
        handler: scenes.handlers,
        hard_corridor: scenes.hard_corridors,
        side_pen: scenes.side_pens,
    }
    spawning = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, spawning, _prepare, (photos, model)) as pool:
        for job, count in counts.items():
            list(pool.map(partial(write_scene, folder, job), range(count)))


def write_scene(folder: Path, job: Callable[[int], Iterable[Still]], number: int) -> None:
    split = "train" if number % _VALIDATE_EVERY else "val"
    for index, still in enumerate(job(number)):
        write_still(folder, f"{split}/{job.__name__}/{number:06}-{index:02}", still)


def pen(number: int) -> Iterable[Still]:
    yield pen_picture(FIRST_TRAINING_SEED + number, PICTURE_SIZE_PX, _photos)


def side_pen(number: int) -> Iterable[Still]:
    yield pen_picture(_FIRST_SIDE_SEED + number, PICTURE_SIZE_PX, _photos, FROM_THE_SIDE)


def corridor(number: int) -> Iterable[Still]:
    seed = FIRST_TRAINING_SEED + _SEEDS_A_CLIP * number
    return _clip_in_looks(seed, range(seed, seed + 4))


def dark_herd(number: int) -> Iterable[Still]:
    """Black and red herds are the hardest to see, and too rare among looks to be learnt."""
    seed = _FIRST_DARK_SEED + _SEEDS_A_DARK_CLIP * number
    seeds, breeds = itertools.count(seed), ("black", "black", "black", "red")
    return _clip_in_looks(
        seed, [next(each for each in seeds if choose_look(each).breed == breed) for breed in breeds]
    )


def _clip_in_looks(seed: int, look_seeds: Iterable[int]) -> Iterable[Still]:
    """Most frames of a clip with a handler show the handler."""
    random, side_px = stream(seed, "training corridor"), max(PICTURE_SIZE_PX)
    suite = pick(random, (None, "paper", "paper/7", "herded"), (8, 3, 3, 2))
    scenario = pick(random, load_scenarios(suite)) if suite else any_corridor(seed)
    if suite is None and random.random() < 0.25:
        scenario = with_settings(
            scenario, {"handler": {}, "herd.pigs": int(random.integers(3, 12))}
        )
    clip = simulate(scenario, seed)
    for look_seed in look_seeds:
        if scenario.handler and look_seed % 4:
            frames = handler_stills(clip, 3, look_seed, side_px, bare_arms=random.random() < 0.7)
            yield from (frame.still for frame in frames)
        else:
            photos = _photos if random.random() < 0.15 else NO_PHOTOS
            yield from corridor_stills(clip, 4, look_seed, side_px, photos)


def hard_corridor(number: int) -> Iterable[Still]:
    """A few pigs of a fair size, since tiny ones in a jam are hard in any look."""
    assert _detector is not None
    seed = _FIRST_HARD_SEED + _SEEDS_A_CLIP * number
    scenario = any_corridor(seed, most_lengths_in_view=6, most_pigs_in_view=10)
    looks = range(seed, seed + _SEEDS_A_CLIP)
    return hard_stills(simulate(scenario, seed), looks, max(PICTURE_SIZE_PX), _detector)


def handler(number: int) -> Iterable[Still]:
    """Two frames each of six handlers, most of them with bare arms, which look like piglets."""
    seed = _FIRST_HANDLER_SEED + _SEEDS_A_CLIP * number
    random = stream(seed, "training handler")
    varied = with_settings(any_corridor(seed), {"handler": {}, "herd.pigs": 3})
    clip = simulate(pick(random, (pick(random, load_scenarios("herded")), varied), (2, 1)), seed)
    for look_seed in range(seed, seed + 6):
        bare_arms = random.random() < 0.7
        frames = handler_stills(clip, 2, look_seed, max(PICTURE_SIZE_PX), bare_arms=bare_arms)
        yield from (frame.still for frame in frames)


def _prepare(photos: RealPictures, model: Path | None) -> None:
    global _photos, _detector
    _photos, _detector = photos, Detector(model, threads=1) if model else None
    cv2.setNumThreads(1)
