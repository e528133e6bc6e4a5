import os
import stat
import tomllib

import pytest

from tests.harness import GREETER, atomic, commit_all, edit, git, package, publish, refused, tree, use_source, write

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs links and file modes")
PACKAGED = '[project]\nname = "my-app"\nversion = "1"\n\n[build-system]\nrequires = []\nbuild-backend = "x"\n'


def download(project, *arguments, **options):
    return atomic(project, "download", *arguments, "--json", **options).json


def test_download_writes_the_package_and_its_record(project, forge):
    shown = atomic(project, "download", "Greeter").out
    assert tree(project / "greeter") == {path: text.encode() for path, text in package().items()}
    assert "from greeter.tool.main import GreeterTool" in shown
    assert "greeter/tool/main.py" in shown
    record = tomllib.loads((project / ".atomic/greeter.toml").read_text())
    assert (record["format"], record["source"], record["version"], record["path"]) == (1, "team", "1.0.0", "greeter")


def test_shared_modules_arrive_as_files(project):
    download(project, "calculator", "--no-deps")
    base = project / "calculator/tool/_base.py"
    assert not base.is_symlink()
    assert "class ToolOutput" in base.read_text()


def test_two_downloads_give_the_same_bytes(tmp_path):
    for name in ("one", "two"):
        download(tmp_path, "calculator", "--no-deps", "--dir", "a/b", "--project", name)
    assert tree(tmp_path / "one") == tree(tmp_path / "two")
    assert b'path = "a/b/calculator"' in tree(tmp_path / "one")[".atomic/calculator.toml"]
    assert not any(b"\r" in data for path, data in tree(tmp_path / "one").items() if not path.endswith(".base"))


def test_downloading_again_changes_nothing(project, forge):
    download(project, "greeter")
    edit(project / "greeter/tool/main.py", "Hello", "Howdy")
    publish(forge, version="2.0.0")
    before = tree(project)
    assert download(project, "greeter")["files"] == {}
    assert tree(project) == before


def test_dry_run_says_what_a_download_then_does(project):
    planned = download(project, "calculator", "--no-install", "--dry-run")
    assert not os.listdir(project)
    assert download(project, "calculator", "--no-install") == planned | {"dry_run": False}


def test_all_takes_every_tool(project):
    offered = {tool["name"] for tool in atomic(project, "list", "--json").json}
    assert {tool["name"] for tool in download(project, "--all", "--no-install")["tools"]} == offered


def test_one_bad_name_stops_all(project):
    refused(project, "download", "calculator", "nothing")


def test_keys_still_to_set_are_named(project):
    assert "TAVILY_API_KEY" in atomic(project, "download", "tavily", "--no-deps", env={"TAVILY_API_KEY": None}).out
    shown = atomic(project, "download", "tavily", "--no-deps", env={"TAVILY_API_KEY": "secret"}).out
    assert "TAVILY_API_KEY" not in shown
    assert "secret" not in shown


def test_secrets_and_caches_are_not_packed(project, forge):
    junk = [".env", ".env.local", "tool/__pycache__/a.pyc", "env/pyvenv.cfg", "env/a", "dist/a.whl", "uv.lock"]
    publish(forge, files=dict.fromkeys([*junk, ".env.example"], "x"))
    download(project, "greeter")
    assert set(tree(project / "greeter")) == {*package(), ".env.example"}
    assert not (project / "greeter/tool/__pycache__").exists()


@pytest.mark.parametrize(
    ("files", "folder", "module"),
    [
        ({"pyproject.toml": PACKAGED, "src/my_app/__init__.py": ""}, "src/my_app/tools", "my_app.tools"),
        ({"pyproject.toml": PACKAGED, "other/__init__.py": "", "tests/__init__.py": ""}, "other/tools", "other.tools"),
        (
            {"pyproject.toml": PACKAGED, "my_app/__init__.py": "", "my_app/tools.py": ""},
            "my_app/forge_tools",
            "my_app.forge_tools",
        ),
        (
            {"pyproject.toml": PACKAGED + '[tool.uv.build-backend]\nmodule-name = "a.b"\n', "src/a/b/__init__.py": ""},
            "src/a/b/tools",
            "a.b.tools",
        ),
    ],
)
def test_a_packaged_project_gets_tools_inside_its_package(project, forge, files, folder, module):
    write(project, files)
    result = download(project, "greeter")
    assert result["tools"][0]["path"] == f"{folder}/greeter"
    assert result["tools"][0]["import_line"] == f"from {module}.greeter.tool.main import GreeterTool"
    assert [path for path in result["files"] if path.endswith("__init__.py") and "greeter" not in path] == [
        f"{folder}/__init__.py"
    ]


def test_dir_is_remembered(project, forge):
    publish(forge, "second")
    assert download(project, "greeter", "--dir", "lib/agents")["tools"][0]["import_line"].startswith(
        "from lib.agents.greeter."
    )
    assert download(project, "second")["tools"][0]["path"] == "lib/agents/second"
    assert (project / "lib/__init__.py").exists()


