"""A real RTSP server on loopback, a camera that publishes squares to it, and a counter process."""

import json
import queue
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from fractions import Fraction

import av
from square_videos import LINE, SIZE, scene

PASSWORD = "hunter2"
FPS = 30
PATIENCE_S = 90


class Server:
    """mediamtx, with every protocol but RTSP over TCP switched off."""

    def __init__(self, folder):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"rtsp://farm:{PASSWORD}@127.0.0.1:{self.port}/corridor"
        others = ("rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback")
        config = {
            **dict.fromkeys(others, False),
            "logLevel": "error",
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtspTransports": ["tcp"],
            "readTimeout": "60s",
            "authInternalUsers": [
                {
                    "user": "farm",
                    "pass": PASSWORD,
                    "permissions": [{"action": "publish"}, {"action": "read"}],
                }
            ],
            "paths": {"corridor": {}},
        }
        self._config = folder / "mediamtx.yml"
        self._config.write_text(json.dumps(config))

    def start(self):
        self._process = subprocess.Popen(["mediamtx", self._config], cwd=self._config.parent)
        wait_until(self._is_listening)

    def stop(self):
        self._process.kill()
        self._process.wait()

    def _is_listening(self):
        assert self._process.poll() is None, "mediamtx did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Camera:
    """Publishes in real time until it is stopped. Its clock runs on while it is paused."""

    def __init__(self, url, size=SIZE, fps=FPS):
        self._url, self._size, self._fps = url, size, fps
        self._walkers = []
        self._started_s = time.monotonic()
        self.paused = False
        self._stopped, self._publishing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._publish, daemon=True)
        self._thread.start()
        assert self._publishing.wait(PATIENCE_S)

    def send_pig(self, direction=1, x=160):
        """A square that enters now and crosses the line a second later."""
        self._walkers = [
            *self._walkers[-20:],
            (x, time.monotonic() - self._started_s + 1, direction),
        ]

    def stop(self):
        self._stopped.set()
        self._thread.join()

    def _publish(self):
        options = {"rtsp_transport": "tcp"}
        with (
            suppress(av.FFmpegError),
            av.open(self._url, "w", "rtsp", container_options=options) as output,
        ):
            stream = output.add_stream(
                "libx264", self._fps, {"preset": "ultrafast", "tune": "zerolatency", "g": "5"}
            )
            stream.codec_context.width, stream.codec_context.height = self._size
            number = 0
            while not self._stopped.wait(self._started_s + number / self._fps - time.monotonic()):
                if not self.paused:
                    frame = av.VideoFrame.from_ndarray(
                        scene(number / self._fps, self._size, self._walkers), "bgr24"
                    )
                    frame.pts, frame.time_base = number, Fraction(1, self._fps)
                    output.mux(stream.encode(frame))
                    self._publishing.set()
                number += 1


class CounterProcess:
    """`pigsim count` as an operator runs it, with its JSON lines read as they come."""

    def __init__(self, source, model, *options, **popen):
        command = [
            sys.executable,
            "-m",
            "pigsim",
            "count",
            source,
            "--model",
            model,
            "--line",
            LINE,
        ]
        self.process = subprocess.Popen(
            [*map(str, [*command, "--jsonl", "-", *options])],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **popen,
        )
        self.records = []
        self._unread = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def wait_for(self, kind, reason=None):
        """The next record of this type, and with this reason."""
        while (record := self._unread.get(timeout=PATIENCE_S)) is not None:
            if record["type"] == kind and reason in (None, record.get("reason")):
                return record
        raise AssertionError(f"the counter ended: {self.finish()}")

    def finish(self):
        """Wait for the end. Gives the exit status and standard error."""
        status = self.process.wait(PATIENCE_S)
        self._reader.join()
        with self.process.stdout, self.process.stderr:
            return status, self.process.stderr.read()

    def _read(self):
        for line in self.process.stdout:
            self.records.append(json.loads(line))
            self._unread.put(self.records[-1])
        self._unread.put(None)


def wait_until(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline_s, "waited too long"
        time.sleep(0.05)
