"""Editing a user's TOML file so that all else in it stays as it is."""

import tomllib
from collections.abc import Callable
from typing import Any

from assembler.model.plan import Plan
from assembler.model.text import decode


def edit_toml(plan: Plan, path: str, change: Callable[[Any], None]) -> bool:
    """Apply `change` to the file in the plan. False if its layout cannot take the edit."""
    file = plan.read(path)
    edited = edited_toml(decode(file.data) if file else "", change)
    if edited is not None:
        plan.write_text(path, edited)
    return edited is not None


def edited_toml(text: str, change: Callable[[Any], None]) -> str | None:
    """`change` runs twice: on the styled document, and on plain data that says what the result must mean."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        intended, document = tomllib.loads(text), tomlkit.parse(text)
        change(intended)
        change(document)
        edited = document.as_string()
        return edited if tomllib.loads(edited) == intended else None
    except (TOMLKitError, ValueError, TypeError, AttributeError):
        return None


def inline_table(values: dict[str, Any], parent: Any) -> Any:
    if type(parent) is dict:
        return values
    import tomlkit

    inline = tomlkit.inline_table()
    inline.update(values)
    return inline


def subtable(parent: Any, *keys: str) -> Any:
    """The table at `keys`, made if need be."""
    for key in keys:
        if key not in parent:
            parent[key] = {} if type(parent) is dict else _new_table(is_last=key == keys[-1])
        parent = parent[key]
    return parent


def _new_table(*, is_last: bool) -> Any:
    import tomlkit

    return tomlkit.table(is_super_table=not is_last)
