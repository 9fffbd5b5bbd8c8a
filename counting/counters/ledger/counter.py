"""`ledger`: the kernel that joins the steps, and its settings.

tracks -> pieces -> evidence -> links -> settled origins -> crossings
          `------ each frame -'  `--- a few times a second, `settle_s` late ---'
"""

from typing import Annotated

import numpy as np
from msgspec import Meta

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.counters.geometry import GateLine
from pigsim.counting.counters.ledger.books import (
    END,
    MARK,
    NO_SLOT,
    PIECE,
    PROGRESS,
    TRACK_FIELDS,
    Books,
    Rule,
)
from pigsim.counting.counters.ledger.costs import WEIGHING
from pigsim.counting.counters.ledger.doubts import doubt_step, doubts_among, note_returners
from pigsim.counting.counters.ledger.evidence import has_gone_across, lengths_travelled, weigh
from pigsim.counting.counters.ledger.pieces import follow, widen_range
from pigsim.counting.counters.ledger.review import Review
from pigsim.counting.counters.ledger.settling import settle
from pigsim.counting.counters.roster import Roster, begin_frame
from pigsim.counting.doubt import Doubt
from pigsim.counting.gate import Gate
from pigsim.counting.herd import (
    HERD,
    Picture,
    guess_score,
    learn_flow,
    learn_score,
    learn_size,
    pace_of,
    stride_of,
)
from pigsim.counting.kernel_stages import Events, KernelCounter, Rows, box_at, room_for_events
from pigsim.counting.settings import Settings
from pigsim.counting.tables import FORWARD, Crossings
from pigsim.counting.trackers.assignment import Matcher
from pigsim.counting.trackers.touching import Crowd, place


class LedgerSettings(Settings, frozen=True):
    # How far past the line a pig must get, in body lengths. Lower it to count shorter visits.
    band: Annotated[float, Meta(ge=0.1, lt=0.5)] = 0.37
    # How long a crossing waits for later frames. Lower it for a prompter and less exact count.
    settle_s: Annotated[float, Meta(ge=0, le=10)] = 2.0
    # The longest that a pig may be hidden and still be known again.
    memory_s: Annotated[float, Meta(ge=0, le=60)] = 6.0
    # The repairs. Distrust a track where its box jumps, as when ids are swapped.
    cut_jumps: bool = True
    # Hand a lost pig's side to the track that carries on from it.
    bridge_gaps: bool = True
    # The same where the new track starts before the old one ends.
    take_over: bool = True
    # Leave out tracks that are weak, brief or still, and come from nowhere.
    reject_phantoms: bool = True
    # Leave out tracks that never leave another's box.
    reject_duplicates: bool = True


_SETTLE_EVERY_S = 0.24


@kernel
def _advance(books: Books, rows: Rows, first_frame: int) -> int:
    progress = books.progress[0]
    for frame in range(first_frame, len(rows.time_s)):
        if not _has_room(books, rows.first_row[frame + 1] - rows.first_row[frame]):
            # The state may now grow, after which the roster must rebuild its index.
            books.roster.progress[0]["free"] = 0
            return frame
        if not progress["is_ending"]:
            if not begin_frame(books.roster, books.events, rows, frame):
                return frame
            _take_frame(books, rows, frame)
        if progress["is_ending"] or progress["time_s"] - progress["settled_s"] >= _SETTLE_EVERY_S:
            settle(books)
    return len(rows.time_s)


@inline_kernel
def _has_room(books: Books, arriving: int) -> bool:
    pieces, marks = books.progress[0]["pieces"] + arriving, books.progress[0]["marks"] + arriving
    # A mark yields at most a crossing and two doubts, and a piece a crossing and five.
    most_events = 3 * marks + 6 * pieces + 1
    return bool(
        max(pieces, marks) <= len(books.pieces) and most_events <= room_for_events(books.events)
    )


