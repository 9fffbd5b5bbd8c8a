"""A clip: what a counter is given, and the truth that it is judged by."""

import hashlib
from dataclasses import dataclass, replace

from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Detections, Ints, Tracks
from pigsim.sim.bodies import Bodies, Visibility
from pigsim.sim.ignored import IgnoredBoxes
from pigsim.sim.scenery import Scenery
from pigsim.sim.truth import Truth


@dataclass(frozen=True, eq=False)
class Clip:
    """One scenario at one seed, or one real recording."""

    name: str
    seed: int
    gate: Gate
    truth: Truth
    # The counter's input. Detections go through a tracker first; tracks reach it as they are.
    observed: Detections | Tracks
    # Each pig's box within the frame, hidden or not, with the pig's id as the track's.
    # None for a log with only a tally.
    perfect: Tracks | None = None
    # (N,) the pig behind each row of `observed`, or NO_ID for none. Simulated clips only.
    observed_pig: Ints | None = None
    bodies: Bodies | None = None
    scenery: Scenery | None = None
    ignored: IgnoredBoxes | None = None  # a recording's labels that are flagged as unscored
    visibility: Visibility | None = None
    # The detector model's boxes of the class person. Those of `observed` are of the class pig.
    people: Detections | None = None
    gaps: tuple[Gap, ...] = ()  # the stretches of a recording that were not seen
    detector_scale: float | None = None  # a real detector's pixels for each of the picture's
    is_simulated: bool = False

    @property
    def visible(self) -> Tracks | None:
        """The boxes round what can be seen of each pig: a labeller's, for the clip's pictures."""
        if self.perfect is None or self.visibility is None:
            return self.perfect
        shown = replace(self.perfect, xyxy_px=self.visibility.xyxy_px)
        return shown.keeping_rows(self.visibility.is_seen)

    def input_hash(self) -> str:
        """A fingerprint of the counter's input, equal on every machine for a scenario and seed."""
        observed = self.observed
        frames = observed.frames
        columns = [frames.time_s, frames.first_row, observed.xyxy_px, observed.score]
        if isinstance(observed, Tracks):
            columns.append(observed.track_id)
        digest = hashlib.sha256(repr([float(value) for value in self.gate.line_px]).encode())
        for column in columns:
            digest.update(column.data)
        return digest.hexdigest()[:16]
