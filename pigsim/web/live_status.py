"""What the live page shows, read from the log."""

import math
from typing import Any

from pigsim.edge.log.batch_record import gap_reasons, why_uncertain
from pigsim.edge.log.event_log import EventLog
from pigsim.edge.outputs.monitor import Monitor

STARTING = {"health": {"state": "starting", "problems": []}}

_RECENT_S = 4.0  # a trouble that lasts is logged again within this time


def status(log: EventLog, monitor: Monitor) -> dict[str, Any]:
    watch = log.watch()
    assert watch is not None
    problems = gap_reasons(log.gaps_and_doubts(watch.seen_until_s - _RECENT_S))
    problems += ["the counter has stopped"] * watch.has_ended
    everything = outside = monitor.totals
    batch = None
    if log.latest_id("batches"):
        span = log.find_batch()
        latest = log.batch(span.id)
        reasons = why_uncertain(latest, log.gaps_and_doubts(span.start_s, span.end_s))
        batch, outside = {**latest.as_json(), "reasons": reasons}, log.counts(span.end_s, math.inf)
    return {
        "health": {"state": "trouble" if problems else "ok", "problems": problems},
        "run": watch.run,
        "batch": batch,
        "since_batch": _totals(*outside),
        "logged": _totals(*everything),
        # A page reads the list of batches again when this changes.
        "corrections": log.latest_id("corrections"),
    }


def _totals(forward: int, backward: int) -> dict[str, int]:
    return {"forward": forward, "backward": backward, "net": forward - backward}
