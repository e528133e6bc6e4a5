import ast
import json
import sys
import tomllib

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from assembler.adapters.templates import load_template
from assembler.model.renaming import ToolName, as_one_line, renamed
from tests.harness import REPOSITORY, atomic, manifest, publish, refused, run, tree, use_source, write

BASE = (REPOSITORY / "forge/shared/_base.py").read_bytes()


def new(folder, *arguments):
    return atomic(folder, "new", *arguments, "--no-deps")


def manifest_in(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))


@pytest.mark.parametrize(
    ("given_name", "package", "class_name"),
    [
        *((name, "my_tool", "MyTool") for name in ("my-tool", "My Tool", "MyTool", " my_tool ", "MY_TOOL")),
        ("HTTPFetcher", "http_fetcher", "HttpFetcherTool"),
        ("S3Upload", "s3_upload", "S3UploadTool"),
        ("ListURLs", "list_urls", "ListUrlsTool"),
    ],
)
def test_spellings_of_a_name(given_name, package, class_name):
    assert ToolName.parse(given_name)[:2] == (package, class_name)


def test_a_new_tool_is_declared_explained_and_known_to_other_commands(project):
    said = atomic(project, "new", "Word Count", "--no-install", "--category", "text").out
    assert "from word_count.tool.word_count import WordCountTool" in said
    assert "Edit word_count/tool/word_count.py" in said and "atomic test word_count" in said
    assert manifest_in(project)["project"]["dependencies"] == ["pydantic>=2.9,<3"]
    assert not any(b"MyTool" in data or b"my_tool" in data for data in tree(project).values())
    [listed] = atomic(project, "list", "--installed", "--json").json
    assert (listed["name"], listed["source"], listed["category"]) == ("word_count", "local", "text")
    assert "Count the words" in atomic(project, "info", "word-count").out
    assert "your own" in atomic(project, "status").out
    called = atomic(project, "run", "word_count", "text=a b", "--json", env={"VIRTUAL_ENV": sys.prefix})
    assert '"words": 2' in json.dumps(called.json)
    atomic(project, "undo")
    assert tree(project) == {}


def test_a_dry_run_writes_nothing_and_dir_is_followed(project):
    assert "Would create words" in new(project, "words", "--dry-run").out
    assert list(project.iterdir()) == []
    assert "from tools.words.tool.words import" in new(project, "words", "--dir", "tools").out
    assert "from tools.more.tool.more import" in new(project, "more").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Class"], "cannot be the name"),
        (["2fast"], "cannot be the name"),
        (["../up"], "cannot be the name"),
        (["café"], "cannot be the name"),
        (["x" * 50], "too long"),
        (["json"], "Python's own `json`"),
        (["helpers"], "your own helpers.py"),
        (["pydantic", "--dir", "kit"], "the tool itself needs"),
        (["taken"], "taken already exists"),
        (["elsewhere"], "already names the tool in lib/elsewhere"),
        (["base"], "own BaseTool"),
        (["parser", "--from", "calculator"], "own tool/parser.py"),
        (["words", "--template", "apu"], "simple, api, database, file"),
        (["words", "--from", "calculater"], "Did you mean `calculator`"),
    ],
)
def test_refusals(project, arguments, cause):
    own = {"lib/elsewhere/pyproject.toml": manifest("elsewhere")}
    write(project, {"helpers.py": "", "taken/notes.txt": "mine", **own})
    assert cause in refused(project, "new", *arguments, "--no-deps")


def test_a_description_stays_text(project):
    new(project, "words", "--description", 'Say "hi" {name} $x <b>\r\n\\n MyTool \x1b""" "')
    text = 'Say "hi" {name} $x <b> \\n MyTool """ "'
    assert manifest_in(project / "words")["project"]["description"] == text
    show = "from words.tool.words import WordsTool; print(WordsTool().tool_description)"
    assert run([sys.executable, "-c", show], project).out == f"{text}\n"
    assert "\\<b\\>" in (project / "words/README.md").read_text()


@given(st.text("\"'\\{}\n é#N", min_size=1, max_size=200) | st.text())
@example("word " * 60)
def test_any_description_becomes_the_docstring(text):
    _, old, files, _ = load_template("simple")
    source = renamed(files, old, ToolName.parse("words"), as_one_line(text))["tool/words.py"].data
    schema = next(node for node in ast.parse(source).body if isinstance(node, ast.ClassDef))
    assert ast.get_docstring(schema).split() == (as_one_line(text) or old.description).split()


