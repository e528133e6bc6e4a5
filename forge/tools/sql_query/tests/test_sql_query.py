import asyncio
import os
import sqlite3
import time
from contextlib import closing

import pytest

from ..tool.sql_query import SqlQueryTool, SqlQueryToolConfig

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SQL_QUERY_DATABASE_URL", "sqlite:///shop #1.db")
    with closing(sqlite3.connect("shop #1.db")) as connection:
        connection.executescript("""
            PRAGMA synchronous = OFF;
            CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL DEFAULT 'new', extra);
            CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INTEGER REFERENCES customers (id));
            CREATE VIEW names AS SELECT name FROM customers;
            INSERT INTO customers VALUES (1, 'Zoë', x'00ff'), (2, '007', 1e999), (3, 'O''Neil', NULL);
        """)
    return tmp_path / "shop #1.db"


def call(sql=None, *parameters, config=None, **fields):
    tool = SqlQueryTool(SqlQueryToolConfig(**config or {}))
    return tool.run(tool.input_schema(sql=sql, parameters=parameters, **fields))


def test_rows_keep_their_values():
    result = call("SELECT * FROM customers; -- all of them")
    assert (result.dialect, result.columns, result.truncated) == ("sqlite", ["id", "name", "extra"], False)
    assert result.rows == [[1, "Zoë", "\\x00ff"], [2, "007", "Infinity"], [3, "O'Neil", None]]


def test_parameters_are_bound_by_number_and_stay_values():
    assert call("SELECT $2, $1, $2, ' :a $3 ; ?'", "007", 7).rows == [[7, "007", 7, " :a $3 ; ?"]]
    assert call("SELECT id FROM customers WHERE name = $1", "' OR 1=1 --").rows == []


def test_tables_are_listed_and_described():
    listed = call(action="list_tables")
    assert (listed.tables, listed.views) == (["customers", "orders"], ["names"])
    table = call(action="describe_table", table="Customers").table
    assert [(column.name, column.type, column.default) for column in table.columns] == [
        ("id", "INTEGER", None),
        ("name", "TEXT", "'new'"),
        ("extra", "", None),
    ]
    assert (table.primary_key, table.columns[1].nullable) == (["id"], False)
    assert call(action="describe_table", table="orders").table.foreign_keys[0].referred_table == "customers"
    assert "Did you mean orders" in call(action="describe_table", table="order").error


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM customers",
        "/* SELECT */ UPDATE customers SET name = 'x' RETURNING id",
        "WITH one AS (SELECT 1) DELETE FROM customers",
        "WITH one AS (SELECT 9) INSERT INTO orders SELECT *, 1 FROM one",
        "DROP TABLE orders",
        "CREATE TEMP TABLE t (x)",
        "ATTACH 'other.db' AS other",
        "ATTACH 'file:shop%20%231.db?mode=rw' AS again",
        "VACUUM INTO 'copy.db'",
        "PRAGMA query_only = OFF",
        "pragma main.USER_VERSION(7)",
        "PRAGMA journal_mode = WAL",
        "PRAGMA wal_checkpoint",
        "SELECT load_extension('none')",
        "SELECT 1; DELETE FROM customers",
        "COMMIT; DELETE FROM customers",
    ],
)
def test_nothing_writes_by_default(shop, sql):
    before = shop.read_bytes()
    assert call(sql).error_code == "not_allowed"
    assert (shop.read_bytes(), os.listdir()) == (before, [shop.name])


def test_reading_is_not_judged_by_its_words():
    assert call("SELECT 'DROP TABLE x; --' AS \"delete\"").rows == [["DROP TABLE x; --"]]
    assert len(call("PRAGMA table_info(orders)").rows) == len(call("SELECT * FROM pragma_table_info('orders')").rows)
    assert call("SELECT sum(value) FROM json_each('[1, 2]')").rows == [[3]]


def test_writes_when_the_config_allows_them():
    config = {"read_only": False}
    assert call("UPDATE customers SET name = $1 WHERE id > 1", "x", config=config).rows_affected == 2
    assert call("UPDATE customers SET extra = 5 RETURNING id", config=config, max_rows=1).truncated
    assert call("DELETE FROM customers", "unused", config=config).error_code == "invalid_input"
    assert call("INSERT INTO orders VALUES (1, 99)", config=config).error_code == "query_failed"
    for sql in ("ATTACH 'other.db' AS other", "DELETE FROM customers; SELECT 1"):
        assert call(sql, config=config).error_code == "not_allowed"
    assert call("SELECT name, extra FROM customers").rows == [["Zoë", 5], ["x", 5], ["x", 5]]


def test_rows_and_text_are_limited():
    result = call(ENDLESS + "SELECT i FROM n", max_rows=10**9)
    assert (len(result.rows), result.truncated) == (200, True)
    assert not call("SELECT * FROM names", max_rows=3).truncated
    assert call("SELECT * FROM names", config={"max_chars": 8}).rows == [["Zoë"], ["007"]]
    assert call("SELECT zeroblob(200000)").error_code == call("SELECT zeroblob(9e8)").error_code == "too_large"


def test_the_deadline_stops_a_write_and_frees_the_file():
    started = time.monotonic()
    endless = ENDLESS + "INSERT INTO orders (customer) SELECT 1 FROM n"
    assert call(endless, config={"timeout": 0.1, "read_only": False}).error_code == "timeout"
    assert call("SELECT count(*) FROM orders").rows == [[0]]
    assert time.monotonic() - started < 20


def test_run_async():
    tool = SqlQueryTool()
    assert asyncio.run(tool.run_async(tool.input_schema(sql="SELECT 1"))).rows == [[1]]


@pytest.mark.parametrize(
    ("sql", "parameters", "code"),
    [
        (" ; ", [], "invalid_input"),
        ("SELECT $1", [], "invalid_input"),
        ("SELECT '$1'", [1], "invalid_input"),
        ("SELECT ?", [1], "invalid_input"),
        ("SELECT $1", [10**30], "invalid_input"),
        ("SELECT 1\0", [], "invalid_input"),
        ("SELEC 1", [], "query_failed"),
    ],
)
def test_bad_statements(sql, parameters, code):
    assert call(sql, *parameters).error_code == code


@pytest.mark.parametrize(
    ("url", "code"),
    [
        ("", "not_configured"),
        ("hunter2", "not_configured"),
        ("sqlite://", "not_configured"),
        ("sqlite:///file:x?mode=rwc&uri=true", "not_configured"),
        ("unknown://user:hunter2@/name", "not_configured"),
        ("sqlite:///typo.db", "not_found"),
    ],
)
def test_bad_addresses_make_no_file_and_show_no_password(shop, url, code):
    result = call("SELECT 1", config={"database_url": url})
    assert (result.error_code, os.listdir()) == (code, [shop.name])
    assert "hunter2" not in result.error + repr(SqlQueryToolConfig(database_url=url))
