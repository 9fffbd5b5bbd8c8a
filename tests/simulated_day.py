"""Hours of a live camera, played through a pipe as fast as they can be counted."""

import itertools
import os
import threading
from fractions import Fraction

import av
import psutil
from square_videos import steady_times, write_detector, write_video

import pigsim

# The squares walk at a fifth of their usual pace, so that a day takes few frames.
FPS, SLOWED = 2, 5
LOOP_S = 60
WALKERS = ((60, 1.3, 1), (160, 2.6, 1), (260, 5, -1), (60, 7, 1))
LOOPS_BETWEEN_OUTAGES = 25


def memory_each_hour(folder, hours, hour_s=3600):
    """The process's resident MB at the end of each hour, and the count. Everything is logged."""
    loop = write_video(
        folder / "loop.mp4", steady_times(FPS * SLOWED, LOOP_S / SLOWED), walkers=WALKERS
    )
    settings = pigsim.VideoSettings(write_detector(folder / "squares.onnx"))
    os.mkfifo(pipe := folder / "camera")
    loops = hours * hour_s // LOOP_S + 1
    threading.Thread(target=_play, args=(loop, pipe, loops), daemon=True).start()
    megabytes = []

    def note(status):
        if status.time_s >= (len(megabytes) + 1) * hour_s:
            megabytes.append(psutil.Process().memory_info().rss / 1e6)

    outputs = pigsim.Outputs(log=folder / "log.sqlite", on_status=note)
    return megabytes, pigsim.count(pipe, (0, 96, 320, 96), video=settings, outputs=outputs)


def _play(loop, pipe, loops):
    with (
        av.open(loop) as source,
        pipe.open("wb", buffering=0) as file,
        av.open(file, "w", "matroska") as sink,
    ):
        stream = sink.add_stream_from_template(source.streams.video[0])
        frames = [(bytes(packet), packet.is_keyframe) for packet in source.demux() if packet.size]
        for repeat, (position, (data, is_keyframe)) in itertools.product(
            range(loops), enumerate(frames)
        ):
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.is_keyframe = (
                stream,
                Fraction(1, FPS),
                is_keyframe,
            )
            lost_frames = 10 * (repeat // LOOPS_BETWEEN_OUTAGES)
            packet.pts = packet.dts = repeat * len(frames) + position + lost_frames
            sink.mux(packet)
