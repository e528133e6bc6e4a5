"""The menu's entries for making a tool and finding its faults."""

from assembler.adapters.bundled import OFFICIAL
from assembler.cli import authoring
from assembler.cli.menu import prompts
from assembler.cli.output import show_error
from assembler.cli.plans import carry_out, show_plan
from assembler.model.errors import AtomicError
from assembler.model.plan import Mode
from assembler.operations.context import Context


def new(context: Context) -> None:
    from assembler.adapters.templates import BUNDLED
    from assembler.operations.new import Wish, find_destination, plan_new

    destination = find_destination(context)
    while name := prompts.text("The tool's name (empty to go back)"):
        try:
            plan_new(destination, Wish(name), Mode.SKIP)
            break
        except AtomicError as error:
            show_error(error)
    else:
        return
    description = prompts.text("What does it do?")
    known = sorted({listing.category for listing in context.catalog.listings(OFFICIAL) if listing.category})
    category = prompts.select("Category", {**{name: name for name in known}, "Another...": ""})
    category = category or prompts.text("Category")
    templates = {f"{name}: {summary}": name for name, summary in BUNDLED.items()}
    template = prompts.select("Template", {**templates, "A folder of your own...": ""})
    wish = Wish(name, template or prompts.text("The template's folder"), None, description, category)
    plan = carry_out(destination.context, lambda: plan_new(destination, wish), yes=False)
    show_plan(destination.context, plan)
    authoring.show_next_steps(destination, plan)


def check(context: Context) -> None:
    from assembler.operations import check as operation
    from assembler.operations.authored import find_packages

    folders = find_packages(context, [])
    if (stale := operation.plan_fix(context, folders).changes) and prompts.confirm(
        f"Rewrite {', '.join(stale)} first?"
    ):
        prompts.apply(context, lambda: operation.plan_fix(context, folders))
    authoring.show_reports(operation.check(context, folders))


def test(context: Context) -> None:
    from assembler.operations.authored import find_packages

    choices = {folder.name: [str(folder)] for folder in find_packages(context, [])}
    targets = prompts.select("Test which tool?", {"All of them": [], **choices}) if len(choices) > 1 else []
    authoring.run_tests(context, targets, [])


def doctor(context: Context) -> None:
    from assembler.operations.doctor import diagnose

    authoring.show_diagnosis(diagnose(context))
