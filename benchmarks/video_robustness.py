"""The long versions of two tests of live counting.

python benchmarks/video_robustness.py kills [N]    against mediamtx, which must be on the PATH
python benchmarks/video_robustness.py day [HOURS]  memory over a simulated day
"""

import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from kill_trials import kill_repeatedly
from rtsp_camera import Camera, Server
from simulated_day import memory_each_hour
from square_videos import write_detector


def kills(folder, times=100):
    server = Server(folder)
    server.start()
    camera = Camera(server.url)
    try:
        model = write_detector(folder / "squares.onnx")
        print(kill_repeatedly(server.url, camera, model, folder / "log", times, random.Random(1)))
    finally:
        camera.stop()
        server.stop()


def day(folder, hours=24):
    megabytes, result = memory_each_hour(folder, hours)
    print(f"{result.frames} frames, {len(result.events)} crossings, {len(result.gaps)} gaps")
    print("MB at the end of each hour:", " ".join(f"{each:.1f}" for each in megabytes))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"kills": kills, "day": day}[sys.argv[1]](Path(scratch), *map(int, sys.argv[2:]))
