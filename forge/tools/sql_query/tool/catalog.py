"""The tables of a database, and their shapes."""

import difflib
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Inspector
from sqlalchemy.types import NullType, TypeEngine

from ._base import ToolError
from .schemas import ForeignKey, TableColumn, TableDescription


def list_tables(inspector: Inspector) -> tuple[list[str], list[str]]:
    found = sorted((_full_name(schema, name), is_view) for schema, name, is_view in _relations(inspector))
    return [name for name, is_view in found if not is_view], [name for name, is_view in found if is_view]


def describe_table(inspector: Inspector, wanted: str) -> TableDescription:
    schema, name = _find(inspector, wanted)
    columns = [
        TableColumn(
            name=column["name"],
            type=_type_name(column["type"], inspector),
            nullable=column["nullable"],
            default=column.get("default"),
            comment=column.get("comment"),
        )
        for column in inspector.get_columns(name, schema)
    ]
    foreign_keys = [
        ForeignKey(
            columns=key["constrained_columns"],
            referred_table=_full_name(key["referred_schema"], key["referred_table"]),
            referred_columns=key["referred_columns"],
        )
        for key in inspector.get_foreign_keys(name, schema)
    ]
    primary_key = inspector.get_pk_constraint(name, schema)["constrained_columns"]
    return TableDescription(
        name=_full_name(schema, name), columns=columns, primary_key=primary_key, foreign_keys=foreign_keys
    )


def _type_name(kind: TypeEngine[Any], inspector: Inspector) -> str:
    if labels := getattr(kind, "enums", None):
        return f"ENUM({', '.join(map(repr, labels))})"
    return "" if isinstance(kind, NullType) else kind.compile(inspector.dialect)


def _find(inspector: Inspector, wanted: str) -> tuple[str | None, str]:
    known = {_full_name(schema, name): (schema, name) for schema, name, _ in _relations(inspector)}
    if wanted in known:
        return known[wanted]
    plain = wanted.replace('"', "").casefold()
    alike = [
        (schema, name)
        for schema, name in known.values()
        if plain in (name.casefold(), f"{schema or inspector.default_schema_name}.{name}".casefold())
    ]
    if len(alike) == 1:
        return alike[0]
    close = [_full_name(*place) for place in alike] or difflib.get_close_matches(wanted[:200], known)
    hint = f"Did you mean {' or '.join(close)}?" if close else "Use list_tables to see the names."
    raise ToolError("not_found", f"There is no table {wanted[:200]!r}. {hint}")


def _relations(inspector: Inspector) -> Iterator[tuple[str | None, str, bool]]:
    schemas: list[str | None] = [None]
    # In MySQL a schema is another database, and the URL has chosen ours.
    if inspector.dialect.name not in ("mysql", "mariadb"):
        skipped = (str(inspector.default_schema_name or "main").lower(), "information_schema", "sys")
        schemas += [name for name in inspector.get_schema_names() if name.lower() not in skipped]
    for schema in schemas:
        yield from ((schema, name, False) for name in inspector.get_table_names(schema))
        yield from ((schema, name, True) for name in inspector.get_view_names(schema))
        if inspector.dialect.name == "postgresql":
            yield from ((schema, name, True) for name in inspector.get_materialized_view_names(schema))


def _full_name(schema: str | None, name: str) -> str:
    return f"{schema}.{name}" if schema else name
