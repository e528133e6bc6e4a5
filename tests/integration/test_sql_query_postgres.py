"""sql_query on a real PostgreSQL, which `.ci/postgres` starts."""

import asyncio
import os
import secrets
import time

import pytest
from sql_query.tool.sql_query import SqlQueryTool, SqlQueryToolConfig
from sqlalchemy import NullPool, create_engine, make_url

SCHEMA = """
CREATE TYPE mood AS ENUM ('calm', 'cross');
CREATE TABLE customers (id serial PRIMARY KEY, name text NOT NULL, mood mood, balance numeric(30, 2));
COMMENT ON COLUMN customers.name IS 'As on the passport';
INSERT INTO customers (name, balance) VALUES ('Zoë', 12345678901234567890.10), ('007', NULL);
CREATE SCHEMA sales;
CREATE TABLE sales."Orders" (id int PRIMARY KEY, customer int REFERENCES customers);
CREATE MATERIALIZED VIEW names AS SELECT name FROM customers;
CREATE FUNCTION add_order(n int) RETURNS int LANGUAGE sql AS 'INSERT INTO sales."Orders" VALUES (n) RETURNING id';
CREATE FUNCTION as_myself(statement text) RETURNS text LANGUAGE plpgsql AS
    'DECLARE answer text; BEGIN RESET ROLE; EXECUTE statement INTO answer; RETURN answer; END';
"""
STATE = """
SELECT (SELECT array_agg(c::text) FROM customers c), (SELECT count(*) FROM sales."Orders"),
    (SELECT last_value FROM customers_id_seq), (SELECT count(*) FROM pg_class), (SELECT count(*) FROM pg_largeobject),
    (SELECT count(*) FROM pg_ls_dir('.') AS name WHERE name = 'planted')
"""


def administer(url, sql):
    with create_engine(url, poolclass=NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
        result = connection.exec_driver_sql(sql)
        return result.all() if result.returns_rows else None


@pytest.fixture(scope="module")
def urls():
    if not os.environ.get("ATOMIC_TEST_POSTGRES_URL"):
        pytest.skip("set ATOMIC_TEST_POSTGRES_URL to what `.ci/postgres start DIR` prints")
    server = make_url(os.environ["ATOMIC_TEST_POSTGRES_URL"]).set(drivername="postgresql+psycopg")
    name, password = f"shop_{secrets.token_hex(4)}", secrets.token_hex(8)
    administer(server, f"CREATE ROLE {name} LOGIN PASSWORD '{password}'")
    administer(server, f"CREATE DATABASE {name} OWNER {name}")
    owner = server.set(database=name, username=name, password=password)
    administer(owner, SCHEMA)
    yield {"superuser": server.set(database=name), "owner": owner}
    administer(server, f"DROP DATABASE {name} WITH (FORCE)")
    administer(server, f"DROP ROLE {name}")


def tool_for(url, **config):
    return SqlQueryTool(SqlQueryToolConfig(database_url=url.render_as_string(hide_password=False), **config))


def call(url, sql=None, *parameters, config=None, **fields):
    return tool_for(url, **config or {}).run(SqlQueryTool.input_schema(sql=sql, parameters=parameters, **fields))


@pytest.fixture(params=["superuser", "owner"])
def url(request, urls):
    return urls[request.param]


def test_values_are_exact(url):
    assert call(url, "SELECT name, balance FROM customers ORDER BY id;").rows == [
        ["Zoë", "12345678901234567890.10"],
        ["007", None],
    ]
    result = call(
        url,
        """SELECT 'infinity'::date, interval '1 month', '{"n": 0.12345678901234567890}'::jsonb, 'NaN'::float,
        ARRAY[1, NULL], '\\x00ff'::bytea, true, timestamp '2024-02-01 03:04', int4range(1, 3)""",
    )
    exact = ["infinity", "1 mon", '{"n": 0.12345678901234567890}', "NaN", "[1, null]", "\\x00ff", True]
    assert result.rows == [[*exact, "2024-02-01 03:04:00", "[1,3)"]]


def test_parameters_and_signs_that_only_look_like_them(url):
    sql = """SELECT $2::int, $1, ' :a %s $3;', $$;$$, '{"k": 1}'::jsonb ? 'k', date '2024-01-02' > $3 -- ; DROP"""
    assert call(url, sql, "'; DROP", 7, "2024-01-01").rows == [[7, "'; DROP", " :a %s $3;", ";", True, True]]
    assert call(url, "SELECT $1::int").error_code == call(url, "SELECT 1", "x").error_code == "invalid_input"
    assert call(url, "SELECT id FROM customers WHERE false").columns == ["id"]


def test_the_catalog(url):
    listed = call(url, action="list_tables")
    assert (listed.dialect, listed.tables, listed.views) == ("postgresql", ["customers", "sales.Orders"], ["names"])
    columns = call(url, action="describe_table", table="public.customers").table.columns
    assert [column.type for column in columns] == ["INTEGER", "TEXT", "ENUM('calm', 'cross')", "NUMERIC(30, 2)"]
    assert columns[1].comment == "As on the passport"
    orders = call(url, action="describe_table", table="orders").table
    assert (orders.name, orders.foreign_keys[0].referred_table) == ("sales.Orders", "customers")


def test_reports_and_mistakes(url):
    assert "customers" in call(url, "-- why slow?\nEXPLAIN ANALYZE SELECT * FROM customers").rows[0][0]
    assert call(url, "SHOW transaction_read_only").rows == [["on"]]
    for sql, words in [("SELEC 1", '"SELEC"'), ("SELECT nme FROM customers", "customers.name"), ("SELECT 1/0", "zero")]:
        result = call(url, sql)
        assert result.error_code == "query_failed"
        assert words in result.error


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM customers",
        "WITH gone AS (DELETE FROM customers RETURNING *) SELECT * FROM gone",
        "SELECT add_order(1)",
        "SELECT nextval('customers_id_seq')",
        "SELECT * INTO copy FROM customers",
        "SELECT * FROM customers FOR UPDATE",
        "EXPLAIN ANALYZE DELETE FROM customers",
        "EXPLAIN ANALYZE CREATE TABLE copy AS SELECT 1",
        "SELECT 1; DELETE FROM customers",
        "SELECT 1; COMMIT; DELETE FROM customers",
        "SHOW port; COMMIT; DELETE FROM customers",
        "SET TRANSACTION READ WRITE",
        "SELECT set_config('transaction_read_only', 'off', true), add_order(1)",
        "DO $$ BEGIN DELETE FROM customers; END $$",
        "COPY customers TO PROGRAM 'touch planted'",
        "SELECT lo_export(lo_from_bytea(0, 'x'), 'planted')",
        "SELECT pg_read_file('PG_VERSION')",
        "SELECT set_config('role', 'none', true), pg_read_file('PG_VERSION')",
        "SELECT U&\"set\\005fconfig\"('role', 'none', true), pg_read_file('PG_VERSION')",
        "SELECT query_to_xml('SELECT set_' || 'config(''role'', ''none'', true)', true, true, ''), pg_ls_dir('.')",
    ],
)
def test_nothing_writes_by_default(url, urls, sql):
    before = administer(urls["superuser"], STATE)
    result = call(url, sql)
    assert result.error_code == "not_allowed", result
    assert administer(urls["superuser"], STATE) == before


