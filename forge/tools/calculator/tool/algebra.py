"""Builds sympy objects from a tree, node by node. No text ever reaches sympy's own parser."""

import operator
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy  # type: ignore[import-untyped, unused-ignore]

from . import calculus, equations
from .algebra_display import Phrase, decimal_parts, present
from .algebra_functions import ELEMENTARY, MATRIX, STRUCTURAL, as_matrix, flatten
from .arithmetic import Complex
from .functions import AGGREGATES
from .job import MAX_PRECISION, Answer, Limits, Tree, division_by_zero, invalid, too_large
from .numeric import NeedsAlgebra, calculate, is_indexed
from .root_finding import solve_numerically
from .vocabulary import BINDING

CONSTANTS = {"pi": sympy.pi, "tau": 2 * sympy.pi, "oo": sympy.oo}
CONSTANTS |= dict.fromkeys("eE", sympy.E) | dict.fromkeys("iI", sympy.I)
OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": lambda left, right: sympy.floor(left / right),
    "mod": sympy.Mod,
}
KEEPS_FORM = frozenset({"simplify", "expand", "factor", "cancel", "together", "apart", "collect"})


def answer(tree: Tree, limits: Limits, deadline: float) -> Answer:
    builder = Builder(tree, limits, deadline)
    value = builder.build(tree)
    if equations.is_statement(value):
        value = equations.solve(builder.divisors, limits.digits, value)
    root = tree[0] if isinstance(tree, tuple) else None
    if isinstance(value, sympy.Expr) and value.free_symbols and root not in KEEPS_FORM | BINDING:
        builder.notes["Letters were read as variables, not as units."] = None
    return present(value, limits, root in KEEPS_FORM, root == "round")._replace(note=" ".join(builder.notes) or None)


