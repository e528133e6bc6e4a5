import io
import itertools
import json
import os
import random
import shutil
import subprocess
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import faults
from tests.harness import ATOMIC, GREETER, atomic, edit, publish, refused, run, tree, write

SMALL = {"__init__.py": None, "tool/__init__.py": None, "tests/test_main.py": None}


def prepare(project, forge, command, extra=None):
    """Sets the scene for a command that writes, changes and deletes, and gives its arguments."""
    publish(forge, files=SMALL | (extra or {}), dependencies=["idna"])
    write(project, {"requirements.txt": "rich\n", "tools/own.txt": "Mine"})
    if command != "download":
        atomic(project, "download", "greeter", "--no-install", "--dir", "tools")
        edit(project / "tools/greeter/tool/main.py", "Hello", "Howdy")
        changed = {"tool/main.py": GREETER.replace("Goodbye", "Farewell"), "README.md": None, "docs/new.md": "New"}
        publish(
            forge, version="1.1.0", files=SMALL | changed | dict.fromkeys(extra or (), "changed"), dependencies=["six"]
        )
    return [command, "greeter", "--no-install", *(["--dir", "tools"] if command == "download" else [])]


def copy_of(project):
    shutil.rmtree(project.with_name("copy"), ignore_errors=True)
    return shutil.copytree(project, project.with_name("copy"))


def state(project):
    folders = {path.relative_to(project).as_posix() for path in project.rglob("*") if path.is_dir()}
    return tree(project), {folder for folder in folders if not folder.startswith(".atomic")}


@pytest.mark.parametrize("kind", ["kill", "full", "interrupt"])
@pytest.mark.parametrize("command", ["download", "update", "remove"])
def test_a_fault_at_any_write_leaves_the_old_state_or_the_new(project, forge, command, kind):
    arguments = prepare(project, forge, command)
    old, copy = state(project), copy_of(project)
    atomic(copy, *arguments)
    new, outcomes = state(copy), set()
    for number in itertools.count(1):
        copy = copy_of(project)
        result = run([ATOMIC[0], faults.__file__, kind, number, *arguments], copy, code=None)
        if faults.NOT_REACHED in result.err:
            break
        assert "atomic has a bug" not in result.err
        assert (copy / "requirements.txt").read_bytes() in (old[0]["requirements.txt"], new[0]["requirements.txt"])
        atomic(copy, "sources", "list")
        assert state(copy) in (old, new), f"write {number}"
        assert state(copy) == {0: new, 1: old}.get(result.code, state(copy)), f"write {number}: {result.err}"
        outcomes.add(state(copy) == new)
    assert number > 15
    assert outcomes == {False, True}


def test_real_kills_at_random_moments(project, forge):
    arguments = prepare(project, forge, "update", {f"data/{number}.txt": "x" for number in range(300)})
    old, copy = state(project), copy_of(project)
    atomic(copy, *arguments)
    new, moments, caught = state(copy), random.Random(7), 0
    for attempt in range(10):
        copy = copy_of(project)
        journal = copy / ".atomic/local/journal"
        with subprocess.Popen([*ATOMIC, *arguments], cwd=copy, stdout=subprocess.DEVNULL) as process:
            while attempt % 2 and process.poll() is None and not journal.exists():
                pass
            time.sleep(moments.uniform(0, 0.004 if attempt % 2 else 0.2))
            process.kill()
        caught += journal.exists()
        atomic(copy, "status", "--check")
        assert state(copy) in (old, new)
        atomic(copy, *arguments)
        assert state(copy) == new
    assert caught


def test_an_edit_made_after_a_crash_survives_the_rollback(project, forge):
    arguments = prepare(project, forge, "update")
    for number in itertools.count(1):
        copy = copy_of(project)
        run([ATOMIC[0], faults.__file__, "kill", number, *arguments], copy, code=faults.KILLED)
        if "Farewell" in (copy / "tools/greeter/tool/main.py").read_text():
            break
    edit(copy / "tools/greeter/tool/main.py", "total = 0", "total = 10")
    atomic(copy, *arguments)
    assert "total = 10" in (copy / "tools/greeter/tool/main.py").read_text()


def test_eight_downloads_at_once_are_all_recorded(project, forge):
    names = [f"tool{number}" for number in range(8)]
    for name in names:
        publish(forge, name, dependencies=[f"needed-by-{name}"])
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: atomic(project, "download", name, "--no-install"), names))
    assert [(tool["name"], tool["states"]) for tool in atomic(project, "status", "--json").json] == [
        (name, ["pristine"]) for name in names
    ]
    assert (project / "pyproject.toml").read_text().count("needed-by-") == 8


def test_the_same_first_download_from_eight_processes_succeeds_in_each(project):
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: atomic(project, "download", "calculator", "--no-install"), range(8)))
    assert sum("Downloaded" in result.out for result in results) == 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('path = "greeter"', 'path = "../greeter"', "not a tool's folder inside the project"),
        ('path = "greeter"', 'path = "/tmp/greeter"', "not a tool's folder inside the project"),
        ('path = "greeter"', 'path = "C:/greeter"', "not a tool's folder inside the project"),
        ('path = "greeter"', 'path = ".git/hooks"', "not a tool's folder inside the project"),
        ('path = "greeter"', 'path = "."', "not a tool's folder inside the project"),
        ('version = "1.0.0"', '<<<<<<< HEAD\nversion = "1"\n=======\nversion = "2"\n>>>>>>> other', "conflict markers"),
        ("format = 1", "format = 2", "Upgrade atomic"),
        ('version = "1.0.0"', "version = 1", "no valid `version`"),
        ('version = "1.0.0"', 'version = "new"', "no valid `version`"),
        ('version = "1.0.0"', 'version = "1.0.0"\npin = "one"', "no valid `pin`"),
    ],
)
def test_a_bad_record_is_refused_and_never_taken_for_absent(project, forge, old, new, cause):
    atomic(project, "download", "greeter")
    edit(project / ".atomic/greeter.toml", old, new)
    for command in (["status"], ["remove", "greeter"], ["download", "greeter", "--force"]):
        assert cause in refused(project, *command)


def journal_for(path, format_number=1):
    buffer = io.BytesIO()
    entry = {"path": path, "existed": True, "executable": False, "after": None}
    with zipfile.ZipFile(buffer, "w") as archive:
        header = {"format": format_number, "command": "update", "files": [entry], "new_folders": [], "owner": "other"}
        archive.writestr("journal.json", json.dumps(header))
        archive.writestr("0", "planted")
    return buffer.getvalue()


@pytest.mark.parametrize("place", ["journal", "history/00000001"])
@pytest.mark.parametrize(
    ("journal", "cause"),
    [
        (journal_for("../planted"), "outside the project"),
        (journal_for(".git/hooks/planted"), "outside the project"),
        (journal_for("link/planted"), "outside the project"),
        (journal_for("planted", 2), "Upgrade atomic"),
        (b"<<<<<<< HEAD\n", "damaged"),
    ],
    ids=["parent", "git", "link", "newer", "markers"],
)
@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_a_bad_journal_is_refused(project, tmp_path, place, journal, cause):
    write(project, {f".atomic/local/{place}": journal})
    (project / "link").symlink_to(tmp_path)
    assert cause in refused(project, "undo")
    assert not (tmp_path / "planted").exists()
