"""The frames that were looked at. An idle week has millions, so runs of empty ones are counted."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pigsim.counting.gap import Gap
from pigsim.counting.tables import Detections, Frames, Ints, Tracks

_BRIEF_RUN = 64  # frames: more than any check of a file looks across


@dataclass(frozen=True, eq=False)
class Looks:
    listed: Detections | Tracks  # every frame that has rows, the first and the last
    runs: Ints  # for each of those, the looks from it until the next
    step: int  # frames from one look to the next in a run
    fps: float

    def __len__(self) -> int:
        return int(self._first_look[-1])

    @cached_property
    def _first_look(self) -> Ints:
        return np.append(0, self.runs.cumsum())

    def between(self, start: int, stop: int) -> Detections | Tracks:
        """The looks at positions start:stop, the empty ones included."""
        if len(self) == len(self.runs):
            return self.listed.between(start, stop)
        position, listed = np.arange(start, min(stop, len(self))), self.listed.frames
        run = np.searchsorted(self._first_look, position, "right") - 1
        since = position - self._first_look[run]
        index = listed.index[run] + since * self.step
        sizes = np.where(since, 0, listed.first_row[run + 1] - listed.first_row[run])
        rows = self.listed.between(run[0] + (since[0] > 0), run[-1] + 1)
        return replace(rows, frames=Frames.of_sizes(index, index / self.fps, sizes))

    def whole(self) -> Detections | Tracks:
        return self.between(0, len(self))

    def brief(self) -> Detections | Tracks:
        """With long runs cut short."""
        return replace(self, runs=self.runs.clip(max=_BRIEF_RUN)).whole()

    def without(self, lost: list[Gap]) -> "Looks":
        """Frames that were lost are not empty: trackers bridge them by the time that passed."""
        time_s, is_filled = self.listed.frames.time_s, self.listed.frames.sizes > 0
        edges_s = [edge_s for gap in lost for edge_s in gap[:2]]
        is_kept = is_filled | (np.searchsorted(edges_s, time_s) % 2 == 0)
        runs = np.where(np.isin(time_s, edges_s[::2]), 1, self.runs)[is_kept]
        frames = self.listed.frames
        kept = Frames.of_sizes(frames.index[is_kept], time_s[is_kept], frames.sizes[is_kept])
        return replace(self, listed=replace(self.listed, frames=kept), runs=runs)
