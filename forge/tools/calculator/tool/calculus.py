"""Derivatives, integrals, limits, series, sums and products."""

from typing import Any

import mpmath  # type: ignore[import-untyped, unused-ignore]
import sympy  # type: ignore[import-untyped, unused-ignore]

from .algebra_functions import with_real_roots
from .job import invalid, undefined, unsolved

USAGE = {
    "diff": "diff(f, x) or diff(f, x, 2)",
    "integrate": "integrate(f, x) or integrate(f, x, a, b)",
    "nintegrate": "nintegrate(f, x, a, b), with numbers for a and b and no other variable",
    "limit": "limit(f, x, a), with '+' or '-' as a fourth argument for one side",
    "series": "series(f, x, a, n)",
    "sum": "sum(f, k, a, b), with whole numbers a <= b",
    "prod": "prod(f, k, a, b), with whole numbers a <= b",
    "subs": "subs(f, x, a) or subs(f, [x, y], [a, b])",
    "collect": "collect(f, x)",
    "apart": "apart(f, x)",
}


class Misuse(Exception):
    """The arguments do not have the shape that `USAGE` gives."""


class Calculus:
    """Each method takes the expression, then the call's other arguments."""

    def __init__(self, digits: int, notes: dict[str, None]) -> None:
        self.digits = digits
        self.notes = notes

    def call(self, name: str, expression: Any, arguments: list[Any]) -> Any:
        try:
            if not arguments:
                if len(expression.free_symbols) != 1:
                    raise Misuse
                arguments = list(expression.free_symbols)
            first = arguments[0][0] if isinstance(arguments[0], list) else arguments[0]
            if not isinstance(first, sympy.Symbol):
                raise Misuse
            return getattr(self, name)(expression, *arguments)
        except Misuse:
            raise invalid(f"Write {USAGE[name]}.") from None

    def diff(self, expression: Any, *variables: Any) -> Any:
        flat = sympy.flatten(variables)
        if not all(item.is_Symbol or (item.is_Integer and item >= 0) for item in flat):
            raise Misuse
        return expression.diff(*flat)

    def integrate(self, expression: Any, *arguments: Any) -> Any:
        if all(isinstance(argument, sympy.Symbol) for argument in arguments) and len(arguments) != 3:
            result = sympy.integrate(expression, *arguments)
            if result.has(sympy.Integral):
                raise unsolved("No closed form was found for the integral. Give bounds: integrate(f, x, a, b).")
            self.notes["The constant of integration is left out."] = None
            return result
        for bounds in _ranges(arguments):
            expression = self._definite(expression, *bounds)
        return expression

    def _definite(self, expression: Any, variable: Any, low: Any, high: Any) -> Any:
        result = sympy.integrate(expression, (variable, low, high))
        if not result.is_real:
            expression, original = with_real_roots(expression), expression
            result = result if expression == original else sympy.integrate(expression, (variable, low, high))
        if not result.free_symbols and result.has(sympy.Integral, sympy.RootSum, sympy.hyper, sympy.meijerg):
            return self.nintegrate(expression, variable, low, high)
        if result.has(sympy.Integral):
            raise unsolved("No closed form was found for the integral. Give numbers for the other variables.")
        if result.is_number and result.is_finite and not expression.is_polynomial(variable):
            # sympy sometimes takes an antiderivative across a jump or a branch cut.
            estimate = _quadrature(expression, variable, low, high, digits=8, effort=4)
            if estimate is not None and abs(estimate - result.evalf(15)) > 1e-6 * abs(estimate):
                raise unsolved("The exact and the numerical integral disagree. Split the range, or use nintegrate.")
        return result

    def nintegrate(self, expression: Any, *arguments: Any) -> Any:
        ranges = _ranges(arguments)
        variable, low, high = ranges[0]
        if expression.free_symbols - {variable} or low.free_symbols or high.free_symbols or len(ranges) > 1:
            raise Misuse
        result = _quadrature(with_real_roots(expression), variable, low, high, self.digits + 2, effort=7)
        if result is None:
            raise unsolved("The integral did not converge numerically. Split the range at any pole, jump or kink.")
        return result

    def limit(self, expression: Any, variable: Any, point: Any = None, side: Any = None) -> Any:
        if not isinstance(point, sympy.Expr) or side not in (None, 1, -1):
            raise Misuse
        sides = "+-" if side is None and not point.is_infinite else "-" if side == -1 else "+"
        values = [sympy.limit(with_real_roots(expression), variable, point, direction) for direction in sides]
        if any(value.has(sympy.Limit) for value in values):
            raise unsolved("The limit could not be found. Try simplifying the expression first.")
        if any(value.has(sympy.AccumBounds, sympy.nan) for value in values):
            raise undefined("The limit does not exist: the values oscillate.")
        if values[0] != values[-1] and sympy.simplify(values[0] - values[-1]) != 0:
            raise undefined(
                f"The limit does not exist: it is {values[1]} from the left and {values[0]} from the right. "
                "For one side, add '-' or '+' as a fourth argument."
            )
        return values[0]

    def series(self, expression: Any, variable: Any, point: Any = 0, order: Any = 6) -> Any:
        return sympy.series(expression, variable, point, order)

    def sum(self, expression: Any, *arguments: Any) -> Any:
        return self._repeated(sympy.Sum, expression, arguments)

    def prod(self, expression: Any, *arguments: Any) -> Any:
        return self._repeated(sympy.Product, expression, arguments)

    def _repeated(self, kind: Any, expression: Any, arguments: tuple[Any, ...]) -> Any:
        for variable, low, high in _ranges(arguments):
            if (high - low + 1).is_negative or any(end.is_Number and end.is_finite and end % 1 for end in (low, high)):
                raise Misuse
            index = sympy.Symbol(variable.name, integer=True)
            term = expression.subs(variable, index)
            _check_terms(term, index, low, high)
            expression = kind(term, (index, low, high)).doit()
            if expression.has(kind):
                if expression.free_symbols:
                    continue
                if (high - low).is_infinite and not kind(term, (index, low, high)).is_convergent():
                    raise undefined("The series does not converge.")
                raise unsolved("No closed form was found. Give a finite upper bound for a partial result.")
        return expression

    def subs(self, expression: Any, variables: Any, values: Any) -> Any:
        names, replacements = sympy.flatten([variables]), sympy.flatten([values])
        if len(names) != len(replacements):
            raise Misuse
        return with_real_roots(expression).subs(dict(zip(names, replacements, strict=True)), simultaneous=True)

    def collect(self, expression: Any, variable: Any) -> Any:
        return sympy.collect(sympy.expand(expression), variable)

    def apart(self, expression: Any, variable: Any) -> Any:
        return sympy.apart(expression, variable)


