"""The first-party tools, as users get them."""

import sys
import tomllib

import pytest

from tests.harness import REPOSITORY, atomic, python_of, run, uv, write

pytestmark = pytest.mark.integration

TOOLS = sorted(path.parent.name for path in REPOSITORY.glob("forge/tools/*/pyproject.toml"))
ONLY_LOOPBACK = """
import ipaddress, sys

def refuse_the_network(event, arguments):
    host = arguments[0] if event == "socket.getaddrinfo" else None
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    if host and host != "localhost" and not ipaddress.ip_address(host).is_loopback:
        raise SystemExit(f"a test reached for {host}")

sys.addaudithook(refuse_the_network)
"""


def test_every_tool_passes_its_tests_at_a_projects_root_with_no_network(project):
    atomic(project, "download", "searxng", "youtube-transcript", "calculator")
    atomic(project, "download", "--all")
    write(
        project, {"conftest.py": ONLY_LOOPBACK, "tests/test_calculator.py": "def test_mine():\n    assert __name__\n"}
    )
    uv(project, "pip", "install", "pytest")
    report = run([python_of(project / ".venv"), "-m", "pytest", "-q", "-rp"], project).out
    assert all(f"PASSED {name}/tests/" in report for name in TOOLS)


@pytest.mark.parametrize("resolution", ["lowest-direct", "highest"])
@pytest.mark.parametrize("name", TOOLS)
def test_each_tool_installs_alone_and_passes_its_tests(project, name, resolution):
    atomic(project, "download", name, "--no-deps")
    manifest = tomllib.loads((project / name / "pyproject.toml").read_text("utf-8"))
    assert (project / name / "requirements.txt").read_text().splitlines() == manifest["project"]["dependencies"]
    uv(project, "venv", "--python", sys.executable)
    uv(
        project,
        "pip",
        "install",
        "--resolution",
        resolution,
        "-r",
        f"{name}/requirements.txt",
        f"pytest=={pytest.__version__}",
    )
    run([python_of(project / ".venv"), "-m", "pytest", "-q", name], project)


def test_a_downloaded_package_stands_alone(project, tmp_path):
    atomic(project, "download", "datetime", "--no-deps")
    folder = project / "datetime_tool"
    uv(folder, "run", "--python", sys.executable, "pytest", "-q")
    uv(folder, "build", "--wheel")
    [wheel] = (folder / "dist").glob("*.whl")
    uv(
        tmp_path,
        "run",
        "--no-project",
        "--isolated",
        "--with",
        wheel,
        "python",
        "-c",
        "import datetime_tool.tool.datetime_tool",
    )
    assert atomic(project, "status", "--json").json[0]["states"] == ["pristine"]
