import json
import os
import shutil

import pytest

from tests import faults
from tests.harness import ATOMIC, atomic, publish, refused, run, tree, write

BUILD = ("forge", "build", "forge", "--out", "site")


@pytest.fixture
def root(forge):
    return forge.parent


def versions(root):
    tools = json.loads((root / "site/index.json").read_text())["tools"]
    return {tool["name"]: [release["version"] for release in tool["releases"]] for tool in tools}


def test_the_same_input_gives_the_same_bytes_and_nothing_is_run(root, forge):
    publish(forge, "boom", files={"__init__.py": "raise SystemExit(9)", "setup.py": "raise SystemExit(9)"})
    atomic(root, *BUILD)
    shutil.copytree(forge, root / "elsewhere", copy_function=shutil.copyfile)
    atomic(root, "forge", "build", "elsewhere", "--out", "second", env={"TZ": "Asia/Tokyo"})
    assert tree(root / "site") == tree(root / "second")
    assert atomic(root, *BUILD, "--json").json["files"] == {}


def test_older_versions_and_tools_are_kept(root, forge):
    publish(forge, "retired")
    atomic(root, *BUILD)
    shutil.rmtree(forge / "tools/retired")
    publish(forge, version="1.10.0")
    atomic(root, *BUILD)
    publish(forge, version="1.2.0", description="A fix for an older line.")
    atomic(root, *BUILD)
    assert versions(root) == {"greeter": ["1.0.0", "1.2.0", "1.10.0"], "retired": ["1.0.0"]}
    assert "older line" not in (root / "site/index.html").read_text()


@pytest.mark.parametrize("version", ["1.0.0", "1.0"])
def test_other_bytes_under_a_published_version_are_refused(root, forge, version):
    atomic(root, *BUILD)
    publish(forge, version=version, files={"README.md": "Changed"})
    assert "already published" in refused(root, *BUILD)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"tools/bad/pyproject.toml": '[project]\nname = "bad"\n'}, "needs a name and a version"),
        ({"tools/bad/pyproject.toml": '[project]\nname = "bad"\nversion = "x"\n'}, "Invalid version"),
        ({"tools/twin/pyproject.toml": '[project]\nname = "Greeter"\nversion = "1"\n'}, "both named"),
        (
            {"tools/a/pyproject.toml": '[project]\nname = "a"\nversion = "1"\n[tool.atomic]\ntags = "x"'},
            "list of strings",
        ),
        (
            {"tools/a/pyproject.toml": '[project]\nname = "a"\nversion = "1"\n[tool.atomic]\nrequires = ["b"]'},
            "needs `b`",
        ),
        ({"tools/a/pyproject.toml": '[project]\nname = "a"\nversion = "1"\n[tool.atomic]\nshared = ["_x"]'}, "_x.py"),
    ],
)
def test_one_bad_package_stops_the_build(root, forge, files, cause):
    write(forge, files)
    assert cause in refused(root, *BUILD)


def test_another_site_is_not_overwritten(root):
    write(root / "site", {"index.html": "My blog"})
    assert "not a forge" in refused(root, *BUILD)
    assert "its own folder" in refused(root, "forge", "build", "forge", "--out", "forge")


def test_an_interrupted_build_never_lists_what_is_not_there(root, forge):
    atomic(root, *BUILD)
    shutil.copytree(root / "site", root / "before")
    publish(forge, version="1.1.0")
    for number in range(1, 100):
        shutil.rmtree(root / "site")
        shutil.copytree(root / "before", root / "site")
        result = run([ATOMIC[0], faults.__file__, "kill", number, *BUILD], root, code=None)
        releases = json.loads((root / "site/index.json").read_text())["tools"][0]["releases"]
        assert {f"{release['sha256']}.zip" for release in releases} <= set(os.listdir(root / "site/archives"))
        if result.code == 0:
            break
    assert number > 5
    assert versions(root) == {"greeter": ["1.0.0", "1.1.0"]}
