import asyncio
import math

import pytest
from pydantic import ValidationError

from ..tool.calculator import CalculatorInputSchema, CalculatorTool, CalculatorToolConfig, CalculatorToolInputSchema


def run(expression, **config):
    return CalculatorTool(CalculatorToolConfig(**config)).run(CalculatorToolInputSchema(expression=expression))


def test_both_names_of_the_input_and_of_the_result_work():
    output = CalculatorTool(config=CalculatorToolConfig()).run(CalculatorInputSchema(expression="2 + 2"))
    assert (output.value, output.result, output.error, output.error_code) == ("4", "4", None, None)


def test_it_can_be_awaited():
    assert asyncio.run(CalculatorTool().run_async(CalculatorInputSchema(expression="6 * 7"))).result == "42"


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("123456789*987654321", "121932631112635269"),
        ("0.1+0.2-0.3", "0"),
        ("round(2.567,2)", "2.57"),
        ("log10(1000)", "3"),
        ("log(8,2)", "3"),
        ("sin(pi)", "0"),
        ("sqrt(2)", "1.4142135623730950488"),
        ("2^3 × 5! ÷ 4", "240"),
        ("15% of 1,200", "180"),
        ("(1+2i)(3-4i)", "11 + 2i"),
        ("sqrt(2)^2 == 2", "True"),
        ("x^2 = 4", "x = -2 or x = 2"),
        ("diff(x^3, x)", "3*x**2"),
        ("det([[1, 2], [3, 4]])", "-2"),
    ],
)
def test_results(expression, result):
    assert run(expression).result == result


@pytest.mark.parametrize(
    ("expression", "code"),
    [
        ("1/0", "undefined"),
        ("foo(2)", "invalid_input"),
        ("6/2(1+2)", "invalid_input"),
        ("9**9**9**9", "too_large"),
    ],
)
def test_failures_are_values(expression, code):
    output = run(expression)
    assert (output.result, output.error_code) == ("", code)
    assert output.error


@pytest.mark.parametrize("safe_mode", [True, False])
def test_python_is_never_run(tmp_path, safe_mode):
    marker = tmp_path / "marker"
    output = run(f"__import__('pathlib').Path({str(marker)!r}).touch()", safe_mode=safe_mode)
    assert output.error_code == "invalid_input"
    assert not marker.exists()


def test_a_rounded_result_says_so_and_gives_the_fraction():
    third, whole = run("1/3", precision=5), run("1/3 * 3")
    assert (third.result, third.exact, third.approximate) == ("0.33333", "1/3", True)
    assert (whole.result, whole.exact, whole.approximate) == ("1", None, False)


def test_leaving_safe_mode_allows_longer_numbers():
    assert run("3^30000").result.endswith("e+14313")
    assert run("3^30000", safe_mode=False).result.endswith(str(pow(3, 30000, 10**12)))


def test_your_own_functions_and_constants():
    custom = {"with_tax": lambda price: price * 1.21, "rate": 0.1, "dist": math.dist}
    assert run("with_tax(100) + 3 * rate", allowed_functions=custom).result == "121.3"
    assert run("dist([0, 0], [3, 4])", allowed_functions=custom).result == "5"
    assert run("x * rate = with_tax(10)", allowed_functions=custom).result == "x = 121"
    assert run("with_tax(x)", allowed_functions=custom).error_code == "invalid_input"
    assert run("with_tax(1, 2)", allowed_functions=custom).error_code == "function_failed"
    assert run("with_tax(100)").error_code == "invalid_input"


@pytest.mark.parametrize("custom", [{"two words": abs}, {"rate": "0.1"}, {"rate": math.nan}, {"rate": None}])
def test_an_unusable_function_is_refused_with_the_config(custom):
    with pytest.raises(ValidationError):
        CalculatorToolConfig(allowed_functions=custom)
