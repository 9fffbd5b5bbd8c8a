"""The director, who brings about a scenario's totals.

Each pig is told how often to cross. Its steps name places, so it keeps to them however it is
jostled, and it stops dawdling when time runs short. A take can still fail, if a pig is swept back
over the line or wedged until the end; then another is drawn, with more time in hand.
"""

from collections.abc import Iterator

import numpy as np

from pigsim.counting.tables import BACKWARD, FORWARD, Ints
from pigsim.sim.casting import arrivals, draw_pigs, mean_length_m
from pigsim.sim.plans import Cast
from pigsim.sim.randomness import stream_of, uniforms
from pigsim.sim.scenario import Scenario, Totals
from pigsim.sim.site import Site

MOST_TAKES = 20

_RETURNING_TOGETHER = 3


def takes(scenario: Scenario, totals: Totals, site: Site, stream: int) -> Iterator[Cast]:
    """Casts whose plans add up to `totals`, to be tried in turn."""
    length_m = mean_length_m(scenario.herd)
    for take in range(MOST_TAKES):
        own_stream = stream_of(stream, "take", take)
        ways, crossings = _parts(totals, scenario.behaviour.recross_share, own_stream)
        roles, steps = draw_pigs(scenario, site, own_stream, ways, crossings)
        approach_m = np.where(ways == FORWARD, -site.walkway_m[0], site.walkway_m[1])
        path_m = approach_m + length_m * (2.5 + 4.5 * (crossings - 1))
        needed_s = (1.2 + 0.1 * take) * (path_m / roles["speed_m_s"] + crossings - 1)
        roles["hurry_s"] = np.maximum(scenario.duration_s - needed_s, 0)

        enter_s, roles["lane"] = arrivals(scenario.herd, own_stream, len(ways))
        entering_s = roles["hurry_s"].max(initial=0)
        if totals.entering_s is not None:
            entering_s = min(entering_s, totals.entering_s)
        enter_s *= entering_s / (enter_s.max(initial=0) + 1)
        roles["enter_s"] = np.minimum(enter_s, roles["hurry_s"])
        yield Cast(roles[np.argsort(roles["enter_s"], kind="stable")], steps)


def _parts(totals: Totals, recross_share: float, stream: int) -> tuple[Ints, Ints]:
    """Each pig's way in and number of crossings.

    Those that turn back do so in small groups, and those that go back for good are stragglers.
    """
    oncoming = max(totals.backward - totals.forward, 0)
    returning = totals.backward - oncoming
    recrossing = min(round(returning * recross_share), totals.forward - returning)
    through = totals.forward - returning - recrossing
    counts = [recrossing, returning - recrossing, oncoming, through]
    ways = np.repeat([FORWARD, FORWARD, BACKWARD, FORWARD], counts)
    crossings = np.repeat([3, 2, 1, 1], counts)

    group = np.arange(len(ways))
    group[:returning] //= _RETURNING_TOGETHER
    turns = uniforms(stream_of(stream, "order"), len(ways), 1)[group, 0]
    order = np.argsort(turns + (crossings == 2), kind="stable")
    return ways[order], crossings[order]
