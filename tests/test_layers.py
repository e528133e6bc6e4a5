import ast

import pytest

from tests.harness import ATOMIC, REPOSITORY, run

LAYERS = ["model", "adapters", "operations", "cli"]
ONLY_FOR_THE_CLI = {"typer", "rich", "questionary", "prompt_toolkit"}
NOT_FOR_THE_MODEL = {"os", "subprocess", "shutil", "urllib3", "socket"}


def imports_of(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_point_one_way(layer):
    above = {f"assembler.{other}" for other in LAYERS[LAYERS.index(layer) + 1 :]}
    forbidden = above | ONLY_FOR_THE_CLI | (NOT_FOR_THE_MODEL if layer == "model" else set())
    files = list((REPOSITORY / "assembler" / layer).rglob("*.py"))
    assert files
    for file in files:
        assert not [
            name for name in imports_of(file) if f"{name}.".startswith(tuple(f"{top}." for top in forbidden))
        ], file
        assert "print" not in {node.id for node in ast.walk(ast.parse(file.read_bytes())) if isinstance(node, ast.Name)}


@pytest.mark.parametrize("command", [["list"], ["search", "math"], ["download", "calculator", "--no-deps"]])
def test_quick_commands_load_no_heavy_library(project, command):
    report = run([ATOMIC[0], "-X", "importtime", *ATOMIC[1:], *command], project).err
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in report.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"httpx", "urllib3", "questionary", "prompt_toolkit", "rich", "pydantic", "tomlkit"}
