import asyncio
import json
import os
import sys
import time

import pytest

from ..tool._base import ToolError
from ..tool.terminal import TerminalTool, TerminalToolConfig, check_batch_arguments

PYTHON = os.path.basename(sys.executable)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TERMINAL_ALLOWED_PROGRAMS", raising=False)


def call(config=None, **fields):
    tool = TerminalTool(TerminalToolConfig(**{"allowed_programs": [sys.executable], **(config or {})}))
    return tool.run(tool.input_schema(**{"program": PYTHON, **fields}))


def python(code, *args, **fields):
    return call(args=["-S", "-c", code, *args], **fields)


def test_exit_code_and_both_streams():
    result = python("import sys; print(input().upper()); print('no', file=sys.stderr); sys.exit(3)", stdin="é\n")
    assert (result.exit_code, result.stdout, result.stderr, result.error) == (3, "É\n", "no\n", None)


def test_nothing_runs_by_default():
    tool = TerminalTool()
    assert tool.run(tool.input_schema(program=PYTHON)).error_code == "not_configured"


def test_programs_can_be_allowed_by_the_environment(monkeypatch):
    monkeypatch.setenv("TERMINAL_ALLOWED_PROGRAMS", f"git, {sys.executable}")
    tool = TerminalTool()
    assert asyncio.run(tool.run_async(tool.input_schema(program=PYTHON, args=["-V"]))).stdout.startswith("Python 3")


@pytest.mark.parametrize("program", ["echo", f"./{PYTHON}", f"sub/{PYTHON}", f"{PYTHON} -V", f"{PYTHON};echo", ""])
def test_only_a_listed_name_runs(program):
    assert call(program=program).error_code == "not_allowed"


def test_a_program_in_the_project_cannot_take_an_allowed_name(tmp_path, monkeypatch):
    (tmp_path / "planted").write_text("#!/bin/sh\n")
    (tmp_path / "planted").chmod(0o755)
    monkeypatch.setenv("PATH", os.pathsep.join([".", ""]))
    assert call({"allowed_programs": ["planted"]}, program="planted").error_code == "not_found"


def test_arguments_stay_text(tmp_path):
    args = ["; echo x > made", "$(echo x)", "`echo x`", "$HOME", "%PATH%", "*", "|", "a b", '"', ""]
    assert json.loads(python("import json, sys; print(json.dumps(sys.argv[1:]))", *args).stdout) == args
    assert not list(tmp_path.iterdir())


def test_a_batch_file_gets_nothing_that_its_shell_would_act_on():
    check_batch_arguments(["npm.cmd", "run", "a b"])
    with pytest.raises(ToolError):
        check_batch_arguments(["npm.CMD", "a&echo"])


def test_the_environment_is_minimal(monkeypatch):
    monkeypatch.setenv("SERVICE_KEY", "hidden")
    monkeypatch.setenv("WANTED", "passed")
    config = {"pass_env": ["WANTED"], "env": {"EXTRA": "chosen"}}
    env = json.loads(python("import json, os; print(json.dumps(dict(os.environ)))", config=config).stdout)
    assert (env.get("SERVICE_KEY"), env["WANTED"], env["EXTRA"]) == (None, "passed", "chosen")
    assert "chosen" not in repr(TerminalToolConfig(**config))


def test_the_folder_follows_the_path_policy(tmp_path):
    (tmp_path / "sub").mkdir()
    assert python("import os; print(os.path.basename(os.getcwd()))", cwd="sub").stdout == "sub\n"
    assert [python("", cwd=cwd).error_code for cwd in ("..", ".git", "none")] == ["not_allowed"] * 2 + ["not_found"]


def test_long_output_keeps_its_start_and_end():
    result = python("print('start' + 'x' * 3_000_000 + 'end', end='')", config={"max_output_bytes": 12})
    assert (result.stdout, result.truncated) == ("startx\n[2,999,996 bytes left out]\nxxxend", True)


def test_input_that_is_absent_or_unread_blocks_nothing():
    assert python("import sys; print(repr(sys.stdin.read()))").stdout == "''\n"
    assert python("pass", stdin="x" * 1_000_000).exit_code == 0


def test_the_model_cannot_lengthen_the_deadline():
    started = time.monotonic()
    result = python("import time; time.sleep(60)", timeout=1000, config={"timeout": 0.1})
    assert (result.error_code, result.exit_code) == ("timeout", None)
    assert time.monotonic() - started < 20


def test_an_argument_that_cannot_be_passed():
    assert python("pass", "a\0b").error_code == "invalid_input"
