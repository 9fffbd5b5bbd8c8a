"""Perfect tracks of pigs that do one awkward thing, under the usual camera."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from pigsim.counting.tables import BACKWARD, FORWARD
from pigsim.harness.checks.check import WAYS, Setting, scene_check
from pigsim.harness.checks.generated import RANK_LENGTHS, in_files
from pigsim.harness.checks.scenes import WALK, WELL_CLEAR, arriving_together
from pigsim.harness.trials.fitting import fitted
from pigsim.sim.camera_settings import Camera
from pigsim.sim.clip import Clip
from pigsim.sim.fault_settings import Faults
from pigsim.sim.scenario import LENGTH_PER_WIDTH, Behaviour, Herd, Scenario
from pigsim.sim.simulate import simulate
from pigsim.sim.truth import WOBBLE_SHARE

_JUST_CLEAR = 0.52
_MOST_IN_VIEW = 300  # which is also the most boxes that Ultralytics gives, by default
_SHORT_LINE = 1.8  # body lengths
# A margin in pixels, or of a box's height whatever the line's angle, suits only the usual camera.
_OTHER_CAMERAS: dict[str, dict[str, Any]] = {
    "in a small picture": {"size_px": (320, 180)},
    "in a large picture": {"size_px": (7680, 4320)},
    "at a vertical line": {"flow_deg": 0.0},
}


@scene_check()
def no_crossing(setting: Setting) -> Iterator[Clip]:
    """Nothing is counted in an empty corridor, or for pigs that keep to one side."""
    shot = setting.shot()
    yield shot.film("an empty corridor")
    yield shot.film_frames("no frames at all", [], np.empty(0, np.int64), np.empty(0))
    for name, way in WAYS.items():
        yield shot.film(
            f"a pig walks {name}, short of the line", shot.pig(way).visit(-0.7).retreat()
        )
        pig = shot.pig(way).to(-0.6)
        yield shot.film(f"the clip ends as a pig nears the line, {name}", pig, until_s=pig.end_s)
        yield shot.film(f"a pig starts past the line, {name}", shot.standing(1.0, way).leave())


@scene_check()
def forward(setting: Setting) -> Iterator[Clip]:
    """A pig that walks forward is counted once."""
    return _walks(setting, FORWARD)


@scene_check()
def backward(setting: Setting) -> Iterator[Clip]:
    """A pig that walks backward is counted once."""
    return _walks(setting, BACKWARD)


def _walks(setting: Setting, way: int) -> Iterator[Clip]:
    shot = setting.shot()
    for speed in (WALK, 0.6, 4.0):
        pig = shot.pig(way, setting.random.uniform(-1.2, 1.2), speed).leave()
        yield shot.film(f"one pig at {speed:g} body lengths a second", pig)


@scene_check()
def return_(setting: Setting) -> Iterator[Clip]:
    """A pig that crosses, comes back and crosses again is counted each time."""
    shot = setting.shot()
    for name, way in WAYS.items():
        over = shot.pig(way).visit(WELL_CLEAR)
        yield shot.film(f"{name}, back and over again", over.visit(-WELL_CLEAR).leave())
        yield shot.film(f"{name} and back", over.retreat())
        yield shot.film(f"{name}, and back after a minute", over.wait(60).retreat())


@scene_check()
def repeated_returns(setting: Setting) -> Iterator[Clip]:
    """One pig that crosses 301 times is counted 301 times."""
    shot = setting.shot()
    pig = shot.pig(speed=4.0).visit(*[1.0, -1.0] * 150, for_s=max(0.3, 8 / shot.fps))
    yield shot.film("to and fro 150 times", pig.leave())


@scene_check()
def dither(setting: Setting) -> Iterator[Clip]:
    """A pig that dithers a few pixels about the line ten times, and then passes, counts once."""
    shot = setting.shot()
    for name, way in WAYS.items():
        for frames, every in enumerate(("frame", "second frame", "third frame"), start=1):
            pig = shot.pig(way).dither(0.02, 10, frames).leave()
            yield shot.film(f"{name}, changing sides every {every}", pig)


@scene_check()
def wobble(setting: Setting) -> Iterator[Clip]:
    """A pig that strays past the line by under a tenth of its box, and returns, is not counted."""
    shot, reach = setting.shot(), 0.9 * WOBBLE_SHARE
    for name, way in WAYS.items():
        for for_s in (0.0, 2.0):
            pig = shot.pig(way).visit(reach, for_s=for_s).retreat()
            yield shot.film(f"{name}, staying over for {for_s:g} s", pig)
        pig = shot.pig(way).visit(WELL_CLEAR, -reach).leave()
        yield shot.film(f"{name}, and a wobble back after crossing", pig)
    for where, changes in _OTHER_CAMERAS.items():
        shot = setting.shot(**changes)
        yield shot.film(where, shot.pig().visit(reach).retreat())


@scene_check()
def rest_on_line(setting: Setting) -> Iterator[Clip]:
    """A pig may rest with its centre exactly on the line, and then go either way."""
    shot = setting.shot()
    for name, way in WAYS.items():
        for frames in (100, 1000):
            resting = shot.pig(way).visit(0.0, for_s=frames / shot.fps)
            yield shot.film(f"{name}, on after {frames} frames", resting.leave())
            yield shot.film(f"{name}, back after {frames} frames", resting.retreat())
    shot = setting.shot(fps=5.0)
    yield shot.film("on after five minutes", shot.pig().visit(0.0, for_s=300).leave())


@scene_check()
def creep(setting: Setting) -> Iterator[Clip]:
    """A pig that creeps across at a fraction of a pixel a frame is counted."""
    shot = setting.shot()
    for name, way in WAYS.items():
        pig = shot.pig(way).to(-0.8).to(0.8, speed=0.0015 * shot.fps).leave()
        yield shot.film(f"{name} at {0.0015 * shot.pig_px:.2f} px a frame", pig)


@scene_check(needs_ids=True)
def sprint(setting: Setting) -> Iterator[Clip]:
    """A pig that crosses so fast that no frame shows it near the line is counted."""
    shot, stride = setting.shot(fps=5.0, position=0.5, pig_share=0.04), 1.5
    for name, way in WAYS.items():
        start = -stride * (math.ceil(shot.out_of_view(-way) / stride) + 0.5)
        pig = shot.standing(start, way).to(shot.out_of_view(way), speed=stride * shot.fps)
        yield shot.film(f"{name} at {stride:g} body lengths a frame", pig)


@scene_check()
def short_crossing(setting: Setting) -> Iterator[Clip]:
    """A pig that only just gets clear of the line before it goes back has crossed twice."""
    for where, changes in {"by half a body length": {}, **_OTHER_CAMERAS}.items():
        shot = setting.shot(**changes)
        for name, way in WAYS.items():
            pig = shot.pig(way).visit(_JUST_CLEAR, for_s=max(1.0, 10 / shot.fps)).retreat()
            yield shot.film(f"{name} {where}", pig)


@scene_check()
def half_crossing(setting: Setting) -> Iterator[Clip]:
    """A pig that gets partly over and comes back is counted both ways, or not at all."""
    shot = setting.shot()
    for name, way in WAYS.items():
        for past in (0.15, 0.3, 0.45):
            over = shot.pig(way).visit(past)
            yield shot.film(f"{name} by {past:g} body lengths, and back", over.retreat())
            yield shot.film(f"{name}, swaying {past:g} each way", over.visit(-past).leave())


@scene_check(unless_declared="edge_to_edge")
def beyond_end(setting: Setting) -> Iterator[Clip]:
    """A pig that passes beyond an end of the line is not counted."""
    shot = setting.shot(line_lengths=_SHORT_LINE)
    for name, way in WAYS.items():
        for end, side in (("start", -1), ("end", 1)):
            outside = shot.pig(way, side * (shot.half_line + 0.5))
            yield shot.film(f"{name} beyond the line's {end}", outside.leave())
            pig = outside.to(WELL_CLEAR).to(WELL_CLEAR, lane=0.0).retreat()
            yield shot.film(f"{name} round the line's {end}, and back through it", pig)


@scene_check(unless_declared="edge_to_edge")
def overhang(setting: Setting) -> Iterator[Clip]:
    """A pig is counted if its centre passes between the line's ends, though its box does not."""
    shot = setting.shot(line_lengths=_SHORT_LINE)
    for name, way in WAYS.items():
        for end, side in (("start", -1), ("end", 1)):
            pig = shot.pig(way, side * (shot.half_line - 0.06)).leave()
            yield shot.film(f"{name} over the line's {end}", pig)


