"""The size of a network, as an exported file records it. Reading it needs no torch."""

from typing import NamedTuple

COMPLEXITY_KEY = "pigsim_complexity"  # in the metadata of an exported detector


class Complexity(NamedTuple):
    """The size of a fused network. A multiply-add is two operations."""

    parameters: int
    gflops: float