@inline_kernel
def _take_frame(books: Books, rows: Rows, frame: int) -> None:
    progress, time_s = books.progress[0], rows.time_s[frame]
    first, end = rows.first_row[frame], rows.first_row[frame + 1]
    if progress["frames"] == 0:
        progress["first_s"] = progress["time_s"] = progress["settled_s"] = time_s
    progress["step_s"], progress["pace"] = time_s - progress["time_s"], pace_of(books.herd[0])
    doubt_step(books, progress["time_s"], time_s)
    for row in range(first, end):
        books.slot_of_row[row - first] = follow(books, rows, row, time_s)
        place(books.boxes, row - first, box_at(rows.xyxy_px, row))
        guess_score(books.herd[0], rows.score[row])
    if end > first:
        # One box a frame, each in turn, is enough to learn the herd from.
        sampled = progress["frames"] % (end - first)
        _learn(books, books.slot_of_row[sampled], rows, first + sampled)
    stride = stride_of(progress["step_s"], progress["pace"])
    frames = stride if progress["frames"] % stride == 0 else 0
    for row in range(first, end):
        if books.slot_of_row[row - first] == NO_SLOT:
            continue
        piece = books.pieces[books.slot_of_row[row - first]]
        # A young piece is weighed in every frame, and an older one once for several.
        weight = 1 if piece["sightings"] <= WEIGHING.young else frames
        if weight and piece["evidence"] < WEIGHING.enough:
            weigh(books, piece, rows, frame, row, weight)
        if piece["sightings"] == 1:
            note_returners(books, piece, end - first)
    progress["frames"] += 1
    progress["time_s"] = time_s


@inline_kernel
def _learn(books: Books, slot: int, rows: Rows, row: int) -> None:
    if slot == NO_SLOT:
        return
    herd, piece = books.herd[0], books.pieces[slot]
    learn_size(books.picture, herd, box_at(rows.xyxy_px, row), rows.score[row])
    if piece["sightings"] > 2:
        learn_flow(herd, piece)
    # An empty corridor would otherwise make its phantoms' scores the usual ones.
    if piece["sightings"] > 3 and lengths_travelled(piece) > 1:
        learn_score(herd, rows.score[row])
        if has_gone_across(piece):
            progress = books.progress[0]
            widen_range(progress, piece["rearmost_px"], piece["foremost_px"])


class LedgerCounter(KernelCounter):
    """Repairs tracks with a little hindsight, and keeps an account of each pig's side."""

    settings_type = LedgerSettings
    step = _advance

    def __init__(self, gate: Gate, settings: LedgerSettings | None = None) -> None:
        super().__init__(gate, settings)
        self._review = Review()

    def allocate(self, capacity: int) -> Books:
        gate, settings = self.gate, self.settings
        rule = Rule(
            float(settings.band),
            float(settings.settle_s),
            float(settings.memory_s),
            max(0.5, 3.5 / gate.fps),
            *(bool(getattr(settings, name)) for name in Rule._fields[4:]),
        )
        patience_s = settings.memory_s + 2 / gate.fps
        return Books(
            rule,
            GateLine.of(gate),
            Picture(*map(float, gate.frame_size_px)),
            np.zeros(1, PROGRESS),
            np.zeros(1, HERD),
            Roster.allocate(capacity, TRACK_FIELDS, patience_s, counts_frames=False),
            np.zeros(capacity, PIECE),
            np.zeros(capacity, np.int64),
            np.zeros(capacity, np.int64),
            Crowd.allocate(capacity),
            np.zeros(capacity, MARK),
            np.zeros(capacity, END),
            np.zeros(capacity, np.int64),
            Matcher.allocate(capacity),
            Events.allocate(10 * capacity),
        )

    def finish(self) -> Crossings:
        self.state.progress["is_ending"] = True
        return self.advance_rows(Rows.blank(np.zeros(1), 0))

    def take_events(self) -> Crossings:
        count, records = self.state.events
        if count[0] and (doubts := doubts_among(events := records[: count[0]])):
            self._review.add(doubts)
            crossings = events[events["direction"] <= FORWARD]
            records[: len(crossings)], count[0] = crossings, len(crossings)
        return super().take_events()

    def take_doubts(self) -> list[Doubt]:
        if not self._review:
            return []
        progress = self.state.progress[0]
        return self._review.take(float(progress["first_s"]), float(progress["time_s"]))
