"""What people and models type: each gets the right answer or a clear error."""

import re
from pathlib import Path

import pytest
from calculator.tool.calculator import CalculatorInputSchema, CalculatorTool, CalculatorToolConfig
from calculator.tool.vocabulary import ARITY

README = (Path(__file__).parents[2] / "forge/tools/calculator/README.md").read_text(encoding="utf-8")


def run(expression):
    return CalculatorTool().run(CalculatorInputSchema(expression=expression))


def table(text):
    """Cases written as `expression → expected`, parted by `¦` or by lines."""
    return [tuple(case.strip().split(" → ")) for case in re.split("[¦\n]", text) if case.strip()]


NOTATION = r"""
2 + 2 → 4 ¦ -2^2 → -4 ¦ 2^3^2 → 512 ¦ 2**-2 → 0.25 ¦ 5--3 → 8 ¦ .5 + 5. → 5.5 ¦ -7 // 2 → -4 ¦ 0^0 → 1
5! → 120 ¦ 5!! → 15 ¦ -3! → -6 ¦ 2^3! → 64 ¦ 5! == 120 → True ¦ 5 != 3 → True ¦ 1 < 2 and 3 < 2 → False
3×4÷2 → 6 ¦ 7 − 2 → 5 ¦ 2·3 → 6 ¦ ２＋３ → 5 ¦ ٣ + ٤ → 7 ¦ 2³ → 8 ¦ 10⁻³ → 0.001 ¦ 1½ + ¼ → 1.75
√16 + 9 → 13 ¦ ∛27 → 3 ¦ 2π/π → 2 ¦ 2 ≤ 2 → True ¦ |-3| + 2|-2| → 7 ¦ 0xff + 0b11 → 258 ¦ 1_000 → 1000
2(3+4) → 14 ¦ (1+2)(3+4) → 21 ¦ (1+2)3 → 9 ¦ 2sqrt(9) → 6 ¦ [1+2]*3 → 9 ¦ {2+[3*(1+1)]}/2 → 4
3 x 4 → 12 ¦ 1920x1080 → 2073600 ¦ 1.0x10^3 → 1000 ¦ 3x^2y → 3*x**2*y ¦ x(x+1) → x*(x + 1)
1,000 + 2,500.50 → 3500.5 ¦ 1 000 000 / 4 → 250000 ¦ 1,00,000 → 100000 ¦ (1,200+300)*2 → 3000
sqrt(1,000,000) → 1000 ¦ max(100,200,300) → 300 ¦ gcd(12,345) → 3 ¦ mean([100,200]) → 150 ¦ max((100,200)) → 200
15% of 200 → 30 ¦ 200 * 15% → 30 ¦ 200 + 10% → 220 ¦ $80 - 25% → 60 ¦ 10%+5% → 0.15 ¦ 1000(1+5%)^2 → 1102.5
10%3 → 1 ¦ 10 % 3 → 1 ¦ 10 % -3 → -2 ¦ 10 mod 4 → 2 ¦ 20 percent of 50 → 10 ¦ 50% - 0.1 → 0.4
sin(30°) → 0.5 ¦ cos(60 degrees) → 0.5 ¦ tan 45° → 1 ¦ sind(90) → 1 ¦ degrees(asin(0.5)) → 30 ¦ sin^2(1) + cos²(1) → 1
math.sqrt(16) → 4 ¦ np.log(np.e) → 1 ¦ Math.cos(Math.PI) → -1 ¦ SQRT(4) → 2 ¦ print(2+2) → 4 ¦ log_2(8) → 3
log₂(8) → 3 ¦ 2 x sqrt(9) → 6 ¦ 4 x π / π → 4
\frac{1}{2} \times \left(2^{10}\right) → 512 ¦ what is 2 plus 2? → 4 ¦ =2+2 → 4 ¦ 2+2= → 4 ¦ `2+2` → 4
5 million / 2 → 2500000 ¦ 5C2 → 10 ¦ C(5,2) → 10 ¦ P(5,2) → 20 ¦ sum(range(1,101)) → 5050 ¦ 3 squared → 9
"""
EVERYDAY = r"""
3/4 ÷ 1/2 → 1.5 ¦ 12 ÷ 1/2 → 24 ¦ 6÷-1/2 → -12 ¦ 1/2 divided by 1/4 → 2 ¦ \frac{1}{2} \div 1/4 → 2 ¦ 100/4 / 5 → 5
3/4 of 200 → 150 ¦ 1/2 of 1/3 of 90 → 15 ¦ half of 80 → 40 ¦ 1 1/2 + 2 3/4 → 4.25 ¦ -1 1/2 + 3 → 1.5
2 1/2 ÷ 1 1/4 → 2 ¦ 45 / 60 × 100 → 75 ¦ (6 × 10^8) / (2 × 10^4) → 30000 ¦ 10!/(3!7!) → 120 ¦ 5 — 3 • 4 → -7
1.2 billion / 300 million → 4 ¦ 5 million^2 → 25000000000000 ¦ 1,200 million → 1200000000 ¦ 1e-3 million → 1000
$5m * 2 → 10000000 ¦ $1.5 million + $200k → 1700000 ¦ $2k + 1$ → 2*k + 1 ¦ 3 dozen + 4 → 40 ¦ 20% off $1,200 → 960
round(200000 * (0.06/12) / (1 - (1 + 0.06/12)^-360), 2) → 1199.1 ¦ round(1000 * (1 + 5%/12)^(12*10), 2) → 1647.01
average of 85, 90 and 80 → 85 ¦ gcd of 12 and 18 → 6 ¦ cube root of 27 → 3 ¦ log base 2 of 8 → 3 ¦ 17 modulo 5 → 2
2 raised to the power of 10 → 1024 ¦ 5 factorial → 120 ¦ 12 * 12; → 144 ¦ 9/3 ≈ → 3 ¦ =PI()/pi → 1 ¦ max(1,2,) → 2
Decimal('0.1') + Decimal("0.2") → 0.3 ¦ round(1.256, ndigits=2) → 1.26 ¦ degrees(sin⁻¹(1)) → 90
(-2/3)^-3 → -3.375 ¦ (-1)^(10^30) → 1 ¦ 0^(10^30) → 0 ¦ sqrt(9/4) → 1.5 ¦ sqrt(0) → 0 ¦ log(0.001, 10) → -3
"""
UNITS = r"""
100 USD * 1.08 → 108 ¦ $5 + 3 dollars → 8 ¦ 5 million dollars / 2 → 2500000 ¦ $15/hour * 40 hours → 600
$15 per hour * 40 hours → 600 ¦ 120 km / 60 km/h → 2 ¦ 10 kg * 9.8 m/s^2 → 98 ¦ (5 km + 3 km) / 2 → 4
12 ft x 10 ft → 120 ¦ 25 cm^2 * 4 → 100 ¦ 25 cm**2 * 4 → 100 ¦ 2 cm^4 → 2 ¦ (5 km)^2 → 25 ¦ 1 1/2 cups * 3 → 4.5
180° - 45° - 60° → 75 ¦ 5 \text{ cm}^{2} \times 3 → 15 ¦ 3 sec(0) → 3 ¦ solve(2 hours = 10, hours) → hours = 5
"""
LATEX = r"""
\frac12 + \frac14 → 0.75 ¦ \sqrt4 → 2 ¦ 2\sqrt[3]{-27} → -6 ¦ \sqrt[3]{\frac{1}{8}} → 0.5 ¦ \binom{10}{3} → 120
{10 \choose 3} → 120 ¦ \lfloor 7/2 \rfloor + \lceil 7/2 \rceil → 7 ¦ \boxed{2+3} → 5 ¦ 1{,}000 + 1\,000 → 2000
10 \bmod 3 → 1 ¦ x^2 \le 4 → -2 <= x <= 2 ¦ 3 \neq 4 → True ¦ \operatorname{gcd}(12, 18) → 6 ¦ \$45.50 \times 3 → 136.5
\int_{0}^{\pi} \sin x\,dx → 2 ¦ \int_0^\infty e^{-x} \mathrm{d}x → 1 ¦ \int_0^1 x dx + 1 → 1.5 ¦ \int x^2 dx → x**3/3
\sum_{k=1}^{10} (k + 1) → 65 ¦ \sum_{i=1}^{5} 2^{-i} → 0.96875 ¦ \prod_{k=1}^5 k → 120 ¦ \frac{d}{dx} x^3 → 3*x**2
\lim_{x \to 0} \frac{\sin x}{x} → 1 ¦ \lim_{x \to 0^-} 1/x → -oo ¦ \lim_{n \rightarrow \infty} 1/n → 0
"""
SCHOOL = """
expand (x+2)(x-3) → x**2 - x - 6 ¦ expand(a+b)^2 → a**2 + 2*a*b + b**2 ¦ simplify (x^2 - 1)/(x - 1) → x + 1
solve for x: 2x + 3 = 7 → x = 2 ¦ Solve: 2x = 4 → x = 2 ¦ 2x = 4, solve for x → x = 2 ¦ solve (x+1) = 3 for x → x = 2
solve (x + y = 1, x) → x = 1 - y ¦ x = 5; x^2 + 1 → 26 ¦ x^2 + 1 when x = -2 → 5 ¦ x = 3; y = x + 1 → x = 3, y = 4
d/dx (x+1)^2 → 2*x + 2 ¦ d/dt [5t^2] → 10*t ¦ find the derivative of x^3 + 2x → 3*x**2 + 2 ¦ integral of x^2 → x**3/3
derivative of x*t with respect to t → x ¦ integrate x^2 from 0 to 3 → 9 ¦ ∫ t^2 dt from 0 to 3 → 9
lim x->2 (x^2-4)/(x-2) → 4 ¦ limit of sin(x)/x as x approaches 0 → 1
"""
NUMBERS = """
1/3 → 0.33333333333333333333 ¦ 1e-10 → 1e-10 ¦ 1e308*10 → 1e+309 ¦ 6.022e23 → 602200000000000000000000
round(2.5) → 3 ¦ round(-2.5) → -3 ¦ round(2.675, 2) → 2.68 ¦ round(1250, -2) → 1300 ¦ round(sqrt(2)^2 / 4) → 1
floor(sqrt(2)^2) → 2 ¦ ceil(log(1000)/log(10)) → 3 ¦ trunc(-2.7) → -2 ¦ (-8)^(1/3) → -2 ¦ 8^(2/3) → 4
sqrt(-4) → 2i ¦ e^(i*pi) → -1 ¦ 1/(1+2j) → 0.2 - 0.4i ¦ abs(3+4i) → 5 ¦ i^i → 0.20787957635076190855
exp(1e-100) - 1 → 1e-100 ¦ cos(1e-100) - 1 → -5e-201 ¦ sqrt(10^200 + 1) - 10^100 → 5e-101
(1e100 + sqrt(2)) - 1e100 → 1.4142135623730950488 ¦ exp(pi*sqrt(163)) == 262537412640768744 → False
1 - tanh(1000) → 5.1530717459222993044e-869 ¦ sin(1e100) → -0.37237612366127668826 ¦ acos(cos(pi)) / pi → 1
9^9^9 → 4.2812477317574704804e+369693099 ¦ 1000000! → 8.2639316883312400624e+5565708 ¦ 2^1000000 mod 7 → 2
pow(3, -1, 7) → 5 ¦ fib(100) → 354224848179261915075 ¦ binomial(0.5, 2) → -0.125 ¦ binomial(-3, 2) → 6
sum(gcd(k, 12), k, 1, 12) → 40 ¦ sum(sum(i*j, j, 1, i), i, 1, 3) → 25 ¦ prod(k, (k, 1, 5)) → 120
"""
ALGEBRA = """
2x + 3 = 7 → x = 2 ¦ x^2 + 1 = 0 → x = -i or x = i ¦ x = x + 1 → no solution ¦ solve 2x = 4 for x → x = 2
x^2/x = 0 → no solution ¦ (x^2-1)/(x-1) = 2 → no solution ¦ sqrt(x) = x - 2 → x = 4 ¦ exp(x) = -1 → no real solution
log(x) + log(x-3) = log(4) → x = 4 ¦ log(x^2) = 2*log(x) → x > 0 ¦ x^(2/3) = 4 → x = -8 or x = 8 ¦ cbrt(x) = -2 → x = -8
tan(x) = 1 → x = pi*n + pi/4, for any integer n ¦ 1/x >= 1 → 0 < x <= 1 ¦ x^2 = 4 and x > 0 → x = 2
solve([x^2 + y^2 = 25, x - y = 1], [x, y]) → x = -3, y = -4 or x = 4, y = 3 ¦ x + y = 1, x + y = 2 → no solution
solve(V = I*R, I) → I = V/R ¦ solve(2*price = 10, price) → price = 5 ¦ (x+y)^2 = x^2 + 2x*y + y^2 → True
200000r / (1 - (1+r)^-360) = 1200 → r = -1.9840066794413748999 or r = 0.0050058250067624074137 (real solutions only)
nsolve(cos(x) = x, x, 1) → x = 0.73908513321516064166 ¦ subs(x^(1/3), x, -8) → -2 ¦ gcd(x^2 - 1, x - 1) → x - 1
diff(x*sin(x)) → x*cos(x) + sin(x) ¦ integrate(x^2, x) → x**3/3 ¦ integrate(x, (x,0,100)) → 5000
integrate(x^x, x, 0, 1) → 0.78343051071213440706 ¦ integrate(x*y, (x,0,1), (y,0,2)) → 1
integrate(1/x^2, x, -1, 1) → oo
integrate(x^(1/3), x, -1, 8) → 11.25 ¦ round(integrate(sin(x), x, 0, 1), 3) → 0.46 ¦ limit(sin(x)/x, x->0) → 1
sum(1/2^n, n, 0, oo) → 2 ¦ sum(k, k, 1, 10^9) → 500000000500000000 ¦ sum(mean(i, 1), i, 1, n) → n**2/4 + 3*n/4
series(exp(x), x, 0, 3) → 1 + x + x**2/2 + O(x**3) ¦ expand((x+1)^2) → x**2 + 2*x + 1 ¦ simplify(sqrt(8)) → 2*sqrt(2)
factor(360) → 2^3 * 3^2 * 5 ¦ isprime(97) → True ¦ divisors(12) → [1, 2, 3, 4, 6, 12] ¦ 1/oo → 0
[[1,2],[3,4]] @ [[1,0],[0,2]] → [[1, 4], [3, 8]] ¦ Matrix([[2,0],[0,4]])^-1 → [[0.5, 0], [0, 0.25]]
eigenvals([[2,1],[1,2]]) → [1, 3] ¦ cross([1,0,0], [0,1,0]) → [0, 0, 1] ¦ rank([[1,2],[2,4]]) → 1
"""
INVALID = r"""
6/2(1+2) → two ways ¦ 1/2x → two ways ¦ e^2x → two ways ¦ √2x → two ways ¦ sin pi/2 → brackets ¦ sec^-1(1) → asin
1 3/2 → mixed number ¦ 2\frac{1}{2} → added or multiplied ¦ 1,5 + 2 → point ¦ 1.234,56 → point ¦ 1.000.000 → missing
log(1,500) → one number or several ¦ max(1,000, 2) → one number or several ¦ mean([1 200]) → one number or several
10%-3 → remainder ¦ 2*5% + 3% → percentage ¦ 50 + 50 + 10% → percentage ¦ 30° + pi → radians ¦ asin(1) deg → radians
5 km + 3 → units ¦ $5 + €5 → currencies ¦ 2024-01-15 → dates ¦ 1:30 → ratio ¦ 5 | 3 → Bitwise ¦ 1 << 3 → Bitwise
foo(2) → Unknown name ¦ f(2) → Unknown name ¦ sqr(4) → sqrt ¦ np.std([1, 2]) → pstdev ¦ diff(xy, x) → x*y
2 + → ends too soon ¦ (2 → ends too soon ¦ 2) → brackets ¦ sqrt(1, 2) → 1 argument ¦ 2 and 3 → comparisons
(1 < 2) + 1 → comparison ¦ i < 1 → real ¦ gcd(1.5, 2) → whole ¦ stdev(1) → two values ¦ ① + 1 → digits
(1).__class__ → point ¦ lambda: 1 → Python ¦ [x for x in (1, 2)] → sum( ¦ N(pi, 5000) → digits
0.(3) → repeating ¦ sum(1,500 + 2,500) → one number or several
y = 2x + 1 → several variables ¦ [1, 2] + 1 → matrix ¦ det([[1, 2]]) → square ¦ integrate(x^2, 0, 1) → integrate(f, x
sum(gcd(k, 12), k, 1, n) → not variables ¦ sum(k, k, 5, 1) → a <= b ¦ solve(x^2 = 4) + 1 → one step
3/4 / 1/2 → two ways ¦ 6 ÷ 1/2^2 → two ways ¦ 6 x 10^8 / 2 x 10^4 → two ways ¦ 12 ÷ 3 of 2 → two ways
1/2 million → two ways ¦ 2 million 500 thousand → missing ¦ [1 1/2] → missing ¦ 52!/5!47! → two ways
5 km + 300 m → units ¦ 60 mph * 30 minutes → units ¦ $15/hour * 30 minutes → units ¦ 5 kg + 3 km → units
5 km > 300 → units ¦ 3 km + 2m → units ¦ 5m dollars → units ¦ 5 kg 300 → units ¦ 5 km in miles → units
$5 + 50 cents → currencies ¦ 5 euros + 3 dollars → currencies ¦ 45/60 as a percentage → words ¦ PMT(0.1, 2, 3) → loan
d/dx (x^2) + 3x → diff( ¦ \sum_{k=1}^{10} k + 1 → brackets ¦ \int_0^23x^2 dx → integrate( ¦ 2\int(x) → integrate(
"""
FAILURES = """
1/0 → undefined ¦ 1/sin(pi) → undefined ¦ 0^-1 → undefined ¦ 5 mod 0 → undefined ¦ tan(pi/2) → undefined
log(0) → undefined ¦ log(2, 1) → undefined ¦ (-1)! → undefined ¦ atanh(sin(pi/2)) → undefined ¦ x + 1/0 → undefined
oo - oo → undefined ¦ limit(1/x, x, 0) → undefined ¦ limit(sin(x), x, oo) → undefined ¦ inv([[1,2],[2,4]]) → undefined
integrate(1/x, x, -1, 1) → undefined ¦ sum(1/k, k, 0, 5) → undefined ¦ sum((-1)^n, n, 0, oo) → undefined
cos(x) = x → unsolved ¦ sin(x) > 0 → unsolved ¦ nsolve(exp(-x), x, 1) → unsolved ¦ x^5 - x = 1, y = x → unsolved
9**9**9**9 → too_large ¦ (10^100)! → too_large ¦ exp(exp(exp(10))) → too_large ¦ 1 - tanh(100000) → too_large
x + 9^9^9 → too_large ¦ sum(range(10^12)) → too_large ¦ eye(10^6) → too_large ¦ ln(1 + i*e^(-10^14)) → too_large
"""
README_CASES = re.findall(r"^\| `(.+)` \| `(.+)` \|$", README.split("## What it reads")[1].split("##")[0], re.M)
ANSWERS = table(NOTATION + EVERYDAY + UNITS + LATEX + SCHOOL + NUMBERS + ALGEBRA)


