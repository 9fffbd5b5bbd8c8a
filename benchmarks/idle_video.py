"""Mostly idle 1080p video, against decoding alone: python benchmarks/idle_video.py [MINUTES]

The video repeats two rendered pieces: pigs for 12 s, then the empty corridor for 108 s.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
from processes import run_pigsim

import pigsim
from pigsim.edge.outputs.video_writer import video_writer

SEED, FPS = 2026, 30
BUSY_S, EMPTY_S, EMPTIES = 12, 2, 54
PIGS = {"duration_s": BUSY_S, "totals.forward": 10, "totals.backward": 0}


def pieces(folder):
    clip = pigsim.simulate("paper/2", SEED, settings=PIGS)
    renderer = pigsim.Renderer(clip)
    # A pig's shadow comes into view before it does.
    is_empty = np.convolve(clip.perfect.frames.sizes, np.ones(FPS // 2), "same") == 0
    empty = np.resize(np.flatnonzero(is_empty), EMPTY_S * FPS)
    for name, positions in (("busy", range(len(renderer))), ("empty", empty.tolist())):
        with video_writer(folder / f"{name}.mp4", renderer.size, FPS) as add:
            for number, position in enumerate(positions):
                add(renderer.frame(position), number / FPS)
    return [(folder / "busy.mp4", BUSY_S), *[(folder / "empty.mp4", EMPTY_S)] * EMPTIES]


def join(parts, path):
    with av.open(path, "w") as joined:
        start_s, stream = 0, None
        for part, duration_s in parts:
            with av.open(part) as source:
                stream = stream or joined.add_stream_from_template(source.streams.video[0])
                for packet in (each for each in source.demux() if each.dts is not None):
                    later = round(start_s / packet.time_base)
                    packet.pts, packet.dts = packet.pts + later, packet.dts + later
                    packet.stream = stream
                    joined.mux(packet)
            start_s += duration_s


def decoding_s(path):
    started_s = time.perf_counter()
    with av.open(path) as video:
        video.streams.video[0].codec_context.thread_type = "AUTO"
        for _ in video.decode(video=0):
            pass
    return time.perf_counter() - started_s


def main(folder, minutes=60):
    repeats, path = int(minutes) // 2, folder / "long.mp4"
    join(pieces(folder) * repeats, path)
    run_pigsim("count", folder / "busy.mp4")  # fills the caches
    run, alone_s = run_pigsim("count", path, "--json", "-"), decoding_s(path)
    result = json.loads(run.output)
    print(f"{result['forward']} of {repeats * PIGS['totals.forward']} pigs in {run.wall_s:.0f} s")
    print(f"Decoding alone takes {alone_s:.0f} s: {run.wall_s / alone_s:.2f}x (target 1.2x)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), *sys.argv[1:])
