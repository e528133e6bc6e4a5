"""One call, from connecting to committing, under one deadline."""

import contextlib
import json
import math
import threading
import time
from concurrent.futures import Future, InvalidStateError
from datetime import date
from datetime import time as time_of_day
from decimal import Decimal

from sqlalchemy import Connection, Engine, exc, inspect, make_url

from ._base import ToolError
from .backend import Backend, Result
from .catalog import describe_table, list_tables
from .schemas import SqlQueryToolConfig, SqlQueryToolInputSchema, SqlQueryToolOutputSchema, Value

COMMIT_GRACE_SECONDS = 5


def open_database(config: SqlQueryToolConfig) -> tuple[type[Backend], Engine]:
    backend = Backend
    try:
        url = make_url(config.database_url.get_secret_value().strip())
        # A password with a bare @ spills into the host, which errors would then show.
        if "@" in (url.host or ""):
            raise ValueError
        if url.get_backend_name() == "sqlite":
            from .sqlite import Sqlite

            backend = Sqlite
        elif url.get_backend_name() in ("postgresql", "postgres"):
            from .postgresql import Postgresql

            backend = Postgresql
        return backend, backend.engine(url, config)
    except ImportError as error:
        driver = "psycopg[binary]" if "psycopg" in str(error) or "pq wrapper" in str(error) else error.name
        raise ToolError("not_configured", f'The database\'s driver is missing. Install "{driver}".') from None
    except exc.NoSuchModuleError:
        raise ToolError("not_configured", "SQLAlchemy knows no such database. Install its dialect.") from None
    except (exc.ArgumentError, ValueError):
        raise ToolError(
            "not_configured",
            "Set database_url, or SQL_QUERY_DATABASE_URL, to a URL such as sqlite:///shop.db or "
            "postgresql://user:password@host/name, with signs in the password percent-encoded.",
        ) from None


class Call:
    """The work runs on a thread of its own, so that a silent server or a driver with no timeout cannot hold us."""

    def __init__(self, backend: Backend, engine: Engine, params: SqlQueryToolInputSchema) -> None:
        self.backend, self.engine, self.params = backend, engine, params
        self.config = backend.config
        self._connected = False
        # Whoever takes this first decides: the worker commits, or the caller gives up.
        self._decision = threading.Lock()

    def run(self, done: "Future[SqlQueryToolOutputSchema]") -> SqlQueryToolOutputSchema:
        """Cancelling `done` abandons the call."""
        threading.Thread(target=self._work, args=(done,), daemon=True).start()
        try:
            return done.result(self.backend.deadline - time.monotonic())
        except BaseException as error:
            gave_up = self._decision.acquire(blocking=False)
            if gave_up and (done.cancelled() or not done.done()):
                self.backend.cancel()
            if not isinstance(error, TimeoutError):
                raise
        if gave_up:
            raise self._timeout()
        try:
            return done.result(COMMIT_GRACE_SECONDS)
        except TimeoutError:
            raise ToolError("timeout", "The commit was not confirmed. Check the data before you try again.") from None

    def _timeout(self) -> ToolError:
        hint = "Ask for less, or filter on an indexed column." if self._connected else "Check that the database is up."
        return ToolError("timeout", f"The call passed its {self.config.timeout:g} s and was given up. {hint}")

    def _work(self, done: "Future[SqlQueryToolOutputSchema]") -> None:
        with contextlib.suppress(InvalidStateError):
            try:
                done.set_result(self._transact())
            except Exception as error:
                done.set_exception(self._explain(error))

    def _transact(self) -> SqlQueryToolOutputSchema:
        # Leaving this block rolls back whatever was not committed.
        with self.engine.connect() as connection:
            self._connected = True
            self.backend.prepare(connection)
            if self._decision.locked():
                raise self._timeout()
            output = self._perform(connection)
            if not self.config.read_only and self._decision.acquire(blocking=False):
                connection.commit()
            return output

    def _explain(self, error: Exception) -> Exception:
        if isinstance(error, ToolError):
            return error
        if time.monotonic() >= self.backend.deadline - 0.002:
            return self._timeout()
        # Drivers raise more than their own errors for a bad value, OverflowError and UnicodeError among them.
        explained = self.backend.explain(getattr(error, "orig", None) or error, self._connected)
        password = None if self._connected else self.engine.url.password
        message = explained.message.replace(password, "***") if password else explained.message
        return ToolError(explained.code, message[:2000])

    def _perform(self, connection: Connection) -> SqlQueryToolOutputSchema:
        params = self.params
        if params.action == "list_tables":
            tables, views = list_tables(inspect(connection))
            return SqlQueryToolOutputSchema(tables=tables, views=views)
        if params.action == "describe_table":
            return SqlQueryToolOutputSchema(table=describe_table(inspect(connection), params.table or ""))
        with self.backend.execute(connection, params.sql or "", params.parameters) as result:
            return self._first_rows(result)

    def _first_rows(self, result: Result) -> SqlQueryToolOutputSchema:
        output = SqlQueryToolOutputSchema(columns=result.columns, rows_affected=result.changed)
        most = min(self.params.max_rows or self.config.max_rows, self.config.max_rows)
        size = 0
        for row in result.rows:
            values = [_plain(value) for value in row]
            size += sum(len(str(value)) + 1 for value in values)
            if len(output.rows) == most or size > self.config.max_chars:
                if not output.rows:
                    raise ToolError(
                        "too_large",
                        f"One row is over {self.config.max_chars:,} characters. Select fewer columns, or use substr().",
                    )
                output.truncated = True
                break
            output.rows.append(values)
        return output


def _plain(value: object) -> Value:
    """A value that JSON can hold with nothing lost."""
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if isinstance(value, float | list | dict):
        return json.dumps(value, default=_plain, ensure_ascii=False)
    if isinstance(value, bytes | bytearray | memoryview):
        return "\\x" + value.hex()
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value.isoformat() if isinstance(value, date | time_of_day) else str(value)
