"""The numbers by which the ledger weighs one account of the boxes against another.

Costs are roughly negative log odds. Distances are in body lengths, and rates are for a second
at a pace of 1. They were set by search, on variants of every suite but the scoring ones, and on
real detections.
"""

from typing import NamedTuple


class Cutting(NamedTuple):
    """When a track stops being believed to follow one pig."""

    gap_s: float = 0.25  # unseen for longer
    jump: float = 2.2  # standard deviations from its forecast, and more ...
    jump_noise: float = 2.0  # ... for each that the source's boxes usually stray
    longest_step_s: float = 0.3  # between frames further apart, any move is believed
    unlikeness: float = 4.0  # a change of size counts as this much of a jump


class Weighing(NamedTuple):
    """The evidence that a piece is a pig, and not a phantom or another pig's second box."""

    rate: float = 20.0  # for a box of the usual score that is alone, before `weak` is taken off
    frame_s: float = 0.015  # each frame counts for this much more than its time ...
    longest_frame_s: float = 0.3  # ... of which no more than this counts
    weak: float = 0.47  # a lower share of the usual score is evidence against
    covered: float = 0.74  # and so is a greater share of a box shared with a better one
    cover_slope: float = 3.7
    weaker: float = 0.5  # the share counts for more by this times the gap in their scores
    smallest_part: float = 0.4  # a box under this share of another's area is less of a copy
    together: float = 0.55  # the share at which two boxes are still on one pig
    travel: float = 4.0  # added for each length travelled
    still: float = 16.5  # the most that a piece is worth without moving, like a stain ...
    roaming: float = 18.0  # ... and for each length that it moves
    plain: float = 0.8  # from this share of the usual score, a whole lone crossing is believed
    moved: float = 0.25  # and so is a piece that goes this far, until some track has been false
    half_seen: float = 10.0  # the standing for a crossing that starts or ends within the band
    slight: float = 0.3  # a flicker has less, which is less than one good box gives
    young: int = 3  # boxes; after these, a piece is weighed only ten times a second or so
    enough: float = 30.0  # no more is gathered


class Ends(NamedTuple):
    """The cost of a pig's coming or going where a piece starts or ends."""

    mid_view: float = 11.0  # the most
    near_end: float = 4.0  # a piece that costs less is near an end of the view
    inside: float = 8.5  # for each length from where it would be out of the picture ...
    out_of_sight: float = 0.15  # ... which is this far past the edge
    door: float = 0.3  # or from this far past the furthest that any pig has been seen
    heading_s: float = 0.3  # a pig that heads inward is judged by where it would be this much later
    surge: float = 1.1  # how far it may stray from its course between frames, for the time squared
    clip_rate: float = 12.0  # for its being unseen since the input began, or until now
    unfinished: float = 3.5  # for a piece that has not ended yet
    benefit: float = 3.0  # of the doubt, for a piece that has been accepted as a new pig


class Linking(NamedTuple):
    """The cost of one piece's continuing another."""

    base: float = -1.5
    unseen_rate: float = 0.55
    overlap_rate: float = 13.0  # while both are seen
    spread: float = 0.2  # the standard deviation of the place where it resumes ...
    speed_spread: float = 0.11  # ... and of its speed meanwhile
    velocity_doubt: float = 0.11  # the share of the pieces' velocity variance that adds to that
    deviation: float = 1.7
    turn: float = 0.7  # for each standard deviation between the two velocities
    vagueness: float = 1.0
    unlikeness: float = 3.5
    same_id_most: float = 3.5  # the most, if the tracker gave both pieces one id
    # For a piece that began on top of the other.
    host: float = 3.5
    hosted_rate: float = 1.7
    apart_rate: float = 12.0
    # Which ends are worth costing for a start: those this near, and further for each second ...
    reach: float = 1.5
    reach_rate: float = 2.5
    # ... and this recent, and older for each unit of what the lesser piece has at stake.
    wait_s: float = 0.6
    stake_s: float = 0.5
    resting_s: float = 2.0  # a pig at rest on the line is as if unseen for this long ...
    resting: float = 10.0  # ... for up to this many times `memory_s` more
    young_s: float = 1.2  # a piece's first velocity is measured over this long


CUTTING, WEIGHING, ENDS, LINKING = Cutting(), Weighing(), Ends(), Linking()
