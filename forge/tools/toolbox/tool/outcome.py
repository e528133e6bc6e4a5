"""How a call ended: reading a tool's output, or its exception, as a success or a failure."""

import os
import re
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from pydantic import BaseModel, SecretStr
from pydantic_core import from_json, to_json

from .validation import InvalidInput

CRASHED = "exception"
STATUS_FIELDS = ("success", "error", "error_code", "code")
SECRET_NAME = re.compile(r"key|token|secret|password", re.IGNORECASE)
SHORTEST_SECRET = 8


class Result(TypedDict):
    """`{success, data}` or `{success, error, code}`, all of it plain JSON values."""

    success: bool
    data: NotRequired[Any]
    error: NotRequired[str]
    code: NotRequired[str]


@dataclass(frozen=True, slots=True)
class Outcome:
    output: Any = None
    error: str | None = None
    code: str = ""
    exception: BaseException | None = None

    def result(self) -> Result:
        if self.error is None:
            return {"success": True, "data": self.output}
        result: Result = {"success": False, "error": self.error, "code": self.code}
        # When one query of several fails, the others' results are still worth having.
        if self.output and any(value for name, value in self.output.items() if name not in STATUS_FIELDS):
            result["data"] = self.output
        return result


def from_output(output: object) -> Outcome:
    text = (
        output.model_dump_json(by_alias=True) if isinstance(output, BaseModel) else to_json(output, inf_nan_mode="null")
    )
    data = from_json(text)
    if not isinstance(output, BaseModel) and not isinstance(data, dict):
        raise TypeError(f"`run` must return its output schema, and returned {type(output).__name__}")
    error = data.get("error") if isinstance(data, dict) else None
    if not error:
        return Outcome(data)
    code = data.get("error_code") or data.get("code") or "tool_error"
    return Outcome(data, error if isinstance(error, str) else to_json(error).decode(), str(code))


def from_exception(error: BaseException, tool: object) -> Outcome:
    if isinstance(error, InvalidInput):
        return Outcome(None, str(error), "invalid_input", error)
    # Every package has its own copy of the ToolError class, so it is known by its name.
    if any(cls.__name__ == "ToolError" for cls in type(error).__mro__) and hasattr(error, "code"):
        return Outcome(None, str(error), str(error.code), error)
    return Outcome(None, describe_exception(error, getattr(tool, "config", None)), CRASHED, error)


def describe_exception(error: BaseException, config: object = None) -> str:
    """A library's exception may quote a URL or a header, and this text goes to a model or over the network."""
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    for secret in sorted(_secrets(config), key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return text.encode(errors="replace").decode()


def raised_at(error: BaseException, *sources: Path) -> tuple[Path, int | None] | None:
    """The last file and line, within these packages or files, that an exception passed through."""
    places = [(Path(frame.filename), frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError):
        places.append((Path(error.filename or ""), error.lineno))
    return next((place for place in reversed(places) if any(map(place[0].is_relative_to, sources))), None)


def _secrets(config: object) -> Iterator[str]:
    settings = config if isinstance(config, Mapping) else getattr(config, "__dict__", {})
    for name, value in [*settings.items(), *os.environ.items()]:
        if isinstance(value, SecretStr):
            yield value.get_secret_value()
        elif isinstance(value, str) and SECRET_NAME.search(name):
            yield value
