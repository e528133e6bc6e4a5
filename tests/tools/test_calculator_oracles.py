"""Random expressions, checked against fractions, decimal, statistics, mpmath and sympy."""

import decimal
import math
import operator
import random
import re
import statistics
from fractions import Fraction

import mpmath
import pytest
import sympy
from calculator.tool.calculator import CalculatorInputSchema, CalculatorTool, CalculatorToolConfig
from hypothesis import given, settings
from hypothesis import strategies as st

OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
OPERATORS |= {"//": operator.floordiv, "%": operator.mod}
DECIMALS = st.decimals(-1000, 1000, places=3).map(lambda number: f"{number:f}")
ANALYTIC = "sin cos tan sec csc cot asin acos atan asec acsc acot sinh cosh tanh asinh acosh atanh exp ln sqrt gamma"


def run(expression, **config):
    return CalculatorTool(CalculatorToolConfig(**config)).run(CalculatorInputSchema(expression=expression))


def agrees(expression, expected, digits=19):
    output = run(expression)
    assert output.error is None, (expression, output.error)
    found = sympy.sympify(output.result.replace("i", "*I").replace(" *I", " I"), rational=True)
    assert abs(sympy.N(found - expected, 40)) <= abs(sympy.N(expected)) / 10**digits, (expression, output.result)


@given(
    st.lists(st.tuples(st.sampled_from(list(OPERATORS)), DECIMALS, st.sampled_from(["", "**2", "**-3"])), max_size=6)
)
def test_rational_arithmetic_has_the_precedence_and_the_values_of_python(steps):
    text = "7" + "".join(f" {sign} {number}{power}" for sign, number, power in steps)
    code = "F(7)" + "".join(
        f" {sign} {'-' * number.startswith('-')}F('{number.lstrip('-')}'){power}" for sign, number, power in steps
    )
    output = run(text)
    try:
        expected = eval(code, {"F": Fraction})
    except ZeroDivisionError:
        assert output.error_code == "undefined"
    else:
        assert Fraction(output.exact or output.result) == expected
        assert abs(Fraction(output.result) - expected) <= (abs(expected) / 10**19 if output.approximate else 0)


@given(DECIMALS, st.integers(-3, 4))
def test_rounding_agrees_with_decimal(number, places):
    expected = decimal.Decimal(number).quantize(decimal.Decimal(1).scaleb(-places), decimal.ROUND_HALF_UP)
    assert decimal.Decimal(run(f"round({number}, {places})").result) == expected


@given(st.integers(0, 10**30), st.integers(2, 9))
def test_perfect_powers_have_exact_roots(root, degree):
    output = run(f"root({root**degree}, {degree})")
    assert (output.result, output.approximate) == (str(root), False)


@settings(max_examples=40)
@given(st.integers(0, 60), st.integers(0, 60))
def test_counting_agrees_with_math_and_sympy(n, k):
    expected = {
        f"{n}!": math.factorial(n),
        f"{n}!!": sympy.factorial2(n),
        f"comb({n}, {k})": math.comb(n, k),
        f"perm({n}, {k})": math.perm(n, k),
        f"gcd({n}, {k})": math.gcd(n, k),
        f"lcm({n}, {k})": math.lcm(n, k),
        f"fibonacci({n})": sympy.fibonacci(n),
        f"isqrt({n})": math.isqrt(n),
    }
    assert {text: run(text).result for text in expected} == {text: str(value) for text, value in expected.items()}


@settings(max_examples=30)
@given(st.lists(DECIMALS, min_size=2, max_size=9))
def test_statistics(numbers):
    values = list(map(Fraction, numbers))
    for name in ("mean", "median", "variance", "pvariance"):
        output = run(f"{name}({', '.join(numbers)})")
        assert Fraction(output.exact or output.result) == getattr(statistics, name)(values)
    assert float(run(f"stdev([{', '.join(numbers)}])").result) == pytest.approx(statistics.stdev(values))


