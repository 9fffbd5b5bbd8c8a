"""Which events are true crossings, and which crossings have no event."""

from typing import NamedTuple

import numpy as np

from pigsim.counting.compiled import kernel
from pigsim.counting.tables import BACKWARD, FORWARD, Crossings, Floats, Ints
from pigsim.harness.scoring.half_crossings import FREE, with_most_events
from pigsim.sim.truth import PAIRED, REQUIRED, Truth

TOLERANCE_S = 1.0


class Mismatches(NamedTuple):
    missed: Ints  # rows of the truth
    extra: Ints  # rows of the crossings


def match_events(truth: Truth, crossings: Crossings, delay_s: float = 0.0) -> Mismatches:
    """The required crossings and the events that `event_of_rows` leaves unmatched."""
    event_of = event_of_rows(truth, crossings, delay_s)
    is_extra = np.ones(len(crossings), np.bool_)
    is_extra[event_of[event_of != FREE]] = False
    missed = np.flatnonzero((event_of == FREE) & (truth.kind == REQUIRED))
    return Mismatches(missed, np.flatnonzero(is_extra))


def event_of_rows(truth: Truth, crossings: Crossings, delay_s: float = 0.0) -> Ints:
    """For each row of the truth, its event or -1.

    An event matches a passage of its direction within a second, plus the counter's delay.
    As many required crossings as possible are matched, and then as many events. A
    half-crossing takes both of its two or neither.
    """
    order, first, end = allowed_events(truth, crossings, delay_s)
    time_s = crossings.time_s[order]
    event_of = np.full(len(truth), FREE)
    row_of, reached_from, search = np.full((3, len(order)), FREE)
    queue = np.empty(len(truth), np.int64)
    graph = _Matching(
        truth.time_s, time_s, first, end, event_of, row_of, reached_from, search, queue
    )
    _match_all(graph, truth.kind, np.argsort(truth.kind, kind="stable"))
    event_of = with_most_events(event_of, truth.kind, first, end, len(order))
    return np.append(order, FREE).take(event_of)


def allowed_events(truth: Truth, crossings: Crossings, delay_s: float) -> tuple[Ints, Ints, Ints]:
    """An order of the events in which each row of the truth may take those at `first:end`."""
    order = np.lexsort((crossings.time_s, crossings.direction))
    first, end = np.empty((2, len(truth)), np.int64)
    backward = crossings.backward
    for direction, low, high in ((BACKWARD, 0, backward), (FORWARD, backward, len(order))):
        rows, times = truth.direction == direction, crossings.time_s[order[low:high]]
        first[rows] = low + np.searchsorted(times, truth.start_s[rows] - TOLERANCE_S)
        end[rows] = low + np.searchsorted(times, truth.end_s[rows] + TOLERANCE_S + delay_s, "right")
    return order, first, end


class _Matching(NamedTuple):
    true_s: Floats  # by row of the truth
    event_s: Floats  # by event
    first: Ints  # a row may take the events first:end
    end: Ints
    event_of: Ints
    row_of: Ints
    reached_from: Ints  # by event
    search: Ints
    queue: Ints


@kernel
def _match_all(graph: _Matching, kind: Ints, rows: Ints) -> None:
    position = 0
    while position < len(rows):
        row = rows[position]
        is_matched = _augment(graph, row)
        position += 1
        if kind[row] == PAIRED:
            if is_matched and not _augment(graph, rows[position]):
                graph.row_of[graph.event_of[row]] = FREE
                graph.event_of[row] = FREE
            position += 1


@kernel
def _augment(graph: _Matching, newcomer: int) -> bool:
    """Find a row an event, moving matched rows to others if need be. It takes the nearest."""
    graph.queue[0] = newcomer
    head, tail, free = 0, 1, FREE
    while head < tail and free == FREE:
        row, nearest_s = graph.queue[head], np.inf
        head += 1
        for event in range(graph.first[row], graph.end[row]):
            if graph.search[event] == newcomer:
                continue
            graph.search[event], graph.reached_from[event] = newcomer, row
            if graph.row_of[event] != FREE:
                # A row with the same choices leads nowhere new, and a tally has thousands.
                other = graph.row_of[event]
                if graph.first[other] < graph.first[row] or graph.end[other] > graph.end[row]:
                    graph.queue[tail] = other
                    tail += 1
            elif abs(graph.event_s[event] - graph.true_s[row]) < nearest_s:
                free, nearest_s = event, abs(graph.event_s[event] - graph.true_s[row])
    is_found = free != FREE
    while free != FREE:
        row = graph.reached_from[free]
        graph.row_of[free] = row
        graph.event_of[row], free = free, graph.event_of[row]
    return is_found
