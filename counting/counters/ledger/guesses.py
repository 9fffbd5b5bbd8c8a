"""The kinds of guess that the ledger may doubt, and the signs by which it weighs them."""

from enum import IntEnum
from typing import NamedTuple


class Guess(IntEnum):
    VANISHED = 0
    APPEARED = 1
    REJECTED = 2
    BRIDGED = 3
    CONFUSED = 4
    RETURNED = 5
    UPSTREAM = 6
    FAINT = 7
    # These are always listed, and have no weights.
    SHADOW = 8
    NO_FRAMES = 9


WEIGHED = Guess.SHADOW.value  # how many kinds have weights
REASONS = {
    Guess.VANISHED: "a pig vanished near the line",
    Guess.APPEARED: "a pig appeared from nowhere near the line",
    Guess.REJECTED: "boxes near the line were not taken for a pig",
    Guess.BRIDGED: "a pig was lost near the line, and where it went is a guess",
    Guess.CONFUSED: "a pig that had crossed may have been confused with one that had not",
    Guess.RETURNED: "a pig came back to the line, and may have crossed it",
    Guess.UPSTREAM: "a pig crossed against the flow",
    Guess.FAINT: "what crossed may not have been a pig",
    Guess.SHADOW: "what crossed kept step with a pig, as a shadow or a reflection does",
    Guess.NO_FRAMES: "frames are missing",
}


class Signs(NamedTuple):
    """What is known of a guess, from which a small network tells the chance of a miscount."""

    cost: float  # as a share of that of a pig from nowhere
    before: float  # lengths short of the line, as the herd goes
    past: float  # lengths past it
    duration: float  # of the gap or the piece
    # Of the piece.
    standing: float
    score: float
    alone: float
    odd_size: float
    speed: float  # with the herd
    brevity: float
    reach: float  # how far its track has been on both sides of the line
    travel: float
    unseen: float  # for how long by now
    cover: float  # how far it began on top of another
    # Of the source.
    step: float  # lengths between frames
    usual_score: float
    crowd: float  # the log of the number of recent pieces
    # The logs of its recent troubles for each crossing.
    unexplained: float
    bridged: float
    rejected: float
    upstream: float
