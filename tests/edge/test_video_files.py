"""Files as cameras, phones and accidents leave them."""

import os
import re
import threading
from fractions import Fraction

import av
import numpy as np
import pytest
from square_videos import TOTALS, WALKERS, scene, steady_times, write_video

from pigsim.counting.errors import InputError
from pigsim.edge.outputs.video_writer import video_writer
from pigsim.edge.sources.video_file import read_frames


def totals(result):
    return result["forward"], result["backward"]


def test_each_crossing_is_counted_at_its_time(count, video):
    status, result, _ = count(video)
    assert (status, result["complete"], result["uncertain"]) == (0, True, False)
    events = sorted(result["events"], key=lambda event: event["time_s"])
    assert [event["direction"] == "forward" for event in events] == [
        way > 0 for _, _, way in WALKERS
    ]
    times_s = [event["time_s"] for event in events]
    assert times_s == pytest.approx([at_s for _, at_s, _ in WALKERS], abs=0.3)


VARYING = np.cumsum(np.random.default_rng(1).choice([1 / 30, 1 / 20, 1 / 12], 75))
B_FRAMES = {"codec_options": {"x264-params": "bframes=3:b-adapt=0"}}
QUIET_X265 = {"x265-params": "log-level=none"}
FRAGMENTED = {"movflags": "frag_keyframe+empty_moov"}
MOTION_JPEG = {"codec": "mjpeg", "tags": {"pix_fmt": "yuvj420p"}}
FORMS = {
    "turned-90.mp4": {"rotation": 90},
    "turned-180.mp4": {"rotation": 180},
    "turned-270.mp4": {"rotation": -90},
    "milliseconds.mkv": {},
    "varying-rate.mkv": {"times_s": VARYING},
    "absurd-header.mkv": {"times_s": steady_times(), "rate": 180_000},
    "ten-a-second.mp4": {"times_s": steady_times(10)},
    "no-timestamps.h264": {},
    "late-start.ts": {"container_options": {"output_ts_offset": "500"}},
    "late-start.mkv": {"container_options": {"output_ts_offset": "500"}},
    "old.avi": {"codec": "mpeg4"},
    "b-frames.avi": B_FRAMES,
    "b-frames.asf": B_FRAMES,
    "clock-wraps.ts": {"container_options": {"output_ts_offset": str(2**33 / 90_000 - 3.4)}},
    "late-start.flv": {"container_options": {"output_ts_offset": "500"}},
    "fragments.mp4": {"container_options": FRAGMENTED},
    "indexed.mp4": {"container_options": {"movflags": "dash+global_sidx+skip_trailer"}},
    "hevc.dav": {"codec": "libx265", "format": "hevc", "codec_options": QUIET_X265},
    "ten-bit.mov": {
        "codec": "libx265",
        "tags": {"pix_fmt": "yuv420p10le"},
        "codec_options": QUIET_X265,
    },
    "program-stream.mp4": {"format": "vob"},
    "motion-jpeg.avi": MOTION_JPEG,
    "infrared.mkv": {"tags": {"pix_fmt": "gray"}},
    "interlaced.ts": {"codec_options": {"flags": "+ildct+ilme"}},
    "wrong-colour-tag.mp4": {"tags": {"colorspace": 8}},
    "späť: a b.mov": {},
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_file_gives_the_clean_count(count, tmp_path, name):
    status, result, _ = count(write_video(tmp_path / name, **FORMS[name]))
    assert (status, totals(result), result["frame_size_px"]) == (0, TOTALS, [320, 192])
    assert not result["uncertain"]
    assert result["frames"] == len(FORMS[name].get("times_s", steady_times()))


def test_a_tag_that_is_not_utf8_is_passed_over(tmp_path):
    path = write_video(tmp_path / "v.mp4")
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe4vf"))
    assert len(list(read_frames(path))) == 120


@pytest.mark.parametrize(
    ("name", "form", "options"),
    [
        ("a.h264", {"codec_options": {"x264-params": "force-cfr=1"}}, ()),
        ("a.mjpeg", MOTION_JPEG, ("--fps", 15)),
    ],
)
def test_a_raw_stream_runs_at_its_stated_or_given_rate(count, tmp_path, name, form, options):
    _, result, _ = count(write_video(tmp_path / name, rate=15, **form), *options)
    assert (totals(result), result["fps"]) == (TOTALS, 15)
    assert result["counted_until_s"] == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize(
    ("form", "options", "shown"),
    [
        ({"size": (160, 192), "tags": {"sample_aspect_ratio": Fraction(2)}}, (), (320, 192)),
        ({"size": (160, 192)}, ("--aspect", "5:3"), (320, 192)),
        ({"size": (640, 720)}, (), (1280, 720)),  # a recorder's "720N", which has no tag
    ],
)
def test_squashed_video_is_stretched_and_its_line_is_in_stored_pixels(
    count, tmp_path, form, options, shown
):
    path, (width, height) = write_video(tmp_path / "v.mp4", **form), form["size"]
    line = f"0,{height / 2},{width},{height / 2}"
    _, result, _ = count(path, "--line", line, "--annotate", tmp_path / "seen.mp4", *options)
    assert (totals(result), result["input_size_px"]) == (TOTALS, [320, 192])
    assert result["frame_size_px"] == [width, height]
    assert next(read_frames(tmp_path / "seen.mp4")).size_px == shown
    status, _, errors = count(path, "--line", f"0,96,{shown[0]},96", *options)
    assert (status, "stored pixels" in errors) == (2, True)


def test_our_own_video_is_never_taken_for_squashed(tmp_path):
    with video_writer(tmp_path / "v.mp4", (640, 720), 30) as add:
        add(scene(0, (640, 720)), 0)
    assert next(read_frames(tmp_path / "v.mp4")).shown_size_px == (640, 720)


def test_a_turned_and_squashed_video_is_stretched_along_its_stored_width(count, tmp_path):
    tags = {"sample_aspect_ratio": Fraction(2)}
    path = write_video(tmp_path / "v.mp4", size=(320, 96), rotation=90, tags=tags)
    _, result, _ = count(path, "--line", "0,48,320,48")
    assert (totals(result), result["input_size_px"]) == (TOTALS, [320, 192])


def test_fast_large_video_is_sampled_to_thirty_frames_a_second(count, tmp_path):
    path = write_video(tmp_path / "fast.mp4", rate=60, size=(640, 384))
    _, result, _ = count(path, "--line", "0,192,640,192")
    assert (totals(result), result["frames"], result["fps"]) == (TOTALS, 120, 30)


def test_dropped_frames_are_bridged_and_recorded(count, tmp_path):
    times_s = steady_times()
    path = write_video(tmp_path / "burst.mp4", times_s[(times_s < 0.9) | (times_s > 1.1)])
    status, result, _ = count(path)
    assert (status, totals(result), result["uncertain"]) == (0, TOTALS, True)
    ((start_s, end_s),) = [(gap["start_s"], gap["end_s"]) for gap in result["gaps"]]
    assert (start_s, end_s) == pytest.approx((0.87, 1.13), abs=0.01)


def test_joined_recordings_whose_clock_restarts_are_both_counted(count, tmp_path):
    part = write_video(tmp_path / "part.ts").read_bytes()
    (tmp_path / "joined.ts").write_bytes(part + part)
    _, result, _ = count(tmp_path / "joined.ts")
    assert totals(result) == (6, 2)
    assert "the timestamps started again" in [gap["reason"] for gap in result["gaps"]]


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("cut.mp4", {"container_options": {"movflags": "faststart"}}),
        ("cut.mkv", {}),
        ("cut.avi", {"codec": "mpeg4"}),
        ("late.flv", {"container_options": {"output_ts_offset": "500"}}),
        ("cut.mjpeg", MOTION_JPEG),
    ],
)
def test_a_cut_off_file_says_how_far_it_was_counted(count, tmp_path, name, form):
    path = write_video(tmp_path / name, **form)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.6)])
    status, result, errors = count(path)
    assert (status, result["complete"], result["uncertain"]) == (2, False, True)
    assert 1 < result["counted_until_s"] < 3
    assert result["forward"] in (1, 2)
    assert "breaks off" in errors


