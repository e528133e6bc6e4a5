import codecs
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.harness import GREETER, atomic, commit_all, edit, git, manifest, publish, refused, run, tree, write

MAIN = "tool/main.py"
MINE = GREETER.replace("Hello", "Howdy")
THEIRS = GREETER.replace("Goodbye", "Farewell")
BOTH = MINE.replace("Goodbye", "Farewell")
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs links and file modes")
WITH_FORMATTERS = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


@pytest.fixture
def tool(project, forge):
    atomic(project, "download", "greeter")
    return project / "greeter"


def release(forge, files, version="1.1.0"):
    return publish(forge, version=version, files=files)


def status(project, **options):
    return atomic(project, "status", "--json", **options).json[0]


def start_with(project, forge, files):
    publish(forge, files=files)
    atomic(project, "download", "greeter")
    return project / "greeter"


def test_edits_to_other_lines_merge_with_no_repository(project, forge, tool):
    write(tool, {MAIN: MINE})
    release(forge, {MAIN: THEIRS, "NEW.md": "New"})
    assert status(project)["states"] == ["edited", "outdated"]
    assert "1.0.0 -> 1.1.0" in atomic(project, "update").out
    assert (tool / MAIN).read_text() == BOTH
    assert (tool / "NEW.md").exists()
    assert status(project)["states"] == ["edited"]


def test_an_uncommitted_edit_below_the_repositorys_root_merges(project, forge, tool, tmp_path):
    commit_all(tmp_path)
    write(tool, {MAIN: MINE})
    release(forge, {MAIN: THEIRS})
    atomic(project, "update", "greeter")
    assert (tool / MAIN).read_text() == BOTH


def test_a_conflict_keeps_both_sides_and_shows_until_it_is_resolved(project, forge, tool):
    write(tool, {MAIN: MINE})
    release(forge, {MAIN: GREETER.replace("Hello", "Salut")})
    assert "conflict in greeter/tool/main.py" in atomic(project, "update", code=3).err
    merged = (tool / MAIN).read_text()
    for part in ("<<<<<<< yours", "Howdy", "Salut", ">>>>>>> upstream 1.1.0"):
        assert part in merged
    assert status(project)["conflicts"] == [MAIN]
    atomic(project, "status", "--check", code=1)
    assert "unresolved conflict" in refused(project, "update")
    release(forge, {MAIN: THEIRS}, "1.2.0")
    assert "unresolved conflict" in refused(project, "update", "greeter")
    write(tool, {MAIN: GREETER.replace("Hello", "Salut")})
    atomic(project, "status", "--check")
    atomic(project, "update")


@pytest.mark.parametrize("new_path", ["tool/greeting.py", "lib/main.py", "tool/Main.py"])
def test_an_edit_follows_a_rename(project, forge, tool, new_path):
    write(tool, {MAIN: MINE})
    release(forge, {MAIN: None, new_path: THEIRS})
    atomic(project, "update")
    assert tree(tool)[new_path].decode() == BOTH
    assert MAIN not in tree(tool)
    atomic(project, "undo")
    assert tree(tool)[MAIN].decode() == MINE


def test_a_file_that_upstream_deleted_stays_only_if_edited(project, forge, tool):
    write(tool, {MAIN: MINE})
    release(forge, {MAIN: None, "tests/test_main.py": None})
    assert "upstream deleted greeter/tool/main.py" in atomic(project, "update", code=3).err
    assert (tool / MAIN).read_text() == MINE
    assert not (tool / "tests").exists()


@pytest.mark.parametrize("path", ["tests/test_main.py", "tests/test_renamed.py"])
def test_a_file_that_i_deleted_stays_deleted(project, forge, tool, path):
    shutil.rmtree(tool / "tests")
    assert status(project)["states"] == ["missing files"]
    changed = "def test_sum():\n    assert 1 + 1 == 2\n    assert 2\n"
    release(forge, {MAIN: THEIRS, "tests/test_main.py": None, path: changed})
    assert "stays deleted" in atomic(project, "update").err
    assert not (tool / "tests").exists()
    assert (tool / MAIN).read_text() == THEIRS
    atomic(project, "status", "--check")


