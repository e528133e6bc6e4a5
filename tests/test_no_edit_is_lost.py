"""Seeded random sequences of edits, releases and commands. A line that the user wrote is always somewhere."""

import json
import random
import shutil
from collections import Counter
from pathlib import Path

import pytest
from typer.testing import CliRunner

from assembler.cli.app import app
from assembler.model.errors import AtomicError
from tests.harness import manifest, tree, use_source, write

PATHS = ["a.py", "b.py", "sub/a.py", "notes.txt", "data.bin"]


def lines_in(folder):
    return {line.strip() for data in tree(folder).values() for line in data.decode(errors="replace").split("\n")}


class Owner:
    def __init__(self, project, seed):
        self.random = random.Random(seed)
        self.project, self.tool, self.forge = project, project / "kit", project.with_name("forge")
        self.upstream = {path: [f"{path[0]}{n} = {n}" for n in range(12)] for path in ("a.py", "b.py", "notes.txt")}
        self.upstream["data.bin"] = ["\0", "bytes"]
        self.serial, self.written, self.seen = 0, set(), Counter()
        use_source(project, self.forge)
        self.release()
        self.atomic("download", "kit")

    def atomic(self, *arguments):
        before = tree(self.project)
        try:
            result = CliRunner().invoke(
                app, [*arguments, "--project", str(self.project), "--json"], catch_exceptions=False
            )
        except AtomicError:
            assert tree(self.project) == before
            return None
        assert result.exit_code in (0, 3)
        if tree(self.project) != before and self.written:
            self.seen[arguments[0], result.exit_code] += 1
        return json.loads(result.stdout)

    def new_line(self, author):
        self.serial += 1
        return f"{author}_{self.serial} = 1"

    def write_line(self):
        path, ending = self.random.choice(PATHS), self.random.choice(["\n", "\r\n"])
        lines = (self.tool / path).read_text().splitlines() if (self.tool / path).exists() else []
        lines.insert(self.random.randint(0, len(lines)), line := self.new_line("mine"))
        write(self.tool, {path: "".join(text + ending for text in lines)})
        self.written.add(line)

    def delete_file(self):
        (self.tool / self.random.choice(PATHS)).unlink(missing_ok=True)
        self.written &= lines_in(self.tool)

    def resolve(self):
        for path, data in tree(self.tool).items():
            kept = b"".join(line for line in data.splitlines(True) if not line.startswith((b"<<<<", b"====", b">>>>")))
            write(self.tool, {path: None if path.endswith(".atomic-new") else kept})

    def release(self):
        path, action = (
            self.random.choice(PATHS),
            self.random.choice(["insert", "replace", "replace", "rename", "delete"]),
        )
        lines = self.upstream.setdefault(path, [])
        place = self.random.randint(0, len(lines))
        lines[place : place + (action == "replace")] = [self.new_line("theirs")]
        if action in ("rename", "delete"):
            del self.upstream[path]
        if action == "rename":
            self.upstream[self.random.choice(PATHS)] = lines
        shutil.rmtree(self.forge, ignore_errors=True)
        files = {path: "\n".join(lines) + "\n" for path, lines in self.upstream.items()}
        write(self.forge / "kit", files | {"pyproject.toml": manifest("kit", f"1.{self.serial}")})

    def update(self):
        self.atomic("update")

    def discard(self):
        before = tree(self.project)
        result = self.atomic(*self.random.choice([["restore"], ["remove"], ["download", "--force"]]), "kit")
        if result and result["files"] and self.random.random() < 0.5:
            self.atomic("undo")
            assert tree(self.project) == before
        elif result and result["saved_in"]:
            self.written -= lines_in(Path(result["saved_in"]))

    def download(self):
        if not self.atomic("download", "kit") and (result := self.atomic("download", "kit", "--force"))["saved_in"]:
            self.written -= lines_in(Path(result["saved_in"]))

    def undo(self):
        self.atomic("undo")


@pytest.mark.parametrize("seed", range(6))
def test_no_line_that_the_user_wrote_vanishes(project, seed):
    owner = Owner(project, seed)
    weights = {
        "write_line": 5,
        "delete_file": 0.5,
        "resolve": 3,
        "release": 5,
        "update": 5,
        "discard": 1,
        "download": 1,
        "undo": 1,
    }
    for number, step in enumerate(owner.random.choices(list(weights), list(weights.values()), k=200)):
        getattr(owner, step)()
        assert owner.written <= lines_in(owner.tool), f"step {number}: {step}"
    assert {("update", 0), ("update", 3), ("undo", 0)} <= set(owner.seen)
