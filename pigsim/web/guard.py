"""Keeps other sites' pages, and visitors without the token, from reading or driving the server."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pigsim.web.address import TOKEN_VARIABLE, is_loopback
from pigsim.web.messages import STATIC_PATH, own_file, refusal

_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "cross-origin-opener-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
_COOKIE_LIFE_S = 400 * 86_400  # the longest that browsers allow


class Guard:
    """A response may set its own value for any of the headers that this adds."""

    def __init__(self, app: ASGIApp, token: str | None, port: int) -> None:
        self._app, self._token = app, token
        self._cookie = f"pigsim-{port}"  # a host's ports share their cookies

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._own_answer(Request(scope)) or self._app
        await answer(scope, receive, send_with_headers)

    def _own_answer(self, request: Request) -> Response | None:
        """None for a request that may go on."""
        if _is_from_another_site(request):
            return refusal(403, "another site's page may not use this server.")
        if self._token is None:
            if is_loopback(_host_name(request)):
                return None
            return refusal(403, f"without {TOKEN_VARIABLE}, this server answers only to localhost.")
        path = request.scope["path"]
        is_front_page = request.method == "GET" and path == "/"
        if is_front_page and self._is_token(request.query_params.get("token", "")):
            signed_in = RedirectResponse("/", 303)
            signed_in.set_cookie(self._cookie, self._token, _COOKIE_LIFE_S, httponly=True)
            return signed_in
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        given = bearer, request.cookies.get(self._cookie, "")
        if path.startswith(STATIC_PATH) or any(map(self._is_token, given)):
            return None
        if is_front_page:
            denied = own_file("sign_in.html", 401)
        else:
            denied = refusal(401, "give the token, as the header `Authorization: Bearer TOKEN`.")
        denied.headers["www-authenticate"] = "Bearer"
        return denied

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), str(self._token).encode())


def _is_from_another_site(request: Request) -> bool:
    """Such a page may only link to the front page. Programs send neither header."""
    headers = request.headers
    if "origin" in headers:  # browsers send it with whatever can change something
        return headers["origin"].partition("://")[2] != headers.get("host")
    is_link = headers.get("sec-fetch-dest") == "document" and request.scope["path"] == "/"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_link


def _host_name(request: Request) -> str:
    host = request.headers.get("host", "").lower()
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
