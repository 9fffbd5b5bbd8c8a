"""A run's boxes as a MOTChallenge file, so that counters can be tried without the network."""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np

from pigsim.counting.files import AnyPath, replacing
from pigsim.counting.gap import Gap, merged
from pigsim.counting.io.box_files import append_boxes
from pigsim.counting.io.sequence_info import info_file, write_info
from pigsim.counting.io.times import write_times
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import Listener
from pigsim.edge.framing import WHOLE
from pigsim.edge.outputs.choices import detections_place
from pigsim.edge.pipeline import Pipeline, Sighting


class SavedDetections(Listener[Sighting]):
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self.index, self.time_s = array("q"), array("d")
        self.gaps: list[Gap] = []

    def add(self, sighting: Sighting) -> None:
        append_boxes(self._file, sighting.boxes)
        self.index.append(sighting.picture.index)
        self.time_s.append(sighting.picture.time_s)

    def on_frames(self, sighting: Sighting, live: LiveCount) -> None:
        self.add(sighting)

    def on_gap(self, gap: Gap) -> None:
        self.gaps[-8:] = merged([*self.gaps[-8:], gap])


@contextmanager
def saving_detections(
    out: AnyPath, pipeline: Pipeline, number: int = 0
) -> Iterator[SavedDetections]:
    """Write the boxes of one of the pipeline's files, with its size, rate, line and any loss."""
    path, place = detections_place(out, pipeline.source.paths)
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        saved = SavedDetections(file)
        yield saved
    write_times(path, np.array(saved.index), np.array(saved.time_s))
    if not path.is_file():
        return
    name, _, damage, *_ = pipeline.files[number]
    if pipeline.stopped_early and number == len(pipeline.files) - 1:
        damage = f"detection was stopped at {max(saved.time_s, default=0):.1f} s"
    info_file(path).unlink(missing_ok=True)
    write_info(
        place,
        Path(name).stem,
        pipeline.gate,
        max(saved.index, default=-1) + 1,
        damage=damage,
        gaps=merged(saved.gaps),
        detector_scale=pipeline.detector_scale,
        region=None if pipeline.region == WHOLE else pipeline.region,
    )
