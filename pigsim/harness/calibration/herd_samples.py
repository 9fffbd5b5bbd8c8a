"""What can be measured of a herd from its tracks, in the same way for real and simulated ones."""

from typing import NamedTuple

import numpy as np

from pigsim.counting.gate import Gate
from pigsim.counting.tables import Floats, Ints
from pigsim.harness.calibration.paths import Paths, quantiles_by_pig

Samples = dict[str, Floats]

STANDING_LENGTHS_S = 0.2  # a slower pig has stopped

_PACE_SHARE = 0.85  # a pig's own pace shows in its faster strides, when others do not hold it up
_MOVE_LENGTHS = 0.7  # a pig has gone one way, or turned back, once it has moved this far


class Ruler(NamedTuple):
    """What both herds are measured against."""

    gate: Gate
    forward: Floats  # (2,) the flow's unit vector
    length_px: float  # of the real pigs

    @property
    def rightward(self) -> Floats:
        return np.array([-self.forward[1], self.forward[0]])


def herd_samples(paths: Paths, ruler: Ruler) -> Samples:
    """Values for each box, stride, frame or pig. Distances are in the ruler's body lengths."""
    whole = paths.is_whole
    start, velocity_px_s = paths.strides
    velocity = velocity_px_s / ruler.length_px
    speed = np.hypot(*velocity.T)
    is_standing = speed < STANDING_LENGTHS_S
    from_line_px = (paths.centre_px[start] - ruler.gate.start_px) @ np.array(ruler.gate.normal)
    is_at_line = abs(from_line_px) < ruler.length_px / 2
    centred = (paths.centre_px - np.array(ruler.gate.frame_size_px) / 2) / ruler.length_px
    first_way, turns_back = _ways(paths, centred @ ruler.forward)
    first, last = paths.first_row[:-1], paths.first_row[1:] - 1
    sides_px = paths.xyxy_px[whole, 2:] - paths.xyxy_px[whole, :2]
    samples = {
        "length_px": paths.length_px[whole],
        "pig_length_px": quantiles_by_pig(paths.pig[whole], paths.length_px[whole], 0.5),
        "breadth": sides_px @ abs(ruler.rightward) / np.maximum(sides_px @ abs(ruler.forward), 1),
        "across": centred @ ruler.rightward,
        "speed": speed,
        "forward_speed": velocity @ ruler.forward,
        "sideways_share": abs(velocity @ ruler.rightward)[~is_standing] / speed[~is_standing],
        "pace": quantiles_by_pig(paths.pig[start][~is_standing], speed[~is_standing], _PACE_SHARE),
        "stands_at_line": is_standing[is_at_line],
        "stands_elsewhere": is_standing[~is_at_line],
        "is_oncoming": first_way < 0,
        "turns_back": turns_back,
        "in_view": _in_view(paths),
        "time_in_view_s": paths.time_s[last] - paths.time_s[first],
    }
    return {name: np.asarray(values, np.float64) for name, values in samples.items()}


def _in_view(paths: Paths) -> Ints:
    """The pigs in each frame, once the first has left, and so the view has had time to fill."""
    in_view = np.bincount(paths.frame)
    in_view = in_view[paths.frame[paths.first_row[1:] - 1].min(initial=len(in_view) // 2) :]
    # Empty frames are left out, or the hours between two groups would thin both.
    return in_view[in_view > 0]


def _ways(paths: Paths, along: Floats) -> tuple[Floats, Floats]:
    """For each pig that goes anywhere: the way that it first goes, and whether it then returns."""
    first_way, turns_back = [], []
    for places in np.split(along, paths.first_row[1:-1]):
        # The median of three, so that an id which strays for one frame is no turn.
        places = np.sort([places[:-2], places[1:-1], places[2:]], axis=0)[1]
        ahead = places - np.minimum.accumulate(places) > _MOVE_LENGTHS
        back = np.maximum.accumulate(places) - places > _MOVE_LENGTHS
        if (ahead | back).any():
            first_way.append(1 if ahead[np.argmax(ahead | back)] else -1)
            turns_back.append(ahead.any() and back.any())
    return np.array(first_way, float), np.array(turns_back, float)
