"""Names each event's batch, and announces what any process does to the log's batches."""

import math
import time
from collections.abc import Callable, Sequence

from pigsim.counting.events import EventRecord
from pigsim.counting.gap import Gap
from pigsim.counting.live import LiveCount
from pigsim.counting.loop import Listener
from pigsim.edge.log.clock import SETTLE_S
from pigsim.edge.log.event_log import BatchSpan, batch_keys
from pigsim.edge.log.recorder import Recorder
from pigsim.edge.pipeline import Sighting

_LOOK_EVERY_S = 0.25
_STEPS = ("batch_start", "batch_end", "batch_result")


class BatchEvents(Listener[Sighting]):
    def __init__(
        self, recorder: Recorder, source: str, hearers: Sequence[Callable[[EventRecord], None]]
    ) -> None:
        self._recorder, self._source, self._hearers = recorder, source, hearers
        self._log = log = recorder.log
        # The oldest batch with something to announce, and how many steps each has had announced.
        open_one = log.batch_at(recorder.seen_s)
        self._first_id = open_one.id if open_one else log.latest_id("batches") + 1
        self._announced = {open_one.id: 1} if open_one else {}
        self._next_correction = log.latest_id("corrections") + 1
        self._looked_s = -math.inf

    def announce(self, event: EventRecord) -> None:
        """Pass on one of the count's own events. A crossing has its batch from the recorder."""
        if event["type"] == "start":
            event |= batch_keys(self._log.batch_at(self._log.clock().steady_s))
        else:
            self._look()  # so that a batch's start comes before its events
            if "start_s" in event:
                event |= batch_keys(self._log.batch_at(self._recorder.steady_s(event["start_s"])))
        self._tell(event)

    def on_frames(self, sighting: Sighting, live: LiveCount) -> None:
        if time.monotonic() - self._looked_s >= _LOOK_EVERY_S:
            self._look()

    def on_gap(self, gap: Gap) -> None:
        if gap.is_open:
            self._look()

    def on_end(self) -> None:
        self._look(is_over=True)

    def _look(self, *, is_over: bool = False) -> None:
        self._looked_s = time.monotonic()
        for span in self._log.batch_spans(self._first_id):
            has_ended = span.end_s < math.inf
            is_settled = has_ended and (is_over or self._recorder.seen_s >= span.end_s + SETTLE_S)
            reached = 1 + has_ended + is_settled
            for step in _STEPS[self._announced.pop(span.id, 0) : reached]:
                self._tell_of(span, step, self._details(span, step))
            if is_settled:
                self._first_id = span.id + 1
            else:
                self._announced[span.id] = reached
        for correction in self._log.corrections(self._next_correction):
            self._next_correction = correction.pop("id") + 1
            span = self._log.find_batch(correction["batch_id"])
            self._tell_of(span, "batch_correction", correction)

    def _details(self, span: BatchSpan, step: str) -> EventRecord:
        if step == "batch_result":
            self._recorder.save_progress()  # or else a kill would unsettle it
            return {"totals": self._log.batch(span.id).as_json()}
        batch = self._log.batch(span.id).as_json()
        keys = ("started_at", "expected") if step == "batch_start" else ("ended_at",)
        return {key: batch[key] for key in keys}

    def _tell_of(self, span: BatchSpan, kind: str, details: EventRecord) -> None:
        self._tell({"type": kind, "source": self._source, **batch_keys(span), **details})

    def _tell(self, event: EventRecord) -> None:
        for hearer in self._hearers:
            hearer(event)
