import os
import shutil

from tests.harness import atomic, package, publish, refused, write


def sources(project):
    return {source["name"]: source for source in atomic(project, "sources", "list", "--json").json}


def test_a_relative_folder_keeps_working_from_anywhere_and_after_a_move(project, tmp_path):
    publish(project / "vendor/forge")
    write(project, {"atomic.toml": "# Mine\r\n"})
    atomic(project / "vendor", "sources", "add", "My-Team", "forge")
    assert (project / "atomic.toml").read_bytes().split(b"\r\n") == [
        b"# Mine", b"", b"[sources.my_team]", b'kind = "folder"', b'location = "vendor/forge"', b"",
    ]  # fmt: skip
    moved = shutil.move(project, tmp_path / "moved")
    atomic(moved, "download", "my-team/greeter")
    assert "cannot be updated" in atomic(moved, "sources", "remove", "my-team").err
    assert list(sources(moved)) == ["official"]
    assert "atomic sources add my_team" in refused(moved, "update")


def test_a_global_source_serves_every_project_and_touches_none(project, tmp_path):
    write(tmp_path / "forge/greeter", package())
    atomic(project, "sources", "add", "team", "../forge", "--global")
    assert not os.listdir(project)
    atomic(tmp_path, "download", "greeter", "--project", "other")
    assert sources(project)["team"]["scope"] == "global"
    assert "--global" in refused(project, "sources", "remove", "team")
    atomic(project, "sources", "remove", "team", "--global")
    assert list(sources(project)) == ["official"]


def test_what_cannot_work_is_not_added(project, forge, tmp_path):
    assert "does not exist" in refused(project, "sources", "add", "other", "nowhere")
    assert "cannot be the name" in refused(project, "sources", "add", "official", forge)
    assert "already a source" in refused(project, "sources", "add", "team", tmp_path)
    assert "comes with atomic" in refused(project, "sources", "remove", "official")
    assert atomic(project, "sources", "add", "team", forge, "--json").json["files"] == {}


def test_bad_settings_are_explained(project):
    for text, cause in (
        ("[sources.team]\nurl = 'x'\n", "location"),
        ("sources = 1\n", "location"),
        ("[", "not valid TOML"),
    ):
        write(project, {"atomic.toml": text})
        assert cause in refused(project, "list")
