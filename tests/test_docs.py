"""The docs' snippets run, their links lead somewhere, and their generated parts are current."""

import json
import re
import shlex
import sys

import pytest

from assembler.model import limits
from assembler.model.index import Index
from assembler.model.manifest import manifest_of
from assembler.model.record import parse_record
from assembler.model.snapshot import File
from tests.harness import GREETER, REPOSITORY, atomic, commit_all, edit, publish, python_of, run, write
from tests.servers import serve

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def blocks(page, language):
    found = re.findall(rf"^```{language}\n(.*?)^```", (REPOSITORY / page).read_text("utf-8"), re.S | re.M)
    assert found
    return found


def follow(page, folder, addresses=None):
    """Run the page's commands, each of which must succeed."""
    lines = "".join(blocks(page, "sh"))
    for documented, here in (addresses or {}).items():
        lines = lines.replace(documented, here)
    commands = [shlex.split(line) for line in lines.splitlines()]
    assert {command[0] for command in commands} == {"atomic"}
    return [atomic(folder, *command[1:]).out for command in commands]


@pytest.mark.integration
def test_the_readme(project):
    assert json.loads(follow("README.md", project)[-1])["result"] == "4"
    [program] = blocks("README.md", "python")
    assert run([python_of(project / ".venv"), "-c", program], project).out == "Result: 4\n"


@pytest.mark.integration
def test_downloading(project):
    assert "from datetime_tool.tool" in follow("docs/downloading.md", project)[-1]


def test_updating(project, forge):
    atomic(project, "download", "greeter")
    edit(project / "greeter/tool/main.py", "Hello", "Howdy")
    publish(forge, version="1.1.0", files={"tool/main.py": GREETER.replace("Goodbye", "Farewell")})
    shown = follow("docs/updating.md", project)
    assert "Howdy" in shown[1]
    assert "Farewell" in (project / "greeter/tool/main.py").read_text()


def test_hosting_and_sources(project, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    for version in ("1.0.0", "1.1.0"):
        publish(tmp_path / "my-forge", version=version)
        follow("docs/hosting.md", tmp_path)
    publish(tmp_path / "lab/forge")
    commit_all(tmp_path / "lab")
    with serve(tmp_path / "site") as server:
        addresses = {
            "https://forge.example.com": server.url,
            "https://git.example.com/lab/tools.git": (tmp_path / "lab").as_uri(),
        }
        assert "1.0.0 -> 1.1.0" in follow("docs/sources.md", project, addresses)[-2]


def test_the_formats_are_what_the_readers_take(project):
    settings, record = blocks("docs/formats.md", "toml")
    write(project, {"atomic.toml": settings})
    assert atomic(project, "sources", "list", "--json").json[1]["branch"] == "stable"
    assert parse_record("greeter", record.encode()).dump().decode() == record
    assert Index(blocks("docs/formats.md", "json")[0].encode(), "team", "x").releases("greeter")[0].size == 1840
    manifest = manifest_of({"pyproject.toml": File(blocks("docs/packages.md", "toml")[0].encode())}, "x")
    assert (manifest.aliases, manifest.env[0].name) == (["stock"], "STOCK_API_KEY")


def test_the_limits_are_the_documented_ones():
    page = (REPOSITORY / "docs/formats.md").read_text("utf-8")
    for name, value in vars(limits).items():
        if name.isupper() and name != "MEGABYTE":
            assert f" {limits.megabytes(value) if name.endswith('BYTES') else f'{value:,}'} " in page.replace(", ", " ")


def test_generated_parts_are_current():
    run([sys.executable, REPOSITORY / "scripts/generate_docs.py", "--check"])


def test_every_help_has_an_example():
    pages = blocks("docs/commands.md", "text")
    assert len(pages) > 20
    assert [page.splitlines()[0] for page in pages if "Example" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    text = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.S | re.M)
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)\)", text)):
        headings = re.findall("^#+ (.*)", (page.parent / (path or page.name)).read_text("utf-8"), re.M)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
    assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text("utf-8")
