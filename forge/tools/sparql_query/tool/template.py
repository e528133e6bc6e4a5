"""A declared query, split at its parameters, so that an argument can only ever take the place of one whole term."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise

_TOKEN = re.compile(
    r"""
      (?P<comment> \#[^\r\n]* )
    | (?P<string> \"\"\"(?:\\.|[^\\])*?\"\"\" | '''(?:\\.|[^\\])*?''' | "(?:\\.|[^"\\\r\n])*" | '(?:\\.|[^'\\\r\n])*' )
    | (?P<iri> <(?![$?(\d])[^<>"{}|^`\x00-\x20]*> )
    | (?P<bound> (?i:BOUND)\s*\(\s*[$?](?P<tested>\w+)\s*\) )
    | (?P<variable> [$?]\w+ )
    | (?P<name> (?:[^\W\d][\w.-]*)?:(?:[\w:%-]|\\.|\.+(?=[\w:%-]))* )
    | (?P<word> @?[^\W\d]+ )
    | (?P<sign> \S )
    """,
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class _Slot:
    parameter: str
    written: str
    separator: str = " "
    tests_presence: bool = False


class Template:
    """Raises `ValueError` for a query whose parameters or `SERVICE` clauses are unsafe or mistaken."""

    def __init__(self, text: str, parameters: Collection[str]) -> None:
        tokens = [token for token in _TOKEN.finditer(text) if token.lastgroup != "comment"]
        _check_services(tokens)
        self.names_its_graphs = any(token[0].upper() == "FROM" for token in tokens)
        self.gives_graph = any(token[0].upper() in ("CONSTRUCT", "DESCRIBE") for token in tokens)
        self._pieces: list[str | _Slot] = []
        brackets: list[str] = []
        end = 0
        for token in tokens:
            self._pieces += [text[end : token.start()], _piece(token, parameters, brackets)]
            end = token.end()
        if unused := set(parameters) - {piece.parameter for piece in self._pieces if isinstance(piece, _Slot)}:
            raise ValueError(f"it never uses ${min(unused)}. Write it as a term, outside quotes and angle brackets")

    def bind(self, terms: Mapping[str, list[str]]) -> str:
        """The query with serialised RDF terms for its parameters. One that has none stays an unbound variable."""
        return "".join(piece if isinstance(piece, str) else _filled(piece, terms) for piece in self._pieces)

    def bind_offline(self, terms: Mapping[str, list[str]]) -> str:
        """The same with `GRAPH` for `SERVICE`: it parses alike, and calls nobody when it is tried out."""
        offline = {"SERVICE": "GRAPH", "SILENT": ""}
        return _TOKEN.sub(lambda token: offline.get(token[0].upper(), token[0]), self.bind(terms))


def _piece(token: re.Match[str], parameters: Collection[str], brackets: list[str]) -> str | _Slot:
    written = token[0]
    if written in ("(", "{"):
        brackets.append(written)
    elif written in (")", "}"):
        del brackets[-1:]
    elif written == "\\":
        raise ValueError("it has a backslash outside a string. Write the character itself")
    elif token["tested"] in parameters:
        return _Slot(token["tested"], written, tests_presence=True)
    elif token.lastgroup == "variable":
        if written[1:] in parameters:
            # Several terms are a row of `IN (...)` or of `VALUES ?x {...}`.
            return _Slot(written[1:], written, ", " if brackets[-1:] == ["("] else " ")
        if written[0] == "$":
            raise ValueError(f"{written} is not among its parameters. Declare it, or write ?{written[1:]}")
    return written


def _filled(slot: _Slot, terms: Mapping[str, list[str]]) -> str:
    if slot.parameter not in terms:
        return slot.written
    return " (true) " if slot.tests_presence else f" {slot.separator.join(terms[slot.parameter])} "


def _check_services(tokens: list[re.Match[str]]) -> None:
    tokens = [token for token in tokens if token[0].upper() != "SILENT"]
    for token, target in pairwise(tokens):
        calls_out = token.lastgroup == "word" and "SERVICE" in token[0].upper()
        if calls_out and (token[0].upper() != "SERVICE" or target.lastgroup not in ("iri", "name")):
            raise ValueError("an argument or the data could choose whom its SERVICE calls. Write the address itself")
