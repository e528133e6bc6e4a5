"""Projects with real environments. Each is made once for a whole run, however many workers it has."""

import os
import re

import pytest
from filelock import FileLock

from tests.harness import REPOSITORY, atomic, python_of, run, uv, write

TOOLS = ("calculator", "datetime", "toolbox")
FRAMEWORKS = ("langchain", "langchain-openai", "pydantic-ai-slim[openai]", "openai-agents", "anthropic", "mcp>=2")


def examples(page):
    """A page's Python blocks, by the heading above each."""
    sections = re.split(r"^#+ (.*)\n", (REPOSITORY / "docs" / page).read_text("utf-8"), flags=re.M)
    blocks = {}
    for heading, text in zip(sections[1::2], sections[2::2], strict=True):
        if found := re.findall(r"```python\n(.*?)```", text, re.S):
            (blocks[heading],) = found
    return blocks


def python_in(project, source, **options):
    return run([python_of(project / ".venv"), "-c", source], project, **options)


@pytest.fixture
def made_once(tmp_path_factory, monkeypatch):
    # These libraries take seconds to import from source.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def make(name, build):
        with FileLock(shared / f"{name}.lock"):
            if not (shared / f"{name}.done").exists():
                build(write(shared / name, {}))
                (shared / f"{name}.done").touch()
        return shared / name

    return make


@pytest.fixture
def plain_project(made_once):
    """Only what `atomic download` installs: no framework, and no server library."""
    return made_once("plain-project", lambda folder: atomic(folder, "download", *TOOLS, "--project", "."))


@pytest.fixture
def frameworks_project(made_once):
    def build(folder):
        atomic(folder, "download", *TOOLS, "--project", ".")
        uv(folder, "pip", "install", "--python", ".venv", *FRAMEWORKS, "fastapi", "uvicorn", "schemathesis")

    return made_once("frameworks-project", build)


@pytest.fixture
def atomic_agents_project(made_once, python312):
    """The real `atomic-agents`, with our CLI in the same environment. That CLI downloads the tools."""

    def build(folder):
        write(folder, {"requirements.txt": "atomic-agents>=2\n"})
        uv(folder, "venv", "--no-project", "--python", python312, ".venv")
        uv(folder, "pip", "install", "--python", ".venv", "-r", "requirements.txt", REPOSITORY)
        run([python_of(folder / ".venv").with_stem("atomic-forge"), "download", *TOOLS], folder)

    return made_once("atomic-agents-project", build)
