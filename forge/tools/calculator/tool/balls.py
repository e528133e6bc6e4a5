"""Real numbers that are known only to within a radius, so that every digit shown is one that was established.

A calculation starts at a modest precision. Whenever a radius grows too wide to go on, `Imprecise` sends it back to
start again with more bits. A value that still cannot be told from zero, at a precision far beyond the scale of every
number that went into it, is zero: that is why sin(pi) is 0 while exp(1e-100) - 1 is 1e-100.
"""

import threading
from contextvars import ContextVar
from fractions import Fraction
from functools import lru_cache
from time import monotonic
from typing import Any, NamedTuple, TypeAlias

from .job import timed_out, too_large

MAX_SCALE = 2**50
MAX_WORKING_BITS = 32768


class Imprecise(Exception):
    """The working precision is too low to go on."""


class Attempt:
    """One pass over an expression, at one working precision."""

    __slots__ = ("approximate", "bits", "deadline", "exact_bits", "indices", "scale")

    def __init__(self, bits: int, exact_bits: int, deadline: float) -> None:
        self.bits = bits
        self.exact_bits = exact_bits
        self.deadline = deadline
        self.scale = 0  # The most bits, on either side of the point, that any number so far has reached.
        self.approximate = False
        self.indices: dict[str, int] = {}  # The current k of each sum(f, k, a, b) under way.

    @property
    def mp(self) -> Any:
        return _context(self.bits, threading.get_ident())

    def check_deadline(self) -> None:
        if monotonic() > self.deadline:
            raise timed_out()


ATTEMPT: ContextVar[Attempt] = ContextVar("attempt")


@lru_cache(maxsize=64)
def _context(bits: int, thread: int) -> Any:
    """mpmath's shared context belongs to the user's program, and no context is safe across threads."""
    import mpmath  # type: ignore[import-untyped, unused-ignore]

    context = mpmath.MPContext()
    context.prec = bits
    return context


class Ball(NamedTuple):
    """A real number within `radius` of `middle`. A ball made by `enclose` is well clear of zero."""

    middle: Any
    radius: Any


Real: TypeAlias = int | Fraction | Ball


def enclose(middle: Any, radius: Any) -> Real:
    """The result of a rounded operation whose operands' radii contribute `radius`."""
    attempt = ATTEMPT.get()
    attempt.check_deadline()
    attempt.approximate = True
    mp, size = attempt.mp, abs(middle)
    if size > radius * 2**20 if radius else size:
        scale = abs(mp.mag(middle))
        if scale > MAX_SCALE:
            raise out_of_range()
        attempt.scale = max(attempt.scale, scale)
        rounding = mp.ldexp(size, 4 - attempt.bits)
        return Ball(middle, radius + rounding if radius else rounding)
    if not radius:
        return 0
    if size <= radius and attempt.bits >= 512 + 8 * attempt.scale and mp.mag(radius) < -attempt.bits // 2:
        return 0
    raise Imprecise


def to_ball(value: Real) -> Ball:
    if isinstance(value, Ball):
        return value
    attempt = ATTEMPT.get()
    mp, size = attempt.mp, exact_size(value)
    attempt.scale = max(attempt.scale, size)
    top, bottom = value.as_integer_ratio()
    if size > attempt.bits:
        middle = _leading_bits(top, attempt) / _leading_bits(bottom, attempt)
    elif bottom == 1:
        return Ball(mp.mpf(top), mp.zero)
    else:
        middle = mp.mpf(top) / bottom
    return Ball(middle, mp.ldexp(abs(middle), 4 - attempt.bits))


def _leading_bits(number: int, attempt: Attempt) -> Any:
    # mpmath takes quadratic time over a long run of trailing zeros.
    dropped = max(0, number.bit_length() - attempt.bits - 8)
    return attempt.mp.ldexp(attempt.mp.mpf(number >> dropped), dropped)


def exact_size(value: int | Fraction) -> int:
    top, bottom = value.as_integer_ratio()
    return (abs(top) | bottom).bit_length()


def out_of_range() -> Exception:
    return too_large("A value is too large, or too near zero, to represent. Work with its logarithm instead.")
