"""SQLite: the file is opened read-only, and an authorizer keeps statements to that one file."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine

from ._base import ToolError
from .backend import ONE_STATEMENT, READ_ONLY, Backend, Result, check_parameter_count
from .schemas import SqlQueryToolConfig, Value

MAX_VALUE_BYTES = 100_000_000
# The argument of these names what to look at. Any other pragma with an argument sets something.
_LOOKING_PRAGMAS = {
    *("table_info", "table_xinfo", "table_list", "index_list", "index_info", "index_xinfo"),
    *("foreign_key_list", "foreign_key_check", "integrity_check", "quick_check"),
}
_REPORTING_PRAGMAS = {
    *("application_id", "user_version", "schema_version", "data_version", "encoding", "foreign_keys"),
    *("page_size", "page_count", "freelist_count", "journal_mode", "read_uncommitted", "database_list"),
    *("collation_list", "compile_options", "function_list", "module_list"),
}


class Sqlite(Backend):
    _cancelled = False

    @classmethod
    def engine(cls, url: URL, config: SqlQueryToolConfig) -> Engine:
        if url.database in (None, "", ":memory:") or url.query or url.get_driver_name() == "pysqlcipher":
            raise ToolError("not_configured", "Give a plain SQLite file with no options, as in sqlite:///shop.db.")
        path = Path(str(url.database)).expanduser().absolute()

        def connect() -> sqlite3.Connection:
            if config.read_only and not path.is_file():
                raise ToolError("not_found", f"There is no database at {path}. Check database_url.")
            uri = f"{path.as_uri()}?mode={'ro' if config.read_only else 'rwc'}"
            return sqlite3.connect(uri, uri=True, timeout=config.timeout, isolation_level=None)

        return create_engine("sqlite://", creator=connect, poolclass=NullPool)

    def prepare(self, connection: Connection) -> None:
        raw: Any = connection.connection.driver_connection
        raw.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        raw.set_progress_handler(lambda: self._cancelled or time.monotonic() > self.deadline, 1000)
        # Temporary tables are writable even in a file that was opened read-only.
        connection.exec_driver_sql("PRAGMA query_only = ON" if self.config.read_only else "PRAGMA foreign_keys = ON")
        connection.exec_driver_sql("BEGIN")
        raw.set_authorizer(_authorize)

    @contextmanager
    def execute(self, connection: Connection, sql: str, values: list[Value]) -> Iterator[Result]:
        raw: Any = connection.connection.driver_connection
        parameters = _Parameters(values)
        with closing(raw.execute(sql, parameters)) as cursor:
            parameters.check_all_used()
            columns = [column[0] for column in cursor.description or ()]
            yield Result(columns, cursor, cursor.rowcount if not columns and cursor.rowcount >= 0 else None)

    def cancel(self) -> None:
        self._cancelled = True

    def explain(self, error: Any, connected: bool) -> ToolError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if "one statement at a time" in str(error):
            return ToolError("not_allowed", ONE_STATEMENT)
        if code == sqlite3.SQLITE_READONLY and self.config.read_only:
            return ToolError("not_allowed", READ_ONLY)
        if code == sqlite3.SQLITE_AUTH or str(error).startswith(("cannot VACUUM", "not authorized")):
            return ToolError("not_allowed", "ATTACH, VACUUM, extensions and pragmas that set things are never allowed.")
        if code == sqlite3.SQLITE_TOOBIG:
            return ToolError("too_large", f"A value is over {MAX_VALUE_BYTES:,} bytes. Select less of it.")
        if isinstance(error, OverflowError) or "binding " in str(error).lower():
            return ToolError("invalid_input", "Give a value for each of $1, $2 and so on, and huge numbers as text.")
        is_file = code in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_BUSY)
        return super().explain(error, connected and not is_file)


class _Parameters(dict[str, Value]):
    """SQLite finds the placeholders itself, and asks for each by name."""

    def __init__(self, values: list[Value]) -> None:
        self.given = {str(number): value for number, value in enumerate(values, 1)}

    def __missing__(self, name: str) -> Value:
        self[name] = self.given[name]
        return self[name]

    def check_all_used(self) -> None:
        check_parameter_count(len(self), len(self.given))


def _authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    if action == sqlite3.SQLITE_PRAGMA:
        name = str(first).lower()
        allowed = name in _LOOKING_PRAGMAS or (name in _REPORTING_PRAGMAS and second is None)
    elif action == sqlite3.SQLITE_FUNCTION:
        allowed = second not in ("load_extension", "fts3_tokenizer")
    else:
        allowed = action != sqlite3.SQLITE_ATTACH
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY
