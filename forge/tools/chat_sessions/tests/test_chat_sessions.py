import asyncio
import os
import sqlite3
from contextlib import closing

import pytest

from ..tool import database
from ..tool.chat_sessions import ChatSessionsTool, ChatSessionsToolConfig


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("CHAT_SESSIONS_USER_ID", "CHAT_SESSIONS_DATABASE"):
        monkeypatch.delenv(name, raising=False)


def call(action, config=None, **fields):
    tool = ChatSessionsTool(ChatSessionsToolConfig(**{"user_id": "ann", **(config or {})}))
    return tool.run(tool.input_schema(action=action, **fields))


def conversation(*texts, title=None):
    session_id = call("create_session", title=title).session.id
    for text in texts:
        assert call("add_message", session_id=session_id, role="user", content=text).error is None
    return session_id


def contents(result):
    return [message.content for message in result.messages]


def test_messages_come_back_as_they_were_given():
    texts = ["007", "", "a\0b\r\n", "'); DROP TABLE messages; --", "你好 🙂"]
    session_id = conversation(*texts, title="1e3")
    assert contents(call("get_history", session_id=session_id)) == texts
    session = call("get_session", session_id=session_id).session
    assert (session.title, session.message_count) == ("1e3", 5)


@pytest.mark.parametrize(("config", "limit"), [({}, 2), ({"max_history_chars": 2}, 50)])
def test_history_pages_backwards(config, limit):
    session_id = conversation("a", "b", "c")
    last = call("get_history", config, session_id=session_id, limit=limit)
    first = call("get_history", config, session_id=session_id, limit=limit, before=last.next_before)
    assert (contents(first), contents(last), first.next_before) == (["a"], ["b", "c"], None)


def test_the_session_used_last_is_listed_first():
    one, two, three = conversation(), conversation(), conversation()
    call("add_message", session_id=one, role="assistant", content="hello")
    page = call("list_sessions", limit=2)
    rest = call("list_sessions", limit=2, before=page.next_before)
    assert ([session.id for session in page.sessions + rest.sessions], rest.next_before) == ([one, three, two], None)


@pytest.mark.parametrize("other", ["bob", "ANN", "ann ", "%", "' OR 1=1 --"])
def test_another_user_sees_and_changes_nothing(other):
    session_id = conversation("private")
    config = {"user_id": other}
    for action in ("get_history", "get_session", "add_message"):
        absent = call(action, config, session_id="none", role="user", content="x")
        assert absent.error_code == "not_found"
        for guess in (session_id, f"{session_id}' OR '1'='1", "%"):
            assert call(action, config, session_id=guess, role="user", content="x", user_id="ann") == absent
    assert call("list_sessions", config, user_id="ann").sessions == []
    assert contents(call("get_history", session_id=session_id)) == ["private"]


def test_no_user_is_assumed(tmp_path, monkeypatch):
    request = ChatSessionsTool.input_schema(action="create_session")
    assert ChatSessionsTool().run(request).error_code == "not_configured"
    assert not list(tmp_path.iterdir())
    monkeypatch.setenv("CHAT_SESSIONS_USER_ID", "ann")
    assert asyncio.run(ChatSessionsTool().run_async(request)).session == call("list_sessions").sessions[0]


def test_the_default_file_is_private_and_kept_out_of_git(tmp_path):
    conversation()
    file = tmp_path / ".atomic/chat_sessions/sessions.db"
    assert file.with_name(".gitignore").read_text() == "*\n"
    assert os.name == "nt" or file.stat().st_mode & 0o077 == 0


def test_a_new_step_upgrades_the_file_and_the_old_tool_then_refuses_it(monkeypatch):
    session_id = conversation("kept")
    with monkeypatch.context() as newer:
        newer.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, ["ALTER TABLE sessions ADD COLUMN topic TEXT"]])
        assert contents(call("get_history", session_id=session_id)) == ["kept"]
    assert "newer schema 2" in call("list_sessions").error


def test_another_programs_file_is_left_alone(tmp_path):
    with closing(sqlite3.connect("app.db")) as connection:
        connection.execute("CREATE TABLE things (x)")
    before = (tmp_path / "app.db").read_bytes()
    assert call("create_session", {"database": "app.db"}).error_code == "not_configured"
    assert (tmp_path / "app.db").read_bytes() == before
    (tmp_path / "notes.txt").write_text("not a database" * 20)
    assert call("create_session", {"database": "notes.txt"}).error_code == "unavailable"


def test_a_held_lock_stops_writers_at_the_deadline_and_no_reader():
    conversation()
    with closing(sqlite3.connect(database.DEFAULT_PATH)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        assert call("create_session", {"timeout": 0.05}).error_code == "timeout"
        assert len(call("list_sessions").sessions) == 1


def test_bad_input():
    session_id = conversation()
    assert call("get_history").error_code == "invalid_input"
    assert call("add_message", session_id=session_id, content="x").error_code == "invalid_input"
    assert call("add_message", session_id=session_id, role="user", content="\ud800").error_code == "invalid_input"
    long = call("add_message", {"max_message_chars": 3}, session_id=session_id, role="user", content="four")
    assert long.error_code == "too_large"
