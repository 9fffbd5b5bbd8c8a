"""What the checks of docs/certainty.md cost: python benchmarks/certainty_cost.py

It gives the processor time spent in the checks, against that of everything else in the same count.
"""

import tempfile
import time
from functools import wraps
from pathlib import Path

import pigsim
from pigsim.counting.evidence.witness import BoxEvidence
from pigsim.edge.health.camera_health import CameraHealth

CHECKS = (CameraHealth, "gaps_at"), (BoxEvidence, "on_frames"), (BoxEvidence, "take_gaps")
SOURCES = {
    "busy 1080p video": ("hard/lingering", {"duration_s": 10}, True),
    "idle 1080p video": ("hard/lingering", {"duration_s": 10, "herd.pigs": 0}, True),
    "30,000 frames of boxes": ("hard/jam", {"duration_s": 1000, "herd.pigs_in_view": 15}, False),
}
spent_s = []


def timed(method):
    @wraps(method)
    def call(*arguments, **options):
        started_s = time.thread_time()
        result = method(*arguments, **options)
        spent_s.append(time.thread_time() - started_s)
        return result

    return call


if __name__ == "__main__":
    for owner, name in CHECKS:
        setattr(owner, name, timed(getattr(owner, name)))
    settings = pigsim.VideoSettings()
    for label, (scenario, changes, is_video) in SOURCES.items():
        with tempfile.TemporaryDirectory() as folder:
            pigsim.simulate(scenario, settings=changes, out=folder, video=is_video)
            source = Path(folder, "video.mp4") if is_video else folder
            for _ in range(2):  # the first fills the caches
                spent_s.clear()
                started_s = time.process_time()
                result = pigsim.count(source, video=settings if is_video else None)
                rest_s = time.process_time() - started_s - sum(spent_s)
        each_us = 1e6 * sum(spent_s) / result.frames
        print(f"{label}: {sum(spent_s) / rest_s:.1%} more, {each_us:.1f} µs a frame")
