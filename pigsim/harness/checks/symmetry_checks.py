"""One plain scene, filmed and labelled in every other way. Each is judged by its own truth."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pigsim.counting.tables import BACKWARD, FORWARD, Tracks
from pigsim.harness.checks.check import Setting, scene_check
from pigsim.harness.checks.generated import FIRST_IDS, SIZES_PX, random_scene, unhurried
from pigsim.harness.checks.scenes import JUST_OVER, WALK, Path, Shot, with_ids
from pigsim.sim.clip import Clip

_EXTREME_SCENES = 30
_A_MONTH_S = 30 * 24 * 3600
_A_MIDNIGHT_S = 20_000 * 24 * 3600  # in Unix time
_A_ROUND_INDEX = 5_400_000  # a multiple of most periods that someone would choose


def plain_pigs(shot: Shot, mirror: int = 1) -> list[Path]:
    """Three pigs pass forward and one backward, while a fifth comes up to the line and goes."""
    walk = unhurried(shot, WALK)
    return [
        shot.pig(FORWARD, -0.9 * mirror, walk).leave(),
        shot.pig(BACKWARD, 0.0, walk, enter_s=0.2).leave(),
        shot.pig(FORWARD, 0.45 * mirror, 0.8 * walk, enter_s=0.9).leave(),
        shot.pig(FORWARD, -0.45 * mirror, walk, enter_s=0.5).visit(-0.8).retreat(),
        shot.pig(FORWARD, 0.9 * mirror, 0.9 * walk, enter_s=2.1).leave(),
    ]


def plain_scene(name: str, shot: Shot, mirror: int = 1) -> Clip:
    return shot.film(name, *plain_pigs(shot, mirror))


@scene_check(unless_declared="line")
def mirrored(setting: Setting) -> Iterator[Clip]:
    """The scene may be mirrored, and directions swap if the line's ends do."""
    yield plain_scene("left for right", setting.shot(), mirror=-1)
    yield plain_scene("upside down", setting.shot(flow_deg=270), mirror=-1)
    yield plain_scene("the line's ends swapped", setting.shot(flow_deg=270, position=2 / 3))


@scene_check(unless_declared="line")
def rotated(setting: Setting) -> Iterator[Clip]:
    """The line may lie at any angle."""
    for angle in (0, 180, 80, 45, 135, 225, 315, 1, setting.random.randrange(360)):
        shot = setting.shot(flow_deg=angle, position=0.45, pig_share=0.12)
        yield plain_scene(f"forward at {angle} degrees", shot)


@scene_check(unless_declared="frame_size_px")
def rescaled(setting: Setting) -> Iterator[Clip]:
    """The picture may be of any size."""
    for width, height in (*SIZES_PX[1:], (32_768, 18_432)):
        yield plain_scene(f"{width}x{height}", setting.shot(size_px=(width, height)))


@scene_check()
def pig_size(setting: Setting) -> Iterator[Clip]:
    """Pigs may be specks under a high camera, or nearly half the frame under a low one."""
    for share in (0.03, 0.3, 0.42):
        shot = setting.shot(pig_share=share, position=0.5)
        walk = unhurried(shot, WALK if share < 0.1 else 0.5)
        pigs = [
            shot.pig(way, lane, walk, enter_s).leave()
            for way, lane, enter_s in ((FORWARD, -0.35, 0), (BACKWARD, 0, 1), (FORWARD, 0.35, 2))
        ]
        yield shot.film(f"pigs {share:.0%} of the frame long", *pigs)


