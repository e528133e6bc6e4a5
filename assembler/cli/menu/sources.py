"""The menu's entry for sources."""

from assembler.cli.commands.forges import show_sources
from assembler.cli.menu import prompts
from assembler.operations.context import Context
from assembler.operations.sources import plan_add_source, plan_remove_source


def sources(context: Context) -> None:
    show_sources(context)
    removable = {
        f"Remove {name}": source for name, source in context.catalog.settings.items() if source.scope != "bundled"
    }
    choice = prompts.select("Sources", {"Add a source": "add", **{label: label for label in removable}, "Back": "back"})
    if choice in removable:
        source = removable[choice]
        prompts.apply(context, lambda: plan_remove_source(context, source.name, is_global=source.scope == "global"))
    elif choice == "add" and (location := prompts.text("Folder, URL or git address")):
        name = prompts.text("Its name", "team")
        is_global = prompts.select("Use it in", {"This project": False, "All my projects": True})
        prompts.apply(context, lambda: plan_add_source(context, name, location, is_global=is_global))
