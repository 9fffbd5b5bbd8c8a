"""A scenario's `[camera]` and `[gate]`."""

from typing import Annotated

from msgspec import Meta

from pigsim.counting.limits import MAX_FRAME_SIDE_PX
from pigsim.counting.settings import Settings
from pigsim.sim.setting_ranges import Rate, Spell

Pixels = Annotated[int, Meta(ge=32, le=MAX_FRAME_SIDE_PX)]


class Camera(Settings, frozen=True):
    width_px: Pixels = 1920
    height_px: Pixels = 1080
    fps: Annotated[float, Meta(ge=0.5, le=240)] = 30.0
    view_m: Annotated[float, Meta(ge=0.3, le=30)] = 3.0  # floor seen along the flow
    flow_deg: Annotated[float, Meta(ge=-360, le=360)] = 90.0  # 0 is rightward, 90 downward
    offset_m: Annotated[float, Meta(ge=-5, le=5)] = 0.0  # of the corridor, to the pigs' right
    drops_per_min: Rate = 0.0  # bursts of frames that are never recorded
    drop_s: Spell = 0.2


class GatePlacement(Settings, frozen=True):
    position: Annotated[float, Meta(gt=0, lt=1)] = 1 / 3  # share of the view before the line
    tilt_deg: Annotated[float, Meta(ge=-45, le=45)] = 0.0  # from square across the corridor
    length_m: Annotated[float, Meta(ge=0.05, le=30)] | None = None  # unset: from edge to edge