def test_my_own_files_are_never_touched(project, forge, tool):
    own = {"notes.md": b"Mine", "logo.png": b"\x89PNG\0", ".venv/lib/a.py": b"", "tool/__pycache__/main.pyc": b"\0"}
    write(tool, own)
    assert status(project)["states"] == ["pristine"]
    release(forge, {"notes.md": "Theirs"})
    atomic(project, "update", code=3)
    assert {path: (tool / path).read_bytes() for path in own} == own
    assert (tool / "notes.md.atomic-new").read_text() == "Theirs"
    assert status(project)["conflicts"] == ["notes.md.atomic-new"]


def test_a_rename_onto_my_own_file_loses_neither(project, forge, tool):
    write(tool, {MAIN: MINE, "tool/new.py": "own = 1\n"})
    release(forge, {MAIN: None, "tool/new.py": THEIRS})
    atomic(project, "update", code=3)
    assert [(tool / path).read_text() for path in (MAIN, "tool/new.py", "tool/new.py.atomic-new")] == [
        MINE,
        "own = 1\n",
        THEIRS,
    ]


def test_a_file_may_become_a_folder_and_back(project, forge):
    tool = start_with(project, forge, {"data": "one"})
    release(forge, {"data/part": "two"})
    atomic(project, "update")
    assert (tool / "data/part").read_text() == "two"
    release(forge, {"data": "three"}, "1.2.0")
    write(tool, {"data/own": "mine"})
    assert "in the way" in refused(project, "update")
    write(tool, {"data/own": None})
    atomic(project, "update")
    assert (tool / "data").read_text() == "three"
    atomic(project, "undo")
    atomic(project, "undo")
    assert (tool / "data").read_text() == "one"


def test_a_file_that_git_ignores_merges(project, forge):
    write(project, {".gitignore": "*.env\n"})
    git(project, "init")
    tool = start_with(project, forge, {"x.env": GREETER})
    write(tool, {"x.env": MINE})
    release(forge, {"x.env": THEIRS})
    atomic(project, "update")
    assert (tool / "x.env").read_text() == BOTH


def test_a_crlf_clone_whose_source_lost_the_old_version_diffs_and_updates(project, forge, tool, tmp_path):
    commit_all(project)
    git(tmp_path, "clone", "--config", "core.autocrlf=true", project, "clone")
    clone, empty_cache = tmp_path / "clone", {"ATOMIC_HOME": str(tmp_path / "new-home")}
    assert b"\r\n" in (clone / "greeter" / MAIN).read_bytes()
    assert status(clone, env=empty_cache)["states"] == ["pristine"]
    assert atomic(clone, "diff", env=empty_cache).out == ""
    edit(clone / "greeter" / MAIN, "Hello", "Howdy")
    release(forge, {MAIN: THEIRS, "README.md": "New\nwords\n"})
    assert [line[0] for line in atomic(clone, "diff", env=empty_cache).out.splitlines()[3:] if line[0] in "+-"] == [
        "-",
        "+",
    ]
    atomic(clone, "update", env=empty_cache)
    assert (clone / "greeter" / MAIN).read_bytes() == BOTH.replace("\n", "\r\n").encode()
    assert (clone / "greeter/README.md").read_bytes() == b"New\r\nwords\r\n"


def test_a_byte_order_mark_is_no_edit_and_is_kept(project, forge, tool):
    write(tool, {MAIN: codecs.BOM_UTF8 + GREETER.encode()})
    assert status(project)["states"] == ["pristine"]
    release(forge, {MAIN: THEIRS})
    atomic(project, "update")
    assert (tool / MAIN).read_bytes() == codecs.BOM_UTF8 + THEIRS.encode()


UNSTYLED = """def greet( name ):
  '''Say hello.  '''
  return { 'text':'Hello, '+name,'length':len( name ),'language':'English','polite':True }
def count( names ):
  return len( names )
def part( name ):
  return { 'text':'Goodbye, '+name,'length':len( name ),'language':'English','polite':True }
"""
FORMATTERS = {
    "ruff": (
        '[tool.ruff]\nline-length = 50\n[tool.ruff.format]\nindent-style = "tab"\n',
        ["ruff", "format", "--no-cache"],
    ),
    "black": ("[tool.black]\nline-length = 50\n", ["black"]),
}


