"""A tuning as terminal tables."""

import shlex
from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from pigsim.harness.tuning.results import Gain, Tuning
from pigsim.report.tables import counted, percent, plain_table


def tuning_tables(tuning: Tuning) -> Iterator[RenderableType]:
    """Each pair as shipped and as tuned, and the options that give the tuned ones."""
    gains = tuning.gains
    truth = gains[0].shipped.score
    table = plain_table(
        f"On {counted(truth.clips, 'clip')} that the search never saw, with "
        f"{counted(truth.required, 'crossing')}",
        "As shipped -> tuned",
        *("ACC", "AE", "Missed + extra", "Tried", "p", "Tuned is"),
    )
    for gain in gains:
        before, after = gain.shipped.score, gain.tuned.score
        table.add_row(
            Text(gain.shipped.label),
            f"{percent(before.accuracy)} -> {percent(after.accuracy)}",
            f"{before.errors} -> {after.errors}",
            f"{before.missed + before.extra} -> {after.missed + after.extra}",
            str(gain.pair.tried),
            f"{gain.p_value:.3f}",
            gain.verdict,
        )
    yield table
    yield Text(
        f"Each pair had a budget of {tuning.budget} settings, "
        f"on {counted(len(tuning.searched), 'clip')}.",
        style="dim",
    )
    yield from _failures(tuning)
    for gain in gains:
        yield Text(f"\n{gain.shipped.label}", style="bold")
        yield _options(gain)


def _failures(tuning: Tuning) -> Iterator[Text]:
    first: dict[str, str] = {}
    for trial in reversed(tuning.held_out.trials):
        first |= {name: each.failure for name, each in trial.outcomes.items() if each.failure}
    return (Text(f"{name} failed: {failure}", style="red") for name, failure in first.items())


def _options(gain: Gain) -> str:
    pair = gain.pair
    return shlex.join(["--tracker", pair.tracker.tuned, "--counter", pair.counter.tuned])
