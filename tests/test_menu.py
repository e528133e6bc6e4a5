import os
import socket

import pytest

from tests.harness import GREETER, atomic, publish, tree, write
from tests.terminal import CTRL_C, CTRL_U, ENTER, ESCAPE, RIGHT, terminal

FIRST_SCREEN = "What would you like to do?"
MAIN = "greeter/tool/main.py"


@pytest.mark.integration
def test_the_calculator_takes_at_most_eight_keystrokes(project):
    with terminal(project) as menu:
        menu.sees(FIRST_SCREEN).press(ENTER).sees("type to filter").press(*"calc", ENTER)
        menu.sees(f"Download calculator into {project}").press(ENTER)
        menu.sees("from calculator.tool.calculator import CalculatorTool")
        assert menu.keystrokes <= 8
        assert menu.sees(FIRST_SCREEN).choose("Quit").exit_code() == 0
    assert list((project / ".venv").rglob("pydantic-*.dist-info"))


def test_filter_read_tick_several_and_choose_the_folder(project, forge):
    publish(forge, "zebra", description="Counts [bold]stripes[/bold].", files={"README.md": "# Zebra\n\n**Neighs.**"})
    with terminal(project) as menu:
        menu.choose("Download tools").sees("type to filter").press(*"stripes").sees("  1 of ")
        assert "Counts [bold]stripes[/bold]." in menu.text
        menu.press(RIGHT).sees("Neighs.").sees("any other key goes back")
        assert "**" not in menu.text
        menu.press("x").sees("type to filter").press(" ", *"greeter", " ").sees("2 ticked").press(ENTER)
        menu.sees("Download zebra, greeter into").press(CTRL_U, *"kit", ENTER).sees("from kit.greeter")
        menu.choose("Download tools").sees("type to filter").press(*"stripes").sees("installed")
        assert menu.press(ESCAPE).sees(FIRST_SCREEN).choose("Quit").exit_code() == 0
    assert sorted(os.listdir(project / "kit")) == ["__init__.py", "greeter", "zebra"]


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_ctrl_c_leaves_the_terminal_and_the_project_clean(project, depth):
    with terminal(project) as menu:
        menu.sees(FIRST_SCREEN)
        for screen in ["type to filter", "into"][:depth]:
            menu.press(ENTER).sees(screen)
        assert menu.press(CTRL_C).exit_code() == 130
        assert menu.echoes
        assert not menu.screen.cursor.hidden
    assert not os.listdir(project)


def test_escape_goes_back_from_any_question(project):
    with terminal(project) as menu:
        menu.sees(FIRST_SCREEN).press(ESCAPE, ENTER).sees("type to filter").press(ENTER).sees("into").press(ESCAPE)
        menu.sees(FIRST_SCREEN).choose("Sources").sees("Add a source").press(ESCAPE)
        assert menu.sees(FIRST_SCREEN).choose("Quit").exit_code() == 0
    assert not os.listdir(project)


def test_ctrl_c_during_the_install_takes_the_download_back(project, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent_index:
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{silent_index.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "*")
        with terminal(project, "download", "datetime") as shown:
            assert shown.sees("Running uv").press(CTRL_C).exit_code() == 130
            assert not shown.screen.cursor.hidden
    assert tree(project) == {}
    assert os.listdir(project) == [".atomic"]


def test_update_shows_the_diff_first_and_the_rest_is_in_the_menu_too(project, forge):
    atomic(project, "download", "greeter")
    write(project, {MAIN: GREETER.replace("Hello", "Howdy")})
    publish(forge, version="1.1.0", files={"tool/main.py": GREETER.replace("Goodbye", "Farewell")})
    with terminal(project, rows=200) as menu:
        menu.choose("Show status").sees("edited, outdated")
        menu.choose("Show my edits").sees('+        return "Howdy')
        menu.choose("Update tools").sees("Apply this update?")
        assert '+        return "Farewell' in menu.text
        assert "Farewell" not in (project / MAIN).read_text()
        menu.press("y").sees("Updated greeter")
        menu.choose("Restore a tool").sees("type to filter").press(ENTER).sees("Restore greeter?").press("y")
        menu.sees("Restored greeter").choose("Undo the last change").sees("Undo it?").press("y")
        menu.choose("Remove a tool").sees("type to filter")
        assert "Howdy" in (project / MAIN).read_text()
        menu.press(ENTER).sees("Remove greeter?").press("y")
        menu.sees("Removed greeter")
        menu.choose("Sources").choose("Remove team").sees("Removed source `team`")
        menu.choose("Restore a tool").sees("has no downloaded tools")
    assert not (project / "greeter").exists()


def test_in_a_terminal_diff_is_coloured_and_remove_asks(project, forge):
    atomic(project, "download", "greeter")
    write(project, {MAIN: "mine = '\x1b[2J'\n"})
    with terminal(project, "diff") as shown:
        assert shown.exit_code() == 0
        assert b"\x1b[32m+mine" in shown.received
        assert b"\x1b[2J" not in shown.received
    with terminal(project, "remove", "greeter") as asked:
        assert asked.sees("Discard your edits").press("n", ENTER).exit_code() == 1
    with terminal(project, "download", "greeter", "--force") as unasked:
        assert unasked.exit_code() == 0
