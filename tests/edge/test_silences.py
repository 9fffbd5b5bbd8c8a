"""Live sources that fall silent or come late, and the times of their frames."""

import os
import threading
import time
from contextlib import closing
from fractions import Fraction
from itertools import pairwise
from types import SimpleNamespace

import av
import pytest
from playback_servers import http_playback, live_playlist, serving
from rtsp_camera import PATIENCE_S
from square_videos import steady_times, write_video

import pigsim
from pigsim.counting.errors import InputError
from pigsim.counting.gap import Gap, merged
from pigsim.edge.picture import Picture
from pigsim.edge.sources import connecting, live_stream
from pigsim.edge.sources.addresses import StreamKind
from pigsim.edge.sources.arrivals import Arrivals
from pigsim.edge.sources.connecting import Connector
from pigsim.edge.sources.decoding import Decoder, Decoding
from pigsim.edge.sources.live_stream import LiveStream

FPS = 20


def cut_at(path, frame):
    """A file's bytes before this frame, and from it."""
    with av.open(path) as container:
        position = list(container.demux())[frame].pos
    return path.read_bytes()[:position], path.read_bytes()[position:]


def read_through_a_silence(stream, resume, frames_after=20):
    """Sets `resume` once the silence has been reported twice. Gives pictures' times, and gaps."""
    items, deadline_s = [], time.monotonic() + PATIENCE_S

    def has_enough():
        latest = items[-frames_after:]
        is_back = resume.is_set() and all(isinstance(item, Picture) for item in latest)
        return is_back or time.monotonic() > deadline_s

    with closing(stream):
        for item in stream.read(has_enough):
            items.append(item)
            if sum(isinstance(each, Gap) and each.is_open for each in items) == 2:
                resume.set()
    times_s = [item.end_s if isinstance(item, Gap) else item.time_s for item in items]
    assert all(a <= b + 1e-9 for a, b in pairwise(times_s))
    gaps = [item for item in items if isinstance(item, Gap)]
    return [item.time_s for item in items if isinstance(item, Picture)], gaps


def assert_one_gap_that_later_times_include(times_s, gaps, silent_s):
    (gap,) = merged(gaps)
    assert (gaps[0].is_open, gaps[-1].is_open) == (True, False)
    assert not [time_s for time_s in times_s if gap.start_s < time_s < gap.end_s - 1e-9]
    assert gap.end_s - gap.start_s == pytest.approx(silent_s, abs=1.5)
    assert gap.end_s < times_s[-1] < gap.end_s + 4


@pytest.mark.parametrize("stamps_jump_s", [0, 2.5, 3600])
def test_a_hang_is_one_gap_whatever_the_cameras_clock_does(tmp_path, stamps_jump_s):
    taken_s = steady_times(FPS, 5)
    taken_s[40:] += stamps_jump_s
    before, after = cut_at(write_video(tmp_path / "v.ts", taken_s, rate=FPS), 40)
    resume, silences_s = threading.Event(), []

    def parts():
        yield before
        since_s = time.monotonic()
        resume.wait(PATIENCE_S)
        silences_s.append(time.monotonic() - since_s)
        yield after
        time.sleep(PATIENCE_S)

    with serving(http_playback(parts)) as port:
        stream = LiveStream(f"http://127.0.0.1:{port}/camera", StreamKind.URL)
        times_s, gaps = read_through_a_silence(stream, resume)
    assert gaps[0].reason == "the stream stalled"
    assert_one_gap_that_later_times_include(times_s, gaps, silences_s[0])


@pytest.mark.parametrize(("name", "codec"), [("v.h264", "libx264"), ("v.y4m", "rawvideo")])
def test_a_silent_pipe_with_no_timestamps_is_a_gap(tmp_path, name, codec):
    before, after = cut_at(write_video(tmp_path / name, rate=FPS, codec=codec), 40)
    os.mkfifo(pipe := tmp_path / f"pipe-{name}")
    resume, silences_s = threading.Event(), []

    def send():
        with pipe.open("wb", buffering=0) as file:
            file.write(before)
            since_s = time.monotonic()
            resume.wait(PATIENCE_S)
            silences_s.append(time.monotonic() - since_s)
            file.write(after)

    threading.Thread(target=send, daemon=True).start()
    stream = LiveStream(str(pipe), StreamKind.PIPE, fps=FPS)
    times_s, gaps = read_through_a_silence(stream, resume, frames_after=999)
    assert_one_gap_that_later_times_include(times_s, gaps, silences_s[0])
    assert len(times_s) >= 78