@pytest.mark.parametrize(("expression", "result"), ANSWERS + README_CASES)
def test_the_right_answer(expression, result):
    output = run(expression)
    assert (output.result, output.error) == (result, None)


@pytest.mark.parametrize(("expression", "words"), [*table(INVALID), ("", "empty"), ("2 + 3\n(4)", "one expression")])
def test_a_clear_error(expression, words):
    output = run(expression)
    assert output.error_code == "invalid_input"
    assert words in output.error


@pytest.mark.parametrize(("expression", "code"), table(FAILURES))
def test_other_failures(expression, code):
    assert run(expression).error_code == code


def test_a_region_that_sympy_gets_wrong_is_not_passed_on():
    output = run("x^(2/3) < 4")
    assert output.result == "-8 < x < 8" or output.error_code == "unsolved"


@pytest.mark.parametrize("text", ["\ufeff2 + 2\r\n", "\t2\u00a0+\u202f2 ", "2 +\r\n2"])
def test_pasted_text(text):
    assert run(text).result == "4"


@pytest.mark.parametrize(
    ("expression", "words"),
    table("sin(30) → radians ¦ log(100) → natural ¦ 5m + 3m → units ¦ 5 km * 2 → km ¦ 1/5 * 100% → 20%"),
)
def test_a_convention_that_may_surprise_is_noted(expression, words):
    assert words in run(expression).note


def test_a_constant_of_your_own_is_not_dropped_as_a_unit():
    tool = CalculatorTool(CalculatorToolConfig(allowed_functions={"km": 1000}))
    assert tool.run(CalculatorInputSchema(expression="5 km * 2")).result == "10000"


def test_algebra_gives_the_exact_form_too():
    output = run("sum(1/n^2, n, 1, oo)")
    assert (output.result, output.exact, output.approximate) == ("1.6449340668482264365", "pi**2/6", True)


def test_size_limits():
    assert run("+".join(["1"] * 50_000)).result == "50000"
    assert run("(" * 90 + "1" + ")" * 90).result == "1"
    assert run("9" * 9000 + " + 2").result == "1" + "0" * 8999 + "1"
    for expression in ("1" * 100_001, "(" * 5000, "1" + "%" * 5000, "max(" + "2^260000," * 1000 + "1)"):
        assert run(expression).error_code == "too_large"


def test_the_readme_example(capsys):
    (example,) = re.findall(r"```python\n(.*?)```", README, re.S)
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == ["0.3", "180", "0.5", "x = -2 or x = 2"]


def test_the_readme_lists_every_function():
    assert set(ARITY) <= set(re.findall(r"`(\w+)`", README))
