"""Checks a solution set against the equation at sample points, since sympy's solver sometimes loses solutions."""

from itertools import pairwise
from typing import Any

import sympy  # type: ignore[import-untyped, unused-ignore]

from .job import unsolved

# From about 0.01 to 1,000 on each side, and never a round number, where a boundary would be likely to lie.
SAMPLES = sorted(side * 0.0103 * 1.47**step for step in range(31) for side in (-1, 1))


def confirm_roots(zero: Any, unknown: Any, solutions: Any) -> None:
    """Wherever `zero` passes through 0 between two samples, `solutions` must have a member, and no false ones."""
    values = [_real_value(zero, unknown, point) for point in SAMPLES]
    for point, value in zip(SAMPLES, values, strict=True):
        if _covers(solutions, point) and (value is None or abs(value) > 1e-9):
            raise _unconfirmed()
    for (low, at_low), (high, at_high) in pairwise(zip(SAMPLES, values, strict=True)):
        changes_sign = at_low and at_high and at_low * at_high < 0
        if changes_sign and not _has_member(solutions, low, high) and _crosses(zero, unknown, low, high):
            raise unsolved(
                f"Not every solution could be found in closed form. There is one near {(low + high) / 2:.3g}: "
                "find it with nsolve(equation, x, guess)."
            )


def confirm_region(relation: Any, unknown: Any, solutions: Any) -> None:
    for point in SAMPLES:
        value = _real_value(relation.lhs - relation.rhs, unknown, point)
        holds = value is not None and bool(relation.func(value, 0))
        if (value is None or abs(value) > 1e-9) and holds != _covers(solutions, point):
            raise _unconfirmed()


def _unconfirmed() -> Exception:
    return unsolved("The solutions could not be confirmed. Look for them with nsolve(equation, x, guess).")


def _covers(solutions: Any, point: float) -> bool:
    pieces = solutions.args if isinstance(solutions, sympy.Union) else [solutions]
    return any(isinstance(piece, sympy.Interval) and piece.start < point < piece.end for piece in pieces)


def _real_value(expression: Any, unknown: Any, point: float) -> Any:
    value = expression.xreplace({unknown: sympy.Float(point, 30)}).evalf(30)
    return value if value.is_Number and value.is_finite else None


def _crosses(zero: Any, unknown: Any, low: float, high: float) -> bool:
    """Whether a change of sign is a root, and not a pole or a jump."""
    start = _real_value(zero, unknown, low)
    for _ in range(40):
        middle = (low + high) / 2
        if (value := _real_value(zero, unknown, middle)) is None:
            return False
        low, high = (middle, high) if value * start > 0 else (low, middle)
    return bool(abs(value) < abs(start) * 1e-6)


def _has_member(solutions: Any, low: float, high: float) -> bool:
    if isinstance(solutions, sympy.Union):
        return any(_has_member(piece, low, high) for piece in solutions.args)
    if isinstance(solutions, sympy.FiniteSet):
        return any(low <= complex(member).real <= high for member in solutions)
    if isinstance(solutions, sympy.ImageSet):
        first, second, third = (complex(solutions.lamda(count)).real for count in range(3))
        step = abs(second - first)
        evenly_spaced = abs(third - 2 * second + first) < step * 1e-9
        return not evenly_spaced or (first - low) % step <= high - low
    return solutions.intersect(sympy.Interval(low, high)) is not sympy.EmptySet
