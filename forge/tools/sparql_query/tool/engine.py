"""Turns results into rows and, run as a program, answers queries on RDF files.

pyoxigraph cannot interrupt a query, so local files are queried in a process that ends itself at the deadline. This
file is run by its path, and so imports nothing from its package.
"""

import faulthandler
import gzip
import json
import math
import sys
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from pyoxigraph import Literal, NamedNode, Quad, QueryBoolean, QuerySolutions, RdfFormat, Store, Triple

_XSD = "http://www.w3.org/2001/XMLSchema#"
_INTEGERS = ("integer", "int", "long", "short", "byte")
_TRIPLE = ["subject", "predicate", "object"]


def tabulate(
    results: QuerySolutions | QueryBoolean | Iterable[Triple | Quad], max_rows: int, max_chars: int
) -> dict[str, Any]:
    """The fields of the tool's output. Only whole rows are given."""
    if isinstance(results, QueryBoolean):
        return {"answer": bool(results)}
    found: Iterable[Iterable[object]]
    if isinstance(results, QuerySolutions):
        columns, found = [variable.value for variable in results.variables], results
    else:
        columns, found = _TRIPLE, ((triple.subject, triple.predicate, triple.object) for triple in results)
    rows: list[dict[str, object]] = []
    for terms in found:
        row = dict(zip(columns, map(_plain, terms), strict=True))
        max_chars -= sum(len(str(value)) for value in row.values())
        if len(rows) == max_rows or max_chars < 0:
            return {"columns": columns, "rows": rows, "truncated": True}
        rows.append(row)
    return {"columns": columns, "rows": rows}


def _plain(term: object) -> object:
    """A number or a boolean where JSON holds it exactly, and otherwise text."""
    if isinstance(term, NamedNode):
        return term.value
    if not isinstance(term, Literal):
        return None if term is None else str(term)
    text, datatype = term.value, term.datatype.value
    kind = datatype.removeprefix(_XSD).lower() if datatype.startswith(_XSD) else ""
    with suppress(ValueError):
        if kind == "boolean" and text in ("true", "false", "1", "0"):
            return text in ("true", "1")
        if kind.endswith(_INTEGERS):
            return int(text)
        if kind in ("double", "float", "decimal") and math.isfinite(number := float(text)):
            return number if kind != "decimal" or Decimal(repr(number)) == Decimal(text) else text
    return text


def _load(files: list[str]) -> Store:
    store = Store()
    for path in map(Path, files):
        name = path.name.lower()
        extension = name.removesuffix(".gz").rpartition(".")[2]
        syntax = RdfFormat.RDF_XML if extension == "owl" else RdfFormat.from_extension(extension)
        if syntax is None:
            raise ValueError(f"{path} has no known RDF extension. Use .ttl, .nt, .nq, .trig, .n3, .rdf or .jsonld.")
        try:
            with gzip.open(path) if name.endswith(".gz") else path.open("rb") as file:
                file.seek(3 if file.read(3) == b"\xef\xbb\xbf" else 0)
                store.load(file, syntax, base_iri=path.as_uri())  # type: ignore[arg-type]
        except (OSError, EOFError, SyntaxError) as error:
            raise ValueError(f"{path} cannot be read as {syntax.name}: {error}. Correct the file.") from None
    return store


def _serve(files: list[str]) -> None:
    store = None
    for line in sys.stdin:
        request = json.loads(line)
        # This watchdog needs no interpreter lock, and works even if the tool's own process has gone.
        faulthandler.dump_traceback_later(request["seconds"], exit=True)
        try:
            store = _load(files) if store is None else store
            results = store.query(request["query"], use_default_graph_as_union=request["union"])
            answer = tabulate(results, request["max_rows"], request["max_chars"])
        except ValueError as error:
            answer = {"error_code": "not_configured", "error": str(error)}
        except (OSError, RuntimeError, SyntaxError) as error:
            answer = {
                "error_code": "query_failed",
                "error": f"The query failed: {str(error)[:300]}. Check its arguments.",
            }
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    _serve(json.loads(sys.stdin.readline()))
