"""Tracks against the truth: MOTA, MOTP, IDSW, IDF1 and HOTA, as TrackEval computes them."""

import dataclasses
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from pigsim.counting.tables import NO_ID, BoxTable, Flags, Floats, Frames, Ints, Table, Tracks
from pigsim.harness.scoring.overlaps import Pairs, best_matches, best_pairing, overlapping
from pigsim.sim.ignored import IgnoredBoxes

MIN_OVERLAP = 0.5

_ROUNDING = float(np.finfo(np.float64).eps)
_HOTA_OVERLAPS = np.arange(0.05, 0.99, 0.05)


class TrackingScore(NamedTuple):
    """The measures of one or more clips. Every field adds up over clips."""

    true_boxes: int
    tracked_boxes: int
    matches: int
    overlap_sum: float  # over the matches
    idsw: int
    identity_matches: int  # when each pig may have only one track, and each track one pig
    # For each of HOTA's least overlaps, its matches and the sum of their association scores.
    hota_matches: Floats
    hota_association: Floats

    @staticmethod
    def total(scores: Iterable["TrackingScore"]) -> "TrackingScore":
        """The score of one or more clips together."""
        return TrackingScore._make(map(sum, zip(*scores, strict=True)))

    @property
    def mota(self) -> float:
        """One less the misses, false boxes and id switches for each true box."""
        false_boxes = self.tracked_boxes - self.matches
        return (self.matches - false_boxes - self.idsw) / max(self.true_boxes, 1)

    @property
    def motp(self) -> float:
        """The mean IoU of the matches."""
        return self.overlap_sum / max(self.matches, 1)

    @property
    def idf1(self) -> float:
        return 2 * self.identity_matches / max(self.true_boxes + self.tracked_boxes, 1)

    @property
    def hota(self) -> float:
        """The geometric mean of detection and association accuracy, averaged over overlaps."""
        either = np.maximum(self.true_boxes + self.tracked_boxes - self.hota_matches, 1)
        return float(np.sqrt(self.hota_association / either).mean())

    def as_json(self) -> dict[str, Any]:
        names = ("mota", "motp", "idf1", "idsw", "hota", "true_boxes", "tracked_boxes", "matches")
        return {name: getattr(self, name) for name in names}


class _Links(NamedTuple):
    """The pigs and tracks that ever overlap. Both are numbered from 0."""

    of_pair: Ints  # (P,) each pair's link
    pig: Ints  # (L,) never falling
    track: Ints  # (L,)
    boxes: Ints  # (L,) the pig's and the track's together


def score_tracks(
    truth: Tracks, tracks: Tracks, ignored: IgnoredBoxes | None = None
) -> TrackingScore:
    """Score `tracks` against the boxes and ids of `truth`, over the frames that `tracks` lists.

    Rows with no id are passed over, as are those that `ignored` excuses and unlabelled frames.
    """
    tracks = where_labelled(tracks.keeping_rows(tracks.track_id != NO_ID), truth.frames)
    truth = in_frames(truth.keeping_rows(truth.track_id != NO_ID), tracks.frames)
    if ignored is not None:
        tracks = tracks.keeping_rows(~excused_rows(truth, tracks, ignored))
    pairs, overlap = overlapping(truth, tracks)
    links = _links(truth, tracks, pairs)
    matched = best_matches(pairs, _if_enough(overlap), links.of_pair)
    return TrackingScore(
        len(truth),
        len(tracks),
        len(matched),
        float(overlap[matched].sum()),
        _switches(links, links.of_pair[matched]),
        _identity_matches(links, pairs, overlap),
        *_hota_sums(links, pairs, overlap),
    )


def matched_rows(truth: BoxTable, boxes: BoxTable) -> tuple[Ints, Ints]:
    """The rows of two tables of the same frames that match one to one, by overlap alone."""
    pairs, overlap = overlapping(truth, boxes)
    matched = best_matches(pairs, _if_enough(overlap))
    return pairs.true_row[matched], pairs.tracked_row[matched]


def _if_enough(overlap: Floats) -> Floats:
    return np.where(overlap >= MIN_OVERLAP - _ROUNDING, overlap, 0.0)


