import subprocess
import sys
from pathlib import Path

from chat_sessions.tool.chat_sessions import ChatSessionsTool, ChatSessionsToolConfig
from workspace_files.tool.workspace_files import WorkspaceFilesTool

WRITER = """
import sys
from concurrent.futures import ThreadPoolExecutor
from chat_sessions.tool.chat_sessions import ChatSessionsTool, ChatSessionsToolConfig

tool = ChatSessionsTool(ChatSessionsToolConfig(user_id="ann", database=sys.argv[1]))

def call(**fields):
    result = tool.run(tool.input_schema(**fields))
    assert result.error is None, result.error
    return result

def write(thread):
    call(action="create_session")
    for number in range(10):
        session = call(action="list_sessions").sessions[0]
        call(action="add_message", session_id=session.id, role="user", content=f"{sys.argv[2]} {thread} {number}")

print("ready", flush=True)
sys.stdin.read()
with ThreadPoolExecutor(4) as pool:
    list(pool.map(write, range(4)))
"""


def test_processes_and_threads_that_race_from_a_missing_file_lose_nothing(tmp_path):
    database, tools = tmp_path / "new/chat.db", Path(__file__).parents[2] / "forge/tools"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, database, name], cwd=tools, **pipes) for name in "abc"]
    for writer in writers:
        with writer.stdout:
            writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0, 0, 0]

    tool = ChatSessionsTool(ChatSessionsToolConfig(user_id="ann", database=database))
    sessions = tool.run(tool.input_schema(action="list_sessions")).sessions
    said = set()
    for session in sessions:
        messages = tool.run(tool.input_schema(action="get_history", session_id=session.id, limit=1000)).messages
        assert [message.position for message in messages] == list(range(1, session.message_count + 1))
        said |= {message.content for message in messages}
    assert (len(sessions), len(said)) == (12, 120)


def test_the_file_tool_cannot_reach_the_default_database(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CHAT_SESSIONS_DATABASE", raising=False)
    ChatSessionsTool(ChatSessionsToolConfig(user_id="ann")).run(ChatSessionsTool.input_schema(action="create_session"))
    [database] = tmp_path.rglob("*.db")
    request = WorkspaceFilesTool.input_schema(action="read", path=str(database))
    assert WorkspaceFilesTool().run(request).error_code == "not_allowed"
