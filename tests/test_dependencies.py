import codecs
import difflib
import platform
import sys
import tomllib

import pytest

from tests.harness import atomic, edit, publish, refused, run, tree, write

HEAD = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\n'
POETRY = '[tool.poetry]\nname = "app"\nversion = "1"\n\n[tool.poetry.dependencies]\npython = "^3.11"\n'


@pytest.fixture(autouse=True)
def needs_idna(forge):
    publish(forge, dependencies=["idna>=3.4,<4"])


def declare(project, *names, code=0):
    return atomic(project, "download", *(names or ["greeter"]), "--no-install", "--json", code=code).json


def dependencies(project):
    return tomllib.loads((project / "pyproject.toml").read_text("utf-8-sig"))["project"]["dependencies"]


def test_an_empty_folder_gets_a_project_whose_floor_is_its_python(project):
    declare(project)
    fields = tomllib.loads((project / "pyproject.toml").read_text())["project"]
    assert fields["dependencies"] == ["idna>=3.4,<4"]
    assert fields["requires-python"] == ">=" + ".".join(platform.python_version_tuple()[:2])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("dependencies = []\n", 'dependencies = [\n    "idna>=3.4,<4",\n]\n'),
        ('dependencies = ["a"]  # mine\n', 'dependencies = ["a", "idna>=3.4,<4"]  # mine\n'),
        ("dependencies = [\n\t'a',  # why\n]\n", "dependencies = [\n\t'a',  # why\n\t\"idna>=3.4,<4\",\n]\n"),
        ('dependencies = [\n  "a"\n]\n', 'dependencies = [\n  "a",\n  "idna>=3.4,<4"\n]\n'),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_the_edit_is_the_smallest_and_remove_takes_it_back(project, before, after, ending, mark):
    def saved(text):
        return mark + f"# Ünïcode\n{HEAD}{text}\n[tool.x]\ny = 1\n".replace("\n", ending).encode()

    write(project, {"pyproject.toml": saved(before)})
    declare(project)
    assert (project / "pyproject.toml").read_bytes() == saved(after)
    atomic(project, "remove", "greeter", "--no-install")
    assert (project / "pyproject.toml").read_bytes() == saved(before.replace('"a"\n', '"a",\n'))


@pytest.mark.parametrize(
    "text",
    [
        HEAD + 'dependencies = [\n    "a"\n  , "b" # c\n  # d\n]\n',
        HEAD + 'urls.home = "x"\n[project.scripts]\na = "a:b"\n',
        'project.name = "app"\nproject.version = "1"\ntool.x.y = 1\n',
        'project = { name = "app", version = "1" }\n',
        '[project.urls]\na = "b"\n[tool.x]\n' + HEAD,
    ],
)
def test_odd_layouts_get_the_right_data_or_no_edit(project, text):
    write(project, {"pyproject.toml": text})
    result = declare(project, code=None)
    intended = tomllib.loads(text)
    if result["todo"]:
        assert (project / "pyproject.toml").read_text() == text
    else:
        intended["project"].setdefault("dependencies", []).append("idna>=3.4,<4")
        assert tomllib.loads((project / "pyproject.toml").read_text()) == intended


@pytest.mark.parametrize("line", ["IDNA==3.7", "idna (>=3,<5)", "idna @ https://example.com/idna.whl", "idna"])
def test_the_users_own_line_is_left_alone(project, line):
    write(project, {"pyproject.toml": f'{HEAD}dependencies = ["{line}"]\n'})
    assert declare(project)["declared"] == []
    atomic(project, "remove", "greeter", "--no-install")
    assert dependencies(project) == [line]


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": HEAD + 'dependencies = ["idna==2.10"]\n'},
        {"pyproject.toml": HEAD + '[tool.uv]\nconstraint-dependencies = ["idna<3"]\n'},
        {"pyproject.toml": POETRY + 'idna = "^2.10"\n'},
        {"pyproject.toml": POETRY + 'idna = { version = "~3.3 || 2.*" }\n'},
        {"requirements.txt": "idna~=2.10  # old\n"},
        {"requirements.txt": "-r base/all.txt\n", "base/all.txt": "-c pins.txt\n", "base/pins.txt": "idna<3\n"},
    ],
)
def test_a_pin_that_cannot_meet_the_range_stops_the_download(project, files):
    write(project, files)
    assert "`greeter` needs idna>=3.4,<4" in refused(project, "download", "greeter")


def test_a_line_for_another_python_does_not_count(project):
    write(project, {"requirements.txt": "idna==2.10; python_version < '3.9'\n"})
    assert declare(project)["declared"] == ["idna>=3.4,<4"]


def test_a_missing_extra_is_declared(project, forge):
    publish(forge, dependencies=["httpx[http2]>=0.28"])
    write(project, {"requirements.txt": "httpx\n"})
    assert declare(project)["declared"] == ["httpx[http2]>=0.28"]


