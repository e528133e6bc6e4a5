"""Splits an expression into tokens, and reads numbers exactly."""

import re
from decimal import Decimal
from fractions import Fraction

from ._base import ToolError
from .arithmetic import quotient
from .job import Tree, invalid

END = ""
DIGITS = frozenset("0123456789")
TOKEN = re.compile(
    r"[-+*^()]|0x[0-9a-fA-F]+|0b[01]+|0o[0-7]+|(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]+)?+"
    r"|[^\W\d]\w*|//|<<|>>|[<>=]=|!=(?!=)|!+|\S"
)
HINTS = {
    ",": "Write decimals with a point, as in 1.5, and give one expression at a time.",
    ";": "Give one expression at a time, or several equations to solve together.",
    ".": "Write decimals with one point, and methods as functions: det(M), not M.det().",
    ":": "Write a ratio with /. Clock times and Python code are not supported.",
    "'": "Text and Python code are not supported. Write a derivative as diff(x^2, x).",
    "∫": "Write integrate(f, x) or integrate(f, x, a, b).",
    "±": "Calculate the + and the - case separately.",
    **dict.fromkeys(("&", "|", "~", "<<", ">>"), "Bitwise operators are not supported."),
    **dict.fromkeys(")]}", "Check that the brackets match and that no value is missing."),
}


def split(text: str) -> list[str]:
    tokens = TOKEN.findall(text.replace("**", "^"))
    tokens.append(END)
    return tokens


def is_number(token: str) -> bool:
    return token[:1] in DIGITS or (token[:1] == "." and token != ".")


def read_number(token: str) -> Tree:
    if token[0] == "0" and len(token) > 1:
        if token[1] in "xbo":
            return int(token, 0)
        if token[1] in DIGITS:
            raise invalid(f"{token[:40]!r} starts with a zero. Give plain numbers, not dates or times.")
    if len(token) < 100:
        if token.isdigit():
            return int(token)
        whole, _, decimals = token.partition(".")
        if decimals.isdigit():
            return quotient(int(whole + decimals), 10 ** len(decimals))
    mantissa, _, exponent = token.lower().partition("e")
    whole, _, decimals = mantissa.partition(".")
    digits, scale = _integer(whole + decimals), (_integer(exponent) if exponent else 0) - len(decimals)
    if abs(scale) > 1000:
        return ("chain", digits, ("*", ("pow", 10, scale)))
    if scale >= 0:
        return digits * 10**scale
    value = Fraction(digits, 10**-scale)
    return value.numerator if value.denominator == 1 else value


def _integer(digits: str) -> int:
    # int() refuses long strings.
    return int(digits) if len(digits) < 600 else int(Decimal(digits))


def unexpected(token: str, previous: str) -> ToolError:
    if token == END:
        return invalid("The expression ends too soon. Check for a missing value or closing bracket.")
    if is_number(token):
        return invalid(
            f"An operator is missing between {previous[:40]!r} and {token[:40]!r}. "
            "Write a product with *, and a mixed number as (1 + 1/2)."
        )
    hint = HINTS.get(token, "Use numbers, operators and functions, as in 2^10 / sqrt(5).")
    return invalid(f"Unexpected {token[:40]!r}. {hint}")