@pytest.mark.parametrize("name", ANALYTIC.split())
def test_functions_of_real_and_complex_numbers_agree_with_sympy(name):
    generator = random.Random(name)
    for case in range(12):
        real, imag = (sympy.Rational(generator.randint(-9000, 9000), 1009) for _ in range(2))
        real, imag = real / 10 ** (case % 3), imag * (case % 2)
        agrees(f"{name}({real} + ({imag})*i)", getattr(sympy, name)(real + imag * sympy.I))


def random_formula(generator, depth):
    """An expression and its value, which mpmath works out at its current precision."""
    if not depth:
        digits, scale = generator.randint(1, 999), generator.choice([0, 0, -1, -2, -30, 25])
        return f"{digits}e{scale}", mpmath.mpf(f"{digits}e{scale}")
    (left, a), (right, b) = (random_formula(generator, generator.randrange(depth)) for _ in range(2))
    name = generator.choice(["sin", "cos", "atan", "sqrt", "ln", "asinh"])
    sign = generator.choice("+-*/")
    return f"({name}(abs({left})) {sign} {right})", OPERATORS[sign](getattr(mpmath, name)(abs(a)), b)


def test_every_digit_of_a_nested_formula_agrees_with_mpmath_at_high_precision():
    generator = random.Random(7)
    with mpmath.workdps(600):
        for _ in range(300):
            text, value = random_formula(generator, 4)
            assert decimal.Decimal(run(text).result) == decimal.Decimal(mpmath.nstr(value, 20)), text


@pytest.mark.parametrize(
    "identity",
    [
        "sin(a)^2 + cos(a)^2 - 1",
        "exp(ln(a)) - a",
        "sqrt(a)^2 - a",
        "tan(atan(a)) - a",
        "gamma(a + 1) - a*gamma(a)",
        "erf(sin(a)) + erfc(sin(a)) - 1",
        "exp(i*a) - cos(a) - i*sin(a)",
        "atan2(a, -a) - 3pi/4",
    ],
)
def test_identities_are_zero_and_near_misses_are_not(identity):
    for a in ("(1/7)", "(2.5)", "(pi)", "(41)"):
        text = re.sub(r"\ba\b", a, identity)
        assert run(text).result == "0", text
        assert run(f"1e-250 + {text}").result == "1e-250", text


def test_polynomial_algebra_agrees_with_how_the_polynomial_was_made():
    generator, x = random.Random(3), sympy.Symbol("x")
    for _ in range(12):
        roots = sorted({generator.randint(-9, 9) for _ in range(3)})
        polynomial = sympy.expand(sympy.prod(x - root for root in roots))
        text = str(polynomial).replace("**", "^").replace("*", "")
        assert run(f"{text} = 0").result == " or ".join(f"x = {root}" for root in roots)
        assert sympy.sympify(run(f"diff({text}, x)").result) == polynomial.diff(x)
        agrees(f"integrate({text}, x, 0, 2)", sympy.integrate(polynomial, (x, 0, 2)))


def test_no_run_of_tokens_raises():
    tokens = "1 2 0 0.5 1e3 1,000 ( ( ) ) { } + - * / // ^ ! % , ; = < | pi sin log max round √ ° ² ½ of and . ' $"
    generator = random.Random(1)
    for _ in range(3000):
        output = run(" ".join(generator.choices(tokens.split(), k=generator.randint(1, 7))))
        assert bool(output.result) != bool(output.error)


def test_the_programs_own_precision_is_neither_used_nor_changed():
    with mpmath.workdps(5), decimal.localcontext(prec=3, traps=[decimal.Inexact]):
        assert run("sqrt(2) + 1/3", precision=25).result == "1.747546895706428382135022"
        assert run("sin(1 + i*10^-5000)").result.endswith("e-5001i")
        assert mpmath.mp.dps == 5
