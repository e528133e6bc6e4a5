"""The deadline and the child process, in the places where users run the tool."""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from calculator.tool.calculator import CalculatorInputSchema, CalculatorTool, CalculatorToolConfig

PACKAGE = Path(__file__).parents[2] / "forge/tools/calculator"
# Two primes of about 50 digits: their product is beyond sympy's factoring.
ENDLESS = "factor(nextprime(10^49) * nextprime(3 * 10^51))"
PRELUDE = """
import os, sys, threading
from pkg.tools.calculator.tool.calculator import *
def run(expression, **config):
    output = CalculatorTool(CalculatorToolConfig(**config)).run(CalculatorInputSchema(expression=expression))
    return output.error_code or output.result
"""


def run(expression, **config):
    return CalculatorTool(CalculatorToolConfig(**config)).run(CalculatorInputSchema(expression=expression))


@pytest.fixture(autouse=True)
def cached_bytecode(tmp_path_factory, monkeypatch):
    """These tests start many children, and compiling sympy for each would take most of their time."""
    if sys.dont_write_bytecode:
        monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "bytecode"))


@pytest.fixture
def script(tmp_path):
    """Runs a script with no __main__ guard, in a project that vendors the tool as pkg.tools.calculator."""
    shutil.copytree(PACKAGE, tmp_path / "pkg/tools/calculator")
    (tmp_path / "pkg/__init__.py").write_text("with open('imports.log', 'a') as log:\n    log.write('pkg ')\n")
    (tmp_path / "elsewhere").mkdir()

    def start(body):
        (tmp_path / "main.py").write_text(PRELUDE + body)
        command = [sys.executable, "-W", "error::ResourceWarning", str(tmp_path / "main.py")]
        done = subprocess.run(command, cwd=tmp_path / "elsewhere", capture_output=True, text=True, timeout=120)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.splitlines()

    return start


def test_a_vendored_tool_keeps_its_deadline_in_a_thread_of_an_unguarded_script(script, tmp_path):
    lines = script(f"""
print(run("diff(x^2)", timeout=60))
thread = threading.Thread(target=lambda: print(run({ENDLESS!r}, timeout=0.3)))
thread.start()
thread.join()
print(run("diff(x^3)", timeout=60))
""")
    assert lines == ["2*x", "timeout", "3*x**2"]
    assert (tmp_path / "elsewhere/imports.log").read_text() == "pkg "


def test_libraries_are_loaded_only_when_needed(script):
    lines = script("""
print(run("2^10 / 3 > 5!"), "mpmath" in sys.modules)
print(run("sin(pi)"), "sympy" in sys.modules)
sys.frozen = True
print(run("x + x"))
""")
    assert lines == ["True False", "0 False", "unavailable"]


def test_a_missing_sympy_is_named(script, tmp_path):
    (tmp_path / "sympy.py").write_text("raise ImportError('No module named sympy')\n")
    assert script('print(run("x + x", timeout=60), run("1 + 1"))') == ["unavailable 2"]


def test_a_timeout_shorter_than_the_start_does_not_fail_for_ever(script):
    lines = script("""
print(run("x + x", timeout=0.001))
print(next(result for _ in range(600) if (result := run("x + x", timeout=0.1)) != "timeout"))
""")
    assert lines == ["timeout", "2*x"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_does_not_share_its_parents_child(script):
    lines = script("""
import warnings
warnings.simplefilter("ignore")
run("x + x", timeout=60)
if os.fork() == 0:
    print(run("x + 2x", timeout=60), flush=True)
    os._exit(0)
os.wait()
print(run("x + 3x"))
""")
    assert lines == ["3*x", "4*x"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_busy_child_ends_when_its_parent_has_died(script):
    (pid,) = script(f"""
from pkg.tools.calculator.tool.workers import POOL
run("x + x", timeout=60)
print(POOL.idle[0].process.pid, flush=True)
threading.Timer(0.1, os._exit, [0]).start()
run({ENDLESS!r}, timeout=0.5)
""")

    def is_running():
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False

    give_up = time.monotonic() + 30
    while is_running() and time.monotonic() < give_up:
        time.sleep(0.1)
    assert not is_running()


@pytest.mark.parametrize(
    ("expression", "safe_mode"), [("sum(sum(sin(j*k), j, 1, 9999), k, 1, 9999)", True), ("7^9000000 / 3", False)]
)
def test_arithmetic_keeps_the_deadline(expression, safe_mode):
    run("1", safe_mode=safe_mode, timeout=60)
    start = time.monotonic()
    assert run(expression, timeout=0.2, safe_mode=safe_mode).error_code == "timeout"
    assert time.monotonic() - start < 10


def test_a_child_that_holds_too_many_objects_is_stopped(script, tmp_path):
    source = tmp_path / "pkg/tools/calculator/tool/worker_main.py"
    source.write_text(source.read_text().replace("MAX_OBJECTS = 8_000_000", "MAX_OBJECTS = 900_000"))
    assert script('print(run("expand((x + y + z + 1)^200)", timeout=60), run("x + x"))') == ["too_large 2*x"]


def test_threads_each_get_their_own_answer():
    def work(n):
        return run(f"diff({n}*x, x)", timeout=60).result, run(f"exp(ln({n}))", precision=10 * n).result

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(work, range(1, 30))) == [(str(n), str(n)) for n in range(1, 30)]
