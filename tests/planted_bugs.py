"""Right counters with one mistake each, filed under the check that must catch it."""

import math
import random

import numpy as np
from right_counters import BandCounter, RepairingCounter, TrajectoryCounter

PLANTED = {}


def caught_by(check):
    def file(counter):
        PLANTED[counter] = check
        return counter

    return file


@caught_by("no-crossing")
class AssumesEveryPigStartsBehind(BandCounter):
    def new_track(self, across, along):
        return super().new_track(across, along) | {"side": -1}


@caught_by("no-crossing")
class ChokesOnEmptyFrames(BandCounter):
    def update(self, frame):
        self.highest_id = frame.track_id.max()
        return super().update(frame)


@caught_by("forward")
class SwapsItsTotals(BandCounter):
    def totals(self):
        return self.backward, self.forward


@caught_by("forward")
class ReturnsEachFramesCounts(BandCounter):
    def update(self, frame):
        self.forward = self.backward = 0
        return super().update(frame)


@caught_by("backward")
class CountsBothWaysAsForward(BandCounter):
    def count(self, track, side):
        self.forward += 1


@caught_by("return")
class CountsAnIdOnce(BandCounter):
    def count(self, track, side):
        if not track.get("counted"):
            super().count(track, side)
        track["counted"] = True


@caught_by("return")
class ExpiresTracksByAge(BandCounter):
    def settle(self, track, side):
        if self.frame.time_s - track.setdefault("born_s", self.frame.time_s) < 30:
            super().settle(track, side)


@caught_by("repeated-returns")
class StopsAtAByte(BandCounter):
    def totals(self):
        return min(self.forward, 127), min(self.backward, 127)


@caught_by("dither")
class HasNoBand(BandCounter):
    band = 0.0


@caught_by("wobble")
class HasANarrowBand(BandCounter):
    band = 0.05


@caught_by("wobble")
class FollowsTheBoxsBottom(BandCounter):
    def place(self, x1, y1, x2, y2):
        across, along, extent = super().place(x1, y1, x2, y2)
        return across + extent / 2, along, extent


@caught_by("rest-on-line")
class LosesItsSideAtZero(BandCounter):
    def move(self, track, across, along):
        super().move(track, across, along)
        if across == 0:
            track["side"] = 0


@caught_by("rest-on-line")
class GivesUpOnLingerers(BandCounter):
    def settle(self, track, side):
        track["in_band"] = 0 if side else track.get("in_band", 0) + 1
        if track["in_band"] > 500:
            track["side"] = 0
        super().settle(track, side)


@caught_by("creep")
class NeedsAPixelAFrame(BandCounter):
    def move(self, track, across, along):
        track["step"] = abs(across - track["across"])
        super().move(track, across, along)

    def count(self, track, side):
        if track["step"] >= 1:
            super().count(track, side)


@caught_by("sprint")
class NeedsAFrameInTheBand(BandCounter):
    def settle(self, track, side):
        track["was_in_band"] = track.get("was_in_band") or not side
        super().settle(track, side)

    def count(self, track, side):
        if track["was_in_band"]:
            super().count(track, side)


@caught_by("short-crossing")
class HasAWideBand(BandCounter):
    band = 0.7


@caught_by("beyond-end")
class HasAnEndlessLine(BandCounter):
    def is_in_gate(self, along):
        return True


@caught_by("beyond-end")
class ChecksOnlyOneEnd(BandCounter):
    def is_in_gate(self, along):
        return along <= self.length


@caught_by("overhang")
class NeedsTheWholeBoxInTheGate(BandCounter):
    def place(self, x1, y1, x2, y2):
        self.half_width = (abs(self.dx) * (x2 - x1) + abs(self.dy) * (y2 - y1)) / 2
        return super().place(x1, y1, x2, y2)

    def is_in_gate(self, along):
        return self.half_width <= along <= self.length - self.half_width


@caught_by("slant")
class ChecksTheEndsAtFirstSight(BandCounter):
    def move(self, track, across, along):
        super().move(track, across, along)
        track["in_gate"] = track.setdefault("began_in_gate", self.is_in_gate(along))


@caught_by("abreast")
class CountsOnceAFrame(BandCounter):
    counted_in = None

    def count(self, track, side):
        if self.counted_in != self.frame.index:
            super().count(track, side)
        self.counted_in = self.frame.index


@caught_by("first-frame")
class WarmsUpForASecond(BandCounter):
    def rows(self, frame):
        return super().rows(frame) if frame.time_s > 1 else ()


@caught_by("last-frame")
class NeverFlushes(TrajectoryCounter):
    def finish(self):
        return self.counts[1], self.counts[-1]


