"""Small tools for the tests."""

from pydantic import BaseModel, Field

from ..tool._base import BaseIOSchema, BaseTool, ToolOutput


class DivideInput(BaseIOSchema):
    """Divide one number by another."""

    dividend: float = Field(description="The number to divide.")
    divisor: int = Field(default=2, ge=0, description="What to divide it by.")


class DivideOutput(ToolOutput):
    """A quotient."""

    quotient: float | None = Field(default=None, description="The answer.")


class DivideTool(BaseTool[DivideInput, DivideOutput]):
    def run(self, params):
        if params.divisor == 0:
            return DivideOutput(error="Cannot divide by zero.", error_code="undefined")
        return DivideOutput(quotient=params.dividend / params.divisor)


class Nothing(BaseModel):
    """Takes nothing."""


def doing(action):
    """A tool by shape alone, which returns what `action` does."""

    class Plain:
        input_schema = output_schema = Nothing

        def run(self, params):
            return action()

    return Plain()
