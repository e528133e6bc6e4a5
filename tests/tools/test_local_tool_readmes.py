"""The README examples of the tools that need no service print what their comments say."""

import re
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[2] / "forge/tools"


@pytest.mark.parametrize("name", ["chat_sessions", "file_parser", "sql_query", "terminal", "workspace_files"])
def test_the_example(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    [code] = re.findall(r"```python\n(.*?)```", (TOOLS / name / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", code)
