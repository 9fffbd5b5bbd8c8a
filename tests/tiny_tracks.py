"""Small hand-made tracks. The default gate is the line y = 360 in 1080p; forward is down."""

import numpy as np
from hypothesis import strategies as st

from pigsim.counting.gate import Gate
from pigsim.counting.tables import Frames, Tracks
from pigsim.inputs.stages import counter_factory

GATE = Gate.across((1920, 1080), 30)


def walk(*stops, step=10):
    """The heights of a pig that goes from stop to stop at `step` pixels a frame."""
    heights = [stops[0]]
    for stop in stops[1:]:
        frames = max(1, round(abs(stop - heights[-1]) / step))
        heights += np.linspace(heights[-1], stop, frames + 1)[1:].tolist()
    return heights


def shown(path, start=0, stop=None):
    return [None] * start + path[start:stop]


def in_lane(x, path):
    return [None if y is None else (x, y) for y in path]


def tracks_of(paths, size=(60, 160), fps=30):
    """Tracks from each id's centre in each frame: a height, an (x, y), or None when unseen."""
    half = np.array(size) / 2
    sizes, boxes, ids = [], [], []
    for frame in range(max(map(len, paths.values()), default=0)):
        seen = {i: p[frame] for i, p in paths.items() if frame < len(p) and p[frame] is not None}
        sizes.append(len(seen))
        for track_id, centre in seen.items():
            point = np.array(centre if np.ndim(centre) else (960, centre), float)
            boxes.append([*(point - half), *(point + half)])
            ids.append(track_id)
    return Tracks(Frames.steady(fps, sizes), np.array(boxes), np.ones(len(ids)), np.array(ids))


def totals(counter, tracks, gate=GATE):
    crossings = counter_factory(counter)(gate).count(tracks)
    return crossings.forward, crossings.backward


def wandering(seed, pigs=12, frames=150, grid_px=10):
    """Pigs that roam, leap and vanish. On a coarse grid, they often stand exactly on a line."""
    generator = np.random.default_rng(seed)
    paths = {}
    for pig in range(pigs):
        steps = generator.normal(0, generator.choice([8, 30, 150]), (frames, 2))
        points = generator.uniform((300, 200), (1600, 700)) + steps.cumsum(axis=0)
        points = np.round(np.clip(points, 100, (1820, 980)) / grid_px) * grid_px
        hidden = generator.random(frames) < 0.1
        start = generator.integers(frames)
        hidden[start : start + generator.integers(45)] = True
        paths[pig] = [None if h else tuple(p) for p, h in zip(points, hidden, strict=True)]
    return tracks_of(paths)


lines = st.sampled_from(
    [
        (0, 360, 1920, 360),
        (1920, 360, 0, 360),
        (960, 1080, 960, 0),
        (960, 200, 960, 700),
        (700, 400, 1200, 400),
        (300, 100, 1500, 900),
        (1100, 100, 700, 900),
    ]
)