@pytest.mark.parametrize("formatter", FORMATTERS)
def test_a_formatter_is_not_an_edit(project, forge, formatter):
    settings, command = FORMATTERS[formatter]
    write(project, {"pyproject.toml": settings})
    readme = "# A\n\n```python\nprint( 'some words' )\n```\n"
    tool = start_with(project, forge, {MAIN: UNSTYLED, "README.md": readme})
    run([sys.executable, "-m", *command, "."], project)
    assert status(project, env=WITH_FORMATTERS)["states"] == ["pristine"]
    edit(tool / MAIN, "Hello", "Howdy")
    changed = [line for line in atomic(project, "diff", env=WITH_FORMATTERS).out.splitlines()[3:] if line[0] in "+-"]
    assert [line.split() for line in changed] == [
        [sign, '"text":', f'"{word},', '"', "+", "name,"] for sign, word in (("-", "Hello"), ("+", "Howdy"))
    ]
    expected = (tool / MAIN).read_text().replace("Goodbye", "Farewell")
    release(forge, {MAIN: UNSTYLED.replace("Goodbye", "Farewell"), "README.md": readme + "\nMore.\n"})
    atomic(project, "update", env=WITH_FORMATTERS)
    assert (tool / MAIN).read_text() == expected


def test_formatting_alone_updates_even_where_the_formatter_is_not_found(project, forge):
    tool = start_with(project, forge, {MAIN: UNSTYLED})
    run([sys.executable, "-m", "ruff", "format", "--no-cache", "--line-length=33", tool / MAIN], project)
    release(forge, {MAIN: UNSTYLED.replace("Goodbye", "Farewell")})
    atomic(project, "update")
    assert "Farewell" in (tool / MAIN).read_text()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("        return total", "            return total"),
        ('"Hello, "', '"Hello,  "'),
        ('"Hello, "', '"hello, "'),
        ("return total", "return (total,)"),
        ("total = 0", "total = 0  # mine"),
    ],
)
def test_a_change_of_meaning_is_never_taken_for_formatting(project, forge, tool, old, new):
    edit(tool / MAIN, old, new)
    assert status(project, env=WITH_FORMATTERS)["edited"] == [MAIN]
    release(forge, {MAIN: THEIRS})
    atomic(project, "update", env=WITH_FORMATTERS)
    assert (tool / MAIN).read_text() == THEIRS.replace(old, new)


@pytest.mark.parametrize(
    ("path", "base", "mine", "theirs"),
    [
        ("pyproject.toml", manifest("greeter"), manifest("greeter", "1.0.1"), manifest("greeter", "1.1.0")),
        ("logo.png", "\0a\nb\nc\nd\n", "\0A\nb\nc\nd\n", "\0a\nb\nc\nD\n"),
        (
            "a.py",
            "def f(\n    a,\n    b,\n    c,\n): ...\n",
            "def f(\n    z,\n    a,\n    b,\n    c,\n): ...\n",
            "def f(\n    a,\n    b,\n    c,\n    z,\n): ...\n",
        ),
    ],
)
def test_what_cannot_take_markers_or_no_longer_parses_goes_beside(project, forge, path, base, mine, theirs):
    tool = start_with(project, forge, {path: base})
    write(tool, {path: mine})
    release(forge, {path: theirs})
    assert path in atomic(project, "update", code=3).err
    assert ((tool / path).read_text(), (tool / f"{path}.atomic-new").read_text()) == (mine, theirs)
    atomic(project, "status", "--check", code=1)
    write(tool, {f"{path}.atomic-new": None})
    atomic(project, "status", "--check")


def test_without_git_the_new_file_goes_beside_mine(project, forge, tool):
    write(tool, {MAIN: MINE})
    release(forge, {MAIN: THEIRS, "README.md": "New"})
    assert "needs git" in atomic(project, "update", env={"PATH": ""}, code=3).err
    assert [(tool / path).read_text() for path in (MAIN, MAIN + ".atomic-new", "README.md")] == [MINE, THEIRS, "New"]


