"""The addresses of cameras and streams, and keeping their passwords out of sight."""

import re
from collections.abc import Iterable
from enum import Enum
from pathlib import Path

STANDARD_INPUT = "-"

URL_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")
# Up to the last @, since passwords are often typed with a bare @, / or # in them.
_LOGIN = re.compile(r"^(\s*[A-Za-z][A-Za-z0-9+.-]+:?/+)?.*@", re.DOTALL)
# An @ after one of these may lie within a secret, and not end a login.
_BEFORE_A_VALUE = re.compile(
    r"\?|[^:/]/[^/].*=|(?:pas|pw|secret|token|key|auth|sig)\w*=", re.I | re.DOTALL
)
_PASSWORD = re.compile(r"((?:pas|pw|psw)[a-z]*=).*?(?=[&;,/?#]|_[a-z]+=|$)", re.I | re.DOTALL)
_CHANNEL = r"(?:channel|chn)=\d{1,3}"
_HARMLESS = (
    rf"{_CHANNEL}|(?:ch|cam|camera|stream|subtype|fps|resolution)=\d{{1,4}}(?:x\d{{1,4}})?"
    r"|(?:user|username|usr|action|profile|proto|transportmode|unicast|videocodec)=[a-z0-9.-]{1,32}"
)
# A value, or a query's field that has no key. Some makers put them in the path:
# /user=admin_password=secret_channel=1
_FIELD = re.compile(
    rf"(?P<harmless>(?:(?<=[?&;/])|(?<=\d_))(?:{_HARMLESS})(?=[&;_/]|\.sdp|$))"
    r"|=|[?&](?![\w.-]{1,15}=|[\w.-]+=[^=&]|$)",  # base64 ends in =, and is no key
    re.I,
)


class StreamKind(Enum):
    URL = "url"
    CAMERA = "camera"
    PIPE = "pipe"


def without_password(address: str) -> str:
    """A URL, even a mistyped one, with no login and no value that might be a secret."""
    if ":" not in address and "?" not in address:
        return address
    if _BEFORE_A_VALUE.search(address.rpartition("@")[0]):
        return _LOGIN.sub(r"\1***", address.rpartition("@")[0] + "@")
    address = _LOGIN.sub(r"\1", address)
    for field in _FIELD.finditer(address):
        if not field["harmless"]:
            # A secret may hold a bare &, so all that follows is hidden, but for which camera it is.
            shown, rest = address[: field.end()], address[field.end() :]
            return f"{shown}***{''.join(re.findall(rf'[&_]{_CHANNEL}(?![a-z0-9])', rest, re.I))}"
    return address


def camera_of(address: str) -> str:
    """What tells this camera from others, and stays when its password changes. Never show it."""
    if not _BEFORE_A_VALUE.search(address.rpartition("@")[0]):
        address = _LOGIN.sub(r"\1", address)
    return _PASSWORD.sub(r"\1***", address)


def without_passwords_of(arguments: Iterable[str], message: str) -> str:
    """`message` with no password of a URL among `arguments`, even one that was taken for a path."""
    for argument in arguments:
        if scheme := URL_SCHEME.search(argument):
            url = argument[scheme.start() :]
            for spelling in (url, repr(url)[1:-1], str(Path(url))):
                message = message.replace(spelling, without_password(url))
    return message
