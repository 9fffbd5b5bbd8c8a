"""A scenario's `[faults]`."""

from typing import Annotated, Literal

from msgspec import Meta

from pigsim.counting.settings import Settings, Share
from pigsim.sim.setting_ranges import LISTED, Rate, Seconds, Spell

FaultKind = Literal["switch", "swap", "fragment", "gap", "duplicate", "jump", "unconfirmed", "drop"]


class Fault(Settings, frozen=True):
    """One fault on one pig's track: at `at_s` if that is set, or else at a place."""

    kind: FaultKind
    pig: int
    at_lengths: Annotated[float, Meta(ge=-100, le=100)] = 0.0  # box lengths past the line
    at_s: Annotated[float, Meta(ge=0)] | None = None
    for_s: Seconds = 0.3  # it lasts at least one frame
    other: int | None = None  # for a swap; unset, the nearest pig
    shift_lengths: Annotated[float, Meta(ge=-10, le=10)] = 1.0  # for a jump, toward the line


class Faults(Settings, frozen=True):
    """Faults put straight on perfect tracks. Rates are mean faults for each pig."""

    switches: Rate = 0.0
    swaps: Rate = 0.0
    fragments: Rate = 0.0
    gaps: Rate = 0.0
    duplicates: Rate = 0.0
    jumps: Rate = 0.0
    unconfirmed: Rate = 0.0
    drops: Rate = 0.0
    for_s: Spell = 0.3  # their mean length; a random jump lasts one frame
    at_line_share: Share = 0.0  # strike within half a box of the line; the rest anywhere
    placed: Annotated[tuple[Fault, ...], LISTED] = ()
