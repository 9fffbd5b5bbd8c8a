"""A simulated clip's world, from which it can be drawn."""

from dataclasses import dataclass

import numpy as np

from pigsim.counting.tables import Floats, Ints
from pigsim.sim.corridor import points_at
from pigsim.sim.figures import BOARD_SHARE, HANDLER_BEHIND_M
from pigsim.sim.herd import HerdPoses
from pigsim.sim.site import Site


@dataclass(frozen=True, eq=False)
class Scenery:
    site: Site
    frame_index: Ints  # (F,) the numbers of the frames that were filmed
    herd: HerdPoses  # in those frames, in metres
    shift_px: Floats  # (F, 2) how far a swaying mount moves each frame
    handler_xyxy_px: Floats  # (F, 4) NaN where no handler is in view

    @property
    def px_per_m(self) -> float:
        """At the line, along the flow."""
        return self.site.projection.px_per_m

    @property
    def floor_px(self) -> Floats:
        """(K, 2) the corridor's outline at the level of the bodies. It runs beyond the frame."""
        return self.site.outline_px

    @property
    def board_ends_m(self) -> Floats:
        """(F, 2, 2) the ends of the handler's board; NaN where there is no handler."""
        stations, board_m = self.site.stations, self.herd.board_m
        ends_m = [points_at(stations, board_m, side * BOARD_SHARE) for side in (-1, 1)]
        return np.stack(ends_m, axis=1)

    @property
    def handler_m(self) -> Floats:
        """(F, 2) where the handler stands, behind the board; NaN likewise."""
        return points_at(self.site.stations, self.herd.board_m - HANDLER_BEHIND_M, 0.0)

    @property
    def board_px(self) -> Floats:
        """(F, 2, 2) the board's ends in the picture, at the level of the bodies."""
        projection = self.site.projection
        return projection.in_pixels(self.board_ends_m, projection.level_m) + self.shift_px[:, None]
