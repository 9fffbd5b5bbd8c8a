"""SORT and the tracking measures, beside those of the `trackers` package, on one core.

    python benchmarks/tracking_speed.py

That package's measures are a port of TrackEval's. Its time includes reading the two files, so ours
does too. The best of several turns stands for each side.
"""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from timeit import repeat

from trackers.eval import evaluate_mot_sequence

from pigsim.counting.io.box_files import read_boxes, write_boxes
from pigsim.harness.tracking_score import score_tracks
from pigsim.harness.trials.trial import tracks_for
from pigsim.inputs.stages import tracker_factory
from pigsim.sim.clip import Clip
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate

TRACKERS = ("trackers-sort", "sort", "deepsort", "deepsort-p")


def best_us(work: Callable[[], object], clip: Clip) -> float:
    """Microseconds for each frame."""
    seconds = min(repeat(work, timer=time.process_time, number=1, repeat=4))
    return 1e6 * seconds / len(clip.observed.frames)


def time_measures(clip: Clip, folder: Path) -> None:
    files = folder / "gt.txt", folder / "tracks.txt"
    tracks = tracks_for(clip, tracker_factory("bytetrack"))
    write_boxes(files[0], clip.perfect, as_labels=True)
    write_boxes(files[1], tracks)
    theirs = best_us(lambda: evaluate_mot_sequence(*files, ["CLEAR", "HOTA", "Identity"]), clip)
    ours = best_us(lambda: score_tracks(*(read_boxes(f, clip.gate.fps) for f in files)), clip)
    in_memory = best_us(lambda: score_tracks(clip.perfect, tracks), clip)
    print(
        f"  measures from files: {ours:.1f} against {theirs:.0f} ({theirs / ours:.0f}x); "
        f"from tables: {in_memory:.1f}"
    )


def main() -> None:
    for pigs in (15, 60):
        settings = {"herd.pigs_in_view": pigs, "camera.view_m": 6, "corridor.width_m": 2}
        clip = simulate(with_settings(Scenario(), settings), 0, appearance=True)
        print(f"{pigs} pigs in view, microseconds a frame")
        times = {n: best_us(partial(tracks_for, clip, tracker_factory(n)), clip) for n in TRACKERS}
        print("  " + ", ".join(f"{name} {us:.1f}" for name, us in times.items()))
        print(f"  sort against trackers-sort: {times['trackers-sort'] / times['sort']:.0f}x")
        with tempfile.TemporaryDirectory() as folder:
            time_measures(clip, Path(folder))


if __name__ == "__main__":
    main()
