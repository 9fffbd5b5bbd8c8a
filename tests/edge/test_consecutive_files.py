"""A recorder's consecutive files give the result of the unsplit recording."""

import json
from itertools import pairwise

import cv2
import numpy as np
import pytest
from square_videos import LINE, TOTALS, scene, steady_times, write_video

import pigsim
from pigsim.counting.errors import InputError
from pigsim.edge.sources.video_file import read_frames

LINE_PX = tuple(map(float, LINE.split(",")))


def cut_at(folder, cuts, name="rec{}.mp4", fps=30, lost=0):
    """Files that begin at these frames. `lost` frames are missing before each cut."""
    times_s = steady_times(fps)
    edges = pairwise([0, *cuts, len(times_s) + lost])
    return [
        write_video(folder / name.format(number), times_s[first : last - lost], rate=fps)
        for number, (first, last) in enumerate(edges, 1)
    ]


@pytest.mark.parametrize(
    ("cuts", "name", "fps"),
    [
        ((30, 48, 60, 93), "rec{}.mp4", 30),  # each with a centre on the line
        (range(7, 120, 7), "rec{}.mp4", 30),  # a shell lists rec10 before rec2
        ((29, 30, 31), "{:03}.ts", 30),
        ((6, 10), "cam-{}.mkv", 6),
    ],
)
def test_files_that_are_cut_anywhere_count_as_the_whole(settings, tmp_path, cuts, name, fps):
    (whole,) = cut_at(tmp_path, (), "whole.mp4", fps)
    expected = pigsim.count(whole, LINE_PX, video=settings)
    files = cut_at(tmp_path, cuts, name, fps)
    result = pigsim.count_several(sorted(files), LINE_PX, video=settings)
    assert (result.forward, result.backward, result.uncertain) == (*TOTALS, False)
    counts = {count.source: count for count in result.counts}
    times_s = [
        first / fps + time_s
        for first, file in zip([0, *cuts], files, strict=True)
        for time_s in counts[str(file)].events.time_s
    ]
    assert sorted(times_s) == pytest.approx(sorted(expected.events.time_s), abs=0.03)
    assert sum(count.frames for count in result.counts) == expected.frames


def test_files_need_no_numbers_to_follow_on(settings, tmp_path):
    first, second = cut_at(tmp_path, [30])
    files = first.rename(tmp_path / "start.mp4"), second.rename(tmp_path / "end.mp4")
    result = pigsim.count_several(files, LINE_PX, video=settings)
    assert (result.forward, result.backward, result.uncertain) == (*TOTALS, False)
    assert result.counts[1].follows == str(files[0])


@pytest.mark.parametrize("lost", [12, -12])
def test_footage_that_is_missing_or_repeated_between_files_is_a_gap(settings, tmp_path, lost):
    result = pigsim.count_several(cut_at(tmp_path, [54], lost=lost), LINE_PX, video=settings)
    assert result.uncertain
    assert any("missing or repeated between" in gap.reason for gap in result.counts[1].gaps)


@pytest.mark.parametrize(
    "names",
    [
        ["rec8", "rec9", "rec10", "rec11"],
        ["20270102-105957", "20270102-110000", "20270102-110003", "20270102-110006"],
    ],
)
def test_a_file_that_is_missing_in_an_idle_spell_is_a_gap(settings, tmp_path, names):
    files = [
        write_video(tmp_path / f"{name}.mp4", steady_times(8, 3), rate=8, walkers=[(x, 1.5, 1)])
        for name, x in zip(names, (60, 120, 180, 240), strict=True)
    ]

    def missing(given):
        counts = pigsim.count_several(given, LINE_PX, video=settings).counts
        return [[gap.reason for gap in each.gaps if "missing" in gap.reason] for each in counts]

    assert not any(missing(files))
    assert missing([files[0], *files[2:]]) == [[], [f"a file is missing after {files[0]}"], []]


def test_folders_of_frames_and_of_videos_follow_on(settings, tmp_path):
    for number, time_s in enumerate(steady_times(10)):
        (folder := tmp_path / f"part{number // 10}").mkdir(exist_ok=True)
        cv2.imwrite(str(folder / f"{number}.png"), scene(time_s))
    folders = sorted(tmp_path.iterdir())
    result = pigsim.count_several(folders, LINE_PX, video=settings, fps=10)
    assert (result.forward, result.backward, result.uncertain) == (*TOTALS, False)
    with pytest.raises(InputError, match="Name the folder"):
        pigsim.count_several(list(folders[0].iterdir()), LINE_PX, video=settings, fps=10)
    videos = cut_at(tmp_path, [10, 20], "part{}/video.mp4", fps=10)
    result = pigsim.count_several(videos, LINE_PX, video=settings)
    assert (result.forward, result.backward, result.uncertain) == (*TOTALS, False)


def test_unrelated_videos_are_counted_apart(settings, tmp_path):
    files = [
        write_video(tmp_path / "north.mp4", steady_times()[:40]),
        write_video(tmp_path / "south.mp4", steady_times()[70:]),
    ]
    result = pigsim.count_several(files, LINE_PX, video=settings)
    assert [(count.follows, count.forward) for count in result.counts] == [(None, 1), (None, 1)]
    assert not result.uncertain


