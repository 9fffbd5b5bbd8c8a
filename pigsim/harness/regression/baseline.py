"""A baseline: the errors that a user has accepted, in a file that they commit.

The file is JSON and holds data only. Of the names in it, only those of built-ins are ever loaded.
"""

import json
import re
import zlib
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, write_text
from pigsim.counting.gate import Line
from pigsim.counting.settings import Settings
from pigsim.counting.supports import Totals
from pigsim.harness.regression.new_miscounts import (
    MOMENTS_PATTERN,
    Difference,
    moments_of,
    new_moments,
)
from pigsim.harness.trials.stored import read_stored
from pigsim.harness.trials.trial import Trial, by_scenario
from pigsim.sim.scenario_values import plain_values
from pigsim.sim.simulate import SIMULATOR_VERSION

FORMAT = "pigsim baseline"
FORMAT_VERSION = 2
MAX_FILE_BYTES = 100_000_000

_HASH_DIGITS = 8
_Counts = tuple[Annotated[int, msgspec.Meta(ge=0)], ...]
_Names = Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]
# A list that holds no list or table. JSON's strings hold no line break, so it cannot be in one.
_FLAT_LIST = re.compile(r'\[\n((?: *(?:"(?:[^"\\]|\\.)*"|[-\w.+]+),?\n)+) *\]')


class Plan(Settings, frozen=True, omit_defaults=True):
    """What was run, as the user named it. Paths start from the baseline's folder."""

    scenarios: _Names
    counters: tuple[str, ...]
    trackers: _Names
    seeds: int
    first_seed: int
    settings: dict[str, Any] = {}  # noqa: RUF012
    line: Line | None = None
    frame_size_px: tuple[int, int] | None = None
    fps: float | None = None
    tally: Totals | None = None
    columns: tuple[str, ...] | None = None
    classes: tuple[str, ...] | None = None
    # Version 1 has none of these.
    video: bool = False  # whether pictures are counted, and not boxes
    commands: tuple[str, ...] = ()
    model: str | None = None
    reid: str | None = None
    look: dict[str, Any] = {}  # noqa: RUF012


class Accepted(Settings, frozen=True, omit_defaults=True):
    """One counter on one scenario."""

    crossings: tuple[int, int]  # required forward and backward, over all seeds
    errors: _Counts  # at each seed: the error in the totals
    miscounts: _Counts  # at each seed: missed and extra events
    # Version 1 has neither of these.
    tracks: str | None = None  # a hash of what the counter was given, over all seeds
    moments: tuple[Annotated[str, msgspec.Meta(pattern=MOMENTS_PATTERN)], ...] = ()  # at each seed

    @classmethod
    def of(cls, trials: Sequence[Trial], name: str) -> "Accepted":
        scores = [trial.outcomes[name].score for trial in trials]
        hashes = [trial.outcomes[name].tracks_hash for trial in trials]
        moments = tuple(moments_of(trial, name) for trial in trials)
        return cls(
            (sum(s.required_forward for s in scores), sum(s.required_backward for s in scores)),
            tuple(score.errors for score in scores),
            tuple(score.missed + score.extra for score in scores),
            f"{zlib.crc32(repr(hashes).encode()):08x}",
            moments if any(moments) else (),
        )

    def difference(self, now: "Accepted", position: int, *, is_video: bool) -> Difference:
        """What has changed in the trial at one of its seeds."""
        before, after = (each.moments[position] if each.moments else "" for each in (self, now))
        is_known = before or not self.miscounts[position]
        has_same_tracks = None if self.tracks is None else self.tracks == now.tracks
        new = new_moments(before, after) if is_known else None
        return Difference(new, has_same_tracks, has_same_boxes=not is_video)


class Record(Settings, frozen=True):
    inputs: tuple[str, ...]  # at each seed: a hash of what the counters were given
    counters: dict[str, Accepted]

    def __post_init__(self) -> None:
        for accepted in self.counters.values():
            if not len(accepted.errors) == len(accepted.miscounts) == len(self.inputs):
                raise InputError("needs as many errors and miscounts as inputs")
            if len(accepted.moments) not in (0, len(self.inputs)):
                raise InputError("needs as many moments as inputs")

    @classmethod
    def of(cls, trials: Sequence[Trial]) -> "Record":
        """The record of one scenario's trials."""
        counters = {name: Accepted.of(trials, name) for name in trials[0].outcomes}
        return cls(tuple(trial.input_hash[:_HASH_DIGITS] for trial in trials), counters)


class Baseline(Settings, frozen=True):
    simulator: int
    plan: Plan
    scenarios: dict[str, Record]

    @classmethod
    def of(cls, plan: Plan, trials: Sequence[Trial]) -> "Baseline":
        records = {name: Record.of(group) for name, group in by_scenario(trials).items()}
        return cls(SIMULATOR_VERSION, plan, records)


def save_baseline(baseline: Baseline, path: AnyPath) -> None:
    """Write a baseline with each list on one line, so that its changes can be reviewed."""
    values = {"format": FORMAT, "version": FORMAT_VERSION, **plain_values(baseline)}
    text = json.dumps(values, indent=1, ensure_ascii=False)
    one_line = _FLAT_LIST.sub(
        lambda m: f"[{' '.join(map(str.strip, m[1].split(chr(10))[:-1]))}]", text
    )
    write_text(path, f"{one_line}\n")


def load_baseline(path: AnyPath) -> Baseline:
    return read_stored(path, Baseline, FORMAT, FORMAT_VERSION, MAX_FILE_BYTES)
