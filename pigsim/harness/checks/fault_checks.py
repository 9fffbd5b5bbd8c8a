"""The faults of real trackers, each on pigs whose crossings are beyond doubt."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pigsim.counting.tables import NO_ID, Tracks
from pigsim.harness.checks.check import WAYS, Setting, scene_check
from pigsim.harness.checks.scenes import WALK, Shot, arriving_together
from pigsim.sim.clip import Clip
from pigsim.sim.fault_settings import Fault, FaultKind, Faults
from pigsim.sim.faults import apply_faults

_SPACED_PIGS = 12
_SINGLE_PIG_FAULTS: tuple[FaultKind, ...] = ("switch", "fragment", "gap", "duplicate", "jump")


def spoiled(clip: Clip, *faults: Fault) -> Clip:
    """A clip with faults on its tracks, and the same truth."""
    assert clip.perfect is not None
    tracks, pig_id = apply_faults(clip.perfect, clip.gate, Faults(placed=faults), 0)
    return replace(clip, observed=tracks, observed_pig=pig_id)


def _shots(setting: Setting) -> Iterator[tuple[str, Shot, int]]:
    """The usual camera, and a slower one with sideways flow, for pigs that walk either way."""
    sideways = setting.shot(size_px=(1280, 720), fps=12.5, flow_deg=0, position=0.5)
    for shot, (name, way) in itertools.product(
        dict.fromkeys((setting.shot(), sideways)), WAYS.items()
    ):
        yield f"{name} at {shot.fps:g} fps", shot, way


@scene_check(needs_ids=True)
def id_switch(setting: Setting) -> Iterator[Clip]:
    """A pig is counted once if its id changes at the line, just before it or just after it."""
    for name, shot, way in _shots(setting):
        for where, past in (("at", 0.0), ("before", -0.15), ("after", 0.15), ("after", 0.45)):
            clip = shot.film(f"{name}, a new id {where} the line", shot.pig(way).leave())
            yield spoiled(clip, Fault("switch", 1, at_lengths=way * past))


@scene_check(needs_ids=True)
def id_swap(setting: Setting) -> Iterator[Clip]:
    """Two pigs that swap ids as they pass each other at the line are both counted."""
    for name, shot, way in _shots(setting):
        pigs = arriving_together(shot.pig(way, -0.15).to(0.0), shot.pig(-way, 0.15).to(0.0))
        clip = shot.film(f"{name}, and one the other way", *(pig.leave() for pig in pigs))
        for past in (0.0, -0.1):
            yield spoiled(clip, Fault("swap", 1, at_lengths=way * past, other=2))


@scene_check()
def duplicate(setting: Setting) -> Iterator[Clip]:
    """A pig that carries two tracks across the line is counted once."""
    for name, shot, way in _shots(setting):
        for span, reach in (("near the line", 0.9), ("for most of the view", 1.8)):
            clip = shot.film(f"{name}, doubled {span}", shot.pig(way).leave())
            yield spoiled(clip, Fault("duplicate", 1, -way * reach, for_s=2 * reach / WALK))


@scene_check()
def jump(setting: Setting) -> Iterator[Clip]:
    """A box that jumps across the line for one frame is not counted."""
    for name, shot, way in _shots(setting):
        for past in (0.7, 1.2):
            waiting = shot.pig(way).to(-past)
            fault = Fault("jump", 1, at_s=waiting.end_s + 1, for_s=0.0, shift_lengths=2 * past)
            label = f"{name}, a jump of {2 * past:g} body lengths"
            yield spoiled(shot.film(label, waiting.wait(2).retreat()), fault)
            yield spoiled(shot.film(f"{label} before it crosses", waiting.wait(2).leave()), fault)


@scene_check(needs_ids=True)
def id_flicker(setting: Setting) -> Iterator[Clip]:
    """A pig that stands on the line with a new id every three frames adds nothing."""
    for name, shot, way in _shots(setting):
        arriving = shot.pig(way).to(-0.02)
        standing = arriving.dither(0.02, 30, 2)
        times_s = np.arange(arriving.end_s, standing.end_s, 3 / shot.fps)
        faults = [Fault("switch", 1, at_s=at_s) for at_s in times_s.tolist()]
        yield spoiled(shot.film(f"{name}, then back", standing.retreat()), *faults)
        yield spoiled(shot.film(f"{name}, then on", standing.leave()), *faults)


@scene_check()
def hidden(setting: Setting) -> Iterator[Clip]:
    """A pig that is hidden for a second or two while it crosses is counted."""
    return _hidden(setting, "gap")


@scene_check(needs_ids=True)
def hidden_new_id(setting: Setting) -> Iterator[Clip]:
    """A pig that is hidden while it crosses is counted, though it reappears with a new id."""
    return _hidden(setting, "fragment")


@scene_check()
def dropped_frames(setting: Setting) -> Iterator[Clip]:
    """A pig that crosses during a burst of dropped frames is counted."""
    return _hidden(setting, "drop")


def _hidden(setting: Setting, kind: FaultKind) -> Iterator[Clip]:
    for name, shot, way in _shots(setting):
        for for_s, speed in ((0.4, WALK), (1.0, WALK), (2.0, 0.8)):
            clip = shot.film(f"{name}, unseen for {for_s:g} s", shot.pig(way, 0.0, speed).leave())
            yield spoiled(clip, Fault(kind, 1, -way * speed * for_s / 2, for_s=for_s))


@scene_check(needs_ids=True)
def unconfirmed(setting: Setting) -> Iterator[Clip]:
    """Rows with the id -1 are not one track."""
    for name, shot, way in _shots(setting):
        phantoms = shot.standing(-1.2, way, lane=1.0), shot.standing(1.2, way, lane=-1.0)
        clip = shot.film(
            f"{name}, with boxes flickering on both sides", shot.pig(way).leave(), *phantoms
        )
        tracks = clip.perfect
        assert tracks is not None
        is_pig = tracks.track_id == 1
        # The phantoms take turns of a dozen frames.
        is_shown = is_pig | (tracks.frames.position_of_rows() // 12 % 2 == tracks.track_id % 2)
        observed: Tracks = replace(tracks, track_id=np.where(is_pig, 1, NO_ID))
        observed, perfect = observed.keeping_rows(is_shown), tracks.keeping_rows(is_pig)
        yield Clip(clip.name, 0, clip.gate, clip.truth, observed, perfect, observed.track_id)


@scene_check()
def mixed_faults(setting: Setting) -> Iterator[Clip]:
    """A file of pigs is counted exactly, though each has a random fault near the line."""
    draw = setting.random
    for name, shot, way in _shots(setting):
        pigs, faults = [], []
        for number in range(1, _SPACED_PIGS + 1):
            lane, speed = 0.6 * (number % 4 - 1.5), draw.uniform(1.3, 2.2)
            pigs.append(shot.pig(way, lane, speed, enter_s=1.2 * number).leave())
            kind = draw.choice(_SINGLE_PIG_FAULTS)
            for_s = 0.0 if kind == "jump" else draw.uniform(0.1, 0.6)
            faults.append(Fault(kind, number, way * draw.uniform(-0.8, 0.4), for_s=for_s))
        yield spoiled(shot.film(f"{_SPACED_PIGS} pigs {name}", *pigs), *faults)


CHECKS = (
    *(id_switch, id_swap, duplicate, jump, id_flicker, hidden, hidden_new_id, dropped_frames),
    *(unconfirmed, mixed_faults),
)
