import json
import os
import subprocess
import time

import pytest

from tests.harness import ATOMIC, atomic, edit, refused, write
from tests.sample_tools import BROKEN, ECHO, IN_THIS_ENVIRONMENT, own_tool


@pytest.fixture(autouse=True)
def tools(project, private_home, monkeypatch):
    for name, value in IN_THIS_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    write(project, {**own_tool("echo"), "atomic.toml": ""})


def test_a_downloaded_tool_runs_by_its_alias_from_any_folder(project):
    atomic(project, "download", "calculator", "--no-deps")
    assert atomic(write(project / "docs", {}), "run", "CALC", "expression=2 + 2").json["result"] == "4"
    failed = atomic(project, "run", "calculator", "expression=1/0", code=1)
    assert f"error: {failed.json['error']}\nhint: " in failed.err


def test_pairs_are_typed_and_what_a_tool_prints_stays_out_of_the_result(project):
    result = atomic(project, "run", "echo", "words=007", "words=é=ü", "times=2", "loud=true")
    assert result.json == {"text": "007 É=Ü 007 É=Ü", "secret": None, "error": None}
    assert all(f"noise {how}" in result.err for how in ("on import", "from print", "on the descriptor", "from a child"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_input_comes_as_json_and_pairs_replace_its_keys(project, encoding):
    given = '{"words": ["é"],\r\n"times": 5}\r\n'
    assert atomic(project, "run", "echo", "--input", "-", "times=2", stdin=given.encode(encoding)).json["text"] == "é é"


def test_input_may_be_large(project):
    word = "x" * 3_000_000
    assert (
        atomic(project, "run", "echo", "--input", "-", stdin=json.dumps({"words": [word]}).encode()).json["text"]
        == word
    )


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ([], "invalid_input", "words: Field required"),
        (["words=a", "times=many"], "invalid_input", "times: Input should be a valid integer"),
        (["words=a", "times=1", "times=2"], "invalid_input", "times: Takes one value"),
        (["word=a"], "invalid_input", "word: Unknown field (the fields are: words, times, loud, then)"),
        (["--input", "{words: 1}"], "invalid_input", "not valid JSON"),
        (["--input", "[]"], "invalid_input", "must be an object"),
        (["words=a", "then=raise"], "exception", "RuntimeError: it broke"),
    ],
)
def test_a_call_with_no_output_still_gives_json(project, arguments, code, message):
    result = atomic(project, "run", "echo", *arguments, code=1)
    assert result.json["error_code"] == code
    assert message in result.json["error"]
    assert message in result.err


def test_a_reported_error_keeps_the_output(project):
    assert atomic(project, "run", "echo", "words=a", "then=fail", code=1).json["text"] == "a"


def test_a_value_without_its_key_is_a_usage_error(project):
    assert "KEY=VALUE" in atomic(project, "run", "echo", "hello", code=2).err


def test_config_comes_from_the_settings_and_the_flag_wins(project):
    write(project, {"atomic.toml": '[config.Echo]\nprefix = "> "\nmax-words = 1\n'})
    words = ["words=a", "words=b", "words=c"]
    assert atomic(project, "run", "echo", *words).json["text"] == "> a"
    assert atomic(project, "run", "echo", *words, "--config", "max_words=2").json["text"] == "> a b"


@pytest.mark.parametrize(
    ("settings", "flags", "message"),
    [
        ("", ["--config", "prefx=a"], "prefx: Unknown field"),
        ('[config.echo]\nmax_words = "many"', [], "max_words: Input should be a valid integer"),
        ('[config.echoo]\nprefix = "a"', [], "Did you mean `echo`?"),
        ('[config]\nprefix = "a"', [], "[config.NAME]"),
    ],
)
def test_wrong_config_is_refused(project, settings, flags, message):
    write(project, {"atomic.toml": settings})
    assert message in refused(project, "run", "echo", "words=a", *flags)


