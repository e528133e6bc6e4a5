import base64
import os
import shutil
import tomllib
from pathlib import Path

import pytest

from tests.harness import GREETER, atomic, commit_all, edit, git, publish, refused, tree, use_source, write
from tests.servers import serve, smart_git


@pytest.fixture
def repository(tmp_path):
    folder = tmp_path / "forge.git"
    publish(folder, shared=["_common"], files={"tool/_common.py": "../../../shared/_common.py"})
    commit_all(write(folder, {"shared/_common.py": "shared = 1\n", "docs/big.bin": "not part of the forge"}))
    git(folder, "config", "uploadpack.allowFilter", "true")
    return folder


@pytest.fixture(params=["file", "http"])
def url(request, repository, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    if request.param == "file":
        yield repository.as_uri()
        return
    with serve(repository.parent) as server:
        server.intercept = smart_git(repository.parent)
        yield f"{server.url}/forge.git"


def release(repository, version, text):
    publish(repository, version=version, files={"tool/main.py": text}, shared=["_common"])
    commit_all(repository)


def head(repository):
    return git(repository, "rev-parse", "HEAD").out.strip()


def record(project):
    return tomllib.loads((project / ".atomic/greeter.toml").read_text())


def test_download_update_and_offline_reuse(project, repository, url):
    assert "(git) offers 1 tool" in atomic(project, "sources", "add", "team", url).out
    atomic(project, "download", "greeter")
    assert (project / "greeter/tool/_common.py").read_text() == "shared = 1\n"
    assert record(project)["revision"] == head(repository)
    edit(project / "greeter/tool/main.py", "Hello", "Howdy")
    release(repository, "1.1.0", GREETER.replace("Goodbye", "Farewell"))
    atomic(project, "update")
    assert (project / "greeter/tool/main.py").read_text() == GREETER.replace("Goodbye", "Farewell").replace(
        "Hello", "Howdy"
    )
    assert record(project)["revision"] == head(repository)
    shutil.move(repository, repository.with_name("gone"))
    atomic(project, "download", "greeter", "--force", "--offline")
    assert "could not look upstream" in atomic(project, "status").err


def test_only_the_newest_commit_and_the_forges_files_are_fetched(project, repository, url):
    first = head(repository)
    release(repository, "1.1.0", "newer = 1\n")
    use_source(project, url)
    atomic(project, "download", "greeter")
    [cache] = (Path(os.environ["ATOMIC_HOME"]) / "cache/git").iterdir()
    objects = git(cache, "cat-file", "--batch-check", "--batch-all-objects").out
    assert head(repository) in objects
    assert first not in objects
    assert git(repository, "rev-parse", "HEAD:docs/big.bin").out.strip() not in objects


def test_a_server_that_cannot_filter_works_too(project, repository):
    git(repository, "config", "uploadpack.allowFilter", "false")
    use_source(project, repository.as_uri())
    atomic(project, "download", "greeter")


def test_a_web_address_may_turn_out_to_be_a_repository(project, repository):
    shutil.move(repository, repository.with_name("tools"))
    with serve(repository.parent) as server:
        server.intercept = smart_git(repository.parent)
        assert "(git)" in atomic(project, "sources", "add", "team", f"{server.url}/tools", env={"no_proxy": "*"}).out


@pytest.mark.parametrize("kind", ["branch", "tag", "commit"])
def test_branch_takes_a_branch_a_tag_or_a_commit(project, repository, kind):
    name = head(repository) if kind == "commit" else "stable"
    if kind != "commit":
        git(repository, *(["branch"] if kind == "branch" else ["tag", "-m", "Stable"]), name)
    release(repository, "2.0.0", "")
    assert "--branch" in refused(project, "sources", "add", "team", repository.as_uri(), "--branch", "nothing")
    atomic(project, "sources", "add", "team", "../forge.git", "--branch", name)
    atomic(project, "download", "greeter")
    assert record(project)["version"] == "1.0.0"


def test_a_moved_tag_is_seen_and_other_bytes_under_one_version_are_an_error(project, repository):
    git(repository, "tag", "v1")
    use_source(project, repository.as_uri(), branch="v1")
    atomic(project, "download", "greeter")
    release(repository, "1.0.0", "changed = 1\n")
    git(repository, "tag", "-f", "v1")
    assert "other contents" in refused(project, "update")


def test_bytes_arrive_as_committed_whatever_git_is_set_to_do(project, repository, tmp_path):
    commit_all(write(repository, {".gitattributes": "* text eol=crlf\n", "tools/greeter/.env": "KEY=1"}))
    use_source(project, repository.as_uri())
    atomic(project, "download", "greeter")
    assert (project / "greeter/tool/main.py").read_bytes() == GREETER.encode()
    assert not (project / "greeter/.env").exists()


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_a_link_in_a_package_is_refused(project, repository):
    (repository / "tools/greeter/passwords").symlink_to("../../docs/big.bin")
    commit_all(repository)
    use_source(project, repository.as_uri())
    assert "link" in refused(project, "download", "greeter")


def test_a_git_hooks_variables_do_not_reach_the_users_repository(project, repository):
    use_source(project, repository.as_uri())
    commit_all(project)
    before = tree(project / ".git")
    hook = {
        "GIT_DIR": ".git",
        "GIT_INDEX_FILE": ".git/index",
        "GIT_OBJECT_DIRECTORY": ".git/objects",
        "GIT_WORK_TREE": ".",
    }
    atomic(project, "download", "greeter", env={name: str(project / path) for name, path in hook.items()})
    assert tree(project / ".git") == before


def test_the_users_credentials_are_used_and_nothing_prompts(project, repository, tmp_path):
    backend, basic = smart_git(repository.parent), "Basic " + base64.b64encode(b"me:s3cret").decode()
    variables = {"no_proxy": "*", "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"), "GIT_ASKPASS": None}
    with serve(repository.parent) as server:
        server.intercept = lambda handler: (
            backend(handler)
            if handler.headers["Authorization"] == basic
            else handler.reply(401, WWW_Authenticate="Basic")
        )
        use_source(project, f"{server.url}/forge.git")
        assert "never prompts" in refused(project, "download", "team/greeter", env=variables)
        helper = "!f() { echo username=me; echo password=s3cret; }; f"
        git(tmp_path, "config", "--file", "gitconfig", "credential.helper", helper)
        atomic(project, "download", "greeter", env=variables)
    assert not [path for path, data in tree(Path(os.environ["ATOMIC_HOME"])).items() if b"s3cret" in data]


def test_a_fetch_leaves_no_clone_to_clean_up_and_survives_a_stale_lock(project, repository, tmp_path):
    temporary = write(tmp_path / "temporary", {})
    use_source(project, repository.as_uri())
    atomic(project, "download", "greeter", env=dict.fromkeys(["TMPDIR", "TEMP"], str(temporary)))
    assert not os.listdir(temporary)
    [cache] = (Path(os.environ["ATOMIC_HOME"]) / "cache/git").iterdir()
    write(cache, {"shallow.lock": ""})
    release(repository, "1.1.0", "")
    atomic(project, "update")
    assert record(project)["version"] == "1.1.0"


@pytest.mark.parametrize(
    "fields", [{"location": "--upload-pack=x.git"}, {"location": "ext::sh"}, {"location": "a.git", "branch": "-x"}]
)
def test_a_projects_settings_cannot_pass_options_to_git(project, fields):
    use_source(project, **fields)
    assert "could not fetch" not in refused(project, "list")
