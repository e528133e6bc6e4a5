"""A query's parameters: how they are declared, what a model is shown, and the RDF terms that arguments become."""

import datetime
import re
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter, model_validator

_XSD = "http://www.w3.org/2001/XMLSchema#"
_LONGEST_LIST = 1000
_LONGEST_TEXT = 100_000


def _checked_text(text: str) -> str:
    if len(text) > _LONGEST_TEXT:
        raise ValueError(f"it is over {_LONGEST_TEXT:,} characters long")
    text.encode()  # Half a surrogate pair is a ValueError here, not a crash further on.
    return text


def _checked_integer(number: int) -> int:
    if number.bit_length() > 63:
        raise ValueError("it does not fit in 64 bits")
    return number


_Text = Annotated[str, AfterValidator(_checked_text)]
_TYPES: dict[str, Any] = {
    "string": _Text,
    "iri": _Text,
    "integer": Annotated[int, AfterValidator(_checked_integer)],
    "number": FiniteFloat,
    "boolean": bool,
    "date": datetime.date,
    "datetime": datetime.datetime,
}


class Parameter(BaseModel):
    """One entry of a query's `parameters` table."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    description: str = Field(min_length=1)
    type: Literal["string", "iri", "integer", "number", "boolean", "date", "datetime"] = "string"
    default: Any = None
    required: bool = True
    many: bool = False
    choices: list[str] | None = Field(default=None, min_length=1)
    language: str | None = Field(default=None, pattern=r"^[a-zA-Z]+(-[a-zA-Z0-9]+)*$")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.language and self.type != "string":
            raise ValueError("only a string has a language")
        if self.choices and self.type not in ("string", "iri"):
            raise ValueError("only a string or an IRI has choices")
        if self.default is not None:
            self.default = TypeAdapter(self._annotation()).validate_python(self.default)
            self.required = False
        return self

    def field(self) -> tuple[Any, Any]:
        """The parameter as a field of an input schema. Strict function calling sends null for one that is left out."""
        description = self.description + (" An IRI, in full or with a prefix." if self.type == "iri" else "")
        if self.required:
            return self._annotation(), Field(description=description)
        return self._annotation() | None, Field(default=self.default, description=description)

    def terms(self, value: Any, prefixes: dict[str, str]) -> list[str]:
        """Raises `ValueError` for text that is not an IRI."""
        return [self._term(item, prefixes) for item in (value if self.many else [value])]

    def sample_terms(self) -> list[str]:
        return [{"iri": "<urn:x>", "integer": "1"}.get(self.type, '"x"')] * (2 if self.many else 1)

    def _annotation(self) -> Any:
        one = Literal[tuple(self.choices)] if self.choices else _TYPES[self.type]
        return Annotated[list[one], Field(max_length=_LONGEST_LIST)] if self.many else one  # type: ignore[valid-type]

    def _term(self, value: Any, prefixes: dict[str, str]) -> str:
        import pyoxigraph

        match self.type:
            case "iri":
                if value.startswith("<") and value.endswith(">"):
                    return str(pyoxigraph.NamedNode(value[1:-1]))
                prefix, colon, local = value.partition(":")
                return str(pyoxigraph.NamedNode(prefixes[prefix] + local if colon and prefix in prefixes else value))
            case "integer" | "boolean":
                return str(value).lower()  # Bare, so that it can follow LIMIT.
            case "number":
                # A decimal, which is what 9.99 is in Turtle and in SPARQL.
                return f'"{Decimal(str(value)):f}"^^<{_XSD}decimal>'
            case "date" | "datetime":
                return f'"{value.isoformat()}"^^<{_XSD}{self.type.replace("time", "Time")}>'
        term = str(pyoxigraph.Literal(value, language=self.language))
        # Some servers expand \u escapes before they parse, even after a backslash. An escaped "u" is safe with all.
        return re.sub(r"\\\\([uU])?", lambda found: "\\\\" + (f"\\u{ord(found[1]):04X}" if found[1] else ""), term)
