import importlib
import sys

import pytest

from ..tool.toolbox import Toolbox, ToolboxError

GREETER = '''
from pydantic import BaseModel

class Config(BaseModel):
    greeting_word: str = "Hello"

class Person(BaseModel):
    """Greet someone."""
    name: str

class Text(BaseModel):
    text: str

class GreeterTool:
    input_schema, output_schema = Person, Text

    def __init__(self, config: Config | None = None):
        self.config = config or Config()

    def run(self, params):
        return Text(text=f"{self.config.greeting_word}, {params.name}")
'''
MANIFEST = """\ufeff[project]\r
name = "hello"\r
version = "2.0"\r
[tool.atomic]\r
entry = "tool.main:GreeterTool"\r
category = "social"\r
limitations = ["English only."]\r
"""
PACKAGE = {"hello/pyproject.toml": MANIFEST, "hello/__init__.py": "", "hello/tool/main.py": GREETER}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode())
        return tmp_path

    before = set(sys.modules)
    yield write
    for name in set(sys.modules) - before:
        if tmp_path.name in repr(getattr(sys.modules[name], "__spec__", "")):
            del sys.modules[name]


def test_a_package_is_described_by_its_manifest_however_it_is_registered(folder):
    box = Toolbox().discover(folder(PACKAGE), config={"Hello": {"greeting-word": "Hi"}})
    assert box.call("hello", {"name": "Ada"})["data"] == {"text": "Hi, Ada"}
    imported = importlib.import_module("hello.tool.main").GreeterTool
    assert type(box.get("hello").tool) is imported
    for entry in (box.get("hello"), Toolbox().register(imported())):
        assert (entry.name, entry.category, entry.limitations) == ("hello", "social", ("English only.",))


def test_tools_without_a_manifest_count_and_scripts_are_not_run(folder):
    files = {
        "json.py": GREETER,
        "waver/tool/waver.py": GREETER,
        "main.py": "raise SystemExit('a script ran')",
        "notes/tool/script.py": "raise SystemExit('a script ran')",
    }
    box = Toolbox().discover(folder(files))
    assert (box.names, box.load_errors) == (["greeter", "waver"], {})
    assert not hasattr(importlib.import_module("json"), "GreeterTool")


def test_tools_inside_a_package_can_import_from_it(folder):
    root = folder(
        {"shop/__init__.py": "", "shop/tools/__init__.py": "", "shop/tools/hi.py": GREETER + "from .. import tools"}
    )
    assert type(Toolbox().discover(root / "shop/tools").get("greeter").tool).__module__ == "shop.tools.hi"


def test_as_tools_gets_its_configuration(folder):
    source = (
        GREETER
        + """
def as_tools(configuration):
    tools = [GreeterTool() for _ in configuration["names"]]
    for each, name in zip(tools, configuration["names"]):
        each.tool_name = name
    return tools
"""
    )
    box = Toolbox().discover(folder({"many.py": source}), {"many": {"names": ["one", "two"]}})
    assert box.names == ["one", "two"]


@pytest.mark.parametrize(
    ("source", "config", "cause"),
    [
        ("import not_installed_anywhere\n" + GREETER, None, "No module named 'not_installed_anywhere'"),
        (GREETER + "def (", None, "SyntaxError"),
        (GREETER + "raise SystemExit(2)", None, "SystemExit"),
        (GREETER, {"greting_word": "Hi"}, "greting_word: Unknown field"),
        (GREETER, {"greeting_word": ["a-secret"]}, "greeting_word: Input should be a valid string"),
    ],
    ids=range(5),
)
def test_one_that_fails_to_load_is_reported_and_the_rest_load(folder, caplog, source, config, cause):
    box = Toolbox().discover(folder({**PACKAGE, "broken.py": source}), {"broken": config})
    assert box.names == ["hello"]
    assert cause in box.load_errors["broken"].message
    assert cause in caplog.text
    assert "a-secret" not in caplog.text


def test_a_wrong_folder_or_config_name_is_refused(folder):
    root = folder(PACKAGE)
    with pytest.raises(ToolboxError, match="is not a folder"):
        Toolbox().discover(root / "absent")
    with pytest.raises(ToolboxError, match="config for `helo`"):
        Toolbox().discover(root, {"helo": {}})
