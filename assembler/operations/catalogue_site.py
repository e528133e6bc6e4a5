"""The pages of a built forge. Whatever comes from a package is escaped, and the pages' policy allows no other code."""

import json
from collections import Counter
from functools import cache
from html import escape
from importlib.resources import files

from markdown_it import MarkdownIt

from assembler.model.index import Listing
from assembler.model.manifest import Package, readme_of

_POLICY = "default-src 'none'; style-src 'self'; script-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
_ASSETS = ("catalogue.css", "catalogue.js")


def site_files(title: str, tools: list[Listing]) -> dict[str, bytes]:
    categories = sorted(Counter(tool.category for tool in tools if tool.category).items())
    buttons = "".join(
        f'<button type="button" data-category="{escape(name)}" aria-pressed="false">'
        f"{escape(name)} <span>{number}</span></button>"
        for name, number in categories
    )
    body = f"""<header>
<h1>{escape(title)}</h1>
<p>Add this forge once, then download any of its tools into your project.</p>
{_command('atomic sources add team <span id="address">URL</span>')}
</header>
<main>
<input id="filter" type="search" placeholder="Filter by name, tag or description" aria-label="Filter" autofocus>
<nav aria-label="Categories">{buttons}</nav>
<p id="count" role="status"></p>
<ul id="tools">
{"".join(map(_card, tools))}</ul>
</main>"""
    assets = {name: files("assembler").joinpath("site", name).read_bytes() for name in _ASSETS}
    return assets | {"index.html": _page(title, body, "")}


def tool_page(title: str, package: Package, versions: list[str]) -> bytes:
    tool = package.manifest
    examples = "".join(
        f"<p>{escape(example.description)}</p>"
        f"<pre>{escape(json.dumps(example.input, indent=2, ensure_ascii=False, default=str))}</pre>"
        for example in tool.examples
    )
    keys = [f"{key.name}{'' if key.required else ' (optional)'}: {key.description}" for key in tool.env]
    sections = {
        "Examples": examples,
        "Usage notes": _bullets(tool.usage_notes),
        "Limitations": _bullets(tool.limitations),
        "Keys": _bullets(keys),
        "Dependencies": _bullets([*tool.dependencies, *tool.requires]),
        "Versions": _bullets(versions[::-1]),
    }
    aside = "".join(f"<h2>{heading}</h2>{content}" for heading, content in sections.items() if content)
    body = f"""<header>
<a href="../index.html">&larr; {escape(title)}</a>
<h1>{escape(tool.display_name)} <small>{escape(tool.version)}</small></h1>
<p>{escape(tool.description)}</p>
{_command(f"atomic download {tool.name}")}
</header>
<main class="tool">
<article>{_markdown().render(readme_of(package.files))}</article>
<aside>{aside}</aside>
</main>"""
    return _page(f"{tool.name} - {title}", body, "../")


@cache
def _markdown() -> MarkdownIt:
    # An image would make a reader's browser call an address that the package chose.
    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")


def _card(tool: Listing) -> str:
    words = " ".join((*tool.aliases, *tool.tags))
    return (
        f'<li data-category="{escape(tool.category)}" data-words="{escape(words)}">'
        f'<a href="tools/{tool.name}.html">{tool.name}</a> <small>{escape(tool.version)}</small> '
        f"<p>{escape(tool.description)}</p><code>atomic download {tool.name}</code></li>\n"
    )


def _command(markup: str) -> str:
    return f'<pre class="command"><code>{markup}</code></pre>'


def _bullets(items: list[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>" if items else ""


def _page(title: str, body: str, up: str) -> bytes:
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>{escape(title)}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="{up}catalogue.css">
<script defer src="{up}catalogue.js"></script>
</head>
<body>
{body}
</body>
</html>
""".encode(errors="replace")
