"""Showing the results of `new`, `check`, `test` and `doctor`. One that found a fault ends in an error."""

from typing import TYPE_CHECKING

import typer

from assembler.cli.output import Part, count, say, say_json, say_lines, show_notice
from assembler.model.errors import AtomicError
from assembler.model.plan import Notice, Plan

if TYPE_CHECKING:
    from assembler.operations.check import Report
    from assembler.operations.context import Context
    from assembler.operations.doctor import Diagnosis
    from assembler.operations.new import Destination

_RESULT_STYLES = {"passed": "green", "failed": "red", "no tests": "yellow"}


def show_next_steps(destination: "Destination", plan: Plan) -> None:
    from assembler.operations.new import next_steps

    file, commands = next_steps(destination, plan)
    say_lines([[], ["Edit ", (file, "cyan"), ", then:"]])
    say_lines([["  ", (command, "cyan")] for command in commands])


def show_reports(reports: list["Report"]) -> None:
    lines: list[list[Part]] = []
    for report in reports:
        for found in report.findings:
            place = f"{report.path}/{found.file}".removeprefix("./").rstrip("/") + (
                f":{found.line}" if found.line else ""
            )
            lines.append([(place or ".", "bold"), ": ", found.cause, (f" [{found.rule}]", "dim")])
            lines.append(["  ", ("hint: ", "cyan"), found.hint])
    failing = [report for report in reports if report.findings]
    lines += [[(report.name, "bold"), " ", ("passed", "green")] for report in reports if not report.findings]
    say_lines(lines)
    if failing:
        total, names = sum(len(report.findings) for report in failing), ", ".join(report.name for report in failing)
        raise AtomicError(f"{count(total, 'finding')} in {names}", hint="Put right what is listed above.")


def run_tests(context: "Context", targets: list[str], arguments: list[str], *, as_json: bool = False) -> None:
    from assembler.adapters.working_copy import shown_path
    from assembler.operations import testing
    from assembler.operations.authored import Pythons, find_packages

    pythons, outcomes = Pythons(context), []
    for folder in find_packages(context, targets):
        say(("Testing ", "dim"), (folder.name, "bold"), err=as_json)
        try:
            outcomes.append(testing.run_tests(context, pythons, folder, arguments, to_stderr=as_json))
        except AtomicError as error:
            show_notice(Notice(error.message, error.hint), "not run", "red")
            outcomes.append(testing.Outcome(folder.name, shown_path(folder), "failed"))
    failing = [outcome.name for outcome in outcomes if outcome.result == "failed"]
    none_ran = all(outcome.result == "no tests" for outcome in outcomes)
    if as_json:
        say_json([outcome._asdict() for outcome in outcomes])
        raise typer.Exit(int(bool(failing) or none_ran))
    say()
    say_lines([[(name, "bold"), " ", (result, _RESULT_STYLES[result])] for name, _, result in outcomes])
    if failing:
        raise AtomicError(f"the tests of {', '.join(failing)} failed", hint="The causes are shown above.")
    if none_ran:
        raise AtomicError("no test ran", hint="A tool's tests are the `test_*.py` files in its tests/ folder.")


def show_diagnosis(diagnosis: "Diagnosis") -> None:
    environment, tools, sources, problems = diagnosis
    python = f"Python {environment.version or '(gone)'} in {environment.folder}" if environment else "No environment"
    say((f"{python}, {count(len(tools), 'tool')}, {count(len(sources), 'source')}", "dim"))
    for problem in problems:
        say_lines([[(f"{problem.kind}: ", "red"), problem.cause], ["  ", ("fix: ", "cyan"), problem.fix]])
    if problems:
        raise AtomicError(f"found {count(len(problems), 'problem')}", hint="Each has its fix above.")
    say(("No problems found.", "green"))