def test_a_pipe_that_is_filled_in_bursts_is_overdue_no_sooner_than_it_has_a_gap(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    data = write_video(tmp_path / "v.ts", steady_times(FPS, 1)).read_bytes()
    threading.Thread(target=pipe.write_bytes, args=[data], daemon=True).start()
    with closing(LiveStream(str(pipe), StreamKind.PIPE)) as stream:
        assert stream.longest_delay_s == pytest.approx(stream._patience_s(), abs=0.1)


def test_a_silence_while_a_pipe_is_probed_is_a_gap_too(tmp_path):
    form = {"codec": "mjpeg", "tags": {"pix_fmt": "yuvj420p"}}
    before, after = cut_at(write_video(tmp_path / "v.mjpeg", rate=FPS, **form), 5)
    os.mkfifo(pipe := tmp_path / "pipe")

    def send():
        with pipe.open("wb", buffering=0) as file:
            file.write(before)
            time.sleep(2 * live_stream.STALL_S)
            file.write(after)

    threading.Thread(target=send, daemon=True).start()
    with closing(LiveStream(str(pipe), StreamKind.PIPE)) as stream:
        kinds = [type(item) for item in stream.read(lambda: False)]
    assert kinds == [Gap] + [Picture] * 80


def test_when_a_camera_dies_its_batch_is_uncertain_and_holds_the_pigs_seen(
    settings, tmp_path, monkeypatch
):
    """The last pig is just over the line, and is logged while the pipe is still open."""
    monkeypatch.setattr(live_stream, "_POURED_PAUSE_S", 0)
    data = write_video(tmp_path / "v.ts", steady_times(30, 2.4), walkers=[(60, 1.5, 1)])
    os.mkfifo(pipe := tmp_path / "pipe")
    log, settled, heard = tmp_path / "log", threading.Event(), []

    def send():
        with pipe.open("wb", buffering=0) as file:
            file.write(data.read_bytes())
            heard.append(settled.wait(PATIENCE_S))

    def note(event):
        (batch,) = pigsim.read_log(log).batches
        heard.append((event["type"], batch.forward, batch.uncertain))
        if event["type"] == "crossing":
            settled.set()

    threading.Thread(target=send, daemon=True).start()
    outputs = pigsim.Outputs(log=log, batch="truck", on_event=note)
    result = pigsim.count(pipe, (0, 96, 320, 96), video=settings, outputs=outputs)
    assert heard[1] == ("batch_start", 0, False)
    assert heard[2:5] == [("gap", 0, True), ("crossing", 1, True), True]
    assert (result.forward, len(result.gaps)) == (1, 1)
    assert [row["kind"] for row in pigsim.read_log(log).moments].count("gap") == 1


@pytest.mark.parametrize("name", ["live.m3u8", "all.m3u8"])
def test_a_playlists_frames_are_dated_by_when_their_segment_appeared(tmp_path, name):
    segment_s = 3
    cutting = {"container_options": {"hls_time": str(segment_s)}}
    write_video(tmp_path / "v.m3u8", steady_times(10, 9 * segment_s), rate=10, **cutting)
    segments = sorted(tmp_path.glob("v*.ts"))
    (tmp_path / "all.m3u8").write_text("#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n/live.m3u8\n")
    zero_s = time.monotonic() - 1.6 * segment_s
    handler = live_playlist(lambda: segments[: int((time.monotonic() - zero_s) / segment_s)], 3)
    address = f"{tmp_path}/{name}" if name == "all.m3u8" else f"/{name}"
    with serving(handler) as port:
        stream = LiveStream(f"http://127.0.0.1:{port}{address}", StreamKind.URL)
        with av.open(segments[0]) as first:
            zero_s -= first.start_time / av.time_base
        errors_s = []
        with closing(stream):
            for picture in stream.read(lambda: len(errors_s) > 40):
                taken_s = zero_s + picture.pixels.time
                errors_s.append(stream.arrivals.monotonic_s(picture.time_s) - taken_s)
    assert len(errors_s) > 40
    assert max(map(abs, errors_s)) < segment_s / 2


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now_s=100.0)
    monkeypatch.setattr(time, "monotonic", lambda: clock.now_s)
    return clock