@scene_check()
def slant(setting: Setting) -> Iterator[Clip]:
    """A pig that crosses at a slant is counted, wherever it comes from and goes."""
    shot = setting.shot(line_lengths=_SHORT_LINE)
    for name, way in WAYS.items():
        for side in (-1, 1):
            pig = shot.pig(way, 1.4 * side).to(-1.2).to(1.2, lane=-1.4 * side).leave()
            yield shot.film(f"{name}, more sideways than ahead", pig)


@scene_check()
def abreast(setting: Setting) -> Iterator[Clip]:
    """Pigs that cross in the same frame are all counted."""
    shot = setting.shot()
    for name, ways in (
        ("three forward", [FORWARD] * 3),
        ("three backward", [BACKWARD] * 3),
        ("two forward and one backward", [FORWARD, BACKWARD, FORWARD]),
    ):
        pigs = [shot.pig(way, 0.3 * (place - 1)).to(0.0) for place, way in enumerate(ways)]
        yield shot.film(name, *(pig.leave() for pig in arriving_together(*pigs)))


@scene_check()
def touching(setting: Setting) -> Iterator[Clip]:
    """Pigs that walk flank to flank or nose to tail are all counted, though their boxes overlap."""
    for angle in (90, 45):
        shot = setting.shot(flow_deg=angle, position=0.5)
        for name, way in WAYS.items():
            pigs = [
                shot.pig(way, file / LENGTH_PER_WIDTH, enter_s=rank / WALK).leave()
                for file, rank in itertools.product((-1, 0, 1), range(2))
            ]
            yield shot.film(f"two ranks of three, {name} at {shot.flow_deg:g} degrees", *pigs)


