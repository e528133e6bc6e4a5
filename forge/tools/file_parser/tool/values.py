"""Values that JSON can carry with nothing lost."""

import json
import math
from collections.abc import Iterator
from datetime import date, time
from decimal import Decimal
from typing import Any

from ._base import ToolError

MAX_DEPTH = 100


class PageFull(Exception):
    pass


class Budget:
    """Copies values for one page and counts their size, so that YAML aliases cannot multiply unseen."""

    def __init__(self, chars: int) -> None:
        self.left = chars

    def copy(self, value: Any, depth: int = 0) -> Any:
        if depth > MAX_DEPTH:
            raise too_deep()
        if isinstance(value, dict):
            self._spend(2)
            return {self.copy(key): self.copy(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            self._spend(2)
            return [self.copy(item, depth + 1) for item in value]
        if isinstance(value, date | time):
            value = value.isoformat()
        elif isinstance(value, float) and not math.isfinite(value):
            value = json.dumps(value)
        elif isinstance(value, str) and not value.isascii():
            value = value.encode(errors="backslashreplace").decode()  # Half of a surrogate pair has no UTF-8.
        elif isinstance(value, int) and value.bit_length() > 4096:
            value = hex(value)  # Python refuses to print a huge number in decimal.
        self._spend(len(str(value)) + 2)
        return value

    def _spend(self, chars: int) -> None:
        self.left -= chars
        if self.left < 0:
            raise PageFull


def exact_float(text: str) -> float | str:
    """A number that a float would round, beyond the noise of printing one, stays text."""
    number = float(text)
    if len(text) < 16 and math.isfinite(number) and number:
        return number
    digits = text.lower().partition("e")[0].replace(".", "").replace("_", "").strip("+-0")
    if not math.isfinite(number) or (digits and not number):
        return text
    return text if len(digits) > 15 and Decimal(text) not in _printings(number) else number


def _printings(number: float) -> Iterator[Decimal]:
    return (Decimal(format(number, style)) for style in ("", ".16g", ".17g"))


def too_deep() -> ToolError:
    return ToolError("too_large", f"The data is nested over {MAX_DEPTH} levels deep. Flatten it.")
