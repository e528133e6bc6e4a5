"""Every function that can be worked out without algebra."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cmp_to_key, partial, reduce

from .arithmetic import (
    HALF,
    Complex,
    Number,
    add,
    apply,
    as_integer,
    as_real,
    bounded,
    conjugate,
    constant,
    divide,
    floor,
    multiply,
    negate,
    order,
    parts,
    remainder,
    settle,
    sign,
    squared_size,
    subtract,
)
from .balls import ATTEMPT, MAX_SCALE, to_ball
from .job import invalid, too_large, undefined
from .powers import exp, ln, log, power, sqrt

MAX_SPECIAL_BITS = 4096  # Beyond this, one call of gamma or erf can outlast the deadline.
BY_VALUE = cmp_to_key(order)


def absolute(value: Number) -> Number:
    return sqrt(squared_size(value)) if isinstance(value, Complex) else multiply(sign(value), value)


def round_half_up(value: Number, places: Number = 0) -> Number:
    scale = power(10, as_integer(places, "round"))
    if isinstance(scale, int) and not isinstance(value, tuple):
        top, bottom = value.as_integer_ratio()
        return divide((2 * abs(top) * scale + bottom) // (2 * bottom) * (1 if top > 0 else -1), scale)
    return divide(multiply(sign(value), floor(add(multiply(absolute(value), scale), HALF))), scale)


def radians(angle: Number) -> Number:
    return multiply(divide(angle, 180), constant("pi"))


def ratio(name: str, top: str | None, bottom: str, angle: Number) -> Number:
    divisor = apply(bottom, angle)
    if not divisor:
        raise undefined(f"{name} has no value at this angle, where {bottom} is 0.")
    return divide(apply(top, angle) if top else 1, divisor)


def inverse(name: str, value: Number) -> Number:
    """These functions have branch points at 1 and -1, so a value that stands for one of them must be exactly that."""
    return apply(name, settle(value))


def atan2(y: Number, x: Number) -> Number:
    if not sign(x):
        if not sign(y):
            raise undefined("The point (0, 0) has no angle.")
        return radians(90 * sign(y))
    angle = apply("atan", divide(as_real(y), x))
    return angle if sign(x) > 0 else add(angle, radians(180 * (sign(y) or 1)))


def special(name: str, value: Number) -> Number:
    if ATTEMPT.get().bits > MAX_SPECIAL_BITS or (name != "gamma" and abs(to_ball(as_real(value)).middle) > 10**6):
        raise too_large(f"{name} cannot be worked out that far. Use a smaller argument or fewer digits.")
    return apply(name, value)


def saturating(name: str, value: Number) -> Number:
    """These come exponentially close to a limit, and 1 - tanh(1000) must not pass for zero."""
    attempt = ATTEMPT.get()
    distance = int(min(abs(to_ball(parts(value)[0]).middle), MAX_SCALE))
    attempt.scale = max(attempt.scale, distance if name == "tanh" else distance**2 // 2)
    return apply(name, value) if name == "tanh" else special(name, value)


def is_short(count: int, largest: int) -> bool:
    """Whether a product of `count` numbers up to `largest` can be kept exact."""
    return count * largest.bit_length() <= ATTEMPT.get().exact_bits


def factorial(value: Number) -> Number:
    value = settle(value)
    if isinstance(value, int):
        if value < 0:
            raise undefined("A negative whole number has no factorial, and gamma has no value at 0, -1, -2, ...")
        if is_short(value, value):
            return math.factorial(value)
    return special("gamma", add(value, 1))


def natural(value: Number, function: str) -> int:
    whole = as_integer(value, function)
    if whole < 0:
        raise invalid(f"{function} needs a whole number that is not negative.")
    return whole


def double_factorial(value: Number) -> Number:
    half, odd = divmod(natural(value, "The double factorial"), 2)
    even = multiply(power(2, half), factorial(half))
    return divide(factorial(2 * half + 1), even) if odd else even


def permutations(total: Number, chosen: Number) -> Number:
    n, k = natural(total, "perm"), natural(chosen, "perm")
    return math.perm(n, k) if k > n or is_short(k, n) else divide(factorial(n), factorial(n - k))


def binomial(total: Number, chosen: Number) -> Number:
    total, k = settle(total), as_integer(chosen, "binomial")
    if k < 0:
        return 0
    if not isinstance(total, int):
        product: Number = 1
        for step in range(k):
            product = divide(multiply(product, subtract(total, step)), step + 1)
        return product
    if total < 0:
        return multiply(power(-1, k), binomial(k - total - 1, k))
    if k > total or is_short(min(k, total - k), total):
        return math.comb(total, k)
    return divide(permutations(total, k), factorial(k))


def fibonacci(index: Number) -> Number:
    current: Number = 0
    following: Number = 1
    for bit in f"{natural(index, 'fibonacci'):b}":
        current, following = (
            multiply(current, subtract(multiply(2, following), current)),
            add(multiply(current, current), multiply(following, following)),
        )
        if bit == "1":
            current, following = following, add(current, following)
    return current


def total(*values: Number) -> Number:
    return reduce(add, values)


def mean(*values: Number) -> Number:
    return divide(total(*values), len(values))


def median(*values: Number) -> Number:
    ordered = sorted(values, key=BY_VALUE)
    return mean(ordered[len(values) // 2], ordered[(len(values) - 1) // 2])


def variance(correction: int, *values: Number) -> Number:
    if len(values) <= correction:
        raise invalid("The spread of a sample needs at least two values.")
    centre = mean(*values)
    return divide(total(*(squared_size(subtract(value, centre)) for value in values)), len(values) - correction)


def common(operation: Callable[[int, int], int], start: int, *values: Number) -> Number:
    name = operation.__name__
    result: Number = start
    for value in values:
        result = bounded(operation(as_integer(result, name), as_integer(value, name)))
    return result


# These take their values one by one, or in lists.
AGGREGATES: dict[str, Callable[..., Number]] = {
    "min": lambda *values: min(values, key=BY_VALUE),
    "max": lambda *values: max(values, key=BY_VALUE),
    "sum": total,
    "prod": lambda *values: reduce(multiply, values),
    "count": lambda *values: len(values),
    "mean": mean,
    "median": median,
    "variance": partial(variance, 1),
    "pvariance": partial(variance, 0),
    "stdev": lambda *values: sqrt(variance(1, *values)),
    "pstdev": lambda *values: sqrt(variance(0, *values)),
    "gcd": partial(common, math.gcd, 0),
    "lcm": partial(common, math.lcm, 1),
    "hypot": lambda *values: sqrt(total(*map(squared_size, values))),
}

NUMERIC: dict[str, Callable[..., Number]] = {
    **AGGREGATES,
    **{name: partial(apply, name) for name in ("sin", "cos", "atan", "sinh", "cosh", "asinh")},
    **{name: partial(inverse, name) for name in ("asin", "acos", "acosh", "atanh")},
    **{name: partial(saturating, name) for name in ("tanh", "erf", "erfc")},
    "tan": partial(ratio, "tan", "sin", "cos"),
    "cot": partial(ratio, "cot", "cos", "sin"),
    "sec": partial(ratio, "sec", None, "cos"),
    "csc": partial(ratio, "csc", None, "sin"),
    "sind": lambda angle: apply("sin", radians(angle)),
    "cosd": lambda angle: apply("cos", radians(angle)),
    "tand": lambda angle: ratio("tan", "sin", "cos", radians(angle)),
    "asec": lambda value: inverse("acos", divide(1, value)),
    "acsc": lambda value: inverse("asin", divide(1, value)),
    "acot": lambda value: apply("atan", divide(1, value)) if value else radians(90),
    "atan2": atan2,
    "radians": radians,
    "degrees": lambda angle: divide(multiply(angle, 180), constant("pi")),
    "neg": negate,
    "percent": lambda value: divide(value, 100),
    "rational": divide,
    "mod": remainder,
    "sqrt": sqrt,
    "cbrt": lambda value: power(value, Fraction(1, 3)),
    "root": lambda value, degree: power(value, divide(1, degree)),
    "isqrt": lambda value: math.isqrt(natural(value, "isqrt")),
    "exp": exp,
    "ln": ln,
    "log": log,
    "log2": lambda value: log(value, 2),
    "log10": lambda value: log(value, 10),
    "abs": absolute,
    "sign": sign,
    "floor": floor,
    "ceil": lambda value: -floor(negate(value)),
    "trunc": lambda value: sign(value) * floor(absolute(value)),
    "round": round_half_up,
    "complex": lambda real, imag: add(real, multiply(imag, Complex(0, 1))),
    "re": lambda value: parts(value)[0],
    "im": lambda value: parts(value)[1],
    "conj": conjugate,
    "arg": lambda value: atan2(*reversed(parts(value))),
    "factorial": factorial,
    "factorial2": double_factorial,
    "gamma": lambda value: factorial(subtract(value, 1)),
    "binomial": binomial,
    "perm": permutations,
    "fibonacci": fibonacci,
}
