import json
import re
import sys

from calculator.tool.calculator import CalculatorTool
from datetime_tool.tool.datetime_tool import DateTimeTool
from hypothesis import given
from hypothesis import strategies as st
from toolbox.tool.toolbox import Toolbox

from tests.harness import REPOSITORY, run

TOOLS = REPOSITORY / "forge" / "tools"
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8) | st.binary(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=5,
)


def test_the_readme_example_prints_what_it_says():
    (example,) = re.findall(r"```python\n(.*?)```", (TOOLS / "toolbox/README.md").read_text("utf-8"), re.S)
    assert run([sys.executable, "-c", example], TOOLS).out.splitlines() == re.findall(r"  # (.*)", example)


def test_importing_it_loads_no_framework_server_or_event_loop():
    loaded = run([sys.executable, "-c", "import sys, toolbox.tool.toolbox; print(*sys.modules)"], TOOLS).out.split()
    assert not {"asyncio", "fastapi", "mcp", "langchain_core", "pydantic_ai", "agents"} & set(loaded)


def test_first_party_tools_keep_their_packages_names_and_labels():
    box = Toolbox([CalculatorTool(), DateTimeTool])
    assert [(entry.name, entry.category) for entry in box] == [("calculator", "math"), ("datetime_tool", "time")]


@given(VALUES | st.fixed_dictionaries({"operation": st.just("shift")}, optional={"input": VALUES, "days": VALUES}))
def test_any_arguments_give_a_result_that_is_json(arguments):
    result = Toolbox([DateTimeTool()]).call("datetime_tool", arguments)
    assert json.loads(json.dumps(result, allow_nan=False, ensure_ascii=False).encode()) == result
    assert result.get("code") != "exception"
