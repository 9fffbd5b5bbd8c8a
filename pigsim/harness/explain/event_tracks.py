"""Which track made each event of a counter that gives only totals.

The counter is shown one track at a time. An event that it then makes in the same frame as before
is that track's. Starting a counter can be slow, so each instance is shown many tracks in turn.
"""

import contextlib
import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pigsim.counting.errors import StageFailure
from pigsim.counting.gate import Gate
from pigsim.counting.stages import CounterFactory
from pigsim.counting.tables import NO_ID, Crossings, Ints, Tracks
from pigsim.harness.scoring.matching import TOLERANCE_S


class _Turn(NamedTuple):
    """The positions of the frames in which a track is shown, with time to settle after it."""

    start: int
    stop: int
    track_id: int


def tracks_behind(
    crossings: Crossings,
    suspects: Ints,
    tracks: Tracks,
    make_counter: CounterFactory,
    gate: Gate,
    delay_s: float,
) -> Ints:
    """For each event, the one of `suspects` that made it, or else `NO_ID`."""
    track_id = np.full(len(crossings), NO_ID)
    makers: dict[tuple[float, int], list[int]] = defaultdict(list)
    for queue in _queues(_turns(suspects, tracks, delay_s)):
        with contextlib.suppress(StageFailure):
            counter = make_counter(gate)
            for turn in queue:
                span = tracks.between(turn.start, turn.stop)
                alone = counter.advance(span.keeping_rows(span.track_id == turn.track_id))
                for moment in _moments(alone):
                    heapq.heappush(makers[moment], turn.track_id)
            if len(counter.finish()) and queue[-1].stop < len(tracks.frames):
                # It settles later than it declares, so its events fall in other tracks' turns.
                return track_id
    # Of tracks that tie, the oldest is named, so that reruns of a clip agree.
    for event, moment in enumerate(_moments(crossings)):
        if makers[moment]:
            track_id[event] = heapq.heappop(makers[moment])
    return track_id


def rows_of(track_ids: Ints, tracks: Tracks) -> Iterator[Ints]:
    """The rows of each of some tracks, in order of time."""
    by_track = np.argsort(tracks.track_id, kind="stable")
    sorted_ids = tracks.track_id[by_track]
    firsts, ends = (np.searchsorted(sorted_ids, track_ids, side) for side in ("left", "right"))
    return (by_track[first:end] for first, end in zip(firsts, ends, strict=True))


def _turns(suspects: Ints, tracks: Tracks, delay_s: float) -> Iterator[_Turn]:
    position, time_s = tracks.frames.position_of_rows(), tracks.frames.time_s
    for suspect, rows in zip(suspects.tolist(), rows_of(suspects, tracks), strict=True):
        first, last = position[rows[[0, -1]]]
        stop = np.searchsorted(time_s, time_s[last] + TOLERANCE_S + delay_s, "right")
        yield _Turn(int(first), int(stop), suspect)


def _queues(turns: Iterator[_Turn]) -> list[list[_Turn]]:
    """The fewest queues in which no two turns overlap."""
    by_stop: list[tuple[int, list[_Turn]]] = []
    for turn in sorted(turns):
        is_free = by_stop and by_stop[0][0] <= turn.start
        queue = heapq.heappop(by_stop)[1] if is_free else []
        queue.append(turn)
        heapq.heappush(by_stop, (turn.stop, queue))
    return [queue for _, queue in by_stop]


def _moments(crossings: Crossings) -> Iterator[tuple[float, int]]:
    return zip(crossings.time_s.tolist(), crossings.direction.tolist(), strict=True)
