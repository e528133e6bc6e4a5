"""What the tool takes and gives."""

import os
from typing import Literal

from pydantic import ConfigDict, Field, SecretStr

from ._base import BaseIOSchema, BaseToolConfig, ToolOutput

Value = str | int | float | bool | None


class SqlQueryToolInputSchema(BaseIOSchema):
    """Look into a SQL database: list its tables, describe one, or run one statement."""

    action: Literal["query", "list_tables", "describe_table"] = Field(default="query", description="What to do.")
    sql: str | None = Field(
        default=None, max_length=1_000_000, description="query: one statement, with $1, $2 and so on for values."
    )
    parameters: list[Value] = Field(default_factory=list, description="query: the values of $1, $2 and so on.")
    table: str | None = Field(default=None, description="describe_table: a name that list_tables gave.")
    max_rows: int | None = Field(default=None, ge=1, description="query: the most rows, if below the tool's limit.")


class TableColumn(BaseIOSchema):
    """A column of a table."""

    name: str = Field(description="Its name.")
    type: str = Field(description="Its SQL type. Empty if it has none, or an unknown one.")
    nullable: bool = Field(description="Whether it may be null.")
    default: str | None = Field(description="Its default, as SQL.")
    comment: str | None = Field(description="Its comment in the database.")


class ForeignKey(BaseIOSchema):
    """Columns that refer to another table."""

    columns: list[str] = Field(description="The columns of this table.")
    referred_table: str = Field(description="The other table.")
    referred_columns: list[str] = Field(description="The columns of the other table.")


class TableDescription(BaseIOSchema):
    """The shape of a table or view."""

    name: str = Field(description="Its name.")
    columns: list[TableColumn] = Field(description="Its columns, in order.")
    primary_key: list[str] = Field(description="The columns of its primary key.")
    foreign_keys: list[ForeignKey] = Field(description="What it refers to.")


class SqlQueryToolOutputSchema(ToolOutput):
    """Rows, tables or a table's description."""

    dialect: str | None = Field(default=None, description="The kind of SQL that the database speaks.")
    columns: list[str] = Field(default_factory=list, description="query: the names of the columns.")
    rows: list[list[Value]] = Field(default_factory=list, description="query: the rows. Decimals and dates are text.")
    truncated: bool = Field(default=False, description="query: whether there were more rows than these.")
    rows_affected: int | None = Field(default=None, description="query: how many rows a write changed, if known.")
    tables: list[str] = Field(default_factory=list, description="list_tables: the tables.")
    views: list[str] = Field(default_factory=list, description="list_tables: the views.")
    table: TableDescription | None = Field(default=None, description="describe_table: the description.")


class SqlQueryToolConfig(BaseToolConfig):
    """The database, and what may be done to it."""

    model_config = ConfigDict(hide_input_in_errors=True)

    database_url: SecretStr = Field(
        default_factory=lambda: SecretStr(os.environ.get("SQL_QUERY_DATABASE_URL", "")),
        description="A SQLAlchemy URL, such as sqlite:///shop.db.",
    )
    read_only: bool = Field(default=True, description="Have the database refuse every write.")
    max_rows: int = Field(default=200, ge=1, description="The most rows that a query returns.")
    max_chars: int = Field(default=100_000, ge=1, description="The most text that a query returns.")
    timeout: float = Field(default=30.0, gt=0, le=86_400, description="Seconds for a whole call.")
