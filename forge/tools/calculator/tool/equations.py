"""Solves equations and inequalities. The answer is every solution or an error, never some of them."""

from typing import Any

import sympy  # type: ignore[import-untyped, unused-ignore]
from sympy.core.relational import Relational  # type: ignore[import-untyped, unused-ignore]

from .algebra_display import Phrase, decimal_parts
from .algebra_functions import with_real_roots
from .confirmation import confirm_region, confirm_roots
from .job import invalid, undefined, unsolved
from .root_finding import real_roots

MAX_COMPLEX_DEGREE = 8  # Nobody who solves (1 + r)^30 = 2 wants its 28 complex roots.
NO_SOLUTION = Phrase(["no solution"])
NO_REAL_SOLUTION = Phrase(["no real solution"])
PERIODIC = (sympy.sin, sympy.cos, sympy.tan, sympy.cot, sympy.sec, sympy.csc, sympy.Mod, sympy.floor, sympy.ceiling)


def relate(left: Any, sign: str, right: Any) -> Any:
    if left.is_Matrix or right.is_Matrix:
        if sign != "==" or getattr(left, "shape", None) != getattr(right, "shape", None):
            raise invalid("A matrix can only be compared, with =, to another of the same shape.")
        return every([relate(a, sign, b) for a, b in zip(left, right, strict=True)])
    if left.has(sympy.nan, sympy.zoo) or right.has(sympy.nan, sympy.zoo):
        raise undefined("One side of the comparison has no value.")
    if left.free_symbols or right.free_symbols:
        return sympy.Rel(left, right, sign, evaluate=False)
    if left.is_finite and right.is_finite and _vanishes(left - right):
        left = right
    return sympy.Rel(left, right, sign)


def every(statements: list[Any]) -> Any:
    """A system is a list, since sympy's And would simplify its equations."""
    flat = [part for item in statements for part in (item if isinstance(item, list) else [item])]
    if not all(isinstance(item, sympy.logic.boolalg.Boolean) and not item.is_Symbol for item in flat):
        raise invalid("'and' joins comparisons, as in x > 1 and x < 3.")
    if not any(item.free_symbols for item in flat):
        return sympy.And(*flat)
    return flat if len(flat) > 1 else flat[0]


def is_statement(value: Any) -> bool:
    return any(isinstance(item, Relational | sympy.Or) for item in (value if isinstance(value, list) else [value]))


def solve(divisors: list[Any], digits: int, problem: Any, *names: Any) -> Any:
    given = sympy.flatten([problem, *(name for name in names if is_statement(name))])
    statements = [sympy.Eq(item, 0, evaluate=False) if isinstance(item, sympy.Expr) else item for item in given]
    present = sorted(set().union(*(item.free_symbols for item in statements)), key=str)
    unknowns = sympy.flatten([name for name in names if not is_statement(name)]) or present
    if not unknowns or not set(unknowns) <= set(present):
        raise invalid("Name a variable that is in the equation, as in solve(2*x = 6, x).")
    if sympy.false in statements:
        return NO_SOLUTION
    statements = [item for item in statements if item is not sympy.true]
    if not all(isinstance(item, sympy.Eq) for item in statements):
        return _inequalities(statements, present, divisors)
    zeros = [item.lhs - item.rhs for item in statements]
    if len(zeros) == 1 and len(unknowns) > 1:
        if sympy.simplify(zeros[0]) == 0:
            return sympy.true
        raise invalid(f"There are several variables. Say which to solve for: solve(..., {unknowns[0]}).")
    if len(zeros) == 1 and len(present) == 1:
        return _one_equation(zeros[0], unknowns[0], divisors, digits)
    return _system(zeros, unknowns, divisors)


