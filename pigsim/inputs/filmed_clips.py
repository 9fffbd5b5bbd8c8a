"""Clips whose boxes come from a detector that looked at their video."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gap import Gap
from pigsim.counting.gate import Gate, GateSpec
from pigsim.counting.io.box_files import DETECTIONS_FILE, write_boxes
from pigsim.counting.io.sequence_info import INFO_FILE, write_info
from pigsim.counting.tables import Detections, Frames
from pigsim.edge.framing import WHOLE, corridor_of
from pigsim.edge.pipeline import Pipeline
from pigsim.edge.settings import VideoSettings
from pigsim.inputs.found_boxes import boxes_and_gaps
from pigsim.inputs.opening import opened
from pigsim.inputs.sources import resolve_pictures
from pigsim.inputs.tally_sheets import Log
from pigsim.outputs import kinds
from pigsim.sim.clip import Clip
from pigsim.sim.recorded import write_clip


class _Sight(NamedTuple):
    """What a detector made of a video."""

    gate: Gate
    boxes: Detections
    gaps: tuple[Gap, ...]
    scale: float

    def given_to(self, clip: Clip) -> Clip:
        return replace(
            clip, gate=self.gate, observed=self.boxes, gaps=self.gaps, detector_scale=self.scale
        )


@dataclass(frozen=True)
class ClipDetector:
    """A detector, and whether its boxes need appearance vectors."""

    settings: VideoSettings
    appearance: bool

    def labelled(self, clip: Clip, pictures: AnyPath) -> Clip:
        """A clip with truth, given its video or its folder of pictures."""
        spec = GateSpec(clip.gate.line_px, fps=clip.gate.fps)
        sight = self._sight_of(pictures, spec)
        if sight.gate.frame_size_px != clip.gate.frame_size_px:
            sizes = (*sight.gate.frame_size_px, *clip.gate.frame_size_px)
            raise InputError(
                f"{pictures}: " + "the video is {}x{}, and its labels are for {}x{}.".format(*sizes)
            )
        if clip.bodies is not None:
            # A video numbers its frames without gaps and starts at time 0, which a clip need not.
            seen, drawn = sight.boxes.frames, clip.bodies.frames
            frames = Frames(drawn.index[seen.index], drawn.time_s[seen.index], seen.first_row)
            sight = sight._replace(boxes=replace(sight.boxes, frames=frames))
        return sight.given_to(replace(clip, observed_pig=None, people=None))

    def tallied(self, log: Log, spec: GateSpec) -> Clip:
        """A clip of a video that a person counted."""
        sight = self._sight_of(log.source.name, log.spec.over(spec))
        return sight.given_to(log.clip(sight.gate, sight.boxes))

    def _sight_of(self, source: AnyPath, spec: GateSpec) -> _Sight:
        with opened(resolve_pictures(source), self.settings, spec) as (pictures, gate):
            pipeline = Pipeline(pictures, gate, self.settings, appearance=self.appearance)
            parts, gaps = boxes_and_gaps(pipeline)
        if pictures.damage:
            raise InputError(f"{source} is damaged, so it cannot be scored: {pictures.damage}.")
        return _Sight(gate, Detections.joined(parts), gaps, pipeline.detector_scale)

    def save(self, clip: Clip, folder: Path) -> None:
        """Keep a clip's detections, and any truth, as a MOTChallenge folder."""
        if clip.perfect is None:
            write_boxes(folder / DETECTIONS_FILE, clip.observed)
        else:
            write_clip(clip, folder)
        frames = (clip.observed if clip.perfect is None else clip.perfect).frames
        seen = corridor_of(clip.gate).region if self.settings.crop else WHOLE
        region = None if seen == WHOLE else seen
        about = folder, clip.name, clip.gate, int(frames.index[-1]) + 1
        write_info(
            *about,
            gaps=clip.gaps,
            detector_scale=clip.detector_scale,
            region=region,
            is_simulated=clip.is_simulated,
        )


def kept_files(source: object, folder: Path) -> list[kinds.PlannedFile]:
    if not isinstance(source, Log):
        return kinds.simulation_at(folder)
    return [*kinds.boxes_at(folder / DETECTIONS_FILE), kinds.SEQUENCE_INFO.at(folder / INFO_FILE)]
