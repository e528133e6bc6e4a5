"""Reads and checks the file that declares the queries."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from ._base import BaseIOSchema, ToolError
from .parameters import Parameter
from .template import Template

_ToolName = Annotated[str, Field(pattern=r"^[a-zA-Z][a-zA-Z0-9_-]{0,63}$")]
_ParameterName = Annotated[str, Field(pattern=r"^[a-zA-Z][a-zA-Z0-9_]*$")]
_PREFIX = re.compile(r"^\s*PREFIX\s+([\w.-]*):\s*<([^>]*)>", re.IGNORECASE | re.MULTILINE)


class _Declaration(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    description: str = Field(min_length=1)
    query: str
    parameters: dict[_ParameterName, Parameter] = {}


class _Contents(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    files: list[Path] = []
    endpoint: str | None = None
    prefixes: dict[str, str] = {}
    queries: dict[_ToolName, _Declaration] = Field(min_length=1)


class _Arguments(BaseIOSchema):
    """A query's arguments. A misspelt one is refused, since to ignore it would give the answer to another question."""

    model_config = ConfigDict(extra="forbid", protected_namespaces=())


class Query:
    """A declared query that is known to parse, and to read only."""

    def __init__(self, name: str, declared: _Declaration, prefixes: dict[str, str]) -> None:
        self.name = name
        self.description = declared.description.strip()
        self.parameters = declared.parameters
        own = dict(_PREFIX.findall(declared.query))
        self._prefixes = prefixes | own
        # On the query's first line, so that an error's line number is the author's.
        prologue = "".join(f"PREFIX {prefix}: <{iri}> " for prefix, iri in prefixes.items() if prefix not in own)
        self.template = Template(prologue + declared.query, self.parameters)
        self._check_syntax()
        if taken := [parameter for parameter in self.parameters if hasattr(_Arguments, parameter)]:
            raise ValueError(f"pydantic keeps the name {taken[0]!r} for itself. Rename the parameter")
        fields: dict[str, Any] = {key: parameter.field() for key, parameter in self.parameters.items()}
        self.input_schema: type[BaseIOSchema] = create_model(
            name, __base__=_Arguments, __doc__=self.description, **fields
        )

    def bind(self, arguments: Mapping[str, Any]) -> str:
        try:
            values = self.input_schema.model_validate(arguments)
        except ValidationError as error:
            raise ToolError("invalid_input", f"{_first_problem(error)}. Call it as {self.signature()}.") from None
        terms = {}
        for name, parameter in self.parameters.items():
            given = getattr(values, name)
            if (value := parameter.default if given is None else given) is not None:
                try:
                    terms[name] = parameter.terms(value, self._prefixes)
                except ValueError as error:
                    raise ToolError(
                        "invalid_input", f"{name}: {error}. Give an IRI such as https://example.org/a."
                    ) from None
        return self.template.bind(terms)

    def signature(self) -> str:
        shown = (
            f"{name}{'' if one.required else '?'}: {'|'.join(one.choices or [one.type])}{'...' if one.many else ''}"
            for name, one in self.parameters.items()
        )
        return f"{self.name}({', '.join(shown)})"

    def _check_syntax(self) -> None:
        """The parser takes SELECT, ASK, CONSTRUCT and DESCRIBE, and no update."""
        import pyoxigraph

        samples = {name: parameter.sample_terms() for name, parameter in self.parameters.items()}
        given = {name for name, one in self.parameters.items() if one.required or one.default is not None}
        for terms in (samples, {name: samples[name] for name in given}):
            try:
                with suppress(RuntimeError):  # It parsed, and uses a function that only the endpoint knows.
                    pyoxigraph.Store().query(self.template.bind_offline(terms))
            except SyntaxError as error:
                raise ValueError(
                    f"it is not a SELECT, ASK, CONSTRUCT or DESCRIBE query ({' '.join(str(error).split())[:160]}). "
                    "Declare every prefix, and use a parameter only where a value could stand"
                ) from None


class QueryFile:
    """Raises the `not_configured` error, naming the place, for any mistake in the file."""

    def __init__(self, path: Path) -> None:
        try:
            contents = _Contents.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        except OSError as error:
            raise ToolError(
                "not_configured", f"{path} cannot be read: {error.strerror}. Check `queries_file`."
            ) from None
        except ValidationError as error:
            raise ToolError("not_configured", f"In {path}, {_first_problem(error)}. Correct the file.") from None
        except ValueError as error:
            raise ToolError("not_configured", f"{path} is not TOML in UTF-8: {error}. Correct the file.") from None
        self.files = [path.parent / file.expanduser() for file in contents.files]
        self.endpoint = contents.endpoint
        self.queries: dict[str, Query] = {}
        for name, declared in contents.queries.items():
            try:
                self.queries[name] = Query(name, declared, contents.prefixes)
            except ValueError as error:
                raise ToolError("not_configured", f"The query {name} in {path} is refused: {error}.") from None


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    return f"{'.'.join(map(str, problem['loc']))[:200]}: {problem['msg']}"
