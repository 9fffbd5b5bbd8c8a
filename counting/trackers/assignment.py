"""The matching of tracks to detections with the greatest total gain.

Only pairs worth matching are listed, so the cost follows the number of overlaps and not the
square of the crowd. Tracks join one at a time along a shortest augmenting path.

scipy's `linear_sum_assignment` cannot be called from a kernel. On a ready matrix it also takes
1.8 µs for 15 pigs and 18 µs for 60, about as long as a whole frame of tracking and counting.
"""

from typing import NamedTuple

import numpy as np

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.errors import InputError
from pigsim.counting.kernel_stages import Records
from pigsim.counting.tables import Ints

UNMATCHED = -1

_MAX_PAIRS = 2_000_000
_PAIR = np.dtype([("detection", "i8"), ("gain", "f8")])
_DETECTION = np.dtype(
    [(name, "i8") for name in ("track", "reached_from", "search", "settled_in")]
    + [(name, "f8") for name in ("gain", "price", "distance", "reached_gain")]
)


class Matcher(NamedTuple):
    """Working memory. Call `clear`, then for each track `offer` its pairs and `match` it.

    Detections are numbered from 0 within the frame. The result is in `detection_of`, and in
    `detections["track"]`; it is final once the last track has been matched.
    """

    detection_of: Ints  # by track
    first_pair: Ints  # by track
    end_pair: Ints  # by track
    pairs: Records
    pair_count: Ints  # (2,) the pairs offered so far, and how many of them earlier tracks own
    detections: Records
    frontier: Ints

    @staticmethod
    def allocate(capacity: int) -> "Matcher":
        """For up to `capacity` tracks, and as many detections."""
        return Matcher(
            np.empty(capacity, np.int64),
            np.empty(capacity, np.int64),
            np.empty(capacity, np.int64),
            np.empty(min(capacity * capacity, _MAX_PAIRS), _PAIR),
            np.zeros(2, np.int64),
            np.empty(capacity, _DETECTION),
            np.empty(capacity, np.int64),
        )


@inline_kernel
def clear(matcher: Matcher, tracks: int, detections: int) -> None:
    matcher.pair_count[0] = matcher.pair_count[1] = 0
    for track in range(tracks):
        matcher.detection_of[track] = UNMATCHED
    for number in range(detections):
        detection = matcher.detections[number]
        detection["track"] = detection["search"] = detection["settled_in"] = UNMATCHED
        detection["price"] = 0.0


@inline_kernel
def offer(matcher: Matcher, detection: int, gain: float) -> None:
    """List a detection for the track that is matched next. One that gains nothing is left out."""
    count = matcher.pair_count[0]
    if count == len(matcher.pairs):
        raise InputError("over two million pairs of boxes overlap. Apply non-maximum suppression.")
    pair = matcher.pairs[count]
    pair["detection"], pair["gain"] = detection, gain
    matcher.pair_count[0] = count + (gain > 0)


@inline_kernel
def match(matcher: Matcher, track: int) -> None:
    """Add a track with the pairs just offered, moving earlier tracks where that gains more."""
    first, end = matcher.pair_count[1], matcher.pair_count[0]
    matcher.first_pair[track], matcher.end_pair[track], matcher.pair_count[1] = first, end, end
    best, best_profit = UNMATCHED, 0.0
    for position in range(first, end):
        pair = matcher.pairs[position]
        profit = pair["gain"] - matcher.detections[pair["detection"]]["price"]
        best, best_profit = (position, profit) if profit > best_profit else (best, best_profit)
    if best == UNMATCHED:
        return
    wanted = matcher.pairs[best]
    detection = matcher.detections[wanted["detection"]]
    if detection["track"] == UNMATCHED:
        detection["track"], detection["gain"] = track, wanted["gain"]
        matcher.detection_of[track] = wanted["detection"]
    else:
        _augment(matcher, track)


@kernel
def _augment(matcher: Matcher, newcomer: int) -> None:
    # A path ends at a free detection, or at one whose track then goes without.
    end, end_distance = UNMATCHED, 0.0
    reached = _reach(matcher, newcomer, newcomer, 0.0, 0)
    while True:
        nearest, distance = UNMATCHED, end_distance
        for position in range(reached):
            detection = matcher.detections[matcher.frontier[position]]
            if detection["settled_in"] != newcomer and detection["distance"] < distance:
                nearest, distance = matcher.frontier[position], detection["distance"]
        if nearest == UNMATCHED:
            break
        detection = matcher.detections[nearest]
        detection["settled_in"] = newcomer
        if detection["track"] == UNMATCHED:
            end, end_distance = nearest, distance
            break
        distance += detection["gain"] - detection["price"]
        if distance < end_distance:
            end, end_distance = nearest, distance
        reached = _reach(matcher, newcomer, detection["track"], distance, reached)

    for position in range(reached):
        detection = matcher.detections[matcher.frontier[position]]
        if detection["settled_in"] == newcomer:
            detection["price"] += end_distance - detection["distance"]
    if end != UNMATCHED and matcher.detections[end]["track"] != UNMATCHED:
        matcher.detection_of[matcher.detections[end]["track"]] = UNMATCHED
    while end != UNMATCHED:
        detection = matcher.detections[end]
        track = detection["reached_from"]
        detection["track"], detection["gain"] = track, detection["reached_gain"]
        matcher.detection_of[track], end = end, matcher.detection_of[track]


@inline_kernel
def _reach(matcher: Matcher, search: int, track: int, distance: float, reached: int) -> int:
    for position in range(matcher.first_pair[track], matcher.end_pair[track]):
        pair = matcher.pairs[position]
        detection = matcher.detections[pair["detection"]]
        if detection["search"] != search:
            detection["search"], detection["distance"] = search, np.inf
            matcher.frontier[reached] = pair["detection"]
            reached += 1
        through = distance - pair["gain"] + detection["price"]
        if detection["settled_in"] != search and through < detection["distance"]:
            detection["distance"], detection["reached_from"] = through, track
            detection["reached_gain"] = pair["gain"]
    return reached