def _ranges(arguments: tuple[Any, ...]) -> list[Any]:
    """Accepts `x, a, b` and `(x, a, b), (y, c, d)`."""
    ranges = list(arguments) if isinstance(arguments[0], list) else [list(arguments)]
    for bounds in ranges:
        if not (isinstance(bounds, list) and len(bounds) == 3 and isinstance(bounds[0], sympy.Symbol)):
            raise Misuse
        if not all(isinstance(bound, sympy.Expr) for bound in bounds):
            raise Misuse
    return ranges


def _check_terms(term: Any, index: Any, low: Any, high: Any) -> None:
    """A closed form can pass straight over a term that divides by zero."""
    divisor = sympy.denom(sympy.together(term))
    if divisor.free_symbols == {index} and divisor.is_polynomial(index) and low.is_number and high.is_number:
        for root in sympy.roots(divisor, index, filter="Z"):
            if low <= root <= high:
                raise undefined(f"The term for {index} = {root} divides by zero. Check the bounds.")


def _quadrature(expression: Any, variable: Any, low: Any, high: Any, digits: int, effort: int) -> Any:
    """The integral by quadrature, if two different divisions of the range agree on it."""

    def number(value: Any) -> Any:
        return mpmath.mpmathify(value.evalf(digits + 10))

    def integrand(point: Any) -> Any:
        return number(expression.xreplace({variable: sympy.Float(point, digits + 10)}))

    with mpmath.workdps(digits + 8):
        try:
            start, end = number(low), number(high)
            if mpmath.isfinite(start) and mpmath.isfinite(end):
                middle = start + (end - start) / mpmath.e
            else:
                middle = next((a + mpmath.sign(b) for a, b in ((start, end), (end, start)) if mpmath.isfinite(a)), 1)
            whole = mpmath.quad(integrand, [start, end], maxdegree=effort)
            split = mpmath.quad(integrand, [start, middle, end], maxdegree=effort)
        except (TypeError, ValueError, ArithmeticError):
            return None
        if not abs(whole - split) < abs(whole) * mpmath.mpf(10) ** -digits:
            return None
        return sympy.Float(split.real, digits + 8) + sympy.I * sympy.Float(split.imag, digits + 8)
