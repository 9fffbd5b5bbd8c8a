"""What boxes say against their own count."""

from dataclasses import replace

import numpy as np
import pytest
from tiny_tracks import GATE, in_lane, tracks_of, walk

import pigsim
from pigsim.counting.box_feed import SavedFrames
from pigsim.counting.doubt import Doubt
from pigsim.counting.evidence.suspicion import Suspicion
from pigsim.counting.evidence.witness import BoxEvidence
from pigsim.counting.gap import Gap, merged
from pigsim.counting.gate import Gate
from pigsim.counting.io.box_files import write_boxes
from pigsim.counting.tables import Frames

DOWN = walk(80, 1000)


def herd(heights=DOWN, pigs=6, every=25, size=(60, 160)):
    paths = {
        pig + 1: [None] * (every * pig) + [y and (300 + 260 * (pig % 5), y) for y in heights]
        for pig in range(pigs)
    }
    return tracks_of(paths, size)


def scored(tracks, scores):
    return replace(tracks, score=np.resize(np.array(scores, float), len(tracks)))


def judged(boxes, gate=GATE, frames_at_once=4096, doubts=(), *, ends=True):
    """The gaps and warnings, as the counting loop would gather them."""
    live, witness, gaps = pigsim.live_count(gate), BoxEvidence(gate), []

    def settle(crossings, *, is_over):
        if len(crossings):
            witness.on_crossings(crossings)
        for doubt in (*live.counter.take_doubts(), *(doubts if is_over else ())):
            witness.on_doubt(doubt)
        gaps.extend(witness.take_gaps(is_over=is_over))

    for first in range(0, len(boxes.frames), frames_at_once):
        piece = boxes.between(first, first + frames_at_once)
        crossings = live.advance(piece)
        witness.on_frames(SavedFrames(piece), live)
        settle(crossings, is_over=False)
    if ends:
        settle(live.finish(), is_over=True)
    return sorted(merged(gaps)), witness.warnings()


def causes(*arguments, **options):
    gaps, warnings = judged(*arguments, **options)
    return " ".join([*(gap.reason for gap in gaps), *warnings])


def with_twins(twin_x, score):
    """Pigs whose pace varies, each with a second box that keeps in step."""
    heights = np.cumsum(9 + 5 * np.sin(np.arange(105) / 8)) + 80
    paths = {}
    for pig in range(3):
        paths[2 * pig + 1] = [None] * (70 * pig) + [(800, y) for y in heights]
        paths[2 * pig + 2] = [None] * (70 * pig) + [(twin_x, y) for y in heights]
    return scored(tracks_of(paths), (0.9, score))