def _one_equation(zero: Any, unknown: Any, divisors: list[Any], digits: int) -> Phrase:
    is_rational = zero.is_rational_function(unknown)
    if (sympy.cancel(zero) if is_rational else sympy.simplify(zero)) == 0:
        return _describe(_without_poles(_within_domain(sympy.Reals, zero, unknown), unknown, divisors), unknown)
    if is_rational:
        return _polynomial(sympy.Poly(sympy.numer(sympy.cancel(zero)), unknown), divisors, digits)
    written, zero = zero, with_real_roots(zero)
    solutions = sympy.Union(*(sympy.solveset(form, unknown, sympy.Reals) for form in {written, zero}))
    if isinstance(solutions, sympy.FiniteSet) or solutions is sympy.EmptySet:
        solutions = sympy.FiniteSet(*(root for root in solutions if _holds_in_reals(zero, {unknown: root})))
        phrase = _listed([{unknown: root} for root in solutions], divisors) if solutions else NO_REAL_SOLUTION
    else:
        solutions = _within_domain(solutions, zero, unknown)
        phrase = _describe(_without_poles(solutions, unknown, divisors), unknown)
    confirm_roots(zero, unknown, solutions)
    return phrase


def _polynomial(polynomial: Any, divisors: list[Any], digits: int) -> Phrase:
    left_out = False
    if polynomial.domain.is_ZZ or polynomial.domain.is_QQ:
        polynomial = polynomial.sqf_part()
        roots = polynomial.all_roots() if polynomial.degree() <= MAX_COMPLEX_DEGREE else real_roots(polynomial, digits)
        left_out = len(roots) < polynomial.degree()
    else:
        roots = sympy.roots(polynomial, multiple=True)
        if len(roots) < polynomial.degree():
            raise _no_closed_form()
    listed = _listed([{polynomial.gen: root} for root in dict.fromkeys(roots)], divisors)
    if not left_out:
        return listed
    return NO_REAL_SOLUTION if listed is NO_SOLUTION else Phrase([*listed.parts, " (real solutions only)"])


def _system(zeros: list[Any], unknowns: list[Any], divisors: list[Any]) -> Phrase:
    if any(call.has(*unknowns) for zero in zeros for call in zero.atoms(*PERIODIC)):
        raise unsolved("Periodic equations are solved only one at a time, with no other variable in them.")
    rational = all(zero.is_rational_function(*unknowns) for zero in zeros)
    # Polynomials are solved over the complex numbers, here as in `_one_equation`.
    stand_ins = {name: sympy.Dummy(name.name) if rational else name for name in unknowns}
    originals = {stand_in: name for name, stand_in in stand_ins.items()}
    system = [zero.xreplace(stand_ins) for zero in zeros]
    found = sympy.solve(system, list(originals), dict=True)
    if rational:
        _check_complete(system, list(originals), len(found))
    if not found:
        if not rational or set().union(*(zero.free_symbols for zero in zeros)) - set(unknowns):
            raise unsolved("No solution was found. Name every unknown, or solve one equation at a time.")
        if all(sympy.simplify(zero) == 0 for zero in zeros):
            return Phrase(["True"])
    solutions = [{originals[name]: row[name].xreplace(originals) for name in originals if name in row} for row in found]
    return _listed(solutions, divisors)


def _check_complete(system: list[Any], unknowns: list[Any], found: int) -> None:
    """sympy leaves out, without a word, the roots that it cannot write in radicals."""
    numerators = [sympy.numer(sympy.together(zero)) for zero in system]
    basis = sympy.groebner(numerators, *unknowns, order="lex")
    if basis.is_zero_dimensional and not found >= sympy.degree(sympy.sqf_part(basis.exprs[-1]), unknowns[-1]):
        try:
            sympy.solve_poly_system(numerators, *unknowns, strict=True)
        except sympy.polys.polyerrors.UnsolvableFactorError:
            raise _no_closed_form() from None


def _inequalities(statements: list[Any], present: list[Any], divisors: list[Any]) -> Phrase:
    if len(present) != 1 or any(call.free_symbols for item in statements for call in item.atoms(*PERIODIC)):
        raise unsolved("Inequalities are solved only in one variable, and without periodic functions.")
    unknown = present[0]

    def region(statement: Any) -> Any:
        if isinstance(statement, sympy.Or | sympy.And):
            combine = sympy.Union if isinstance(statement, sympy.Or) else sympy.Intersection
            return combine(*map(region, statement.args))
        relation = with_real_roots(statement)
        solutions = sympy.solveset(relation, unknown, sympy.Reals)
        if solutions.has(sympy.ConditionSet):
            raise _no_closed_form()
        if isinstance(relation, sympy.Eq):
            confirm_roots(relation.lhs - relation.rhs, unknown, solutions)
        else:
            confirm_region(relation, unknown, solutions)
        return solutions

    return _describe(_without_poles(sympy.Intersection(*map(region, statements)), unknown, divisors), unknown)


