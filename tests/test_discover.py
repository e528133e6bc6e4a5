import os

import pytest

from assembler import __version__
from tests.harness import ATOMIC, atomic, publish, refused, run, tree, write


def names(project, *arguments):
    return [tool["name"] for tool in atomic(project, *arguments, "--json").json]


def test_list_shows_the_bundled_tools_and_marks_those_installed(project):
    atomic(project, "download", "datetime", "--no-deps")
    lines = {line.split()[0]: line for line in atomic(project, "list").out.splitlines()}
    assert "installed" in lines["datetime_tool"]
    assert "installed" not in lines["calculator"]
    assert "arithmetic" in lines["calculator"]
    assert names(project, "list", "--installed") == ["datetime_tool"]


def test_reading_commands_leave_nothing_behind(project):
    for command in (["list"], ["search", "math"], ["info", "calculator"], ["status"], ["diff"], ["sources", "list"]):
        atomic(project, *command)
    assert not os.listdir(project)


@pytest.mark.parametrize(
    ("words", "best"),
    [
        ("calculator", "calculator"),
        ("CALC", "calculator"),
        ("calcualtor", "calculator"),
        ("wether", "weather"),
        ("time zones", "datetime_tool"),
        ("youtube-transcript", "youtube_transcript_scraper"),
        ("read a pdf", "pdf_reader"),
    ],
)
def test_search_puts_the_best_match_first(project, words, best):
    assert names(project, "search", *words.split())[0] == best


def test_search_ranks_names_over_tags_over_descriptions(project, forge):
    publish(forge, "aaa", description="Mentions a zebra.")
    publish(forge, "bbb", tags=["zebra"], category="animals")
    publish(forge, "zebra_counter", category="Animals")
    assert names(project, "search", "zebra") == ["zebra_counter", "bbb", "aaa"]
    assert names(project, "search", "zebra", "--category", "ANIMALS") == ["zebra_counter", "bbb"]
    assert names(project, "search", "--tag", "Zebra") == ["bbb"]
    assert names(project, "search", "qqqqqq") == []


def test_info_shows_readme_dependencies_keys_and_files(project):
    shown = atomic(project, "info", "tavily", env={"TAVILY_API_KEY": None}).out
    for expected in ("# Tavily", "pydantic>=", "TAVILY_API_KEY (not set)", "tool/tavily_search.py"):
        assert expected in shown
    assert "class BaseTool" in atomic(project, "info", "calculator", "--file", "tool/_base.py").out
    assert "tool/calculator.py" in refused(project, "info", "calculator", "--file", "nothing.py")


def test_info_says_where_a_tool_is_installed(project):
    assert atomic(project, "info", "datetime", "--json").json["installed"] is None
    atomic(project, "download", "datetime", "--no-deps")
    atomic(project, "new", "mine", "--no-deps")
    assert "1.0.0 in datetime_tool" in atomic(project, "info", "datetime").out
    assert "0.1.0 in mine" in atomic(project, "info", "mine").out


def test_an_unknown_name_suggests_the_nearest(project):
    assert "Did you mean `calculator`" in refused(project, "download", "calculater")
    assert not os.listdir(project)


def test_errors_are_json_when_asked(project):
    assert set(atomic(project, "info", "nothing", "--json", code=1).json) == {"error", "hint"}


def test_a_broken_package_does_not_hide_the_others(project, forge):
    write(forge, {"tools/broken/pyproject.toml": "[project\n"})
    result = atomic(project, "list")
    assert "team/greeter" in result.out
    assert "team/broken" in result.err
    assert "not valid TOML" in refused(project, "download", "team/broken")


def test_a_forges_text_cannot_act_on_the_terminal(project, forge):
    attack = "[red]x[/red] \x1b[2J \x9b31m \u202e"
    publish(forge, description=attack + "\nsecond line", files={"README.md": attack})
    for command in (["list"], ["info", "greeter"]):
        shown = atomic(project, *command).out
        assert "[red]x[/red]" in shown
        assert not set(shown) & set("\x1b\x9b\u202e")


def test_output_survives_a_legacy_code_page(project, forge):
    publish(forge, description="天気 ☀", files={"README.md": "天気"})
    for command in (["list"], ["info", "greeter"], ["download", "greeter"]):
        assert "greeter" in atomic(project, *command, env={"PYTHONIOENCODING": "cp1252"}).out


def test_without_a_terminal_the_bare_command_prints_help(project):
    assert "download" in atomic(project).out
    assert atomic(project, "--version").out == f"atomic {__version__}\n"


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_a_closed_standard_input_is_no_terminal(project):
    assert "Usage" in run(["sh", "-c", '"$@" <&-', "sh", *ATOMIC], project).out


def test_usage_errors_exit_2(project):
    assert "--all" in atomic(project, "download", code=2).err
    assert "download" in atomic(project, "downlod", code=2).err
    assert tree(project) == {}


def test_the_shell_completes_commands_and_tool_names(project):
    program = [ATOMIC[0], "-c", "import sys; sys.argv = ['atomic']; from assembler.cli.main import main; main()"]

    def complete(line):
        variables = {"_ATOMIC_COMPLETE": "complete_bash", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return run(program, project, env=variables).out.split()

    assert complete("atomic down") == ["download"]
    assert complete("atomic download calc") == ["calculator"]
