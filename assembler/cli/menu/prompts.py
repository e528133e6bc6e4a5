"""The menu's small questions. Ctrl-C in any of them leaves the menu."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import questionary
from prompt_toolkit.key_binding import KeyBindings, merge_key_bindings

from assembler.cli import listings
from assembler.cli.menu import reader
from assembler.cli.menu.picker import ESCAPE_SECONDS, Picker
from assembler.cli.output import one_line
from assembler.cli.plans import carry_out, show_plan
from assembler.model.plan import Plan
from assembler.operations.context import Context
from assembler.operations.discover import Row

Answer = TypeVar("Answer")


class Back(Exception):
    """The user pressed Esc."""


def ask(question: questionary.Question) -> Any:
    application, keys = question.application, KeyBindings()
    keys.add("escape", eager=True)(lambda event: event.app.exit(exception=Back))
    application.key_bindings = merge_key_bindings([application.key_bindings or KeyBindings(), keys])
    application.ttimeoutlen = ESCAPE_SECONDS
    return question.unsafe_ask()


def select(question: str, choices: Mapping[str, Answer]) -> Answer:
    labels = {one_line(label): label for label in choices}
    return choices[labels[ask(questionary.select(question, list(labels), instruction=" ", erase_when_done=True))]]


def confirm(question: str, *, default: bool = True) -> bool:
    return bool(ask(questionary.confirm(one_line(question), default=default)))


def text(question: str, default: str = "") -> str:
    return str(ask(questionary.text(one_line(question), default=default))).strip()


def pick_tools(context: Context, rows: list[Row], verb: str) -> list[Row]:
    """The tools that the user chose, or none if they went back."""
    picker = Picker(rows, verb)
    while (outcome := picker.ask()) == "read" and picker.current:
        from assembler.operations.details import details

        tool = picker.current.listing
        reader.read(listings.details_text(details(context, f"{tool.source}/{tool.name}")))
    return picker.chosen if outcome == "take" else []


def apply(context: Context, make_plan: Callable[[], Plan]) -> None:
    show_plan(context, carry_out(context, make_plan, yes=False))
