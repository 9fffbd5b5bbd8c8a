"""The addresses of cameras and streams, and keeping their passwords out of sight."""

import re
from collections.abc import Iterable
from enum import Enum
from pathlib import Path

STANDARD_INPUT = "-"

URL_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
# Up to the last @, since passwords are often typed with a bare @, / or # in them.
_LOGIN = re.compile(r"^(\s*[A-Za-z][A-Za-z0-9+.-]+:?/+)?.*@", re.DOTALL)
# Some makers put the password in the path or the query: /user=admin_password=secret_channel=1
_SECRET = re.compile(r"((?:pass|pwd|pw|pas|secret|token|key|auth|sig)\w*=).*", re.I | re.DOTALL)
# What follows a secret is hidden with it, except for which of a recorder's cameras is meant.
_CHANNEL = re.compile(r"[&_](?:channel|chn)=\d{1,3}(?![^\W_])", re.I)


class StreamKind(Enum):
    URL = "url"
    CAMERA = "camera"
    PIPE = "pipe"


def without_password(address: str) -> str:
    """A URL, even a mistyped one, with its login and any secret parameter left out."""
    if ":" in address and _SECRET.search(address.rpartition("@")[0]):
        # The @ may end a login or lie within a secret, so neither side of it is safe to show.
        return _LOGIN.sub(r"\1***", address.rpartition("@")[0] + "@")
    return _SECRET.sub(_masked, _LOGIN.sub(r"\1", address)) if ":" in address else address


def without_passwords_of(arguments: Iterable[str], message: str) -> str:
    """`message` with no password of a URL among `arguments`, even one that was taken for a path."""
    for argument in arguments:
        if scheme := URL_SCHEME.search(argument):
            url = argument[scheme.start() :]
            for spelling in (url, repr(url)[1:-1], str(Path(url))):
                message = message.replace(spelling, without_password(url))
    return message


def _masked(secret: re.Match[str]) -> str:
    return f"{secret[1]}***{''.join(_CHANNEL.findall(secret[0]))}"
