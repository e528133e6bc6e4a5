"""Powers, roots and logarithms, exact where the result is rational."""

import math
from fractions import Fraction

from .arithmetic import (
    HALF,
    SHORT_BITS,
    Complex,
    Number,
    apply,
    as_integer,
    bounded,
    divide,
    multiply,
    negate,
    parts,
    quotient,
    settle,
    sign,
    size_in_bits,
)
from .balls import ATTEMPT, MAX_SCALE, Ball, out_of_range, to_ball
from .job import division_by_zero, too_large, undefined


def power(base: Number, exponent: Number) -> Number:
    if isinstance(base, tuple) or type(exponent) is not int:
        return _general_power(base, exponent)
    top, bottom = base.as_integer_ratio()
    size, count = (abs(top) | bottom).bit_length(), abs(exponent)
    if not top and exponent < 0:
        raise division_by_zero()
    if size == 1:  # 0, 1 or -1, to a power of any length.
        return int(top ** (count and 2 - count % 2))
    if size * count < SHORT_BITS:
        return quotient(top**count, bottom**count) if exponent >= 0 else quotient(bottom**count, top**count)
    if (size - 1) * count > ATTEMPT.get().exact_bits:
        return _general_power(base, exponent)
    # A Fraction's power is known to be in lowest terms, which spares a long gcd.
    return bounded(Fraction(base) ** exponent)


def _general_power(base: Number, exponent: Number) -> Number:
    if base == 0:
        if sign(parts(exponent)[0]) <= 0:
            raise division_by_zero()
        return 0
    if not isinstance(base, Complex) and sign(base) < 0:
        exponent = settle(exponent)
        if isinstance(exponent, int | Fraction) and (exponent.denominator % 2 or exponent.denominator == 2):
            # An odd root of a negative number is the real one: (-8)^(1/3) is -2.
            unit = -1 if exponent.denominator % 2 else Complex(0, 1)
            return multiply(_by_squaring(unit, exponent.numerator % 4), power(negate(base), exponent))
    elif isinstance(exponent, int) and isinstance(base, tuple) and abs(exponent) <= (1024 if size_in_bits(base) else 8):
        result = _by_squaring(base, abs(exponent))
        return result if exponent >= 0 else divide(1, result)
    elif isinstance(exponent, Fraction) and (root := _rational_root(base, exponent.denominator)):
        return power(root, exponent.numerator)
    return apply("sqrt", base) if exponent == HALF else exp(multiply(exponent, ln(base)))


def _rational_root(value: Number, degree: int) -> Number | None:
    """The root of a positive number, where it is exact."""
    if isinstance(value, tuple):
        return None
    top, bottom = value.as_integer_ratio()
    above = _exact_root(top, degree)
    below = above and _exact_root(bottom, degree)
    return quotient(above, below) if above and below else None


def _by_squaring(base: Number, exponent: int) -> Number:
    result: Number = 1
    for bit in f"{exponent:b}":
        result = multiply(result, result)
        if bit == "1":
            result = multiply(result, base)
    return result


def _exact_root(number: int, degree: int) -> int | None:
    if number == 1 or degree >= number.bit_length():
        return 1 if number == 1 else None
    if degree == 2:
        root = math.isqrt(number)
    else:
        # Newton's method, from a floating-point estimate that is just too high.
        logarithm = math.log2(number) / degree
        shift = max(0, int(logarithm) - 40)
        root = (int(2 ** (logarithm - shift) * (1 + 1e-8)) + 1) << shift
        while (better := ((degree - 1) * root + number // root ** (degree - 1)) // degree) < root:
            ATTEMPT.get().check_deadline()
            root = better
    return root if root**degree == number else None


def modular_power(base: Number, exponent: Number, modulus: Number) -> Number:
    a, b, m = (as_integer(value, "pow with a modulus") for value in (base, exponent, modulus))
    if not m:
        raise division_by_zero()
    if (b.bit_length() + 10) * m.bit_length() ** 2 > 8200**3:
        raise too_large("The exponent and the modulus are too long. Keep them within 8,192 bits.")
    try:
        return pow(a, b, m)
    except ValueError:
        raise undefined("The base has no inverse for this modulus, since they share a factor.") from None


def sqrt(value: Number) -> Number:
    if isinstance(value, tuple) or value <= 0:
        return power(value, HALF)
    return _rational_root(value, 2) or apply("sqrt", value)


def exp(value: Number) -> Number:
    if value == 0:
        return 1
    if abs(to_ball(parts(value)[0]).middle) > MAX_SCALE:
        raise out_of_range()
    return apply("exp", value)


def ln(value: Number) -> Number:
    if value == 0:
        raise undefined("The logarithm of 0 has no value. Check the argument.")
    return 0 if value == 1 else apply("log", value)


def log(value: Number, base: Number | None = None) -> Number:
    if base is None:
        return ln(value)
    if not isinstance(value, tuple) and isinstance(base, int) and value > 0 and base > 1:
        top, bottom = value.as_integer_ratio()
        guess = round(math.log(top, base) - math.log(bottom, base))
        if (top, bottom) == (base ** max(guess, 0), base ** max(-guess, 0)):
            return guess
    divisor = ln(base)
    if not isinstance(divisor, Ball | Complex):
        raise undefined("There is no logarithm to base 1. The value comes first: log(8, 2) is 3.")
    return divide(ln(value), divisor)
