"""A counter's run in a log, on the `clock` fixture's time."""

from types import SimpleNamespace

import numpy as np

from pigsim.counting.gate import Gate
from pigsim.counting.tables import Crossings
from pigsim.edge.log.recorder import Recorder
from pigsim.edge.picture import Picture
from pigsim.edge.sources.addresses import without_password

GATE = Gate.across((320, 192), 30)
FLOOR = np.full((192, 320, 3), 40, np.uint8)
NO_TRACKS = SimpleNamespace(tracks=SimpleNamespace(xyxy_px=np.empty((0, 4)), track_id=np.empty(0)))


class Run:
    """A counter whose frames come with no delay. Leaving its block is a kill."""

    def __init__(self, log, clock, address="rtsp://camera/1"):
        self._clock, self._zero_s = clock, clock.monotonic_s
        source = SimpleNamespace(
            address=address,
            name=without_password(address),
            longest_delay_s=1.5,
            arrivals=SimpleNamespace(monotonic_s=lambda time_s: self._zero_s + time_s),
        )
        self.recorder = Recorder(log, source, GATE)
        self.listeners = [self.recorder]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.recorder.close()

    @property
    def now_s(self):
        return self._clock.monotonic_s - self._zero_s

    def watch(self, duration_s, rested=False):
        for _ in range(round(5 * duration_s)):
            self._clock.monotonic_s += 0.2
            sighting = SimpleNamespace(picture=Picture(0, self.now_s, FLOOR), rested=rested)
            for listener in self.listeners:
                listener.on_frames(sighting, NO_TRACKS)

    def settle(self, ago_s=0.5, direction=1):
        times_s = np.array([self.now_s - ago_s]), np.array([self.now_s])
        for listener in self.listeners:
            listener.on_crossings(Crossings(*times_s, np.array([direction]), np.array([7])))
