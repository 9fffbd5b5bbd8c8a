"""A tuning as terminal tables."""

import shlex
from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from pigsim.harness.ranking.comparison import Standing
from pigsim.harness.tuning.results import Gain, Tuning
from pigsim.report.comparison import CRASHED, per_load
from pigsim.report.tables import counted, marked, percent, plain_table

_FIGURES = ("Exact loads", "Net error/load", "ACC", "AE", "Missed + extra")


def tuning_tables(tuning: Tuning) -> Iterator[RenderableType]:
    """Each pair as shipped and as tuned, and the options that give the tuned ones."""
    gains = tuning.gains
    truth = gains[0].shipped.score
    title = (
        f"On {counted(truth.clips, 'clip')} that the search never saw, with "
        f"{counted(truth.required, 'crossing')}"
    )
    table = plain_table(
        marked(title, tuning.held_out.simulated_share),
        *("As shipped -> tuned", *_FIGURES, "Tried", "p", "Tuned is"),
    )
    for gain in gains:
        changes = map(" -> ".join, zip(_figures(gain.shipped), _figures(gain.tuned), strict=True))
        cells = str(gain.pair.tried), f"{gain.p_value:.3f}", gain.verdict
        table.add_row(Text(gain.shipped.label), *changes, *cells)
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


def _figures(standing: Standing) -> list[str]:
    if standing.failures:
        return [CRASHED, *"-" * (len(_FIGURES) - 1)]
    score = standing.score
    shares = [percent(score.exact_share, 1), per_load(score), percent(score.accuracy)]
    return [*shares, str(score.errors), str(score.missed + score.extra)]


def _failures(tuning: Tuning) -> Iterator[Text]:
    first: dict[str, str] = {}
    for trial in reversed(tuning.held_out.trials):
        first |= {name: each.failure for name, each in trial.outcomes.items() if each.failure}
    return (Text(f"{name} {CRASHED}: {failure}", style="red") for name, failure in first.items())


def _options(gain: Gain) -> str:
    pair = gain.pair
    return shlex.join(["--tracker", pair.tracker.tuned, "--counter", pair.counter.tuned])
