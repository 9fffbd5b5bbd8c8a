"""Dating the segments of a live HLS playlist, which FFmpeg may fetch a whole segment late."""

import re
import threading
import time
from itertools import islice
from typing import NamedTuple
from urllib.parse import urljoin

import av

_POLL_S, _TIMEOUT_S = 0.2, 15.0
_MOST_PACKETS = 8192  # of 1 kB
_LONGEST_SEGMENT_S = 60.0
# FFmpeg fetches the text too, so that logins and certificates work as they do for the video.
_WEB_ONLY = {"protocol_whitelist": "http,https,tcp,tls,httpproxy"}


class Playlist(NamedTuple):
    url: str  # of the one that lists segments
    segments: int  # how many there have been
    newest_s: float  # the length of the newest
    longest_s: float
    has_ended: bool


def read_playlist(url: str) -> Playlist | None:
    """Its first variant, if it lists several. None where it cannot be read, or is empty."""
    try:
        text = _fetched(url)
        if variant := re.search(r"^#EXT-X-STREAM-INF:.*\s+([^#\s].*)", text, re.MULTILINE):
            text = _fetched(url := urljoin(url, variant[1].strip()))
    except (av.FFmpegError, ValueError):
        return None
    if not (lengths_s := _numbers("EXTINF", text)):
        return None
    segments = len(lengths_s) + int(sum(_numbers("EXT-X-MEDIA-SEQUENCE", text)))
    longest_s = min(max(lengths_s + _numbers("EXT-X-TARGETDURATION", text)), _LONGEST_SEGMENT_S)
    return Playlist(url, segments, lengths_s[-1], longest_s, "#EXT-X-ENDLIST" in text)


def await_segment(playlist: Playlist, closed: threading.Event) -> tuple[Playlist, float | None]:
    """The playlist once it gains a segment, and the monotonic time at which that one began."""
    deadline_s = time.monotonic() + 1.5 * playlist.longest_s
    while not playlist.has_ended and time.monotonic() < deadline_s and not closed.wait(_POLL_S):
        latest = read_playlist(playlist.url) or playlist
        if latest.segments != playlist.segments:
            return latest, time.monotonic() - latest.newest_s
    return playlist, None


def _fetched(url: str) -> str:
    with av.open(url, format="data", container_options=_WEB_ONLY, timeout=_TIMEOUT_S) as file:
        packets = islice(file.demux(), _MOST_PACKETS)
        return b"".join(map(bytes, packets)).decode(errors="replace")


def _numbers(tag: str, text: str) -> list[float]:
    return [
        float(each) for each in re.findall(rf"^#{tag}: *(\d{{1,18}}\.?\d*)", text, re.MULTILINE)
    ]
