"""Runs ruff on all code, and strict mypy on the source."""

from bootstrap import ROOT, install, run, tool_requirements

if __name__ == "__main__":
    python = install("--group", "lint", *tool_requirements())
    run(python, "-m", "ruff", "check")
    run(python, "-m", "ruff", "format", "--check")
    run(python, "-m", "mypy", "assembler", "scripts")
    tools = sorted(str(folder) for folder in ROOT.glob("forge/tools/*/tool"))
    run(python, "-m", "mypy", *tools)
