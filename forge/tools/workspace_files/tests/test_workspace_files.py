import asyncio
import codecs
import os

import pytest

from ..tool.workspace_files import WorkspaceFilesTool, WorkspaceFilesToolConfig


@pytest.fixture
def root(tmp_path, monkeypatch):
    files = {
        "secret.txt": "needle outside",
        "project/.env": "needle key",
        "project/.git/config": "needle token",
        "project/.gitignore": "out/\n*.log\n!keep.log\n",
        "project/notes.txt": "one\ntwo\nthree\n",
        "project/src/app.py": "import os\nNeedle = 1\nprint('needle')\n",
        "project/src/web/app.ts": "",
        "project/src/debug.log": "needle",
        "project/keep.log": "",
        "project/out/built.py": "needle",
        "project/env/pyvenv.cfg": "needle",
        "project/logo.png": "PNG \0 needle",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.delenv("WORKSPACE_FILES_READ_ONLY", raising=False)
    return tmp_path / "project"


pytestmark = pytest.mark.usefixtures("root")


def call(action, path=".", config=None, **fields):
    tool = WorkspaceFilesTool(WorkspaceFilesToolConfig(**config or {}))
    return tool.run(tool.input_schema(action=action, path=path, **fields))


def paths(result):
    assert result.error is None
    return [item.path for item in result.entries + result.matches]


def test_read_a_range():
    assert call("read", "notes.txt").content == "one\ntwo\nthree\n"
    assert call("read", "notes.txt", start_line=2, end_line=2).content == "two\n"
    assert call("read", "notes.txt", start_line=3, end_line=99).content == "three\n"


def test_a_cut_read_says_where_to_go_on():
    result = call("read", "notes.txt", {"max_chars": 10})
    assert (result.content, result.next_line) == ("one\ntwo\n", 3)


def test_write_overwrites_only_when_asked(root):
    assert call("write", "a/b/new.txt", content="é\n").bytes_written == 3
    assert call("write", "a/b/new.txt", content="lost").error_code == "already_exists"
    assert (root / "a/b/new.txt").read_bytes() == "é\n".encode()
    assert call("write", "a/b/new.txt", content="", overwrite=True).bytes_written == 0
    assert os.listdir(root / "a/b") == ["new.txt"]


def test_a_write_that_fails_leaves_the_old_file(root, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    before = sorted(os.listdir(root))
    monkeypatch.setattr(os, "fsync", full)
    assert "No space" in call("write", "notes.txt", content="new", overwrite=True).error
    assert (root / "notes.txt").read_text() == "one\ntwo\nthree\n"
    assert sorted(os.listdir(root)) == before


def test_replace_needs_one_match_unless_told_otherwise(root):
    assert call("replace", "notes.txt", old_text="t", new_text="T").error_code == "invalid_input"
    assert call("replace", "notes.txt", old_text="four", new_text="").error_code == "not_found"
    assert call("replace", "notes.txt", old_text="t", new_text=r"\1", replace_all=True).replacements == 2
    assert (root / "notes.txt").read_text() == "one\n\\1wo\n\\1hree\n"


@pytest.mark.parametrize(
    ("mark", "codec", "given"),
    [
        (b"", "utf-8", None),
        (codecs.BOM_UTF8, "utf-8", None),
        (codecs.BOM_UTF16_LE, "utf-16-le", None),
        (codecs.BOM_UTF16_BE, "utf-16-be", None),
        (b"", "cp1252", "cp1252"),
    ],
)
def test_edits_keep_the_encoding_and_line_ends(root, mark, codec, given):
    file = root / "w.txt"
    file.write_bytes(mark + "é\r\nb\r\n".encode(codec))
    assert call("read", "w.txt", encoding=given).content == "é\nb\n"
    assert call("search", "w.txt", pattern="^b$", regex=True, encoding=given).matches[0].line == 2
    call("replace", "w.txt", old_text="é\nb", new_text="ü\nx\ny", encoding=given)
    assert file.read_bytes() == mark + "ü\r\nx\r\ny\r\n".encode(codec)
    call("write", "w.txt", content="ö\n", overwrite=True, encoding=given)
    assert file.read_bytes() == mark + "ö\r\n".encode(codec)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes")
def test_modes_are_kept_and_respected(root):
    (root / "notes.txt").chmod(0o750)
    call("replace", "notes.txt", old_text="one", new_text="1")
    assert (root / "notes.txt").stat().st_mode & 0o777 == 0o750
    (root / "notes.txt").chmod(0o444)
    assert call("write", "notes.txt", content="", overwrite=True).error_code == "not_allowed"


def test_parallel_edits_all_land(root):
    (root / "n.txt").write_text("".join(f"<{n}>" for n in range(12)))
    tool = WorkspaceFilesTool()

    async def edit_all():
        edits = [tool.input_schema(action="replace", path="n.txt", old_text=f"<{n}>", new_text="x") for n in range(12)]
        await asyncio.gather(*map(tool.run_async, edits))

    asyncio.run(edit_all())
    assert (root / "n.txt").read_text() == "x" * 12


def test_list_shows_all_but_protected_names():
    assert paths(call("list")) == [".gitignore", "env", "keep.log", "logo.png", "notes.txt", "out", "src"]
    first = call("list", config={"max_results": 5})
    assert paths(call("list", offset=first.next_offset)) == ["out", "src"]


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.py", ["src/app.py"]),
        ("src/**/*.{py,ts}", ["src/app.py", "src/web/app.ts"]),
        ("src/*", ["src/app.py", "src/web"]),
        ("./*.py", []),
        ("*.log", ["keep.log"]),
        ("**/.env", []),
        (".git/*", []),
    ],
)
def test_glob(pattern, found):
    assert paths(call("glob", pattern=pattern)) == found


