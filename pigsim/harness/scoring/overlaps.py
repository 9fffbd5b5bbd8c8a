"""The pairs of a true and a tracked box that overlap, and the best matching among them."""

from typing import NamedTuple

import numpy as np

from pigsim.counting.boxes import iou, touches
from pigsim.counting.compiled import kernel
from pigsim.counting.kernel_stages import box_at
from pigsim.counting.tables import BoxTable, Floats, Ints, read_only
from pigsim.counting.trackers.assignment import UNMATCHED, Matcher, clear, match, offer

# More than any total of overlaps in a frame, so that keeping a match always comes first.
_KEEPING_BONUS = 1_000.0
_NO_LINKS = read_only((), np.int64)


class Pairs(NamedTuple):
    """Candidate matches of true and tracked rows, grouped by frame and then by true row."""

    first_true_row: Ints  # (F + 1,)
    first_tracked_row: Ints  # (F + 1,)
    true_row: Ints  # (P,) never falling
    tracked_row: Ints  # (P,)


def overlapping(truth: BoxTable, tracked: BoxTable) -> tuple[Pairs, Floats]:
    """The pairs that overlap in two tables of the same frames, and the IoU of each."""
    bounds = truth.frames.first_row, tracked.frames.first_row
    room = 4 * len(truth)
    while True:
        pairs, overlap = Pairs(*bounds, *np.empty((2, room), np.int64)), np.empty(room)
        found = _list_overlaps(truth.xyxy_px, tracked.xyxy_px, pairs, overlap)
        if found <= room:
            rows = pairs.true_row[:found], pairs.tracked_row[:found]
            return Pairs(*bounds, *rows), overlap[:found]
        room = found


def best_matches(pairs: Pairs, gain: Floats, link: Ints = _NO_LINKS) -> Ints:
    """The positions of the pairs that match rows one to one with the most gain in each frame.

    A pair with no gain is never matched. If `link` numbers each pair's two identities, from 0,
    those that were matched in the last frame are kept wherever they can be.
    """
    most_rows = max(np.diff(bounds).max(initial=1) for bounds in pairs[:2])
    matcher, is_matched = Matcher.allocate(int(most_rows)), np.zeros(len(gain), np.int64)
    matched_in = np.full(link.max(initial=-1) + 1, -1)
    _match_frames(
        Pairs(*(read_only(column, np.int64) for column in pairs)),
        read_only(gain, np.float64),
        read_only(link, np.int64),
        matcher._replace(pairs=np.empty(len(gain) + 1, matcher.pairs.dtype)),  # past any limit
        matched_in,
        is_matched,
    )
    return np.flatnonzero(is_matched)


def best_pairing(left: Ints, right: Ints, gain: Floats) -> Ints:
    """`best_matches` of things that are in no frames. `left` never falls."""
    lefts, rights = (np.array([0, side.max(initial=-1) + 1]) for side in (left, right))
    return best_matches(Pairs(lefts, rights, left, right), gain)


@kernel
def _list_overlaps(true_px: Floats, tracked_px: Floats, pairs: Pairs, overlap: Floats) -> int:
    """Write as many pairs as fit, and return how many there are."""
    found = 0
    for frame in range(len(pairs.first_true_row) - 1):
        for true_row in range(pairs.first_true_row[frame], pairs.first_true_row[frame + 1]):
            true_box = box_at(true_px, true_row)
            for row in range(pairs.first_tracked_row[frame], pairs.first_tracked_row[frame + 1]):
                if touches(true_box, box_at(tracked_px, row)):
                    if found < len(overlap):
                        pairs.true_row[found], pairs.tracked_row[found] = true_row, row
                        overlap[found] = iou(true_box, box_at(tracked_px, row))
                    found += 1
    return found


@kernel
def _match_frames(
    pairs: Pairs, gain: Floats, link: Ints, matcher: Matcher, matched_in: Ints, is_matched: Ints
) -> None:
    end = rounds = 0
    for frame in range(len(pairs.first_true_row) - 1):
        first_true, first_tracked = pairs.first_true_row[frame], pairs.first_tracked_row[frame]
        true_rows = pairs.first_true_row[frame + 1] - first_true
        tracked_rows = pairs.first_tracked_row[frame + 1] - first_tracked
        # As in TrackEval, a frame with nothing on one side does not break a run of matches.
        if true_rows == 0 or tracked_rows == 0:
            continue
        clear(matcher, true_rows, tracked_rows)
        first = end
        for row in range(true_rows):
            while end < len(gain) and pairs.true_row[end] == first_true + row:
                is_kept = len(link) > 0 and gain[end] > 0 and matched_in[link[end]] == rounds
                total = gain[end] + _KEEPING_BONUS * is_kept
                offer(matcher, pairs.tracked_row[end] - first_tracked, total)
                end += 1
            match(matcher, row)
        rounds += 1
        for pair in range(first, end):
            chosen = matcher.detection_of[pairs.true_row[pair] - first_true]
            if chosen != UNMATCHED and chosen == pairs.tracked_row[pair] - first_tracked:
                is_matched[pair] = 1
                if len(link):
                    matched_in[link[pair]] = rounds
