"""Trials of whole chains, detector included, on rendered or real video."""

import hashlib
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from pigsim.adapters.printed_totals import as_events
from pigsim.adapters.video_command import VideoCommand
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, reading
from pigsim.counting.gate import GateSpec
from pigsim.edge.settings import VideoSettings
from pigsim.harness.explain.blame import Explanation
from pigsim.harness.ranking.experiment import Experiment, Revisit
from pigsim.harness.trials.fitting import fitted
from pigsim.harness.trials.parallel import Progress, Workers
from pigsim.harness.trials.trial import ClipSource, Trial, clip_of, plan_trials, run_video_trial
from pigsim.inputs.filmed_clips import ClipDetector, kept_files
from pigsim.inputs.rendered_videos import pictures_hash, place_video
from pigsim.inputs.scenarios import NamedScenarios, ScenarioOptions
from pigsim.inputs.sources import SEQUENCE_VIDEO, resolve_pictures
from pigsim.inputs.stages import is_script, script_named
from pigsim.inputs.tally_sheets import MAX_TALLY, Log
from pigsim.inputs.trials import NamedTrials
from pigsim.outputs.kinds import PlannedFile
from pigsim.sim.clip import Clip
from pigsim.sim.scenario import Scenario

COMMAND_TIMEOUT_S = 3600.0

_BLOCK_BYTES = 1 << 20


class Filming(NamedTuple):
    settings: VideoSettings
    look: Mapping[str, Any]
    keep: AnyPath | None = None  # the folder for each video's detections
    command_timeout_s: float = COMMAND_TIMEOUT_S


class _Take(NamedTuple):
    source: ClipSource | Log
    seed: int

    @property
    def folder_name(self) -> str:
        return f"{re.sub(r'[^A-Za-z0-9]+', '-', self.source.name).strip('-')}-{self.seed}"


@dataclass(frozen=True)
class VideoExperiment(Experiment):
    """A trial's input is its pictures, so another model is judged on the same input."""

    logs: Sequence[Log]
    spec: GateSpec  # for what a log's sheet leaves empty
    programs: Mapping[str, VideoCommand]
    filming: Filming
    # By a recording's path, what trials call it.
    names: Mapping[Path, str] = field(default_factory=dict)
    _seen: dict[tuple[str, int], tuple[Clip, Trial]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, named: NamedTrials, options: ScenarioOptions, seeds: range, filming: Filming
    ) -> "VideoExperiment":
        timeout_s = filming.command_timeout_s
        scripts = [script_named(str(each)) for each in named.counters if is_script(each)]
        programs = {script.name: script.on_video(timeout_s) for script in scripts} | {
            command: VideoCommand.of(command, timeout_s) for command in named.commands
        }
        stages = replace(named, counters=[each for each in named.counters if not is_script(each)])
        contenders = stages.contenders()
        if filming.look and not named.scenarios.holds(Scenario, Clip):
            raise InputError("--look does not apply to recordings, which are not rendered.")
        if filming.settings.reid_model and not any(each.needs_appearance for each in contenders):
            raise InputError("--reid does not apply to these trackers, which use no appearance.")
        if filming.settings.model and not (contenders or filming.keep):
            raise InputError("--model does not apply to a script or a command, which has its own.")
        items = named.scenarios.items
        logs = [each for each in items if isinstance(each, Log) and each.totals is not None]
        others = NamedScenarios(tuple(each for each in items if each not in logs)).load(options)
        declared = [script.supports for script in scripts]
        sources = [
            fitted(each, declared) if isinstance(each, Scenario) else each for each in others
        ]
        return cls(sources, seeds, contenders, Workers(1), logs, options.spec, programs, filming)

    @property
    def kept(self) -> list[PlannedFile]:
        """The files that running it writes."""
        if (keep := self.filming.keep) is None:
            return []
        if len({take.folder_name.lower() for take in self._takes}) < len(self._takes):
            raise InputError(
                "two names differ only in case or punctuation. Rename one to keep both."
            )
        places = ((take.source, Path(keep, take.folder_name)) for take in self._takes)
        return [file for place in places for file in kept_files(*place)]

    def run(self, progress: Progress | None = None, *, tracking: bool = False) -> tuple[Trial, ...]:
        trials, takes, keep = [], self._takes, self.filming.keep
        appearance = any(each.needs_appearance for each in self.contenders)
        detector = ClipDetector(self.filming.settings, appearance)
        for take in takes:
            with TemporaryDirectory(prefix="pigsim-") as temporary:
                folder = Path(temporary) if keep is None else Path(keep, take.folder_name)
                clip, video, input_hash = self._filmed(take, folder, detector)
                if keep is not None:
                    detector.save(clip, folder)
                clip = replace(clip, name=self.names.get(Path(clip.name), clip.name))
                trial = run_video_trial(
                    clip, video, self.contenders, self.programs, tracking=tracking
                )
            trials.append(replace(trial, input_hash=input_hash))
            self._seen[trial.scenario, trial.seed] = clip, trial
            if progress is not None:
                progress(len(trials), len(takes))
        return tuple(trials)

    def source_of(self, revisit: Revisit) -> ClipSource:
        return self._seen[revisit.scenario, revisit.seed][0]

    def explain(self, revisit: Revisit) -> list[Explanation]:
        """A program's totals are shown as they were, with no tracks."""
        clip, trial = self._seen[revisit.scenario, revisit.seed]
        runs = super().explain(revisit)
        for name in filter(self.programs.__contains__, revisit.names):
            score, failure = trial.outcomes[name].score, trial.outcomes[name].failure
            totals = min(score.forward, MAX_TALLY), min(score.backward, MAX_TALLY)
            events = as_events(totals, clip.observed.frames.time_s[-1])
            run = Explanation(clip, name, None, score, None, events, failure=failure)
            runs.append(replace(run, delay_s=math.inf))
        return runs

    @property
    def _takes(self) -> list[_Take]:
        planned = plan_trials(self.sources, self.seeds)
        return [*(_Take(*each) for each in planned), *(_Take(log, 0) for log in self.logs)]

    def _filmed(self, take: _Take, folder: Path, detector: ClipDetector) -> tuple[Clip, Path, str]:
        """The clip with the detector's boxes, its video, and a hash of its pictures and line."""
        source, look = take.source, self.filming.look
        if isinstance(source, Log):
            clip = detector.tallied(source, self.spec)
            return clip, Path(source.source.name), _files_hash(source.source.files, clip)
        if isinstance(source, Clip) and source.bodies is None:
            clip, files = (
                detector.labelled(source, source.name),
                resolve_pictures(source.name).files,
            )
            return clip, Path(source.name, SEQUENCE_VIDEO), _files_hash(files, clip)
        clip, video = clip_of(source, take.seed, self.contenders), folder / SEQUENCE_VIDEO
        place_video(source, clip, look, video)
        needs_boxes = self.contenders or self.filming.keep is not None
        return (
            detector.labelled(clip, video) if needs_boxes else clip,
            video,
            pictures_hash(clip, look),
        )


def _files_hash(files: Iterable[Path], clip: Clip) -> str:
    digest = hashlib.sha256(repr(clip.gate).encode())
    for path in filter(Path.is_file, files):
        with reading(path), path.open("rb") as file:
            while block := file.read(_BLOCK_BYTES):
                digest.update(block)
    return digest.hexdigest()[:16]
