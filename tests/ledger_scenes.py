"""Hand-made scenes that the default pair must count right, by kind.

The search that sets its constants is held to them too. Detections go through `corridor`.
"""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from tiny_tracks import GATE, in_lane, shown, tracks_of, walk

from pigsim.counting.gate import Gate
from pigsim.counting.tables import Detections, Frames, Tracks
from pigsim.sim.truth import true_crossings

ACROSS = walk(-40, 1120)  # it reaches the line in frame 40
KINDS = {}


class Scene(NamedTuple):
    observed: Detections | Tracks
    totals: tuple[int, int]
    gate: Gate = GATE


def kind(scenes):
    KINDS[scenes.__name__] = scenes
    return scenes


def with_and_without_ids(tracks, totals, gate=GATE):
    return Scene(tracks, totals, gate), Scene(tracks.as_detections(), totals, gate)


def scored(tracks, score):
    return replace(tracks, score=np.broadcast_to(score, len(tracks)))


def thinned(tracks, every):
    kept = tracks.keeping_frames(tracks.frames.index % every == 0)
    frames = Frames.steady(30 / every, kept.frames.sizes)
    return replace(kept, frames=frames), replace(GATE, fps=30 / every)


@kind
def pigs_seen_only_near_the_line_as_at_a_doorway():
    for size, step in product([(60, 160), (100, 100), (40, 40), (200, 80)], [3, 10, 30, 100]):
        path = walk(200, 560, step=step)
        paths = {p: [None] * (20 + 17 * p) + in_lane(200 + 250 * (p % 7), path) for p in range(20)}
        tracks = tracks_of(paths | {99: [None] * 900}, size)
        yield Scene(tracks, (20, 0))
        if size == (60, 160) and step < 100:
            yield Scene(tracks.as_detections(), (20, 0))


@kind
def a_crossing_seen_in_a_few_frames():
    for frames, wait in product([2, 3, 5, 10], [0, 50]):
        path = [None] * wait + list(np.linspace(200, 520, frames)) + [None] * wait
        yield Scene(tracks_of({1: path}), (1, 0))


@kind
def a_leap_over_the_line_between_two_rests():
    for leap in 300, 560:
        yield Scene(tracks_of({1: [100] * 20 + [100 + leap + 100] * 20}), (1, 0))


@kind
def one_pig_after_another_is_not_one_that_keeps_returning():
    for every in 15, 22, 40, 120:
        paths = {pig: [None] * (every * pig) + walk(260, 460) for pig in range(10)}
        yield Scene(tracks_of(paths), (10, 0))
    yield Scene(tracks_of({1: ACROSS, 2: [None] * len(ACROSS) + ACROSS}), (2, 0))


@kind
def an_id_that_is_used_again_far_away():
    ends = (-40, 1120), (80, 640), (200, 900)
    for (start, end), wait, lane in product(ends, [0, 2, 6, 10, 45], [960, 300]):
        path = walk(start, end) + [None] * wait + in_lane(lane, walk(start, end))
        yield Scene(tracks_of({1: path}), (2, 0))
        yield Scene(tracks_of({1: path[::-1]}), (0, 2))
    for every in 3, 6, 10:
        tracks, gate = thinned(tracks_of({1: walk(80, 1000) * 3}), every)
        yield Scene(tracks, (3, 0), gate)
    # The first pig turns back, and its id goes to one that comes from the far end.
    yield Scene(tracks_of({1: walk(80, 250, 80) + [None] * 3 + walk(1000, 80)}), (0, 1))
    # Neither pig crosses.
    yield Scene(tracks_of({1: walk(-40, 200) + [None] * 5 + walk(900, 1120)}), (0, 0))


def passed_over(path, size, speed, board_px, way):
    """A pig's track, less what a board covers that sweeps the picture again and again."""
    tracks = tracks_of({1: path}, size)
    near = way * tracks.frames.position_of_rows() * speed % 900 - 200
    boxes = tracks.xyxy_px.copy()
    above = np.clip(near, boxes[:, 1], boxes[:, 3])
    below = np.clip(near + board_px, boxes[:, 1], boxes[:, 3])
    is_above = above - boxes[:, 1] > boxes[:, 3] - below
    boxes[is_above, 3], boxes[~is_above, 1] = above[is_above], below[~is_above]
    return replace(tracks, xyxy_px=boxes).keeping_rows(boxes[:, 3] - boxes[:, 1] > size[1] / 7)


@kind
def a_board_passes_over_a_pig_that_stands_on_the_line():
    sizes, boards = [(60, 160), (110, 110), (120, 300)], [(2, 300), (6, 220), (15, 90), (8, 400)]
    for size, (speed, board_px), way in product(sizes, boards, [1, -1]):
        standing = [360 + way * size[1] / 20] * 900
        yield from with_and_without_ids(passed_over(standing, size, speed, board_px, way), (0, 0))
    for leaves_to, totals in (1120, (1, 0)), (-40, (0, 0)):
        path = walk(-40, 360) + [360] * 580 + walk(360, leaves_to)
        yield from with_and_without_ids(passed_over(path, (60, 160), 6, 220, -1), totals)


