"""What `serve` does before it needs a server's libraries. The rest is in `integration/test_serving.py`."""

import sys
from pathlib import Path

from tests.harness import atomic, refused, write
from tests.sample_tools import IN_THIS_ENVIRONMENT, own_tool


def test_the_client_snippet_needs_no_path_folder_or_active_environment(project):
    write(project, own_tool("echo"))
    server = atomic(project, "serve", "echo", "--print-config", env=IN_THIS_ENVIRONMENT).json["mcpServers"]["project"]
    assert Path(server["command"]).is_absolute()
    assert server["args"][-4:] == ["serve", "echo", "--project", str(project)]
    assert server["env"]["VIRTUAL_ENV"] == sys.prefix


def test_the_http_snippet_holds_no_key(project):
    write(project, own_tool("echo"))
    printed = atomic(project, "serve", "--http", "--port", "9000", "--print-config", env={"ATOMIC_API_KEY": "private"})
    assert printed.json["mcpServers"]["project"] == {
        "type": "http",
        "url": "http://127.0.0.1:9000/mcp",
        "headers": {"Authorization": "Bearer ${ATOMIC_API_KEY}"},
    }


def test_what_cannot_be_served_says_why(project):
    assert all(text in refused(project, "serve") for text in ("has no tools", "[tool.atomic]"))
    write(project, own_tool("echo"))
    assert "`echo`" in refused(project, "serve", "ecko", "--print-config", env=IN_THIS_ENVIRONMENT)
    assert "--http" in atomic(project, "serve", "--port", "9000", code=2).err