@caught_by("crowd")
class KeepsAHundredBoxes(BandCounter):
    def rows(self, frame):
        return list(super().rows(frame))[:100]


@caught_by("herd")
class ResetsPigsThatTouch(BandCounter):
    def rows(self, frame):
        low, high = frame.xyxy_px[:, :2], frame.xyxy_px[:, 2:]
        touches = ((low[:, None] < high) & (low < high[:, None])).all(axis=2).sum(axis=1) > 1
        for key in frame.track_id[touches].tolist():
            self.tracks.pop(key, None)
        return super().rows(frame)


@caught_by("half-crossing")
class RearmsWithoutCountingBack(BandCounter):
    def move(self, track, across, along):
        track["furthest"] = max(track.get("furthest", 0), across)
        super().move(track, across, along)

    def count(self, track, side):
        if side > 0 or track["furthest"] > 80:
            super().count(track, side)


@caught_by("mirrored")
class SortsTheLinesEnds(BandCounter):
    def count(self, track, side):
        super().count(track, -side if self.dx < 0 else side)


@caught_by("rotated")
class ReadsOnlyHeights(BandCounter):
    def place(self, x1, y1, x2, y2):
        _, along, _ = super().place(x1, y1, x2, y2)
        return math.copysign(1, self.dx) * ((y1 + y2) / 2 - self.y), along, y2 - y1


@caught_by("rotated")
class DividesByTheLinesRun(BandCounter):
    def __init__(self, gate):
        super().__init__(gate)
        self.slope = self.dy / self.dx


@caught_by("rescaled")
class HasABandInPixels(BandCounter):
    def side(self, across, extent):
        return super().side(across, 240)


@caught_by("pig-size")
class IgnoresSmallBoxes(BandCounter):
    def rows(self, frame):
        return [(key, box) for key, box in super().rows(frame) if box[2] - box[0] > 10]


@caught_by("line-placement")
class KnowsWhereTheLineIs(BandCounter):
    def __init__(self, gate):
        super().__init__(gate)
        self.y = gate.frame_size_px[1] / 3


@caught_by("frame-rate")
class ForgetsBetweenSlowFrames(BandCounter):
    def move(self, track, across, along):
        if self.frame.time_s - track.get("seen_s", 0) > 0.5:
            track["side"] = 0
        super().move(track, across, along)


@caught_by("clock")
class NeedsConsecutiveFrames(BandCounter):
    def move(self, track, across, along):
        if self.frame.index != track.get("index", 0) + 1:
            track["side"] = 0
        track["index"] = self.frame.index
        super().move(track, across, along)


@caught_by("clock")
class KeepsTimeInSinglePrecision(BandCounter):
    def move(self, track, across, along):
        time_s = float(np.float32(self.frame.time_s))
        track["speed"] = (across - track["across"]) / (time_s - track.get("time_s", -1))
        track["time_s"] = time_s
        super().move(track, across, along)


@caught_by("id-values")
class TakesIdZeroForNone(BandCounter):
    def rows(self, frame):
        return [(key, box) for key, box in super().rows(frame) if key]


@caught_by("id-values")
class KeepsIdsInSinglePrecision(BandCounter):
    def rows(self, frame):
        return super().rows(frame._replace(track_id=frame.track_id.astype(np.float32)))


@caught_by("id-values")
class HasATableOf1000(BandCounter):
    def rows(self, frame):
        return super().rows(frame._replace(track_id=frame.track_id % 1000))


@caught_by("row-order")
class SortsIdsButNotBoxes(BandCounter):
    def rows(self, frame):
        return super().rows(frame._replace(track_id=np.sort(frame.track_id)))


@caught_by("extremes")
class CapsItsBandInPixels(BandCounter):
    def side(self, across, extent):
        return super().side(across, min(extent, 60))


@caught_by("deterministic")
class DrawsItsBand(BandCounter):
    def side(self, across, extent):
        return super().side(across, extent * random.uniform(0.6, 1.8))


@caught_by("independent")
class SharesItsTracks(BandCounter):
    def __init__(self, gate):
        super().__init__(gate)
        SharesItsTracks.tracks = self.__dict__.pop("tracks")


@caught_by("wobble")
class MeasuresItsBandInPixels(BandCounter):
    def rows(self, frame):
        self.band = 25 / max(np.ptp(frame.xyxy_px[:, 1::2], axis=1), default=1)
        return super().rows(frame)


@caught_by("clock")
class CountsOnlyEvenFrames(BandCounter):
    def update(self, frame):
        return self.totals() if frame.index % 2 else super().update(frame)


