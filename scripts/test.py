"""Runs all tests, the tools' included. Arguments go to pytest."""

import os
import sys

from bootstrap import install, run, tool_requirements

if __name__ == "__main__":
    # The tests start thousands of processes, and each would compile all that it imports.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    python = install("--group", "test", *tool_requirements())
    run(python, "-m", "pytest", "--quiet", "--numprocesses=auto", "--dist=loadgroup", *sys.argv[1:])
