"""What the package's code imports."""

import ast
import sys
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from assembler.model.conformance import Finding
from assembler.model.conformance.layout import is_test, module_file
from assembler.model.manifest import MANIFEST, Manifest, entry_of
from assembler.model.snapshot import Snapshot, parents

# Each is the lower half of a library, which decides its version.
_COMPANIONS = {"pydantic_core": "pydantic"}
_CATCHES_A_MISSING_MODULE = {"ImportError", "ModuleNotFoundError"}


class Import(NamedTuple):
    file: str
    line: int
    module: str
    level: int
    names: list[str]
    is_guarded: bool
    """The code copes without it: it catches ImportError, or imports only for a type checker."""
    is_lazy: bool


class Available(NamedTuple):
    """The top-level modules of each kind of declared dependency."""

    runtime: set[str]
    optional: set[str]
    testing: set[str]


def find_imports(trees: Mapping[str, ast.Module]) -> list[Import]:
    return [found for path, tree in trees.items() for found in _imports(path, tree, is_guarded=False, is_lazy=False)]


def check_relative(imports: list[Import], manifest: Manifest, files: Snapshot) -> Iterator[Finding]:
    for found in imports:
        if _is_own(found, manifest, files):
            yield _not_relative(found)
        elif found.level > found.file.count("/") + 1 and not _is_required_package(found, manifest):
            hint = "Move that code into the package, or name its package in `requires`."
            yield Finding("relative-import", found.file, "this import leads out of the package", hint, found.line)


def check_declared(imports: list[Import], manifest: Manifest, files: Snapshot, have: Available) -> Iterator[Finding]:
    loaded_at_once = _loaded_with(entry_of(manifest, files).partition(":")[0], imports, files)
    for found in imports:
        top = found.module.partition(".")[0]
        names = {top, _COMPANIONS.get(top, top)}
        if found.level or found.is_guarded or top in sys.stdlib_module_names or names & have.runtime:
            continue
        if _is_own(found, manifest, files) or _is_required_package(found, manifest):
            continue
        # Only now, since a module may bear the name of a library that is declared.
        is_sibling = module_file(files, ".".join([*found.file.split("/")[:-1], top]))
        if is_sibling and not names & (have.optional | have.testing):
            yield _not_relative(found)
        elif is_test(found.file):
            if not names & (have.optional | have.testing):
                hint = f"Add its package to `dev` under [dependency-groups] in {MANIFEST}."
                yield Finding("undeclared-import", found.file, f"`{top}` is not declared", hint, found.line)
        elif not names & have.optional:
            hint = f"Add its package to `dependencies` in {MANIFEST}, or to [project.optional-dependencies]."
            yield Finding("undeclared-import", found.file, f"`{top}` is not declared", hint, found.line)
        elif found.file in loaded_at_once and not found.is_lazy:
            cause = f"`{top}` is optional, but is imported as soon as the tool is"
            hint = "Import it in the function that needs it, or move it to `dependencies`."
            yield Finding("undeclared-import", found.file, cause, hint, found.line)


def _not_relative(found: Import) -> Finding:
    cause = f"`{found.module}` is part of this package, but its import is not relative"
    hint = "Write it as `from .module import name`, so that the package works wherever it is put."
    return Finding("relative-import", found.file, cause, hint, found.line)


def _imports(path: str, node: ast.AST, *, is_guarded: bool, is_lazy: bool) -> Iterator[Import]:
    if isinstance(node, ast.Import):
        yield from (Import(path, node.lineno, alias.name, 0, [], is_guarded, is_lazy) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        names = [alias.name for alias in node.names]
        yield Import(path, node.lineno, node.module or "", node.level, names, is_guarded, is_lazy)
    guarded, is_lazy = _guarded_body(node), is_lazy or isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _imports(path, child, is_guarded=is_guarded or child in guarded, is_lazy=is_lazy)


def _guarded_body(node: ast.AST) -> list[ast.stmt]:
    if isinstance(node, ast.If):
        return node.body if ast.unparse(node.test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING") else []
    if not isinstance(node, ast.Try | ast.With):
        return []
    guards = [handler.type for handler in node.handlers] if isinstance(node, ast.Try) else node.items
    named = {part.id for guard in guards if guard for part in ast.walk(guard) if isinstance(part, ast.Name)}
    return node.body if named & _CATCHES_A_MISSING_MODULE else []


def _is_own(found: Import, manifest: Manifest, files: Snapshot) -> bool:
    parts = found.module.split(".")
    if found.level or parts[0] in sys.stdlib_module_names:
        return False
    if manifest.name in parts:
        return bool(module_file(files, ".".join(parts[parts.index(manifest.name) + 1 :][:1])))
    return parts[0] in ("tool", "tests") and bool(module_file(files, parts[0]))


def _is_required_package(found: Import, manifest: Manifest) -> bool:
    required = {request.name for request in manifest.required_packages()}
    return not required.isdisjoint(found.module.split(".") if found.module else found.names)


def _loaded_with(module: str, imports: list[Import], files: Snapshot) -> set[str]:
    """The package's files that importing `module` runs."""
    loaded: set[str] = set()
    waiting = [module]
    while waiting:
        path = module_file(files, waiting.pop())
        if not path or path in loaded:
            continue
        loaded.add(path)
        waiting += ["", *(folder.replace("/", ".") for folder in parents(path))]
        for found in imports:
            if found.file == path and found.level and not (found.is_lazy or found.is_guarded):
                target = [*path.split("/")[: -found.level], *filter(None, found.module.split("."))]
                waiting += [".".join(target), *(".".join([*target, name]) for name in found.names)]
    return loaded
