"""What a review leaves, in words."""

import shlex
from collections.abc import Iterator

from pigsim.report.tables import clock, counted, percent
from pigsim.reviewing.results import Reviewed


def review_lines(result: Reviewed) -> Iterator[str]:
    for each in result.videos:
        line = ",".join(f"{value:g}" for value in each.line_px)
        yield f"{each.video}: {each.forward} forward and {each.backward} backward, at --line {line}"
        skipped = f", and skipped {clock(each.skipped_s)} as still" * bool(each.skipped_s)
        yield f"  Watched {clock(each.watched_s)} of {clock(each.duration_s)} in full{skipped}."
        if (standing := each.standing) and (interval := standing.accuracy_interval):
            score, (low, high) = standing.score, interval
            doubt = f"95% interval {percent(low)} to {percent(high)}"
            doubt = doubt if low > 0 else "its interval reaches down to zero"
            yield (
                f"  There {standing.label} is {percent(score.accuracy)} accurate on "
                f"{counted(score.required, 'crossing')} ({doubt}), "
                f"with {score.missed} missed and {score.extra} extra."
            )
    if marks := [each.marks for each in result.videos if each.marks and each.standing]:
        yield f"To guard this: {shlex.join(['pigsim', 'check', *marks, '--update'])}"
