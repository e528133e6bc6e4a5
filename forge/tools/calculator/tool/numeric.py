"""Evaluates a tree that holds only numbers, in this process, checking the deadline between short steps."""

from collections.abc import Callable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any

from .arithmetic import (
    MPMATH_LOCK,
    SHORT,
    Complex,
    add,
    as_integer,
    constant,
    divide,
    floor_divide,
    multiply,
    order,
    quotient,
    remainder,
    size_in_bits,
    subtract,
)
from .balls import ATTEMPT, MAX_WORKING_BITS, Attempt, Ball, Imprecise
from .display import Display
from .functions import AGGREGATES, NUMERIC
from .job import Answer, Limits, Tree, invalid, too_large
from .powers import modular_power, power

MAX_RANGE = 100_000
MAX_TERMS = 10_000  # A longer sum needs a closed form.
OPERATORS = {"+": add, "-": subtract, "*": multiply, "/": divide, "//": floor_divide, "mod": remainder}
FOUR_OPERATIONS = frozenset("+-*/")
ORDERINGS = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}
CONSTANTS: dict[str, Callable[[], Any]] = {
    "pi": lambda: constant("pi"),
    "tau": lambda: multiply(2, constant("pi")),
    **dict.fromkeys("eE", lambda: constant("e")),
    **dict.fromkeys("iI", lambda: Complex(0, 1)),
}


class NeedsAlgebra(Exception):
    """The tree holds a variable, a matrix or a function that only sympy has."""


def answer(tree: Tree, limits: Limits, deadline: float) -> Answer:
    if type(tree) is list:
        raise NeedsAlgebra
    value, approximate = calculate(tree, limits, deadline)
    display = Display(limits, in_full=type(tree) is tuple and tree[0] == "round")
    result = display.text(value)
    exact = None if approximate or display.in_full else display.fraction(value)
    return Answer(result, None if exact == result else exact, approximate or display.rounded)


def calculate(tree: Tree, limits: Limits, deadline: float) -> tuple[Any, bool]:
    """The value, with each approximate part as a Decimal, and whether any step was approximate."""
    bits = limits.digits * 10 // 3 + 96
    while True:
        attempt = Attempt(bits, limits.exact_bits, deadline)
        token = ATTEMPT.set(attempt)
        try:
            value = _evaluate(tree)
            return (_established(value, limits.digits) if attempt.approximate else value), attempt.approximate
        except Imprecise:
            if bits == MAX_WORKING_BITS:
                raise too_large("The answer needs over 9,000 digits of working precision. Rearrange it.") from None
            bits = min(bits * 4, MAX_WORKING_BITS)
        finally:
            ATTEMPT.reset(token)


def _established(value: Any, digits: int) -> Any:
    if isinstance(value, list):
        return [_established(item, digits) for item in value]
    if isinstance(value, Complex):
        return Complex(*(_established(part, digits) for part in value))
    if not isinstance(value, Ball):
        return value
    if value.radius * 10 ** (digits + 10) > abs(value.middle):
        raise Imprecise
    mp = ATTEMPT.get().mp
    with MPMATH_LOCK:  # Shortened first, or mpmath can run into Python's limit on printing long integers.
        return Decimal(mp.nstr(mp.mpf(value.middle, dps=digits + 20), digits + 10))


def _evaluate(tree: Tree) -> Any:
    kind = type(tree)
    if kind is int or kind is Fraction:
        return tree
    if kind is list:
        return [_evaluate(item) for item in tree]
    if kind is str:
        if tree in (indices := ATTEMPT.get().indices):
            return indices[tree]
        if tree not in CONSTANTS:
            raise NeedsAlgebra
        return CONSTANTS[tree]()
    if tree[0] == "chain":
        return _chain(tree)
    ATTEMPT.get().check_deadline()
    return FORMS.get(tree[0], _call)(tree)


def _number(tree: Tree) -> Any:
    if type(tree) is int or type(tree) is Fraction:
        return tree
    if type(tree) is tuple and tree[0] == "chain":
        return _chain(tree)
    value = _evaluate(tree)
    if type(value) is list:
        raise NeedsAlgebra
    if type(value) is bool:
        raise invalid("A comparison is True or False, and cannot be used as a number.")
    return value


def _chain(tree: Tree) -> Any:
    """While the running value is short and rational it is kept as `top / bottom`, and reduced only once, for speed."""
    if tree[2][0] == "mod":
        top, steps = _remainder(("mod", tree[1], tree[2][1])), tree[3:]
    else:
        top, steps = tree[1] if type(tree[1]) is int else _number(tree[1]), tree[2:]
    bottom = 1
    for operator, operand in steps:
        right = operand if type(operand) is int else _number(operand)
        if type(top) is Fraction:
            top, bottom = top.as_integer_ratio()
        is_short = type(top) is int and abs(top) < SHORT > abs(bottom)
        if not is_short or isinstance(right, tuple) or operator not in FOUR_OPERATIONS or not right:
            top, bottom = OPERATORS[operator](top if bottom == 1 else quotient(top, bottom), right), 1
            continue
        above, below = right.as_integer_ratio()
        if operator == "*":
            top, bottom = top * above, bottom * below
        elif operator == "/":
            top, bottom = top * below, bottom * above
        else:
            top, bottom = top * below + (above if operator == "+" else -above) * bottom, bottom * below
    return top if bottom == 1 else quotient(top, bottom)


