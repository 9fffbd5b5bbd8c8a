"""One right counter, and twenty variants of it with mistakes that production counters have.

They were written from the counter interface alone, so they test the checks from outside.
"""

import time

import numpy as np


class Right:
    """Counts a track when its centre passes from one side of a band about the line to the other."""

    MEMORY_S = 5.0

    def __init__(self, gate):
        self.gate = gate
        self.start, end = self.line_ends(gate)
        self.length = np.hypot(*(end - self.start))
        self.along = (end - self.start) / self.length
        self.across = np.array([-self.along[1], self.along[0]])
        self.pigs = self.new_memory()
        self.forward = self.backward = 0

    def update(self, frame):
        now = self.now(frame)
        self.forget(now)
        for key, box in self.boxes(frame):
            self.follow(key, box, now)
        return self.forward, self.backward

    def line_ends(self, gate):
        return np.array(gate.start_px, float), np.array(gate.end_px, float)

    def new_memory(self):
        return {}

    def now(self, frame):
        return frame.time_s

    def forget(self, now):
        for key in [key for key, pig in self.pigs.items() if self.expired(pig, now)]:
            del self.pigs[key]

    def expired(self, pig, now):
        return now - pig["last_seen"] > self.MEMORY_S

    def boxes(self, frame):
        return list(zip(frame.track_id.tolist(), frame.xyxy_px, strict=True))

    def band_px(self, box):
        return 0.25 * np.abs(self.across) @ (box[2:] - box[:2])

    def follow(self, key, box, now):
        offset = (box[:2] + box[2:]) / 2 - self.start
        depth, place = offset @ self.across, offset @ self.along
        pig = self.pigs.setdefault(
            key, {"side": 0, "depth": depth, "place": place, "first_seen": now, "between": False}
        )
        if (depth > 0) != (pig["depth"] > 0):
            share = pig["depth"] / (pig["depth"] - depth)
            pig["between"] = self.between_ends(pig["place"] + share * (place - pig["place"]))
        side = int(np.sign(depth)) if abs(depth) > self.band_px(box) else 0
        if side and side != pig["side"]:
            if pig["side"] and pig["between"]:
                self.count(pig, side, now)
            pig["side"] = side
        pig.update(depth=depth, place=place, last_seen=now)

    def between_ends(self, place):
        return 0 <= place <= self.length

    def count(self, pig, side, now):
        if side > 0:
            self.forward += 1
        else:
            self.backward += 1


class CountsEachIdOnceEachWay(Right):
    """A set of counted ids, against double counts, loses the pig that comes through again."""

    def count(self, pig, side, now):
        if side not in pig.setdefault("counted", set()):
            pig["counted"].add(side)
            super().count(pig, side, now)


class BandInPixels(Right):
    """The band was set by eye on one camera."""

    def band_px(self, box):
        return 30.0


class MemoryInFrames(Right):
    """Tracks are kept for a number of frames that suited one frame rate."""

    def now(self, frame):
        return frame.index

    def expired(self, pig, now):
        return now - pig["last_seen"] > 10


class SortsTheLineEnds(Right):
    """Tidying the line's ends swaps the directions of a line drawn the other way."""

    def line_ends(self, gate):
        return tuple(np.array(end, float) for end in sorted([gate.start_px, gate.end_px]))


class OneCooldownForAllPigs(Right):
    """A debounce that should be each track's own is shared."""

    last_count = -np.inf

    def count(self, pig, side, now):
        if now - self.last_count > 0.15:
            self.last_count = now
            super().count(pig, side, now)


class CooldownOnTheWallClock(Right):
    """Each track's debounce reads the computer's clock, which a recording outruns."""

    def count(self, pig, side, now):
        if time.monotonic() - pig.get("counted_at", -np.inf) > 0.3:
            pig["counted_at"] = time.monotonic()
            super().count(pig, side, now)


class MemorySharedByInstances(Right):
    """A class attribute holds the tracks, so two cameras in one process share them."""

    shared = {}  # noqa: RUF012

    def new_memory(self):
        return self.shared


class SkipsIdZero(Right):
    """`if track_id:` was meant to skip None."""

    def boxes(self, frame):
        return [(key, box) for key, box in super().boxes(frame) if key]


class IdsAsFloat32(Right):
    """Ids ride in the boxes' float32 array, where large neighbours become one."""

    def boxes(self, frame):
        return [(float(np.float32(key)), box) for key, box in super().boxes(frame)]


