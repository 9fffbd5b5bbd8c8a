"""The log's tables, their upgrade from earlier versions, and the check that they are sound.

Times named `_at` are seconds since 1970, UTC, by the computer's clock as their row was written.
That clock may be set, so each row has `set_back_s`: how far it had been set back by then, in all.
The sum of the two is steady time, which orders everything in the log.
"""

import sqlite3

FORMAT_VERSION = 2
APPLICATION_ID = 0x50494753  # "PIGS"

# In a log of version 1, a clock that was set back made a span end before it started.
MOMENT_END = "max(start_at, end_at) + set_back_s"

_SET_BACK = "ADD COLUMN set_back_s REAL NOT NULL DEFAULT 0"
# Each version's statements make it from the one before.
_VERSIONS = (
    (
        """CREATE TABLE runs (id INTEGER PRIMARY KEY, source TEXT NOT NULL, line TEXT NOT NULL,
        started_at REAL NOT NULL, seen_until_at REAL NOT NULL, ended INTEGER NOT NULL DEFAULT 0)""",
        """CREATE TABLE events (id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs,
        crossed_at REAL NOT NULL, time_s REAL NOT NULL, settled_s REAL NOT NULL,
        direction TEXT NOT NULL, track_id INTEGER NOT NULL)""",
        """CREATE TABLE moments (id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs,
        kind TEXT NOT NULL, start_at REAL NOT NULL, end_at REAL NOT NULL, reason TEXT NOT NULL)""",
        """CREATE TABLE batches (id INTEGER PRIMARY KEY, name TEXT NOT NULL,
        started_at REAL NOT NULL, ended_at REAL)""",
        f"PRAGMA application_id = {APPLICATION_ID}",
    ),
    (
        *(f"ALTER TABLE {table} {_SET_BACK}" for table in ("runs", "events", "moments", "batches")),
        "ALTER TABLE runs ADD COLUMN camera TEXT",
        "ALTER TABLE runs ADD COLUMN monotonic_zero_s REAL",
        "ALTER TABLE runs ADD COLUMN overdue_after_s REAL NOT NULL DEFAULT 15",
        "DROP INDEX IF EXISTS events_by_time",
        "CREATE INDEX events_by_time ON events (crossed_at + set_back_s, direction)",
        f"CREATE INDEX moments_by_end ON moments ({MOMENT_END})",
        "ALTER TABLE batches ADD COLUMN expected INTEGER",
        """CREATE TABLE corrections (id INTEGER PRIMARY KEY,
        batch INTEGER NOT NULL REFERENCES batches, made_at REAL NOT NULL,
        change INTEGER NOT NULL, reason TEXT NOT NULL, set_back_s REAL NOT NULL)""",
        "CREATE INDEX corrections_by_batch ON corrections (batch)",
    ),
)
_IS_TIME = "BETWEEN -1e9 AND 1e11"
_SOUND_ROWS = {
    "runs": f"""started_at {_IS_TIME} AND seen_until_at {_IS_TIME} AND ended IN (0, 1)
        AND coalesce(monotonic_zero_s, 0) {_IS_TIME} AND overdue_after_s {_IS_TIME}""",
    "events": f"""crossed_at {_IS_TIME} AND direction IN ('forward', 'backward')
        AND typeof(track_id) = 'integer' AND typeof(run) = 'integer'""",
    "moments": f"""start_at {_IS_TIME} AND end_at {_IS_TIME} AND kind IN ('gap', 'doubt')
        AND typeof(reason) = 'text'""",
    "batches": f"""started_at {_IS_TIME} AND coalesce(ended_at, 0) {_IS_TIME}
        AND typeof(name) = 'text' AND typeof(expected) IN ('integer', 'null')""",
    "corrections": f"""made_at {_IS_TIME} AND typeof(change) = 'integer'
        AND typeof(reason) = 'text' AND batch IN (SELECT id FROM batches)""",
}


def version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def upgrade(db: sqlite3.Connection) -> None:
    """Bring an empty database, or an earlier log, to this version. No row changes."""
    for version in range(version_of(db), FORMAT_VERSION):
        for statement in _VERSIONS[version]:
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {version + 1}")


def is_sound(db: sqlite3.Connection) -> bool:
    """SQLite reads many damaged files without complaint, and gives wrong totals."""
    return db.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)] and not any(
        db.execute(
            f"""SELECT 1 FROM {table}
            WHERE ({rule} AND set_back_s BETWEEN -1e11 AND 1e11) IS NOT TRUE LIMIT 1"""
        ).fetchall()
        for table, rule in _SOUND_ROWS.items()
    )
