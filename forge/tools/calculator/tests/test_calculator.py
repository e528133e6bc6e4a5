from ..tool.calculator import CalculatorInputSchema, CalculatorTool


def test_it_adds():
    assert CalculatorTool().run(CalculatorInputSchema(expression="2 + 2")).value == "4"
