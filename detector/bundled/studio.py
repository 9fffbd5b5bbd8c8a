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
import numpy as np

from pigsim.detector.synthetic.corridors import any_corridor, columns_of, corridor_stills
from pigsim.sim.bodies import LEAST_SEEN_SHARE
from pigsim.sim.catalogue import load_scenarios
from pigsim.sim.render.cutouts import NO_PHOTOS, Photos
from pigsim.sim.render.look import pick, stream
from pigsim.sim.render.pen import Still, pen_picture
from pigsim.sim.simulate import simulate

PHOTO_SIZE_PX = (512, 512)
VIDEO_SIZE_PX = (288, 288)  # the part of a 512x288 frame that holds the pigs
# Seeds below this are never trained on, so they are left for measuring.
FIRST_TRAINING_SEED = 10**9

_SEEDS_A_JOB = 16
_CORRIDOR_WORKER_SHARE = 0.36
_photos = NO_PHOTOS

log = logging.getLogger(__name__)


class Studio(ExitStack):
    """Pens and corridors have workers of their own, so that neither waits for the other."""

    def __init__(self, photos: Photos, seed: int, workers: int | None = None) -> None:
        super().__init__()
        # Pictures travel in files: a pipe would be read in small pieces, each waiting for the GIL.
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self._seeds = count(FIRST_TRAINING_SEED * (seed + 1), _SEEDS_A_JOB)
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

    def finished(self) -> Iterator[Still]:
        """The pictures that have become ready, without waiting for more."""
        for job in [job for job in self._jobs if job.done()]:
            self._jobs.pop(job)()
            if error := job.exception():  # one odd seed is no reason to lose a long run
                log.warning("pictures could not be rendered", exc_info=error)
                continue
            file = job.result()
            yield from pickle.loads(file.read_bytes())
            file.unlink()

    def _submit(self, pool: ProcessPoolExecutor, job: Callable[[int], list[Still]]) -> None:
        future = pool.submit(_saved, job, next(self._seeds), self._folder)
        self._jobs[future] = lambda: self._submit(pool, job)


def _prepare(photos_file: Path) -> None:
    global _photos
    _photos = pickle.loads(photos_file.read_bytes())
    cv2.setNumThreads(1)
    os.nice(1)  # the process that feeds the GPU comes first


def _saved(job: Callable[[int], list[Still]], seed: int, folder: Path) -> Path:
    file = folder / str(seed)
    file.write_bytes(pickle.dumps(job(seed)))
    return file


def _pens(seed: int) -> list[Still]:
    sizes = [PHOTO_SIZE_PX] * 5 + [VIDEO_SIZE_PX] * 2
    return [pen_picture(seed + number, size, _photos) for number, size in enumerate(sizes)]


def _corridors(seed: int) -> list[Still]:
    random = stream(seed, "studio")
    scenario = any_corridor(seed)
    if random.random() < 0.5:
        scenario = pick(
            random, load_scenarios(pick(random, ("paper", "paper/7", "herded"), (5, 4, 1)))
        )
    clip = simulate(scenario, seed)
    stills: list[Still] = []
    for number, size in enumerate([PHOTO_SIZE_PX] + [VIDEO_SIZE_PX] * 4):
        photos = _photos if random.random() < 0.15 else NO_PHOTOS
        frames = corridor_stills(clip, 3, seed + number, PHOTO_SIZE_PX[0], photos)
        stills += (_cropped(frame, size[0], random) for frame in frames)
    return stills


def _cropped(still: Still, width_px: int, random: np.random.Generator) -> Still:
    """The columns around a frame's pigs, with the boxes that the simulator would give them."""
    whole = still.xyxy_px
    middle_px = whole[:, ::2].mean() if len(whole) else still.bgr.shape[1] / 2
    left_px = middle_px + random.normal(-0.5, 0.12) * width_px
    return columns_of(still, left_px, width_px, LEAST_SEEN_SHARE)[0]
