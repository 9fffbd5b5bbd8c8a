"""Where the server listens, and the token that it asks for."""

import ipaddress
import os
import re
import socket
from dataclasses import dataclass, field

from pigsim.counting.errors import InputError

TOKEN_VARIABLE = "PIGSIM_TOKEN"

_TOKEN = re.compile(r"[\w.~-]{16,200}", re.ASCII)  # safe in a URL, a header and a cookie
_MAKE_TOKEN = 'python3 -c "import secrets; print(secrets.token_urlsafe(12))"'


@dataclass(frozen=True)
class Address:
    """Where to serve a page.

    Attributes:
        host: one of this computer's addresses, or 0.0.0.0 for all of them.
        port: 0 takes any free one.
        token: what a visitor must give. Default: PIGSIM_TOKEN. Only loopback may go without.
    """

    host: str = "127.0.0.1"
    port: int = 0
    token: str | None = field(default_factory=lambda: os.getenv(TOKEN_VARIABLE) or None, repr=False)

    def __post_init__(self) -> None:
        if not 0 <= self.port <= 65535:
            raise InputError(f"a port is from 0 to 65535, not {self.port}.")
        if self.token is None and not is_loopback(self.host):
            raise InputError(
                f"other computers could reach {self.host}, so it needs a token. "
                f"Set {TOKEN_VARIABLE} to the output of: {_MAKE_TOKEN}"
            )
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise InputError(
                f"{TOKEN_VARIABLE} must be 16 to 200 letters, digits or any of _ . ~ -. "
                f"Make one with: {_MAKE_TOKEN}"
            )

    def listen(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            return socket.create_server((self.host, self.port), family=family)
        except OSError as error:
            cause = str(error.strerror).partition(" (while")[0].lower()
            raise InputError(
                f"cannot listen on {self.host}, port {self.port}: {cause}. "
                "Give another --port or --host."
            ) from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = socket.gethostname()
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def is_loopback(host: str) -> bool:
    """No name is looked up, since another site can point its own at this computer."""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