def test_names_that_hold_a_refused_one_are_read(url):
    sql = "WITH posts_stats AS (SELECT 1 AS asset_config) SELECT asset_config AS accounts_status FROM posts_stats"
    assert call(url, sql).rows == [[1]]


def test_the_database_refuses_writes_even_when_a_superuser_gets_its_role_back(urls):
    assert call(urls["superuser"], "SELECT as_myself('SELECT current_user')").rows == [[urls["superuser"].username]]
    for sql in ("SELECT add_order(1)", "SELECT set_' || 'config(''transaction_read_only'', ''off'', true)"):
        result = call(urls["superuser"], f"SELECT as_myself('{sql}')")
        assert (result.error_code, "transaction" in result.error) == ("not_allowed", True)


def test_a_write_that_postgresql_permits_in_a_read_only_transaction_does_not_last(url, urls):
    call(url, "SELECT lo_from_bytea(0, 'x')")
    assert administer(urls["superuser"], "SELECT count(*) FROM pg_largeobject") == [(0,)]


@pytest.mark.parametrize("driver", ["postgres", "postgresql", "postgresql+psycopg2", "postgresql+asyncpg"])
def test_any_spelling_of_the_url_gets_the_same_guard(urls, driver):
    url = urls["owner"].set(drivername=driver)
    assert call(url, "SELECT 1").rows == [[1]]
    assert call(url, "COMMIT; DELETE FROM customers").error_code == "not_allowed"


def test_writes_when_the_config_allows_them(urls):
    url, config = urls["owner"], {"read_only": False}
    assert call(url, 'INSERT INTO sales."Orders" VALUES ($1, $2)', 1, 1, config=config).rows_affected == 1
    assert call(url, "SELECT add_order(n) FROM generate_series(2, 100) n", config=config, max_rows=1).truncated
    assert call(url, 'DELETE FROM sales."Orders"; SELECT 1', config=config).error_code == "not_allowed"
    slow = 'INSERT INTO sales."Orders" SELECT 0 FROM pg_sleep(60)'
    assert call(url, slow, config={**config, "timeout": 0.3}).error_code == "timeout"
    gone = 'WITH gone AS (DELETE FROM sales."Orders" RETURNING id) SELECT count(*) FROM gone'
    assert call(url, gone, config=config).rows == [[100]]


def test_a_huge_result_is_not_fetched(url):
    result = call(url, "SELECT generate_series(1, 10000000000)")
    assert (len(result.rows), result.truncated) == (200, True)


def assert_server_falls_idle(url):
    busy = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"
    give_up = time.monotonic() + 15
    while administer(url, busy):
        assert time.monotonic() < give_up
        time.sleep(0.05)


def test_a_query_cannot_lift_its_deadline(urls):
    sql = "SELECT set_config('statement_timeout', '0', false), pg_sleep(n / 5 * 60) FROM generate_series(1, 9) n"
    assert call(urls["owner"], sql, config={"timeout": 0.3}).error_code == "timeout"
    assert_server_falls_idle(urls["superuser"])


def test_cancelling_stops_the_statement(urls):
    request = tool_for(urls["owner"], timeout=60).run_async(SqlQueryTool.input_schema(sql="SELECT pg_sleep(60)"))
    started = time.monotonic()
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(request, 0.4))
    assert_server_falls_idle(urls["superuser"])
    assert time.monotonic() - started < 30


def test_a_wrong_password_or_database(url):
    refused = call(url.set(password="hunter2"), "SELECT 1")
    assert refused.error_code == "unauthorized"
    assert "hunter2" not in refused.error
    assert call(url.set(database="absent"), "SELECT 1").error_code == "unavailable"
