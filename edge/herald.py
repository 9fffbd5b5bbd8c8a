"""The records of `--jsonl`, which are the same for video and for saved boxes."""

from collections.abc import Callable, Iterable
from typing import Any

from pigsim.counting.doubt import Doubt

Record = dict[str, Any]


class Herald:
    """Keeps the running totals, from those given, and announces the start at once."""

    def __init__(
        self,
        source_name: str,
        on_event: Callable[[Record], None] | None,
        log: str | None = None,
        forward: int = 0,
        backward: int = 0,
    ) -> None:
        self._source_name, self._on_event = source_name, on_event
        self.totals = {"forward": forward, "backward": backward}
        self.announce("start", {"log": log, **self.totals})

    def crossings(self, events: Iterable[Record]) -> None:
        for event in events:
            self.totals[event["direction"]] += 1
            net = self.totals["forward"] - self.totals["backward"]
            self.announce("crossing", {**event, **self.totals, "net": net})

    def doubt(self, doubt: Doubt) -> None:
        self.announce("review", doubt._asdict())

    def announce(self, kind: str, details: Record) -> None:
        if self._on_event is not None:
            self._on_event({"type": kind, "source": self._source_name, **details})