def errors_in_dating(clock, arrivals, frames, taken_s=None):
    """`frames` are (source's time, when it was taken, when it could be read). Each takes 10 ms."""

    def coming():
        for frame in frames:
            clock.now_s = max(clock.now_s, frame[2])
            yield frame

    errors_s = []
    for (time_s, true_s, _), _ in arrivals.awaited(coming()):
        arrivals.note(time_s, None if errors_s else taken_s)
        clock.now_s += 0.01
        errors_s.append(abs(arrivals.monotonic_s(time_s) - true_s))
    return errors_s


@pytest.mark.parametrize("pace", [1, 0.9999, 1.0001])
def test_segments_that_are_fetched_late_keep_their_times_for_hours(clock, pace):
    def fetched_s(time_s):
        segment = time_s // 6 + 1
        return 100 + 6 * segment * pace + 0.05 * segment % 6  # each poll is a little later

    frames = [(time_s, 100 + time_s * pace, fetched_s(time_s)) for time_s in range(5 * 3600)]
    assert max(errors_in_dating(clock, Arrivals(1, 6), frames, taken_s=100)) < 1.3


def test_frames_that_queued_while_counting_hung_keep_their_times(clock):
    frames = [(n / 20, 100 + n / 20, 100 + max(n / 20, 12 * (n > 80))) for n in range(400)]
    errors_s = errors_in_dating(clock, Arrivals(1 / 20), frames)
    assert max(errors_s) < 0.6


def test_a_stream_that_is_slower_than_it_says_is_dated_by_its_arrival(clock):
    frames = [(n / 25, 100 + n / 8, 100 + n / 8) for n in range(400)]
    assert max(errors_in_dating(clock, Arrivals(1 / 25), frames)) < 0.1


def test_a_leap_in_a_streams_time_moves_no_earlier_frame(clock):
    arrivals = Arrivals(1)
    errors_in_dating(clock, arrivals, [(n, 100 + n, 100 + n) for n in range(10)])
    arrivals.cut(9)
    errors_in_dating(clock, arrivals, [(3610, 110, 110)])
    assert [arrivals.monotonic_s(time_s) for time_s in (8, 9, 1000, 3610)] == [108, 109, 109, 110]


def usb_camera(monkeypatch, video, rates):
    """Stands in for a V4L2 device that has these encodings, at these rates."""

    def opened(target, name, decoding, *, format, container_options, timeout):
        encoding = container_options.get("input_format", "yuyv422")
        assert (target, format) == ("/dev/video0", "v4l2")
        if encoding not in rates:
            raise av.FFmpegError(22, "Invalid argument")
        decoder = Decoder(str(video), name, decoding)
        stream = SimpleNamespace(average_rate=Fraction(rates[encoding]))
        return SimpleNamespace(
            stream=stream, container=decoder.container, format=encoding, frames=decoder.frames
        )

    monkeypatch.setattr(connecting, "Decoder", opened)
    connector = Connector("0", StreamKind.CAMERA, (1920, 1080), 30, Decoding())
    decoder = connector.connect(threading.Event()).decoder
    decoder.container.close()
    return decoder.format


def test_a_usb_camera_is_asked_for_the_encoding_that_keeps_its_rate(monkeypatch, video):
    assert usb_camera(monkeypatch, video, {"yuyv422": 5, "mjpeg": 30}) == "mjpeg"
    assert usb_camera(monkeypatch, video, {"yuyv422": 30}) == "yuyv422"
    with pytest.raises(InputError, match="gives only 5 frames a second"):
        usb_camera(monkeypatch, video, {"yuyv422": 5})
