"""The clip that a script is running on, and how far the script has got."""

import faulthandler
import itertools
import threading
from time import monotonic

from pigsim.adapters.scripts import clock
from pigsim.adapters.scripts.ending import refuse
from pigsim.adapters.scripts.messages import ScriptJob
from pigsim.adapters.scripts.pictures import Array, blank_frame

_MOST_PASSES = 4
_SPARE_FRAMES = 100
_READS_PAST_THE_END = 20


class Playback:
    def __init__(self, job: ScriptJob) -> None:
        self.clip, self.video = job.clip, str(job.folder.video)
        self.frames = len(job.clip.time_s)
        self.camera_position = [0]  # a camera goes on from where it was when it is opened again
        self.frames_read = 0
        self.detected: list[int] = []  # the positions of the frames that a model was given
        self.is_interrupted = False
        self._failed_reads = 0
        self._readers: set[int] = set()
        self._shown: set[int] = set()
        self._is_handed_over = False
        self._timeout_s, self._hang_file = job.timeout_s, job.folder.hang.open("w")
        self._armed_s = -job.timeout_s
        self._note_progress()

    def take(self, position: int) -> bool:
        """Whether there is such a frame."""
        if position >= self.frames:
            self._failed_reads += 1
            if self._failed_reads > _READS_PAST_THE_END:
                # A script for a camera waits for it to come back, until someone presses Ctrl+C.
                self._failed_reads, self.is_interrupted = 0, True
                raise KeyboardInterrupt
            return False
        self.frames_read += 1
        if self.frames_read > _MOST_PASSES * self.frames + _SPARE_FRAMES:
            refuse("plays its video over and over", "It must stop at the end, and print its totals")
        self._readers.add(threading.get_ident())
        self._reach(position)
        return True

    def picture(self, position: int) -> Array:
        self._shown.add(position)
        return blank_frame(position, self.clip.size_px)

    def rows(self, position: int) -> Array:
        """What the model finds in a frame."""
        self.detected.append(position)
        self._is_handed_over |= threading.get_ident() not in self._readers
        self._reach(position)
        return self.clip.rows[self.clip.first_row[position] : self.clip.first_row[position + 1]]

    @property
    def drops_frames_by_chance(self) -> bool:
        """Whether one thread reads frames and another takes only those that it has time for."""
        if not self._is_handed_over:
            return False
        detected = sorted(set(self.detected))
        steps = {later - first for first, later in itertools.pairwise(detected)}
        left_out = max(self._shown) - min(self._shown) - len(detected) * max(steps, default=1)
        return len(steps) > 1 or left_out > self.frames / 4

    def _reach(self, position: int) -> None:
        clock.advance_to(self.clip.time_s[position])
        self._note_progress()

    def _note_progress(self) -> None:
        # This timer needs no turn at Python's lock, and starts a thread each time that it is set.
        if monotonic() - self._armed_s > self._timeout_s / 10:
            self._armed_s = monotonic()
            faulthandler.dump_traceback_later(self._timeout_s, file=self._hang_file, exit=True)


_playing: Playback | None = None


def play(job: ScriptJob) -> Playback:
    global _playing
    _playing = Playback(job)
    return _playing


def playing() -> Playback:
    if _playing is None:
        raise RuntimeError("no clip is playing")  # in a library that the host is importing ahead
    return _playing