@posix_only
def test_a_change_of_mode_alone_is_applied(project, forge):
    tool = start_with(project, forge, {"run.sh": "true\n"})
    write(tool, {"run.sh": "false\n"})
    (forge / "tools/greeter/run.sh").chmod(0o755)
    atomic(project, "update")
    assert os.access(tool / "run.sh", os.X_OK)
    assert (tool / "run.sh").read_text() == "false\n"


@posix_only
def test_a_link_inside_a_tool_is_not_written_through(project, forge, tool, tmp_path):
    (tool / "tool").rename(tmp_path / "elsewhere")
    (tool / "tool").symlink_to(tmp_path / "elsewhere")
    release(forge, {MAIN: THEIRS})
    assert "is a link" in refused(project, "update")
    assert (tmp_path / "elsewhere/main.py").read_text() == GREETER


def test_a_downgrade_must_be_asked_for(project, forge, tool):
    release(forge, {}, "0.9.0")
    assert status(project)["states"] == ["pristine"]
    assert "atomic update greeter@0.9.0" in refused(project, "update")
    atomic(project, "update", "greeter@0.9.0")
    assert status(project)["version"] == "0.9.0"


def test_one_stuck_tool_does_not_hold_up_the_others(project, forge, tool):
    publish(forge, "second")
    atomic(project, "download", "second")
    shutil.rmtree(forge / "tools/greeter")
    publish(forge, "second", "2.0.0")
    result = atomic(project, "update", code=3)
    assert "2.0.0" in result.out
    assert "no longer offers `greeter`" in result.err


def test_an_update_brings_new_required_packages_and_respects_dependents(project, forge, tool):
    publish(forge, "helper")
    publish(forge, version="1.1.0", requires=["helper<2"])
    atomic(project, "update")
    assert (project / "helper/tool/main.py").exists()
    publish(forge, "helper", "2.0.0")
    assert "`greeter` needs `helper` <2" in refused(project, "update", "helper")


def test_status_works_when_the_source_is_gone_and_says_so(project, forge, tool):
    shutil.rmtree(forge)
    result = atomic(project, "status")
    assert "pristine" in result.out
    assert "could not look upstream" in result.err
    assert status(project)["upstream_checked"] is False


def test_check_fails_on_a_missing_tool_and_on_a_damaged_base(project, tool):
    write(tool, {MAIN: MINE})
    atomic(project, "status", "--check")
    edit(project / ".atomic/greeter.base", "Hello", "Hallo")
    assert status(project)["states"] == ["damaged base"]
    atomic(project, "status", "--check", code=1)
    assert "does not match" in refused(project, "restore", "greeter")
    assert atomic(project, "download", "greeter", "--force", "--json").json["saved_in"]
    shutil.rmtree(tool)
    assert status(project)["states"] == ["missing"]
    atomic(project, "status", "--check", code=1)


def test_a_moved_tool_is_reported_with_the_way_to_follow_it(project, forge, tool):
    write(tool, {MAIN: MINE})
    shutil.move(tool, project / "lib" / "greeter")
    release(forge, {MAIN: THEIRS})
    assert 'Set `path = "lib/greeter"` in .atomic/greeter.toml' in atomic(project, "status").err
    for command in ("update", "restore", "download", "diff"):
        assert "moved" in refused(project, command, "greeter")
    edit(project / ".atomic/greeter.toml", 'path = "greeter"', 'path = "lib\\\\greeter"')
    atomic(project, "update")
    assert (project / "lib/greeter" / MAIN).read_text() == BOTH


def test_piped_diffs_are_patches_that_git_applies(project, forge):
    tool = start_with(project, forge, {"logo.png": b"\0\1", "a b.txt": "one\n", "crlf.txt": "a\r\nb\r\n"})
    git(project, "init")
    pristine = tree(tool)
    write(
        tool,
        {
            MAIN: MINE.rstrip(),
            "logo.png": os.urandom(200) + b"\0",
            "a b.txt": "two\n",
            "README.md": None,
            "crlf.txt": "a\r\nc\r\n",
        },
    )
    git(project, "apply", "-R", stdin=atomic(project, "diff").raw)
    assert tree(tool) == pristine

    write(tool, {MAIN: MINE})
    release(forge, {MAIN: THEIRS, "new.txt": "new\n", "empty": ""})
    patch = atomic(project, "diff", "--upstream").raw
    assert b'+        return "Farewell' in patch
    assert b'-        return "Howdy' not in patch
    git(project, "apply", stdin=patch)
    patched = tree(tool)
    git(project, "apply", "-R", stdin=patch)
    atomic(project, "update")
    assert tree(tool) == patched


