"""Downloads the calculator into `demo/` and calls it."""

from bootstrap import ROOT, install, python_in, run

CALL = """
from calculator.tool.calculator import CalculatorInputSchema, CalculatorTool

print("Result:", CalculatorTool().run(CalculatorInputSchema(expression="2 + 2")).value)
"""

if __name__ == "__main__":
    demo = ROOT / "demo"
    run(install(), "-m", "assembler", "download", "calculator", "--project", str(demo))
    run(python_in(demo / ".venv"), "-c", CALL, cwd=demo)
