"""Timestamps that stray or step, and frames that really are missing."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from square_videos import TOTALS, WALKERS, scene, steady_times, write_video

import pigsim
from pigsim.edge.sources import timeline
from pigsim.edge.sources.timeline import Timeline

FPS = 20
TIMES_S = steady_times(FPS)
HOUR_S = 3600


def moving(time_s):
    return scene(time_s)


def idle(time_s):
    """A noisy floor under a camera's clock."""
    image = np.random.default_rng(round(time_s * FPS)).integers(80, 90, (180, 320, 3), np.uint8)
    return cv2.putText(image, f"{int(time_s):02d}", (9, 20), 0, 0.2, (255, 255, 255))


def placed(stamps_s, times_s=TIMES_S, draw=moving, waited_s=None):
    """The times and gaps of frames that were taken at `times_s` and carry `stamps_s`."""
    frames = [av.VideoFrame.from_ndarray(draw(time_s), "bgr24") for time_s in times_s]
    for frame, stamp_s in zip(frames, stamps_s, strict=True):
        frame.pts, frame.time_base = round((9 * HOUR_S + stamp_s) * 1000), Fraction(1, 1000)
    line = Timeline(FPS, lambda: waited_s)
    found = [(line.now_s, gap) for _, gap in line.place(frames)]
    return [time_s for time_s, _ in found], [gap for _, gap in found if gap]


def shifted(rows, by_s, times_s=TIMES_S):
    stamps_s = times_s.copy()
    stamps_s[rows] += by_s
    return stamps_s


CLEAN = (pytest.approx(TIMES_S, abs=0.002), [])


@pytest.mark.parametrize("draw", [moving, idle])
@pytest.mark.parametrize("by_s", [5 * HOUR_S + 7, -3 * HOUR_S - 7])
@pytest.mark.parametrize("rows", [[30], [0], [1], [-1], [-2, -1], range(30, 37), [20, 22, 25, 60]])
def test_stray_timestamps_change_no_time(rows, by_s, draw):
    assert placed(shifted(list(rows), by_s), draw=draw) == CLEAN


@pytest.mark.parametrize("by_s", [1, 2, -0.5, -1, -2, 47, HOUR_S, -HOUR_S, -7 * HOUR_S - 60])
def test_a_clock_that_steps_while_pigs_move_changes_no_time(by_s):
    assert placed(shifted(slice(50, None), by_s, shifted(slice(25, None), by_s))) == CLEAN


