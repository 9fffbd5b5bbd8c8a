"""A scenario: the settings of one simulated clip, and their limits.

Positions ending in `_m` are metres along the corridor from the line, positive past it.
`docs/scenarios.md` describes every key.
"""

from typing import Annotated, Literal

from msgspec import Meta

from pigsim.counting.errors import InputError
from pigsim.counting.limits import MAX_FRAME_SIDE_PX
from pigsim.counting.settings import Settings, Share

FORMAT_VERSION = 1
MAX_DURATION_S = 4 * 3600
MAX_PIGS_IN_VIEW = 300
MAX_PIGS = 1_000_000
MAX_LISTED = 1_000  # scripted pigs, one pig's actions, placed faults, waves or hold-ups
MAX_ACTIONS = 50_000  # of all scripted pigs, counting each sway of an oscillation
MAX_BOXES = 10_000_000  # in a whole clip, which then takes about 3 GB

Seconds = Annotated[float, Meta(ge=0, le=MAX_DURATION_S)]
Spell = Annotated[float, Meta(gt=0, le=600)]
Place = Annotated[float, Meta(ge=-30, le=30)]
Width = Annotated[float, Meta(ge=0.2, le=10)]
Weight = Annotated[float, Meta(ge=1, le=400)]
Speed = Annotated[float, Meta(ge=0.01, le=4)]
Spread = Annotated[float, Meta(ge=0, le=0.3)]
Rate = Annotated[float, Meta(ge=0, le=60)]
Factor = Annotated[float, Meta(ge=0, le=10)]
Across = Annotated[float, Meta(ge=-1, le=1)]
Pixels = Annotated[int, Meta(ge=32, le=MAX_FRAME_SIDE_PX)]
Count = Annotated[int, Meta(ge=0, le=MAX_PIGS)]
FEW = Meta(max_length=8)
LISTED = Meta(max_length=MAX_LISTED)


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


class Herd(Settings, frozen=True):
    """The pigs that are drawn at random."""

    # How many come. Unset, they keep coming, unless the scenario has scripted pigs or totals.
    pigs: Count | None = None
    pigs_in_view: Annotated[float, Meta(ge=0.05, le=MAX_PIGS_IN_VIEW)] = 10.0  # the density
    weight_kg: Weight = 7.5
    weight_spread: Spread = 0.15  # standard deviation, as a share of the mean
    speed_m_s: Speed = 0.8
    speed_spread: Spread = 0.2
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
    # These hold for scripted pigs too.
    wander: Factor = 1.0  # 0 keeps a lone pig to its lane and pace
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


class DetectorModel(Settings, frozen=True):
    """A detector's errors. Shares are of the time, for a pig in an ordinary crowd."""

    miss_share: Share = 0.019
    miss_s: Spell = 0.15
    misses: Literal["occlusion", "bursts"] = "occlusion"
    weak_share: Share = 0.052  # found, but with a low score
    drift: Annotated[float, Meta(ge=0, le=0.5)] = 0.026  # of each edge, as a share of the box
    drift_s: Spell = 0.15
    drifts: Literal["gaussian", "heavy-tailed"] = "gaussian"
    merge_share: Share = 0.02  # for two pigs that touch
    merge_s: Spell = 0.2
    merges: Literal["union", "suppression"] = "union"
    double_share: Share = 0.088
    double_s: Spell = 0.15
    phantoms_in_view: Annotated[float, Meta(ge=0, le=20)] = 0.15
    phantom_s: Spell = 0.3
    phantoms: Literal["static", "wandering"] = "static"
    scores: Literal["calibrated", "overconfident", "noisy"] = "calibrated"
    crowd_effect: Factor = 1.0  # how much worse it is among overlapping pigs
    speed_effect: Factor = 1.0  # and with motion blur
    appearance_quality: Share = 0.5  # 0 tells no two pigs apart, 1 never confuses them
    appearance_size: Annotated[int, Meta(ge=2, le=1024)] = 32


FaultKind = Literal["switch", "swap", "fragment", "gap", "duplicate", "jump", "unconfirmed", "drop"]


class Fault(Settings, frozen=True):
    """One fault on one pig's track: at `at_s` if that is set, or else at a place."""

    kind: FaultKind
    pig: int
    at_lengths: Annotated[float, Meta(ge=-100, le=100)] = 0.0  # box lengths past the line
    at_s: Annotated[float, Meta(ge=0)] | None = None
    for_s: Seconds = 0.3  # it lasts at least one frame
    other: int | None = None  # for a swap; unset, the nearest pig
    shift_lengths: Annotated[float, Meta(ge=-10, le=10)] = 1.0  # for a jump, toward the line


class Faults(Settings, frozen=True):
    """Faults put straight on perfect tracks. Rates are mean faults for each pig."""

    switches: Rate = 0.0
    swaps: Rate = 0.0
    fragments: Rate = 0.0
    gaps: Rate = 0.0
    duplicates: Rate = 0.0
    jumps: Rate = 0.0
    unconfirmed: Rate = 0.0
    drops: Rate = 0.0
    for_s: Spell = 0.3  # their mean length; a random jump lasts one frame
    at_line_share: Share = 0.0  # strike within half a box of the line; the rest anywhere
    placed: Annotated[tuple[Fault, ...], LISTED] = ()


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
