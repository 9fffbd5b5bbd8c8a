"""Matches as many events as possible, when a half-crossing takes both of its two or neither.

Joining a half-crossing's two rows by an edge makes that a matching in a general graph: rows that
are matched to each other take no event. Edmonds' blossom search then finds, for each event left
over, a chain of exchanges that makes room for it, if there is one.

    event ---- row ==== row ---- event        two spare events take up a half-crossing
"""

from typing import NamedTuple

import numpy as np

from pigsim.counting.compiled import kernel
from pigsim.counting.kernel_stages import Records
from pigsim.counting.tables import Ints
from pigsim.sim.truth import PAIRED, SINGLE

FREE = -1

_VERTEX = np.dtype(
    [
        (name, "i8")
        for name in ("mate", "parent", "base", "search", "is_outer", "stamp", "is_single")
    ]
)


class _BlossomSearch(NamedTuple):
    vertices: Records  # the rows of the truth, and then the events
    first_edge: Ints
    neighbour: Ints
    reached: Ints  # the vertices of the current search
    queue: Ints
    counts: Records  # (1,)


def with_most_events(event_of: Ints, kind: Ints, first: Ints, end: Ints, events: int) -> Ints:
    """Improve `event_of` rows, each of which may take the events `first:end`.

    No event and no required row that is matched becomes unmatched.
    """
    rows, paired = len(kind), np.flatnonzero(kind == PAIRED)
    matched = np.flatnonzero(event_of != FREE)
    if len(matched) == events or len(paired) == 0:
        return event_of
    partner = paired.reshape(-1, 2)[:, ::-1].ravel()
    row = np.repeat(np.arange(rows), end - first)
    event = rows + np.arange(len(row)) + (end - np.cumsum(end - first))[row]
    start, stop = np.concatenate([row, event, paired]), np.concatenate([event, row, partner])
    order = np.argsort(start, kind="stable")

    vertices = np.zeros(rows + events, _VERTEX)
    vertices["is_single"][:rows] = kind == SINGLE
    mate = vertices["mate"]
    mate[:], vertices["search"] = FREE, FREE
    mate[paired] = partner
    mate[matched], mate[rows + event_of[matched]] = rows + event_of[matched], matched
    first_edge = np.searchsorted(start[order], np.arange(len(vertices) + 1))
    counts = np.zeros(1, [("reached", "i8"), ("queued", "i8"), ("stamp", "i8")])
    reached, queue = np.empty((2, len(vertices)), np.int64)
    _place_spare_events(
        _BlossomSearch(vertices, first_edge, stop[order], reached, queue, counts), rows
    )
    return np.where(mate[:rows] >= rows, mate[:rows] - rows, FREE)


@kernel
def _place_spare_events(graph: _BlossomSearch, rows: int) -> None:
    for root in range(rows, len(graph.vertices)):
        if graph.vertices[root]["mate"] == FREE:
            end = _search(graph, root)
            while end != FREE:
                parent = graph.vertices[end]["parent"]
                onward = graph.vertices[parent]["mate"]
                graph.vertices[end]["mate"], graph.vertices[parent]["mate"] = parent, end
                end = onward


@kernel
def _search(graph: _BlossomSearch, root: int) -> int:
    """The far end of a path from `root` along which matches can be exchanged, or `FREE`."""
    vertices, counts = graph.vertices, graph.counts[0]
    counts["reached"] = counts["queued"] = 0
    _make_outer(graph, _reach(graph, root, root))
    head = 0
    while head < counts["queued"]:
        here = graph.queue[head]
        head += 1
        if vertices[here]["is_single"]:
            # An event that is optional by itself gives way.
            end, vertices[here]["mate"] = vertices[here]["mate"], FREE
            return int(end)
        for edge in range(graph.first_edge[here], graph.first_edge[here + 1]):
            there = _reach(graph, graph.neighbour[edge], root)
            if vertices[here]["base"] == vertices[there]["base"] or vertices[here]["mate"] == there:
                continue
            if vertices[there]["is_outer"]:
                _contract(graph, here, there)
            elif vertices[there]["parent"] == FREE:
                vertices[there]["parent"] = here
                if vertices[there]["mate"] == FREE:
                    return there
                _make_outer(graph, _reach(graph, vertices[there]["mate"], root))
    return FREE


@kernel
def _reach(graph: _BlossomSearch, number: int, root: int) -> int:
    vertex, counts = graph.vertices[number], graph.counts[0]
    if vertex["search"] != root:
        vertex["search"], vertex["base"] = root, number
        vertex["parent"], vertex["is_outer"] = FREE, False
        graph.reached[counts["reached"]] = number
        counts["reached"] += 1
    return number


@kernel
def _make_outer(graph: _BlossomSearch, number: int) -> None:
    if not graph.vertices[number]["is_outer"]:
        graph.vertices[number]["is_outer"] = True
        graph.queue[graph.counts[0]["queued"]] = number
        graph.counts[0]["queued"] += 1


@kernel
def _contract(graph: _BlossomSearch, one: int, other: int) -> None:
    """Shrink the odd cycle that an edge between two outer vertices closes."""
    vertices, counts = graph.vertices, graph.counts[0]
    base = _common_base(graph, one, other)
    counts["stamp"] += 1
    for here, child in ((one, other), (other, one)):
        while vertices[here]["base"] != base:
            mate = vertices[here]["mate"]
            vertices[vertices[here]["base"]]["stamp"] = counts["stamp"]
            vertices[vertices[mate]["base"]]["stamp"] = counts["stamp"]
            vertices[here]["parent"] = child
            here, child = vertices[mate]["parent"], mate
    for place in range(counts["reached"]):
        vertex = vertices[graph.reached[place]]
        if vertices[vertex["base"]]["stamp"] == counts["stamp"]:
            vertex["base"] = base
            _make_outer(graph, graph.reached[place])


@kernel
def _common_base(graph: _BlossomSearch, one: int, other: int) -> int:
    vertices, counts = graph.vertices, graph.counts[0]
    counts["stamp"] += 1
    while True:
        base = vertices[vertices[one]["base"]]
        base["stamp"] = counts["stamp"]
        if base["mate"] == FREE:
            break
        one = vertices[base["mate"]]["parent"]
    while vertices[vertices[other]["base"]]["stamp"] != counts["stamp"]:
        other = vertices[vertices[vertices[other]["base"]]["mate"]]["parent"]
    return int(vertices[other]["base"])