def test_a_project_for_older_pythons_gets_markers_and_keeps_its_range(project):
    write(project, {"pyproject.toml": HEAD.replace("3.11", "3.9")})
    assert "marker" in declare(project)["notes"][0]["message"]
    assert dependencies(project) == ["idna>=3.4,<4; python_version >= '3.11'"]
    assert '">=3.9"' in (project / "pyproject.toml").read_text()


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": HEAD.replace(">=3.11", ">=3.8,<3.11")},
        {".python-version": "3.10\n"},
        {".venv/pyvenv.cfg": "version_info = 3.10.4\n", ".venv/bin/python": "", ".venv/Scripts/python.exe": ""},
    ],
)
def test_a_python_that_is_too_old_changes_nothing(project, files):
    write(project, files)
    assert "needs Python >=3.11" in refused(project, "download", "greeter")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_requirements_keep_their_encoding_and_endings(project, encoding):
    write(project, {"requirements.txt": "# café\r\nrich==13.9".encode(encoding)})
    declare(project)
    assert (project / "requirements.txt").read_bytes() == "# café\r\nrich==13.9\r\nidna>=3.4,<4\r\n".encode(encoding)
    assert not (project / "pyproject.toml").exists()


def test_big_endian_and_mixed_endings_survive(project):
    write(project, {"requirements.txt": codecs.BOM_UTF16_BE + "a\r\nb\nc\n".encode("utf-16-be")})
    declare(project)
    assert (project / "requirements.txt").read_bytes() == codecs.BOM_UTF16_BE + "a\r\nb\nc\nidna>=3.4,<4\n".encode(
        "utf-16-be"
    )


def test_the_manifest_and_not_the_packages_requirements_file_counts(project, forge):
    publish(forge, dependencies=["idna>=3.4,<4"], files={"requirements.txt": "stale\n"})
    write(project, {"requirements.txt": ""})
    assert declare(project)["declared"] == ["idna>=3.4,<4"]


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "rich==13.9 \\\n    --hash=sha256:00\n"},
        {"requirements.txt": "# This file was autogenerated by uv\nrich==13.9\n"},
        {"pyproject.toml": HEAD + 'dynamic = ["dependencies"]\n[tool.pdm.build]\n'},
        {"pyproject.toml": "[tool.ruff]\n", "setup.py": "raise SystemExit('never run')\n"},
        {"Pipfile": ""},
    ],
)
def test_what_cannot_be_edited_is_left_with_the_lines_to_add(project, files):
    write(project, files)
    result = atomic(project, "download", "greeter", "--json", code=3).json
    assert "idna>=3.4,<4" in result["todo"][0]["hint"]
    assert (result["declared"], result["install"]) == ([], None)
    assert {path: tree(project)[path].decode() for path in files} == files
    assert (project / "greeter/tool/main.py").exists()


def test_lines_that_the_user_declares_by_hand_are_asked_for_only_when_new(project, forge):
    write(project, {"setup.py": ""})
    declare(project, code=3)
    publish(forge, version="1.1.0", dependencies=["idna>=3.4,<4"])
    atomic(project, "update")
    publish(forge, version="1.2.0", dependencies=["idna>=3.4,<4", "six"])
    assert "six" in atomic(project, "update", code=3).err


def test_a_compiled_file_is_edited_at_its_source(project):
    write(project, {"requirements.txt": "# autogenerated by pip-compile\nrich==13.9\n", "requirements.in": "rich\n"})
    assert "Compile" in declare(project, code=3)["todo"][0]["hint"]
    assert (project / "requirements.in").read_text() == "rich\nidna>=3.4,<4\n"


def test_dynamic_dependencies_go_to_the_file_that_they_name(project):
    text = HEAD + 'dynamic = ["dependencies"]\n[tool.setuptools.dynamic]\ndependencies = { file = ["deps/main.txt"] }\n'
    write(project, {"pyproject.toml": text, "deps/main.txt": "rich\n"})
    declare(project)
    assert (project / "deps/main.txt").read_text() == "rich\nidna>=3.4,<4\n"
    assert (project / "pyproject.toml").read_text() == text


@pytest.mark.parametrize(
    ("files", "command", "line"),
    [
        ({"pyproject.toml": POETRY}, "poetry lock", 'idna = ">=3.4,<4"\n'),
        ({"pyproject.toml": HEAD, "poetry.lock": ""}, "poetry lock", 'dependencies = [\n    "idna>=3.4,<4",\n]\n'),
        ({"pyproject.toml": HEAD, "pdm.lock": ""}, "pdm lock", 'dependencies = [\n    "idna>=3.4,<4",\n]\n'),
    ],
)
def test_other_managers_get_their_own_command_and_no_uv_lock(project, files, command, line):
    write(project, files)
    assert command in atomic(project, "download", "greeter", code=3).err
    assert (project / "pyproject.toml").read_text() == files["pyproject.toml"] + line
    assert not (project / "uv.lock").exists()
    assert not (project / ".venv").exists()
    atomic(project, "remove", "greeter")
    assert "idna" not in (project / "pyproject.toml").read_text()


