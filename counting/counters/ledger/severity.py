"""The network, of one hidden layer, that tells how likely a guess is to be a miscount."""

import math
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from pigsim.counting.compiled import kernel
from pigsim.counting.counters.ledger.guesses import Guess, Signs
from pigsim.counting.tables import Floats

WEIGHTS_FILE = Path(__file__).with_name("doubt_weights.toml")


class SeverityNetwork(NamedTuple):
    """All kinds of guess share the weights of the hidden units. The rest is each kind's own."""

    hidden: Floats  # (units, signs)
    hidden_bias: Floats  # (guesses, units)
    from_hidden: Floats  # (guesses, units)
    from_signs: Floats  # (guesses, signs)
    bias: Floats  # (guesses,)


_FITTED = msgspec.toml.decode(WEIGHTS_FILE.read_bytes())
NETWORK = SeverityNetwork(*(np.array(_FITTED[name]) for name in SeverityNetwork._fields))
LEAST_SEVERITY: float = _FITTED["least_severity"]


@kernel
def severity_of(network: SeverityNetwork, guess: Guess, signs: Signs) -> float:
    kind = guess.value
    odds = network.bias[kind]
    for sign in range(len(signs)):
        odds += network.from_signs[kind, sign] * signs[sign]
    for unit in range(len(network.hidden)):
        level = network.hidden_bias[kind, unit]
        for sign in range(len(signs)):
            level += network.hidden[unit, sign] * signs[sign]
        odds += network.from_hidden[kind, unit] * max(level, 0.0)
    return 1 / (1 + math.exp(-odds))