def with_ragged_shadows():
    """A shadow's box comes and goes, under a new id each time, and is often cut short."""
    tracks = with_twins(900, 0.6)
    frame, is_shadow = tracks.frames.position_of_rows(), tracks.score < 0.9
    cut_px = np.outer(70 * (is_shadow & (frame % 30 < 4)), (0, 0, 0, -1))
    ids = tracks.track_id + 10 * is_shadow * (frame // 30)
    ragged = replace(tracks, xyxy_px=tracks.xyxy_px + cut_px, track_id=ids)
    return ragged.keeping_rows(~is_shadow | (frame % 30 < 22))


def then_idle(tracks, seconds):
    sizes = [*tracks.frames.sizes, *[0] * (30 * seconds)]
    return replace(tracks, frames=Frames.steady(30, sizes))


def swaying(tracks):
    time_s = tracks.frames.time_s[tracks.frames.position_of_rows()]
    return replace(tracks, xyxy_px=tracks.xyxy_px + np.outer(45 * np.sin(6 * time_s), (0, 1, 0, 1)))


def emptied(tracks, first, last):
    frame = tracks.frames.position_of_rows()
    return tracks.keeping_rows((frame < first) | (frame > last))


def with_stray(heights):
    """A herd, and one more pig in a lane of its own."""
    paths = {
        pig: [None] * (25 * pig) + [(300 + 260 * (pig % 4), y) for y in DOWN] for pig in range(9)
    }
    return tracks_of(paths | {9: [None] * 130 + [y and (1600, y) for y in heights]})


def fainter_stray(tracks):
    return scored(tracks, np.where(tracks.track_id == 9, 0.7, 0.9))


STANDING = tracks_of({pig: [(300 * pig, 700)] * 200 for pig in range(1, 6)})
FLICKERING = [y if number % 24 < 12 else None for number, y in enumerate(DOWN)]
FAULTY = {
    "weak pigs": (scored(herd(every=100), (0.3, 0.4)), "sees the pigs poorly"),
    "weak boxes that stand": (scored(STANDING, (0.2, 0.3, 0.45)), "sees the pigs poorly"),
    "hidden at the line": (herd([None if 150 < y < 600 else y for y in DOWN]), "vanish"),
    "short of the line": (herd(walk(900, 500), pigs=2, every=90), "vanish"),
    "one pig lost for good before the line": (with_stray(walk(80, 300)), "vanish"),
    "a fainter pig lost before the line": (
        fainter_stray(with_stray(walk(80, 300))),
        "vanish",
    ),
    "one pig first seen past the line": (with_stray(walk(450, 1000)), "vanish"),
    "weak pigs seen only past the line": (scored(herd(walk(500, 900)), (0.4,)), "vanish"),
    "a lone pig in four seconds with no boxes": (
        herd([None if 180 < y < 540 else y for y in walk(30, 1000, step=3)], pigs=1),
        "every box is missing",
    ),
    "lost half the time": (herd(FLICKERING, pigs=10), "keeps losing"),
    "no boxes for two seconds": (emptied(herd(pigs=12), 100, 160), "every box is missing"),
    "no boxes from the middle of one pig's way to the middle of the next's": (
        emptied(herd(pigs=6, every=100), 350, 415),
        "every box is missing",
    ),
    "no boxes while pigs walk along the picture's side": (
        emptied(
            tracks_of({1: in_lane(35, DOWN), 2: in_lane(1885, DOWN), 3: [None] * 200}), 50, 200
        ),
        "every box is missing",
    ),
    "three abreast, lost well before they leave": (
        then_idle(herd(walk(80, 750), pigs=3, every=0), 3),
        "every box is missing",
    ),
    "too small": (herd(walk(300, 420, step=2), size=(5, 12)), "too small"),
    "shadows": (with_twins(900, 0.6), "shadows or reflections"),
    "reflections": (with_twins(1500, 0.88), "shadows or reflections"),
    "reflections at the picture's side": (with_twins(1895, 0.8), "shadows or reflections"),
    "ragged shadows": (with_ragged_shadows(), "shadows or reflections"),
    "sway": (swaying(herd(pigs=14, every=15)), "sway"),
}


@pytest.mark.parametrize("name", FAULTY)
@pytest.mark.parametrize("has_ids", [True, False])
def test_a_fault_is_named(name, has_ids):
    tracks, cause = FAULTY[name]
    assert cause in causes(tracks if has_ids else tracks.as_detections())


@pytest.mark.parametrize("name", FAULTY)
def test_any_split_gives_the_same_gaps(name):
    tracks, _ = FAULTY[name]
    assert judged(tracks, frames_at_once=1) == judged(tracks, frames_at_once=37) == judged(tracks)


def test_a_short_fault_is_a_short_gap_in_a_long_recording():
    gaps, _ = judged(emptied(herd(pigs=80), 1000, 1050))
    assert any(gap.start_s < 34 < gap.end_s for gap in gaps)
    assert all(gap.start_s > 29 and gap.end_s < 39 for gap in gaps)


SOUND = {
    "a herd": herd(),
    "three abreast": herd(pigs=3, every=0),
    "a queue at one pace, with varied scores": scored(herd(every=3), (0.9, 0.86, 0.93, 0.88)),
    "three abreast, hidden by a handler as they leave": then_idle(
        herd(walk(80, 920), pigs=3, every=0), 3
    ),
    "pigs that turn back": herd(walk(80, 240, 80)),
    "pigs that cross and return": herd(walk(80, 700, 80), every=60),
    "pigs that use doors": herd(walk(170, 800), every=150),
    "pigs that use doors, after one that went further": tracks_of(
        {pig: [None] * (150 * pig) + walk(*((170, 700) if pig else (20, 1000))) for pig in range(6)}
    ),
    "one pig hidden at the line": herd([None if 200 < y < 600 else y for y in DOWN], pigs=1),
    "one of a herd hidden at the line": with_stray([None if 200 < y < 520 else y for y in DOWN]),
    "pigs that stand": STANDING,
    "a drain that looks like a pig": scored(tracks_of({1: [700] * 600}), (0.3,)),
    "a clip cut at both ends": herd(pigs=12).between(100, 200),
    "no scores": scored(herd(), (-1,)),
    "a margin for a score": scored(herd(), [1.2, *[0.45] * 40]),
    "centres with no size": herd(size=(0, 0)),
}


@pytest.mark.parametrize("name", SOUND)
def test_sound_tracks_are_certain(name):
    assert causes(SOUND[name]) == ""


def test_shadows_that_fall_only_beyond_the_line_are_no_fault():
    tracks = with_twins(900, 0.6)
    is_hidden = (tracks.score < 0.9) & (tracks.xyxy_px[:, 1] < 330)
    assert "shadows" not in causes(tracks.keeping_rows(~is_hidden))


def test_centres_with_no_size_and_no_ids_are_refused(tmp_path):
    write_boxes(tmp_path / "boxes.txt", herd(size=(0, 0)).as_detections())
    with pytest.raises(pigsim.InputError, match="no area"):
        pigsim.count(tmp_path / "boxes.txt", GATE.line_px, frame_size_px=(1920, 1080), fps=30)


def test_pigs_too_quick_for_the_tracker_are_named():
    leaping = herd(walk(80, 1000, step=280), pigs=4, every=60)
    assert "too far between frames" in causes(leaping.as_detections())


@pytest.mark.parametrize("seed", range(3))
def test_a_simulated_detector_is_certain(seed):
    clip = pigsim.simulate("paper/2", seed)
    assert causes(clip.observed, clip.gate) == ""


@pytest.mark.parametrize("pigs", [1, 6])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ((0, 360, 200, 360), "beyond the end"),
        ((1000, 0, 1000, 1080), "Give --line 0,540,1920,540"),
        ((250, 0, 420, 1080), "along the line"),
    ],
)
def test_a_line_that_the_pigs_miss_is_never_certain(line, cause, pigs):
    assert cause in causes(herd(pigs=pigs), Gate.across((1920, 1080), 30, line))


