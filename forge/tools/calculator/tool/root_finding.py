"""Finds roots numerically."""

from functools import reduce
from typing import Any

import mpmath  # type: ignore[import-untyped, unused-ignore]
import sympy  # type: ignore[import-untyped, unused-ignore]

from .algebra_display import Phrase
from .job import invalid, unsolved

MAX_FACTORED_DEGREE = 40


def real_roots(polynomial: Any, digits: int) -> list[Any]:
    """Of a square-free polynomial. sympy would factor it first, which takes minutes for the 360 months of a loan."""
    if polynomial.degree() <= MAX_FACTORED_DEGREE:
        return list(polynomial.real_roots())
    coefficients = [int(number) for number in polynomial.clear_denoms()[1].all_coeffs()]
    with mpmath.workprec(max(number.bit_length() for number in coefficients) + 8 * digits + 200):
        return [
            low
            if low == high
            else _bisect(coefficients, mpmath.mpf(low.p) / low.q, mpmath.mpf(high.p) / high.q, digits)
            for low, high in polynomial.intervals(sqf=True)
        ]


def _bisect(coefficients: list[int], low: Any, high: Any, digits: int) -> Any:
    def is_positive(point: Any) -> bool:
        return bool(reduce(lambda value, coefficient: value * point + coefficient, coefficients, mpmath.mpf(0)) > 0)

    # An end of the interval may be a neighbouring root, so the sign is taken just inside it.
    starts_positive = is_positive(low + mpmath.ldexp(high - low, -4 * digits - 100))
    while (high - low) * 10 ** (digits + 10) > abs(low + high):
        middle = (low + high) / 2
        low, high = (middle, high) if is_positive(middle) == starts_positive else (low, middle)
    return sympy.Float(low, digits + 10)


def solve_numerically(digits: int, equation: Any, *rest: Any) -> Phrase:
    zero = equation.lhs - equation.rhs if isinstance(equation, sympy.Eq) else equation
    guess = rest[-1]
    if not (isinstance(zero, sympy.Expr) and len(zero.free_symbols) == 1 and getattr(guess, "is_number", False)):
        raise invalid("Write nsolve(equation, x, guess), with one variable and a number to start from.")
    (unknown,) = zero.free_symbols
    stand_in = sympy.Dummy()  # sympy compiles the function, so the user's name for the variable is kept out of it.
    try:
        # A root must stay put at a higher precision: exp(-x) only comes close to zero.
        rough = sympy.nsolve(zero.subs(unknown, stand_in), stand_in, guess, prec=digits + 10, maxsteps=200)
        root = sympy.nsolve(zero.subs(unknown, stand_in), stand_in, rough, prec=2 * digits + 20, maxsteps=400)
    except (ValueError, ZeroDivisionError):
        raise unsolved("No solution was found from that starting point. Try another.") from None
    if abs(root) < 10**-digits and zero.subs(unknown, 0) == 0:
        return Phrase([f"{unknown} = 0"])
    if abs(root - rough) > abs(root) / 10**digits:
        raise unsolved("The search did not settle on a solution. Try another starting point.")
    return Phrase([f"{unknown} = ", root])
