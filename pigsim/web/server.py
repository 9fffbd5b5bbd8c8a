"""Serving a page's routes from a thread, behind the guard."""

import asyncio
import math
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.h11_impl import H11Protocol

from pigsim.counting.errors import InputError
from pigsim.web.address import Address, url_of
from pigsim.web.guard import Guard
from pigsim.web.messages import STATIC_PATH, own_file, refusal

MAX_CONNECTIONS = 64


@contextmanager
def serving(
    routes: Sequence[BaseRoute], address: Address, most_requests_per_s: float = math.inf
) -> Iterator[str]:
    """Serve until the block ends, and give the URL. An `InputError` in a route is a 400."""
    app = Starlette(
        routes=[*routes, Route(STATIC_PATH + "{name}", _static_file)],
        exception_handlers=dict.fromkeys((InputError, HTTPException, ClientDisconnect), _refuse),
    )
    with address.listen() as listener:
        config = uvicorn.Config(
            _paced(Guard(app, address.token, listener.getsockname()[1]), most_requests_per_s),
            http=_Connection,
            ws="none",
            lifespan="off",
            backlog=MAX_CONNECTIONS,
            log_config=None,
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), name="web", daemon=True)
        url = url_of(listener)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


class _Connection(H11Protocol):
    """uvicorn lets silent clients use up the process's files, and waits for them at the end."""

    heard_s = 0.0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.heard_s = time.monotonic()
        everyone = sorted(cast(set[_Connection], self.connections), key=lambda each: each.heard_s)
        for quietest in everyone[:-MAX_CONNECTIONS]:
            quietest.transport.abort()

    def data_received(self, data: bytes) -> None:
        self.heard_s = time.monotonic()
        super().data_received(data)

    def shutdown(self) -> None:
        super().shutdown()
        self.loop.call_later(1, self.transport.abort)


def _paced(app: ASGIApp, most_per_s: float) -> ASGIApp:
    """The whole thread sleeps, so that a flood waits in the network and takes no processor."""
    next_s = 0.0

    async def paced(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal next_s
        time.sleep(max(0.0, next_s - time.monotonic()))
        next_s = time.monotonic() + 1 / most_per_s
        await app(scope, receive, send)

    return paced


def _static_file(request: Request) -> Response:
    return own_file(request.path_params["name"])


def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail)
    return refusal(400, str(error))
