"""Servers on loopback that play a recording from its start to each client, as recorders do."""

import math
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer

import av

_RTP_CLOCK_HZ, _RTP_PAYLOAD_TYPE = 90_000, 96


class _QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def serving(handler):
    """Give the port."""
    with ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def http_playback(parts, headers=(), step_s=0.0):
    """Sends `parts()`, one every `step_s`."""

    class Handler(_QuietHandler):
        def do_GET(self):
            self.send_response(200)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            started_s = time.monotonic()
            with suppress(ConnectionError):
                for number, part in enumerate(parts()):
                    time.sleep(max(0, started_s + number * step_s - time.monotonic()))
                    self.wfile.write(part)

    return Handler


def live_playlist(lines_now, segment_s=0.2):
    """HLS whose playlist has the files and tags in `lines_now()`."""

    class Handler(_QuietHandler):
        def do_GET(self):
            if self.path == "/live.m3u8":
                entry, target = f"#EXTINF:{segment_s},", math.ceil(segment_s)
                lines = (f"{entry}\n{n}" if isinstance(n, Path) else n for n in lines_now())
                body = "\n".join(
                    ("#EXTM3U", f"#EXT-X-TARGETDURATION:{target}", *lines, "")
                ).encode()
            else:
                body = Path(self.path).read_bytes()
            self.send_response(200)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

    return Handler


def rtsp_playback(path, stated_range, step_s=0.0):
    """Sends raw H.264 at 30 frames a second of its own time, over TCP, and hangs up."""
    with av.open(path) as container:
        frames = [bytes(packet) for packet in container.demux() if packet.size]
    description = (
        f"v=0\r\ns=playback\r\nt=0 0\r\na=range:{stated_range}\r\n"
        f"m=video 0 RTP/AVP {_RTP_PAYLOAD_TYPE}\r\n"
        f"a=rtpmap:{_RTP_PAYLOAD_TYPE} H264/{_RTP_CLOCK_HZ}\r\na=control:video\r\n"
    )

    class Handler(StreamRequestHandler):
        def handle(self):
            with suppress(ConnectionError):
                while request := list(iter(lambda: self.rfile.readline().decode().strip(), "")):
                    method = request[0].split()[0]
                    body = description if method == "DESCRIBE" else ""
                    sequence = next(line for line in request if line.startswith("CSeq"))
                    self.wfile.write(
                        f"RTSP/1.0 200 OK\r\n{sequence}\r\nSession: 1\r\n"
                        "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
                        f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
                    )
                    if method == "PLAY":
                        return self.play()

        def play(self):
            sent = 0
            for number, frame in enumerate(frames):
                time.sleep(step_s)
                stamp = (1 + number * _RTP_CLOCK_HZ // 30).to_bytes(4, "big")
                for unit in frame.split(b"\0\0\1")[1:]:
                    sent += 1
                    header = bytes([0x80, _RTP_PAYLOAD_TYPE]) + sent.to_bytes(2, "big") + stamp
                    packet = header + b"pigs" + unit.rstrip(b"\0")
                    self.wfile.write(b"$\0" + len(packet).to_bytes(2, "big") + packet)

    return Handler
