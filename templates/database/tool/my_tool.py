"""The tool, with its input, output and config."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from pydantic import Field

from ._base import BaseIOSchema, BaseTool, BaseToolConfig, ToolError, ToolOutput
from ._deadline import Deadline, in_thread

Value = str | int | float | None

# A read-only connection could still attach another file, or write a copy of this one.
_READING = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_CODES = {
    "SQLITE_AUTH": "not_allowed",
    "SQLITE_INTERRUPT": "timeout",
    "SQLITE_TOOBIG": "too_large",
    "SQLITE_BUSY": "unavailable",
    "SQLITE_CANTOPEN": "unavailable",
    "SQLITE_CORRUPT": "unavailable",
    "SQLITE_NOTADB": "unavailable",
}


class MyToolInputSchema(BaseIOSchema):
    """Run a read-only SQL query on a SQLite database."""

    sql: str = Field(description="One SELECT statement, with `?` in place of each value.")
    parameters: list[Value] = Field(default_factory=list, description="The value for each `?`, in order.")


class MyToolOutputSchema(ToolOutput):
    """The rows that the query found."""

    columns: list[str] = Field(default_factory=list, description="The name of each column.")
    rows: list[list[Value]] = Field(default_factory=list, description="The rows. Binary values are in hex.")
    truncated: bool = Field(default=False, description="Whether there were more rows than the limit.")


class MyToolConfig(BaseToolConfig):
    """Settings that you choose, and that a model cannot change."""

    database: str = Field(
        default_factory=lambda: os.environ.get("MY_TOOL_DATABASE", ""),
        description="The path of the SQLite file.",
    )
    max_rows: int = Field(default=100, ge=1, description="The most rows to return.")
    max_value_bytes: int = Field(default=100_000, ge=1, description="The size past which one value is refused.")
    timeout: float = Field(default=10, gt=0, description="Seconds for the whole call.")


class MyTool(BaseTool[MyToolInputSchema, MyToolOutputSchema]):
    """Raise `ToolError` for an expected failure, and `run` returns it as a value."""

    input_schema = MyToolInputSchema
    output_schema = MyToolOutputSchema
    config: MyToolConfig

    def __init__(self, config: MyToolConfig | None = None) -> None:
        super().__init__(config or MyToolConfig())

    def run(self, params: MyToolInputSchema) -> MyToolOutputSchema:
        try:
            return self._query(params)
        except ToolError as error:
            return MyToolOutputSchema(error=error.message, error_code=error.code)

    async def run_async(self, params: MyToolInputSchema) -> MyToolOutputSchema:
        return await in_thread(self.run, params)

    def _query(self, params: MyToolInputSchema) -> MyToolOutputSchema:
        limit = self.config.max_rows
        try:
            with closing(self._connect()) as connection:
                cursor = connection.execute(params.sql, params.parameters)
                rows = cursor.fetchmany(limit + 1)
        except (sqlite3.Error, OverflowError, ValueError) as error:
            code = _CODES.get(getattr(error, "sqlite_errorname", ""), "invalid_input")
            raise ToolError(code, f"The query failed: {error}.") from None
        if not cursor.description:
            raise ToolError("invalid_input", "There is no query. Give one SELECT statement.")
        return MyToolOutputSchema(
            columns=[column[0] for column in cursor.description],
            rows=[[value.hex() if isinstance(value, bytes) else value for value in row] for row in rows[:limit]],
            truncated=len(rows) > limit,
        )

    def _connect(self) -> sqlite3.Connection:
        if not self.config.database:
            raise ToolError("not_configured", "Set MY_TOOL_DATABASE, or `database`.")
        deadline = Deadline(self.config.timeout)
        address = Path(self.config.database).expanduser().resolve().as_uri()
        connection = sqlite3.connect(f"{address}?mode=ro", uri=True, timeout=self.config.timeout)
        connection.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY)
        connection.set_progress_handler(lambda: not deadline.allows(0), 1000)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, self.config.max_value_bytes)
        return connection
