"""A calculator for agents. It parses its input itself, and never runs it as code."""

from functools import cache
from time import monotonic
from typing import Any

from pydantic import Field, field_validator

from . import numeric
from ._base import BaseIOSchema, BaseTool, BaseToolConfig, ToolError, ToolOutput
from .custom import FLOAT_DIGITS, Substitution, literal
from .job import MAX_PRECISION, Answer, Limits, Tree, invalid, too_large
from .parser import Parser

MAX_LENGTH = 100_000


class CalculatorToolInputSchema(BaseIOSchema):
    """Calculate the value of a mathematical expression: exact arithmetic, percentages, statistics, complex numbers,
    equations, calculus and matrices. Use it for any calculation, in place of working it out yourself."""

    expression: str = Field(
        description=(
            "One expression, with no words or units. Examples: '(1200 * 1.05^3) / 12', '15% of 80', 'sqrt(2) * 5!', "
            "'round(2.567, 2)', 'mean(3, 5, 10)', 'solve(x^2 = 4, x)', 'diff(sin(x)^2, x)', 'integrate(x^2, x, 0, 1)', "
            "'det([[1, 2], [3, 4]])'. Angles are in radians unless marked, as in 'sin(30°)'. "
            "log(x) is the natural logarithm; use log10(x) or log(x, base) for others."
        )
    )


CalculatorInputSchema = CalculatorToolInputSchema


class CalculatorToolOutputSchema(ToolOutput):
    """The value of the expression, or the reason that it has none."""

    result: str = Field(default="", description="The answer, with numbers as decimals. Empty on failure.")
    exact: str | None = Field(
        default=None, description="The exact form, such as 1/3 or pi/4, where it is known and differs from the result."
    )
    approximate: bool = Field(default=False, description="Whether the result was rounded or found numerically.")
    note: str | None = Field(default=None, description="A convention that the answer depends on.")

    @property
    def value(self) -> str:
        """Another name for `result`."""
        return self.result


class CalculatorToolConfig(BaseToolConfig):
    """The calculator's settings."""

    precision: int = Field(default=20, ge=1, le=MAX_PRECISION, description="Significant digits of a rounded result.")
    timeout: float = Field(default=10.0, gt=0, le=3600, description="Seconds that one call may take.")
    safe_mode: bool = Field(
        default=True,
        description="False allows numbers and results 100 times as long. Text is never run as code in either mode.",
    )
    allowed_functions: dict[str, Any] = Field(
        default_factory=dict, description="Your own functions and constants, by the names that expressions may use."
    )

    @field_validator("allowed_functions")
    @classmethod
    def _usable(cls, custom: dict[str, Any]) -> dict[str, Any]:
        for name, target in custom.items():
            if not (name.isascii() and name.isidentifier()):
                raise ValueError(f"{name!r} cannot be typed in an expression: use letters, digits and _")
            try:
                callable(target) or literal(target)
            except (TypeError, ValueError, OverflowError):
                raise ValueError(f"{name!r} must be a function or a finite number") from None
        return custom


class CalculatorTool(BaseTool[CalculatorToolInputSchema, CalculatorToolOutputSchema]):
    """Evaluates mathematical expressions, under limits of time and size."""

    input_schema = CalculatorToolInputSchema
    output_schema = CalculatorToolOutputSchema
    config: CalculatorToolConfig

    def __init__(self, config: CalculatorToolConfig | None = None) -> None:
        super().__init__(config or CalculatorToolConfig())

    def run(self, params: CalculatorToolInputSchema) -> CalculatorToolOutputSchema:
        try:
            result, exact, approximate, note = self._answer(params.expression)
        except ToolError as error:
            return CalculatorToolOutputSchema(error=error.message, error_code=error.code)
        except RecursionError:
            message = "The expression is nested too deeply. Split it into steps."
            return CalculatorToolOutputSchema(error=message, error_code="too_large")
        return CalculatorToolOutputSchema(result=result, exact=exact, approximate=approximate, note=note)

    async def run_async(self, params: CalculatorToolInputSchema) -> CalculatorToolOutputSchema:
        """`run`, without holding up the event loop."""
        import asyncio

        return await asyncio.to_thread(self.run, params)

    def _answer(self, expression: str) -> Answer:
        config = self.config
        deadline = monotonic() + config.timeout
        if len(expression) > MAX_LENGTH:
            raise too_large(f"The expression is over {MAX_LENGTH:,} characters. Split it into steps.")
        limits = _limits(config.precision, config.safe_mode)
        parser = Parser(expression, config.allowed_functions)
        tree = parser.parse()
        if type(tree) is tuple and tree[0] == "evalf":
            tree, limits = tree[1], limits._replace(digits=_digits(tree, limits))
        from_float = False
        if config.allowed_functions:
            substitution = Substitution(config.allowed_functions, limits, deadline)
            tree, from_float = substitution.apply(tree), substitution.approximate
        if from_float:
            limits = limits._replace(digits=min(limits.digits, FLOAT_DIGITS))
        answer = self._evaluate(tree, limits, deadline)
        if from_float:
            answer = answer._replace(exact=None, approximate=True)
        if parser.notes:
            answer = answer._replace(note=" ".join(dict.fromkeys(filter(None, [*parser.notes, answer.note]))))
        return answer

    def _evaluate(self, tree: Tree, limits: Limits, deadline: float) -> Answer:
        # Outside safe mode one multiplication can outlast the deadline, so all work goes where it can be stopped.
        if self.config.safe_mode:
            try:
                return numeric.answer(tree, limits, deadline)
            except numeric.NeedsAlgebra:
                pass
        from .workers import ask

        return ask(tree, limits, deadline)


@cache
def _limits(precision: int, safe_mode: bool) -> Limits:
    room = 1 if safe_mode else 100
    return Limits(precision, 10_000 * room, 2**18 * room)


def _digits(call: Tree, limits: Limits) -> int:
    digits = call[2] if len(call) == 3 else limits.digits
    if not isinstance(digits, int) or not 1 <= digits <= MAX_PRECISION:
        raise invalid(f"The number of digits must be a whole number from 1 to {MAX_PRECISION}, as in N(pi, 50).")
    return digits
