"""Downloads that really install, into each kind of project."""

import sys

import pytest

from tests.harness import atomic, commit_all, manifest, publish, python_of, refused, run, tree, uv, write

pytestmark = pytest.mark.integration

HEAD = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.11"\n'
BACKENDS = {
    "hatchling": "hatchling.build",
    "setuptools": "setuptools.build_meta",
    "uv_build": "uv_build",
}


def version_in(environment, name):
    return run(
        [python_of(environment), "-c", f"import importlib.metadata as m; print(m.version('{name}'))"]
    ).out.strip()


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_import_line_works_from_a_packaged_projects_script_and_wheel(project, tmp_path, backend):
    build = f'[build-system]\nrequires = ["{backend}"]\nbuild-backend = "{BACKENDS[backend]}"\n'
    own_test = "def test_mine():\n    import app\n"
    write(project, {"pyproject.toml": f'{HEAD}scripts.app = "app:main"\n{build}', "src/app/__init__.py": ""})
    line = atomic(project, "download", "calculator", "datetime", "--json").json["tools"][0]["import_line"]
    call = "print(CalculatorTool().run(CalculatorTool.input_schema(expression='diff(x^2, x)')).result)"
    write(
        project, {"src/app/__init__.py": f"def main():\n    {line}\n    {call}\n", "tests/test_calculator.py": own_test}
    )
    assert run([python_of(project / ".venv").with_name("app")], tmp_path).out == "2*x\n"

    uv(project, "build", "--wheel")
    uv(tmp_path, "venv", "--python", sys.executable, "elsewhere")
    uv(tmp_path, "pip", "install", "--python", "elsewhere", next((project / "dist").glob("*.whl")))
    assert run([python_of(tmp_path / "elsewhere").with_name("app")], tmp_path).out == "2*x\n"
    if backend == "hatchling":
        report = uv(project, "run", "--with", "pytest", "pytest", "-q", "-rp").out
        for test in ("tests/test_calculator.py::test_mine", "calculator/tests/", "datetime_tool/tests/"):
            assert test in report


def test_undo_and_remove_take_back_the_lock_file_and_stray_packages_stay(project, forge):
    publish(forge, dependencies=["idna>=3.4,<4"])
    write(project, {"pyproject.toml": HEAD + 'dependencies = ["six==1.16.0"]\n'})
    uv(project, "sync", "--python", sys.executable)
    uv(project, "pip", "install", "iniconfig")
    before = tree(project)
    atomic(project, "download", "greeter")
    assert 'name = "idna"' in (project / "uv.lock").read_text()
    assert version_in(project / ".venv", "iniconfig")
    after = tree(project)
    assert atomic(project, "download", "greeter", "--json").json["install"] is None
    atomic(project, "remove", "greeter")
    assert (project / "uv.lock").read_bytes() == before["uv.lock"]
    atomic(project, "undo")
    assert tree(project) == after
    atomic(project, "undo")
    assert tree(project) == before


def test_an_update_installs_new_dependencies_and_lifts_a_locked_version_that_is_too_old(project, forge):
    write(project, {"pyproject.toml": HEAD + 'dependencies = ["idna==2.10"]\n'})
    uv(project, "sync", "--python", sys.executable)
    write(project, {"pyproject.toml": HEAD + 'dependencies = ["idna"]\n'})
    atomic(project, "download", "greeter")
    publish(forge, version="1.1.0", dependencies=["idna>=3.4", "six"])
    atomic(project, "update")
    assert version_in(project / ".venv", "six")
    assert version_in(project / ".venv", "idna") != "2.10"


def test_an_index_from_the_environment_is_not_written_down(project, forge, tmp_path):
    publish(forge, dependencies=["idna"])
    write(project, {"pyproject.toml": HEAD})
    index = {"UV_DEFAULT_INDEX": write(tmp_path / "index", {}).as_uri()}
    atomic(project, "download", "greeter", env=index, code=3)
    assert (project / "pyproject.toml").read_text() == HEAD + 'dependencies = [\n    "idna",\n]\n'


@pytest.mark.parametrize("has_environment", [False, True])
@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": HEAD.replace("app", "network-cache-index") + 'dependencies = ["requests==2.25.1"]\n'},
        {"requirements.txt": "requests==2.25.1\n"},
    ],
    ids=["pyproject", "requirements"],
)
def test_a_conflict_that_only_the_resolver_sees_changes_nothing(project, forge, files, has_environment):
    publish(forge, dependencies=["idna>=3.4"])
    write(project, files)
    if has_environment:
        uv(project, "venv", "--python", sys.executable)
        uv(project, "pip", "install", "requests==2.25.1")
    assert "requests" in refused(project, "download", "greeter")
    assert version_in(project / ".venv", "idna") == "2.10" if has_environment else not (project / ".venv").exists()


def test_a_requirement_of_the_users_that_no_index_has_is_no_obstacle(project, forge, tmp_path):
    publish(forge, dependencies=["idna"])
    write(project, {"requirements.txt": "six==0.0.0.1\n"})
    atomic(project, "download", "greeter")
    assert version_in(project / ".venv", "idna")


