"""Reading a request's JSON, and answering with JSON, a refusal or one of pigsim's own files."""

from pathlib import Path
from typing import TypeVar

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from pigsim.counting.errors import InputError

STATIC_PATH = "/static/"
MAX_BODY_BYTES = 64 * 1024

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
# A request chooses among these by name, so no path is ever built from one.
_OWN_FILES = {
    path.name: path
    for package in ("report", "web")
    for path in (Path(__file__).parents[1] / package / "page_parts").iterdir()
    if path.suffix in _MEDIA_TYPES
}

Body = TypeVar("Body")


async def read_json(request: Request, shape: type[Body]) -> Body:
    """The body as a msgspec type. An empty body is an empty object."""
    body = b""
    async for part in request.stream():
        if len(body := body + part) > MAX_BODY_BYTES:
            raise HTTPException(413, f"a request has at most {MAX_BODY_BYTES:,} bytes.")
    try:
        return msgspec.json.decode(body or b"{}", type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"the request's JSON cannot be used: {error}.") from None


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def refusal(status: int, message: str) -> Response:
    return json_response({"error": message}, status)


def own_file(name: str, status: int = 200) -> Response:
    """A page, stylesheet or script from web/page_parts or report/page_parts."""
    if (path := _OWN_FILES.get(name)) is None:
        raise HTTPException(404)
    return Response(path.read_bytes(), status, media_type=_MEDIA_TYPES[path.suffix])