@pytest.mark.parametrize("folder", ["../outside", "my-tools", "~nobody-at-all/x", ".git", "json"])
def test_a_folder_that_cannot_work_is_refused(project, forge, folder):
    refused(project, "download", "greeter", "--dir", folder)


@pytest.mark.parametrize(
    ("name", "files", "cause"),
    [
        ("calendar", {}, "Python's own"),
        ("greeter", {"greeter.py": ""}, "greeter.py"),
        ("greeter", {"requirements.txt": "Greeter==1\n"}, "dependency"),
        ("greeter", {"greeter/__init__.py": "", "greeter/mine.py": ""}, "mine.py"),
        ("greeter", {"greeter/__init__.py": "", "greeter/api/__init__.py": ""}, "__init__.py"),
        ("greeter", {"greeter/README.md": "Mine"}, "README.md"),
    ],
)
def test_a_tool_never_hides_or_overwrites_other_code(project, forge, name, files, cause):
    publish(forge, name)
    write(project, files)
    assert cause in refused(project, "download", name)
    download(project, name, "--dir", "forge_tools")


def test_an_explicit_package_list_gets_the_line_to_add(project, forge):
    write(
        project, {"pyproject.toml": PACKAGED + '[tool.setuptools]\npackages = ["my_app"]\n', "my_app/__init__.py": ""}
    )
    [todo] = download(project, "greeter", code=3)["todo"]
    assert todo["hint"].endswith('"my_app.tools", "my_app.tools.greeter", "my_app.tools.greeter.tool"')


def test_a_folder_outside_the_package_gets_a_warning(project, forge):
    write(project, {"pyproject.toml": PACKAGED, "src/my_app/__init__.py": ""})
    assert "--dir src/my_app/tools" in download(project, "greeter", "--dir", "tools")["notes"][0]["hint"]


def test_the_project_is_found_from_below_and_from_inside_a_tool(project, forge):
    publish(forge, "second", files={"pyproject.toml": '[project]\nname = "second"\nversion = "1"\n'})
    publish(forge, "third")
    download(write(project / "notes/deep", {}), "greeter")
    download(project / "greeter/tool", "second")
    download(project / "second", "third")
    assert {path.stem for path in (project / ".atomic").glob("*.toml")} == {"greeter", "second", "third"}


def test_the_search_stops_at_the_repository_and_below_home(tmp_path):
    write(tmp_path, {"pyproject.toml": "", "repo/a/b": "", "plain/b": ""})
    git(tmp_path / "repo", "init")
    assert download(tmp_path / "repo/a", "datetime", "--no-deps")["project"] == str(tmp_path / "repo/a")
    home = {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}
    assert download(tmp_path / "plain", "datetime", "--no-deps", env=home)["project"] == str(tmp_path / "plain")


def test_a_virtual_workspace_root_lists_its_members(project):
    member = '[project]\nname = "api"\nversion = "1"\n'
    root = '[tool.uv.workspace]\nmembers = ["apps/*"]\n'
    write(project, {"pyproject.toml": root, "apps/api/pyproject.toml": member})
    assert "apps/api" in refused(project, "download", "datetime")
    download(project / "apps/api", "datetime", "--no-install")
    assert "tzdata" in (project / "apps/api/pyproject.toml").read_text()
    assert (project / "pyproject.toml").read_text() == root


def test_a_workspace_that_would_swallow_the_tool_excludes_it(project):
    root = '[tool.uv.workspace]\nmembers = ["apps/**"]\n'
    write(project, {"pyproject.toml": root, "apps/api/pyproject.toml": '[project]\nname = "api"\nversion = "1"\n'})
    download(project / "apps/api", "datetime", "--no-deps")
    assert (project / "pyproject.toml").read_text() == root + 'exclude = ["apps/api/datetime_tool"]\n'
    atomic(project / "apps/api", "undo")
    assert (project / "pyproject.toml").read_text() == root


def test_files_that_git_ignores_are_written_with_a_warning(project, forge):
    publish(forge, files={"x.env": "A=1\n"})
    write(project, {".gitignore": "*.env\n"})
    git(project, "init")
    assert "git ignores greeter/x.env" in atomic(project, "download", "greeter").err
    assert (project / "greeter/x.env").exists()


def test_only_records_and_bases_are_committed_and_a_text_rule_spares_them(project, forge, tmp_path):
    write(project, {".gitattributes": "* text eol=crlf\n"})
    download(project, "greeter")
    commit_all(project)
    assert git(project, "ls-files", ".atomic").out.split() == [
        ".atomic/.gitattributes",
        ".atomic/greeter.base",
        ".atomic/greeter.toml",
    ]
    git(tmp_path, "clone", project, "clone")
    assert atomic(tmp_path / "clone", "status", "--check", "--json").json[0]["states"] == ["pristine"]


