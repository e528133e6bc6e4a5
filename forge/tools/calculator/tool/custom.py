"""Replaces the config's own functions and constants in a tree with their values."""

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any

from ._base import ToolError
from .arithmetic import Complex
from .job import Limits, Tree, invalid
from .numeric import NeedsAlgebra, calculate

FLOAT_DIGITS = 15


class Substitution:
    """`approximate` says afterwards whether a function returned a float."""

    def __init__(self, custom: Mapping[str, Any], limits: Limits, deadline: float) -> None:
        self.custom = custom
        self.limits = limits._replace(digits=20)
        self.deadline = deadline
        self.approximate = False

    def apply(self, tree: Tree) -> Tree:
        if isinstance(tree, list):
            return [self.apply(item) for item in tree]
        if not isinstance(tree, tuple):
            return tree
        if tree[0] != "custom":
            return tuple(self.apply(part) for part in tree)
        name, target = tree[1], self.custom[tree[1]]
        if not callable(target):
            return literal(target)
        try:
            arguments = [calculate(self.apply(argument), self.limits, self.deadline)[0] for argument in tree[2:]]
        except NeedsAlgebra:
            raise invalid(f"{name} takes only numbers, not variables or algebra.") from None
        try:
            value = target(*map(_native, arguments))
            self.approximate |= not isinstance(value, Rational | Decimal)
            return literal(value, f".{FLOAT_DIGITS}g")
        except Exception as error:
            raise ToolError("function_failed", f"{name} failed: {error}. Check its arguments.") from error


def literal(value: Any, float_format: str = "") -> Tree:
    """A Python number as a tree. A float is read as the decimal that it prints as."""
    if isinstance(value, Rational):
        top, bottom = int(value.numerator), int(value.denominator)
    elif isinstance(value, Decimal):
        top, bottom = value.as_integer_ratio()
    elif isinstance(value, str):
        raise TypeError("text is not a number")
    elif (number := complex(value)).imag:
        return ("complex", literal(number.real, float_format), literal(number.imag, float_format))
    else:
        top, bottom = Decimal(format(number.real, float_format)).as_integer_ratio()
    return top if bottom == 1 else Fraction(top, bottom)


def _native(value: Any) -> Any:
    if isinstance(value, list):
        return [_native(item) for item in value]
    if isinstance(value, Complex):
        return complex(*map(_native, value))
    return value if isinstance(value, int) else float(value)