def test_each_file_keeps_its_own_outputs_which_join_again(cli, count, tmp_path, captions):
    files = cut_at(tmp_path, [30, 60])
    seen, boxes, lines = tmp_path / "seen", tmp_path / "boxes", tmp_path / "events.jsonl"
    _, result, _ = count(*files, "--annotate", seen, "--save-detections", boxes, "--jsonl", lines)
    assert [len(list(read_frames(seen / file.name))) for file in files] == [60, 60, 90]
    own = ["forward {forward}   backward {backward}".format_map(each) for each in result["sources"]]
    assert [caption.partition("   net")[0] for caption in captions[-3:]] == own
    announced = [json.loads(line) for line in lines.read_text().splitlines()]
    crossings = [event for event in announced if event["type"] == "crossing"]
    assert len(crossings) == sum(TOTALS)
    assert sorted((each["source"], round(each["time_s"], 3)) for each in crossings) == sorted(
        (each["source"], round(each["time_s"], 3)) for each in result["events"]
    )
    again = cli("count", *sorted(boxes.iterdir()))
    assert "are one recording" in again.out
    assert again.out.endswith("In all: forward 3, backward 1, net 2\n")


def test_a_file_that_cannot_be_read_ends_the_recording_and_not_the_run(settings, tmp_path):
    files = cut_at(tmp_path, [40, 70])
    files[1].write_bytes(b"\0" * 100)
    result = pigsim.count_several(files, LINE_PX, video=settings)
    assert list(result.failures) == [str(files[1])]
    assert (result.forward, result.uncertain) == (2, True)


def split_log(folder, cuts, *, restarts, has_ids, lost=()):
    """Six pigs that walk down over y=360, twenty frames apart."""
    rows = [
        (20 * pig + step, pig if has_ids else -1, 200 + 150 * pig, 8 * step)
        for pig in range(6)
        for step in range(70)
    ]
    paths = []
    for first, last in pairwise([0, *cuts, 1_000]):
        own = sorted(row for row in rows if first <= row[0] < last and row[0] not in lost)
        text = (f"{f + 1 - first * restarts},{i},{x},{y},60,160,0.9\n" for f, i, x, y in own)
        paths.append(folder / f"log-{first:04}.txt")
        paths[-1].write_text("".join(text))
    return paths


def count_logs(paths):
    return pigsim.count_several(paths, (0, 360, 1280, 360), frame_size_px=(1280, 720), fps=30)


@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize("restarts", [False, True])
def test_a_log_that_is_cut_anywhere_counts_as_the_whole(tmp_path, restarts, has_ids):
    cuts = np.arange(35, 160, 20).tolist()  # each with a centre on the line
    result = count_logs(split_log(tmp_path, cuts, restarts=restarts, has_ids=has_ids))
    assert (result.forward, result.backward, result.uncertain) == (6, 0, False)
    assert sum(count.frames for count in result.counts) == 170


@pytest.mark.parametrize("first_frame", [0, 1])
@pytest.mark.parametrize("cuts", [[50, 101, 171, 241], [50, 52, 170]])
def test_a_log_that_is_cut_at_any_row_counts_as_the_whole(tmp_path, cuts, first_frame):
    (log,) = split_log(tmp_path, [], restarts=False, has_ids=True)
    rows = [row.split(",", 1) for row in log.read_text().splitlines(keepends=True)]
    lines = [f"{int(frame) - 1 + first_frame},{rest}" for frame, rest in rows]
    paths = [tmp_path / f"part{number}.txt" for number in range(len(cuts) + 1)]
    for path, (first, last) in zip(paths, pairwise([0, *cuts, None]), strict=True):
        path.write_text("".join(lines[first:last]))
    result = count_logs(paths)
    assert (result.forward, result.backward, result.uncertain) == (6, 0, False)
    assert all(count.follows for count in result.counts[1:])


def test_every_file_of_a_recording_that_needs_a_line_is_refused(tmp_path):
    paths = split_log(tmp_path, [60, 160], restarts=False, has_ids=True)
    for path in paths:
        np.savetxt(path, np.loadtxt(path, delimiter=",")[:, [0, 1, 3, 2, 5, 4, 6]], "%g", ",")
    result = pigsim.count_several(paths, frame_size_px=(720, 1280), fps=30)
    assert list(result.failures) == list(map(str, paths))
    assert len(set(result.failures.values())) == 1


def test_rows_that_are_missing_between_logs_are_a_gap(tmp_path):
    paths = split_log(tmp_path, [90], restarts=False, has_ids=False, lost=range(65, 115))
    assert count_logs(paths).uncertain


@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize(("start", "stop"), [(65, 115), (30, 40), (70, 80), (25, 150), (1, 95)])
def test_footage_lost_where_the_numbers_start_again_is_a_gap(tmp_path, has_ids, start, stop):
    paths = split_log(tmp_path, [stop], restarts=True, has_ids=has_ids, lost=range(start, stop))
    (gap,) = (gap for count in count_logs(paths).counts for gap in count.gaps)
    assert f"missing or repeated between {paths[0]} and {paths[1]}" in gap.reason


def test_unrelated_logs_are_counted_apart(tmp_path):
    (log,) = split_log(tmp_path, [], restarts=False, has_ids=True)
    (copy := tmp_path / "log-0001.txt").write_text(log.read_text())
    result = count_logs([log, copy])
    assert [(count.follows, count.forward) for count in result.counts] == [(None, 6), (None, 6)]
