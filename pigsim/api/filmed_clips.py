"""Clips whose boxes come from a detector that looked at their video."""

import os
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pigsim.api.write_video import write_video
from pigsim.counting.errors import InputError
from pigsim.counting.feed import never
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Gate, GateSpec, Line
from pigsim.counting.tables import Detections, Frames
from pigsim.edge.pipeline import Pipeline, Sighting
from pigsim.edge.settings import VideoSettings
from pigsim.inputs.opening import opened
from pigsim.inputs.sources import resolve_pictures
from pigsim.sim.clip import Clip
from pigsim.sim.render.look import choose_look
from pigsim.sim.tallies import Tally
from pigsim.sim.truth import Truth


@dataclass(frozen=True)
class Watching:
    """A detector, and whether its boxes need appearance vectors."""

    settings: VideoSettings
    appearance: bool

    def rendered(self, clip: Clip, video: Path, look: Mapping[str, Any]) -> Clip:
        """Draw a simulated clip into `video`, and detect its pigs there."""
        write_video(clip, video, look=choose_look(clip.seed, look))
        assert clip.bodies is not None
        found = self.labelled(clip, video)
        # A video numbers its frames without gaps and starts at time 0, which a clip need not.
        seen, drawn = found.observed.frames, clip.bodies.frames
        frames = Frames(drawn.index[seen.index], drawn.time_s[seen.index], seen.first_row)
        return replace(found, observed=replace(found.observed, frames=frames))

    def labelled(self, clip: Clip, pictures: AnyPath) -> Clip:
        """A clip with truth, given its video or its folder of pictures."""
        gate, detections = self.detections(pictures, clip.gate.line_px, clip.gate.fps)
        if gate.frame_size_px != clip.gate.frame_size_px:
            sizes = (*gate.frame_size_px, *clip.gate.frame_size_px)
            raise InputError(
                f"{pictures}: " + "the video is {}x{}, and its labels are for {}x{}.".format(*sizes)
            )
        return replace(clip, gate=gate, observed=detections, observed_pig=None)

    def tallied(self, tally: Tally, line: Line | None, fps: float | None) -> Clip:
        """A real video with only the totals that a person counted."""
        gate, detections = self.detections(tally.path, tally.line or line, tally.fps or fps)
        first_s, last_s = detections.frames.time_s[[0, -1]]
        truth = Truth.of_tally(tally.forward, tally.backward, first_s, last_s)
        return Clip(tally.name, 0, gate, truth, detections)

    def detections(
        self, source: AnyPath, line: Line | None, fps: float | None
    ) -> tuple[Gate, Detections]:
        spec = GateSpec(line, fps=fps)
        with opened(resolve_pictures(source), self.settings, spec) as (
            pictures,
            gate,
        ):
            pipeline = Pipeline(pictures, gate, self.settings, appearance=self.appearance)
            with closing(pipeline.read(never)) as items:
                frames = [item.boxes for item in items if isinstance(item, Sighting)]
        if pictures.damage:
            raise InputError(
                f"{os.fspath(source)} is damaged, so it cannot be scored: {pictures.damage}."
            )
        return gate, Detections.joined(frames)