@pytest.mark.parametrize(
    "content",
    [
        b"ECHO_SECRET=pa$s word\n",
        b'\xef\xbb\xbfexport ECHO_SECRET = "pa$s word" # note\r\n',
        "ECHO_SECRET='pa$s word'".encode("utf-16"),
    ],
)
def test_the_projects_env_file_fills_in_what_is_not_set(project, content):
    write(project, {".env": content})
    assert atomic(project, "run", "echo", "words=a").json["secret"] == "pa$s word"


def test_the_real_environment_wins_over_the_env_file(project):
    write(project, {".env": "ECHO_SECRET=filed"})
    assert atomic(project, "run", "echo", "words=a", env={"ECHO_SECRET": "set"}).json["secret"] == "set"


def test_a_tool_in_a_package_can_import_the_projects_code(project):
    source = "from shop.prices import TAX\nfrom ... import helper\n" + ECHO
    files = {"src/shop/__init__.py": "", "src/shop/prices.py": "TAX = 1", "src/shop/tools/__init__.py": "helper = 1"}
    write(project, files | own_tool("till", source, "src/shop/tools/"))
    assert atomic(project, "run", "till", "words=a").json["text"] == "a"


def test_the_projects_own_toolbox_is_not_the_one_that_runs(project):
    write(project, {"toolbox/__init__.py": "raise SystemExit('the wrong one')", "commands.py": "raise SystemExit"})
    assert atomic(project, "run", "echo", "words=a").json["text"] == "a"


def test_a_tool_that_a_package_makes_runs_by_its_own_name(project):
    maker = """
def as_tools(configuration):
    made = EchoTool(Config(**configuration))
    made.tool_name = "parrot"
    return [made]
"""
    write(project, own_tool("aviary", ECHO + maker))
    assert atomic(project, "run", "parrot", "words=a", "--config", "prefix=!").json["text"] == "!a"
    assert atomic(project, "run", "aviary", "words=a").json["text"] == "a"
    assert [tool["name"] for tool in atomic(project, "schema", "aviary").json] == ["aviary", "parrot"]


def test_a_named_sparql_query_is_a_tool(project):
    atomic(project, "download", "sparql_query", "--no-deps")
    queries = """files = ["books.ttl"]
[queries.year_of]
description = "When a book came out."
query = "SELECT ?year WHERE { ?book <urn:title> $title ; <urn:year> ?year }"
parameters.title = { description = "Its title." }
"""
    write(project, {"queries.toml": queries, "books.ttl": '<urn:a> <urn:title> "1984" ; <urn:year> 1949 .'})
    config = ["--config", "queries_file=queries.toml"]
    assert atomic(project, "run", "year_of", "title=1984", *config).json["rows"] == [{"year": 1949}]
    assert "warning" not in atomic(project, "run", "absent", *config, code=1).err


def test_what_cannot_run_says_why(project):
    write(project, BROKEN)
    atomic(project, "download", "toolbox", "--no-deps")
    assert "No module named 'not_installed_anywhere'" in refused(project, "run", "broken")
    assert "`echo`" in refused(project, "run", "ecko")
    assert "atomic download weather" in refused(project, "run", "weather")
    assert "no tool to call in toolbox" in refused(project, "run", "toolbox")
    assert "no Python environment" in refused(project, "run", "echo", env={"VIRTUAL_ENV": None})
    assert "status 9" in atomic(project, "run", "echo", "words=a", "then=die", code=1).err


def test_schema_in_each_format_passes_over_a_broken_tool(project):
    write(project, BROKEN)
    full = atomic(project, "schema")
    assert "warning: `broken` did not load" in full.err
    assert [(tool["name"], tool["version"], tool["output_schema"]["required"]) for tool in full.json] == [
        ("echo", "1.0.0", ["text"])
    ]
    (function,) = (tool["function"] for tool in atomic(project, "schema", "echo", "--format", "openai").json)
    assert (function["strict"], function["parameters"]["required"]) == (True, ["words", "times", "loud", "then"])
    assert atomic(project, "schema", "echo", "--format", "anthropic").json[0]["input_schema"]["required"] == ["words"]
    prompt = atomic(project, "schema", "echo", "--format", "prompt", "--style", "minimal")
    assert prompt.out == "- echo(words, times?, loud?, then?): Repeat some words.\n"


