"""The live page and its HTTP API. They reach the count only through its log and its monitor."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from pigsim.counting.errors import InputError
from pigsim.edge.log.batch_record import BatchRecord
from pigsim.edge.log.event_log import EventLog
from pigsim.edge.outputs.monitor import Monitor
from pigsim.web import live_status
from pigsim.web.address import Address
from pigsim.web.messages import json_response, own_file, read_json
from pigsim.web.receipt import receipt_name, write_receipt
from pigsim.web.server import serving

_MOST_REQUESTS_PER_S = 50  # ten viewers' worth
_MOST_WAITING = 32
_BATCHES_LISTED = 20

Result = TypeVar("Result")


class _NewBatch(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    expected: int | None = None


class _NewCorrection(msgspec.Struct, forbid_unknown_fields=True):
    change: int
    reason: str


@contextmanager
def serving_live(address: Address) -> Iterator[Monitor]:
    monitor = Monitor()
    with (
        TemporaryDirectory(prefix="pigsim-") as scratch,
        closing(_LiveRoutes(monitor, Path(scratch))) as live,
        serving(live.routes, address, _MOST_REQUESTS_PER_S) as monitor.url,
    ):
        yield monitor


class _Worker:
    """One thread, which rests after each job for `rest` times as long as the job took.

    So no client can keep the log's lock, or a core, from the counter.
    """

    def __init__(self, rest: float) -> None:
        self._rest, self._ready_s, self._waiting = rest, 0.0, 0
        self._thread, self._closed = ThreadPoolExecutor(1), threading.Event()

    async def do(self, job: Callable[[], Result]) -> Result:
        if self._waiting >= _MOST_WAITING:
            raise HTTPException(503, "too many requests are waiting. Try again shortly.")
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(self._rested, job))
        finally:
            self._waiting -= 1

    def close(self, last_job: Callable[[], None] = lambda: None) -> None:
        self._closed.set()
        self._thread.submit(last_job)
        self._thread.shutdown()

    def _rested(self, job: Callable[[], Result]) -> Result:
        if self._closed.wait(self._ready_s - time.monotonic()):
            raise HTTPException(503, "the counter is stopping.")
        started_s = time.monotonic()
        try:
            return job()
        finally:
            self._ready_s = time.monotonic() + self._rest * (time.monotonic() - started_s)


class _LiveRoutes:
    def __init__(self, monitor: Monitor, scratch: Path) -> None:
        self._monitor, self._scratch = monitor, scratch
        self._log: EventLog | None = None  # it belongs to the reader's thread
        self._reader, self._printer = _Worker(rest=1), _Worker(rest=4)
        batch = "/api/batches/{id:int}"
        self.routes = [
            Route("/", lambda request: own_file("live.html")),
            Route("/api/status", self._status),
            Route("/api/picture", self._picture),
            Route("/api/events", self._events),
            Route("/api/batches", self._batches),
            Route("/api/batches", self._start, methods=["POST"]),
            Route(batch, self._batch),
            Route(f"{batch}/end", self._end, methods=["POST"]),
            Route(f"{batch}/corrections", self._correct, methods=["POST"]),
            Route(f"{batch}/receipt", self._receipt),
        ]

    def close(self) -> None:
        self._printer.close()
        self._reader.close(lambda: self._log.close() if self._log else None)

    async def _status(self, request: Request) -> Response:
        if self._monitor.log_path is None:
            return json_response(live_status.STARTING)
        return await self._answer(lambda log: live_status.status(log, self._monitor))

    async def _picture(self, request: Request) -> Response:
        if (jpeg := self._monitor.jpeg()) is None:
            return Response(status_code=204)
        return Response(jpeg, media_type="image/jpeg")

    async def _events(self, request: Request) -> Response:
        events = self._monitor.events_after(_number(request, "after") or 0)
        return json_response({"run": self._monitor.run, "events": events})

    async def _batches(self, request: Request) -> Response:
        before = _number(request, "before")

        def listed(log: EventLog) -> list[dict[str, Any]]:
            last = log.latest_id("batches")
            last = last if before is None else min(last, before - 1)
            return [each.as_json() for each in log.batches(last - _BATCHES_LISTED + 1, last)[::-1]]

        return await self._answer(listed)

    async def _start(self, request: Request) -> Response:
        new = await read_json(request, _NewBatch)
        return await self._answer(
            lambda log: BatchRecord.read(log, log.start_batch(new.name, new.expected)).as_json()
        )

    async def _batch(self, request: Request) -> Response:
        return json_response((await self._record(request)).as_json())

    async def _end(self, request: Request) -> Response:
        record = await self._record(request, EventLog.end_batch)
        return json_response(record.as_json())

    async def _correct(self, request: Request) -> Response:
        new = await read_json(request, _NewCorrection)
        record = await self._record(
            request, lambda log, batch_id: log.correct_batch(batch_id, new.change, new.reason)
        )
        return json_response(record.as_json())

    async def _receipt(self, request: Request) -> Response:
        record = await self._record(request)
        path = await self._printer.do(lambda: self._printed(record))
        return FileResponse(path, filename=receipt_name(record.batch))

    def _printed(self, record: BatchRecord) -> Path:
        """The one before is kept too, since its download may not have opened it yet."""
        for old in sorted(self._scratch.glob("*.html"))[:-1]:
            with suppress(PermissionError):  # Windows keeps a file that is open
                old.unlink()
        write_receipt(record, path := self._scratch / f"{time.monotonic_ns():020}.html")
        return path

    async def _record(
        self, request: Request, change: Callable[[EventLog, int], object] | None = None
    ) -> BatchRecord:
        batch_id = request.path_params["id"]

        def read(log: EventLog) -> BatchRecord:
            if not 0 < batch_id <= log.latest_id("batches"):
                raise HTTPException(404, f"the log has no batch {batch_id}.")
            if change:
                change(log, batch_id)
            return BatchRecord.read(log, batch_id)

        return await self._with_log(read)

    async def _answer(self, job: Callable[[EventLog], object]) -> Response:
        return json_response(await self._with_log(job))

    async def _with_log(self, job: Callable[[EventLog], Result]) -> Result:
        if (path := self._monitor.log_path) is None:
            raise HTTPException(503, "the counter is still starting.")

        def with_log() -> Result:
            try:
                self._log = self._log or EventLog(path)
                return job(self._log)
            except InputError as error:  # a log is named for its camera's address
                raise InputError(str(error).removeprefix(f"{path}: ")) from None

        return await self._reader.do(with_log)


def _number(request: Request, name: str) -> int | None:
    text = request.query_params.get(name)
    if text is not None and not (text.isascii() and text.isdecimal() and len(text) < 16):
        raise InputError(f"{name} must be a whole number.")
    return None if text is None else int(text)
