"""A scenario: the settings of one simulated clip, and their limits.

Positions ending in `_m` are metres along the corridor from the line, positive past it.
`docs/scenarios.md` describes every key.
"""

from typing import Annotated, Literal

from msgspec import Meta

from pigsim.counting.errors import InputError
from pigsim.counting.settings import Settings, Share
from pigsim.sim.camera_settings import Camera, GatePlacement
from pigsim.sim.detector_settings import DetectorModel
from pigsim.sim.fault_settings import Faults
from pigsim.sim.setting_ranges import LISTED, MAX_DURATION_S, Factor, Rate, Seconds, Spell

FORMAT_VERSION = 1
MAX_PIGS_IN_VIEW = 300
MAX_PIGS = 1_000_000
MAX_ACTIONS = 50_000  # of all scripted pigs, counting each sway of an oscillation
MAX_BOXES = 10_000_000  # in a whole clip, which then takes about 3 GB
LENGTH_PER_WIDTH = 3.8  # snout to tail: 0.47 m for a weaner, 1.15 m for a finisher

Place = Annotated[float, Meta(ge=-30, le=30)]
Width = Annotated[float, Meta(ge=0.2, le=10)]
Weight = Annotated[float, Meta(ge=1, le=400)]
Speed = Annotated[float, Meta(ge=0.01, le=4)]
Across = Annotated[float, Meta(ge=-1, le=1)]
Count = Annotated[int, Meta(ge=0, le=MAX_PIGS)]
FEW = Meta(max_length=8)


class Funnel(Settings, frozen=True):
    """The walls close in to `width_m` at `at_m`, and open again."""

    at_m: Place
    width_m: Width
    taper_m: Annotated[float, Meta(ge=0.2, le=10)] = 1.0


class Bend(Settings, frozen=True):
    """The corridor curves by `angle_deg`, clockwise in the picture, around `at_m`."""

    at_m: Place
    angle_deg: Annotated[float, Meta(ge=-90, le=90)]


class Corridor(Settings, frozen=True):
    width_m: Width = 1.5
    funnels: Annotated[tuple[Funnel, ...], FEW] = ()
    bends: Annotated[tuple[Bend, ...], FEW] = ()
    wall_height_m: Annotated[float, Meta(ge=0, le=3)] = 0.8


class Herd(Settings, frozen=True):
    """The pigs that are drawn at random."""

    # How many come. Unset, they keep coming, unless the scenario has scripted pigs or totals.
    pigs: Count | None = None
    pigs_in_view: Annotated[float, Meta(ge=0.05, le=MAX_PIGS_IN_VIEW)] = 10.0  # the density
    weight_kg: Weight = 7.5
    weight_spread: Annotated[float, Meta(ge=0, le=0.3)] = 0.15  # deviation, as a share of the mean
    length_widths: Annotated[float, Meta(ge=2, le=6)] = LENGTH_PER_WIDTH
    # How deeply bodies press into one another before they will not give, as a share of a width.
    softness: Annotated[float, Meta(ge=0, le=0.6)] = 0.45
    speed_m_s: Speed = 0.8
    speed_spread: Annotated[float, Meta(ge=0, le=0.6)] = 0.2
    # The share of its pace that a pig gains with each body length, as out of a queue.
    quickening: Annotated[float, Meta(ge=-0.4, le=0.4)] = 0.0
    surge: Share = 0.35  # the share by which the pace swings, in waves that run back down the herd
    bunching: Share = 0.6  # 0 is an even stream, 1 is tight groups with gaps between
    bunch_pigs: Annotated[float, Meta(ge=1, le=MAX_PIGS_IN_VIEW)] = 6.0
    oncoming_share: Share = 0.0  # enter at the far end and walk backward


class Wave(Settings, frozen=True):
    """A fright that spreads from the far end and sends `share` of the pigs running back."""

    at_s: Seconds
    for_s: Spell = 2.5
    share: Share = 0.8


class Holdup(Settings, frozen=True):
    """For a while no pig will go forward past `at_m`, as at a shadow or a drain."""

    at_s: Seconds
    for_s: Spell
    at_m: Place


class Behaviour(Settings, frozen=True):
    # Shares of the random pigs that do each thing.
    baulk_share: Share = 0.08
    linger_share: Share = 0.05
    linger_s: Spell = 3.0
    oscillate_share: Share = 0.02
    oscillate_lengths: Annotated[float, Meta(gt=0, le=3)] = 0.2  # furthest reach from the line
    turn_back_share: Share = 0.05
    recross_share: Share = 0.7  # of those that turn back
    pauses_per_min: Rate = 2.0  # for each random pig
    pause_s: Spell = 1.1
    spurts: Share = 0.45  # the share by which a random pig's own pace swings
    # These hold for scripted pigs too.
    wander: Factor = 1.0  # 0 keeps a lone pig straight, and to its lane and pace
    flex: Share = 0.5  # how far bodies bend and stretch of their own accord
    pushiness: Share = 0.3
    climbing: Share = 0.1
    waves_per_min: Rate = 0.0
    holdups_per_min: Rate = 0.0
    holdup_s: Spell = 4.0
    waves: Annotated[tuple[Wave, ...], LISTED] = ()
    holdups: Annotated[tuple[Holdup, ...], LISTED] = ()


