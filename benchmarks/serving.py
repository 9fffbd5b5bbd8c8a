"""What `count --serve` costs: python benchmarks/serving.py [VIDEO]

Busy 1080p video is played through a pipe in real time, and counted into a log. Each round has one
plain run, and one with a batch being recorded and a viewer who asks for what the page asks for. It
compares the processor time of the counting process, from its first frame to its end. Equal runs
differ by more than serving costs, so there are many rounds, and their order alternates.
"""

import os
import statistics
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from urllib.parse import urlsplit

import av

import pigsim

ROUNDS = 12
BUSY = {"duration_s": 15, "totals.forward": 12, "totals.backward": 2}


def play(video, pipe):
    with (
        av.open(video) as source,
        pipe.open("wb", buffering=0) as file,
        av.open(file, "w", "mpegts") as sink,
    ):
        stream, started_s = sink.add_stream_from_template(source.streams.video[0]), time.monotonic()
        for packet in source.demux(video=0):
            if packet.size:
                time.sleep(max(0, started_s + packet.dts * packet.time_base - time.monotonic()))
                packet.stream = stream
                sink.mux(packet)


def view(url, counted_s):
    """Five pictures and two readings of the status a second, and the list after each crossing.

    The seconds are the video's, so that a machine which falls behind is not asked for more.
    """
    every = {"picture": 2, "status": 5, "batches": 10}
    with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        for tick in count(1):
            while counted_s.value < tick / 10:
                time.sleep(0.02)
            for path in (path for path, ticks in every.items() if tick % ticks == 0):
                connection.request("GET", f"/api/{path}")
                connection.getresponse().read()


def frame_ms(video, settings, is_served):
    started_s, processes = [], get_context("spawn")
    counted_s = processes.RawValue("d")

    def note(status):
        counted_s.value = status.time_s
        if not started_s:
            started_s.append(time.process_time())

    with ExitStack() as stack:
        folder, page = Path(stack.enter_context(tempfile.TemporaryDirectory())), None
        if is_served:
            page = stack.enter_context(pigsim.live_page(port=0))
            (viewer := processes.Process(target=view, args=(page.url, counted_s))).start()
            stack.callback(viewer.kill)
        os.mkfifo(pipe := folder / "camera")
        threading.Thread(target=play, args=(video, pipe), daemon=True).start()
        outputs = pigsim.Outputs(log=folder / "log", batch="truck", on_status=note, page=page)
        result = pigsim.count(pipe, video=settings, outputs=outputs)
        spent_s = time.process_time() - started_s[0]
        video_mb = sum(part.stat().st_size for part in folder.glob("log.video/*")) / 1e6
        assert not is_served or (viewer.is_alive() and video_mb)
    return 1000 * spent_s / result.frames, 3600 * video_mb / result.counted_until_s


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if not sys.argv[1:]:
            pigsim.simulate("paper/7", 2026, out=scratch, settings=BUSY, video=True)
        video, settings = [*sys.argv, f"{scratch}/video.mp4"][1], pigsim.VideoSettings()
        rounds = []
        for number in range(ROUNDS):
            order = (True, False) if number % 2 else (False, True)
            runs = {is_served: frame_ms(video, settings, is_served) for is_served in order}
            (plain_ms, _), (served_ms, mb) = runs[False], runs[True]
            rounds.append((plain_ms, served_ms))
            print(f"{plain_ms:.2f} ms a frame, {served_ms:.2f} served; video {mb:.0f} MB an hour")
    plain_ms, served_ms = map(sum, zip(*rounds, strict=True))
    error = statistics.stdev(plain / served for plain, served in rounds) / ROUNDS**0.5
    print(
        f"Serving costs {1 - plain_ms / served_ms:.1%} of the frame rate, with a standard error of "
        f"{error:.1%} (target: under 10%)"
    )