def test_a_single_module_project_keeps_building_and_the_hint_works(project, forge, tmp_path):
    build = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
    write(
        project, {"pyproject.toml": f'{HEAD}scripts.bot = "bot:main"\n{build}', "bot.py": "def main(): print('up')\n"}
    )
    assert "--dir tools" in refused(project, "download", "greeter", "--dir", ".")
    publish(forge, dependencies=["idna"])
    result = atomic(project, "download", "greeter", "--json", code=3).json
    script = python_of(project / ".venv").with_name("bot")
    assert run([script], tmp_path).out == "up\n"
    lines = result["todo"][0]["hint"].partition("]: ")[2].replace(" and ", "\n")
    write(project, {"pyproject.toml": (project / "pyproject.toml").read_text() + f"[tool.setuptools]\n{lines}\n"})
    write(project, {"bot.py": f"{result['tools'][0]['import_line']}\ndef main(): print(GreeterTool().hello('you'))\n"})
    uv(project, "sync")
    assert run([script], tmp_path).out == "Hello, you\n"


def test_a_plain_project_installs_into_the_active_environment(project, forge, tmp_path):
    publish(forge, dependencies=["idna"])
    write(project, {"pyproject.toml": HEAD})
    uv(tmp_path, "venv", "--python", sys.executable, "an active one")
    atomic(project, "download", "greeter", env={"VIRTUAL_ENV": str(tmp_path / "an active one")})
    assert version_in(tmp_path / "an active one", "idna")
    assert not (project / ".venv").exists()
    assert not (project / "uv.lock").exists()


def test_requirements_get_an_environment_and_the_users_pins_hold(project, forge, tmp_path):
    publish(forge, dependencies=["requests>=2.32"])
    write(project, {"requirements.txt": "idna==3.6\n"})
    atomic(project, "download", "greeter", env={"ATOMIC_HOME": str(tmp_path / "home with spaces")})
    assert version_in(project / ".venv", "idna") == "3.6"
    assert (project / "requirements.txt").read_text() == "idna==3.6\nrequests>=2.32\n"
    assert not (project / "uv.lock").exists()


def test_a_workspace_member_installs_through_the_root(project, forge):
    publish(forge, dependencies=["idna"])
    write(project, {"apps/api/pyproject.toml": HEAD})
    (project / "atomic.toml").rename(project / "apps/api/atomic.toml")
    write(project, {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["apps/*", "apps/api/greeter"]\n'})
    before = tree(project)
    atomic(project / "apps/api", "download", "greeter")
    assert version_in(project / ".venv", "idna")
    assert "greeter" not in (project / "uv.lock").read_text()
    atomic(project / "apps/api", "undo")
    assert tree(project) == before


@pytest.mark.parametrize(
    "text",
    [
        '[tool.poetry]\npackage-mode = false\n\n[tool.poetry.dependencies]\npython = "^3.9"\n',
        HEAD.replace("3.11", "3.9") + "\n[tool.poetry]\npackage-mode = false\n",
    ],
    ids=["its own table", "the standard table"],
)
def test_real_poetry_accepts_what_we_wrote(project, forge, text):
    publish(forge, dependencies=["pydantic>=2.9,<3", "tzdata; sys_platform == 'win32'", "idna[all]>=3.8"])
    write(project, {"pyproject.toml": text})
    assert "poetry lock" in atomic(project, "download", "greeter", code=3).err
    poetry = ["tool", "run", "--python", sys.executable, "poetry"]
    variables = {"POETRY_VIRTUALENVS_CREATE": "false", "POETRY_KEYRING_ENABLED": "false"}
    uv(project, *poetry, "lock", env=variables)
    uv(project, *poetry, "check", "--lock", env=variables)
    assert 'name = "pydantic"' in (project / "poetry.lock").read_text()


FOREIGN_TOOL = '''
from atomic_agents import BaseIOSchema, BaseTool


class Text(BaseIOSchema):
    """Some text."""

    text: str


class ShoutTool(BaseTool[Text, Text]):
    def run(self, params):
        import inflection

        return Text(text=inflection.titleize(params.text))
'''


def test_a_repository_shaped_like_atomic_agents_own_works_as_a_source(project, tmp_path, python312):
    pyproject = manifest("shout-tool", "1.0", ["atomic-agents", "inflection>=0.5"], python=">=3.12").partition("[tool")[
        0
    ]
    files = {
        "pyproject.toml": pyproject + "[tool.uv.sources]\natomic-agents = { workspace = true }\n",
        "requirements.txt": "atomic-agents>=1.0.0,<2.0.0\n",
        "tool/shout_tool.py": FOREIGN_TOOL,
        "tests/test_shout_tool.py": "",
    }
    write(tmp_path / "upstream/atomic-forge/tools/shout_tool", files)
    commit_all(
        write(tmp_path / "upstream", {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["atomic-forge/tools/*"]\n'})
    )
    workspace = '[tool.uv.workspace]\nmembers = ["*_tool"]\n'
    write(project, {"pyproject.toml": HEAD.replace("3.11", "3.12") + workspace})
    uv(project, "sync", "--python", python312)
    atomic(
        project, "sources", "add", "upstream", (tmp_path / "upstream").as_uri(), "--tools-path", "atomic-forge/tools"
    )
    line = atomic(project, "download", "shout-tool", "--json").json["tools"][0]["import_line"]
    call = f"{line}\ntool = ShoutTool()\nprint(tool.run(tool.input_schema(text='it works')).text)"
    assert run([python_of(project / ".venv"), "-c", call], project).out == "It Works\n"
    uv(project, "lock", "--python", python312)
