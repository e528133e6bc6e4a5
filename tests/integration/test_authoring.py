"""New tools in real environments: every template, every first-party tool, and `atomic test`."""

import re
import shlex
import sqlite3
import sys
import zipfile
from contextlib import closing

import pytest

from tests.harness import REPOSITORY, atomic, edit, manifest, python_of, run, tree, uv, write

pytestmark = pytest.mark.integration

TEMPLATES = {"simple": "my_tool", "api": "customer_orders", "database": "shop_reports", "file": "notes"}
FIRST_PARTY = sorted(path.parent.name for path in REPOSITORY.glob("forge/tools/*/pyproject.toml"))
OUR_ENVIRONMENT = {"VIRTUAL_ENV": sys.prefix}
SRC_PROJECT = {
    "pyproject.toml": '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = []\n\n'
    '[build-system]\nrequires = ["setuptools>=77"]\nbuild-backend = "setuptools.build_meta"\n',
    "src/app/__init__.py": "",
}


@pytest.mark.parametrize(("files", "parent"), [({}, "."), (SRC_PROJECT, "src/app/tools")], ids=["empty", "src"])
def test_every_template_works_as_it_stands(project, tmp_path, files, parent):
    write(project, files)
    made = [atomic(project, "new", name, "--template", kind, "--json").json for kind, name in TEMPLATES.items()]
    before, names = tree(project), sorted(TEMPLATES.values())
    assert atomic(project, "check").out.splitlines() == [f"{name} passed" for name in names]
    assert [(tool["name"], tool["result"]) for tool in atomic(project, "test", "--json").json] == [
        (name, "passed") for name in names
    ]
    assert tree(project) == before
    python = python_of(project / ".venv")
    assert "No module named 'pytest'" in run([python, "-c", "import pytest"], code=1).err
    run([python, "-c", "\n".join(plan["tools"][0]["import_line"] for plan in made)], project)

    ruff, ours = [sys.executable, "-m", "ruff"], ["--config", REPOSITORY / "pyproject.toml"]
    for arguments in (["check", "--isolated"], ["check", *ours], ["format", "--check", *ours]):
        run([*ruff, *arguments, "--no-cache", parent], project)
    # One cache for both layouts: most of mypy's time goes on the libraries.
    mypy = ["--with", "mypy", "--with", "pytest", "mypy", "--strict", "--cache-dir", tmp_path.parent / "mypy"]
    assert "no issues found in 3" in uv(project, "run", "--no-project", "--python", python, *mypy, parent).out

    for name in names:
        uv(project / parent / name, "build", "--out-dir", tmp_path / "dist")
        with zipfile.ZipFile(tmp_path / f"dist/{name}-0.1.0-py3-none-any.whl") as wheel:
            assert {f"{name}/tool/{name}.py", f"{name}/tool/_base.py"} <= set(wheel.namelist())


def test_the_templates_readme_examples(project):
    from tavily_search.tests._loopback import LoopbackServer, Response

    write(project, {"pyproject.toml": "[project]\n"})
    with closing(sqlite3.connect(project / "shop.db")) as connection:
        connection.execute("CREATE TABLE tea (name)")
    printed = []
    with LoopbackServer() as server:
        server.route("/1042", Response(json={"total": 12}))
        keys = {"CUSTOMER_ORDERS_BASE_URL": server.url, "CUSTOMER_ORDERS_API_KEY": "hush"}
        for kind, name in TEMPLATES.items():
            atomic(project, "new", name, "--template", kind, "--no-deps")
            [example] = re.findall(r"```python\n(.*?)```", (project / name / "README.md").read_text(), re.S)
            done = run([sys.executable, "-c", example], project, env=keys | {"SHOP_REPORTS_DATABASE": "shop.db"})
            printed.append(done.out.strip())
    assert printed == ["6", "{'total': 12}", "[[42]]", "['[project]']"]


def test_every_first_party_tool_passes_the_check(project):
    report = atomic(project, "check", REPOSITORY / "forge", "--json", env=OUR_ENVIRONMENT, code=None).json
    assert {tool["name"]: tool["findings"] for tool in report["packages"]} == {name: [] for name in FIRST_PARTY}


