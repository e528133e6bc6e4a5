"""PostgreSQL: a read-only transaction, and a cursor, which the server will only declare for a single query."""

import contextlib
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg import errors, pq
from psycopg.types.string import TextLoader
from sqlalchemy import URL, Connection, Engine, NullPool, create_engine

from ._base import ToolError
from .backend import ONE_STATEMENT, READ_ONLY, Backend, Result, check_parameter_count
from .schemas import SqlQueryToolConfig, Value

# Python's types would refuse `infinity`, make a month 30 days and round numbers in JSON. The server's text is exact.
_KEPT_AS_TEXT = (
    *("date", "time", "timetz", "timestamp", "timestamptz", "interval", "numeric", "json", "jsonb", "record"),
    *("int4range", "int8range", "numrange", "daterange", "tsrange", "tstzrange"),
)
_REPORTS = re.compile(r"(?:\s|--[^\n]*+|(?>/\*.*?\*/))*+(?:explain|show)\b", re.IGNORECASE | re.DOTALL)
# A session that began as a superuser may always take that role back. These could do so, or run SQL built from text.
_REGAINS_ROLE = re.compile(
    r'\b(?:set_config|query_to_xml\w*|ts_stat|ts_rewrite|crosstab\d?|connectby|xpath_table|dblink\w*)\b|u&"', re.I
)
_CODES = {
    "25006": "not_allowed",  # read_only_sql_transaction
    "25001": "not_allowed",  # active_sql_transaction
    "42501": "not_allowed",  # insufficient_privilege
    "57014": "timeout",  # query_canceled
}


class Postgresql(Backend):
    _raw: Any = None
    _was_superuser = False

    @classmethod
    def engine(cls, url: URL, config: SqlQueryToolConfig) -> Engine:
        # Always psycopg 3: psycopg2 pastes values in and lets `COMMIT; DROP ...` through as one request.
        return create_engine(
            url.set(drivername="postgresql+psycopg"),
            poolclass=NullPool,
            use_native_hstore=False,
            connect_args={"connect_timeout": math.ceil(config.timeout), "client_encoding": "utf8"},
        )

    def prepare(self, connection: Connection) -> None:
        self._raw = connection.connection.driver_connection
        setup = [f"SET LOCAL statement_timeout = {self.milliseconds_left()}", "SET LOCAL DateStyle = ISO"]
        if self.config.read_only:
            setup.insert(0, "SET TRANSACTION READ ONLY")
            # A read-only transaction still lets a superuser write the server's files and end other sessions.
            self._was_superuser = self._raw.info.parameter_status("is_superuser") == "on"
            if self._was_superuser:
                setup += [
                    "SELECT set_config('search_path', concat_ws(',', VARIADIC ARRAY("
                    "SELECT quote_ident(name) FROM unnest(current_schemas(false)) AS name)), true)",
                    "SET LOCAL ROLE pg_read_all_data",
                    "SET LOCAL row_security = off",  # An error, rather than fewer rows than a superuser expects.
                ]
        connection.exec_driver_sql("; ".join(setup))

    @contextmanager
    def execute(self, connection: Connection, sql: str, values: list[Value]) -> Iterator[Result]:
        if self._was_superuser and (found := _REGAINS_ROLE.search(sql)):
            raise ToolError("not_allowed", f"{found[0]} is refused on a superuser's connection. Use an ordinary role.")
        for name in _KEPT_AS_TEXT:
            self._raw.adapters.register_loader(name, TextLoader)
        with psycopg.RawServerCursor(self._raw, "result", scrollable=False) as cursor:
            if self._declare(cursor, sql, values):
                yield Result([column.name for column in cursor.description or ()], _rows(cursor))
                if not self.config.read_only:
                    # Functions that write must run for every row, shown or not.
                    self._raw.execute("MOVE ALL IN result")
                return
        yield self._run_directly(sql, values)

    def _declare(self, cursor: "psycopg.RawServerCursor[Any]", sql: str, values: list[Value]) -> bool:
        try:
            with self._raw.transaction():
                cursor.execute(sql.encode(), values)
        except (errors.SyntaxError, errors.FeatureNotSupported, errors.InvalidCursorDefinition):
            return False
        except (errors.ProtocolViolation, errors.UndefinedParameter, errors.IndeterminateDatatype):
            check_parameter_count(max(map(int, re.findall(r"\$(\d{1,9})", sql)), default=0), len(values))
            raise
        return True

    def _run_directly(self, sql: str, values: list[Value]) -> Result:
        if self.config.read_only and not _REPORTS.match(sql):
            # Parsing runs nothing, and tells a mistake from a statement that is not a query.
            parsed = self._raw.pgconn.prepare(b"", sql.encode())
            if parsed.status == pq.ExecStatus.FATAL_ERROR:
                raise errors.error_from_result(parsed)
            raise ToolError("not_allowed", READ_ONLY)
        # The server prepares only one statement at a time.
        cursor = psycopg.RawCursor(self._raw).execute(sql.encode(), values, prepare=True)
        # EXPLAIN ANALYZE CREATE TABLE AS gets past a read-only transaction. It is rolled back like all else.
        if self.config.read_only and self._raw.execute("SELECT txid_current_if_assigned()").fetchone()[0]:
            raise ToolError("not_allowed", READ_ONLY)
        if cursor.description is None:
            return Result([], iter(()), cursor.rowcount if cursor.rowcount >= 0 else None)
        return Result([column.name for column in cursor.description], iter(cursor))

    def cancel(self) -> None:
        if self._raw is not None:
            with contextlib.suppress(psycopg.Error):
                self._raw.cancel_safe(timeout=2)

    def explain(self, error: Any, connected: bool) -> ToolError:
        if "cannot insert multiple commands" in str(error):
            return ToolError("not_allowed", ONE_STATEMENT)
        if not connected and re.search("authentication failed|no password supplied", str(error)):
            return ToolError("unauthorized", "The database refused the user name or password. Check database_url.")
        state = getattr(error, "sqlstate", None)
        if state is None:
            return super().explain(error, connected and not isinstance(error, psycopg.OperationalError))
        # The error's full text quotes our DECLARE, which would puzzle the model.
        parts = (error.diag.message_primary, error.diag.message_detail, error.diag.message_hint)
        code = "unavailable" if state.startswith(("08", "57P")) else _CODES.get(state, "query_failed")
        return ToolError(code, ". ".join(part.rstrip(".") for part in parts if part) + ".")


def _rows(cursor: "psycopg.RawServerCursor[Any]") -> Iterator[tuple[object, ...]]:
    """Batches start small, so that a result of huge rows is refused before many have been fetched."""
    size = 4
    while len(batch := cursor.fetchmany(size)) == size:
        yield from batch
        size = min(size * 4, 1024)
    yield from batch
