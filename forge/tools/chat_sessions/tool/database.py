"""The SQLite file: its schema, its version, and transactions on it."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ._base import ToolError

# The file tools cannot reach `.atomic`, so a model cannot read other users' messages through them.
DEFAULT_PATH = ".atomic/chat_sessions/sessions.db"
_CREATING = threading.Lock()
APPLICATION_ID = int.from_bytes(b"CHAT")

# A file's `user_version` counts the steps that it has had. To change the schema, add a step.
MIGRATIONS = [
    [
        """CREATE TABLE sessions (
            id TEXT PRIMARY KEY,
            user_id TEXT NOT NULL,
            title TEXT,
            created_at TEXT NOT NULL,
            updated_at TEXT NOT NULL,
            message_count INTEGER NOT NULL DEFAULT 0,
            recency INTEGER NOT NULL,
            UNIQUE (user_id, recency)
        )""",
        """CREATE TABLE messages (
            session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
            position INTEGER NOT NULL,
            role TEXT NOT NULL,
            content TEXT NOT NULL,
            created_at TEXT NOT NULL,
            PRIMARY KEY (session_id, position)
        )""",
    ],
]


class Database:
    """Each transaction has a connection of its own, so threads and processes need nothing but SQLite's locks."""

    def __init__(self, path: Path, timeout: float) -> None:
        self.path = path
        self.timeout = timeout

    @contextmanager
    def transaction(self, *, writes: bool) -> Iterator[sqlite3.Connection]:
        deadline = time.monotonic() + self.timeout
        try:
            self._create_file()
            with closing(sqlite3.connect(self.path, timeout=0, isolation_level=None)) as connection:
                connection.row_factory = sqlite3.Row
                self._begin_when_free(connection, writes, deadline)
                yield connection
                connection.commit()
        except (sqlite3.Error, OSError) as error:
            if _is_busy(error):
                message = f"Another writer held the database for {self.timeout:g} s. Nothing was saved; try again."
                raise ToolError("timeout", message) from None
            raise ToolError("unavailable", f"{self.path} cannot be used: {error}. Check `database`.") from None

    def _create_file(self) -> None:
        # Closing any descriptor of a file drops this process's locks on it, so no thread may be using it yet.
        with _CREATING:
            if not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                if self.path.match(DEFAULT_PATH):
                    self.path.with_name(".gitignore").write_text("*\n")
                self.path.touch(mode=0o600)

    def _begin_when_free(self, connection: sqlite3.Connection, writes: bool, deadline: float) -> None:
        """SQLite's own waiting does not cover a change of journal mode, and backs off until busy writers starve it."""
        while True:
            try:
                connection.execute("PRAGMA foreign_keys = ON")
                self._upgrade(connection)
                connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                connection.execute("PRAGMA schema_version")  # A reader takes its lock here, where it can wait.
                return
            except sqlite3.OperationalError as error:
                connection.rollback()
                if not _is_busy(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.002)

    def _upgrade(self, connection: sqlite3.Connection) -> None:
        if self._version(connection) == len(MIGRATIONS):
            return
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("BEGIN IMMEDIATE")
        # Another process may have done it while we waited.
        for step in MIGRATIONS[self._version(connection) :]:
            for statement in step:
                connection.execute(statement)
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        connection.commit()

    def _version(self, connection: sqlite3.Connection) -> int:
        owner, version, tables = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if owner != APPLICATION_ID and (owner or version or tables):
            raise ToolError("not_configured", f"{self.path} belongs to another program. Give the tool its own file.")
        if version > len(MIGRATIONS):
            raise ToolError("not_configured", f"{self.path} has the newer schema {version}. Update the tool.")
        return int(version)


def _is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
