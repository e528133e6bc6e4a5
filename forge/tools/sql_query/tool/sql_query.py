"""List and describe a database's tables and query them, read-only by default."""

import time
from concurrent.futures import Future
from typing import TYPE_CHECKING

from ._base import BaseTool, ToolError
from ._deadline import in_thread
from .schemas import SqlQueryToolConfig, SqlQueryToolInputSchema, SqlQueryToolOutputSchema

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from .backend import Backend

__all__ = ["SqlQueryTool", "SqlQueryToolConfig", "SqlQueryToolInputSchema", "SqlQueryToolOutputSchema"]


class SqlQueryTool(BaseTool[SqlQueryToolInputSchema, SqlQueryToolOutputSchema]):
    """Gives a model the database at `database_url`."""

    input_schema = SqlQueryToolInputSchema
    output_schema = SqlQueryToolOutputSchema
    config: SqlQueryToolConfig

    def __init__(self, config: SqlQueryToolConfig | None = None) -> None:
        super().__init__(config or SqlQueryToolConfig())
        self._database: tuple[type[Backend], Engine] | None = None

    def run(self, params: SqlQueryToolInputSchema) -> SqlQueryToolOutputSchema:
        return self._run(params, Future())

    async def run_async(self, params: SqlQueryToolInputSchema) -> SqlQueryToolOutputSchema:
        """Cancelling the call stops the statement and rolls it back."""
        done: Future[SqlQueryToolOutputSchema] = Future()
        try:
            return await in_thread(self._run, params, done)
        finally:
            done.cancel()

    def _run(
        self, params: SqlQueryToolInputSchema, done: "Future[SqlQueryToolOutputSchema]"
    ) -> SqlQueryToolOutputSchema:
        from .call import Call, open_database

        try:
            _check(params)
            backend, engine = self._database = self._database or open_database(self.config)
            output = Call(backend(self.config, time.monotonic() + self.config.timeout), engine, params).run(done)
        except ToolError as error:
            output = SqlQueryToolOutputSchema(error=error.message, error_code=error.code)
        output.dialect = self._database[1].name if self._database else None
        return output


def _check(params: SqlQueryToolInputSchema) -> None:
    if params.action == "describe_table" and not params.table:
        raise ToolError("invalid_input", "describe_table needs a table. Use list_tables to see the names.")
    if params.action == "query" and not (params.sql or "").strip("; \t\r\n"):
        raise ToolError("invalid_input", "query needs a statement. Give it in `sql`.")
    # C drivers would run the statement up to it, losing a WHERE that follows.
    if "\0" in (params.sql or ""):
        raise ToolError("invalid_input", "The statement holds a NUL character. Remove it.")
