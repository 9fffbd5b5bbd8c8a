"""A run's boxes as a MOTChallenge file, so that counters can be tried without the network."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np

from pigsim.counting.files import AnyPath, replacing
from pigsim.counting.gap import Gap, merged
from pigsim.counting.gate import Gate
from pigsim.counting.io.box_files import DETECTIONS_FILE, TRUTH_FILE, append_boxes
from pigsim.counting.io.sequence_info import INFO_FILE, info_file, write_info
from pigsim.counting.io.times import write_times
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import Listener
from pigsim.edge.framing import WHOLE
from pigsim.edge.pipeline import Pipeline, Sighting


class SavedDetections(Listener[Sighting]):
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self.index, self.time_s = array("q"), array("d")
        self.gaps: list[Gap] = []
        self.warnings: list[str] = []

    def add(self, sighting: Sighting) -> None:
        append_boxes(self._file, sighting.boxes)
        self.index.append(sighting.picture.index)
        self.time_s.append(sighting.picture.time_s)

    def on_frames(self, sighting: Sighting, live: LiveCount) -> None:
        self.add(sighting)

    def on_gap(self, gap: Gap) -> None:
        self.gaps[-8:] = merged([*self.gaps[-8:], gap])

    def on_warning(self, warning: str) -> None:
        self.warnings.append(warning)


def detections_file(out: AnyPath) -> Path:
    """The file that `out` stands for. A name without a suffix is a MOTChallenge folder."""
    path = Path(out)
    is_folder = path.is_dir() or not (path.suffix or path.exists())
    return path / DETECTIONS_FILE if is_folder else path


@contextmanager
def saving_detections(out: AnyPath, pipeline: Pipeline, gate: Gate) -> Iterator[SavedDetections]:
    """Write a file or a folder, with a record of the size, the rate, the line and any loss."""
    path, source = detections_file(out), pipeline.source
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        saved = SavedDetections(file)
        yield saved
    write_times(path, np.array(saved.index), np.array(saved.time_s))
    if not path.is_file():
        return
    damage, gaps = source.damage, merged(saved.gaps)
    warnings = list(dict.fromkeys([*pipeline.warnings, *saved.warnings]))
    if pipeline.stopped_early:
        damage = f"detection was stopped at {max(saved.time_s, default=0):.1f} s"
    region = None if pipeline.region == WHOLE else pipeline.region
    info_file(path).unlink(missing_ok=True)
    # A sequence's own description may hold more than ours would, so ours goes beside the boxes.
    is_inside = any(Path(out).resolve() in file.resolve().parents for file in source.paths[:1])
    is_described = Path(out, INFO_FILE).exists() and (is_inside or Path(out, TRUTH_FILE).exists())
    if damage or gaps or warnings or region or not (is_described and is_inside):
        name, frame_count = Path(source.name).stem, max(saved.index, default=-1) + 1
        place = path if is_described else out
        write_info(
            place,
            name,
            gate,
            frame_count,
            damage=damage,
            gaps=gaps,
            warnings=warnings,
            region=region,
        )
