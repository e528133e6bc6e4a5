"""The everyday tools as a user meets them: downloaded, set up in atomic.toml, and called through the commands."""

import json
import sqlite3
from contextlib import closing

import pytest

from forge.shared._loopback import Response, server_fixture  # noqa: F401
from tests.harness import atomic, python_of, run, uv, write

pytestmark = pytest.mark.integration

SETTINGS = """
[config]
chat_sessions.user_id = "ann"
http_request.base_url = "{url}"
sparql_query.queries_file = "queries.toml"
sql_query.database_url = "sqlite:///shop.db"
terminal.allowed_programs = ["git"]
"""
QUERIES = """
files = ["books.ttl"]

[queries.written_in]
description = "The year of a book."
query = "SELECT ?year WHERE { ?book <urn:title> $title ; <urn:year> ?year }"
parameters.title = { description = "Its title." }
"""
FILES = {
    ".env": "SECRET=tea\n",
    "agents.csv": "id;name\r\n007;Zoë\r\n",
    "books.ttl": '<urn:a> <urn:title> "Emma" ; <urn:year> 1815 .',
    "queries.toml": QUERIES,
}
# The tool, its input, and the field of its output with the value that is right.
ANSWERS = [
    ("workspace_files", {"action": "read", "path": "agents.csv", "start_line": 2}, "content", "007;Zoë\n"),
    ("terminal", {"program": "git", "args": ["stripspace"], "stdin": "tea  "}, "stdout", "tea\n"),
    ("sql_query", {"sql": "SELECT item FROM stock WHERE amount > $1", "parameters": [9]}, "rows", [["tea"]]),
    ("http_request", {"url": "/orders/7"}, "body", "shipped"),
    ("file_parser", {"path": "agents.csv"}, "rows", [{"id": "007", "name": "Zoë"}]),
    ("sparql_query", {"name": "written_in", "arguments": ["title=Emma"]}, "rows", [{"year": 1815}]),
    ("chat_sessions", {"action": "create_session", "title": "Tea"}, "session.title", "Tea"),
]
REFUSED = [
    ("workspace_files", {"action": "read", "path": ".env"}),
    ("terminal", {"program": "sh"}),
    ("sql_query", {"sql": "DELETE FROM stock"}),
    ("http_request", {"url": "/orders/7", "method": "DELETE"}),
    ("file_parser", {"path": "../outside.csv"}),
]


def field(output, path):
    for name in path.split("."):
        output = output[name]
    return output


def test_each_works_through_run_and_serve(project, server, tmp_path, monkeypatch, request):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    server.route("/orders/7", Response("shipped"))
    atomic(project, "download", *(name for name, *_ in ANSWERS), "--project", ".")
    write(project, {**FILES, "atomic.toml": SETTINGS.format(url=server.url)})
    with closing(sqlite3.connect(project / "shop.db")) as database:
        database.execute("CREATE TABLE stock AS SELECT 'tea' AS item, 12 AS amount")
    expected = [value for *_, value in ANSWERS]

    # From a folder below, since paths in the settings and the input are the project's.
    below = write(project / "notes", {})
    ran = [
        field(atomic(below, "run", name, "--input", json.dumps(given)).json, path) for name, given, path, _ in ANSWERS
    ]
    assert ran == expected

    uv(tmp_path, "venv", "--no-project", "--python", python_of(project / ".venv"), "client")
    uv(tmp_path, "pip", "install", "--python", "client", "mcp")
    (command,) = atomic(project, "serve", "--print-config").json["mcpServers"].values()
    calls = [answer[:2] for answer in ANSWERS] + REFUSED
    calls += [("written_in", {"title": "Emma"}), ("chat_sessions", {"action": "list_sessions"})]
    client = [python_of(tmp_path / "client"), "-P", request.path.with_name("mcp_client.py")]
    seen = run([*client, json.dumps({**command, "calls": calls})], tmp_path).json
    assert seen["faults"] == []
    *results, declared, sessions = seen["results"]
    served = [field(result["structuredContent"], answer[2]) for result, answer in zip(results, ANSWERS, strict=False)]
    assert served == expected
    codes = [json.loads(result["content"][0]["text"])["code"] for result in results[len(ANSWERS) :]]
    assert codes == ["not_allowed"] * len(REFUSED)
    assert declared["structuredContent"]["rows"] == [{"year": 1815}]
    assert len(sessions["structuredContent"]["sessions"]) == 2  # One from each command.
    assert [sent.method for sent in server.requests] == ["GET", "GET"]
