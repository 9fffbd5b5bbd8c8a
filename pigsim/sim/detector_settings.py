"""A scenario's `[detector]`."""

from typing import Annotated, Literal

from msgspec import Meta

from pigsim.counting.settings import Settings, Share
from pigsim.sim.setting_ranges import Factor, Spell

LOWEST_SCORE = 0.1  # a detector reports nothing weaker


class DetectorModel(Settings, frozen=True):
    """A detector's errors. Shares are of the time, for a pig with a fifth of it hidden.

    `python benchmarks/fit_detector_model.py` gives the defaults.
    """

    miss_share: Share = 0.0059
    miss_s: Spell = 0.186
    misses: Literal["occlusion", "bursts"] = "occlusion"
    weak_share: Share = 0.0098  # found, but with a low score
    drift: Annotated[float, Meta(ge=0, le=0.5)] = 0.0191  # of each edge, as a share of the box
    drift_s: Spell = 0.307
    drifts: Literal["gaussian", "heavy-tailed"] = "gaussian"
    merge_share: Share = 0.0052  # for two pigs that touch
    merge_s: Spell = 0.2
    merges: Literal["union", "suppression"] = "union"
    double_share: Share = 0.09
    double_s: Spell = 0.142
    phantoms_in_view: Annotated[float, Meta(ge=0, le=20)] = 0.18
    phantom_s: Spell = 0.3
    phantoms: Literal["static", "wandering"] = "static"
    scores: Literal["calibrated", "overconfident", "noisy"] = "calibrated"
    crowd_effect: Factor = 1.0  # how much worse it is for a pig that is hidden
    speed_effect: Factor = 1.0  # and with motion blur
    appearance_quality: Share = 0.5  # 0 tells no two pigs apart, 1 never confuses them
    appearance_size: Annotated[int, Meta(ge=2, le=1024)] = 32
    edge_effect: Factor = 1.0  # as `crowd_effect`, for a pig that the frame cuts
    completion: Share = 0.356  # how much of a pig's hidden part its box still takes in
    input_px: Annotated[int, Meta(ge=32)] | None = None  # frames are shrunk to this longer side
    # For a pig in the open: the median, and the spread of the log odds. Unset, as `scores` says.
    score: Annotated[float, Meta(ge=0.15, le=0.99)] | None = None
    score_spread: Annotated[float, Meta(ge=0, le=3)] | None = None
    lowest_score: Annotated[float, Meta(ge=0, lt=1)] = LOWEST_SCORE  # weaker boxes are left out
    shadow_share: Share = 0.0  # a pig's detached shadow is boxed as a pig
    reflection_share: Share = 0.0  # its image in a wet wall is, while it is near one
    handler_as_pig_share: Share = 0.0
    lookalike_s: Spell = 1.0  # for those three
