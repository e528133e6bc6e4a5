"""A calculator that never runs its input as code."""

import ast
import operator
from fractions import Fraction
from typing import Any

from pydantic import Field

from ._base import BaseIOSchema, BaseTool, BaseToolConfig, ToolError, ToolOutput

OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}


class CalculatorToolInputSchema(BaseIOSchema):
    """Evaluate a mathematical expression."""

    expression: str = Field(description="One expression, such as '2 + 2'.")


CalculatorInputSchema = CalculatorToolInputSchema


class CalculatorToolOutputSchema(ToolOutput):
    """The value of the expression."""

    result: str = Field(default="", description="The answer. Empty on failure.")

    @property
    def value(self) -> str:
        return self.result


class CalculatorToolConfig(BaseToolConfig):
    """The calculator's settings."""


class CalculatorTool(BaseTool[CalculatorToolInputSchema, CalculatorToolOutputSchema]):
    """Evaluates mathematical expressions."""

    input_schema = CalculatorToolInputSchema
    output_schema = CalculatorToolOutputSchema

    def __init__(self, config: CalculatorToolConfig | None = None) -> None:
        super().__init__(config or CalculatorToolConfig())

    def run(self, params: CalculatorToolInputSchema) -> CalculatorToolOutputSchema:
        try:
            return CalculatorToolOutputSchema(result=str(evaluate(ast.parse(params.expression, mode="eval").body)))
        except (SyntaxError, ZeroDivisionError, ToolError) as error:
            return CalculatorToolOutputSchema(error=str(error), error_code="invalid_input")


def evaluate(node: ast.expr) -> Any:
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        return Fraction(str(node.value))
    if isinstance(node, ast.BinOp) and type(node.op) in OPERATORS:
        return OPERATORS[type(node.op)](evaluate(node.left), evaluate(node.right))
    raise ToolError("invalid_input", "Use numbers, + - * / and brackets.")
