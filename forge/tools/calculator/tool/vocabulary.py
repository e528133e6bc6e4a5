"""The names that an expression may use."""

import re

from ._base import ToolError
from .job import invalid

MANY = 1_000_000
TRIGONOMETRIC = frozenset({"sin", "cos", "tan", "sec", "csc", "cot"})

# The least and the most arguments that each function takes.
ARITY = {
    name: counts
    for counts, names in {
        (1, 1): "sin cos tan sec csc cot sind cosd tand asin acos atan asec acsc acot sinh cosh tanh asinh acosh atanh "
        "exp ln log2 log10 sqrt cbrt isqrt abs sign floor ceil trunc re im conj arg radians degrees "
        "factorial factorial2 fibonacci gamma erf erfc zeta lambertw isprime nextprime prevprime totient divisors "
        "simplify expand factor cancel together "
        "matrix eye det inv transpose trace rank rref nullspace eigenvals eigenvects norm",
        (1, 2): "log round evalf apart",
        (2, 2): "root mod atan2 binomial perm rational complex eq dot cross collect",
        (2, 3): "pow nsolve",
        (1, 3): "range",
        (1, 4): "series",
        (2, 4): "limit nintegrate",
        (3, 3): "subs",
        (1, MANY): "min max sum prod count mean median variance pvariance stdev pstdev gcd lcm hypot "
        "diff integrate solve",
    }.items()
    for name in names.split()
}

ALIASES = {
    alias: name
    for name, aliases in {
        "abs": "fabs",
        "acos": "arccos",
        "acosh": "arccosh",
        "acot": "arccot",
        "arg": "phase",
        "asin": "arcsin",
        "asinh": "arcsinh",
        "atan": "arctan",
        "atan2": "arctan2",
        "atanh": "arctanh",
        "binomial": "comb ncr choose combin binom",
        "ceil": "ceiling",
        "conj": "conjugate",
        "count": "len",
        "csc": "cosec",
        "degrees": "rad2deg",
        "det": "determinant",
        "diff": "derivative differentiate",
        "eigenvals": "eigenvalues eigvals",
        "eigenvects": "eigenvectors",
        "eye": "identity",
        "factor": "factorint factorize factorise",
        "factorial": "fact",
        "fibonacci": "fib",
        "gcd": "gcf hcf",
        "im": "imag",
        "integrate": "integral",
        "inv": "inverse",
        "isprime": "is_prime",
        "limit": "lim",
        "mean": "average avg fmean",
        "perm": "npr permut",
        "pow": "power",
        "prod": "product",
        "radians": "deg2rad",
        "rational": "fraction",
        "re": "real",
        "root": "nthroot",
        "series": "taylor",
        "sign": "sgn",
        "stdev": "stddev",
        "sum": "summation fsum",
        "trunc": "int",
    }.items()
    for alias in aliases.split()
}
FUNCTIONS = {name: name for name in ARITY} | ALIASES

# Calls whose later arguments name variables.
BINDING = frozenset(
    {"diff", "integrate", "nintegrate", "limit", "series", "solve", "nsolve", "sum", "prod", "subs", "collect", "apart"}
)
CONSTANTS = frozenset({"pi", "tau", "e", "E", "i", "I", "oo"})
SPELLINGS = {"pi": "pi", "tau": "tau", "inf": "oo", "infinity": "oo", "infty": "oo"}
MULTIPLES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}

# Any other name must be declared, or `diff(xy, x)` and `diff(sinx, x)` would quietly be 0.
VARIABLE = re.compile(r"(?:[^\W\d_]|alpha|beta|delta|epsilon|theta|lambda|mu|rho|sigma|phi|psi|omega)(?:\d+|_\w+)?")

NOT_A_VARIABLE = "Leave out units and words. A variable is one letter: write x*y, not xy."
HINTS = {
    "std": "Use stdev for a sample, or pstdev for a whole population.",
    "var": "Use variance for a sample, or pvariance for a whole population.",
    "lg": "Use log10 or log2.",
    "dx": "Write diff(x^2, x) or integrate(x^2, x).",
    "for": "Write a sum as sum(k^2, k, 1, 10).",
    "mode": "There is no mode; mean and median are known.",
    "pmt": "Write the payment on a loan as P * r / (1 - (1 + r)^-n), with r the rate for one period.",
    "npv": "Write each cash flow as c / (1 + r)^t, and add them up.",
    "sum_": "Put the term in brackets, or write sum(k^2, k, 1, 10).",
    "pmod": "Write mod(a, m).",
    "off": "Write a discount as 80 - 25%.",
}


def unknown_name(name: str, otherwise: str = NOT_A_VARIABLE) -> ToolError:
    from difflib import get_close_matches

    shown = name[:40]
    close = get_close_matches(shown.lower(), FUNCTIONS, n=1, cutoff=0.8) if len(name) > 2 else []
    hint = HINTS.get(name.lower()) or (f"Did you mean {close[0]}(...)?" if close else otherwise)
    return invalid(f"Unknown name {shown!r}. {hint}")