def in_frames(table: Table, frames: Frames) -> Table:
    """The table with exactly these frames, empty where it had none."""
    kept = table.keeping_frames(np.isin(table.frames.index, frames.index))
    sizes = np.zeros(len(frames), np.int64)
    sizes[np.isin(frames.index, kept.frames.index)] = kept.frames.sizes
    return dataclasses.replace(kept, frames=Frames.of_sizes(frames.index, frames.time_s, sizes))


def where_labelled(table: Table, labelled: Frames) -> Table:
    """The table without the frames that labels skip, such as all but every fifth."""
    if (np.diff(labelled.index) == 1).all():  # labels that merely end show an empty corridor
        return table
    return table.keeping_frames(np.isin(table.frames.index, labelled.index))


def excused_rows(truth: Tracks, tracks: BoxTable, ignored: IgnoredBoxes) -> Flags:
    """The tracked rows whose match among all labels, scored or not, is a distractor."""
    frames = truth.frames
    ignored = in_frames(ignored, frames)
    positions = np.concatenate([frames.position_of_rows(), ignored.frames.position_of_rows()])
    order = np.argsort(positions, kind="stable")
    labels = BoxTable(
        Frames(frames.index, frames.time_s, frames.first_row + ignored.frames.first_row),
        np.concatenate([truth.xyxy_px, ignored.xyxy_px])[order],
        np.ones(len(order)),
    )
    is_distractor = np.concatenate([np.zeros(len(truth), bool), ignored.is_distractor])[order]
    label_rows, tracked_rows = matched_rows(labels, tracks)
    excused = np.zeros(len(tracks), bool)
    excused[tracked_rows] = is_distractor[label_rows]
    return excused


def _links(truth: Tracks, tracks: Tracks, pairs: Pairs) -> _Links:
    _, pig, pig_boxes = np.unique(truth.track_id, return_inverse=True, return_counts=True)
    _, track, track_boxes = np.unique(tracks.track_id, return_inverse=True, return_counts=True)
    track_count = max(len(track_boxes), 1)
    keys, of_pair = np.unique(
        pig[pairs.true_row] * track_count + track[pairs.tracked_row], return_inverse=True
    )
    pig, track = np.divmod(keys, track_count)
    return _Links(of_pair, pig, track, pig_boxes[pig] + track_boxes[track])


def _switches(links: _Links, matched_links: Ints) -> int:
    """How often a pig is matched to another track than it last was, however long ago."""
    by_pig = matched_links[np.argsort(links.pig[matched_links], kind="stable")]
    return int(np.count_nonzero((np.diff(by_pig) != 0) & (np.diff(links.pig[by_pig]) == 0)))


def _identity_matches(links: _Links, pairs: Pairs, overlap: Floats) -> int:
    enough = overlap >= MIN_OVERLAP
    frame = np.searchsorted(pairs.first_true_row, pairs.true_row[enough], side="right")
    # A link counts once a frame, even where an id has two boxes.
    meetings = np.unique(frame * len(links.pig) + links.of_pair[enough]) % max(len(links.pig), 1)
    shared_frames = np.bincount(meetings, minlength=len(links.pig))
    matched = best_pairing(links.pig, links.track, shared_frames.astype(np.float64))
    return int(shared_frames[matched].sum())


def _hota_sums(links: _Links, pairs: Pairs, overlap: Floats) -> tuple[Floats, Floats]:
    link_count, levels = len(links.pig), len(_HOTA_OVERLAPS)
    contested = sum(np.bincount(rows, overlap)[rows] for rows in pairs[2:]) - overlap
    shared = np.bincount(links.of_pair, overlap / np.maximum(contested, _ROUNDING), link_count)
    alignment = shared / (links.boxes - shared)
    matched = best_matches(pairs, alignment[links.of_pair] * overlap)
    reached = np.searchsorted(_HOTA_OVERLAPS - _ROUNDING, overlap[matched], side="right")
    by_reach = np.bincount(
        reached * link_count + links.of_pair[matched], minlength=(levels + 1) * link_count
    ).reshape(levels + 1, link_count)
    matches = by_reach[:0:-1].cumsum(axis=0, dtype=np.float64)[::-1]  # (levels, L)
    association = matches / np.maximum(links.boxes - matches, 1)
    return matches.sum(axis=1), (matches * association).sum(axis=1)
