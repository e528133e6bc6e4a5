"""Running the real command on real folders."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from uv import find_uv_bin

REPOSITORY = Path(__file__).parent.parent
ATOMIC = [os.environ.get("ATOMIC_TEST_CLI_PYTHON", sys.executable), "-m", "assembler"]
"""Set ATOMIC_TEST_CLI_PYTHON to run the tests against an installed wheel."""


class Result(NamedTuple):
    code: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode(errors="replace").replace("\r\n", "\n")

    @property
    def json(self):
        return json.loads(self.raw)


def run(command, cwd=None, *, code=0, env=None, stdin=b""):
    """Run a program, and check its exit code unless `code` is None."""
    variables = {name: value for name, value in (os.environ | (env or {})).items() if value is not None}
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=variables, input=stdin, capture_output=True, timeout=300
    )
    result = Result(done.returncode, done.stdout, done.stderr.decode(errors="replace").replace("\r\n", "\n"))
    assert code in (None, result.code), f"{command} exited with {result.code}\n{result.out}\n{result.err}"
    return result


def atomic(cwd, *arguments, **options):
    result = run([*ATOMIC, *arguments], cwd, **options)
    assert "atomic has a bug" not in result.err, result.err
    assert "Traceback" not in result.err, result.err
    return result


def refused(cwd, *arguments, **options):
    """Run a command that must fail with one error and one hint, and change nothing. Returns both lines."""
    before = tree(cwd)
    lines = atomic(cwd, *arguments, code=1, **options).err.splitlines()
    assert lines[-2].startswith("error: ") and lines[-1].startswith("hint: "), lines
    assert sum(line.startswith("error: ") for line in lines) == 1
    assert tree(cwd) == before
    return "\n".join(lines[-2:])


def git(cwd, *arguments, **options):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return run(["git", *identity, "-c", "init.defaultBranch=main", *arguments], cwd, **options)


def commit_all(folder):
    if not (folder / ".git").exists():
        git(folder, "init")
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Work")


def write(folder, files):
    """Write a mapping of paths to text or bytes. None deletes."""
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        file = folder / path
        if content is None:
            file.unlink()
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def edit(file, old, new):
    data = file.read_bytes()
    assert old.encode() in data, f"{old!r} is not in {file}"
    file.write_bytes(data.replace(old.encode(), new.encode(), 1))


def tree(folder):
    """Every file's bytes by path, without what git, Python, uv and atomic keep for themselves."""
    files = {}
    for parent, children, names in os.walk(folder):
        relative = Path(parent).relative_to(folder)
        private = {".git", ".venv", "__pycache__", *(["local"] if relative.name == ".atomic" else [])}
        children[:] = [name for name in children if name not in private]
        files |= {(relative / name).as_posix(): Path(parent, name).read_bytes() for name in names}
    return files


def python_of(environment):
    return environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def uv(cwd, *arguments, **options):
    return run([find_uv_bin(), *arguments], cwd, **options)


def manifest(name, version="1.0.0", dependencies=(), *, python=">=3.11", description=None, **atomic_table):
    fields = {"name": name, "version": version, "description": description or f"The {name} tool."}
    fields |= {"requires-python": python, "dependencies": list(dependencies)}
    tables = {"project": fields, "tool.atomic": atomic_table}
    return "\n".join(
        f"[{table}]\n" + "".join(f"{key.replace('_', '-')} = {json.dumps(value)}\n" for key, value in values.items())
        for table, values in tables.items()
    )


GREETER = '''"""Greets people."""


class GreeterTool:
    def hello(self, name):
        return "Hello, " + name

    def count(self, names):
        total = 0
        for name in names:
            total += len(name)
        return total

    def goodbye(self, name):
        return "Goodbye, " + name
'''


def package(name="greeter", version="1.0.0", files=None, **fields):
    """A small package's files. In `files`, None leaves one out."""
    usual = {
        "pyproject.toml": manifest(name, version, **fields),
        "__init__.py": "",
        "README.md": f"# {name}\n\nSays hello.\n",
        "tool/__init__.py": "",
        "tool/main.py": GREETER,
        "tests/test_main.py": "def test_sum():\n    assert 1 + 1 == 2\n",
    }
    return {path: content for path, content in (usual | (files or {})).items() if content is not None}


def publish(forge, name="greeter", version="1.0.0", files=None, **fields):
    """Replace a package in a folder forge."""
    shutil.rmtree(forge / "tools" / name, ignore_errors=True)
    return write(forge / "tools" / name, package(name, version, files, **fields))


def use_source(project, location, name="team", **fields):
    lines = [
        f"{key.replace('_', '-')} = {json.dumps(str(value))}\n"
        for key, value in {"location": location, **fields}.items()
    ]
    with (project / "atomic.toml").open("a", encoding="utf-8") as settings:
        settings.write(f"[sources.{name}]\n{''.join(lines)}")
