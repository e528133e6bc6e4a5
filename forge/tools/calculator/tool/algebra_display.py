"""Writes sympy's results twice: with numbers as decimals, and exactly."""

from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import sympy  # type: ignore[import-untyped, unused-ignore]

from .arithmetic import join
from .display import Display
from .job import Answer, Limits, undefined, unsolved

LONGEST_EXACT = 500


class Phrase(NamedTuple):
    """An answer made of words and values, such as `x = 1 or x = 2`."""

    parts: list[Any]

    @classmethod
    def joined(cls, separator: str, groups: Iterable[list[Any]]) -> "Phrase":
        return cls([part for group in groups for part in (separator, *group)][1:])


def present(value: Any, limits: Limits, keep_form: bool, in_full: bool) -> Answer:
    writer = Writer(Display(limits, in_full))
    exact = writer.write(value, decimals=False)
    result = exact if keep_form else writer.write(value, decimals=True)
    writer.display.check_length(len(result))
    worth_giving = exact != result and len(exact) <= LONGEST_EXACT and not (writer.numerical or in_full)
    return Answer(result, exact if worth_giving else None, writer.numerical or writer.display.rounded)


class Writer:
    def __init__(self, display: Display) -> None:
        self.display = display
        self.numerical = False

    def write(self, value: Any, decimals: bool) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, Phrase):
            return "".join(self.write(part, decimals) for part in value.parts)
        if isinstance(value, sympy.MatrixBase):
            value = list(value) if value.cols == 1 else value.tolist()
        if isinstance(value, list):
            return self.display.bracketed(self.write(item, decimals) for item in value)
        if value.has(sympy.nan, sympy.zoo, sympy.AccumBounds):
            raise undefined("The expression has no value: it divides by zero, diverges or is indeterminate.")
        self.numerical |= value.has(sympy.Float, sympy.CRootOf)
        if decimals and value.is_Rational:
            return self.display.text(Fraction(int(value.p), int(value.q)))
        if decimals and isinstance(value, sympy.Expr) and not value.free_symbols and not value.is_infinite:
            return self.display.text(join(*self.parts(value)))
        return str(value)

    def parts(self, value: Any) -> tuple[Any, ...]:
        real, imag = value.as_coeff_Add()
        coefficient = imag.as_coefficient(sympy.I)
        if real.is_Rational and coefficient is not None and coefficient.is_Rational:
            return tuple(Fraction(int(part.p), int(part.q)) for part in (real, coefficient))
        return decimal_parts(value, self.display.limits.digits)


def decimal_parts(value: Any, digits: int) -> tuple[Decimal | int, ...]:
    """The real and imaginary parts of a number. A part in which sympy can establish no digit is zero."""
    roots = {root: root.eval_approx(digits + 30) for root in value.atoms(sympy.CRootOf)}
    parts = value.xreplace(roots).evalf(digits + 10, maxn=2 * digits + 1000).as_real_imag()
    if not all(part.is_Number and part.is_finite for part in parts):
        raise unsolved("No numerical value was found for this. Check that it converges.")
    return tuple(Decimal(str(part)) if part and part.is_comparable else 0 for part in parts)
