"""`pigsim.simulate`."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.harness.trials.trial import seed_range
from pigsim.inputs.sources import SEQUENCE_VIDEO
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs
from pigsim.sim.catalogue import load_scenario
from pigsim.sim.clip import Clip
from pigsim.sim.recorded import write_clip
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate as simulate_clip


def simulate(
    scenario: AnyPath | Scenario,
    seed: int = 0,
    *,
    out: AnyPath | None = None,
    settings: Mapping[str, Any] | None = None,
    video: bool = False,
    look: Mapping[str, Any] | None = None,
    cutouts: AnyPath | None = None,
    backgrounds: AnyPath | None = None,
    progress: Callable[[int, int], None] | None = None,
    force: bool = False,
) -> Clip:
    """Simulate a scenario, changed by the dotted keys of `settings`, and return the clip.

    With `out`, write it there as a MOTChallenge folder with its true crossings, replacing an
    earlier simulation, or with `force` any clip.

    With `video`, draw it too: `look` fixes what the seed would otherwise
    choose, and `cutouts` and `backgrounds` are folders of real photos to draw with.
    """
    loaded = scenario if isinstance(scenario, Scenario) else load_scenario(scenario)
    changed = with_settings(loaded, settings or {})
    if video and out is None:
        raise InputError("a video needs a folder to go into. Give `out`.")
    if not video and (look or cutouts or backgrounds):
        raise InputError("--look, --cutouts and --backgrounds change the video. Add --video.")
    if out is not None:
        inputs = [None if isinstance(scenario, Scenario) else scenario, cutouts, backgrounds]
        check_outputs(inputs, *kinds.simulation_at(Path(out)), force=force)
    clip = simulate_clip(changed, seed_range(1, seed)[0])
    if out is None:
        return clip
    video_path = Path(out, SEQUENCE_VIDEO)
    if video:
        from pigsim.api.write_video import write_video
        from pigsim.detector.synthetic.photos import load_photos
        from pigsim.sim.render.look import choose_look

        chosen, photos = choose_look(seed, look or {}), load_photos(cutouts, backgrounds)
    write_clip(clip, out)
    # An earlier simulation's video would not match this truth.
    video_path.unlink(missing_ok=True)
    if video:
        write_video(clip, video_path, look=chosen, photos=photos, progress=progress)
    return clip


def folders_for(scenarios: Sequence[Scenario], out: Path) -> list[tuple[Scenario, Path]]:
    """Where each scenario goes: a single one into `out`, and a suite into folders inside it."""
    if len(scenarios) == 1:
        return [(scenarios[0], out)]
    names = [re.sub(r"[^\w-]", "-", scenario.name) for scenario in scenarios]
    if len({name.lower() for name in names}) < len(names):
        raise InputError("two scenarios' names differ only in case or punctuation. Rename one.")
    return [(scenario, out / name) for scenario, name in zip(scenarios, names, strict=True)]
