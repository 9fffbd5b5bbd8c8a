"""The server that both pages share, and its guards."""

import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from browsers import PHONE
from starlette.responses import HTMLResponse
from starlette.routing import Route
from web_clients import ask

from pigsim.counting.errors import InputError
from pigsim.web.address import Address
from pigsim.web.messages import MAX_BODY_BYTES, json_response, read_json
from pigsim.web.server import MAX_CONNECTIONS, serving

TOKEN = "a-token-for-this-test"
ADDED = []


async def add(request):
    ADDED.append((await read_json(request, dict[str, int]))["pigs"])
    return json_response(ADDED[-1])


ROUTES = [
    Route("/", lambda request: HTMLResponse("<link rel=icon href=data:,><h1>front</h1>")),
    Route("/count", lambda request: json_response(7)),
    Route("/add", add, methods=["POST"]),
]


@pytest.fixture(scope="module")
def url():
    with serving(ROUTES, Address(token=None)) as served:
        yield served


@pytest.fixture(scope="module")
def locked_url():
    with serving(ROUTES, Address(token=TOKEN)) as served:
        yield served


def test_any_address_but_loopback_needs_a_good_token(monkeypatch):
    monkeypatch.delenv("PIGSIM_TOKEN", raising=False)
    for host in ("0.0.0.0", "::", "", "barn.example", "localhost.example"):
        with pytest.raises(InputError, match="needs a token"):
            Address(host)
    monkeypatch.setenv("PIGSIM_TOKEN", "short")
    with pytest.raises(InputError, match="16 to 200"):
        Address()
    monkeypatch.setenv("PIGSIM_TOKEN", TOKEN)
    assert Address("0.0.0.0").token == TOKEN
    assert TOKEN not in repr(Address())


def test_a_busy_port_is_named(url):
    port = urlsplit(url).port
    with pytest.raises(InputError, match=f"port {port}: address already in use. Give another"):
        Address(port=port).listen()


def test_only_local_names_and_the_servers_own_pages_are_answered(url):
    assert url.startswith("http://127.0.0.1:")
    for host in ("localhost:1", "[::1]:1", "127.0.0.1"):
        assert ask(url, "/count", Host=host).json == 7
    for host in ("rebound.example", "127.0.0.1.example:80", "localhost@a.example", ""):
        assert ask(url, "/count", Host=host).status == 403
    assert ask(url, "/add", {"pigs": 1}, Origin=url.rstrip("/")).json == 1
    for origin in ("http://a.example", "http://127.0.0.1:1", "null"):
        assert ask(url, "/add", {"pigs": 2}, Origin=origin).status == 403
    assert 2 not in ADDED
    link = {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "document"}
    assert (ask(url, "/", **link).status, ask(url, "/count", **link).status) == (200, 403)


def test_another_page_can_neither_drive_nor_read_nor_frame_it(url, screen):
    with serving(ROUTES, Address(token=None)) as other_url:
        screen.open(other_url)
        screen.browser.execute_cdp_cmd("Page.setBypassCSP", {"enabled": True})
        screen.browser.refresh()
        outcomes = screen.browser.execute_async_script(
            """const [url, done] = arguments, frame = document.createElement("iframe");
            const framed = new Promise(loaded => frame.onload = loaded);
            document.body.append(Object.assign(frame, {src: url}));
            Promise.allSettled([
              fetch(url + "add", {method: "POST", mode: "no-cors", body: '{"pigs": 3}'}),
              fetch(url + "count"), framed,
            ]).then(all => done(all.map(each => each.status)));""",
            url,
        )
        screen.browser.execute_cdp_cmd("Page.setBypassCSP", {"enabled": False})
        screen.browser.switch_to.frame(0)
        assert screen.text("h1") != "front"
        screen.browser.switch_to.default_content()
    assert outcomes[1] == "rejected"
    assert 3 not in ADDED
    assert "frame-ancestors 'none'" in ask(url).headers["content-security-policy"]


def test_a_program_gives_the_token_in_a_header(locked_url):
    assert ask(locked_url, "/count", Authorization=f"Bearer {TOKEN}", Host="barn:80").json == 7
    for wrong in ("", "Bearer ", f"Bearer {TOKEN}x", "Bearer é"):
        assert ask(locked_url, "/add", {"pigs": 4}, Authorization=wrong).status == 401
    assert ask(locked_url, f"/count?token={TOKEN}").status == 401
    assert ask(locked_url, "/static/../count").status == 404
    assert 4 not in ADDED


def test_a_phone_is_asked_for_the_token_once(locked_url, screen):
    screen.open(f"{locked_url}?token=wrong", PHONE).until_text("header", "needs its token")
    screen.press("input")
    screen.keys(TOKEN, "\n")
    screen.until_text("h1", "front")
    assert screen.browser.current_url == locked_url
    assert screen.browser.execute_script("return document.cookie") == ""
    assert screen.open(locked_url).text("h1") == "front"


def test_only_its_own_files_are_served(url):
    assert ask(url, "/static/page.css").headers["content-type"].startswith("text/css")
    for path in ("../server.py", "%2e%2e%2fserver.py", "..", "/etc/hostname", "a%00.css"):
        assert ask(url, f"/static/{path}").status == 404


@pytest.mark.parametrize("body", [b"{", b"[]", b'{"pigs": "5"}', b'{"\xff": 1}', b"[" * 9000])
def test_a_bad_body_is_explained(url, body):
    answer = ask(url, "/add", body)
    assert answer.status == 400
    assert "JSON cannot be used" in answer.json["error"]


def test_a_large_body_is_refused_before_it_has_all_come(url):
    too_much = b" " * (MAX_BODY_BYTES + 1)
    assert ask(url, "/add", too_much, Content_Length=str(10**12)).status == 413


def test_silent_clients_neither_pile_up_nor_hold_up_the_end():
    with ExitStack() as clients, serving(ROUTES, Address(token=None)) as url:
        silent = []
        for _ in range(MAX_CONNECTIONS + 1):
            place = "127.0.0.1", urlsplit(url).port
            silent.append(clients.enter_context(socket.create_connection(place, 60)))
        silent[-1].sendall(b"POST /add HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        assert silent[0].recv(1) == b""
        assert ask(url, "/count").json == 7
