import os
import sysconfig
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from forge.shared._base import ToolError
from forge.shared._paths import PathConfig, PathPolicy, check_windows_path

posix = pytest.mark.skipif(os.name == "nt", reason="needs links and pipes")


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


def refusal(call, *arguments):
    with pytest.raises(ToolError) as caught:
        call(*arguments)
    return caught.value.code


@pytest.fixture
def root(tmp_path):
    make(tmp_path, "project/a.txt", "project/src/b.txt", "project/.env", "project/.git/config", "project-2/secret")
    return tmp_path.resolve() / "project"


@pytest.fixture
def policy(root):
    return PathPolicy([root])


def test_the_default_root_is_the_working_directory_when_the_config_is_made(root, monkeypatch):
    monkeypatch.chdir(root)
    config, policy = PathConfig(), PathPolicy()
    monkeypatch.chdir(root.parent)
    assert PathPolicy(config.allowed_roots).readable_file("a.txt") == policy.readable_file("a.txt") == root / "a.txt"


def test_no_roots_is_a_mistake_and_not_the_default():
    with pytest.raises(ValidationError):
        PathConfig(allowed_roots=[])
    with pytest.raises(ValueError, match="at least one"):
        PathPolicy([])


def test_several_roots(root):
    other = root.parent / "project-2"
    policy = PathPolicy([root / "src", other])
    assert policy.display(policy.readable_file("b.txt")) == "b.txt"
    assert policy.display(policy.readable_file(other / "secret")) == (other / "secret").as_posix()
    assert refusal(policy.readable_file, root / "a.txt") == "not_allowed"


@pytest.mark.parametrize("path", ["..", "../project-2/secret", "src/../../project-2/none", "~/x", "/"])
def test_outside_is_refused_whether_or_not_it_exists(policy, path):
    for call in (policy.readable_file, policy.writable_file, policy.folder):
        assert refusal(call, path) == "not_allowed"


@pytest.mark.parametrize(
    "path",
    [
        *(".git/config", "src/.git", ".GIT/config", ".git./config", ".git /config", ".g\u200cit/config", ".gıt/x"),
        *(".git::$INDEX_ALLOCATION/config", ".env", ".ENV", ".env.local", "src/prod.env", ".envrc", ".env~"),
        *(".env::$DATA", ".atomic/x.toml", "Atomic.TOML", "src/../.env"),
    ],
)
def test_protected_names_in_every_spelling(policy, path):
    assert refusal(policy.readable_file, path) == refusal(policy.writable_file, path) == "not_allowed"


@pytest.mark.parametrize("path", [".gitignore", ".github/ci.yml", ".env.example", "env.py", ".environment", "é/ü"])
def test_names_that_only_look_protected(policy, root, path):
    assert policy.writable_file(path) == root / path


def test_a_root_does_not_unlock_protected_names(root):
    assert refusal(PathPolicy([root / ".git"]).readable_file, "config") == "not_allowed"