def test_branches_that_each_add_a_tool_merge(project, forge):
    commit_all(project)
    for name in ("one", "two"):
        publish(forge, name)
        git(project, "checkout", "-b", name, "main")
        atomic(project, "download", name)
        commit_all(project)
    git(project, "merge", "one")
    assert [tool["states"] for tool in atomic(project, "status", "--json").json] == [["pristine"], ["pristine"]]


def test_a_patch_applies_below_the_repositorys_root(project, forge, tool, tmp_path):
    git(tmp_path, "init")
    release(forge, {MAIN: THEIRS})
    git(project, "apply", stdin=atomic(project, "diff", "--upstream").raw)
    assert (tool / MAIN).read_text() == THEIRS


def test_an_edit_next_to_the_version_line_is_no_conflict(project, forge, tool):
    edit(tool / "pyproject.toml", "The greeter tool.", "Mine.")
    release(forge, {})
    atomic(project, "update")
    assert (tool / "pyproject.toml").read_text() == manifest("greeter", "1.1.0", description="Mine.")


def test_a_deleted_empty_file_does_not_hold_back_another(project, forge):
    tool = start_with(project, forge, {"tests/__init__.py": ""})
    shutil.rmtree(tool / "tests")
    release(forge, {"tool/geo/__init__.py": ""})
    atomic(project, "update")
    assert (tool / "tool/geo/__init__.py").exists()


def test_a_source_with_other_line_endings_is_no_release_and_changes_no_ending(project, forge, tool):
    def to_crlf(folder):
        write(folder, {path: data.replace(b"\n", b"\r\n") for path, data in tree(folder).items()})

    to_crlf(forge)
    assert status(project)["states"] == ["pristine"]
    assert atomic(project, "update", "--json").json["files"] == {}
    to_crlf(release(forge, {MAIN: THEIRS}))
    atomic(project, "update")
    assert (tool / MAIN).read_bytes() == THEIRS.encode()


def test_a_pin_that_stops_one_tool_does_not_stop_the_others(project, forge, tool):
    publish(forge, "second")
    atomic(project, "download", "second")
    write(project, {"requirements.txt": "idna==2.10\n"})
    publish(forge, version="1.1.0", dependencies=["idna>=3"])
    publish(forge, "second", "2.0.0")
    assert "`greeter` was not updated" in atomic(project, "update", "--no-install", code=3).err
    assert [tool["version"] for tool in atomic(project, "status", "--json").json] == ["1.0.0", "2.0.0"]


def test_syntax_newer_than_ours_is_checked_by_the_projects_python(project, forge, python312):
    run([python312, "-m", "venv", "--without-pip", ".venv"], project)
    base = "type X = int\n\n\ndef f():\n    a = 1\n    b = 2\n    c = 3\n"
    tool = start_with(project, forge, {MAIN: base})
    write(tool, {MAIN: base + "    global z\n"})
    release(forge, {MAIN: base.replace("    a = 1", "    z = 0\n    a = 1")})
    assert "no longer parse" in atomic(project, "update", code=3).err


@pytest.mark.integration
def test_a_formatter_that_only_uvx_ran_is_fetched(project, forge):
    tool = start_with(project, forge, {MAIN: UNSTYLED})
    run([sys.executable, "-m", "ruff", "format"], project)
    edit(tool / MAIN, "Hello", "Howdy")
    expected = (tool / MAIN).read_text().replace("Goodbye", "Farewell")
    release(forge, {MAIN: UNSTYLED.replace("Goodbye", "Farewell")})
    atomic(project, "update", env={"PATH": os.defpath})
    assert (tool / MAIN).read_text() == expected
