"""The workspace's SQLite file: its schema, its format version and its transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from touchline.core.domain.errors import InputError

FORMAT_VERSION = 1
_SCHEMA = (
    "CREATE TABLE clips (id TEXT PRIMARY KEY, body TEXT NOT NULL)",
    """CREATE TABLE runs (
        id TEXT PRIMARY KEY, clip TEXT NOT NULL REFERENCES clips ON DELETE CASCADE, body TEXT NOT NULL
    )""",
    "CREATE INDEX runs_by_clip ON runs (clip)",
    """CREATE TABLE documents (
        owner TEXT NOT NULL, name TEXT NOT NULL, revision TEXT NOT NULL, body BLOB NOT NULL, PRIMARY KEY (owner, name)
    )""",
    """CREATE TABLE jobs (
        id TEXT PRIMARY KEY, task TEXT NOT NULL, lane TEXT NOT NULL, title TEXT NOT NULL, params TEXT NOT NULL,
        clip TEXT REFERENCES clips ON DELETE CASCADE, background INTEGER NOT NULL,
        state TEXT NOT NULL DEFAULT 'queued', progress REAL NOT NULL DEFAULT 0, stage TEXT NOT NULL DEFAULT '',
        seconds_left REAL, error TEXT NOT NULL DEFAULT '', result TEXT NOT NULL DEFAULT '{}',
        worker TEXT NOT NULL DEFAULT '', crashes INTEGER NOT NULL DEFAULT 0, created REAL NOT NULL, finished REAL
    )""",
    "CREATE INDEX jobs_by_state ON jobs (state)",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class Catalogue:
    """Safe to share between threads: each gets its own connection."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()
        try:
            version = self._version()
        except sqlite3.DatabaseError as error:
            raise InputError(path, f"the workspace's catalogue cannot be opened ({error}).") from error
        if version > FORMAT_VERSION:
            raise InputError(
                path.parent,
                f"this workspace has format {version}, and this Touchline reads up to {FORMAT_VERSION}. "
                "Upgrade Touchline, or choose another workspace.",
            )
        if version == 0:
            with self.transaction():
                if self._version() == 0:
                    for statement in _SCHEMA:
                        self.execute(statement)

    def execute(self, statement: str, *values: Any) -> list[sqlite3.Row]:
        return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock at once, so what is read inside stays true until the block ends. May be nested."""
        if self._connection.in_transaction:
            yield
            return
        self.execute("BEGIN IMMEDIATE")
        with self._connection:
            yield

    def _version(self) -> int:
        return self.execute("PRAGMA user_version")[0][0]

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            # The default rollback journal, unlike WAL, works on network storage and still reads on a full disk.
            connection = sqlite3.connect(self.path, timeout=60, isolation_level=None)
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA foreign_keys = ON")
            self._local.connection = connection
        return self._local.connection
