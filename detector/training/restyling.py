"""Changes of tone and texture that keep a network from trusting the renderer's own."""

import cv2
import numpy as np

from pigsim.detector.training.augmentation import LUMA
from pigsim.sim.render.layers import Layer, as_image, blurred, size_of
from pigsim.sim.render.look import between, pick
from pigsim.sim.render.optics import compressed


def restyled(random: np.random.Generator, rgb: Layer) -> Layer:
    """A picture from 0 to 1, under bars, contrast, a tone curve and noise of its own."""
    width, height = size = size_of(rgb)

    def happens(share: float) -> bool:
        return random.random() < share

    def noise(columns: int, rows: int, spread: float, channels: int = 3) -> Layer:
        draws = spread * random.standard_normal((rows, columns, channels), np.float32)
        return cv2.resize(np.repeat(draws, 3 // channels, axis=2), size)

    def away_from(smooth: Layer, gain: float) -> Layer:
        return cv2.addWeighted(rgb, 1 + gain, smooth, -gain, 0)

    if happens(0.35):
        rgb = _behind_bars(random, rgb)
    if happens(0.5):  # a wide dynamic range raises local contrast; a dusty lens lowers it
        side = round(between(random, 5, 41))
        rgb = away_from(cv2.blur(rgb, (side, side)), random.uniform(-0.4, 0.7))
    if happens(0.5):
        rgb = away_from(blurred(rgb, between(random, 0.6, 1.5)), random.uniform(-1, 1))
    if happens(0.4):
        rgb = cv2.transform(rgb, np.eye(3) + random.normal(0, 0.045, (3, 3)))
    if happens(0.4):  # uneven light
        rgb = rgb * cv2.exp(noise(4, 3, 0.4, channels=1))
    if happens(0.25):  # sun through a door or a window, beside deep shade
        columns, rows = random.integers(3, 7, 2).tolist()
        edge = noise(columns, rows, between(random, 2, 30), channels=1).clip(-1, 1)
        rgb = rgb * cv2.exp(random.uniform(0.25, 0.7) * edge - random.uniform(0, 0.3))
    if happens(0.35):  # real skin and floors are more mottled than drawn ones
        cell_px = between(random, 2, 12)
        columns, rows = round(width / cell_px), round(height / cell_px)
        rgb = rgb * (1 + noise(columns, rows, random.uniform(0.02, 0.09), channels=1))
    if happens(0.7):  # skewed to the dark, where a camera that exposes for a window leaves the pigs
        rgb = cv2.pow(rgb.clip(1e-4, 1), float(np.exp(random.normal(0.08, 0.35))))
    if happens(0.3):
        rgb = rgb + noise(width // 8, height // 8, random.uniform(0, 0.02))
    if happens(0.25):
        rgb = rgb + noise(width * 2 // 3, height * 2 // 3, random.uniform(0, 0.025), channels=1)
    if happens(0.12):
        rgb = cv2.transform(rgb, np.tile(LUMA, (3, 1)))
    if happens(0.15):  # a recorder that saves its disk
        rgb = compressed(as_image(255 * rgb), int(random.integers(15, 50))) / np.float32(255)
    return np.asarray(rgb.clip(0, 1))


def _behind_bars(random: np.random.Generator, rgb: Layer) -> Layer:
    """Rails, pipes and cables near the lens. A pig that they cut in two is still one pig."""
    size, barred = np.array(size_of(rgb)), (255 * rgb).astype(np.uint8)
    brightest = np.percentile(barred[::8, ::8], random.uniform(60, 99), axis=(0, 1))
    # A bar of the pigs' own colour is the hardest to see past.
    colour = pick(random, (brightest, random.uniform(20, 250) * random.uniform(0.8, 1, 3)))
    slant = pick(random, (random.normal(0, 0.08), random.uniform(0, np.pi)))
    for angle in slant + np.pi / 2 * random.integers(2, size=random.integers(1, 5)):
        through, width_px = size * random.random(2), between(random, 2, 30)
        along = np.array((np.cos(angle), np.sin(angle)))
        for _ in range(pick(random, (1, 1, 2, 3))):  # the rails of a gate, one behind another
            ends = [(through + side * size.sum() * along).astype(int).tolist() for side in (-1, 1)]
            # A round bar is darker at its edges.
            for share, shade in ((1, random.uniform(0.3, 0.8)), (0.7, 0.85), (0.4, 1)):
                thickness = max(round(share * width_px), 1)
                cv2.line(barred, ends[0], ends[1], list(shade * colour), thickness, cv2.LINE_AA)
            through += along[::-1] * (1, -1) * width_px * random.uniform(0.8, 2)
            width_px *= 0.8
    return barred / np.float32(255)