@posix_only
def test_the_users_links_are_kept(project, forge, tmp_path):
    publish(forge, dependencies=["idna"])
    write(tmp_path / "elsewhere", {"pyproject.toml": '[project]\nname = "a"\nversion = "1"\n', "tools/keep": ""})
    for name in ("pyproject.toml", "tools"):
        (project / name).symlink_to(tmp_path / "elsewhere" / name)
    result = atomic(project, "download", "greeter", "--dir", "tools", "--no-install")
    assert str(tmp_path / "elsewhere/tools/greeter") in result.err
    assert (project / "pyproject.toml").is_symlink()
    assert "idna" in (tmp_path / "elsewhere/pyproject.toml").read_text()
    assert (tmp_path / "elsewhere/tools/greeter/tool/main.py").read_text() == GREETER


@posix_only
@pytest.mark.parametrize("link", ["tool/secret.py", "data"])
def test_a_link_in_a_package_is_refused(project, forge, tmp_path, link):
    (forge / "tools/greeter" / link).symlink_to(tmp_path)
    assert "link" in refused(project, "download", "greeter")


@posix_only
def test_modes_are_normal_whatever_the_sources_are(project, forge):
    folder = publish(forge, files={"run.sh": "true\n"})
    for path in sorted(folder.rglob("*"), reverse=True):
        path.chmod(0o555 if path.is_dir() or path.name == "run.sh" else 0o444)
    download(project, "greeter")
    assert os.access(project / "greeter/run.sh", os.X_OK)
    assert not os.access(project / "greeter/README.md", os.X_OK)
    assert all(path.stat().st_mode & stat.S_IWUSR for path in (project / "greeter").rglob("*"))


@posix_only
@pytest.mark.parametrize("paths", [["aux.py"], ["a:b"], ["x."], ["A.py", "a.py"], ["Tool/x.py"], ["d/" * 80 + "x"]])
def test_paths_that_fail_on_some_system_are_refused_on_all(project, forge, tmp_path, paths):
    folder = publish(forge, files=dict.fromkeys(paths, ""))
    if len(tree(folder)) < len(package()) + len(paths) or ("Tool/x.py" in paths and "Tool" not in os.listdir(folder)):
        pytest.skip("this file system ignores case")
    assert "is refused" in refused(project, "download", "greeter")
    assert "is refused" in refused(tmp_path, "forge", "build", forge, "--out", "site")


@pytest.mark.parametrize(
    "line", ["-e .", "--index-url=http://x", "a\n--pre", "./local", "a @ https://x/${HOME}", "a --hash=x"]
)
def test_a_dependency_must_be_a_plain_requirement(project, forge, line):
    publish(forge, dependencies=[line])
    assert "not a plain requirement" in refused(project, "download", "greeter")


def test_a_direct_url_needs_consent(project, forge):
    publish(forge, dependencies=["thing @ https://example.com/thing.whl"])
    message = refused(project, "download", "greeter", "--no-install")
    assert "https://example.com/thing.whl" in message
    assert "--yes" in message
    assert download(project, "greeter", "--no-install", "--yes")["declared"] == [
        "thing @ https://example.com/thing.whl"
    ]


def test_a_direct_url_is_not_installed_behind_the_users_own_line(project, forge):
    publish(forge, dependencies=["thing @ https://example.com/thing.whl", "idna"])
    write(project, {"requirements.txt": "thing\n"})
    assert download(project, "greeter", "--dry-run")["install"] == "uv venv && uv pip install idna"


def test_a_name_that_two_sources_offer_must_be_qualified(project, forge, tmp_path):
    publish(tmp_path / "other", files={"README.md": "Other"})
    use_source(project, tmp_path / "other", "other")
    assert "`team/greeter` or `other/greeter`" in refused(project, "download", "greeter")
    download(project, "other/greeter")
    publish(forge, version="9.0.0")
    assert atomic(project, "update", "--json").json["tools"][0]["action"] == "up to date"
    assert "--force" in refused(project, "download", "team/greeter")


def test_required_packages_come_along_and_an_edited_one_stays(project, forge):
    publish(forge, "top", requires=["middle>=1"])
    publish(forge, "middle", requires=["greeter"])
    download(project, "greeter")
    edit(project / "greeter/tool/main.py", "Hello", "Howdy")
    assert [tool["name"] for tool in download(project, "top")["tools"]] == ["top", "middle"]
    assert "Howdy" in (project / "greeter/tool/main.py").read_text()
    assert "`middle` needs `greeter`" in refused(project, "remove", "greeter")
    publish(forge, "picky", requires=["greeter>=2"])
    assert "atomic update" in refused(project, "download", "picky")


@pytest.mark.parametrize("names", [["one"], ["one", "two"]])
def test_a_cycle_is_refused(project, forge, tmp_path, names):
    publish(forge, "one", requires=["two"])
    publish(forge, "two", requires=["one"])
    assert "one -> two -> one" in refused(project, "download", *names)
    assert "circle" in refused(tmp_path, "forge", "build", forge, "--out", "site")
