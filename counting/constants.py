"""The fitted numbers of `corridor` and `ledger`, which constants.toml holds and explains.

They reach the kernels as data, so a search can try others without compiling anything.
"""

from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from pigsim.counting.kernel_stages import Records

FILE = Path(__file__).with_name("constants.toml")


def constants_of(sections: Mapping[str, Mapping[str, float]]) -> Records:
    """One record, which a kernel reads as `constants[0].section.name`."""
    fields = [
        (section, np.dtype((np.record, [(name, "f8") for name in numbers])))
        for section, numbers in sections.items()
    ]
    values = tuple(tuple(numbers.values()) for numbers in sections.values())
    return np.array([values], np.dtype((np.record, fields)))


CONSTANTS = constants_of(msgspec.toml.decode(FILE.read_bytes()))
