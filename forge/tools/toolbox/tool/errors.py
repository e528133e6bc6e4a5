"""The error for a toolbox that is set up wrongly. A call that fails is a value, and never raises this."""

from importlib import import_module
from typing import Any


class ToolboxError(Exception):
    """A cause, and a hint at what to do about it."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}. {self.hint}."


def require(module: str, distribution: str) -> Any:
    """Import a library that only one adapter needs."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ToolboxError(f"`{error.name}` is not installed", f"Add `{distribution}` to your project") from error