def test_every_first_party_tool_passes_under_a_new_name(project):
    for number, name in enumerate(FIRST_PARTY):
        atomic(project, "new", f"copy{number}", "--from", name, "--no-deps")
        folder = project / f"copy{number}"
        assert f'entry = "tool.copy{number}:Copy{number}Tool"' in (folder / "pyproject.toml").read_text("utf-8")
        assert not list(folder.rglob(f"*{name}*"))
        assert not re.search(rf"\b{name}\.tool|tool\.{name}\b", (folder / "README.md").read_text("utf-8"))
    assert atomic(project, "check", env=OUR_ENVIRONMENT).out.count(" passed") == len(FIRST_PARTY)
    # One process for all, where `atomic test` would start one for each.
    run([sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"], project)


def test_a_forge_needs_no_environment_and_none_of_our_shared_modules(project):
    (write(project, {"shared/_base.py": "OURS = 1\n"}) / "tools").mkdir()
    atomic(project, "new", "notes", "--template", "file")
    before = tree(project)
    assert atomic(project, "check").out == "notes passed\n"
    assert "8 passed" in atomic(project / "tools/notes/tool", "test").out
    assert tree(project) == before and not list(project.rglob(".venv"))


def test_test_reports_each_tool_and_passes_options_on(project):
    poison = {"conftest.py": "raise SystemExit(9)\n", "pytest.ini": "[pytest]\naddopts = --no-such-option\n"}
    write(project, {**poison, "bare/pyproject.toml": manifest("bare", category="data")})
    for name in ("good", "bad"):
        atomic(project, "new", name, "--no-deps")
    edit(project / "bad/tool/bad.py", "words=len(words)", "words=-1")
    failed = atomic(project, "test", env=OUR_ENVIRONMENT, code=1)
    assert failed.out.endswith("bad failed\nbare no tests\ngood passed\n")
    assert "error: the tests of bad failed" in failed.err
    assert "1 passed" in atomic(project, "test", "BAD", "--", "-k", "not_raised", env=OUR_ENVIRONMENT).out
    assert "no test ran" in atomic(project, "test", "bare", env=OUR_ENVIRONMENT, code=1).err


def test_the_projects_uv_settings_count_and_uvs_failure_is_explained(project):
    atomic(project, "new", "words", "--no-deps")
    write(project, {"uv.toml": "no-index = true\n"})
    assert "not run: uv could not supply pydantic" in atomic(project, "test", code=1).err
    assert "uv could not supply pydantic" in atomic(project, "check", code=1).out


def test_doctors_fixes_work(project):
    atomic(project, "download", "datetime", "--no-deps")
    [problem] = atomic(project, "doctor", "--json", env={"PATH": ""}, code=1).json["problems"]
    atomic(project, *re.match(r"`atomic (.+?)`", problem["fix"])[1].split())
    assert "No problems found." in atomic(project, "doctor", env={"PATH": ""}).out

    atomic(project, "new", "orders", "--template", "api", "--no-install")
    write(project, {".env": "ORDERS_API_KEY=hush\nORDERS_BASE_URL=http://127.0.0.1:9\n"})
    [problem] = atomic(project, "doctor", "--json", env={"PATH": ""}, code=1).json["problems"]
    assert "httpx" in problem["cause"]
    assert "the project lacks httpcore, httpx" in atomic(project, "test", "orders", "--", "-k", "environment").err
    run(shlex.split(problem["fix"].partition("run: ")[2]), project)
    assert "No problems found." in atomic(project, "doctor", env={"PATH": ""}).out


def test_doctors_fix_works_where_there_is_no_project_yet(project):
    atomic(project, "new", "words", "--no-deps")
    [problem] = atomic(project, "doctor", "--json", env={"PATH": ""}, code=1).json["problems"]
    for command in problem["fix"].partition(": ")[2].split(" && "):
        uv(project, *shlex.split(command)[1:])
    assert "No problems found." in atomic(project, "doctor", env={"PATH": ""}).out