@kind
def a_mount_that_sways_by_a_quarter_of_a_pig():
    paths = {
        1: in_lane(700, walk(-80, 1160, step=6)),
        2: [None] * 40 + in_lane(900, walk(-80, 1160, step=2)),
        3: [None] * 80 + in_lane(1000, walk(-80, 360, step=6) + [360] * 120 + walk(360, 1160)),
    }
    tracks = tracks_of(paths)
    time_s = tracks.frames.time_s[tracks.frames.position_of_rows(), None]
    for hertz, way in product([0.3, 1, 2, 4], [(0, 1), (0.7, 0.7), (1, 0)]):
        shift = 40 * np.sin(2 * np.pi * hertz * time_s) * np.tile(way, 2)
        yield from with_and_without_ids(replace(tracks, xyxy_px=tracks.xyxy_px + shift), (3, 0))


@kind
def a_pig_seen_briefly_on_each_side_of_a_hidden_crossing():
    path = walk(200, 520, step=5)
    before, after = [None] * 90 + path[:12], path[-12:] + [None] * 90
    hidden = [None] * (len(path) - 24)
    for paths in {1: before + hidden + after}, {1: before, 2: [None] * 102 + hidden + after}:
        yield Scene(tracks_of(paths, (60, 100)), (1, 0))


