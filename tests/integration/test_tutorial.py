"""docs/tutorial.md, run from its own blocks."""

import os
import re
import shlex

import pytest

from tests.harness import ATOMIC, REPOSITORY, run, write

pytestmark = [pytest.mark.integration, pytest.mark.skipif(os.name == "nt", reason="the page uses a POSIX shell")]

GIT = {f"GIT_{role}_{part}": "test@example.com" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


def test_the_tutorial_from_start_to_end(tmp_path):
    page = (REPOSITORY / "docs/tutorial.md").read_text(encoding="utf-8")
    folder, where, output = write(tmp_path / "start", {}), tmp_path / "where", ""
    for prose, language, block in re.findall(r"(.*?)^```(\w+)\n(.*?)^```$", page, re.S | re.M):
        if language == "bash":
            script = f'atomic() {{ {shlex.join(ATOMIC)} "$@"; }}\n{block.replace(" && ", "; ")}pwd > "$WHERE"'
            variables = GIT | {"WHERE": str(where), "GIT_CONFIG_GLOBAL": os.devnull}
            output = run(["bash", "-ec", script], folder, env=variables).out
            folder = tmp_path / where.read_text().strip()
        elif language == "text":
            assert [line for line in block.splitlines() if line not in output] == [], output
        else:
            [path] = re.findall(r"Replace `(.+?)`", prose)
            assert (folder / path).is_file()
            write(folder, {path: block})
    assert folder.name == "newsletter"
    assert 'version = "0.1.1"' in (folder / ".atomic/reading_time.toml").read_text()
