"""A scenario's `[camera]` and `[gate]`."""

from typing import Annotated

from msgspec import Meta

from pigsim.counting.limits import MAX_FRAME_SIDE_PX
from pigsim.counting.settings import Settings, Share
from pigsim.sim.setting_ranges import Rate, Spell

LONGEST_VIEW_M = 30
WIDEST_FOV_DEG = 160

Tilt = Annotated[float, Meta(ge=-60, le=60)]
Pixels = Annotated[int, Meta(ge=32, le=MAX_FRAME_SIDE_PX)]


class Camera(Settings, frozen=True):
    """`view_m` holds unless both `height_m` and `fov_deg` are set."""

    width_px: Pixels = 1920
    height_px: Pixels = 1080
    fps: Annotated[float, Meta(ge=0.5, le=240)] = 30.0
    # The length of corridor that is seen along the flow, at the level of the pigs' bodies.
    view_m: Annotated[float, Meta(ge=0.3, le=LONGEST_VIEW_M)] = 3.0
    flow_deg: Annotated[float, Meta(ge=-360, le=360)] = 90.0  # 0 is rightward, 90 downward
    offset_m: Annotated[float, Meta(ge=-5, le=5)] = 0.0  # of the corridor, to the pigs' right
    drops_per_min: Rate = 0.0  # bursts of frames that are never recorded
    drop_s: Spell = 0.2
    height_m: Annotated[float, Meta(ge=0.3, le=30)] | None = None  # of the lens above the floor
    fov_deg: Annotated[float, Meta(ge=5, le=WIDEST_FOV_DEG)] | None = None  # across the long side
    tilt_deg: Tilt = 0.0  # from straight down; positive looks the way that the pigs go
    side_tilt_deg: Tilt = 0.0  # positive hangs to the pigs' left, and looks to their right
    distortion: Share = 0.0  # 0 keeps straight lines straight, and 1 is a fish-eye
    sway_m: Annotated[float, Meta(ge=0, le=0.5)] = 0.0  # the furthest that the picture strays
    sway_s: Spell = 1.2  # to and fro


class GatePlacement(Settings, frozen=True):
    position: Annotated[float, Meta(gt=0, lt=1)] = 1 / 3  # share of the view before the line
    tilt_deg: Annotated[float, Meta(ge=-45, le=45)] = 0.0  # from square across the corridor
    length_m: Annotated[float, Meta(ge=0.05, le=30)] | None = None  # unset: from edge to edge
