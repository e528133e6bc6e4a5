"""JSON, JSON Lines, TOML, YAML and plain text."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from ._base import ToolError
from .schemas import FileParserToolInputSchema, Format
from .source import Rows, Source
from .values import exact_float, too_deep

# tomllib's time and memory grow with the square of a key's length.
_ENDLESS_TOML_KEY = re.compile(r"(?:^|[{,])(?:[^.=,{\n]*+\.){500}", re.MULTILINE)


def read_document(source: Source, params: FileParserToolInputSchema, kind: Format, most_bytes: int) -> Rows:
    most_bytes = most_bytes if kind == "json" else most_bytes // 5
    if source.size > most_bytes:
        raise ToolError("too_large", f"{kind} is read whole, up to {most_bytes:,} bytes. Use JSON Lines or CSV.")
    text = source.text().read()
    if kind == "json" and not text.strip():
        raise ToolError("invalid_input", "The file is empty, and JSON needs a value. Export it again.")
    with _syntax_errors(f"This is not valid {kind.upper()}", text):
        part = _select(_parse(text, kind, source), params.select or "")
    if params.by_key and isinstance(part, dict):
        return Rows(iter(part.items()), lambda pair: {"key": pair[0], "value": pair[1]}, total=len(part))
    items = part if isinstance(part, list) else [part]
    return Rows(iter(items), _as_row, total=len(items))


def read_json_lines(source: Source) -> Rows:
    def to_row(record: tuple[int, str]) -> dict[str, Any]:
        with _syntax_errors(f"Line {record[0]} is not one JSON value", record[1]):
            return _as_row(_JSON.decode(record[1].rstrip()))

    return Rows((record for record in enumerate(source.lines(), 1) if not record[1].isspace()), to_row)


def read_text(source: Source) -> Rows:
    if "\0" in source.text().read(8192):
        raise ToolError("invalid_input", "This is a binary file. Give a text file or an xlsx workbook.")
    return Rows(enumerate(source.lines(), 1), lambda line: {"line": line[0], "text": line[1].removesuffix("\n")})


def name_keys(mapping: dict[str, Any]) -> str:
    return ", ".join(key[:60] for key in islice(mapping, 30)) + (", ..." if len(mapping) > 30 else "")


def _parse(text: str, kind: Format, source: Source) -> Any:
    if kind == "json":
        return _JSON.decode(text)
    if kind == "toml":
        import tomllib

        if _ENDLESS_TOML_KEY.search(text):
            raise too_deep()
        return tomllib.loads(text, parse_float=exact_float)
    from .yaml_core import load_documents

    documents = load_documents(text, source.check_deadline)
    return documents[0] if len(documents) == 1 else documents


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError(f"an object has the key {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} twice")
    return mapping


_JSON = json.JSONDecoder(object_pairs_hook=_unique_keys, parse_float=exact_float)


def _select(value: Any, pointer: str) -> Any:
    """Follow a JSON Pointer, whose first slash may be left out."""
    for step in pointer.removeprefix("/").split("/") if pointer not in ("", "/") else ():
        key = step.replace("~1", "/").replace("~0", "~")
        if isinstance(value, dict) and key in value:
            value = value[key]
        elif isinstance(value, list) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            hint = f"The keys there are: {name_keys(value)}." if isinstance(value, dict) else "Lists count from 0."
            raise ToolError("not_found", f"There is no {key!r} on the way to {pointer!r}. {hint}")
    return value


def _as_row(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {"value": value}


@contextmanager
def _syntax_errors(what: str, text: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        hint = "Fix it, or give the right format."
        if isinstance(error, json.JSONDecodeError):
            near = error.doc[max(0, error.pos - 20) : error.pos + 20]
            hint = (
                f"That is near {near!r}. JSON has no comments or trailing commas. The format json is one value in all, "
            )
            hint += "and jsonl one a line."
        elif "\xa0" in text:
            hint = "The text has no-break spaces, which do not count as spaces. Replace them."
        raise ToolError("invalid_input", f"{what}: {' '.join(str(error).split())[:500]}. {hint}") from None