class Builder:
    def __init__(self, root: Tree, limits: Limits, deadline: float) -> None:
        self.root = root
        self.limits = limits
        self.deadline = deadline
        self.names = dict(CONSTANTS)
        self.divisors: list[Any] = []  # sympy cancels x/x at once, so what was divided by is remembered here.
        self.notes: dict[str, None] = {}

    def build(self, tree: Tree) -> Any:
        if isinstance(tree, int | Fraction):
            return sympy.Rational(tree.numerator, tree.denominator)
        if isinstance(tree, str):
            if self.names.get(tree) is sympy.I:
                self.notes[f"{tree} is the imaginary unit."] = None
            return self.names[tree] if tree in self.names else sympy.Symbol(tree, real=True)
        if isinstance(tree, list):
            return [self.build(item) for item in tree]
        match tree:
            case ("chain", first, *steps):
                return self.chain(first, steps)
            case ("compare", first, *steps):
                sides = [self.operand(side) for side in (first, *(side for _, side in steps))]
                return equations.every(list(map(equations.relate, sides, (sign for sign, _ in steps), sides[1:])))
            case ("eq", left, right):
                return self.build(("compare", left, ("==", right)))
            case ("and", *statements):
                return equations.every(self.build(statements))
            case ("or", *statements):
                return sympy.Or(*self.build(statements))
            case ("evalf" | "range", *_):
                raise invalid("N() goes around the whole expression, and range() inside sum, mean and their like.")
        with suppress(NeedsAlgebra):
            if tree[0] in AGGREGATES and self.names == CONSTANTS and (value := self.exactly(tree)) is not None:
                return value
        if tree[0] in BINDING and (tree[0] not in AGGREGATES or is_indexed(tree)):
            return self.binding_call(tree[0], tree[1:])
        arguments = self.build(list(tree[1:]))
        if tree[0] in ("gcd", "lcm") and tree is self.root and sympy.Tuple(*flatten(arguments)).free_symbols:
            # As polynomials, k and 12 share no factor, which would be false of the k in a sum or an equation.
            return reduce(getattr(sympy, tree[0]), flatten(arguments))
        return self.call(tree[0], arguments)

    def operand(self, tree: Tree) -> Any:
        return as_operand(self.build(tree))

    def chain(self, first: Tree, steps: list[Tree]) -> Any:
        value = self.operand(first)
        for sign, tree in steps:
            operand = self.operand(tree)
            if sign in "+-" and value.is_Matrix != operand.is_Matrix:
                raise invalid("A number cannot be added to a matrix. For a multiple of the identity, use 2*eye(3).")
            if sign in ("/", "//", "mod"):
                if operand.is_Matrix:
                    raise invalid("There is no division by a matrix. Multiply by inv(...) instead.")
                if operand.is_zero:
                    raise division_by_zero()
                self.divisors.append(operand)
            try:
                value = OPERATORS[sign](value, operand)
            except sympy.ShapeError as error:
                raise invalid(f"{error} For two vectors, use dot() or cross().") from None
        return value

    def binding_call(self, name: str, trees: tuple[Tree, ...]) -> Any:
        """Within sum(i^2, i, 1, 9), i is a variable and not the imaginary unit."""
        outer = dict(self.names)
        for tree in trees[1:] if name == "solve" else trees[1:2]:
            for variable in tree[: None if name == "solve" else 1] if isinstance(tree, list) else [tree]:
                if variable in ("i", "I", "e", "E", "tau"):
                    self.names.pop(variable, None)
        arguments = self.build(list(trees))
        self.names = outer
        if name == "solve":
            return equations.solve(self.divisors, self.limits.digits, *arguments)
        if name == "nsolve":
            self.notes["This is the solution found from that starting point; there may be others."] = None
            return solve_numerically(self.limits.digits, *arguments)
        return calculus.Calculus(self.limits.digits, self.notes).call(name, as_operand(arguments[0]), arguments[1:])

    def call(self, name: str, arguments: list[Any]) -> Any:
        if name in MATRIX:
            return MATRIX[name](*map(as_matrix, arguments))
        if name in STRUCTURAL:
            return STRUCTURAL[name](*map(as_operand, arguments))
        arguments = [as_operand(value) for value in (flatten(arguments) if name in AGGREGATES else arguments)]
        if any(value.is_Matrix for value in arguments):
            return matrix_call(name, arguments)
        if all(value.is_Rational for value in arguments):
            # The numeric side has the size limits and the conventions, such as how halves round.
            if (value := self.exactly((name, *map(as_tree, arguments)))) is not None:
                return value
        elif name == "pow" and arguments[1].is_negative:
            self.divisors.append(arguments[0])
        if name in ELEMENTARY and not (name == "pow" and len(arguments) == 3):
            return ELEMENTARY[name](*arguments)
        if not all(value.is_number and value.is_finite for value in arguments):
            raise invalid(f"{name} needs finite numbers, not variables.")
        return self.approximately(name, arguments)

    def exactly(self, tree: Tree) -> Any:
        value, approximate = calculate(tree, self.limits, self.deadline)
        parts = value if isinstance(value, Complex) else (value, 0)
        if any(isinstance(part, Decimal) and abs(part.adjusted()) > self.limits.exact_bits // 4 for part in parts):
            raise too_large("A number in the expression is too long for exact algebra. Use a variable in its place.")
        return None if approximate else self.build(parts[0]) + self.build(parts[1]) * sympy.I

    def approximately(self, name: str, arguments: list[Any]) -> Any:
        digits = self.limits.digits + 10
        working = MAX_PRECISION + digits if name == "round" else 2 * digits
        trees = [
            as_tree(value) if value.is_Rational else ("complex", *map(as_tree, decimal_parts(value, working)))
            for value in arguments
        ]
        if name == "round":
            return self.exactly((name, *trees))
        value, _ = calculate((name, *trees), self.limits._replace(digits=digits), self.deadline)
        return sympy.Float(str(value), digits) if isinstance(value, Decimal) else sympy.Float(self.build(value), digits)


def as_tree(number: Any) -> Tree:
    value = Fraction(number) if isinstance(number, Decimal | int) else Fraction(int(number.p), int(number.q))
    return value.numerator if value.denominator == 1 else value


def as_operand(value: Any) -> Any:
    if isinstance(value, list):
        return as_matrix(value)
    if isinstance(value, Phrase) or not isinstance(value, sympy.Expr | sympy.MatrixBase):
        raise invalid("An equation, or the outcome of solve, cannot be used as a value. Take one step at a time.")
    return value


def matrix_call(name: str, arguments: list[Any]) -> Any:
    matrix = arguments[0]
    if name == "neg":
        return -matrix
    if name == "pow" and len(arguments) == 2 and not arguments[1].is_Matrix and matrix.is_square:
        return MATRIX["inv"](matrix) ** -arguments[1] if arguments[1].is_negative else matrix ** arguments[1]
    raise invalid(f"{name} cannot be applied to this list or matrix. Apply it to one value at a time.")
