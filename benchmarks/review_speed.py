"""How soon `pigsim review` answers on an hour of crowded video: python benchmarks/review_speed.py

The boxes are an hour of the simulator's detections at 30 frames a second. The pictures are one
rendered second, repeated for the hour. Each time is the median of five, at the page's requests.
"""

import compileall
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.request import urlopen

import av
import numpy as np
import psutil

import pigsim
from pigsim.counting.feed import never
from pigsim.edge.sources.video_file import VideoFile
from pigsim.reviewing.movement import BEAT_S
from pigsim.reviewing.saved_boxes import BoxFacts, save_boxes
from pigsim.reviewing.stored_arrays import fingerprint, load_arrays, review_folder, save_arrays
from pigsim.reviewing.viewing_copy import CopyFacts, CopyOrigin, make_copy

HOUR_S, TURNS = 3600, 5
CROWDS = (15, 30)


def write_hour_of_pictures(video: Path) -> None:
    pigsim.write_video(pigsim.simulate(pigsim.Scenario(duration_s=1)), video)
    with closing(VideoFile(video)) as source:
        make_copy(video, source, CopyOrigin(fingerprint(video)), never, lambda share: None)
    pictures, movement = (review_folder(video) / name for name in ("pictures.mp4", "movement.npz"))
    with av.open(pictures.rename(video.with_name("second.mp4"))) as second:
        packets = [packet for packet in second.demux() if packet.size]
        with av.open(pictures, "w") as hour:
            stream, tick_s = hour.add_stream_from_template(second.streams[0]), packets[0].time_base
            for start in range(0, round(HOUR_S / tick_s), round(1 / tick_s)):
                for packet in packets:
                    again = av.Packet(bytes(packet))
                    again.pts, again.dts = packet.pts + start, packet.dts + start
                    again.stream, again.time_base = stream, tick_s
                    again.is_keyframe = packet.is_keyframe
                    hour.mux(again)
    facts, arrays = load_arrays(movement, CopyFacts, "tiles")
    busy = np.full((round(HOUR_S / BEAT_S), arrays["tiles"].shape[1]), 255, np.uint8)
    save_arrays(movement, facts, {"tiles": busy})


def ask(url: str, action: dict | None = None) -> dict:
    with urlopen(url, action and json.dumps(action).encode()) as answer:
        return json.load(answer)


def time_a_review(video: Path, times_s: dict[str, list[tuple[float, float]]]) -> int:
    """Gives the number of crossings."""

    @contextmanager
    def timed(name: str):
        started = time.perf_counter(), sum(server.cpu_times()[:2])
        yield
        ended = time.perf_counter(), sum(server.cpu_times()[:2])
        times_s[name].append((ended[0] - started[0], ended[1] - started[1]))

    video.with_name(f"{video.name}.marks.csv").unlink(missing_ok=True)
    command = [sys.executable, "-m", "pigsim", "review", video]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            with timed("From the command to the count and a picture"):
                videos = server.stderr.readline().split()[1] + "videos"
                while not ask(videos)[0]["is_ready"]:
                    time.sleep(0.02)
                line = ask(url := f"{videos}/0")["state"]["line"]
                ask(f"{url}/reels/3600")
            with timed("Moving the line"):
                state = ask(url, {"do": "move", "at_line": line, "line": [0, 540, 1920, 540]})
            at_line = {"at_line": state["line"]}
            ask(url, {"do": "span", **at_line, "kind": "watched", "span_s": [0, HOUR_S]})
            with timed("A decision, with the whole hour marked"):
                ask(url, {"do": "add", **at_line, "way": "forward", "time_s": 1800})
        finally:
            server.kill()
    return len(state["entries"])


def main() -> None:
    for package in ("", "counting", "edge"):  # as installing does
        compileall.compile_dir(Path(pigsim.__file__).parent / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        write_hour_of_pictures(video := Path(folder, "hour.mp4"))
        for pigs in CROWDS:
            settings = {"duration_s": HOUR_S, "herd.pigs_in_view": pigs}
            clip = pigsim.simulate(pigsim.Scenario(), 0, settings=settings)
            save_boxes(video, BoxFacts(fingerprint(video), clip.gate), clip.observed)
            times_s = defaultdict(list)
            for _ in range(TURNS):
                crossings = time_a_review(video, times_s)
            print(f"{pigs} pigs in view: {len(clip.observed):,} boxes, {crossings:,} crossings")
            for name, turns in times_s.items():
                wall_s, own_s = map(statistics.median, zip(*turns, strict=True))
                print(f"  {name}: {wall_s:.2f} s ({own_s:.2f} s of the server's processor time)")


if __name__ == "__main__":
    main()