class Handler(Settings, frozen=True):
    """Someone with a board who follows the last pig and drives the herd forward."""

    speed_m_s: Speed = 0.9
    # How many are driven at a time. The handler then walks back for more. Unset, all come at once.
    group_pigs: Annotated[int, Meta(ge=1, le=MAX_PIGS)] | None = None
    fetch_s: Seconds = 3.0  # out of view, between groups


class Walk(Settings, frozen=True, tag_field="do", tag="walk"):
    """Go to `to_m`, turning round first if it lies behind."""

    to_m: Place
    speed_m_s: Speed | None = None
    across: Across | None = None


class Back(Settings, frozen=True, tag_field="do", tag="back"):
    """Step backwards by `by_m`, without turning."""

    by_m: Annotated[float, Meta(gt=0, le=30)]


class Wait(Settings, frozen=True, tag_field="do", tag="wait"):
    for_s: Seconds


class Oscillate(Settings, frozen=True, tag_field="do", tag="oscillate"):
    """Step `reach_m` ahead of this place and back as far behind it, `times` over."""

    reach_m: Annotated[float, Meta(gt=0, le=5)]
    times: Annotated[int, Meta(ge=1, le=100)] = 3


class Turn(Settings, frozen=True, tag_field="do", tag="turn"):
    """Face the other way."""


Action = Walk | Back | Wait | Oscillate | Turn


class ScriptedPig(Settings, frozen=True):
    """A pig that does its actions in order, and then walks on out of view the way it faces."""

    id: Annotated[int, Meta(ge=1, le=MAX_PIGS)]  # also names its random stream
    enter_s: Seconds = 0.0
    direction: Literal["forward", "backward"] = "forward"
    across: Across = 0.0  # -1 and 1 are the walls to the left and right of forward
    start_m: Place | None = None  # where it stands as the clip starts; unset, it walks in
    weight_kg: Weight | None = None  # unset, the herd's
    speed_m_s: Speed | None = None
    actions: Annotated[tuple[Action, ...], LISTED] = ()

    def __post_init__(self) -> None:
        if self.start_m is not None and self.enter_s > 0:
            raise InputError("a pig with start_m is there from the start. Remove it or enter_s")


class Totals(Settings, frozen=True):
    """The required crossings that the director brings about, at any seed."""

    forward: Annotated[int, Meta(ge=0, le=10_000)]
    backward: Annotated[int, Meta(ge=0, le=10_000)] = 0
    entering_s: Seconds | None = None  # the time over which pigs enter; unset, the whole clip


class Scenario(Settings, frozen=True):
    name: str = "scenario"
    description: str = ""
    duration_s: Annotated[float, Meta(ge=0.1, le=MAX_DURATION_S)] = 30.0
    ends_when_empty: bool = False  # stop early, once the last pig has gone
    stream: int = 0  # scenarios that differ in this draw unrelated numbers from one seed
    # The variants of such a file are all one corridor, so their spread is doubt about it.
    fitted: bool = False
    corridor: Corridor = Corridor()
    herd: Herd = Herd()
    behaviour: Behaviour = Behaviour()
    handler: Handler | None = None
    camera: Camera = Camera()
    gate: GatePlacement = GatePlacement()
    detector: DetectorModel = DetectorModel()
    faults: Faults | None = None  # if set, counters get tracks and no detector model runs
    totals: Totals | None = None
    pigs: Annotated[tuple[ScriptedPig, ...], LISTED] = ()

    def __post_init__(self) -> None:
        if len({pig.id for pig in self.pigs}) < len(self.pigs):
            raise InputError("pigs: two share an id. Give each its own")
        if self.handler and self.is_endless:
            raise InputError("handler: follows the last pig, so set herd.pigs")
        if self.totals and (self.pigs or self.herd.pigs is not None):
            raise InputError("totals: decide which pigs come. Remove herd.pigs and [[pigs]]")
        if self.totals and (self.behaviour.waves or self.behaviour.waves_per_min or self.handler):
            raise InputError("totals: decide which pigs turn back. Remove waves and the handler")
        herd, turning = (
            (self.herd.pigs_in_view, self.herd.oncoming_share),
            self.behaviour.turn_back_share,
        )
        if self.totals and (*herd, turning) != (
            Herd().pigs_in_view,
            0,
            Behaviour().turn_back_share,
        ):
            raise InputError(
                "totals: decide the density and who goes which way, so herd.pigs_in_view, "
                "herd.oncoming_share and behaviour.turn_back_share would change nothing. "
                "Remove them, or use a scenario without totals, such as those of `hard`"
            )
        if (
            sum(getattr(action, "times", 1) for pig in self.pigs for action in pig.actions)
            > MAX_ACTIONS
        ):
            raise InputError(
                f"pigs: have more than {MAX_ACTIONS:,} actions in all. Split the scenario"
            )

    @property
    def is_endless(self) -> bool:
        """Whether random pigs keep coming until the clip ends."""
        return self.herd.pigs is None and not self.pigs and self.totals is None
