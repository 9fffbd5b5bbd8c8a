"""Options of the commands that run trials: `compare`, `check`, `stress` and `tune`."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from pigsim.cli.options import SCRIPT_HELP, STAGE_HELP, option, refuse_given
from pigsim.counting.errors import InputError

if TYPE_CHECKING:
    from pigsim.inputs.scenarios import NamedScenarios, ScenarioNames

SCENARIOS_HELP = (
    "TOML files, built-in names (paper/7), suites (paper), saved cases, MOTChallenge folders with "
    "truth, or CSV sheets of logs and their totals."
)
TRACKERS_HELP = "Puts every counter behind this tracker. Repeat it to try each with each."
AUTO_HELP = "auto, as in count: corridor for ledger, and bytetrack for the rest."

CountersOption = Annotated[
    list[str] | None, option(f"{STAGE_HELP} May be repeated.", name="--counter")
]
ScriptsOption = Annotated[
    list[str] | None,
    option(f"{SCRIPT_HELP} May be repeated.", "'FILE.py ARGUMENTS'", name="--script"),
]
TrackersOption = Annotated[
    list[str] | None, option(f"{TRACKERS_HELP} Default: {AUTO_HELP}", name="--tracker")
]
TallyOption = Annotated[
    str | None,
    option("The true totals of a log that has no labels.", "FORWARD,BACKWARD|NET", name="--tally"),
]


def parse_tally(text: str | None) -> tuple[int, int] | int | None:
    if text is None:
        return None
    if net := re.fullmatch(r"\s*(?:net\s*[=:]?\s*)?([+-]?[0-9]{1,9})\s*", text, re.IGNORECASE):
        return int(net[1])
    if not (match := re.fullmatch(r"\s*([0-9]{1,9})\s*[,;/ ]\s*(0|[1-9][0-9]{0,8})\s*", text)):
        raise InputError(
            f"--tally {text!r}: give the forward and backward totals, such as 212,3, or the net "
            "total, such as 209."
        )
    return int(match[1]), int(match[2])


def named_scenarios(
    context: typer.Context, names: "ScenarioNames", *seeding: str
) -> "NamedScenarios":
    """Resolve the scenarios. If none is simulated, refuse the `seeding` options."""
    from pigsim.inputs.scenarios import resolve_scenarios
    from pigsim.sim.scenario import Scenario

    if not (named := resolve_scenarios(names)).holds(Scenario):
        ignored = (name for name in seeding if name != "--seeds" or context.params["seeds"] != 1)
        refuse_given(context, "recordings, which are counted once", *ignored)
    return named
