"""Showing lists of tools, and one tool's details."""

import sys
from typing import TYPE_CHECKING, Any

import typer

from assembler.cli.output import Part, is_terminal, printable, say, say_json, say_table, styled_text

if TYPE_CHECKING:
    from assembler.operations.details import Details
    from assembler.operations.discover import Row


def show_rows(rows: "list[Row]", *, as_json: bool = False, when_empty: str, with_paths: bool = False) -> None:
    if as_json:
        say_json([row.listing._asdict() | {"installed": row.path is not None, "path": row.path} for row in rows])
    elif not rows:
        say(when_empty, err=True)
    else:
        qualify = len({row.listing.source for row in rows}) > 1
        table = [
            (
                f"{tool.source}/{tool.name}" if qualify else tool.name,
                tool.version,
                (path or "") if with_paths else "installed" if path else "",
                tool.description,
            )
            for tool, path in rows
        ]
        say_table(("NAME", "VERSION", "PATH" if with_paths else "", "DESCRIPTION"), table, ("bold", "dim", "green"))


def details_json(details: "Details", *, with_source: bool) -> dict[str, Any]:
    manifest = details.manifest
    return {key: value for key, value in manifest._asdict().items() if key != "shared"} | {
        "source": details.source,
        "versions": details.versions,
        "env": [key._asdict() | {"set": key.name not in details.unset_keys} for key in manifest.env],
        "examples": [example._asdict() for example in manifest.examples],
        "installed": details.installed and details.installed._asdict(),
        "files": [
            {"path": path, "size": len(file.data)}
            | ({"text": file.data.decode(errors="replace")} if with_source else {})
            for path, file in details.files.items()
        ],
        "readme": details.readme,
    }


def show_details(details: "Details") -> None:
    typer.echo(details_text(details), color=True)
    say(("hint: ", "cyan"), f"`atomic info {details.manifest.name} --file PATH` shows a file's source.", err=True)


def details_text(details: "Details") -> str:
    manifest, installed = details.manifest, details.installed
    keys = [
        f"{key.name} ({'not set' if key.name in details.unset_keys else 'set'}{'' if key.required else ', optional'})"
        for key in manifest.env
    ]
    facts = {
        "Versions": ", ".join(details.versions) if len(details.versions) > 1 else "",
        "Installed": f"{installed.version} in {installed.path}" if installed else "no",
        "Aliases": ", ".join(manifest.aliases),
        "Category": manifest.category,
        "Tags": ", ".join(manifest.tags),
        "Python": manifest.requires_python,
        "Dependencies": "  ".join(manifest.dependencies) or "none",
        "Other tools": "  ".join(manifest.requires),
        "Keys": ", ".join(keys) or "none",
    }
    lines: list[list[Part]] = [
        [],
        [(f"{details.source}/{manifest.name} {manifest.version}", "bold")],
        [manifest.description],
        [],
    ]
    lines += [[(f"{label:<14}", "dim"), value] for label, value in facts.items() if value]
    width = max(map(len, details.files))
    for place, (path, file) in enumerate(details.files.items()):
        lines.append(
            [(f"{'' if place else 'Files':<14}", "dim"), f"{path:<{width}}", (f"{len(file.data):>9,} B", "dim")]
        )
    return _rendered(details.readme or f"# {manifest.display_name}") + styled_text([[], *lines], sys.stdout)


def _rendered(text: str) -> str:
    if not is_terminal(sys.stdout):
        return printable(text).rstrip()
    from rich.console import Console
    from rich.markdown import Markdown

    markdown = Markdown(printable(text), hyperlinks=False)
    # The parser decodes entities, and `&#x202e;` is as unwelcome as the character itself.
    for token in (child for block in markdown.parsed for child in block.children or ()):
        token.content = printable(token.content)
    console = Console(width=min(typer.get_terminal_size().columns, 110))
    with console.capture() as captured:
        console.print(markdown)
    return captured.get().rstrip("\n")


def show_source(path: str, data: bytes) -> None:
    if not is_terminal(sys.stdout):
        typer.echo(data, nl=False)
        return
    from rich.console import Console
    from rich.syntax import Syntax

    text = printable(data.decode(errors="replace").replace("\r\n", "\n"))
    Console().print(Syntax(text, Syntax.guess_lexer(path, text), theme="ansi_dark", word_wrap=True))
