import re
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from workspace_files.tool import finding, text
from workspace_files.tool.workspace_files import WorkspaceFilesTool, WorkspaceFilesToolConfig

TEXTS = st.text("ab é\n", max_size=40)


def caller(root, **config):
    tool = WorkspaceFilesTool(WorkspaceFilesToolConfig(allowed_roots=[root], **config))
    return lambda **fields: tool.run(tool.input_schema(**fields))


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """Every edge between blocks is met with small files."""
    monkeypatch.setattr(text, "BLOCK", 5)


def test_pages_of_a_read_join_up_to_the_range(tmp_path):
    @given(TEXTS, st.integers(1, 9), st.integers(1, 4), st.integers(0, 9), st.sampled_from(["\n", "\r\n", "\r"]))
    def check(content, most, first, more, ending):
        (tmp_path / "f").write_bytes(content.replace("\n", ending).encode())
        call, joined, line, offset = caller(tmp_path, max_chars=most), "", first, 0
        while line:
            page = call(action="read", path="f", start_line=line, end_line=first + more, offset=offset or 0)
            assert (page.error is not None) == (first > content.count("\n") + 1)
            assert len(page.content or "") <= most
            joined, line, offset = joined + (page.content or ""), page.next_line, page.next_offset
        assert joined == "".join(content.splitlines(keepends=True)[first - 1 : first + more])

    check()


def test_search_agrees_with_matching_each_line(tmp_path, monkeypatch):
    monkeypatch.setattr(finding, "BLOCK", 5)
    patterns = ["a", "^$", "^a.*b$", r"a\s+b", r"\Ab", r"a\Z", r"a(?!\s)", r"(?<!\s)b", "[^a]", "x*", r"\bé"]

    @settings(max_examples=200)
    @given(TEXTS, st.sampled_from(patterns))
    def check(content, pattern):
        (tmp_path / "f").write_bytes(content.encode())
        found = caller(tmp_path)(action="search", pattern=pattern, regex=True).matches
        expected = [(n, line) for n, line in enumerate(content.splitlines(), 1) if re.search(pattern, line)]
        assert [(match.line, match.text) for match in found] == expected

    check()


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_ignore_rules_agree_with_git(tmp_path):
    for name in ("a.py", "b.log", "#c", "d/a.py", "d/e/b.log", "d/e/d/x", "e/a.py", "e/d"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    git = ["git", "-C", tmp_path]
    subprocess.run([*git, "init", "-q"], check=True)
    shapes = ["*", "*.py", "/a.py", "d", "d/", "/d/", "d/*", "d/**", "**/e", "d/**/x", "*/", "[^a].*", r"\#c", "e/d "]
    rules = st.lists(st.tuples(st.sampled_from(["", "", "!", "#"]), st.sampled_from(shapes)).map("".join), max_size=4)

    @settings(max_examples=150)
    @given(rules, rules)
    def check(outer, inner):
        (tmp_path / ".gitignore").write_text("\n".join(outer))
        (tmp_path / "d/.gitignore").write_text("\n".join(inner))
        listed = subprocess.check_output([*git, "ls-files", "-o", "--exclude-per-directory=.gitignore"], text=True)
        found = caller(tmp_path)(action="glob", pattern="*").entries
        assert {entry.path for entry in found if entry.kind == "file"} == set(listed.splitlines())

    check()