@pytest.mark.parametrize(
    ("name", "options"), [("a.ts", {}), ("a.m2ts", {}), ("unfinished.mkv", {"live": "1"})]
)
def test_a_file_that_states_no_duration_is_whole_unless_cut_within_a_frame(tmp_path, name, options):
    path = write_video(tmp_path / name, container_options=options)
    assert len(list(read_frames(path))) == 120
    with av.open(path) as container:
        key_frame = list(container.demux())[60]
    path.write_bytes(path.read_bytes()[: key_frame.pos + 100])
    with pytest.raises(InputError, match=r"breaks off at 2\.0 s"):
        list(read_frames(path))


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.mkv", {"live": "1"}), ("a.mp4", FRAGMENTED), ("dash.mp4", {"movflags": "dash"})],
)
def test_a_file_that_was_never_closed_is_uncertain(count, tmp_path, name, options):
    path = write_video(tmp_path / name, container_options=options)
    data = path.read_bytes()
    starts = [data.rindex(box) - 4 for box in (b"sidx", b"moof") if box in data]
    path.write_bytes(data[: min(starts, default=None)])  # without its last fragment
    status, result, _ = count(path)
    assert (status, result["uncertain"]) == (0, True)
    assert "never closed" in result["gaps"][0]["reason"]


def test_a_browsers_recording_is_whole_though_it_states_no_duration(count, tmp_path):
    path = write_video(tmp_path / "v.webm", format="matroska", container_options={"live": "1"})
    data = path.read_bytes().replace(b"ENCODER", b"COMMENT")  # a browser names only its muxer
    path.write_bytes(re.sub(rb"Lavf\d\d", b"Chrome", data))
    status, result, _ = count(path)
    assert (status, totals(result), result["uncertain"]) == (0, TOTALS, False)


