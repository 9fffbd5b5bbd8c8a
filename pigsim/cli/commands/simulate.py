"""`pigsim simulate`."""

from pathlib import Path
from typing import Annotated

from pigsim.cli import options
from pigsim.cli.options import argument, option
from pigsim.cli.output import compile_notice, progress_bar, show
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs

PANEL = options.COUNTING_PANEL


def command(
    scenario: Annotated[str, argument("A TOML file, a built-in name or a suite.", "SCENARIO")],
    out: Annotated[Path, option("The folder. A suite gets one inside for each clip.", "DIR")],
    seed: Annotated[int, option("The same seed gives the same clip anywhere.")] = 0,
    settings: options.SetOption = None,
    video: Annotated[bool, option("Draw video.mp4 too.", name="--video")] = False,
    look: options.LookOption = None,
    cutouts: options.CutoutsOption = None,
    backgrounds: options.BackgroundsOption = None,
    json_path: options.JsonOption = None,
) -> None:
    """Write a simulated clip as a MOTChallenge folder, with its true crossings."""
    from pigsim.api.simulate import folders_for, simulate
    from pigsim.sim.catalogue import load_scenarios

    suite = load_scenarios(scenario)
    places = folders_for(suite[:1] if suite[0].fitted else suite, out)  # a fit's first is its best
    files = (file for _, folder in places for file in kinds.simulation_at(folder))
    check_outputs([scenario, cutouts, backgrounds], *files)  # before a suite's first is written
    results, lines = [], []
    for each, folder in places:
        with compile_notice(), progress_bar(each.name) as progress:
            clip = simulate(
                each,
                seed,
                out=folder,
                settings=options.parse_assignments(settings),
                video=video,
                look=options.parse_assignments(look, "--look"),
                cutouts=cutouts,
                backgrounds=backgrounds,
                progress=progress,
            )
        truth, frames = clip.truth, len(clip.observed.frames)
        results.append(
            {
                "scenario": clip.name,
                "seed": seed,
                "out": str(folder),
                "frames": frames,
                "forward": truth.forward,
                "backward": truth.backward,
                "optional": truth.optional,
                "line_px": clip.gate.line_px,
                "input_hash": clip.input_hash(),
            }
        )
        lines.append(
            f"{folder}: {frames} frames; {truth.forward} forward and {truth.backward} backward "
            f"crossings of {clip.gate}; {truth.optional} optional events."
        )
    show(results[0] if len(results) == 1 else {"clips": results}, json_path, *lines)
