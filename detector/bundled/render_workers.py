"""Processes that render fresh pictures for as long as a network trains. They import no torch."""

import logging
import multiprocessing
import os
import pickle
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import cv2

from pigsim.detector.synthetic.corridors import any_corridor, corridor_stills
from pigsim.detector.synthetic.handlers import handler_stills
from pigsim.sim.catalogue import load_scenarios
from pigsim.sim.render.cutouts import NO_PHOTOS, RealPictures
from pigsim.sim.render.layers import Size
from pigsim.sim.render.look import pick, stream
from pigsim.sim.render.pen import Still, pen_picture
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate

# Seeds below this are never trained on, so they are left for measuring.
FIRST_TRAINING_SEED = 10**9

_SEEDS_A_JOB = 16
_CORRIDOR_WORKER_SHARE = 0.25
_photos = NO_PHOTOS

Job = Callable[[int, Size], list[Still]]

log = logging.getLogger(__name__)


class RenderWorkers(ExitStack):
    """Pens and corridors have workers of their own, so that neither waits for the other."""

    def __init__(self, photos: RealPictures, size_px: Size, workers: int | None = None) -> None:
        super().__init__()
        self._size_px = size_px
        # Pictures travel in files: a pipe would be read in small pieces, each waiting for the GIL.
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self._seeds = count(FIRST_TRAINING_SEED, _SEEDS_A_JOB)
        self._jobs: dict[Future[Path], Callable[[], None]] = {}
        (photos_file := self._folder / "photos").write_bytes(pickle.dumps(photos))
        cores = max(workers or (os.cpu_count() or 1) - 2, 2)
        for_corridors = max(round(cores * _CORRIDOR_WORKER_SHARE), 1)
        for job, processes in ((_pens, cores - for_corridors), (_corridors, for_corridors)):
            spawning = multiprocessing.get_context("spawn")
            pool = ProcessPoolExecutor(processes, spawning, _prepare, (photos_file,))
            self.callback(pool.shutdown, cancel_futures=True)
            for _ in range(8 * processes):
                self._submit(pool, job)

    def finished(self) -> Iterator[tuple[bool, Still]]:
        """The pictures that have become ready, and whether each is of a pen, without waiting."""
        for job in [job for job in self._jobs if job.done()]:
            self._jobs.pop(job)()
            if error := job.exception():  # one odd seed is no reason to lose a long run
                log.warning("pictures could not be rendered", exc_info=error)
                continue
            file = job.result()
            yield from pickle.loads(file.read_bytes())
            file.unlink()

    def _submit(self, pool: ProcessPoolExecutor, job: Job) -> None:
        future = pool.submit(_saved, job, next(self._seeds), self._size_px, self._folder)
        self._jobs[future] = lambda: self._submit(pool, job)


def _prepare(photos_file: Path) -> None:
    global _photos
    _photos = pickle.loads(photos_file.read_bytes())
    cv2.setNumThreads(1)
    os.nice(10)  # the process that feeds the GPU comes first


def _saved(job: Job, seed: int, size_px: Size, folder: Path) -> Path:
    file = folder / str(seed)
    file.write_bytes(pickle.dumps([(job is _pens, still) for still in job(seed, size_px)]))
    return file


def _pens(seed: int, size_px: Size) -> list[Still]:
    return [pen_picture(seed + number, size_px, _photos) for number in range(6)]


def _corridors(seed: int, size_px: Size) -> list[Still]:
    random, side_px = stream(seed, "training corridor"), max(size_px)
    suite = pick(random, (None, "paper", "paper/7", "herded"), (8, 3, 3, 2))
    scenario = pick(random, load_scenarios(suite)) if suite else any_corridor(seed)
    if suite is None and random.random() < 0.25:
        scenario = with_settings(
            scenario, {"handler": {}, "herd.pigs": int(random.integers(3, 12))}
        )
    clip = simulate(scenario, seed)
    stills: list[Still] = []
    for look_seed in range(seed, seed + 4):
        if scenario.handler and look_seed % 4:
            frames = handler_stills(clip, 3, look_seed, side_px, bare_arms=random.random() < 0.7)
            stills += (frame.still for frame in frames)
        else:
            photos = _photos if random.random() < 0.15 else NO_PHOTOS
            stills += corridor_stills(clip, 4, look_seed, side_px, photos)
    return stills