def test_a_teams_own_template_as_windows_saves_it(project, tmp_path):
    files = {
        "pyproject.toml": manifest("starter", "3.0", aliases=["go"], entry="tool.starter:StarterTool"),
        "__init__.py": "",
        "tool/starter.py": 'class StarterTool:\n    word = "starter"\n',
        "tool/use.py": "from . import starter\nfrom .starter import StarterTool\n\nsame = starter.StarterTool\n",
    }
    write(tmp_path / "starter", {path: "\ufeff" + text.replace("\n", "\r\n") for path, text in files.items()})
    write(tmp_path / "starter", {".env": "KEY=1", "logo.png": b"\0StarterTool\r\n"})
    new(project, "orders", "--template", "../starter")
    show = "from orders.tool.use import OrdersTool, same; print(same is OrdersTool, same.word)"
    assert run([sys.executable, "-c", show], project).out == "True starter\n"
    made = manifest_in(project / "orders")
    assert made["project"]["version"] == "0.1.0"
    assert made["tool"]["atomic"] == {"entry": "tool.orders:OrdersTool", "display-name": "Orders"}
    assert tree(project)["orders/logo.png"] == b"\0StarterTool\r\n" and "orders/.env" not in tree(project)


def test_from_renames_the_tools_own_variables_only(project):
    assert "ORDERS_DATABASE_URL" in new(project, "orders", "--from", "sql").out
    assert "TAVILY_API_KEY" in new(project, "news", "--from", "tavily").out


def test_from_brings_the_packages_that_the_tool_needs(project, forge):
    publish(forge, "waver", requires=["greeter"])
    new(project, "mine", "--from", "team/waver")
    tools = atomic(project, "list", "--installed", "--json").json
    assert [(tool["name"], tool["source"]) for tool in tools] == [("greeter", "team"), ("mine", "local")]


@pytest.mark.parametrize(
    ("shared", "named"),
    [({}, None), ({"_other.py": ""}, None), ({"_base.py": "OURS = 1\n"}, None), ({"_base.py": BASE}, ["_base"])],
)
def test_any_forge_publishes_a_tool_made_in_it_or_copied_to_it(project, tmp_path, shared, named):
    forge = write(tmp_path / "team", {f"shared/{name}": data for name, data in shared.items()})
    (forge / "tools").mkdir()
    assert "Adding to the forge" in atomic(forge / "tools", "new", "orders", "--template", "api").out
    assert manifest_in(forge / "tools/orders")["tool"]["atomic"].get("shared") == named
    atomic(forge / "tools/orders/tool", "new", "second")
    assert {path for path in tree(forge) if not path.startswith(("tools/orders/", "tools/second/"))} == {
        f"shared/{name}" for name in shared
    }
    new(write(tmp_path / "other", {}), "notes", "--template", "file")
    (tmp_path / "other/notes").rename(forge / "tools/notes")

    use_source(project, forge)
    atomic(project, "download", "orders", "notes", "second", "--no-deps")
    for name in ("orders", "notes"):
        assert tree(project / name) == tree(forge / "tools" / name)


def test_a_forge_with_its_packages_at_the_top(project):
    write(project, {"shared/_base.py": BASE, "first/pyproject.toml": manifest("first")})
    atomic(project, "new", "second")
    assert manifest_in(project / "second")["tool"]["atomic"]["shared"] == ["_base"]
    assert not (project / "pyproject.toml").exists()
    assert "Python's own" in refused(project, "new", "json")


def test_a_project_with_its_own_tools_and_shared_folders_is_no_forge(project):
    write(project, {"requirements.txt": "", "tools/deploy/pyproject.toml": "", "shared/_base.py": ""})
    atomic(project, "new", "words", "--no-install")
    assert (project / "words/tool/_base.py").read_bytes() == BASE
    assert "pydantic" in (project / "requirements.txt").read_text()


@pytest.mark.parametrize("place", ["agent", "tools/agent"])
def test_a_new_folder_beside_a_forge_is_a_project(tmp_path, place):
    publish(tmp_path)
    new(write(tmp_path / place, {}), "words")
    assert (tmp_path / place / "words").is_dir()


@pytest.mark.parametrize("name", ["src", "tests", "tools"])
def test_a_tool_does_not_take_the_place_of_a_projects_usual_folder(project, name):
    assert f"{name}/ would be taken" in refused(project, "new", name, "--no-deps")
