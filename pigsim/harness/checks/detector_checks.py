"""What even a good detector does to right tracks: it doubts, blinks, and sees people too."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pigsim.counting.tables import Floats
from pigsim.harness.checks.check import (
    WAYS,
    Flaw,
    NotApplicable,
    Setting,
    Subject,
    check,
    first_miscount,
    scene_check,
)
from pigsim.harness.checks.scenes import JUST_OVER, Shot
from pigsim.harness.checks.symmetry_checks import plain_scene
from pigsim.sim.clip import Clip

# A counter may ask for a score over its floor, or for one that reaches it.
_OVER_THE_FLOOR = 0.001
_LONGEST_BLINK_S = 0.5


@scene_check()
def scores(setting: Setting) -> Iterator[Clip]:
    """A pig is counted at any score from 0.5, or from a declared min_score, to 1."""
    clip, draw = plain_scene("", setting.shot()), setting.random
    rows, least = len(clip.observed), min(setting.supports.min_score + _OVER_THE_FLOOR, 1)

    def scored(name: str, score: Floats) -> Clip:
        return replace(clip, name=name, observed=replace(clip.observed, score=score))

    for score in (least, (least + 1) / 2):
        yield scored(f"every score {score:.2f}", np.full(rows, score))
    yield scored("scores that flicker", np.array([draw.uniform(least, 1) for _ in range(rows)]))
    yield scored("scores that fall through the clip", np.linspace(1, least, rows))


@scene_check()
def blink(setting: Setting) -> Iterator[Clip]:
    """A pig on the line may go unseen for a frame or half a second, and keep its id."""
    shot = setting.shot()
    for frames in sorted({1, max(1, int(_LONGEST_BLINK_S * shot.fps))}):
        for name, way in WAYS.items():
            arriving = shot.pig(way).visit(JUST_OVER)
            pig = arriving.wait(frames / shot.fps + 0.5).leave()
            for view, others in (
                ("alone in view", []),
                ("with another in view", [shot.standing(-1.5, way, 1)]),
            ):
                unseen = "a frame" if frames == 1 else f"{frames} frames"
                clip = shot.film(f"{name}, {view}, unseen for {unseen}", pig, *others)
                assert clip.perfect is not None
                tracks = clip.perfect
                since = tracks.frames.position_of_rows() - round(arriving.end_s * shot.fps)
                seen = tracks.keeping_rows((tracks.track_id != 1) | (since < 0) | (since >= frames))
                yield replace(clip, observed=seen, observed_pig=seen.track_id)


@check
def people(subject: Subject) -> Flaw | None:
    """A person who crosses the line is not counted, and the pigs about them are."""
    if not subject.supports.people:
        raise NotApplicable("it does not declare people, so it is given none")
    return first_miscount(subject, _with_a_person(subject.setting("people").shot()))


def _with_a_person(shot: Shot) -> Iterator[Clip]:
    for name, way in WAYS.items():
        person = shot.pig(way, enter_s=1.5).leave()
        herd = [shot.pig(way, lane).leave() for lane in (-0.6, 0.6)]
        for label, pigs in (("alone", []), ("behind two pigs", herd)):
            boxes = shot.film("", person).perfect
            assert boxes is not None
            clip = shot.film(
                f"a person walks {name}, {label}", *pigs, until_s=boxes.frames.time_s[-1]
            )
            yield replace(clip, people=boxes.as_detections())


CHECKS = (scores, blink, people)