def test_a_step_shows_in_video_that_repeats_each_picture():
    def thrice(time_s):
        return scene(round(time_s * FPS) // 3 * 3 / FPS)

    for row in (30, 31, 32):
        assert placed(shifted(slice(row, None), HOUR_S), draw=thrice) == CLEAN


@pytest.mark.parametrize("by_s", [1, 2, -1.5, -HOUR_S])
def test_a_usual_step_in_an_idle_corridor_changes_no_time(by_s):
    assert placed(shifted(slice(40, None), by_s), draw=idle) == CLEAN


@pytest.mark.parametrize("by_s", [4, HOUR_S, -500])
def test_a_break_in_an_idle_corridor_that_could_hide_a_pig_is_a_gap(by_s):
    assert len(placed(shifted(slice(40, None), by_s), draw=idle)[1]) == 1


def test_the_wait_for_a_camera_tells_a_step_from_a_loss():
    assert placed(shifted(slice(40, None), HOUR_S), draw=idle, waited_s=0.1) == CLEAN
    assert len(placed(shifted(slice(40, None), 1), draw=idle, waited_s=1.0)[1]) == 1


@pytest.mark.parametrize("lost", [4, 20, 35])
@pytest.mark.parametrize("first", [2, 15, 30])
def test_lost_frames_are_a_gap_of_their_true_length(first, lost):
    kept_s = np.delete(TIMES_S, slice(first, first + lost))
    times_s, (gap,) = placed(kept_s, kept_s)
    assert times_s == pytest.approx(kept_s, abs=0.002)
    assert gap[:2] == pytest.approx(kept_s[first - 1 : first + 1], abs=0.002)


def test_a_stray_timestamp_after_lost_frames_does_not_lengthen_the_gap():
    kept_s = np.delete(TIMES_S, slice(20, 45))
    times_s, (gap,) = placed(shifted([20], HOUR_S, kept_s), kept_s)
    assert times_s[21:] == pytest.approx(kept_s[21:], abs=0.002)
    assert gap.end_s - gap.start_s == pytest.approx(1.3, abs=0.1)


def test_a_recorder_that_waits_for_movement_keeps_its_times():
    """It stops on an empty corridor, and starts as the first pig shows."""
    taken_s = np.concatenate([TIMES_S[:20], 600 + TIMES_S])
    times_s, gaps = placed(taken_s, taken_s, lambda t: scene(t, walkers=[(160, 601.1, 1)]))
    assert (times_s, len(gaps)) == (pytest.approx(taken_s, abs=0.002), 1)


def test_a_camera_that_slows_to_a_frame_a_second_keeps_its_times():
    taken_s = np.concatenate([TIMES_S[:20], np.arange(2, 20)])
    assert placed(taken_s, taken_s, idle)[0] == pytest.approx(taken_s, abs=0.002)


def test_ordinary_frames_are_neither_looked_at_nor_read_ahead(monkeypatch):
    monkeypatch.delattr(timeline, "continuity")
    read = []

    def frames():
        for number in range(20):
            read.append(frame := av.VideoFrame(16, 16))
            frame.pts, frame.time_base = number, Fraction(1, FPS)
            yield frame

    assert [frame is read[-1] for frame, _ in Timeline(FPS).place(frames())] == [True] * 20


def restamped(path, stamps_s):
    """The clean video's packets under other timestamps, which an encoder would refuse."""
    with av.open(write_video(path.with_name("clean.mp4"), rate=FPS)) as clean:
        packets = [packet for packet in clean.demux() if packet.size]
        with av.open(path, "w") as file:
            stream = file.add_stream_from_template(clean.streams.video[0])
            decoded_s = np.minimum.accumulate((stamps_s - TIMES_S)[::-1])[::-1] + TIMES_S
            for packet, *both_s in zip(packets, stamps_s, decoded_s, strict=True):
                packet.pts, packet.dts = (round(each / packet.time_base) for each in both_s)
                packet.stream = stream
                file.mux(packet)
    return path


@pytest.mark.parametrize(
    ("suffix", "rows", "by_s"),
    [
        *((suffix, [0], HOUR_S) for suffix in ("mkv", "ts")),
        *((suffix, [19, 41, -1], HOUR_S) for suffix in ("mkv", "ts", "mp4")),
        ("mp4", slice(21, None), 1.5),
        ("ts", slice(33), 2),
    ],
)
def test_a_file_with_a_bad_clock_gives_the_clean_result(count, tmp_path, suffix, rows, by_s):
    status, result, _ = count(restamped(tmp_path / f"v.{suffix}", shifted(rows, by_s)))
    assert (status, result["forward"], result["backward"], result["gaps"]) == (0, *TOTALS, [])
    assert (result["uncertain"], result["frames"]) == (False, len(TIMES_S))
    times_s = sorted(event["time_s"] for event in result["events"])
    assert times_s == pytest.approx([at_s for _, at_s, _ in WALKERS], abs=0.3)


@pytest.mark.parametrize(
    ("shown_at", "is_stored_so"),
    [
        pytest.param(lambda k: k + HOUR_S * FPS * (k == 0), False, id="the first is an hour ahead"),
        pytest.param(lambda k: k + 30 * (k < 14), False, id="an early step back"),
        pytest.param(lambda k: min(k, max(k - 30, 33 + k / 1000)), True, id="a step back, held"),
        pytest.param(lambda k: max(k, 40 + k / 1000) if k > 25 else k, True, id="a late burst"),
        pytest.param(lambda k: max(k, 6 + k / 1000) - 6, True, id="a burst at the start"),
    ],
)
def test_an_mp4_with_wrong_stamps_counts_as_the_clean_one(
    settings, tmp_path, shown_at, is_stored_so
):
    clean, stamped = write_video(tmp_path / "clean.mp4", rate=FPS), tmp_path / "stamped.mp4"
    with av.open(str(clean)) as source, av.open(str(stamped), "w") as copy:
        stream = copy.add_stream_from_template(source.streams.video[0])
        for k, packet in enumerate(packet for packet in source.demux() if packet.size):
            packet.pts = round(shown_at(k) / FPS / packet.time_base)
            packet.dts, packet.stream = packet.pts if is_stored_so else packet.dts, stream
            copy.mux(packet)
    result = pigsim.count(stamped, (0, 96, 320, 96), video=settings)
    assert (result.frames, result.uncertain) == (len(TIMES_S), False)
    assert result.events.time_s == pytest.approx([at_s for _, at_s, _ in WALKERS], abs=0.1)
