"""What happens to a still scene on its way into a file: exposure, glare, the lens and the codec."""

import cv2
import numpy as np

from pigsim.sim.render.layers import (
    Image,
    Layer,
    Size,
    any_colour,
    as_image,
    blurred,
    covered,
    grid,
    shaded,
    size_of,
)
from pigsim.sim.render.lighting import colour_cast, illumination
from pigsim.sim.render.look import Look, between, pick


def exposed(random: np.random.Generator, light: Layer, look: Look, size: Size) -> Layer:
    """A picture of `size`, from 0 to 255, of the `light` that reaches the lens."""
    light = cv2.resize(light, size, interpolation=cv2.INTER_AREA)
    light = shaded(light, illumination(random, look, size) ** 2)
    light *= between(random, 0.08, 0.33) / float(np.minimum(light, 1)[::8, ::8].mean())
    if random.random() < 0.4:  # bright things bloom
        light += random.uniform(0.02, 0.2) * blurred(np.minimum(light, 4), between(random, 3, 25))
    shoulder = random.uniform(0, 0.7)  # at 0, highlights are cut off and not rolled off
    light = np.maximum(light * (1 + shoulder / 2) / (1 + shoulder * light), 0)
    picture = 255 * cv2.pow(light, between(random, 0.42, 0.85))
    grey = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    picture = np.minimum(picture + random.uniform(0, 0.5) * (grey - picture), 255)
    for _ in range(pick(random, (0, 1, 3), (8, 2, 1))):  # glare, and smears on the lens
        smear = pick(random, ((20, 20, 20), (200, 200, 200), any_colour(random, 0.3)))
        picture = covered(picture, smear, _glow(random, picture) * random.uniform(0.2, 0.8))
    # A camera's white balance and exposure undo much of the cast.
    cast = colour_cast(random, look)
    if look.light != "infrared":
        cast += random.random() * (np.eye(3, 4) - cast)
    return np.asarray(cv2.transform(picture, cast), np.float32)


def barrel(random: np.random.Generator, picture: Layer) -> tuple[Layer, Layer]:
    """The maps with which `cv2.remap` bends a picture as a wide lens does."""
    width, height = size_of(picture)
    x, y = grid((width, height))
    x, y = x - width / 2, y - height / 2
    strength = random.uniform(0.05, 0.6)
    zoom = (1 + (x * x + y * y) * (4 * strength / (width**2 + height**2))) / (1 + strength)
    return x * zoom + (width - 1) / 2, y * zoom + (height - 1) / 2


def field_of_view(random: np.random.Generator, size: Size) -> Image:
    """1 within a fish-eye's circle, or within a mask that an operator drew around the pen."""
    is_shown = np.zeros(size[::-1], np.uint8)
    if random.random() < 0.4:
        radius = round(max(size) * random.uniform(0.48, 0.62))
        return cv2.circle(is_shown, (size[0] // 2, size[1] // 2), radius, (1,), -1)
    corners = np.abs(np.array(((0, 0), (1, 0), (1, 1), (0, 1))) - random.uniform(0, 0.2, (4, 2)))
    return cv2.fillConvexPoly(is_shown, (corners * size).astype(np.int32), (1,))


def recorded(random: np.random.Generator, picture: Layer, look: Look) -> Image:
    """`picture` after a camera's focus, sharpening, noise, caption and compression."""
    picture = blurred(picture, between(random, 0.25, 1.1))
    if random.random() < 0.4:
        picture = picture + random.uniform(0.3, 1.3) * (
            picture - blurred(picture, random.uniform(1, 3))
        )
    grain = random.standard_normal(picture.shape[:2], np.float32) * (
        9 * look.noise * random.random()
    )
    image = as_image(picture + cv2.cvtColor(grain, cv2.COLOR_GRAY2BGR))
    for _ in range(pick(random, (0, 2, 8), (6, 3, 1))):
        _write_on(random, image)
    return compressed(image, int(random.integers(25, 95)))


def compressed(image: Image, quality: int) -> Image:
    decoded = cv2.imdecode(cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, quality))[1], 1)
    assert decoded is not None
    return decoded


def _write_on(random: np.random.Generator, image: Image) -> None:
    """A recorder's clock, or a number that a program has drawn."""
    clock = "{:02}-{:02} {:02}:{:02}:{:02}".format(*random.integers(60, size=5))
    corner = (random.random(2) * size_of(image) * 0.95).astype(int).tolist()
    colour = pick(random, ((255, 255, 255), (0, 0, 0), any_colour(random).tolist()), (3, 1, 1))
    text, scale = pick(random, (clock, clock[:2])), between(random, 0.3, 0.8)
    cv2.putText(image, text, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, colour, pick(random, (1, 2)))


def _glow(random: np.random.Generator, picture: Layer) -> Layer:
    width, height = size_of(picture)
    x, y = grid((width, height))
    centre_x, centre_y, spread = random.uniform((0, 0, 0.06), (width, height, 0.25)).tolist()
    across, down = (x - centre_x) / (spread * width), (y - centre_y) / (spread * width)
    return np.asarray(np.exp(-across * across) * np.exp(-down * down))