def test_every_first_party_tool_loads_and_suits_strict_function_calling(project):
    atomic(project, "download", "--all", "--no-deps")
    packages = {path.stem for path in (project / ".atomic").glob("*.toml")} - {"toolbox"}
    tools = atomic(project, "schema", "--format", "openai").json
    assert {tool["function"]["name"] for tool in tools if tool["function"]["strict"]} == packages | {"echo"}


@pytest.mark.parametrize("command", ["run", "schema", "serve"])
def test_help_has_an_example(project, command):
    assert f"atomic {command} " in atomic(project, command, "--help").out.partition("Examples:")[2]


def line_of(text):
    return ECHO[: ECHO.index(text)].count("\n") + 1


def test_a_fault_is_shown_with_its_file_and_line(project):
    crash = atomic(project, "run", "echo", "words=a", "then=raise", code=1)
    assert f"at {os.path.join('echo', 'tool', 'main.py')}:{line_of('raise RuntimeError')}." in crash.err
    for fault in ("import not_installed_anywhere", "def (:", "{}['key']"):
        write(project, own_tool("broken", f"\n\n{fault}"))
        assert refused(project, "run", "broken").endswith("main.py:3.")


def test_a_tool_that_forgets_to_return_has_failed(project):
    edit(project / "echo/tool/main.py", "return Output(", "Output(")
    assert "returned NoneType" in atomic(project, "run", "echo", "words=a", code=1).json["error"]


def test_a_tool_without_run_is_no_library(project):
    edit(project / "echo/tool/main.py", "def run(", "def execute(")
    assert "Define `run(self, params)`" in refused(project, "run", "echo")


def test_a_broken_manifest_is_named_as_the_cause(project):
    write(project, own_tool("till"))
    edit(project / "till/pyproject.toml", "[project]", "[project")
    assert "Correct till/pyproject.toml" in refused(project, "run", "till")
    listed = atomic(project, "schema")
    assert [tool["name"] for tool in listed.json] == ["echo"] and "Correct till/pyproject.toml" in listed.err


def test_a_thread_that_never_ends_does_not_hold_up_the_result(project):
    write(project, own_tool("echo", f"{ECHO}\nimport threading\nthreading.Timer(900, print).start()"))
    result = atomic(project, "run", "echo", "words=a")
    assert result.json["text"] == "a" and "still busy" in result.err


@pytest.mark.skipif(os.name == "nt", reason="A process there is not told of its parent's end.")
def test_a_tool_that_hangs_ends_when_the_command_is_killed(project):
    waiting = project / "waiting"
    command = [*ATOMIC, "run", "echo", "words=waiting", "then=wait"]
    with subprocess.Popen(command, cwd=project, stderr=subprocess.PIPE) as process:
        while not waiting.exists() and process.poll() is None:
            time.sleep(0.05)
        process.kill()
        try:
            process.communicate(timeout=30)  # The tool holds the pipe for as long as it lives.
        finally:
            waiting.rename(project / "released")


def test_the_hint_for_no_environment_suits_the_place(project, tmp_path):
    assert "`atomic doctor`" in refused(project, "run", "echo", env={"VIRTUAL_ENV": None})
    forge = write(tmp_path / "team", own_tool("echo", folder="tools/"))
    assert "uv pip install -r tools/NAME/requirements.txt" in refused(forge, "run", "echo", env={"VIRTUAL_ENV": None})


def test_a_copy_of_a_tools_folder_is_not_taken_for_the_tool(project):
    files = own_tool("echo", ECHO.replace('prefix: str = ""', 'prefix: str = "copy "'))
    write(project, {path.replace("echo/", "backup/"): text for path, text in files.items()})
    assert atomic(project, "run", "echo", "words=a").json["text"] == "a"
    assert "Two tools are named `echo`" in refused(project, "run", "backup")
