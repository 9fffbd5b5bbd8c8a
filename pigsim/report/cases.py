"""Cases that were found or replayed, for the terminal and as a page."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from rich.console import RenderableType
from rich.text import Text

from pigsim.counting.files import AnyPath
from pigsim.harness.explain.blame import Explanation
from pigsim.harness.trials.verdict import Verdict
from pigsim.report.blame import cause, what_happened
from pigsim.report.page import Headline, write_page
from pigsim.report.replay import Replay
from pigsim.report.tables import clock

_MOST_MISCOUNTS = 10


def case_lines(
    heading: str, story: Sequence[str], verdict: Verdict, explanation: Explanation
) -> Iterator[RenderableType]:
    """What happens in a case, what the counter made of it, and each miscount."""
    yield Text(f"\n{heading}", style="bold")
    yield from (Text(f"  {sentence}") for sentence in story if sentence != str(verdict))
    outcome = str(verdict) if verdict.outcome.failure else f"{explanation.label} {verdict}"
    yield Text(f"  {outcome}.", style="green" if verdict.is_right else "red")
    for each in () if verdict.is_right else explanation.miscounts[:_MOST_MISCOUNTS]:
        why = f" ({cause(each)})" if each.stage else ""
        yield Text(f"  At {clock(each.time_s)}: {what_happened(each)}{why}.")


def write_cases_page(
    path: AnyPath,
    title: str,
    headline: Headline,
    shown: Iterable[RenderableType],
    runs: Mapping[str, Explanation],
) -> None:
    """A page of what a command printed, and a replay of each run under its title."""
    replays = (
        Replay.of([run], name) for name, run in runs.items() if len(run.clip.observed.frames)
    )
    write_page(path, title, headline, *replays, *shown)
