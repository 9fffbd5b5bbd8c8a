"""Counts that are totals alone: what a person tallied, or a program printed."""

from pigsim.counting.supports import Totals
from pigsim.sim.truth import Truth


class NetTally(Truth):
    """The fewest crossings that give a net total. Only a count's net total can be judged by it."""


def tallied(totals: Totals, start_s: float, end_s: float) -> Truth:
    if isinstance(totals, int):
        return NetTally.of_tally(max(totals, 0), max(-totals, 0), start_s, end_s)
    return Truth.of_tally(*totals, start_s, end_s)
