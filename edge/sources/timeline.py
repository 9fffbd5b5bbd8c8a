"""From frames' timestamps to seconds, and the gaps between them.

Timestamps that break off have one of three causes:

    strays         1 2 3 900 5 6    they come back, so no frame is missing
    a clock step   1 2 3 34 35 36   the pictures follow on, so no time has passed
    lost frames    1 2 3 34 35 36   anything else: a gap, as long as the timestamps say
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

import av

from pigsim.counting.gap import Gap
from pigsim.edge.picture import Picture
from pigsim.edge.sources.continuity import FRAMES_EACH_SIDE, Continuity, continuity

_LEAST_STEP_S = 1e-4
# A longer pause than both of these is a break, and a shorter one a varying frame rate.
_GAP_S, _GAP_FRAMES = 0.15, 3.5
_MOST_STRAYS = 10
_LEAST_RUN = 3  # breaks that come more often than this are a low frame rate, or a bad link
# Clocks are mostly set by a second or two, which is too short for a pig to walk through the view.
# A shorter break is nearly always lost frames, and too few of them to show in the pictures.
_LEAST_SETTING_S, _MOST_SETTING_S = 0.8, 2.2
_HOUR_S, _WILD_S = 3600.0, 60.0
_MISSING = "frames are missing"
_BUNCHED_SHARE = 0.05  # of the usual step


def unbunched(frames: Iterable[av.VideoFrame], fps: float) -> Iterator[av.VideoFrame]:
    """The frames, with only the last timestamp of any that were stamped all at once.

    A recorder does that to frames that reach it in a burst, and after its clock is set back, since
    a file's timestamps may not fall.
    """
    for frame, later in pairwise(chain(frames, [None])):
        assert frame is not None
        if later and frame.time is not None and later.time is not None:
            is_bunched = abs(later.time - frame.time) < _BUNCHED_SHARE / fps
            frame.pts = None if is_bunched else frame.pts
        yield frame


def _stamps_s(frames: Iterable[av.VideoFrame]) -> list[float]:
    return [frame.time for frame in frames if frame.time is not None]


class Timeline:
    """Turns timestamps into seconds that start at 0 and always rise, and notices lost frames.

    `longest_wait_s` is for a source that comes in real time: the longest that one of the latest
    frames was waited for, or None while that says nothing.
    """

    def __init__(
        self, fps: float, longest_wait_s: Callable[[], float | None] = lambda: None
    ) -> None:
        self.usual_step_s = 1 / fps
        self.now_s = -self.usual_step_s
        self._longest_wait_s = longest_wait_s
        self._offset_s: float | None = None
        self._run: deque[av.VideoFrame] = deque(maxlen=FRAMES_EACH_SIDE)  # since the last break
        self._is_first_run = True
        self._stray_steps_s: list[float] = []  # up to the frame whose timestamp is right again

    def skip_to(self, time_s: float) -> None:
        """Put the next frame at `time_s`, whatever its timestamp."""
        self.now_s = max(self.now_s, time_s - self.usual_step_s)
        self._offset_s, self._is_first_run = None, True
        self._run.clear()
        self._stray_steps_s.clear()

    def place(self, frames: Iterable[av.VideoFrame]) -> Iterator[tuple[av.VideoFrame, Gap | None]]:
        """Each frame with the gap before it, while `now_s` is its time. Only breaks read ahead."""
        coming = iter(frames)
        ahead: deque[av.VideoFrame] = deque()
        while (frame := ahead.popleft() if ahead else next(coming, None)) is not None:
            gap = None
            if self._stray_steps_s:
                self.now_s += self._stray_steps_s.pop()
            elif frame.time is None:
                self.now_s += self.usual_step_s
            elif self._offset_s is None:
                self._restamp(frame)
            elif self._is_break(step_s := frame.time + self._offset_s - self.now_s):
                ahead.extend(islice(coming, _MOST_STRAYS - len(ahead)))
                gap = self._cross_break(step_s, [frame, *ahead])
            else:
                self._advance(max(step_s, _LEAST_STEP_S))
            self._run.append(frame)
            yield frame, gap

    def breaks_in(self, frames: Sequence[av.VideoFrame]) -> list[int]:
        """The positions of those whose timestamps do not follow on from the one before."""
        stamps_s = _stamps_s(frames)
        return [n for n, (a, b) in enumerate(pairwise(stamps_s), 1) if self._is_break(b - a)]

    def _is_break(self, step_s: float) -> bool:
        return not -_GAP_S <= step_s <= max(_GAP_S, _GAP_FRAMES * self.usual_step_s)

    def _advance(self, step_s: float) -> None:
        self.now_s += step_s
        # Cameras slow down in dim light, so the usual step follows the recent ones.
        self.usual_step_s += 0.1 * (min(step_s, 4 * self.usual_step_s) - self.usual_step_s)

    def _restamp(self, frame: av.VideoFrame) -> None:
        """Make `frame` the next, and time the later ones from it."""
        self.now_s += self.usual_step_s
        (stamp_s,) = _stamps_s([frame])
        self._offset_s = self.now_s - stamp_s

    def _cross_break(self, step_s: float, frames: Sequence[av.VideoFrame]) -> Gap | None:
        """Move to the first of `frames`, whose timestamp is `step_s` after the last."""
        before_s, gap = self.now_s, None
        stamped = [frame for frame in frames if frame.pts is not None]
        stamps_s = _stamps_s(stamped)
        later_s = [step_s + stamp_s - stamps_s[0] for stamp_s in stamps_s]
        breaks = self.breaks_in(stamped)
        for strays in breaks:
            most_s = (strays + _GAP_FRAMES) * self.usual_step_s
            if 0 < (back_s := later_s[strays]) < max(most_s, abs(step_s) / 2):
                self._stray_steps_s = [back_s / (strays + 1)] * (strays + 1)
                self.now_s += self._stray_steps_s.pop()
                return Gap(before_s, before_s + back_s, _MISSING) if back_s > most_s else None
        run = stamped[: min(breaks, default=None)]
        is_last_run = not breaks and len(frames) <= _MOST_STRAYS
        if self._is_clock_step(step_s - self.usual_step_s, run, is_last_run):
            self._restamp(frames[0])
            return None
        if step_s > 0:
            self._advance(step_s)
            gap = Gap(before_s, self.now_s, _MISSING)
        else:
            self._restamp(frames[0])
            if step_s < -1:
                gap = Gap(before_s, self.now_s, "the timestamps started again")
        self._run.clear()
        self._is_first_run = False
        return gap

    def _is_clock_step(self, by_s: float, run: Sequence[av.VideoFrame], is_last_run: bool) -> bool:
        """Whether the clock alone moved `by_s` before `run`. In doubt, frames are missing."""
        waited_s = self._longest_wait_s() if by_s > 0 else None
        if 0 < by_s < _LEAST_SETTING_S or (waited_s is not None and waited_s > by_s / 2):
            return False
        is_short_before, is_short_after = len(self._run) < _LEAST_RUN, len(run) < _LEAST_RUN
        if (is_short_before and not self._is_first_run) or (is_short_after and not is_last_run):
            return False
        found = continuity(*([Picture(0, 0.0, each) for each in side] for side in (self._run, run)))
        if found is not Continuity.STILL:
            return found is Continuity.FOLLOWS
        is_at_an_end = is_last_run or (self._is_first_run and len(self._run) < FRAMES_EACH_SIDE)
        # A recorder that skips an idle hour looks like summer time, so only winter time passes.
        hours_back = max(0, round(-by_s / _HOUR_S))
        return (
            waited_s is not None
            or abs(by_s) <= _MOST_SETTING_S
            or (hours_back > 0 and abs(by_s + hours_back * _HOUR_S) <= _MOST_SETTING_S)
            or (is_at_an_end and abs(by_s) > _WILD_S)
        )