def test_search():
    found = call("search", pattern="needle").matches
    assert [(match.path, match.line, match.text) for match in found] == [("src/app.py", 3, "print('needle')")]
    assert [match.line for match in call("search", "src", pattern="needle", ignore_case=True).matches] == [2, 3]
    assert paths(call("search", pattern="print(", glob="*.py")) == ["src/app.py"]
    assert paths(call("search", "out", pattern="needle")) == ["out/built.py"]
    everywhere = call("search", pattern="needle", include_ignored=True)
    assert paths(everywhere) == ["env/pyvenv.cfg", "out/built.py", "src/app.py", "src/debug.log"]


def test_a_pattern_that_never_ends_meets_the_deadline(root):
    (root / "a.txt").write_text("a" * 200 + "!")
    assert call("search", config={"timeout": 0.1}, pattern="(a|aa)+$", regex=True).error_code == "timeout"
    assert call("search", pattern="((a{999}){999}){999}", regex=True).error_code == "too_large"


@pytest.mark.parametrize("action", ["read", "write", "replace", "list", "glob", "search"])
@pytest.mark.parametrize("path", ["..", "../secret.txt", ".env", ".git", ".GIT/config", "atomic.toml"])
def test_every_action_follows_the_path_policy(action, path):
    result = call(action, path, content="x", overwrite=True, old_text="needle", new_text="x", pattern="n")
    assert result.error_code == "not_allowed"


@pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")
def test_links_and_pipes_leak_nothing_and_block_nothing(root):
    (root / "d").mkdir()
    for name, target in {"up": "../..", "file": "../../secret.txt", "key": "../.env", "self": ".", "o": "o"}.items():
        (root / "d" / name).symlink_to(target)
    os.mkfifo(root / "d/pipe")
    assert paths(call("search", "d", pattern="needle", include_ignored=True)) == []
    assert paths(call("glob", "d", pattern="**")) == ["d/o", "d/pipe", "d/self"]
    assert call("write", "d/up/new.txt", content="").error_code == "not_allowed"


def test_an_environment_is_not_written():
    assert call("write", "env/evil.py", content="").error_code == "not_allowed"


def test_read_only(root, monkeypatch):
    assert call("write", "new/x", {"read_only": True}, content="").error_code == "not_allowed"
    monkeypatch.setenv("WORKSPACE_FILES_READ_ONLY", "True")
    assert call("replace", "notes.txt", old_text="one", new_text="").error_code == "not_allowed"
    assert call("read", "notes.txt").content.startswith("one")
    assert not (root / "new").exists()


def test_a_replacement_cannot_outgrow_the_limit():
    result = call("replace", "notes.txt", {"max_edit_bytes": 99}, old_text="e", new_text="x" * 50, replace_all=True)
    assert result.error_code == "too_large"


@pytest.mark.parametrize(
    ("action", "path", "fields", "hint"),
    [
        ("read", "logo.png", {}, "binary"),
        ("read", "old.txt", {}, "cp1252"),
        ("read", "notes.txt", {"encoding": "hex"}, "not an encoding"),
        ("read", "notes.txt", {"start_line": 9}, "ends by line"),
        ("read", "notes.txt", {"start_line": 2, "end_line": 1}, "before"),
        ("read", "src", {}, "folder"),
        ("write", "x", {}, "content"),
        ("write", "x", {"content": "€", "encoding": "ascii"}, "cannot hold"),
        ("write", "notes.txt/x", {"content": ""}, "cannot be used"),
        ("replace", "notes.txt", {"old_text": "one"}, "new_text"),
        ("glob", ".", {"pattern": "../*"}, "relative"),
        ("search", ".", {}, "pattern"),
        ("search", ".", {"pattern": "(", "regex": True}, "not valid"),
    ],
)
def test_bad_input_gets_a_hint(root, action, path, fields, hint):
    (root / "old.txt").write_bytes("café".encode("cp1252"))
    result = call(action, path, **fields)
    assert result.error_code == "invalid_input"
    assert hint in result.error