def test_a_line_with_no_room_for_these_pigs_is_named():
    assert "too near the edge" in causes(herd(), Gate.across((1920, 1080), 30, (0, 50, 1920, 50)))


@pytest.mark.parametrize(
    ("tracks", "line", "cause"),
    [
        (herd(pigs=1), (0, 360, 200, 360), "beyond the end"),
        (herd(pigs=1), (1000, 0, 1000, 1080), "along the line"),
        (herd(pigs=1), (0, 50, 1920, 50), "too near the edge"),
        (herd(walk(900, 500), pigs=1), GATE.line_px, "vanish"),
        (scored(herd(pigs=1), (0.3,)), GATE.line_px, "sees the pigs poorly"),
    ],
)
def test_a_batch_of_one_pig_is_judged_before_its_end_is_settled(tracks, line, cause):
    gate = Gate.across((1920, 1080), 30, line)
    gaps, _ = judged(then_idle(tracks, 9), gate, frames_at_once=1, ends=False)
    (gap,) = (gap for gap in gaps if cause in gap.reason)
    assert gap[:2] == pytest.approx((0, tracks.frames.time_s[-1]), abs=0.2)


ONE_ACROSS_TWO_ALONG = tracks_of(
    {1: [(300, y) for y in DOWN]}
    | {pig: [None] * 200 + [(x, 300 * pig) for x in walk(40, 1880, step=15)] for pig in (2, 3)}
)


