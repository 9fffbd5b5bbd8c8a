"""Powers and angles from + - * / and sqrt alone, which every machine rounds alike."""

import math
from functools import lru_cache

from pigsim.counting.compiled import inline_kernel, kernel


@inline_kernel
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@kernel
def fractional_power(base: float, exponent: float) -> float:
    """`base` to an `exponent` below 1, to six digits: a root for each of its binary digits."""
    power = 1.0
    for _ in range(24):
        base, exponent = math.sqrt(base), 2 * exponent
        if exponent >= 1:
            power, exponent = power * base, exponent - 1
    return power


@lru_cache(maxsize=1024)
def unit_vector(angle_deg: float) -> tuple[float, float]:
    """The angle's cosine and sine, which are exact at right angles."""
    quarters = round(angle_deg / 90)
    radians = (angle_deg - 90 * quarters) * (math.pi / 180)
    x, y = 1.0, 0.0
    for term in range(18, 0, -1):  # the series of exp(i * radians), by Horner's rule
        x, y = 1 - y * radians / term, x * radians / term
    for _ in range(quarters % 4):
        x, y = 0.0 - y, x
    return x, y


@inline_kernel
def greater(first: float, second: float) -> float:
    """`max` for hot loops: it does not look for NaN, and so takes one instruction."""
    return first if first > second else second


@inline_kernel
def lesser(first: float, second: float) -> float:
    return first if first < second else second
