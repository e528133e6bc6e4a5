"""What passes between the calculator's parts: the parsed expression, its limits, the answer and the failures."""

from typing import Any, NamedTuple, TypeAlias

from ._base import ToolError

# A parsed expression is plain data, so that it can be sent to another process:
#   a number    int or Fraction
#   a name      str
#   a list      [item, ...]
#   a call      (function, argument, ...)
#   a run       ("chain" or "compare", first, (operator, operand), ...), flat so that a long sum is not deep
Tree: TypeAlias = Any

MAX_PRECISION = 1000


class Limits(NamedTuple):
    digits: int  # Significant digits of a rounded result.
    shown_digits: int  # A longer integer is shown rounded.
    exact_bits: int  # A larger number is carried as an approximation.


class Answer(NamedTuple):
    result: str
    exact: str | None = None
    approximate: bool = False
    note: str | None = None


def invalid(message: str) -> ToolError:
    return ToolError("invalid_input", message)


def undefined(message: str) -> ToolError:
    return ToolError("undefined", message)


def unsolved(message: str) -> ToolError:
    return ToolError("unsolved", message)


def too_large(message: str) -> ToolError:
    return ToolError("too_large", message)


def timed_out() -> ToolError:
    return ToolError("timeout", "The calculation passed its deadline. Split it up, or try nsolve or nintegrate.")


def division_by_zero() -> ToolError:
    return undefined("Division by zero has no value. Check the divisor.")
