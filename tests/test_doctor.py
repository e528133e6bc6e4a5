import os
import shutil
import socket
import sys
from pathlib import Path

import pytest

from assembler.adapters import overlay
from assembler.operations.context import Context, Progress
from assembler.operations.doctor import diagnose
from tests.harness import atomic, edit, git, manifest, publish, tree, use_source, write

PROJECT = '[project]\nname = "app"\nversion = "1"\ndependencies = ["pydantic", "httpcore", "httpx"]\n'


def problems(project, *arguments, path=None, **variables):
    """What doctor finds with the environment of these tests active, and only git and `path` on the PATH."""
    folders = os.pathsep.join(map(str, [*(path or []), Path(shutil.which("git")).parent]))
    before = tree(project)
    variables = {"VIRTUAL_ENV": sys.prefix, "PATH": folders} | variables
    result = atomic(project, "doctor", "--json", *arguments, env=variables, code=None)
    found = result.json["problems"]
    assert result.code == int(bool(found)) and tree(project) == before
    return [f"{problem['kind']}: {problem['cause']} {problem['fix']}" for problem in found]


@pytest.fixture
def words(project):
    atomic(write(project, {"pyproject.toml": PROJECT}), "new", "words", "--no-deps")
    return project / "words"


def test_a_sound_project(project, words):
    atomic(project, "download", "toolbox", "--no-deps")
    assert problems(project) == []


@pytest.mark.parametrize(
    ("needs", "expected"),
    [
        ("absent>=1", "needs absent>=1, which the environment lacks Add to the project's dependencies: absent>=1."),
        ("httpx<0.1", "needs httpx<0.1, which the environment lacks To finish, run: "),
        ("pytest", "needs pytest, which the project does not declare"),
    ],
)
def test_dependencies(project, words, needs, expected):
    edit(words / "pyproject.toml", "dependencies = [", f'dependencies = ["{needs}", ')
    [problem] = problems(project)
    assert problem.startswith("dependency: ") and expected in problem


def test_no_environment(project, words):
    [problem] = problems(project, VIRTUAL_ENV=None)
    assert "has no environment" in problem and "uv sync" in problem


def test_keys_count_from_the_environment_and_from_dotenv(project):
    atomic(write(project, {"pyproject.toml": PROJECT}), "new", "orders", "--template", "api", "--no-deps")
    [problem] = problems(project, ORDERS_BASE_URL="http://127.0.0.1:9")
    assert problem.startswith("key: `orders` needs ORDERS_API_KEY")
    write(project, {".env": "ORDERS_API_KEY=hush\n"})
    assert problems(project, ORDERS_BASE_URL="http://127.0.0.1:9") == []


def test_a_python_that_is_too_old(project, words):
    edit(words / "pyproject.toml", ">=3.11", ">=3.99")
    [problem] = problems(project)
    assert problem.startswith("python: `words` needs Python >=3.99") and "uv python pin 3.99" in problem


def test_a_tool_that_does_not_load_with_its_settings(project, words):
    write(project, {"atomic.toml": '[config.words]\nmax_characters = "many"\n'})
    [problem] = problems(project)
    assert problem.startswith("load: ") and "max_characters" in problem


def test_a_broken_manifest_and_a_missing_folder(project, forge):
    atomic(project, "download", "greeter", "--no-deps")
    shutil.rmtree(project / "greeter")
    write(project, {"mine/pyproject.toml": manifest("mine", tags="one")})
    broken, missing = problems(project)
    assert "Correct mine/pyproject.toml" in broken and "atomic restore greeter" in missing


def test_unreachable_sources(project, tmp_path):
    publish(tmp_path / "forge")
    use_source(project, tmp_path / "forge", "fine")
    use_source(project, tmp_path / "gone", "moved")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        use_source(project, f"http://127.0.0.1:{deaf.getsockname()[1]}", "down")
        assert [problem.split("`")[1] for problem in problems(project)] == ["moved", "down"]
        assert [problem.split("`")[1] for problem in problems(project, "--offline")] == ["moved"]


def test_a_tool_that_git_ignores(project, words):
    git(write(project, {".gitignore": "__pycache__/\n.coverage*\n"}), "init")
    assert problems(project) == []
    write(project, {".gitignore": "_*.py\n"})
    [problem] = problems(project)
    assert problem.startswith("git: git ignores words/") and "git add -f" in problem


def test_another_packages_script_counts_only_ahead_of_ours(project, tmp_path):
    name = "atomic.exe" if os.name == "nt" else "atomic"
    ours = write(tmp_path / "ours", {name: "from assembler.cli.main import main\n"})
    theirs = write(tmp_path / "theirs", {name: "from other.main import main\n"})
    for folder in (ours, theirs):
        (folder / name).chmod(0o755)
    assert problems(project, path=[ours, theirs]) == []
    [problem] = problems(project, path=[theirs, ours])
    assert problem.startswith("script: ") and str(theirs) in problem and "atomic-forge" in problem


def test_an_environment_whose_python_is_gone(project, words):
    write(project, {".venv/pyvenv.cfg": "version = 3.12.1\n"})
    [problem] = problems(project, VIRTUAL_ENV=None)
    assert problem.startswith("python: ") and "is gone" in problem


def test_a_pin_that_shuts_the_tool_out(project, words):
    edit(project / "pyproject.toml", '"pydantic"', '"pydantic<2"')
    [problem] = problems(project)
    assert problem.endswith("pyproject.toml has pydantic<2 Loosen that pin.")


def test_a_tool_without_run_is_not_passed_as_a_library(project, words):
    edit(words / "tool/words.py", "def run(", "def execute(")
    [problem] = problems(project)
    assert problem.startswith("load: `words`") and "Define `run(self, params)`" in problem


def test_a_tool_whose_import_never_ends(project, words, monkeypatch):
    edit(words / "tool/words.py", "from ._base", "__import__('time').sleep(900)\nfrom ._base")
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    monkeypatch.setattr(overlay, "IMPORT_SECONDS", 1)
    found = diagnose(Context(project, Progress(), offline=True)).problems
    assert [each.cause for each in found if each.kind == "load"] == ["`words`: the tool had not loaded after 1 s"]


def test_a_misspelt_config_table_is_one_problem(project, words):
    atomic(project, "new", "letters", "--no-deps")
    write(project, {"atomic.toml": "[config.word]\nmax_characters = 5\n"})
    [problem] = problems(project)
    assert "[config.word]" in problem and "Did you mean `words`?" in problem