class AtMostTwentyBoxes(Right):
    """A buffer was sized for the most pigs that its author had seen at once."""

    def boxes(self, frame):
        return super().boxes(frame)[:20]


class DropsSmallBoxes(Right):
    """An area filter against noise also removes piglets."""

    def boxes(self, frame):
        least = 0.004 * np.prod(self.gate.frame_size_px)
        return [(k, box) for k, box in super().boxes(frame) if np.prod(box[2:] - box[:2]) > least]


class DropsSquareBoxes(Right):
    """A pig is long, so square boxes are thrown out, and with them pigs that walk at a slant."""

    def boxes(self, frame):
        sizes = [(key, box, box[2:] - box[:2]) for key, box in super().boxes(frame)]
        return [(key, box) for key, box, size in sizes if size.max() > 1.25 * size.min()]


class DropsBoxesAtTheEdge(Right):
    """Boxes that the picture cuts off are distrusted, and so are pigs that hug the wall."""

    def boxes(self, frame):
        size = np.array(self.gate.frame_size_px)
        return [
            (key, box)
            for key, box in super().boxes(frame)
            if (box[:2] > 2).all() and (box[2:] < size - 2).all()
        ]


class DropsOverlappingBoxes(Right):
    """A second round of duplicate removal takes out a pig that is pressed against another."""

    def boxes(self, frame):
        kept = []
        for key, box in sorted(super().boxes(frame), key=lambda pair: pair[0]):
            if all(self.overlap(box, other) < 0.3 for _, other in kept):
                kept.append((key, box))
        return kept

    @staticmethod
    def overlap(a, b):
        shared = np.prod(np.clip(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0, None))
        return shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)


class ExpiresFromFirstSight(Right):
    """Tracks expire a minute after they began, even that of a pig lying on the line."""

    def expired(self, pig, now):
        return super().expired(pig, now) or now - pig["first_seen"] > 60


class NeedsASecondOfHistory(Right):
    """Young tracks are taken for false ones, and so is a running pig."""

    def count(self, pig, side, now):
        if now - pig["first_seen"] >= 1.0:
            super().count(pig, side, now)


class TakesJumpsForIdSwitches(Right):
    """A long step is taken for a swapped id, however much time it took."""

    def follow(self, key, box, now):
        depth = ((box[:2] + box[2:]) / 2 - self.start) @ self.across
        if key in self.pigs and abs(depth - self.pigs[key]["depth"]) > 2 * self.band_px(box):
            del self.pigs[key]
        super().follow(key, box, now)


class NetNeverBelowZero(Right):
    """No pig can come back before one has gone, unless counting began in mid-load."""

    def count(self, pig, side, now):
        if side > 0 or self.backward < self.forward:
            super().count(pig, side, now)


class NewTracksStartBehindTheLine(Right):
    """The side of a new track defaults to the entrance, wherever it appears."""

    def follow(self, key, box, now):
        if key not in self.pigs:
            super().follow(key, box, now)
            self.pigs[key].update(side=-1, between=self.between_ends(self.pigs[key]["place"]))
        super().follow(key, box, now)


class TimeAsFloat32(Right):
    """Timestamps lose their seconds in float32 once they are dates, or the camera is old."""

    def now(self, frame):
        return float(np.float32(frame.time_s))


CAUGHT_BY = {
    CountsEachIdOnceEachWay: "return",
    BandInPixels: "wobble",
    MemoryInFrames: "blink",
    SortsTheLineEnds: "mirrored",
    OneCooldownForAllPigs: "abreast",
    CooldownOnTheWallClock: "repeated-returns",
    MemorySharedByInstances: "independent",
    SkipsIdZero: "id-values",
    IdsAsFloat32: "id-values",
    AtMostTwentyBoxes: "crowd",
    DropsSmallBoxes: "pig-size",
    DropsSquareBoxes: "rotated",
    DropsBoxesAtTheEdge: "frame-edge",
    DropsOverlappingBoxes: "touching",
    ExpiresFromFirstSight: "rest-on-line",
    NeedsASecondOfHistory: "forward",
    TakesJumpsForIdSwitches: "sprint",
    NetNeverBelowZero: "backward",
    NewTracksStartBehindTheLine: "no-crossing",
    TimeAsFloat32: "clock",
}