def _power(tree: Tree) -> Any:
    base, exponent = _number(tree[1]), _number(tree[2])
    return power(base, exponent) if len(tree) == 3 else modular_power(base, exponent, _number(tree[3]))


def _remainder(tree: Tree) -> Any:
    _, dividend, divisor = tree
    modulus = _number(divisor)
    if type(dividend) is not tuple or dividend[0] != "pow" or len(dividend) != 3:
        return remainder(_number(dividend), modulus)
    base, exponent = map(_number, dividend[1:])
    if type(base) is type(exponent) is type(modulus) is int and exponent > 1000:
        return modular_power(base, exponent, modulus)
    return remainder(power(base, exponent), modulus)


def _compare(tree: Tree) -> bool:
    left, holds = _number(tree[1]), True
    for operator, operand in tree[2:]:
        right = _number(operand)
        if operator in ORDERINGS:
            holds &= order(left, right) in ORDERINGS[operator]
        else:
            holds &= (subtract(left, right) == 0) == (operator == "==")
        left = right
    return holds


def _logic(tree: Tree) -> bool:
    values = [_evaluate(part) for part in tree[1:]]
    if not all(isinstance(value, bool) for value in values):
        raise invalid(f"'{tree[0]}' joins comparisons, as in 1 < 2 {tree[0]} 2 < 3. To add numbers, use +.")
    return all(values) if tree[0] == "and" else any(values)


def _range(tree: Tree) -> list[int]:
    bounds = [as_integer(_number(bound), "range") for bound in tree[1:]]
    if bounds[2:] == [0]:
        raise invalid("The step of a range cannot be 0.")
    numbers = range(*bounds)
    if numbers[MAX_RANGE:]:
        raise too_large(f"A range holds at most {MAX_RANGE:,} numbers. Write a long sum as sum(k, k, 1, 10^9).")
    if max(bound.bit_length() for bound in bounds) > 256:
        raise too_large("The ends of a range are too long. Write the sum as sum(k, k, a, b).")
    return list(numbers)


def _call(tree: Tree) -> Any:
    name = tree[0]
    if name not in NUMERIC:
        raise NeedsAlgebra
    if name not in AGGREGATES:
        return NUMERIC[name](*map(_number, tree[1:]))
    if is_indexed(tree):
        return _term_by_term(tree)
    values: list[Any] = []
    room = 2 * MAX_RANGE
    for value in _flatten(tree[1:]):
        values.append(value)
        room -= 1 + (size_in_bits(value) or ATTEMPT.get().bits) // 512
        if room < 0:
            raise too_large(f"{name} takes at most {2 * MAX_RANGE:,} values, and fewer long ones. Split them up.")
    if not values:
        raise invalid(f"{name} was given no values.")
    return NUMERIC[name](*values)


def _term_by_term(tree: Tree) -> Any:
    if len(tree) > 3 and isinstance(tree[2], list):
        raise NeedsAlgebra
    index, *ends = tree[2] if len(tree) == 3 else tree[2:]
    low, high = (as_integer(_number(end), tree[0]) for end in ends)
    if not 0 <= high - low < MAX_TERMS:
        raise NeedsAlgebra
    attempt = ATTEMPT.get()
    outer = attempt.indices
    combine = add if tree[0] == "sum" else multiply
    result: Any = 0 if tree[0] == "sum" else 1
    for position in range(low, high + 1):
        attempt.check_deadline()
        attempt.indices = outer | {index: position}
        result = combine(result, _number(tree[1]))
    attempt.indices = outer
    return result


def _flatten(trees: Tree) -> Iterator[Any]:
    for tree in trees:
        if type(tree) is list:
            yield from _flatten(tree)
        elif type(tree) is tuple and tree[0] == "range":
            yield from _range(tree)
        else:
            yield _number(tree)


def is_indexed(tree: Tree) -> bool:
    """Whether this is sum(f, k, 1, 10) or sum(f, (k, 1, 10)), and not the sum of its arguments."""
    if tree[0] not in ("sum", "prod") or len(tree) < 3:
        return False
    limits = tree[2] if isinstance(tree[2], list) else tree[2:]
    return len(limits) == 3 and isinstance(limits[0], str) and limits[0] not in ("pi", "tau", "e", "E")


FORMS: dict[str, Callable[[Tree], Any]] = {
    "mod": _remainder,
    "pow": _power,
    "compare": _compare,
    "eq": lambda tree: _compare(("compare", tree[1], ("==", tree[2]))),
    "and": _logic,
    "or": _logic,
}
