"""Finding the tools in a folder, and importing them under the names that the project itself uses."""

import ast
import importlib
import inspect
import sys
import zlib
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from .configuration import configured
from .entry import Entry, make_entry
from .errors import ToolboxError
from .manifest import Manifest, read_manifest
from .shape import name_key, own_name, schemas_of, tool_classes


def source_name(source: Path) -> str:
    return name_key(source.name.removesuffix(".py"))


def find_sources(folder: Path) -> list[Path]:
    """The packages and files, directly in a folder, that hold tools. Nothing is imported to find out."""
    if not folder.is_dir():
        raise ToolboxError(f"{folder} is not a folder", "Name the folder that holds your tools")
    children = sorted(path for path in folder.resolve().iterdir() if not path.name.startswith((".", "_")))
    return [path for path in children if _is_package(path) or _defines_tools(path)]


def _is_package(folder: Path) -> bool:
    manifest = folder / "pyproject.toml"
    try:
        declared = manifest.is_file() and b"tool.atomic" in manifest.read_bytes()
        return declared or (folder.is_dir() and bool(_tool_files(folder / "tool")))
    except PermissionError:  # Such as a database's volume that lies in the project.
        return False


def _tool_files(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("[!_]*.py")) if _defines_tools(path)]


def _defines_tools(path: Path) -> bool:
    """Importing a script would run it, so its text must first show a tool."""
    if path.suffix != ".py" or path.name.startswith(("test_", "conftest")) or not path.is_file():
        return False
    source = path.read_bytes()
    try:
        return any(map(_is_tool_definition, ast.parse(source).body))
    except (SyntaxError, ValueError):
        # Importing it runs nothing, and reports the fault.
        return any(mark in source for mark in (b"BaseTool", b"input_schema", b"@tool", b"as_tools"))


def _is_tool_definition(node: ast.stmt) -> bool:
    if isinstance(node, ast.ClassDef):
        bases = (ast.unparse(base).partition("[")[0] for base in node.bases)
        runs = any(getattr(member, "name", None) == "run" for member in node.body)
        return any(base.endswith("Tool") for base in bases) or (runs and "output_schema" in ast.unparse(node))
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        decorators = (ast.unparse(each).partition("(")[0].rpartition(".")[2] for each in node.decorator_list)
        return node.name == "as_tools" or "tool" in decorators
    return False


def load_source(source: Path, config: Any) -> list[Entry]:
    """The tools of a package or a file. A package that is only a library gives none."""
    if not source.exists():
        raise ToolboxError(f"{source} is missing", "If it was downloaded, `atomic restore` brings it back")
    if source.is_file():
        return list(_module_entries(_import(source), config))
    manifest = read_manifest(source)
    if manifest and manifest.entry_module:
        return _entry_point_entries(_import(source, manifest.entry_module), manifest, config)
    files = _tool_files(source / "tool") or _tool_files(source)
    modules = [_import(source, ".".join(path.relative_to(source).with_suffix("").parts)) for path in files]
    labels = manifest.labels if manifest else {}
    return [entry for module in modules for entry in _module_entries(module, config, **labels)]


def _entry_point_entries(module: ModuleType, manifest: Manifest, config: Any) -> list[Entry]:
    entries = list(_declared_entries(module, config, **manifest.labels))
    tool = getattr(module, manifest.entry_name)
    if not hasattr(tool, "run") or inspect.isabstract(tool):
        if not entries and (inspect.isabstract(tool) or hasattr(tool, "input_schema")):
            raise ToolboxError(
                f"`{manifest.entry_name}` is not a whole tool",
                "Define `run(self, params)` and any other abstract method",
            )
        return entries
    if isinstance(tool, type):
        tool = configured(tool, config)
    schemas = schemas_of(tool)
    name = (schemas and own_name(tool, schemas[0])) or manifest.name
    details = {key: value for key, value in (manifest.labels | manifest.guidance).items() if value}
    return [make_entry(tool, name=name, **details), *entries]


def _declared_entries(module: ModuleType, config: Any, **labels: Any) -> Iterator[Entry]:
    for tool in configured(module.as_tools, config) if hasattr(module, "as_tools") else ():
        yield make_entry(tool, **labels)


def _module_entries(module: ModuleType, config: Any, **labels: Any) -> Iterator[Entry]:
    if hasattr(module, "as_tools"):
        yield from _declared_entries(module, config, **labels)
        return
    for cls in tool_classes(module):
        yield make_entry(configured(cls, config), **labels)
    for value in {id(value): value for value in vars(module).values()}.values():
        function = (
            getattr(value, "__wrapped__", None) or getattr(value, "func", None) or getattr(value, "coroutine", None)
        )
        is_tool = schemas_of(value) or hasattr(value, "tool_call_schema")
        if is_tool and not isinstance(value, type) and getattr(function, "__module__", None) == module.__name__:
            yield make_entry(value, **labels)


def _import(path: Path, submodule: str = "") -> ModuleType:
    """Import by the usual dotted name, so that the classes are the very ones that the project imports."""
    main = sys.modules["__main__"]
    if getattr(main, "__file__", None) and Path(str(main.__file__)).resolve() == path:
        return main
    top, parts = path, [path.name.removesuffix(".py")]
    while (top.parent / "__init__.py").is_file() and top.parent.name.isidentifier():
        top = top.parent
        parts.insert(0, top.name)
    importlib.invalidate_caches()
    if parts[0] not in sys.modules and find_spec(parts[0]) is None:
        sys.path.append(str(top.parent))
    if not _leads_to(parts[0], top):
        parts.insert(0, _private_namespace(top.parent))
    return importlib.import_module(".".join(filter(None, [*parts, submodule])))


def _leads_to(name: str, path: Path) -> bool:
    spec = sys.modules[name].__spec__ if name in sys.modules else find_spec(name)
    places = (spec.submodule_search_locations or [spec.origin or ""]) if spec else []
    return any(place and Path(place).resolve() == path.resolve() for place in places)


def _private_namespace(folder: Path) -> str:
    """A package over the folder, for a tool whose name already belongs to another module."""
    name = f"_tools_{zlib.crc32(bytes(folder)):08x}"
    spec = ModuleSpec(name, None, is_package=True)
    spec.submodule_search_locations = [str(folder)]
    sys.modules.setdefault(name, module_from_spec(spec))
    return name