@scene_check()
def line_placement(setting: Setting) -> Iterator[Clip]:
    """The line may be anywhere that leaves room to see a pig clear on both sides."""
    for position in (0.5, 0.2, 0.8):
        shot = setting.shot(position=position, pig_share=0.1)
        yield plain_scene(f"the line {position:.0%} of the way along", shot)
    clip = plain_scene("a line that runs on past the frame's edges", setting.shot())
    (x1, y1, x2, y2), gate = clip.gate.line_px, clip.gate
    start_px, end_px = (2 * x1 - x2, 2 * y1 - y2), (2 * x2 - x1, 2 * y2 - y1)
    if not setting.is_script:  # which would take a line that starts with a minus for an option
        yield replace(clip, gate=replace(gate, start_px=start_px, end_px=end_px))
    shot = setting.shot(position=0.6)
    for name, pig in (
        ("a pig that stops short of a line 60% of the way along", shot.pig().visit(-0.7)),
        ("the same from the other side", shot.pig(BACKWARD).visit(-0.7)),
    ):
        yield shot.film(name, pig.retreat())


@scene_check(unless_declared="fps")
def frame_rate(setting: Setting) -> Iterator[Clip]:
    """The camera may run at any frame rate."""
    for fps in (1.0, 5.0, 12.5, 29.97, 60.0, 240.0):
        yield plain_scene(f"{fps:g} frames a second", setting.shot(fps=fps))


@scene_check()
def clock(setting: Setting) -> Iterator[Clip]:
    """Frames may be numbered and timed from anywhere, unevenly, and now and then dropped."""
    shot, draw = setting.shot(), setting.random
    pigs = plain_pigs(shot)
    index = shot.film("", *pigs).observed.frames.index
    late = index + 10_000_000
    yield shot.film_frames("after a month of running", pigs, late, index / shot.fps + _A_MONTH_S)
    jitter = np.array([0, *(draw.uniform(-0.3, 0.3) for _ in index[1:])])
    yield shot.film_frames("uneven timestamps", pigs, index, (index + jitter) / shot.fps)
    for name, kept in (("third", index[index % 3 != 1]), ("second", index[1::2])):
        yield shot.film_frames(f"every {name} frame dropped", pigs, kept, kept / shot.fps)
    shot = setting.shot(fps=5.0)
    pig = shot.pig(speed=unhurried(shot, WALK)).visit(JUST_OVER, for_s=150).leave()
    index = shot.film("", pig).observed.frames.index
    since = index - len(index) // 2
    name = "a pig on the line at midnight, in Unix time"
    yield shot.film_frames(name, [pig], _A_ROUND_INDEX + since, _A_MIDNIGHT_S + since / shot.fps)


@scene_check(needs_ids=True)
def id_values(setting: Setting) -> Iterator[Clip]:
    """Ids may be any whole numbers from 0 to 2**53, in any order."""
    shot = setting.shot()
    # The largest come first: a table indexed by id then fails at once, and does not fill memory.
    firsts = (*FIRST_IDS[:0:-1], 2**24, 2**31 - 2, 2**32 - 1)
    namings = {f"ids from {first}": range(first, first + 5) for first in firsts}
    namings["falling ids"] = range(900, 400, -100)
    for step in (256, 1000, 2**16, 2**32):
        namings[f"ids {step} apart"] = range(7, 7 + 5 * step, step)
    for name, ids in namings.items():
        yield with_ids(plain_scene(name, shot), ids)


@scene_check()
def row_order(setting: Setting) -> Iterator[Clip]:
    """A frame's rows may come in any order."""
    clip = plain_scene("rows shuffled in each frame", setting.shot())
    tracks = clip.perfect
    assert tracks is not None
    shuffle = np.array([setting.random.random() for _ in range(len(tracks))])
    order = np.lexsort((shuffle, tracks.frames.position_of_rows()))
    shuffled = Tracks(tracks.frames, tracks.xyxy_px[order], tracks.score, tracks.track_id[order])
    yield replace(clip, observed=shuffled, observed_pig=shuffled.track_id)


@scene_check()
def extremes(setting: Setting) -> Iterator[Clip]:
    """Random scenes that vary the camera, the line, the ids and the pigs' moves all at once."""
    for _ in range(_EXTREME_SCENES):
        yield random_scene(setting.random, setting.supports)


CHECKS = (
    *(mirrored, rotated, rescaled, pig_size, line_placement, frame_rate, clock, id_values),
    *(row_order, extremes),
)
