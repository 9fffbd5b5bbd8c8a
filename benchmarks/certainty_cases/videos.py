"""Rendered footage, what may vary in it harmlessly, and what may go wrong with it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

import pigsim
from certainty_cases.scenes import (
    SIZE,
    herd,
    line_along,
    line_beside,
    pig_length_px,
    sway_px,
    twin_offset_px,
)
from pigsim.edge.outputs.video_writer import video_writer
from pigsim.sim.clip import Clip
from pigsim.sim.render.corridor import Renderer
from pigsim.sim.scenario import Scenario

WIDTH, HEIGHT = SIZE


@dataclass(frozen=True)
class Footage:
    clip: Clip
    frames: list
    empty: list  # the same corridor with no pig in it
    fps: float
    line: tuple

    def changed(self, change, during=None):
        """With `change(picture, position)` in place of the frames `during`, or of all."""
        during = range(len(self.frames)) if during is None else during
        frames = [change(f, k) if k in during else f for k, f in enumerate(self.frames)]
        return replace(self, frames=frames)

    def write(self, path, random):
        crf = int(random.integers(18, 29))
        with video_writer(path, SIZE, self.fps, preset="ultrafast", crf=crf) as add:
            for position, picture in enumerate(self.frames):
                add(picture, position / self.fps)


def filmed(seed):
    settings, clip = herd(seed)
    nobody = {key: value for key, value in settings.items() if not key.startswith("handler")}
    nobody |= {"herd.pigs": 0, "ends_when_empty": False, "duration_s": 2}
    empty = Renderer(pigsim.simulate(Scenario(), seed, settings=nobody))
    return Footage(clip, list(Renderer(clip)), list(empty), clip.gate.fps, clip.gate.line_px)


def scaled(picture, gain, offset=0.0):
    return cv2.convertScaleAbs(picture, alpha=gain, beta=offset)


def grain(random, spread):
    """Adds fresh sensor noise to a picture."""
    noise = random.normal(0, spread, (HEIGHT + 64, WIDTH + 64, 3)).astype(np.int16)

    def add(picture):
        top, left = random.integers(64, size=2)
        window = noise[top : top + HEIGHT, left : left + WIDTH]
        return cv2.add(picture, window, dtype=cv2.CV_8U)

    return add


def moved(picture, x, y, angle_deg=0.0):
    matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), angle_deg, 1)
    matrix[:, 2] += x, y
    return cv2.warpAffine(picture, matrix, SIZE, borderMode=cv2.BORDER_REFLECT)


def blended(picture, other, share):
    return cv2.blendLinear(other, picture, share, 1 - share)


def flat(colour):
    return np.full((HEIGHT, WIDTH, 3), colour, np.uint8)


def texture(random):
    """Cloth, straw or a hand: blotches of any size, contrast and colour."""
    blotch_px = np.exp(random.uniform(np.log(2), np.log(60)))
    coarse = random.normal(0, 1, (int(HEIGHT / blotch_px) + 2, int(WIDTH / blotch_px) + 2))
    shade = cv2.resize(coarse, SIZE, interpolation=cv2.INTER_CUBIC) * random.uniform(5, 40)
    return np.clip(shade[..., None] + random.uniform(40, 200, 3), 0, 255).astype(np.uint8)


def from_line_px(footage):
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    gate = footage.clip.gate
    return (x - gate.start_px[0]) * gate.normal[0] + (y - gate.start_px[1]) * gate.normal[1]


def spell(footage, random):
    """Every frame, or one to five seconds about some crossing."""
    if random.random() < 0.4:
        return range(len(footage.frames))
    length_s = random.uniform(1, 5)
    start_s = random.choice(footage.clip.truth.time_s) - length_s * random.random()
    return range(max(round(start_s * footage.fps), 0), round((start_s + length_s) * footage.fps))


def as_rendered(footage, random):
    return footage


def idle_spells(footage, random):
    count = int(random.uniform(2, 6) * footage.fps)
    looks = footage.empty[: random.choice((1, len(footage.empty)))]  # 1 is noiseless
    idle = [looks[k % len(looks)] for k in range(count)]
    sizes = footage.clip.perfect.frames.sizes
    ends_empty = sizes[-1] == 0 and np.isnan(footage.clip.scenery.handler_m[-1]).any()
    return replace(
        footage, frames=idle * int(sizes[0] == 0) + footage.frames + idle * int(ends_empty)
    )


def idle_throughout(footage, random):
    looks = footage.empty[: random.choice((1, len(footage.empty)))]
    return replace(footage.changed(lambda _, k: looks[k % len(looks)]), clip=None)


def grey(footage, random):
    return footage.changed(
        lambda f, _: cv2.cvtColor(cv2.cvtColor(f, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    )


def dim(footage, random):
    gain = random.uniform(35, 60) / max(footage.empty[0].mean(), 60)
    return footage.changed(lambda f, _: scaled(f, gain))


def lights_change(footage, random):
    gain, at = random.uniform(0.5, 0.8), random.integers(len(footage.frames))
    frames = random.choice((1, 2 * footage.fps))  # a switch, or a cloud
    ends = random.permutation((gain, random.uniform(1, 1.15)))
    return footage.changed(lambda f, k: scaled(f, np.interp(k, (at, at + frames), ends)))


def lamp(footage, random):
    """It is switched on over a part of the corridor."""
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    reach = np.hypot(x - random.uniform(0, WIDTH), y - random.uniform(0, HEIGHT)) / HEIGHT
    light = np.dstack([1 + random.uniform(0.2, 0.6) * np.exp(-4 * reach**2)] * 3)
    during = range(random.integers(len(footage.frames)), len(footage.frames))
    return footage.changed(lambda f, _: cv2.multiply(f, light, dtype=cv2.CV_8U), during)


def repeated_frames(footage, random):
    times = 2 if footage.fps <= 15 else 1
    frames = [frame for frame in footage.frames for _ in range(times)]
    return replace(footage, frames=frames, fps=times * footage.fps)


def clock(footage, random):
    top = int(random.choice((20, HEIGHT - 10)))

    def stamped(picture, position):
        text = f"2026-03-14 09:41:{position / footage.fps:05.2f}"
        return cv2.putText(picture.copy(), text, (8, top), 0, 0.55, (255, 255, 255), 2)

    return footage.changed(stamped)


def trembling(footage, random):
    return footage.changed(lambda f, _: moved(f, *random.normal(0, 0.5, 2)))


HARMLESS = (
    as_rendered, idle_spells, idle_throughout, grey, dim, lights_change, lamp,
    repeated_frames, clock, trembling,
)  # fmt: skip


def black(footage, random):
    noisy, picture = grain(random, random.choice((0, 3))), flat(random.integers(20))
    return footage.changed(lambda *_: noisy(picture), spell(footage, random))


def covered(footage, random):
    noisy = grain(random, random.uniform(0, 3))
    cover = texture(random) if random.random() < 0.6 else flat(random.integers(256, size=3))
    return footage.changed(lambda *_: noisy(cover), spell(footage, random))


def line_covered(footage, random):
    cover = texture(random) if random.random() < 0.6 else flat(random.integers(256, size=3))
    reach_px = pig_length_px(footage.clip) * random.uniform(0.5, 1.2)
    share = (np.abs(from_line_px(footage)) < reach_px).astype(np.float32)
    return footage.changed(lambda f, _: blended(f, cover, share), spell(footage, random))


def frozen(footage, random):
    during = spell(footage, random)
    is_throughout = len(during) == len(footage.frames)
    held = footage.frames[random.choice(during) if is_throughout else during.start]
    stuck = footage.changed(lambda *_: held, during)
    return clock(stuck, random) if random.random() < 0.5 else stuck


def fog(footage, random):
    clear, blur_px = random.uniform(0.03, 0.25), random.uniform(1, 8)
    veil, noisy = (1 - clear) * random.uniform(130, 220), grain(random, 1.5)
    return footage.changed(
        lambda f, _: noisy(scaled(cv2.blur(f, (int(2 * blur_px),) * 2), clear, veil)),
        spell(footage, random),
    )


def glare(footage, random):
    if random.random() < 0.5:
        gain = random.uniform(2.5, 6) * 110 / footage.empty[0].mean()
        return footage.changed(lambda f, _: scaled(f, gain), spell(footage, random))
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    middle = np.mean(footage.clip.gate.visible_ends_px(), axis=0) + random.normal(0, 20, 2)
    radii = np.hypot(x - middle[0], y - middle[1]) / pig_length_px(footage.clip)
    sun = np.minimum(500 * np.exp(-((radii / random.uniform(0.8, 2)) ** 2)), 255).astype(np.uint8)
    sun = cv2.cvtColor(sun, cv2.COLOR_GRAY2BGR)
    return footage.changed(lambda f, _: cv2.add(f, sun), spell(footage, random))


def dark(footage, random):
    gain, noisy = random.uniform(0.02, 0.1), grain(random, random.uniform(1, 5))
    return footage.changed(lambda f, _: noisy(scaled(f, gain)), spell(footage, random))


def mud(footage, random):
    share, length_px = np.zeros((HEIGHT, WIDTH), np.float32), pig_length_px(footage.clip)
    middle = np.mean(footage.clip.gate.visible_ends_px(), axis=0)
    for _ in range(random.integers(1, 7)):
        centre = (middle + random.normal(0, 0.6 * length_px, 2)).astype(int).tolist()
        axes = (length_px * random.uniform(0.4, 1.1, 2)).astype(int).tolist()
        cv2.ellipse(share, centre, axes, random.uniform(0, 180), 0, 360, 1, -1)
    share = cv2.GaussianBlur(share, (0, 0), random.uniform(2, 10)).clip(0, 1)
    muck = flat(np.array((30, 50, 70)) * random.uniform(0.5, 1.5))
    during = range(spell(footage, random).start, len(footage.frames))
    return footage.changed(lambda f, _: blended(f, muck, share), during)


def knocked(footage, random):
    way, reach_px = random.uniform(0, 2 * np.pi), pig_length_px(footage.clip)
    x, y = reach_px * random.uniform(0.4, 2) * np.array((np.cos(way), np.sin(way)))
    angle_deg = random.choice((0, random.uniform(-25, 25)))
    at = round(random.choice(footage.clip.truth.time_s) * footage.fps)
    during = range(max(at, 1), len(footage.frames))
    return footage.changed(lambda f, _: moved(f, x, y, angle_deg), during)


def swaying(footage, random):
    offset = sway_px(footage.clip, random)
    return footage.changed(lambda f, k: moved(f, *offset(k / footage.fps)), spell(footage, random))


def tiny_pigs(footage, random):
    scale = random.uniform(8, 16) / pig_length_px(footage.clip)
    width, height = round(WIDTH * scale), round(HEIGHT * scale)
    left, top = (WIDTH - width) // 2, (HEIGHT - height) // 2
    yard = footage.empty[0] if random.random() < 0.5 else flat(random.integers(60, 120, size=3))

    def far(picture, _):
        whole = yard.copy()
        small = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
        whole[top : top + height, left : left + width] = small
        return whole

    line = np.array(footage.line) * scale + (left, top, left, top)
    return replace(footage.changed(far), line=tuple(line))


def _pig_shapes(footage, picture):
    differs = cv2.absdiff(picture, footage.empty[0]).max(axis=2) > 0.3 * footage.empty[0].mean()
    return cv2.blur(cv2.medianBlur(differs.astype(np.uint8), 5).astype(np.float32), (3, 3))


def shadows(footage, random):
    offset, depth = twin_offset_px(footage.clip, random), random.uniform(0.5, 0.9)

    def cast(picture, _):
        pigs = _pig_shapes(footage, picture)
        return blended(picture, flat(0), np.float32(depth) * moved(pigs, *offset) * (1 - pigs))

    return footage.changed(cast)


def reflections(footage, random):
    """A wet wall mirrors the pigs, at the edge of the corridor."""
    gate, boxes = footage.clip.gate, footage.clip.perfect.xyxy_px
    axis = int(abs(gate.tangent[1]) > 0.7)
    mirror = np.eye(2, 3)
    mirror[axis, axis], mirror[axis, 2] = -1, 2 * np.percentile(boxes[:, axis + 2], 95)
    strength = np.float32(random.uniform(0.4, 0.8))

    def mirrored(picture, _):
        pigs = _pig_shapes(footage, picture)
        share = strength * cv2.warpAffine(pigs, mirror, SIZE) * (1 - pigs)
        return blended(picture, cv2.warpAffine(picture, mirror, SIZE), share)

    return footage.changed(mirrored)


def along(footage, random):
    return replace(footage, line=line_along(footage.clip, random))


def beside(footage, random):
    return replace(footage, line=line_beside(footage.clip, random))


FAULTS = (
    black, covered, line_covered, frozen, fog, glare, dark, mud, knocked, swaying, tiny_pigs,
    shadows, reflections, along, beside,
)  # fmt: skip
