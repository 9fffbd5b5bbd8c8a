"""From frames' timestamps to seconds, and the gaps between them."""

import av

from pigsim.counting.gap import Gap

_LEAST_STEP_S = 1e-4
# A longer pause than both of these is lost frames, and a shorter one a varying frame rate.
_GAP_S, _GAP_FRAMES = 0.15, 3.5


class Timeline:
    """Turns timestamps into seconds that start at 0 and always rise, and notices lost frames."""

    def __init__(self, fps: float) -> None:
        self.usual_step_s = 1 / fps
        self.now_s = -self.usual_step_s
        self._offset_s: float | None = None

    def skip_to(self, time_s: float) -> None:
        """Put the next frame at `time_s`, whatever its timestamp."""
        self.now_s = max(self.now_s, time_s - self.usual_step_s)
        self._offset_s = None

    def advance(self, frame: av.VideoFrame) -> Gap | None:
        """Move `now_s` to `frame`, and return the gap before it, if there is one."""
        before_s, gap = self.now_s, None
        self.now_s += self.usual_step_s
        if frame.pts is None:
            return None
        if self._offset_s is not None and frame.time + self._offset_s < before_s - 1:
            self._offset_s = None
            gap = Gap(before_s, self.now_s, "the timestamps started again")
        if self._offset_s is None:
            self._offset_s = self.now_s - frame.time
            return gap
        self.now_s = max(frame.time + self._offset_s, before_s + _LEAST_STEP_S)
        step_s = self.now_s - before_s
        if step_s > max(_GAP_S, _GAP_FRAMES * self.usual_step_s):
            gap = Gap(before_s, self.now_s, "frames are missing")
        # Cameras slow down in dim light, so the usual step follows the recent ones.
        self.usual_step_s += 0.1 * (min(step_s, 4 * self.usual_step_s) - self.usual_step_s)
        return gap