@kind
def a_pig_hidden_for_seconds_as_it_crosses():
    for step, hidden_s, new_id in product([2, 5, 10], [1, 2, 3], [1, 2]):
        path, half = walk(-40, 1120, step=step), min(15 * hidden_s, 280 // step)
        before, after = shown(path, 0, 400 // step - half), shown(path, 400 // step + half)
        paths = {1: before, 2: after} if new_id == 2 else {1: before + after[len(before) :]}
        yield from with_and_without_ids(tracks_of(paths), (1, 0))


@kind
def a_pig_that_creeps_across():
    yield Scene(tracks_of({1: [None] * 90 + walk(260, 460, step=0.2)}), (1, 0))
    for score in 0.05, 0.3, 0.6:
        tracks = scored(tracks_of({1: walk(-40, 700, step=0.5)}), score)
        yield from with_and_without_ids(tracks, (1, 0))


@kind
def pigs_that_stop_and_turn_abruptly():
    generator = np.random.default_rng(0)
    for _ in range(60):
        step, stops = generator.choice([4, 12, 25]), [260, 460] * generator.integers(1, 3)
        path = walk(stops[0], 360, step=step) + [360] * generator.integers(20)
        path += walk(360, *stops[1:], step=step)
        tracks = tracks_of({1: [None] * 60 + path + [None] * 60})
        truth = true_crossings(GATE, tracks)
        yield Scene(tracks, (truth.forward, truth.backward))
    for step in 20, 30, 40:
        yield from with_and_without_ids(
            tracks_of({1: walk(-40, 560, 160, 1120, step=step)}), (2, 1)
        )


@kind
def a_lone_pig_at_up_to_thirty_lengths_a_second():
    for step in 40, 60, 90, 120:
        path = [None] * 60 + walk(-40, 1120, step=step) + [None] * 60
        yield Scene(tracks_of({1: path}, (50, 120)).as_detections(), (1, 0))


@kind
def lone_pigs_at_few_frames_a_second():
    paths = {p: [None] * 40 * p + in_lane(370 + 200 * p, walk(80, 640, step=6)) for p in range(3)}
    for every in 6, 12, 15:
        tracks, gate = thinned(tracks_of(paths), every)
        yield from with_and_without_ids(tracks, (3, 0), gate)


@kind
def pigs_abreast_that_keep_step():
    for apart_px, scores in product([40, 62, 150], [(0.9, 0.9, 0.9), (0.95, 0.75, 0.85)]):
        tracks = tracks_of({pig: in_lane(900 + apart_px * pig, ACROSS) for pig in range(3)})
        yield from with_and_without_ids(scored(tracks, np.take(scores, tracks.track_id)), (3, 0))


def with_images(path, image_of, score):
    """Three pigs, each with a second box at `image_of` its place, and 1.5 pixels of noise."""
    paths = {}
    for pig in range(3):
        places = [(700 + 30 * pig + 15 * np.sin(at / 20), y) for at, y in enumerate(path)]
        paths[pig] = [None] * 70 * pig + places
        paths[10 + pig] = [None] * 70 * pig + [image_of(*place) for place in places]
    tracks = tracks_of(paths)
    noise = np.random.default_rng(0).normal(0, 1.5, tracks.xyxy_px.shape)
    tracks = replace(tracks, xyxy_px=tracks.xyxy_px + noise)
    return scored(tracks, np.where(tracks.track_id < 10, 0.9, score))


IN_SPURTS = [
    y for start in range(-80, 1100, 200) for y in walk(start, start + 200) + [start + 200] * 15
]
IMAGES = {
    "a shadow": lambda x, y: (x + 90, y + 50),
    "a shadow from a lamp": lambda x, y: (1.08 * x + 40, 1.08 * y - 60),
    "a reflection": lambda x, y: (1280 - x, y),
}


@kind
def a_fainter_shadow_or_reflection():
    for image_of in IMAGES.values():
        for path, score in (ACROSS, 0.35), (walk(-40, 1120, step=5), 0.6), (IN_SPURTS, 0.78):
            yield from with_and_without_ids(with_images(path, image_of, score), (3, 0))


@kind
def a_pig_that_comes_in_on_top_of_another():
    for apart_at in 25, 45, 70:
        beside = [(963 + np.clip(3 * (at - apart_at), 0, 70), y) for at, y in enumerate(ACROSS)]
        yield Scene(tracks_of({1: ACROSS, 2: beside}), (2, 0))


@kind
def two_pigs_that_share_a_box_across_the_line():
    left, right = in_lane(925, ACROSS), in_lane(995, ACROSS)
    merged = left[:20] + in_lane(960, ACROSS)[20:60] + left[60:]
    yield Scene(tracks_of({1: merged, 2: shown(right, 0, 20), 3: shown(right, 60)}), (2, 0))


@kind
def a_pig_that_vanishes_short_of_the_line():
    yield Scene(tracks_of({1: shown(ACROSS, 0, 36) + [None] * 300}), (0, 0))


@kind
def a_pig_that_lies_on_the_line_and_is_hidden_for_longer_than_memory_s():
    for hidden_s, (before, after) in product([10, 45], [(357, 363), (363, 357)]):
        lying = [before] * 90 + [None] * 30 * hidden_s + [after] * 90
        yield Scene(
            tracks_of({1: walk(-40, before) + lying + walk(after, 1120)}).as_detections(), (1, 0)
        )


@kind
def a_new_id_in_every_frame():
    tracks = tracks_of({lane: in_lane(100 + 110 * lane, ACROSS) for lane in range(16)})
    yield Scene(replace(tracks, track_id=np.arange(len(tracks))), (16, 0))


@kind
def scores_on_any_scale_and_boxes_of_no_size():
    for score in -1, 0, 0.15, 0.4, 1, 87:
        yield Scene(scored(tracks_of({1: ACROSS}), score), (1, 0))
    yield Scene(tracks_of({1: ACROSS}, size=(0, 0)), (1, 0))


@kind
def a_pig_that_dithers_round_the_end_of_the_line():
    gate = Gate.across((1920, 1080), 30, (600, 360, 1000, 360))
    through_first = in_lane(990, walk(-40, 380)) + in_lane(1010, walk(380, 340, 1120))
    round_first = in_lane(1010, walk(-40, 435, 330)) + in_lane(990, walk(330, 1120))
    for path in through_first, round_first:
        yield Scene(tracks_of({1: path}), (1, 0), gate)


def _swapped():
    down, up = in_lane(930, walk(-400, 1120)), in_lane(990, walk(1120, -400))
    return tracks_of({1: shown(down[:76] + up[76:], 36, 116), 2: up[:76] + down[76:]})


def _with_phantom():
    """A faint box comes from nowhere, drifts over the line and fades."""
    tracks = tracks_of({1: ACROSS, 2: in_lane(400, [None] * 30 + walk(440, 280, step=5))})
    return scored(tracks, np.where(tracks.track_id == 2, 0.3, 0.9))


NEEDING_A_REPAIR = {
    "cut_jumps": Scene(_swapped(), (1, 1)),
    "bridge_gaps": Scene(tracks_of({1: shown(ACROSS, 0, 25), 2: shown(ACROSS, 55)}), (1, 0)),
    "take_over": Scene(tracks_of({1: shown(ACROSS, 0, 45), 2: shown(ACROSS, 36)}), (1, 0)),
    "reject_phantoms": Scene(_with_phantom(), (1, 0)),
    "reject_duplicates": Scene(tracks_of({1: ACROSS, 2: in_lane(964, ACROSS)}), (1, 0)),
}


@kind
def faults_that_each_need_one_repair():
    yield from NEEDING_A_REPAIR.values()


@kind
def a_pig_that_turns_broadside_past_the_line_and_goes_back():
    """Its box is then much shorter, as a covered one is, but also wider."""
    for past_px in 45, 50:
        path = [*walk(-40, 360 + past_px), *[360 + past_px] * 5, *walk(360 + past_px, -40)]
        tracks = tracks_of({0: path} | {pig: in_lane(200 * pig, ACROSS) for pig in (1, 2, 3)})
        centre = (tracks.xyxy_px[:, :2] + tracks.xyxy_px[:, 2:]) / 2
        turned = np.clip((centre[:, 1:] - 360) / 20, 0, 1) * (tracks.track_id[:, None] == 0)
        half = ((1 - turned) * (60, 160) + turned * (78, 36)) / 2
        yield Scene(replace(tracks, xyxy_px=np.hstack((centre - half, centre + half))), (4, 1))
