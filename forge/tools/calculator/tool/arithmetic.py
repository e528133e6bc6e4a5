"""The four operations, order and rounding. A number stays exact for as long as it is rational and of bounded size."""

import math
import threading
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from .balls import ATTEMPT, MAX_WORKING_BITS, Ball, Imprecise, Real, enclose, exact_size, out_of_range, to_ball
from .job import division_by_zero, invalid, undefined

HALF = Fraction(1, 2)
SHORT_BITS = 512
SHORT = 2**SHORT_BITS
# mpmath caches its constants and tables with no lock of its own.
MPMATH_LOCK = threading.Lock()


class Complex(NamedTuple):
    """A number whose imaginary part is not zero."""

    real: Real
    imag: Real


Number: TypeAlias = Real | Complex


def join(real: Any, imag: Any) -> Number:
    return real if imag == 0 else Complex(real, imag)


def parts(value: Number) -> tuple[Real, Real]:
    return value if isinstance(value, Complex) else (value, 0)


def bounded(value: int | Fraction) -> Real:
    """An exact result, as an int where it is whole and as a ball where it has grown too long."""
    if type(value) is int:
        size = value.bit_length()
    else:
        numerator, denominator = value.as_integer_ratio()
        size = (abs(numerator) | denominator).bit_length()
        if denominator == 1:
            value = numerator
    if size < 2000:
        return value
    attempt = ATTEMPT.get()
    attempt.check_deadline()
    return value if size <= attempt.exact_bits else enclose(*to_ball(value))


def quotient(top: int, bottom: int) -> Real:
    if abs(top) < SHORT > abs(bottom):
        return Fraction(top, bottom) if top % bottom else top // bottom
    return bounded(Fraction(top, bottom))


def negate(value: Number) -> Number:
    if isinstance(value, Complex):
        return join(negate(value.real), negate(value.imag))
    return Ball(-value.middle, value.radius) if isinstance(value, Ball) else -value


def add(left: Number, right: Number) -> Number:
    if not isinstance(left, tuple) and not isinstance(right, tuple):
        return bounded(left + right)
    if isinstance(left, Complex) or isinstance(right, Complex):
        return join(*map(add, parts(left), parts(right)))
    a, b = to_ball(left), to_ball(right)
    return enclose(a.middle + b.middle, a.radius + b.radius)


def subtract(left: Number, right: Number) -> Number:
    if not isinstance(left, tuple) and not isinstance(right, tuple):
        return bounded(left - right)
    return add(left, negate(right))


def multiply(left: Number, right: Number) -> Number:
    if not isinstance(left, tuple) and not isinstance(right, tuple):
        return bounded(left * right)
    if isinstance(left, Complex) or isinstance(right, Complex):
        (w, x), (y, z) = parts(left), parts(right)
        return join(subtract(multiply(w, y), multiply(x, z)), add(multiply(w, z), multiply(x, y)))
    a, b = to_ball(left), to_ball(right)
    return enclose(a.middle * b.middle, abs(a.middle) * b.radius + (abs(b.middle) + b.radius) * a.radius)


def divide(left: Number, right: Number) -> Number:
    if not right:
        raise division_by_zero()
    if not isinstance(left, tuple) and not isinstance(right, tuple):
        (p, q), (r, s) = left.as_integer_ratio(), right.as_integer_ratio()
        return quotient(p * s, q * r)
    if isinstance(right, Complex):
        return divide(multiply(left, conjugate(right)), squared_size(right))
    if isinstance(left, Complex):
        return join(divide(left.real, right), divide(left.imag, right))
    a, b = to_ball(left), to_ball(right)
    middle = a.middle / b.middle
    return enclose(middle, (a.radius + abs(middle) * b.radius) / (abs(b.middle) - b.radius))


def conjugate(value: Number) -> Number:
    real, imag = parts(value)
    return join(real, negate(imag))


def squared_size(value: Number) -> Number:
    return add(*(multiply(part, part) for part in parts(value)))


def as_real(value: Number) -> Real:
    if isinstance(value, Complex):
        raise invalid("This needs a real number, and was given a complex one. Take abs(), re() or im() first.")
    return value


def sign(value: Number) -> int:
    real = as_real(value)
    middle = real.middle if isinstance(real, Ball) else real
    return int(middle > 0) - int(middle < 0)


def order(left: Number, right: Number) -> int:
    return sign(subtract(as_real(left), as_real(right)))


def settle(value: Number) -> Number:
    """The integer that a ball stands for, if it stands for one."""
    if not isinstance(value, Ball) or value.radius > 0.25 or abs(value.middle) < 0.5:
        return value
    nearest = int(ATTEMPT.get().mp.nint(value.middle))
    return value if subtract(value, nearest) else nearest


def floor(value: Number) -> int:
    real = as_real(settle(value))
    if not isinstance(real, Ball):
        return math.floor(real)
    if real.radius > 0.25:
        raise Imprecise
    return int(ATTEMPT.get().mp.floor(real.middle))


def as_integer(value: Number, function: str) -> int:
    whole = value if isinstance(value, int) else floor(value)
    if whole is not value and subtract(value, whole):
        raise invalid(f"{function} needs whole numbers. Round the value first.")
    return whole


def floor_divide(left: Number, right: Number) -> Number:
    return floor(divide(left, right))


def remainder(left: Number, right: Number) -> Number:
    return subtract(left, multiply(right, floor_divide(left, right)))


def constant(name: str) -> Real:
    mp = ATTEMPT.get().mp
    with MPMATH_LOCK:
        return enclose(+getattr(mp, name), 0)


def apply(function: str, value: Number) -> Number:
    """One of mpmath's functions. The radius is how far its result moves when its argument does."""
    attempt = ATTEMPT.get()
    mp = attempt.mp
    real, imag = map(to_ball, value) if isinstance(value, Complex) else (to_ball(value), Ball(0, 0))
    point = mp.mpc(real.middle, imag.middle) if imag.middle else real.middle
    if function not in ("log", "sqrt", "atan", "asinh") and mp.mag(point) > attempt.bits - 32:
        raise Imprecise
    if imag.middle or function not in ("log", "sqrt", "exp", "sin", "cos", "atan"):
        # Here mpmath raises its own precision by the scale of the argument, without limit.
        scales = [abs(mp.mag(part.middle)) for part in (real, imag) if part.middle]
        if max(scales, default=0) > MAX_WORKING_BITS:
            raise out_of_range()
    with MPMATH_LOCK:
        compute = getattr(mp, function)
        result = compute(point)
        if not mp.isfinite(result):
            raise undefined(f"{function} has no finite value there. Check its argument.")
        steps = [step for step in (real.radius, imag.radius and mp.mpc(0, imag.radius)) if step]
        radius = sum(4 * abs(compute(point + step) - result) for step in steps)
    if not result.imag:
        return enclose(result.real, radius)
    radius += mp.ldexp(abs(result), 8 - attempt.bits)
    return join(enclose(result.real, radius), enclose(result.imag, radius))


def size_in_bits(value: Number) -> int | None:
    """How long an exact number is, or None for an approximate one."""
    real, imag = parts(value)
    return None if isinstance(real, Ball) or isinstance(imag, Ball) else max(exact_size(real), exact_size(imag))
