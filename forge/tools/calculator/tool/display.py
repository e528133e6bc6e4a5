"""Writes numbers as a person would: no trailing zeros, and an exponent only for the very large and very small."""

from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_UP, Context, Decimal, Inexact
from fractions import Fraction
from typing import Any

from .arithmetic import Complex, size_in_bits
from .job import Limits, too_large

LONGEST_DECIMAL = 60  # A decimal that ends within this many digits is shown whole.
LONGEST_FRACTION_BITS = 700
LONGEST_PLAIN_INTEGER = 101
# The program's own decimal context is neither read nor changed.
TEMPLATE = Context(prec=LONGEST_DECIMAL, rounding=ROUND_HALF_UP, Emin=MIN_EMIN, Emax=MAX_EMAX, clamp=0, traps=[])


class Display:
    """`rounded` says afterwards whether any digit was dropped. `in_full` keeps every digit of a decimal that ends."""

    def __init__(self, limits: Limits, in_full: bool = False) -> None:
        self.limits = limits
        self.in_full = in_full
        self.rounded = False

    def text(self, value: Any) -> str:
        if type(value) is int and value.bit_length() < 300:
            return str(value)
        if isinstance(value, bool):
            return str(value)
        if isinstance(value, Complex):
            return _complex(self.text(value.real), self.text(value.imag), "i")
        return self._real(value)

    def bracketed(self, items: Any) -> str:
        texts, length = [], 0
        for text in items:
            texts.append(text)
            length += len(text)
            self.check_length(length)
        return f"[{', '.join(texts)}]"

    def check_length(self, length: int) -> None:
        if length > 10 * self.limits.shown_digits:
            raise too_large(f"The result is over {10 * self.limits.shown_digits:,} characters. Ask for a part of it.")

    def fraction(self, value: Any) -> str | None:
        """An exact value as a ratio, if it is not whole and is short enough to be of use."""
        if isinstance(value, int):
            return None
        if not isinstance(value, Complex):
            top, bottom = value.as_integer_ratio()
            return f"{top}/{bottom}" if (abs(top) | bottom).bit_length() <= LONGEST_FRACTION_BITS else None
        if (size_in_bits(value) or 0) > LONGEST_FRACTION_BITS:
            return None
        return _complex(str(value.real), str(value.imag), "i" if isinstance(value.imag, int) else "*i")

    def _real(self, value: int | Fraction | Decimal) -> str:
        context, digits = TEMPLATE.copy(), self.limits.digits
        top, bottom = (value, 1) if isinstance(value, Decimal) else value.as_integer_ratio()
        ends = not isinstance(value, Decimal)
        if ends:
            if self.in_full or bottom == 1:
                context.prec = self.limits.shown_digits
            elif digits > LONGEST_DECIMAL:
                context.prec = digits
            number = context.divide(top, bottom)
            ends = not context.flags[Inexact]
        if not ends:
            self.rounded = True
            context.prec = digits
            number = context.divide(top, bottom)
        number = context.normalize(number)
        exponent = number.adjusted()
        if ends and exponent >= LONGEST_PLAIN_INTEGER:
            plain = exponent < context.prec and len(number.as_tuple().digits) > digits
        else:
            plain = -8 < exponent < (LONGEST_PLAIN_INTEGER if ends else max(digits, 7))
        return format(number, "f" if plain else "e")


def _complex(real: str, imag: str, unit: str) -> str:
    negative, size = imag.startswith("-"), imag.removeprefix("-")
    term = "i" if size == "1" else size + unit
    if real == "0":
        return "-" * negative + term
    return f"{real} {'-' if negative else '+'} {term}"
