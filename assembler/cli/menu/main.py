"""The menu's first screen."""

from importlib import import_module

from assembler import __version__
from assembler.cli.main import as_atomic_error
from assembler.cli.menu import prompts
from assembler.cli.options import open_context
from assembler.cli.output import say, show_error
from assembler.model.errors import AtomicError

ENTRIES = {
    "Download tools": "tools:download",
    "Show status": "tools:status",
    "Show my edits": "tools:diff",
    "Update tools": "tools:update",
    "Restore a tool": "tools:restore",
    "Remove a tool": "tools:remove",
    "Undo the last change": "tools:undo",
    "Try a tool": "try_tool:try_tool",
    "Make a new tool": "author:new",
    "Check tools": "author:check",
    "Test tools": "author:test",
    "Find problems (doctor)": "author:doctor",
    "Sources": "sources:sources",
    "Quit": "",
}
"""Each label with its `module:function` in this package. The function takes a `Context`."""


def run_menu() -> None:
    say((f"Atomic Forge {__version__}", "bold"), (f"  {open_context(None).project.root}", "dim"))
    while True:
        try:
            module, _, function = prompts.select("What would you like to do?", ENTRIES).partition(":")
            if not module:
                return
            getattr(import_module(f"assembler.cli.menu.{module}"), function)(open_context(None))
        except prompts.Back:
            continue
        except (AtomicError, OSError) as error:
            show_error(as_atomic_error(error))
        say()
