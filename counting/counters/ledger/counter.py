"""`ledger`: the kernel that joins the steps, and its settings.

tracks -> pieces -> evidence -> links -> settled origins -> crossings
          `------ each frame -'  `--- a few times a second, `settle_s` late ---'
"""

from typing import Annotated

import numpy as np
from msgspec import Meta

from pigsim.counting.compiled import inline_kernel, kernel
from pigsim.counting.constants import CONSTANTS
from pigsim.counting.counters.geometry import GateLine
from pigsim.counting.counters.ledger.covering import covered_px, note_size
from pigsim.counting.counters.ledger.doubt_buffer import DoubtBuffer
from pigsim.counting.counters.ledger.doubts import doubt_step
from pigsim.counting.counters.ledger.evidence import (
    ENOUGH,
    has_gone_across,
    lengths_travelled,
    weigh,
)
from pigsim.counting.counters.ledger.pieces import follow, widen_range
from pigsim.counting.counters.ledger.settling import settle
from pigsim.counting.counters.ledger.state import (
    END,
    MARK,
    NO_SLOT,
    PIECE,
    PROGRESS,
    TRACK_FIELDS,
    TRAIL_PLACES,
    LedgerRule,
    LedgerState,
)
from pigsim.counting.counters.roster import Roster, begin_frame
from pigsim.counting.doubt import Doubt
from pigsim.counting.gate import Gate
from pigsim.counting.herd import (
    PictureSize,
    guess_score,
    learn_flow,
    learn_score,
    learn_size,
    new_herd,
    pace_of,
    sampled,
    stride_of,
)
from pigsim.counting.kernel_stages import (
    Events,
    KernelCounter,
    Records,
    Rows,
    box_at,
    room_for_events,
)
from pigsim.counting.settings import Settings
from pigsim.counting.tables import Crossings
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
    # Leave out tracks that are weak or brief, and come from nowhere.
    reject_phantoms: bool = True
    # Leave out tracks that never leave another's box.
    reject_duplicates: bool = True


_SETTLE_EVERY_S = 0.24
_YOUNG = 3  # boxes; after these, a piece is weighed only ten times a second or so


@kernel
def _advance(state: LedgerState, rows: Rows, first_frame: int) -> int:
    progress = state.progress[0]
    for frame in range(first_frame, len(rows.time_s)):
        if not _has_room(state, rows.first_row[frame + 1] - rows.first_row[frame]):
            # The state may now grow, after which the roster must rebuild its index.
            state.roster.progress[0]["free"] = 0
            return frame
        if not progress["is_ending"]:
            if not begin_frame(state.roster, state.events, rows, frame):
                return frame
            _take_frame(state, rows, frame)
        if progress["is_ending"] or progress["time_s"] - progress["settled_s"] >= _SETTLE_EVERY_S:
            settle(state)
    return len(rows.time_s)


@inline_kernel
def _has_room(state: LedgerState, arriving: int) -> bool:
    pieces, marks = state.progress[0]["pieces"] + arriving, state.progress[0]["marks"] + arriving
    most_events = marks + pieces  # each yields at most one crossing
    return bool(
        max(pieces, marks) <= len(state.pieces) and most_events <= room_for_events(state.events)
    )


@inline_kernel
def _take_frame(state: LedgerState, rows: Rows, frame: int) -> None:
    progress, time_s = state.progress[0], rows.time_s[frame]
    first, end = rows.first_row[frame], rows.first_row[frame + 1]
    if progress["frames"] == 0:
        progress["first_s"] = progress["time_s"] = progress["settled_s"] = time_s
        progress["linked_s"] = time_s
    progress["step_s"], progress["pace"] = time_s - progress["time_s"], pace_of(state.herd[0])
    doubt_step(state, progress["time_s"], time_s)
    stride = stride_of(progress["step_s"], progress["pace"])
    sample, count, apart = sampled(progress["frames"], end - first, stride)
    next_sample = first + sample if count else end
    for row in range(first, end):
        state.slot_of_row[row - first] = follow(state, rows, row, time_s, row == next_sample)
        next_sample += apart * (row == next_sample)
        place(state.boxes, row - first, box_at(rows.xyxy_px, row))
        guess_score(state.herd[0], rows.score[row])
    for number in range(sample, count, apart):
        _learn(state, state.slot_of_row[number], rows, first + number)
    frames = stride if progress["frames"] % stride == 0 else 0
    for row in range(first, end):
        if state.slot_of_row[row - first] == NO_SLOT:
            continue
        piece = state.pieces[state.slot_of_row[row - first]]
        # A young piece is weighed in every frame, and an older one once for several.
        weight = 1 if piece["sightings"] <= _YOUNG else frames
        if weight:
            note_size(piece)
            if piece["evidence"] < ENOUGH:
                weigh(state, piece, rows, frame, row, weight)
    progress["frames"] += 1
    progress["time_s"] = time_s


@inline_kernel
def _learn(state: LedgerState, slot: int, rows: Rows, row: int) -> None:
    if slot == NO_SLOT:
        return
    herd, piece = state.herd[0], state.pieces[slot]
    if max(covered_px(state, piece, piece["width"], piece["height"], 1.0)) == 0:
        learn_size(state.picture, herd, box_at(rows.xyxy_px, row), rows.score[row])
    if piece["sightings"] > 2:
        learn_flow(herd, piece)
    # An empty corridor would otherwise make its phantoms' scores the usual ones.
    if piece["sightings"] > 3 and lengths_travelled(piece) > 1:
        learn_score(herd, rows.score[row])
        if has_gone_across(piece):
            progress = state.progress[0]
            widen_range(progress, piece["rearmost_px"], piece["foremost_px"])


class LedgerCounter(KernelCounter):
    """Repairs tracks with a little hindsight, and keeps an account of each pig's side."""

    settings_type = LedgerSettings
    step = _advance

    def __init__(
        self, gate: Gate, settings: LedgerSettings | None = None, constants: Records = CONSTANTS
    ) -> None:
        self._constants = constants
        super().__init__(gate, settings)

    def allocate(self, capacity: int) -> LedgerState:
        gate, settings = self.gate, self.settings
        rule = LedgerRule(
            float(settings.band),
            float(settings.settle_s),
            float(settings.memory_s),
            max(0.5, 3.5 / gate.fps),
            *(bool(getattr(settings, name)) for name in LedgerRule._fields[4:]),
        )
        patience_s = settings.memory_s + 2 / gate.fps
        return LedgerState(
            rule,
            GateLine.of(gate),
            PictureSize(*map(float, gate.frame_size_px)),
            self._constants,
            np.zeros(1, PROGRESS),
            new_herd(self._constants),
            Roster.allocate(capacity, TRACK_FIELDS, patience_s, counts_frames=False),
            np.zeros(capacity, PIECE),
            np.empty((capacity, 2, TRAIL_PLACES)),
            np.zeros(capacity, np.int64),
            np.zeros(capacity, np.int64),
            Crowd.allocate(capacity),
            np.zeros(capacity, MARK),
            np.zeros(capacity, END),
            np.zeros(capacity, np.int64),
            Matcher.allocate(capacity),
            Events.allocate(4 * capacity),
            DoubtBuffer.allocate(),
        )

    def finish(self) -> Crossings:
        self.state.progress["is_ending"] = True
        return self.advance_rows(Rows.blank(np.zeros(1), 0))

    def take_doubts(self) -> list[Doubt]:
        state: LedgerState = self.state
        if not state.doubts.used[0]:
            return []
        progress = state.progress[0]
        return state.doubts.take(float(progress["first_s"]), float(progress["time_s"]))
