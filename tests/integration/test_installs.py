"""The main job, with atomic installed in each way that the README offers."""

import os
import shutil
import sys
import zipfile

import pytest

from tests.harness import REPOSITORY, commit_all, git, python_of, run, tree, uv, write

pytestmark = [pytest.mark.integration, pytest.mark.xdist_group("installs")]

FIRST_CALL = """
from calculator.tool.calculator import CalculatorTool, CalculatorInputSchema, CalculatorToolConfig
result = CalculatorTool(config=CalculatorToolConfig()).run(CalculatorInputSchema(expression="2 + 2"))
print(f"Result: {result.value}")
"""


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """The working tree as a repository of its own, with things lying about that must not ship."""
    folder = tmp_path_factory.mktemp("checkout")
    for path in git(REPOSITORY, "ls-files", "-z", "--cached", "--others", "--exclude-standard").out.split("\0")[:-1]:
        if os.path.lexists(REPOSITORY / path):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / path, folder / path, follow_symlinks=False)
    commit_all(folder)
    litter = [".env", "tool/__pycache__/a.pyc", ".venv/pyvenv.cfg", "uv.lock"]
    write(folder / "forge/tools/calculator", dict.fromkeys(litter, "litter"))
    return folder


@pytest.fixture(scope="module")
def built(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    uv(checkout, "build", "--wheel", "--sdist", "--out-dir", folder)
    return {"wheel": next(folder.glob("*.whl")), "sdist": next(folder.glob("*.tar.gz"))}


def install(folder, what, *options):
    uv(folder, "venv", "--python", sys.executable, "cli")
    uv(folder, "pip", "install", "--python", "cli", what, *options)
    return python_of(folder / "cli").with_name("atomic")


@pytest.mark.parametrize("way", ["wheel", "sdist", "git URL", "clone without links", "lowest dependencies"])
def test_one_command_gives_a_working_calculator(checkout, built, project, tmp_path, way):
    if way == "clone without links":
        git(tmp_path, "clone", "--config", "core.symlinks=false", "--config", "core.autocrlf=true", checkout, "clone")
        assert not (tmp_path / "clone/forge/tools/calculator/tool/_base.py").is_symlink()
        script = install(tmp_path, "./clone")
    elif way == "lowest dependencies":
        script = install(tmp_path, built["wheel"], "-r", checkout / "pyproject.toml", "--resolution=lowest-direct")
    else:
        script = install(tmp_path, built.get(way, f"git+{checkout.as_uri()}"))
    run([script, "download", "calculator"], project)
    assert run([python_of(project / ".venv"), "-c", FIRST_CALL], project).out == "Result: 4\n"
    run([sys.executable, "-m", "assembler", "download", "calculator", "--no-deps", "--project", "expected"], tmp_path)
    assert tree(project / "calculator") == tree(tmp_path / "expected/calculator")
    assert run([script.with_name("atomic-forge"), "--version"]).out.startswith("atomic ")


def test_the_wheel_holds_one_package_and_no_litter(built):
    with zipfile.ZipFile(built["wheel"]) as wheel:
        names = wheel.namelist()
        assert {name.partition("/")[0] for name in names if ".dist-info" not in name} == {"assembler"}
        assert not [name for name in names if name.endswith(".pyc") or wheel.read(name) == b"litter"]


def test_the_readmes_commands_work_in_a_fresh_clone(checkout, tmp_path):
    readme = (checkout / "README.md").read_text("utf-8")
    commands = ["python scripts/demo.py", "python scripts/test.py", "uv tool install .", "pipx install ."]
    assert all(command in readme for command in commands)
    git(tmp_path, "clone", checkout, "clone")
    clone, variables = tmp_path / "clone", {"ATOMIC_DEV_ENVIRONMENT": None}
    assert run([sys.executable, "scripts/demo.py"], clone, env=variables).out.endswith("Result: 4\n")
    assert git(clone, "status", "--porcelain").out == ""

    uv(
        clone,
        "tool",
        "install",
        ".",
        "--python",
        sys.executable,
        env={"UV_TOOL_DIR": str(tmp_path / "uv"), "UV_TOOL_BIN_DIR": str(tmp_path / "uv-bin")},
    )
    pipx = {
        "PIPX_HOME": str(tmp_path / "pipx"),
        "PIPX_BIN_DIR": str(tmp_path / "pipx-bin"),
        "PIPX_MAN_DIR": str(tmp_path / "man"),
    }
    uv(clone, "tool", "run", "--python", sys.executable, "pipx", "install", ".", env=pipx)
    for folder in ("uv-bin", "pipx-bin"):
        run([tmp_path / folder / "atomic", "download", "datetime", "--project", f"{folder}-project"], tmp_path)
