"""`restore`, `download --force`, `remove` and `undo`."""

import shutil
from pathlib import Path

import pytest

from tests.harness import GREETER, atomic, edit, publish, refused, tree, write

MAIN = "greeter/tool/main.py"


@pytest.fixture(autouse=True)
def edited(project, forge):
    atomic(project, "download", "greeter")
    write(project, {MAIN: "mine = 1\n"})


@pytest.mark.parametrize("command", [["restore"], ["download", "--force"], ["remove"]])
def test_what_is_discarded_is_saved_outside_the_project_and_can_be_undone(project, command):
    before = tree(project)
    shown = atomic(project, *command, "greeter").out
    saved = Path(next(line for line in shown.splitlines() if line.startswith("Saved")).partition(" in ")[2])
    assert not saved.is_relative_to(project)
    assert tree(saved) == {MAIN: b"mine = 1\n"}
    assert tree(project).get(MAIN) == (None if command == ["remove"] else GREETER.encode())
    atomic(project, "undo")
    assert tree(project) == before


@pytest.mark.parametrize("command", [["restore", "greeter"], ["remove", "greeter"], ["update"], ["undo"]])
def test_a_dry_run_changes_nothing(project, forge, tmp_path, command):
    publish(forge, version="1.1.0")
    if command == ["undo"]:
        atomic(project, "update")
    before = tree(project)
    result = atomic(project, *command, "--dry-run", "--json").json
    assert result["files"]
    assert result["saved_in"] is None
    assert tree(project) == before


def test_restore_needs_no_source_and_brings_back_a_deleted_tool(project, forge):
    shutil.rmtree(forge)
    shutil.rmtree(project / "greeter")
    atomic(project, "restore", "greeter")
    assert (project / MAIN).read_text() == GREETER


def test_a_forced_download_with_the_source_down_removes_nothing(project, forge):
    shutil.rmtree(forge)
    refused(project, "download", "greeter", "--force")


def test_remove_leaves_no_trace_but_the_users_own_files(project):
    write(project, {"greeter/tool/__pycache__/main.pyc": ""})
    atomic(project, "remove", "greeter")
    assert not (project / "greeter").exists()
    assert set(tree(project)) == {"atomic.toml", ".atomic/.gitattributes"}

    atomic(project, "download", "greeter")
    write(project, {"greeter/tool/own.py": "x"})
    assert "greeter/tool/own.py" in atomic(project, "remove", "greeter").err
    assert tree(project / "greeter") == {"tool/own.py": b"x"}
    atomic(project, "download", "greeter")


def test_restore_clears_a_conflict(project, forge):
    edit(project / "greeter/pyproject.toml", "1.0.0", "1.0.5")
    publish(forge, version="1.1.0", files={"tool/main.py": "theirs = 1\n"})
    atomic(project, "update", code=3)
    atomic(project, "restore", "greeter")
    assert tree(project / "greeter") == tree(forge / "tools/greeter")


def test_undo_refuses_to_overwrite_a_later_edit(project):
    message = refused(project, "undo")
    assert MAIN in message
    assert "atomic remove" in message
    write(project, {MAIN: GREETER})
    atomic(project, "undo")
    assert set(tree(project)) == {"atomic.toml"}
    assert not (project / "greeter").exists()
    assert "nothing to undo" in refused(project, "undo")


def test_undo_goes_back_step_by_step_with_dependencies(project, forge):
    states = [tree(project)]
    publish(forge, "second", dependencies=["idna"])
    for command in (["download", "second", "--no-install", "--dir", "lib"], ["sources", "remove", "team"]):
        atomic(project, *command)
        states.append(tree(project))
    for state in reversed(states[:-1]):
        atomic(project, "undo")
        assert tree(project) == state
    assert not (project / "lib").exists()


def test_undo_does_not_bring_back_half_a_tool_on_a_branch_without_it(project, forge):
    publish(forge, version="1.1.0")
    atomic(project, "update")
    shutil.rmtree(project / "greeter")
    write(project, {".atomic/greeter.toml": None, ".atomic/greeter.base": None})
    refused(project, "undo")


def test_remove_says_where_the_tool_is_still_imported(project):
    write(project, {"main.py": "from greeter.tool.main import GreeterTool\n"})
    assert "main.py still imports `greeter`" in atomic(project, "remove", "greeter").err
