"""Nothing that a program starts outlives the call."""

import asyncio
import os
import sys
import time

import psutil
import pytest
from terminal.tool.terminal import TerminalTool, TerminalToolConfig

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs sessions and signals")

PARENT = """
import os, signal, subprocess, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)"], {options})
print(child.pid)
with open("draft", "w") as file:
    file.write(str(child.pid))
os.rename("draft", "pid")
time.sleep({seconds})
"""


def prepare(folder, options, seconds, timeout):
    tool = TerminalTool(TerminalToolConfig(allowed_programs=[sys.executable], allowed_roots=[folder], timeout=timeout))
    code = PARENT.format(options=options, seconds=seconds)
    return tool, tool.input_schema(program=sys.executable, args=["-S", "-c", code])


def assert_ends(pid):
    give_up = time.monotonic() + 10
    try:
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < give_up
            time.sleep(0.02)
    except psutil.NoSuchProcess:
        pass


@pytest.mark.parametrize("options", ["", "start_new_session=True, env={}"])
def test_the_deadline_ends_the_whole_tree_and_keeps_the_output(tmp_path, options):
    tool, request = prepare(tmp_path, options, seconds=60, timeout=1.5)
    result = tool.run(request)
    assert result.error_code == "timeout"
    assert_ends(int(result.stdout))


@pytest.mark.parametrize("options", ["env={}", "start_new_session=True"])
def test_a_child_left_behind_is_ended_and_does_not_hold_the_call(tmp_path, options):
    tool, request = prepare(tmp_path, options, seconds=0, timeout=30)
    result = tool.run(request)
    assert result.exit_code == 0
    assert_ends(int(result.stdout))


def test_cancelling_ends_the_tree_of_that_call_alone(tmp_path):
    async def started(name):
        (tmp_path / name).mkdir()
        tool, request = prepare(tmp_path / name, "start_new_session=True", seconds=60, timeout=60)
        task = asyncio.create_task(tool.run_async(request))
        while not (tmp_path / name / "pid").exists():
            assert not task.done()
            await asyncio.sleep(0.01)
        return task, int((tmp_path / name / "pid").read_text())

    async def scenario():
        (task, pid), (_, other) = await started("one"), await started("two")
        task.cancel()
        await asyncio.to_thread(assert_ends, pid)
        assert psutil.Process(other).status() != psutil.STATUS_ZOMBIE

    asyncio.run(scenario())
