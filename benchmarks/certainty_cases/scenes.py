"""Short herds under varied cameras, and the lines that miss them."""

import itertools

import numpy as np

import pigsim
from pigsim.counting.errors import InputError
from pigsim.sim.scenario import Scenario

SIZE = (512, 288)


def herd_settings(random, *, is_log):
    """Logs cost little, so theirs are longer, denser and at more rates and sizes."""
    weight_kg = float(np.exp(random.uniform(np.log(7), np.log(115))))
    length_m = 0.27 * weight_kg ** (1 / 3)
    flow_deg = int(random.choice((0, 90, 90, 180, 270)))
    lengths_in_view = random.uniform(4, 7) if flow_deg % 180 == 0 else random.uniform(3, 5)
    scale = random.choice((1.25, 2.5, 3.75)) if is_log else 1
    rates = (5, 8, 10, 12, 15, 25, 30) if is_log else (6, 6, 8, 8, 8, 10, 10, 12, 15, 25)
    settings = {
        "duration_s": 60 if is_log else 8,
        "ends_when_empty": True,
        "corridor.width_m": length_m * random.uniform(1.2, 2.2),
        "herd.pigs": int(random.integers(3, 40 if is_log else 11)),
        "herd.pigs_in_view": random.uniform(2, 10 if is_log else 8),
        "herd.weight_kg": weight_kg,
        "herd.speed_m_s": length_m * random.uniform(1, 2),
        "camera.width_px": int(SIZE[0] * scale),
        "camera.height_px": int(SIZE[1] * scale),
        "camera.fps": float(random.choice(rates)),
        "camera.view_m": length_m * lengths_in_view,
        "camera.flow_deg": flow_deg + random.choice((0, 0, random.uniform(-12, 12))),
        "gate.position": random.uniform(0.35, 0.6),
    }
    if random.random() < 0.4:
        settings["camera.tilt_deg"] = random.uniform(-25, 25)
        settings["camera.distortion"] = random.uniform(0, 0.6)
    if random.random() < 0.25:
        settings["handler.speed_m_s"] = settings["herd.speed_m_s"]
    if random.random() < 0.2:  # the whole herd stands still for a while
        at_m = length_m * random.uniform(-0.5, 1)
        settings["behaviour.holdups"] = [{"at_s": 0, "for_s": random.uniform(3, 6), "at_m": at_m}]
    return {key: getattr(value, "item", lambda v=value: v)() for key, value in settings.items()}


def herd(seed, *, is_log=False, more=None):
    """The settings and clip of the first draw that can be run and in which pigs cross."""
    for draw in itertools.count():
        settings = herd_settings(np.random.default_rng([seed, draw]), is_log=is_log) | (more or {})
        try:
            clip = pigsim.simulate(Scenario(), seed, settings=settings)
        except InputError:
            if draw > 50:
                raise
            continue
        if clip.truth.forward:
            return settings, clip


def pig_length_px(clip):
    boxes = clip.perfect.xyxy_px
    return float(np.percentile((boxes[:, 2:] - boxes[:, :2]).max(axis=1), 70))


def line_along(clip, random):
    """A line with the flow, where the line should be across it."""
    width, height = clip.gate.frame_size_px
    share = random.uniform(0.3, 0.7)
    if abs(clip.gate.normal[1]) > 0.7:
        return share * width, 0, share * width, height
    return 0, share * height, width, share * height


def line_beside(clip, random):
    """A line that ends before the corridor begins, or part of the way across it."""
    start, end = np.array(clip.gate.visible_ends_px())
    boxes = clip.perfect.xyxy_px
    along = ((boxes[:, :2] + boxes[:, 2:]) / 2 - start) @ clip.gate.tangent
    reach = random.choice((along.min() * random.uniform(0.5, 1), np.percentile(along, 40)))
    return *start, *(start + (end - start) * max(reach, 8) / np.hypot(*(end - start)))


def sway_px(clip, random):
    """The picture's offset at any time."""
    way = np.array(clip.gate.normal) + random.normal(0, 0.3, 2)
    reach_px, hertz = pig_length_px(clip) * random.uniform(0.25, 0.7), random.uniform(0.3, 2)
    return lambda time_s: np.multiply.outer(np.sin(2 * np.pi * hertz * time_s), reach_px * way)


def twin_offset_px(clip, random):
    """Where a pig's shadow or reflection lies: to its side, and a little ahead or behind."""
    aside = random.choice((-1, 1)) * random.uniform(0.5, 1) * np.array(clip.gate.tangent)
    return pig_length_px(clip) * (aside + random.uniform(-0.4, 0.4) * np.array(clip.gate.normal))