@scene_check()
def frame_edge(setting: Setting) -> Iterator[Clip]:
    """A pig that hugs the wall is counted, though the picture's edge cuts its box."""
    shot = setting.shot()
    for name, way in WAYS.items():
        for end, side in (("start", -1), ("end", 1)):
            pig = shot.pig(way, side * (shot.half_line - 0.06)).leave()
            yield shot.film(f"{name} at the line's {end}", pig)


@scene_check()
def first_frame(setting: Setting) -> Iterator[Clip]:
    """A pig that is already near the line when the clip starts is counted."""
    shot = setting.shot()
    for name, way in WAYS.items():
        pig = shot.standing(-0.8, way).to(0.0, speed=min(0.8, 0.03 * shot.fps)).leave()
        yield shot.film(f"{name} from under a body length away", pig)


@scene_check()
def last_frame(setting: Setting) -> Iterator[Clip]:
    """A pig that is first clear of the line in the last frame is counted."""
    shot, stride = setting.shot(), 0.03
    for name, way in WAYS.items():
        pig = shot.standing(_JUST_CLEAR - 80 * stride, way).to(_JUST_CLEAR, speed=stride * shot.fps)
        yield shot.film(f"{name} as the clip ends", pig, until_s=pig.end_s)


@scene_check()
def crowd(setting: Setting) -> Iterator[Clip]:
    """Every pig is counted with up to 300 in view."""
    shot = setting.shot(fps=10.0, position=0.5, pig_share=0.08)
    ranks_in_view = math.ceil((sum(shot.gate.room_px()) / shot.pig_px + 0.5) / RANK_LENGTHS)
    ways = [FORWARD if file % 5 else BACKWARD for file in range(_MOST_IN_VIEW // ranks_in_view)]
    yield in_files(shot, ways, ranks_in_view + 4, [setting.random.random() for _ in ways])


_RESTLESS = Behaviour(baulk_share=0.2, linger_share=0.2, oscillate_share=0.2, turn_back_share=0.3)
_HERD = Scenario(duration_s=120, ends_when_empty=True, faults=Faults())
_HERDS = (
    replace(_HERD, name="a calm herd", herd=Herd(pigs=40, pigs_in_view=12)),
    replace(_HERD, name="a restless herd", herd=Herd(pigs=25, pigs_in_view=8), behaviour=_RESTLESS),
    replace(
        _HERD,
        name="a herd both ways",
        herd=Herd(pigs=25, pigs_in_view=6, oncoming_share=0.4),
        camera=Camera(fps=25),
    ),
)


@scene_check()
def herd(setting: Setting) -> Iterator[Clip]:
    """Simulated herds that push, baulk, linger and turn are counted exactly."""
    for scenario in _HERDS:
        yield simulate(fitted(scenario, [setting.supports]), setting.random.randrange(2**32))


CHECKS = (
    *(no_crossing, forward, backward, return_, repeated_returns, dither, wobble, rest_on_line),
    *(creep, sprint, short_crossing, half_crossing, beyond_end, overhang, slant, abreast),
    *(touching, frame_edge, first_frame, last_frame, crowd, herd),
)
