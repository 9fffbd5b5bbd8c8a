"""Finding a camera's own log in the current folder, by a name that holds none of its secrets."""

import hashlib
import re
import secrets
import sqlite3
from contextlib import closing
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.edge.log.counter_lock import CounterLock
from pigsim.edge.log.event_log import DEFAULT_LOGS, EventLog
from pigsim.edge.sources.addresses import camera_of, without_password

_ONE_VALUE = re.compile(r"[^&;,/?#=]*=*")


def camera_mark(address: str, salt: str | None = None) -> str:
    """Stored with each run, to know the camera again. It is slow and short, to tell no secret."""
    salt = salt or secrets.token_hex(8)
    digest = hashlib.scrypt(camera_of(address).encode(), salt=salt.encode(), n=2**14, r=8, p=1)
    return f"{salt}:{digest[:3].hex()}"


def default_log_path(address: str) -> Path:
    """No two cameras share one, and a camera keeps its own when its password changes."""
    name, camera = without_password(address), camera_of(address)
    words = re.findall(r"[A-Za-z0-9.]+", name.partition("://")[2] or name)
    stem = f"pigsim-{'-'.join(words)[:40]}"
    if "***" not in name:
        return Path(f"{stem}-{hashlib.sha256(name.encode()).hexdigest()[:6]}.sqlite")
    # Any digest of what is hidden would let a guess at it be tested, so the logs are asked.
    new = Path(f"{stem}-{secrets.token_hex(3)}.sqlite")
    unmarked = []
    for path in sorted(Path().glob(DEFAULT_LOGS)):
        source, mark = _latest_run(path, may_be_ours=path.name.startswith(stem))
        if mark and mark == camera_mark(address, mark.partition(":")[0]):
            return path
        if source and not mark:
            unmarked.append((path, source))
    # Version 1 marked no camera, and hid fewer values in its source and its file's name.
    hidden = {path: _hidden_part(source, camera) for path, source in unmarked}
    for path, part in hidden.items():
        if part is not None and _ONE_VALUE.fullmatch(part):
            is_safe = path.name.rpartition("-")[0] == stem
            return path if is_safe or CounterLock(path).is_held() else path.rename(new)
    for path, part in hidden.items():
        if part is not None:
            shown = path if path.name.startswith(stem) else f"{stem.rpartition('-')[0]}*.sqlite"
            raise InputError(
                f"{shown} may be the log of {name}, or of a camera whose address differs only "
                "after its password. Give it once with --log to the camera that it belongs to, "
                "or move it out of this folder."
            )
    return new


def _hidden_part(source: str, camera: str) -> str | None:
    """What a version 1 source leaves out of this camera's address, or None if it is another's."""
    shown, is_cut, channel = source.partition("***")
    if not is_cut:
        return "" if camera_of(source) == camera else None
    start = re.escape(camera_of(shown).removesuffix("***"))
    found = re.fullmatch(rf"{start}(.*){re.escape(channel)}(?!\d)(.*)", camera, re.DOTALL)
    return found and found[1] + found[2]


def _latest_run(path: Path, *, may_be_ours: bool) -> tuple[str | None, str | None]:
    """Its source and its camera's mark."""
    try:
        with closing(sqlite3.connect(path, timeout=30)) as db:
            db.row_factory = sqlite3.Row
            run = dict(db.execute("SELECT * FROM runs ORDER BY id DESC LIMIT 1").fetchone() or {})
    except sqlite3.Error:
        if may_be_ours and path.stat().st_size:
            EventLog(path).close()  # which says what is wrong with it
        return None, None
    return run.get("source"), run.get("camera")
