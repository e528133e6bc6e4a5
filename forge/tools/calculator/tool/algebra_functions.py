"""The functions that take variables or matrices."""

from collections.abc import Callable, Iterator
from typing import Any

import sympy  # type: ignore[import-untyped, unused-ignore]

from .algebra_display import Phrase
from .job import invalid, too_large, undefined

MAX_IDENTITY = 100


def flatten(values: Any) -> Iterator[Any]:
    for value in values:
        if isinstance(value, list | sympy.MatrixBase):
            yield from flatten(value)
        else:
            yield value


def power(base: Any, exponent: Any) -> Any:
    if exponent.is_Rational and exponent.q % 2 and exponent.q > 1 and base.is_negative:
        return (-1) ** exponent.p * (-base) ** exponent
    return base**exponent


def with_real_roots(expression: Any) -> Any:
    """x^(1/3) is real for a negative x here, as it is for a negative number, while sympy takes the complex root."""
    return expression.replace(
        lambda part: part.is_Pow and part.exp.is_Rational and part.exp.q % 2 and part.exp.q > 1 and part.base.is_real,
        lambda part: sympy.sign(part.base) ** (part.exp.p % 2) * abs(part.base) ** part.exp,
    )


def radians(angle: Any) -> Any:
    return angle * sympy.pi / 180


def variance(correction: int, *values: Any) -> Any:
    centre = sympy.Add(*values) / len(values)
    return sympy.Add(*(abs(value - centre) ** 2 for value in values)) / (len(values) - correction)


def of_integer(function: Callable[[int], Any], name: str) -> Callable[[Any], Any]:
    def checked(value: Any) -> Any:
        if not value.is_Integer or (value < 1 and name != "isprime"):
            raise invalid(f"{name} needs a positive whole number.")
        return sympy.S(function(int(value)))

    return checked


def factor(value: Any) -> Any:
    if not value.is_Integer or abs(value) < 2:
        return value.applyfunc(sympy.factor) if value.is_Matrix else sympy.factor(value)
    primes = sorted(sympy.factorint(value).items())
    return Phrase([" * ".join(f"{prime}^{count}" if count > 1 else str(prime) for prime, count in primes)])


def identity(size: Any) -> Any:
    if not size.is_Integer or size < 1:
        raise invalid("eye needs a positive whole number.")
    if size > MAX_IDENTITY:
        raise too_large(f"eye makes at most {MAX_IDENTITY} rows.")
    return sympy.eye(size)


def as_matrix(value: Any) -> Any:
    if isinstance(value, sympy.MatrixBase):
        return value
    rows = [row if isinstance(row, list) else [row] for row in value] if isinstance(value, list) else []
    if len({len(row) for row in rows}) != 1 or not all(isinstance(cell, sympy.Expr) for row in rows for cell in row):
        raise invalid("A matrix is a list of rows of one length, as in [[1, 2], [3, 4]].")
    return sympy.Matrix(rows)


def square(matrix: Any) -> Any:
    if not matrix.is_square:
        raise invalid(f"This needs a square matrix, not one of {matrix.rows} by {matrix.cols}.")
    return matrix


def inverse(matrix: Any) -> Any:
    if sympy.simplify(square(matrix).det()) == 0:
        raise undefined("The matrix has no inverse, since its determinant is 0.")
    return matrix.inv()


def eigenvalues(matrix: Any) -> list[Any]:
    values = square(matrix).eigenvals(multiple=True)
    if not all(value.is_number for value in values):
        return list(values)
    return sorted(values, key=lambda value: (round(complex(value).real, 12), complex(value).imag))


def eigenvectors(matrix: Any) -> Phrase:
    return Phrase.joined("; ", [[value, ": ", vectors] for value, _, vectors in square(matrix).eigenvects()])


# Counterparts of the numeric functions, for arguments that are not rational numbers.
ELEMENTARY: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(sympy, name)
        for names in (
            "sin cos tan sec csc cot asin acos atan asec acsc acot atan2 sinh cosh tanh asinh acosh atanh",
            "exp ln log sqrt sign floor re im arg factorial factorial2 fibonacci gamma erf erfc binomial",
        )
        for name in names.split()
    },
    "sind": lambda angle: sympy.sin(radians(angle)),
    "cosd": lambda angle: sympy.cos(radians(angle)),
    "tand": lambda angle: sympy.tan(radians(angle)),
    "radians": radians,
    "degrees": lambda angle: angle * 180 / sympy.pi,
    "neg": lambda value: -value,
    "percent": lambda value: value / 100,
    "rational": lambda top, bottom: top / bottom,
    "complex": lambda real, imag: real + imag * sympy.I,
    "pow": power,
    "root": lambda value, degree: power(value, 1 / degree),
    "cbrt": lambda value: power(value, sympy.Rational(1, 3)),
    "log2": lambda value: sympy.log(value, 2),
    "log10": lambda value: sympy.log(value, 10),
    "abs": sympy.Abs,
    "ceil": sympy.ceiling,
    "trunc": lambda value: sympy.sign(value) * sympy.floor(abs(value)),
    "conj": sympy.conjugate,
    "mod": sympy.Mod,
    "perm": sympy.ff,
    "min": sympy.Min,
    "max": sympy.Max,
    "sum": sympy.Add,
    "prod": sympy.Mul,
    "count": lambda *values: sympy.Integer(len(values)),
    "mean": lambda *values: sympy.Add(*values) / len(values),
    "variance": lambda *values: variance(1, *values),
    "pvariance": lambda *values: variance(0, *values),
    "stdev": lambda *values: sympy.sqrt(variance(1, *values)),
    "pstdev": lambda *values: sympy.sqrt(variance(0, *values)),
    "hypot": lambda *values: sympy.sqrt(sympy.Add(*(abs(value) ** 2 for value in values))),
}

STRUCTURAL: dict[str, Callable[..., Any]] = {
    **{name: getattr(sympy, name) for name in ("simplify", "expand", "cancel", "together", "zeta")},
    **{
        name: of_integer(getattr(sympy, name), name)
        for name in ("isprime", "nextprime", "prevprime", "totient", "divisors")
    },
    "lambertw": sympy.LambertW,
    "factor": factor,
    "eye": identity,
}

MATRIX: dict[str, Callable[..., Any]] = {
    "matrix": lambda matrix: matrix,
    "det": lambda matrix: square(matrix).det(),
    "inv": inverse,
    "transpose": lambda matrix: matrix.T,
    "trace": lambda matrix: square(matrix).trace(),
    "rank": lambda matrix: sympy.Integer(matrix.rank(simplify=True)),
    "rref": lambda matrix: matrix.rref(simplify=True, pivots=False),
    "nullspace": lambda matrix: matrix.nullspace(simplify=True),
    "eigenvals": eigenvalues,
    "eigenvects": eigenvectors,
    "norm": lambda matrix: matrix.norm(),
    "dot": lambda left, right: left.dot(right) if 1 in right.shape and 1 in left.shape else left * right,
    "cross": lambda left, right: left.cross(right),
}
