"""A URL may play a recording, which must be counted once, or a camera, which must go on."""

import itertools
import time

import cv2
import pytest
from playback_servers import http_playback, live_playlist, rtsp_playback, serving
from square_videos import TOTALS, WALKERS, scene, steady_times, write_video

import pigsim

LINE = (0, 96, 320, 96)


@pytest.fixture
def count_url(settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pigsim.count(write_video(tmp_path / "warm.mp4", steady_times()[:2]), video=settings)

    def count(scheme, handler, should_stop=lambda: False, name="playback", **options):
        deadline_s = time.monotonic() + 30
        with serving(handler) as port:
            return pigsim.count(
                f"{scheme}://farm:hunter2@127.0.0.1:{port}/{name}",
                LINE,
                video=settings,
                should_stop=lambda: should_stop() or time.monotonic() > deadline_s,
                **options,
            )

    return count


def assert_counted_as_a_file(result):
    assert (result.forward, result.backward, result.uncertain) == (*TOTALS, False)
    assert result.video.log is None
    assert "hunter2" not in str(result.as_json())


@pytest.mark.parametrize("name", ["states-its-duration.mkv", "states-none.h264"])
def test_a_file_on_a_web_server_is_counted_as_a_file(count_url, tmp_path, name):
    data = write_video(tmp_path / name).read_bytes()
    handler = http_playback(lambda: [data], [("Content-Length", len(data))])
    assert_counted_as_a_file(count_url("http", handler))


def test_a_stream_whose_size_stands_for_endless_is_live(count_url, tmp_path):
    data = write_video(tmp_path / "v.ts").read_bytes()
    handler = http_playback(lambda: itertools.repeat(data), [("Content-Length", 2**31 - 1)], 0.02)
    assert count_url("http", handler, lambda: True).video.log is not None


def test_a_playback_that_states_its_duration_is_counted_as_a_file(count_url, tmp_path):
    handler = rtsp_playback(write_video(tmp_path / "v.h264"), "npt=0-4")
    assert_counted_as_a_file(count_url("rtsp", handler))


def test_a_playback_that_states_none_ends_when_it_starts_again(count_url, tmp_path):
    # Nobody crosses while the counter starts.
    walkers = [(x, at_s + 3, way) for x, at_s, way in WALKERS]
    path = write_video(tmp_path / "v.h264", steady_times(duration_s=7), walkers=walkers)
    result = count_url("rtsp", rtsp_playback(path, "clock=20270102T090000Z-", step_s=0.01))
    assert (result.forward, result.backward, result.uncertain) == (*TOTALS, True)
    assert "it is a recording" in result.gaps[-1].reason


def test_a_camera_that_shows_the_same_still_picture_each_time_goes_on(count_url, tmp_path):
    data = write_video(tmp_path / "no-signal.ts", walkers=()).read_bytes()
    connections = []
    handler = http_playback(lambda: connections.append(1) or [data])
    count_url("http", handler, lambda: len(connections) >= 4)
    assert len(connections) >= 4


def test_a_live_playlist_that_is_reopened_counts_no_segment_twice(count_url, tmp_path):
    walkers = [(60, 6, 1), (160, 10, -1)]
    old, first, second = (
        write_video(tmp_path / f"{n}.ts", 4 * n + steady_times(), walkers=walkers) for n in range(3)
    )
    requests, later_requests, events = itertools.count(), itertools.count(), []

    def listed():
        """The camera starts, stops, is back where it was, and goes on."""
        kinds = [event["type"] for event in events]
        if "gap" in kinds:
            return [old, first, second][: 2 + (next(later_requests) > 12)]
        return [old, first, "#EXT-X-ENDLIST"] if kinds else [old, first][: 1 + next(requests)]

    result = count_url(
        "http",
        live_playlist(listed),
        lambda: any(event.get("direction") == "backward" for event in events),
        "live.m3u8",
        outputs=pigsim.Outputs(on_event=events.append),
    )
    assert (result.forward, result.backward) == (1, 1)
    assert "the stream was lost" in [gap.reason for gap in result.gaps]


def test_motion_jpeg_from_a_camera_is_timed_by_its_arrival(count_url):
    jpeg = cv2.imencode(".jpg", scene(0))[1].tobytes()
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"
    kind = ("Content-Type", "multipart/x-mixed-replace;boundary=frame")
    handler = http_playback(lambda: itertools.repeat(part % (len(jpeg), jpeg)), [kind], 0.1)
    assert count_url("http", handler, lambda: True).gate.fps == pytest.approx(10, rel=0.4)
