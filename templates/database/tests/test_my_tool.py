import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from ..tool.my_tool import (
    MyTool,
    MyToolConfig,
    MyToolInputSchema,
)

NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.fixture
def tool(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> MyTool:
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.executescript("CREATE TABLE tea (name, price); INSERT INTO tea VALUES ('Assam', 4), ('Sencha', 6.5)")
    return MyTool(MyToolConfig(database="shop.db", max_rows=2))


def test_a_query_with_a_parameter(tool: MyTool) -> None:
    query = MyToolInputSchema(sql="SELECT * FROM tea WHERE price > ?", parameters=[5])
    output = asyncio.run(tool.run_async(query))
    assert (output.columns, output.rows, output.truncated) == (["name", "price"], [["Sencha", 6.5]], False)


def test_a_parameter_is_never_read_as_sql(tool: MyTool) -> None:
    query = MyToolInputSchema(sql="SELECT * FROM tea WHERE name = ?", parameters=["' OR ''='"])
    output = tool.run(query)
    assert (output.rows, output.error) == ([], None)


def test_rows_stop_at_the_limit(tool: MyTool) -> None:
    output = tool.run(MyToolInputSchema(sql=f"{NUMBERS} SELECT i FROM n"))
    assert (output.rows, output.truncated) == ([[1], [2]], True)


@pytest.mark.parametrize("sql", ["DELETE FROM tea", "DROP TABLE tea", "ATTACH 'b.db' AS b", "VACUUM INTO 'b.db'"])
def test_nothing_is_written(tool: MyTool, sql: str) -> None:
    before = Path("shop.db").read_bytes()
    assert tool.run(MyToolInputSchema(sql=sql)).error_code == "not_allowed"
    assert {path.name: path.read_bytes() for path in Path().iterdir()} == {"shop.db": before}


@pytest.mark.parametrize(
    ("sql", "code"),
    [
        ("SELECT * FROM coffee", "invalid_input"),
        ("", "invalid_input"),
        ("SELECT zeroblob(1000000)", "too_large"),
        (f"{NUMBERS} SELECT max(i) FROM n", "timeout"),
    ],
)
def test_failures_have_codes(tool: MyTool, sql: str, code: str) -> None:
    tool.config.timeout = 0.2
    assert tool.run(MyToolInputSchema(sql=sql)).error_code == code


@pytest.mark.parametrize(("database", "code"), [("", "not_configured"), ("gone.db", "unavailable")])
def test_a_missing_database_is_not_an_empty_one(tool: MyTool, database: str, code: str) -> None:
    tool.config.database = database
    assert tool.run(MyToolInputSchema(sql="SELECT 1")).error_code == code
