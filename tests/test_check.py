"""Each rule has a package that breaks it. They are all checked in one run, in the environment of these tests."""

import os
import re
import sys

import pytest

from assembler.adapters.working_copy import packages_under
from tests.harness import REPOSITORY, atomic, edit, refused, tree, write

CODE, TESTS, MANIFEST = "tool/probe.py", "tests/test_probe.py", "pyproject.toml"
FIELD = '    text: str = Field(description="The text to count.")\n'
SETTING = "    max_characters: int"
KEY = "sk-0123456789abcdef"


def imports(line, file=CODE):
    return (file, "from ", f"{line}\nfrom ")


def field(line):
    return (CODE, FIELD, f"{FIELD}    {line}\n")


def setting(line):
    return [imports("import os"), (CODE, SETTING, f"    {line}\n{SETTING}")]


def optional(name):
    return (MANIFEST, "[dependency-groups]", f'[project.optional-dependencies]\nx = ["{name}"]\n[dependency-groups]')


# The rule, the file, a part of the cause, and the edits: (file, old, new), or (file, content).
BROKEN = [
    ("manifest", MANIFEST, "not valid TOML", [(MANIFEST, "[project]", "[project")]),
    ("manifest", MANIFEST, "must be a list", [(MANIFEST, "tags = []", 'tags = "a"')]),
    ("manifest", MANIFEST, "no description", [(MANIFEST, "description =", "license =")]),
    ("manifest", MANIFEST, "no key `usage_notes`", [(MANIFEST, "tags =", "usage_notes =")]),
    ("manifest", MANIFEST, "[tool.ruff]", [(MANIFEST, "[build-system]", "[tool.ruff]\n[build-system]")]),
    ("manifest", MANIFEST, "`tool.gone`", [(MANIFEST, "tool.probe:", "tool.gone:")]),
    ("layout", MANIFEST, "named `other`", [(MANIFEST, 'name = "probe"', 'name = "other"')]),
    ("layout", "README.md", "missing", [("README.md", None)]),
    ("layout", "tests/__init__.py", "missing", [("tests/__init__.py", None)]),
    ("layout", "tests", "no tests", [(TESTS, None)]),
    ("layout", "", "shared module `_gone.py`", [(MANIFEST, "tags = []", 'shared = ["_gone"]')]),
    ("requirements", "requirements.txt", "missing", [("requirements.txt", None)]),
    ("requirements", "requirements.txt", "lacks pydantic>=2.9,<3 and has pydantic", [("requirements.txt", "pydantic")]),
    ("syntax", "tool/more.py", "not valid Python", [("tool/more.py", "def (:\n")]),
    ("relative-import", CODE, "not relative", [(CODE, "from ._base", "from probe.tool._base")]),
    ("relative-import", TESTS, "not relative", [(TESTS, "from ..tool", "from tool")]),
    ("relative-import", CODE, "not relative", [(CODE, "from ._base", "from _base")]),
    ("relative-import", TESTS, "leads out", [imports("from ...app import settings", TESTS)]),
    ("undeclared-import", CODE, "`httpx` is not declared", [imports("import httpx")]),
    ("undeclared-import", CODE, "`absent` is not declared", [imports("import absent")]),
    ("undeclared-import", CODE, "`pytest` is not declared", [imports("def later():\n    import pytest")]),
    ("undeclared-import", TESTS, "`hypothesis`", [imports("import hypothesis", TESTS)]),
    (
        "undeclared-import",
        "tool/more.py",
        "as soon as",
        [optional("httpx"), imports("from . import more"), ("tool/more.py", "import httpx\n")],
    ),
    ("import", CODE, "KeyError: 'UNSET'", [imports("import os\nos.environ['UNSET']")]),
    ("import", CODE, "status 7", [imports("import os\nos._exit(7)")]),
    ("import", CODE, "GoneTool", [(MANIFEST, ":ProbeTool", ":GoneTool")]),
    ("interface", CODE, "no `run`", [(CODE, "def run(", "def execute(")]),
    ("interface", CODE, "no `input_schema`", [(CODE, "input_schema =", "inputs =")]),
    ("interface", CODE, "`error_code`", [(CODE, "(ToolOutput)", "(BaseIOSchema)")]),
    ("name", CODE, "`My probe`", [(CODE, SETTING, f'    title: str = "My probe"\n{SETTING}')]),
    ("description", CODE, "no docstring", [(CODE, '"""What the text is made of."""', "")]),
    ("description", CODE, "InputSchema.more` has no description", [field("more: int = 1")]),
    ("strict", CODE, "`more`", [field('more: dict[str, str] | None = Field(None, description="More.")')]),
    ("strict", CODE, "`more`", [field('more: object = Field(None, description="More.")')]),
    ("strict", CODE, "extra keys", [field('model_config = {"extra": "allow"}')]),
    ("example", MANIFEST, "text: Input should be a valid string", [(MANIFEST, '"To be or not to be"', "5")]),
    ("example", MANIFEST, "tpo: Unknown field", [(MANIFEST, "{ text", "{ tpo = 1, text")]),
    ("secret", CODE, "`api_key` has a secret", setting(f'api_key: str = "{KEY}"')),
    ("secret", CODE, "`token` has a secret", setting(f'token: str = Field(default="{KEY}")')),
    ("secret", CODE, "`url` has a secret", setting(f'url: str = "postgresql://me:{KEY}@db/shop"')),
    ("secret", CODE, "`X_KEY` has", setting(f'key: str = Field(default_factory=lambda: os.getenv("X_KEY", "{KEY}"))')),
    ("secret", CODE, "`password` has", [imports(f'def connect(user, password="{KEY}"): ...')]),
    ("secret", CODE, "on import", setting('key: str = os.environ.get("X_KEY", "")')),
]
SOUND = [
    [],
    [("requirements.txt", "\ufeff# Pinned.\r\n\r\nPydantic <3, >=2.9  # Why.\r\n")],
    [imports("try:\n    import absent\nexcept ImportError:\n    print('It is noisy too.')")],
    [imports("import typing\nif typing.TYPE_CHECKING:\n    import absent")],
    [optional("absent"), imports("def later():\n    from . import more"), ("tool/more.py", "import absent\n")],
    [optional("markdown-it-py"), imports("def later():\n    import markdown_it")],
    [imports('KEY_VARIABLE = API_KEY = "PROBE_API_KEY"\nsort_key = "name"\nend_token = "</s>"')],
    [imports(f'api_key = "{KEY}"', TESTS)],
    [(CODE, SETTING, f"    needed: str\n{SETTING}")],
]


