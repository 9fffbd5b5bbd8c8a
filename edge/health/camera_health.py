"""The checks of a camera's pictures, run a few times a second."""

import numpy as np

from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Detections
from pigsim.edge.health.freezing import FreezeCheck
from pigsim.edge.health.glimpse import Glimpse, line_in_cells
from pigsim.edge.health.patches import PatchCheck
from pigsim.edge.health.unboxed import UnboxedCheck
from pigsim.edge.health.view import ViewCheck
from pigsim.edge.motion import Activity
from pigsim.edge.picture import Picture, Size

_GLIMPSE_EVERY_S, _IDLE_GLIMPSE_EVERY_S = 0.16, 1.0
_REPORT_EVERY_S = 1.0


class CameraHealth:
    """Gives a gap as soon as it is found, again each second while it lasts, and when it ends.

    It sees the whole picture at `scaled_px`, even if the detector's input `is_cropped`.
    """

    def __init__(self, gate: Gate, scaled_px: Size, *, is_cropped: bool = False) -> None:
        self._gate, self._scaled_px, self._is_cropped = gate, scaled_px, is_cropped
        self._line = line_in_cells(gate, scaled_px)
        self._view, self._freeze = ViewCheck(self._line), FreezeCheck()
        self._patches, self._unboxed = PatchCheck(self._line), UnboxedCheck(gate, scaled_px)
        self._last: Glimpse | None = None
        self._passed_over: tuple[Picture, Detections] | None = None  # the latest, while idle
        self._changed_s = 0.0
        self._reported: dict[str, Gap] = {}  # the latest of each cause
        self._held: dict[str, Gap] = {}

    def gaps_at(self, picture: Picture, boxes: Detections, activity: Activity) -> list[Gap]:
        """`activity` is that of the detector's input. A still, empty corridor needs fewer looks."""
        # Until a pig has come, they may be passing outside the crop.
        if activity is Activity.MOVING or (self._is_cropped and not self._unboxed.has_met_pig):
            self._changed_s = picture.time_s
        elif activity is Activity.SKIPPED and not len(boxes):
            return []  # scaling it would cost more than all the checks
        last, is_clear = self._last, self._view.good_backdrop is not None
        is_idle = last and last.time_s >= self._changed_s and is_clear and not len(last.pigs)
        if last and is_idle and picture.time_s - last.time_s < _IDLE_GLIMPSE_EVERY_S:
            self._passed_over = picture, boxes
            return []
        # A change is timed by the last still picture, and measured against it.
        gaps = self._look_at(*self._passed_over) if self._passed_over and not is_idle else []
        self._passed_over = None
        return gaps + self._look_at(picture, boxes)

    def _look_at(self, picture: Picture, boxes: Detections) -> list[Gap]:
        if self._last and picture.time_s - self._last.time_s < _GLIMPSE_EVERY_S:
            return []
        shares = boxes.xyxy_px / np.tile(self._gate.frame_size_px, 2)
        image = picture.scaled(self._scaled_px)
        self._last = Glimpse.of(picture.time_s, image, shares, boxes.score, self._last)
        return self._news(self._gaps_in(self._last))

    def _gaps_in(self, glimpse: Glimpse) -> list[Gap]:
        gaps = self._view.gaps_at(glimpse)
        if (backdrop := self._view.good_backdrop) is None:
            self._freeze, self._patches = FreezeCheck(), PatchCheck(self._line)
        else:
            gaps += self._freeze.gaps_at(glimpse) + self._patches.gaps_at(glimpse, backdrop)
        self._unboxed.look(glimpse, backdrop)
        return gaps + self._unboxed.take_gaps(is_over=False)

    def last_gaps(self) -> list[Gap]:
        """Those that the end of the source settles."""
        pending = self._look_at(*self._passed_over) if self._passed_over else []
        pending += [*self._held.values(), *self._view.last_gaps(), *self._freeze.last_gaps()]
        return pending + self._unboxed.take_gaps(is_over=True)

    def _news(self, gaps: list[Gap]) -> list[Gap]:
        causes = {gap.reason for gap in gaps}
        news = [gap for reason, gap in self._held.items() if reason not in causes]
        self._held = {}
        for gap in gaps:
            last = self._reported.get(gap.reason)
            if last and last.start_s == gap.start_s and gap.end_s < last.end_s + _REPORT_EVERY_S:
                self._held[gap.reason] = gap
            else:
                news.append(gap)
                self._reported[gap.reason] = gap
        return news