@pytest.mark.parametrize(
    "tracks",
    [ONE_ACROSS_TWO_ALONG, scored(STANDING.between(0, 100), (0.3,))],
    ids=["along", "weak"],
)
def test_a_camera_that_runs_on_gets_the_verdict_of_one_that_stops(tracks):
    running, _ = judged(then_idle(tracks, 9), frames_at_once=1, ends=False)
    assert running
    # Its last pig is seen to vanish, which may make a gap end later.
    assert [gap[::2] for gap in running] == [gap[::2] for gap in judged(tracks)[0]]


@pytest.mark.parametrize(
    ("doubts", "is_flagged"),
    [
        ([Doubt(start_s, start_s + 1, "a guess") for start_s in range(0, 18, 3)], True),
        ([Doubt(start_s, start_s + 1, "a guess", 0.1) for start_s in range(0, 18, 3)], True),
        ([Doubt(start_s, start_s + 1, "a guess", 0.01) for start_s in range(0, 18, 3)], False),
        ([Doubt(9 + tenth / 10, 10 + tenth / 10, "one run", 0.05) for tenth in range(6)], False),
        ([Doubt(9, 10, "a likely miscount", 0.7)], True),
        ([Doubt(0, 18, "a long guess", 0.05)], True),
        ([Doubt(9, 10, "one guess", 0.5)], False),
    ],
)
def test_doubts_make_a_count_uncertain_by_their_severity_and_length(doubts, is_flagged):
    assert ("in doubt" in causes(herd(pigs=20), doubts=doubts)) == is_flagged


@pytest.mark.parametrize(("way", "line"), [(1, "960,1080,960,0"), (-1, "960,0,960,1080")])
def test_with_no_line_sideways_pigs_are_refused_with_the_line_to_give(cli, tmp_path, way, line):
    lanes = {pig: [(x, 200 * pig) for x in walk(80, 1840)[::way]] for pig in (1, 3)}
    write_boxes(tmp_path / "boxes.txt", tracks_of(lanes, (160, 60)))
    words = "count", tmp_path / "boxes.txt", "--size", "1920x1080", "--fps", "30"
    refused = cli(*words)
    assert refused.status == 2
    assert f"--line {line}" in refused.err
    result = pigsim.count(
        words[1], tuple(map(int, line.split(","))), frame_size_px=(1920, 1080), fps=30
    )
    assert (result.forward, result.backward, result.uncertain) == (2, 0, False)


def test_suspicion_spans_the_trouble_and_forgets_rare_signs():
    suspicion = Suspicion("trouble", limit=3)
    for second in range(100):
        suspicion.weigh(second % 10 == 0 or 53 <= second < 58, second, second + 1)
    assert suspicion.take_gaps() == [Gap(53, 61, "trouble")]


def test_signs_of_several_causes_add_up_and_the_chief_ones_are_named():
    suspicion = Suspicion("trouble", limit=3)
    for second, (amount, reason) in enumerate([(1.5, "mud"), (0.3, "a fly"), (1.2, "fog")]):
        assert suspicion.take_gaps() == []
        suspicion.blame(amount, second, second + 1, reason)
    assert suspicion.take_gaps() == [Gap(0, 3, "mud"), Gap(0, 3, "fog")]


def test_suspicion_fades_while_nothing_happens():
    suspicion = Suspicion("trouble", limit=3, fading_per_s=0.01)
    for start_s in (0, 500, 1000, 1010):
        suspicion.blame(2.0, start_s, start_s + 1)
    assert suspicion.take_gaps() == [Gap(1000, 1011, "trouble")]