def _within_domain(solutions: Any, zero: Any, unknown: Any) -> Any:
    """log(x^2) = 2*log(x) holds only where both sides are real."""
    for part in with_real_roots(zero).atoms(sympy.log, sympy.Pow):
        inside = part.args[0]
        if inside.has(unknown) and inside.is_rational_function(unknown):
            if isinstance(part, sympy.log):
                solutions &= sympy.solveset(inside > 0, unknown, sympy.Reals)
            elif part.exp.is_Rational and not part.exp.is_Integer:
                solutions &= sympy.solveset(inside >= 0, unknown, sympy.Reals)
    return solutions


def _without_poles(solutions: Any, unknown: Any, divisors: list[Any]) -> Any:
    for divisor in divisors:
        if divisor.free_symbols == {unknown} and divisor.is_rational_function(unknown):
            solutions -= sympy.solveset(divisor, unknown, sympy.Reals)
    return solutions


def _vanishes(number: Any) -> bool:
    return bool(number == 0 or (number.is_number and not any(decimal_parts(number, 15))))


def _holds_in_reals(zero: Any, solution: dict[Any, Any]) -> bool:
    """Squaring and merging logarithms bring in roots that the equation as written does not have."""
    parts = [part.subs(solution) for part in zero.atoms(sympy.Pow, sympy.log)]
    if any(part.has(sympy.zoo, sympy.nan) or decimal_parts(part, 15)[1] for part in parts):
        return False
    return _vanishes(zero.subs(solution))


def _listed(solutions: list[dict[Any, Any]], divisors: list[Any]) -> Phrase:
    def divides_by_zero(solution: dict[Any, Any]) -> bool:
        values = (divisor.subs(solution) for divisor in divisors if divisor.free_symbols)
        return any(value.has(sympy.zoo, sympy.nan) or _vanishes(value) for value in values)

    def position(solution: dict[Any, Any]) -> list[Any]:
        numbers = [decimal_parts(value, 15) if value.is_number else (0, 0) for value in solution.values()]
        return [(bool(imag), real, imag) for real, imag in numbers]

    kept = sorted((solution for solution in solutions if not divides_by_zero(solution)), key=position)
    rows = [Phrase.joined(", ", ([f"{name} = ", value] for name, value in row.items())).parts for row in kept]
    return Phrase.joined(" or ", rows) if rows else NO_SOLUTION


def _describe(solutions: Any, unknown: Any) -> Phrase:
    if solutions is sympy.EmptySet:
        return NO_SOLUTION
    if solutions == sympy.Reals:
        return Phrase([f"any real {unknown}"])
    counter = sympy.Symbol("k" if unknown.name == "n" else "n")
    rows: list[list[Any]] = []
    pieces = solutions.args if isinstance(solutions, sympy.Union) else [solutions]
    for piece in pieces:
        if isinstance(piece, sympy.FiniteSet):
            rows += [[f"{unknown} = ", value] for value in piece]
        elif isinstance(piece, sympy.Interval):
            rows.append(_interval(piece, unknown))
        elif isinstance(piece, sympy.ImageSet) and piece.base_sets == (sympy.Integers,):
            rows.append([f"{unknown} = ", sympy.expand(piece.lamda(counter))])
        else:
            raise _no_closed_form()
    phrase = Phrase.joined(" or ", rows)
    return Phrase([*phrase.parts, f", for any integer {counter}"]) if solutions.has(sympy.ImageSet) else phrase


def _interval(interval: Any, unknown: Any) -> list[Any]:
    below, above = ("" if is_open else "=" for is_open in (interval.left_open, interval.right_open))
    if interval.end.is_infinite:
        return [f"{unknown} >{below} ", interval.start]
    start = [] if interval.start.is_infinite else [interval.start, f" <{below} "]
    return [*start, f"{unknown} <{above} ", interval.end]


def _no_closed_form() -> Exception:
    return unsolved("The solutions have no closed form that could be found. Find one with nsolve(equation, x, guess).")
