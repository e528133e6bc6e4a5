import pytest

from tests.harness import write
from tests.sample_tools import ECHO, IN_THIS_ENVIRONMENT, own_tool
from tests.terminal import CTRL_C, CTRL_U, ENTER, terminal


@pytest.fixture(autouse=True)
def tools(project, private_home, monkeypatch):
    for name, value in IN_THIS_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    write(project, own_tool("echo"))


def test_a_terminal_gets_readable_text_that_cannot_steer_it(project):
    with terminal(project, "run", "echo", "words=one\n\x1b[2Jtwo") as screen:
        assert screen.exit_code() == 0
    assert screen.text.endswith("text:\n  one\n  \ufffd[2Jtwo")


def test_the_menu_tries_a_tool_through_a_form_that_can_be_corrected(project):
    with terminal(project) as menu:
        menu.choose("Try a tool").sees("Try which tool?").choose("echo")
        menu.sees("words 1").press("hello", ENTER).sees("words 2").press(ENTER)
        menu.sees("Set any of times, loud, then?").press("y").sees("times (default: 1)").press("0", ENTER)
        menu.sees("(default: false)").press(ENTER).sees("(default: answer)").press(ENTER)
        menu.sees("times: Input should be greater").sees("Correct it?").press("y")
        menu.press(ENTER, ENTER, "y", CTRL_U, "2", ENTER)
        menu.sees("(default: false)").choose("true").sees("(default: answer)").press(ENTER)
        assert menu.sees("text: HELLO HELLO").sees("What would you like to do?").press(CTRL_C).exit_code() == 130


def test_a_failure_with_nothing_to_show_shows_only_its_error(project):
    write(project, own_tool("echo", ECHO.replace("    text: str\n", "    text: str\n    rows: list[str] = []\n")))
    with terminal(project, "run", "echo", "--input", '{"words": [], "then": "fail"}') as screen:
        assert screen.exit_code() == 1
    assert "error: it failed" in screen.text and "rows" not in screen.text
