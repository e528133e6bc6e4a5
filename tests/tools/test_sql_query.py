"""Other databases than the two with a backend of their own, and servers that misbehave."""

import socket
import sys
import time

import pytest
from sql_query.tool.sql_query import SqlQueryTool, SqlQueryToolConfig
from sqlalchemy.dialects import registry
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite


class OtherDialect(SQLiteDialect_pysqlite):
    name = "other"
    supports_statement_cache = True


registry.register("other", __name__, "OtherDialect")


def call(url, sql, *parameters, **config):
    tool = SqlQueryTool(SqlQueryToolConfig(database_url=url, **config))
    return tool.run(tool.input_schema(sql=sql, parameters=parameters))


def test_read_only_is_never_pretended(tmp_path):
    assert call(f"other:///{tmp_path}/db", "CREATE TABLE t (x)").error_code == "not_configured"
    assert not list(tmp_path.iterdir())


def test_another_dialect(tmp_path):
    def run(sql, *parameters):
        return call(f"other:///{tmp_path}/db", sql, *parameters, read_only=False)

    run("CREATE TABLE t (x, y);")
    assert run("INSERT INTO t VALUES ($2, $1)", "'; --", 7).rows_affected == 1
    assert run("SELECT *, ' :a $1; %s', 'it''s', $1 /* $2; */ FROM t", 0).rows == [
        [7, "'; --", " :a $1; %s", "it's", 0]
    ]
    assert run("SELECT 1; DELETE FROM t").error_code == "not_allowed"
    assert run("SELECT $1").error_code == "invalid_input"
    assert run("SELECT z FROM t").error_code == "query_failed"


def test_a_server_that_never_answers_or_is_down():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://user:hunter2@127.0.0.1:{silent.getsockname()[1]}/name"
        started = time.monotonic()
        assert call(url, "SELECT 1", timeout=0.2).error_code == "timeout"
        assert time.monotonic() - started < 20
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        result = call(f"postgresql://user:hunter2@127.0.0.1:{deaf.getsockname()[1]}/name", "SELECT 1")
    assert result.error_code == "unavailable"
    assert "hunter2" not in result.error


@pytest.mark.parametrize("address", ["user:a@hunter2@127.0.0.1:1", "user:hunter2"])
def test_a_mistyped_url_does_not_show_its_password(address):
    result = call(f"postgresql://{address}/name", "SELECT 1")
    assert result.error_code == "not_configured"
    assert "hunter2" not in result.error


def test_a_missing_driver_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "sql_query.tool.postgresql", raising=False)
    assert "psycopg[binary]" in call("postgresql://127.0.0.1:1/name", "SELECT 1").error