def test_an_avi_that_was_written_to_a_pipe_is_not_taken_for_cut(count, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.avi")
    threading.Thread(target=write_video, args=[pipe], daemon=True).start()
    (tmp_path / "v.avi").write_bytes(pipe.read_bytes())
    status, result, _ = count(tmp_path / "v.avi")
    assert (status, totals(result), result["complete"]) == (0, TOTALS, True)
    assert "never closed" in result["gaps"][0]["reason"]


def test_sound_that_begins_late_in_an_flv_is_passed_over(tmp_path):
    path = write_video(tmp_path / "v.flv", steady_times(10, 10), rate=10)
    # An audio tag of 5 bytes at 10 s, which is later than FFmpeg probes, and then its length.
    tag = bytes.fromhex("08 000005 00271000 000000 3e00000000 00000010")
    path.write_bytes(path.read_bytes() + tag)
    assert len(list(read_frames(path))) == 100


def test_a_cut_off_file_is_damaged_through_a_pipe_too(count, tmp_path):
    data = write_video(tmp_path / "v.mkv").read_bytes()
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[data[: len(data) // 2]], daemon=True).start()
    status, result, _ = count(pipe)
    assert (status, result["complete"]) == (2, False)


def test_damage_in_the_middle_is_reported_and_the_rest_is_counted(count, tmp_path):
    path = write_video(tmp_path / "holed.mp4")
    with av.open(path) as container:
        packet = list(container.demux())[74]
    data = bytearray(path.read_bytes())
    data[packet.pos : packet.pos + packet.size] = b"\xff" * packet.size
    path.write_bytes(data)
    status, result, errors = count(path)
    assert (status, result["complete"], totals(result)) == (2, False, TOTALS)
    assert "damaged" in errors
    with pytest.raises(InputError, match="damaged"):
        list(read_frames(path))


@pytest.mark.parametrize("content", [b"", b"not a video", bytes(range(256)) * 40])
def test_what_is_no_video_is_refused(count, tmp_path, content):
    (tmp_path / "a.mp4").write_bytes(content)
    status, result, errors = count(tmp_path / "a.mp4")
    assert (status, result) == (2, None)
    assert "a.mp4" in errors


@pytest.mark.parametrize(
    ("line", "message"),
    [("0,900,320,900", "outside"), ("5,5,5,5", "no length"), ("0,1,320,1", "too near the edge")],
)
def test_a_line_that_could_never_fire_is_refused(count, video, line, message):
    status, _, errors = count(video, "--line", line)
    assert status == 2
    assert message in errors


def test_a_line_too_near_the_edge_for_these_pigs_is_pointed_out(count, video):
    _, result, _ = count(video, "--line", "0,12,320,12", "--counter", "twoway")
    assert result["uncertain"]
    assert any("too near the edge" in gap["reason"] for gap in result["gaps"])