def test_uv_never_gets_to_replace_an_environment(project):
    write(project, {"pyproject.toml": HEAD, "uv.lock": "", ".python-version": f"3.{sys.version_info.minor + 1}\n"})
    run([sys.executable, "-m", "venv", "--without-pip", ".venv"], project)
    write(project, {".venv/precious": ""})
    assert "uv sync --inexact" in atomic(project, "download", "greeter", code=3).err
    assert (project / ".venv/precious").exists()
    assert dependencies(project) == ["idna>=3.4,<4"]


def test_an_install_without_a_network_keeps_the_files(project, tmp_path):
    result = atomic(project, "download", "greeter", "--offline", env={"UV_CACHE_DIR": str(tmp_path / "empty")}, code=3)
    assert "uv sync --inexact" in result.err
    assert (project / "greeter/tool/main.py").exists()


def test_no_deps_leaves_the_project_alone(project):
    atomic(project, "download", "greeter", "--no-deps")
    assert not (project / "pyproject.toml").exists()


def test_our_line_follows_the_tools_that_need_it(project, forge):
    publish(forge, "second", dependencies=["IDNA>=3.7", "six"])
    write(project, {"pyproject.toml": HEAD})
    declare(project)
    declare(project, "second")
    assert [line.lower() for line in dependencies(project)] == ["idna>=3.7,<4", "six"]
    atomic(project, "remove", "second", "--no-install")
    assert dependencies(project) == ["idna>=3.4,<4"]
    publish(forge, version="2.0.0", dependencies=["idna>=4,<5", "attrs"])
    atomic(project, "update", "--no-install")
    assert dependencies(project) == ["attrs", "idna>=4,<5"]
    atomic(project, "remove", "greeter", "--no-install")
    assert dependencies(project) == []


def test_the_last_tool_that_needs_a_line_drops_it(project, forge):
    publish(forge, "second", dependencies=["idna>=3.4,<4"])
    declare(project)
    declare(project, "second")
    atomic(project, "remove", "greeter", "--no-install")
    assert dependencies(project) == ["idna>=3.4,<4"]
    atomic(project, "remove", "second", "--no-install")
    assert dependencies(project) == []


def test_tools_that_cannot_share_a_version_are_refused(project, forge):
    publish(forge, "second", dependencies=["idna<3"])
    declare(project)
    assert "no version suits every tool" in refused(project, "download", "second", "--no-install")


@pytest.mark.parametrize("code", ["import os, idna\n", "def f():\n    from idna.core import encode\n"])
def test_a_dependency_that_the_users_code_imports_stays(project, code):
    declare(project)
    write(project, {"app/main.py": code})
    assert "app/main.py imports it" in atomic(project, "remove", "greeter", "--no-install").err
    assert dependencies(project) == ["idna>=3.4,<4"]


def test_a_line_that_the_user_changed_is_theirs(project):
    declare(project)
    edit(project / "pyproject.toml", "idna>=3.4,<4", "idna==3.7")
    atomic(project, "remove", "greeter", "--no-install")
    assert dependencies(project) == ["idna==3.7"]


def test_real_projects_get_the_smallest_edit_or_a_reason(sample_data, tmp_path):
    samples = sorted((sample_data / "projects").glob("*/*"))
    left_alone = []
    for sample in samples:
        project = write(tmp_path / sample.parent.name, {sample.name: sample.read_bytes()})
        result = declare(project, "calculator", code=None)
        before, after = sample.read_text("utf-8"), (project / sample.name).read_text("utf-8")
        if before == after:
            left_alone.append(sample.parent.name)
            assert "pydantic" in result["todo"][0]["hint"]
            continue
        assert {"mpmath", "sympy"} <= {line.split(">")[0] for line in result["declared"]}
        lost = [line[2:] for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line.startswith("- ")]
        assert all(line == "dependencies = []" or f"{line}," in after for line in lost), sample
        assert len(after.splitlines()) <= len(before.splitlines()) + len(result["declared"]) + 1
        atomic(project, "remove", "calculator", "--no-install")
        restored = (project / sample.name).read_text("utf-8")
        assert restored.replace(",\n]", "\n]").rstrip() == before.replace(",\n]", "\n]").rstrip(), sample
    assert len(samples) > 10
    assert left_alone == ["req-hashes", "setuptools-dynamic-file", "tool-config-only"]
