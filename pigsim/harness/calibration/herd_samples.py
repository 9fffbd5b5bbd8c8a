"""What can be measured of a herd from its tracks, in the same way for real and simulated ones."""

from typing import NamedTuple

import numpy as np

from pigsim.counting.gate import Gate
from pigsim.counting.tables import Floats, Ints
from pigsim.harness.calibration.paths import Paths

Samples = dict[str, Floats]

STANDING_LENGTHS_S = 0.2  # a slower pig has stopped

_MOVE_LENGTHS = 0.7  # a pig has gone one way, or turned back, once it has moved this far
_MIDDLE_SHARE = 0.5  # of the view; pigs come in through the rest on one side and leave on the other


class Ruler(NamedTuple):
    """What both herds are measured against."""

    gate: Gate
    forward: Floats  # (2,) the unit vector of the way that most pigs go
    length_px: float  # of the real pigs

    @property
    def rightward(self) -> Floats:
        return np.array([-self.forward[1], self.forward[0]])

    @property
    def view_lengths(self) -> float:
        """The picture's extent along the flow."""
        return float(1 / (abs(self.forward) / self.gate.frame_size_px).max() / self.length_px)

    def places(self, paths: Paths) -> tuple[Floats, Floats]:
        """Each box's lengths past the picture's middle, and to the right of it."""
        centred = (paths.centre_px - np.array(self.gate.frame_size_px) / 2) / self.length_px
        return centred @ self.forward, centred @ self.rightward


def herd_samples(paths: Paths, ruler: Ruler) -> Samples:
    """Values for each box, stride, frame or pig. Distances are in the ruler's body lengths."""
    paths = paths.lasting
    samples = _bodies(paths, ruler) | _strides(paths, ruler) | _journeys(paths, ruler)
    return {name: np.asarray(values, np.float64) for name, values in samples.items()}


def _bodies(paths: Paths, ruler: Ruler) -> Samples:
    whole, (along, across) = paths.is_whole, ruler.places(paths)
    breadth = paths.sides_px @ abs(ruler.rightward) / ruler.length_px
    start, end, _ = paths.strides
    changes = (paths.sides_px[end] - paths.sides_px[start])[whole[start] & whole[end]]
    in_view = np.bincount(paths.frame)
    return {
        "length_px": paths.length_px[whole],
        "pig_length_px": _means_by_track(paths.track[whole], paths.length_px[whole]),
        "breadth": breadth[whole],
        "breadth_before": breadth[along < 0],
        "breadth_after": breadth[along > 0],
        "breadth_change": abs(changes @ abs(ruler.rightward)) / ruler.length_px,
        "across": across,
        # Empty frames are left out, or the hours between two groups would thin both.
        "in_view": in_view[in_view > 0].astype(float),
    }


def _strides(paths: Paths, ruler: Ruler) -> Samples:
    start, end, velocity_px_s = paths.strides
    velocity = velocity_px_s / ruler.length_px
    ahead, speed = velocity @ ruler.forward, np.hypot(*velocity.T)
    along = ruler.places(paths)[0]
    place = np.sign(ahead) * (along[start] + along[end]) / ruler.view_lengths
    from_line_px = (paths.centre_px[start] - ruler.gate.start_px) @ np.array(ruler.gate.normal)
    is_standing, is_middle = speed < STANDING_LENGTHS_S, abs(place) < _MIDDLE_SHARE
    from_row = np.full(len(paths), np.nan)
    from_row[start] = ahead
    changes = abs(from_row[end] - ahead)
    is_step = (np.diff(paths.track) == 0) & (np.diff(paths.frame) == 1)
    return {
        "step": np.hypot(*np.diff(paths.centre_px, axis=0)[is_step].T) / ruler.length_px,
        "forward_speed": ahead,
        "passing_speed": _by_distance(abs(ahead[is_middle])),
        "entering_speed": _by_distance(abs(ahead[place <= -_MIDDLE_SHARE])),
        "leaving_speed": _by_distance(abs(ahead[place >= _MIDDLE_SHARE])),
        "pig_speed": _pig_speeds(paths.track[start][is_middle], abs(ahead[is_middle])),
        "speed_change": changes[~np.isnan(changes)],
        "sideways_speed": abs(velocity @ ruler.rightward),
        "stands": is_standing,
        "stands_at_line": is_standing[abs(from_line_px) < ruler.length_px / 2],
    }


def _journeys(paths: Paths, ruler: Ruler) -> Samples:
    """For each pig that goes anywhere: the way that it first goes, and whether it then returns."""
    along, number, first = ruler.places(paths)[0], paths.number, paths.first_row[:-1]
    # With each track set far from the last, one running extreme serves them all.
    apart = number * (2 * abs(along).max(initial=0) + 1)
    gone_ahead = along - apart - np.minimum.accumulate(along - apart)
    gone_back = np.maximum.accumulate(along + apart) - along - apart
    ahead_at, back_at = (
        np.minimum.reduceat(np.where(gone > _MOVE_LENGTHS, paths.time_s, np.inf), first)
        for gone in (gone_ahead, gone_back)
    )
    moves = np.minimum(ahead_at, back_at) < np.inf
    furthest = np.maximum.reduceat(np.maximum(gone_ahead, gone_back), first)
    return {
        "is_oncoming": (back_at < ahead_at)[moves].astype(float),
        "turns_back": (np.maximum(ahead_at, back_at) < np.inf)[moves].astype(float),
        "time_in_view_s": paths.durations_s[moves],
        "share_of_view": furthest[moves] / ruler.view_lengths,
    }


def _by_distance(speeds: Floats) -> Floats:
    """Speeds as a place sees pigs go by, so that one which stands there counts no more for it."""
    speeds = np.sort(speeds)
    distance = np.cumsum(speeds)
    marks = (np.arange(len(speeds)) + 0.5) * distance[-1:].sum() / max(len(speeds), 1)
    return np.asarray(speeds[np.searchsorted(distance, marks)])


def _pig_speeds(track: Ints, speeds: Floats) -> Floats:
    """Each pig's mean speed over its distance, for those that walk."""
    mean = _means_by_track(track, speeds)
    return (_means_by_track(track, speeds**2) / np.maximum(mean, 1e-9))[mean > STANDING_LENGTHS_S]


def _means_by_track(track: Ints, values: Floats) -> Floats:
    _, number, counts = np.unique(track, return_inverse=True, return_counts=True)
    return np.bincount(number, values, len(counts)) / counts
