"""How long commands take: python benchmarks/commands.py [PART...]

The parts are compiling, harness, photos and export; by default, all. The first two time whole
processes. The others time one call beside Ultralytics' on the same weights, with imports paid.
"""

import itertools
import os
import sys
import tempfile
from pathlib import Path
from timeit import repeat
from unittest.mock import patch

from processes import run_pigsim
from video_peers import bundled_weights, on_openvino, predictor

import pigsim
from pigsim.edge.sources.photos import write_image

SEED, PHOTOS = 7351, 60
COUNTER = f"{Path(__file__).resolve().parents[1]}/tests/right_counters.py:BandCounter"


def compiling(folder):
    with patch.dict(os.environ, PIGSIM_CACHE_DIR=str(folder / "empty")):
        first_s, second_s = (run_pigsim("compare").wall_s for _ in range(2))
    print(f"compare: {first_s:.1f} s, then {second_s:.1f} s: {first_s / second_s:.1f} times")


def harness(folder):
    commands = {
        ("--help",): 0,
        ("stress",): 0,
        ("verify", COUNTER): 0,
        ("falsify", "hmtc"): 1,
    }
    for words, status in commands.items():
        run = min(run_pigsim(*words, exit_status=status, folder=folder) for _ in range(2))
        print(f"{words[0]}: {run.wall_s:.1f} s, {run.peak_mib:.0f} MiB")


def side_by_side(name, ours, theirs):
    ours_s, theirs_s = (min(repeat(call, number=1, repeat=2)) for call in (ours, theirs))
    print(f"{name}: {ours_s:.1f} s against {theirs_s:.1f} s, {theirs_s / ours_s:.2f}x as fast")


def photos(folder):
    renderer, images = pigsim.Renderer(pigsim.simulate("paper/5", SEED)), folder / "images"
    for position in itertools.islice(range(0, len(renderer), 10), PHOTOS):
        write_image(images / f"{position:06}.jpg", renderer.frame(position))
    size = 384, 640
    peer = predictor(on_openvino(bundled_weights(folder), size))
    for name, size_px in (("by default", None), ("at the peer's one size", size[::-1])):
        settings = pigsim.VideoSettings(input_size_px=size_px)
        side_by_side(
            f"detect on {PHOTOS} photos, {name}",
            lambda settings=settings: pigsim.detect(images, folder / "boxes.txt", settings),
            lambda: [len(each) for each in peer.predict(images, True, imgsz=size, verbose=False)],
        )


def export(folder):
    """Only pigsim also runs the file, to check it against PyTorch."""
    weights = bundled_weights(folder)
    options = {"format": "onnx", "imgsz": (288, 512), "dynamic": True, "opset": 17, "device": "cpu"}
    side_by_side(
        "export",
        lambda: pigsim.export(out=folder / "ours.onnx", input_size_px=(512, 288)),
        lambda: predictor(weights).export(**options),
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (compiling, harness, photos, export)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