@caught_by("rest-on-line")
class StartsATrackAfreshEachMinute(BandCounter):
    def settle(self, track, side):
        if self.frame.time_s - track.setdefault("born_s", self.frame.time_s) > 60:
            track.update(side=0, born_s=self.frame.time_s)
        super().settle(track, side)


@caught_by("in-time")
class UnderstatesItsDelay(TrajectoryCounter):
    supports = {"delay_s": 0.5}  # noqa: RUF012


@caught_by("touching")
class ThinsOutOverlappingBoxes(RepairingCounter):
    most_overlap = 0.25


@caught_by("frame-edge")
class DistrustsCutBoxes(BandCounter):
    def rows(self, frame):
        return [(key, box) for key, box in super().rows(frame) if box[0] > 0]


@caught_by("scores")
class NeedsAHighScore(BandCounter):
    least_score = 0.9

    def rows(self, frame):
        rows = zip(super().rows(frame), frame.score, strict=True)
        return [row for row, score in rows if score >= self.least_score]


@caught_by("blink")
class ClearsOnAnEmptyFrame(BandCounter):
    def forget(self, frame):
        if not len(frame.track_id):
            self.tracks.clear()


@caught_by("blink")
class KeepsOnlyWhatIsInView(BandCounter):
    forget_s = 0


@caught_by("people")
class CountsPeople(BandCounter):
    supports = {"people": True}  # noqa: RUF012


@caught_by("long-run")
class ClearsNowAndThen(BandCounter):
    period, calls = 9_000, 0

    def forget(self, frame):
        self.calls += 1
        if self.calls % self.period == 0:
            self.tracks.clear()


@caught_by("clock")
class ClearsAtMidnight(BandCounter):
    day = None

    def forget(self, frame):
        if self.day != frame.time_s // 86_400:
            self.day = frame.time_s // 86_400
            self.tracks.clear()


@caught_by("many-ids")
class ClearsWhenFull(BandCounter):
    most_ids = 1_000

    def forget(self, frame):
        if len(self.tracks) >= self.most_ids:
            self.tracks.clear()


@caught_by("bounded-memory")
class NeverForgets(BandCounter):
    forget_s = math.inf


_EVENT_LOG = []


@caught_by("bounded-memory")
class LogsToAGlobalList(BandCounter):
    def count(self, track, side):
        _EVENT_LOG.append((self.frame.time_s, side))
        super().count(track, side)


@caught_by("flat-time")
class ComparesAllItsOldIds(BandCounter):
    def forget(self, frame):
        super().forget(frame)
        batches = int(frame.track_id.max(initial=0)) // 300
        self.pairs = sum(range(batches * batches))


@caught_by("id-switch")
class TrustsIds(BandCounter):
    pass


@caught_by("id-swap")
class PrefersTheSameId(RepairingCounter):
    def distance(self, pig, key, centre):
        return 0.0 if pig["key"] == key else super().distance(pig, key, centre)


@caught_by("duplicate")
class KeepsOverlappingBoxes(RepairingCounter):
    most_overlap = 1.0


@caught_by("jump")
class FollowsAnIdAnywhere(RepairingCounter):
    def distance(self, pig, key, centre):
        distance = super().distance(pig, key, centre)
        return min(distance, 0.5) if pig["key"] == key else distance


@caught_by("id-flicker")
class GuessesANewTracksSide(BandCounter):
    def settle(self, track, side):
        if not track["side"] and not side:
            track["side"] = 1 if track["across"] > 0 else -1
        super().settle(track, side)


@caught_by("hidden")
class ForgetsWithinASecond(RepairingCounter):
    forget_s = 0.8


@caught_by("hidden-new-id")
class LooksWhereThePigWasLost(RepairingCounter):
    def expected(self, pig, key):
        return super().expected(pig, key) if pig["key"] == key else pig["centre"]


@caught_by("dropped-frames")
class KeepsTimeByCountingFrames(RepairingCounter):
    frames = 0

    def update(self, frame):
        self.frames += 1
        return super().update(frame._replace(time_s=self.frames / self.gate.fps))


@caught_by("unconfirmed")
class TakesMinusOneForAnId(BandCounter):
    def rows(self, frame):
        return zip(frame.track_id.tolist(), frame.xyxy_px.tolist(), strict=True)


@caught_by("mixed-faults")
class RepairsOnlyWhenAlone(RepairingCounter):
    def distance(self, pig, key, centre):
        is_sure = pig["key"] == key or len(self.frame.track_id) <= 2
        return super().distance(pig, key, centre) if is_sure else math.inf