def check(folder, *arguments, **options):
    return atomic(folder, "check", *arguments, env={"VIRTUAL_ENV": sys.prefix}, **options)


@pytest.fixture
def probe(project):
    atomic(project, "new", "probe", "--no-deps")
    return project / "probe"


def findings_after(cases, probe):
    root = probe.parent
    for number, edits in enumerate(cases):
        folder = write(root / f"cases/{number:02}/probe", tree(probe))
        for file, *change in edits:
            edit(folder / file, *change) if len(change) == 2 else write(folder, {file: change[0]})
    result = check(root, "cases", "--json", code=None)
    assert KEY not in result.out + result.err
    return [package["findings"] for package in result.json["packages"]]


def test_each_broken_package_gets_its_one_finding(probe):
    wrong = {}
    for (rule, file, cause, edits), found in zip(BROKEN, findings_after([c[3] for c in BROKEN], probe), strict=True):
        if [(one["rule"], one["file"], cause in one["cause"], bool(one["hint"])) for one in found] != [
            (rule, file, True, True)
        ]:
            wrong[str(edits)] = found
    assert wrong == {}


def test_sound_packages_get_none(probe):
    assert findings_after(SOUND, probe) == [[]] * len(SOUND)


def test_every_rule_in_the_docs_is_broken_here():
    table = (REPOSITORY / "docs/authoring.md").read_text("utf-8").partition("| Rule |")[2].partition("\n\n")[0]
    assert set(re.findall(r"^\| `(.+?)`", table, re.M)) == {case[0] for case in BROKEN} | {"shared"}


def test_a_finding_shows_its_line_and_a_hint(probe):
    edit(probe / CODE, *field("more: int = 1")[1:])
    line = (probe / CODE).read_text().splitlines().index("    more: int = 1") + 1
    result = check(probe.parent, "Probe", code=1)
    assert result.out.splitlines() == [
        f"probe/{CODE}:{line}: `ProbeToolInputSchema.more` has no description [description]",
        '  hint: Give it `Field(description="...")`.',
    ]
    assert "error: 1 finding in probe" in result.err


def test_fix_rewrites_the_requirements_and_can_be_undone(probe):
    write(probe, {"requirements.txt": "old\r\n"})
    check(probe, "--fix", "--dry-run", code=1)
    assert "~ probe/requirements.txt" in check(probe, "--fix").out
    assert (probe / "requirements.txt").read_bytes() == b"pydantic>=2.9,<3\r\n"
    atomic(probe, "undo")
    assert (probe / "requirements.txt").read_bytes() == b"old\r\n"


def test_a_stale_copy_of_a_shared_module_is_found_and_fixed(project):
    write(project, {"shared/_base.py": (REPOSITORY / "forge/shared/_base.py").read_bytes(), "tools/.keep": ""})
    atomic(project, "new", "probe")
    edit(project / "shared/_base.py", "import inspect", "import inspect  # Newer.")
    assert "tools/probe/tool/_base.py: it is not the forge's shared/_base.py" in check(project, code=1).out
    assert "Saved your version of 1 file" in check(project, "--fix").out
    assert "Newer" in (project / "tools/probe/tool/_base.py").read_text()


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_fix_never_writes_through_a_link(project, tmp_path):
    write(project, {"shared/_base.py": (REPOSITORY / "forge/shared/_base.py").read_bytes(), "tools/.keep": ""})
    atomic(project, "new", "probe")
    write(project, {"tools/probe/tool/_base.py": None, "shared/_other.py": "MINE = 1\n"})
    (project / "tools/probe/tool/_base.py").symlink_to("../../../shared/_other.py")
    assert "is a link" in refused(project, "check", "--fix")


def test_a_download_passes_beside_an_unrelated_shared_folder(project):
    write(project, {"shared/mine.py": ""})
    atomic(project, "download", "chat_sessions", "--dir", "tools", "--no-deps")
    before = tree(project)
    assert check(project).out == "chat_sessions passed\n"
    assert tree(project) == before


def test_nothing_to_check(project):
    assert "has no tools" in refused(project, "check")
    assert "no package at some/where" in refused(project, "check", "some/where")
    assert "not in this project" in refused(project, "test", "absent")


def test_the_templates_are_not_taken_for_tools():
    assert packages_under(REPOSITORY / "templates") == []


def test_a_package_with_no_atomic_table_is_checked_where_it_is_named(probe):
    write(probe, {MANIFEST: (probe / MANIFEST).read_text().partition("[tool.atomic]")[0]})
    assert check(probe.parent, ".").out == "probe passed\n"


def test_a_thread_that_outlives_the_import_is_no_finding(project):
    atomic(project, "new", "probe", "--no-deps")
    edit(project / "probe" / CODE, "from ._base", "__import__('threading').Timer(900, print).start()\nfrom ._base")
    assert "probe passed" in atomic(project, "check", env={"VIRTUAL_ENV": sys.prefix}).out