@posix
def test_links_are_resolved_and_hidden_from_listings(policy, root):
    links = {"out": "../project-2", "key": ".env", "new": "../new", ".env.live": "a.txt", "ok": "src", "loop": "loop"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    for path in ("out/secret", "key", "new", ".env.live", "loop/../out/secret", "out/../project-2/secret"):
        assert refusal(policy.readable_file, path) == refusal(policy.writable_file, path) == "not_allowed"
    assert policy.readable_file("ok/b.txt") == root / "src/b.txt"
    assert refusal(policy.readable_file, "loop") == "invalid_input"
    assert [entry.name for entry in policy.entries(policy.folder("."))] == ["a.txt", "loop", "ok", "src"]


@posix
def test_a_root_may_be_a_link(root):
    (root.parent / "alias").symlink_to(root)
    assert PathPolicy([root.parent / "alias"]).readable_file(root.parent / "alias/a.txt") == root / "a.txt"


def test_another_letter_case_is_the_root_only_if_the_file_system_says_so(policy, root):
    shouted = root.with_name("PROJECT")
    if shouted.exists():
        assert policy.readable_file(shouted / "a.txt").samefile(root / "a.txt")
    else:
        make(shouted, "a.txt")
        assert refusal(policy.readable_file, shouted / "a.txt") == "not_allowed"


def test_environments_and_tools_are_read_but_not_written(policy, root):
    make(root, "v/pyvenv.cfg", "v/x.py", "c/conda-meta/h", "c/x.py", "l/site-packages/x.pth", "t/tool/_base.py")
    make(root, "t/README.md", "t/pyproject.toml", "u/main.py", "src/tool/_base.py")
    (root / "u/pyproject.toml").write_text("[project]\n[tool.atomic]\n")
    for path in ("v/x.py", "c/x.py", "l/site-packages/x.pth", "t/README.md", "t/tool/_base.py", "u/main.py"):
        assert policy.readable_file(path) == root / path
        assert refusal(policy.writable_file, path) == "not_allowed"
    assert refusal(policy.writable_file, "v/new/deep.py") == "not_allowed"
    assert policy.writable_file("src/tool/_base.py") == root / "src/tool/_base.py"


def test_the_running_python_is_not_written():
    library = Path(sysconfig.get_path("stdlib"))
    assert refusal(PathPolicy([library]).writable_file, "sitecustomize.py") == "not_allowed"


def test_a_project_that_is_its_own_environment_stays_writable(policy, root):
    make(root, "pyvenv.cfg")
    assert policy.writable_file("src/b.txt") == root / "src/b.txt"
    assert refusal(policy.writable_file, "bin/python") == refusal(policy.writable_file, "pyvenv.cfg") == "not_allowed"


@posix
def test_the_wrong_kind_of_thing(policy, root):
    os.mkfifo(root / "pipe")
    for path in ("pipe", "src", "", "a\0b", "\ud800", "x" * 5000, "a.txt/b"):
        assert refusal(policy.readable_file, path) == "invalid_input"
    assert refusal(policy.writable_file, "pipe") == refusal(policy.folder, "a.txt") == "invalid_input"
    assert refusal(policy.readable_file, "none") == refusal(policy.folder, "none") == "not_found"


@pytest.mark.parametrize(
    "path", [r"\\host\share\x", "//host/share/x", r"\\.\pipe\x", r"\\?\C:\x", "D:x", "NUL", r"a\con.txt", "ab:s", "a."]
)
def test_windows_shares_devices_and_streams(path):
    assert refusal(check_windows_path, path, {"C:"}) == "not_allowed"
    for ordinary in (r"c:\work\a.txt", r"..\console.txt", "./a/b"):
        check_windows_path(ordinary, {"C:"})


@posix
def test_no_mix_of_steps_leaves_the_root(policy, root):
    for name, target in {"up": "..", "loop": "loop", "git": ".git", "here": "."}.items():
        (root / name).symlink_to(target)
    steps = ["..", ".", "up", "loop", "git", "here", "src", "project", "project-2", "secret", "none", ".env"]

    @given(st.lists(st.sampled_from(steps), max_size=6))
    def check(parts):
        try:
            real = policy.resolve("/".join(parts))
        except ToolError:
            return
        assert not {".git", ".env"} & set(Path(os.path.realpath(real)).relative_to(root).parts)

    check()


def test_a_new_file_cannot_take_the_place_of_an_installed_module(tmp_path):
    policy = PathPolicy([tmp_path])
    for name in ("json.py", "JSON.py", "pydantic/__init__.py", "pytest.cpython-311.so", "atomic_agents.py"):
        assert refusal(policy.writable_file, name) == "not_allowed"
    for name in ("report.py", "json.txt", "app/json.py", "app/__init__.py"):
        assert policy.writable_file(name).name == Path(name).name
