"""One call's work on a database, as any SQLAlchemy dialect can do it. SQLite and PostgreSQL refine this."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, text

from ._base import ToolError
from .schemas import SqlQueryToolConfig, Value

READ_ONLY = "The tool is read-only. Use a statement that only reads."
ONE_STATEMENT = "Only one statement can run in a call. Send each by itself."

_TOKENS = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?(?:\*/|\Z)|(?<![\w$])\$(?P<number>\d{1,9})|(?P<end>;)|:""",
    re.DOTALL,
)


@dataclass
class Result:
    columns: list[str]
    rows: Iterator[Sequence[object]]
    changed: int | None = None


class Backend:
    def __init__(self, config: SqlQueryToolConfig, deadline: float) -> None:
        self.config = config
        self.deadline = deadline

    @classmethod
    def engine(cls, url: URL, config: SqlQueryToolConfig) -> Engine:
        if config.read_only:
            raise ToolError(
                "not_configured",
                f"Read-only mode cannot be enforced on {url.get_backend_name()}. "
                "Use an account that can only read, and set read_only=False.",
            )
        # With no pool, nothing that a statement sets or locks outlives its call.
        return create_engine(url, poolclass=NullPool)

    def milliseconds_left(self) -> int:
        return max(1, int((self.deadline - time.monotonic()) * 1000))

    def prepare(self, connection: Connection) -> None:
        """Put the limits in place, before any of the model's text is sent."""
        if connection.dialect.name in ("mysql", "mariadb"):
            if getattr(connection.dialect, "is_mariadb", False):
                connection.exec_driver_sql(f"SET max_statement_time = {self.milliseconds_left() / 1000}")
            else:
                connection.exec_driver_sql(f"SET max_execution_time = {self.milliseconds_left()}")

    @contextmanager
    def execute(self, connection: Connection, sql: str, values: list[Value]) -> Iterator[Result]:
        if connection.dialect.name in ("mysql", "mariadb"):
            # Their drivers cannot close a result without reading all of it.
            connection.exec_driver_sql(f"SET sql_select_limit = {self.config.max_rows + 1}")
        statement = text(_named_placeholders(sql, len(values))).execution_options(stream_results=True)
        with connection.execute(statement, {f"p{n}": value for n, value in enumerate(values, 1)}) as result:
            if result.returns_rows:
                yield Result(list(result.keys()), iter(result))
            else:
                yield Result([], iter(()), result.rowcount if result.rowcount >= 0 else None)

    def cancel(self) -> None:
        """Called from another thread, at the deadline or when the caller gives up."""

    def explain(self, error: Any, connected: bool) -> ToolError:
        """What the driver's error means."""
        return ToolError("query_failed" if connected else "unavailable", str(error).strip())


def check_parameter_count(needed: int, given: int) -> None:
    if needed != given:
        raise ToolError(
            "invalid_input",
            f"The statement takes {needed} parameters, and {given} were given. Write $1, $2 and so on, unquoted.",
        )


def _named_placeholders(sql: str, given: int) -> str:
    """Turn `$1` into SQLAlchemy's `:p1`, and keep every other colon as it is."""
    numbers = {0}
    sql = sql.rstrip("; \t\r\n")

    def convert(token: re.Match[str]) -> str:
        if token["end"]:
            raise ToolError("not_allowed", ONE_STATEMENT)
        if token["number"]:
            numbers.add(int(token["number"]))
            return f" :p{int(token['number'])} "
        return token[0].replace(":", r"\:")

    converted = _TOKENS.sub(convert, sql)
    check_parameter_count(max(numbers), given)
    return converted
