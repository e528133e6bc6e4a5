"""What a package's `pyproject.toml` says about it."""

import re
from typing import Any, NamedTuple

from assembler.model import limits
from assembler.model.errors import AtomicError
from assembler.model.names import Request, is_module_name, is_tool_name, normalize
from assembler.model.snapshot import Snapshot, refusal
from assembler.model.text import decode, parse_toml, table

MANIFEST = "pyproject.toml"


class Variable(NamedTuple):
    name: str
    description: str
    required: bool


class Example(NamedTuple):
    description: str
    input: dict[str, Any]


class Manifest(NamedTuple):
    name: str
    version: str
    description: str
    requires_python: str
    dependencies: list[str]
    display_name: str
    aliases: list[str]
    category: str
    tags: list[str]
    entry: str
    env: list[Variable]
    examples: list[Example]
    usage_notes: list[str]
    limitations: list[str]
    requires: list[str]
    shared: dict[str, str]
    """Paths in the package to the names of the shared files that belong there."""

    def required_packages(self) -> list[Request]:
        if not self.requires:
            return []
        from packaging.requirements import Requirement

        return [Request(normalize(need.name), None, str(need.specifier)) for need in map(Requirement, self.requires)]


class Package(NamedTuple):
    """One version of a tool, fetched and verified."""

    source: str
    manifest: Manifest
    files: Snapshot
    revision: str = ""


def parse_manifest(data: bytes, package: str) -> Manifest:
    """Read a manifest and check its types, which is all that a listing needs."""
    if len(data) > limits.MANIFEST_BYTES:
        raise refusal(package, f"its {MANIFEST} is larger than {limits.megabytes(limits.MANIFEST_BYTES)}")
    document = parse_toml(data, f"the {MANIFEST} of {package}")
    project, atomic = _Fields(table(document, "project"), package), _Fields(table(document, "tool", "atomic"), package)
    name, version = normalize(project.text("name")), project.text("version")
    if not name or not version:
        raise refusal(package, f"its {MANIFEST} needs a name and a version under [project]")
    if not is_tool_name(name):
        raise refusal(package, f"`{name}` cannot be the name of a Python package")
    return Manifest(
        name=name,
        version=version,
        description=project.text("description"),
        requires_python=project.text("requires-python"),
        dependencies=project.texts("dependencies"),
        display_name=atomic.text("display-name") or name,
        aliases=[normalize(alias) for alias in atomic.texts("aliases")],
        category=atomic.text("category"),
        tags=atomic.texts("tags"),
        entry=atomic.text("entry"),
        env=[
            Variable(entry.text("name"), entry.text("description"), entry.get("required", True))
            for entry in atomic.tables("env")
        ],
        examples=[Example(entry.text("description"), entry.get("input", {})) for entry in atomic.tables("examples")],
        usage_notes=atomic.texts("usage-notes"),
        limitations=atomic.texts("limitations"),
        requires=atomic.texts("requires"),
        shared=atomic.shared("shared", "tool") | atomic.shared("shared-tests", "tests"),
    )


def manifest_of(files: Snapshot, package: str) -> Manifest:
    if MANIFEST not in files:
        raise refusal(package, f"it has no {MANIFEST}")
    return checked(parse_manifest(files[MANIFEST].data, package), package)


def checked(manifest: Manifest, package: str) -> Manifest:
    """Refuse a manifest with a value that must not reach a project's files or a command."""
    from packaging.specifiers import SpecifierSet
    from packaging.version import Version

    try:
        Version(manifest.version)
        SpecifierSet(manifest.requires_python)
    except ValueError as error:
        raise refusal(package, str(error)) from None
    for line in (*manifest.dependencies, *manifest.requires):
        if not _is_plain_requirement(line):
            raise refusal(package, f"`{line}` is not a plain requirement such as `name>=1.2`")
    module, _, attribute = manifest.entry.partition(":")
    if manifest.entry and not all(map(is_module_name, [*module.split("."), attribute])):
        raise refusal(package, f"its entry `{manifest.entry}` is not of the form `tool.module:ClassName`")
    for variable in manifest.env:
        if not (variable.name.isascii() and variable.name.isidentifier()):
            raise refusal(package, f"`{variable.name}` is not the name of an environment variable")
    return manifest


def entry_of(manifest: Manifest, files: Snapshot) -> str:
    """`module:name` of the tool. A package that names none is searched for a class that ends in `Tool`."""
    if manifest.entry:
        return manifest.entry
    for path in sorted(files):
        module = path.removesuffix(".py").split("/")
        if not path.endswith(".py") or module[0] == "tests" or not all(map(is_module_name, module)):
            continue
        if found := re.search(r"^class (?!Base)([A-Za-z]\w*Tool)\b", files[path].data.decode(errors="replace"), re.M):
            return f"{'.'.join(module)}:{found[1]}"
    return ""


def readme_of(files: Snapshot) -> str:
    found = (decode(file.data) for path, file in files.items() if path.lower() == "readme.md")
    return next(found, "")


def _is_plain_requirement(line: str) -> bool:
    from packaging.requirements import InvalidRequirement, Requirement

    # In a requirements file these would start an option, a variable, a comment or another line.
    if not line.isprintable() or re.search(r"\s-|\$\{|\s#|\\|===", line):
        return False
    try:
        Requirement(line)
    except (InvalidRequirement, RecursionError):
        return False
    return True


class _Fields:
    """One table of a manifest, read with its types checked."""

    def __init__(self, values: dict[str, Any], package: str) -> None:
        self._values = values
        self._package = package

    def get(self, key: str, default: Any, item_type: type | None = None) -> Any:
        value = self._values.get(key, default)
        if type(value) is not type(default) or (item_type and any(type(item) is not item_type for item in value)):
            kinds = {str: "text", bool: "true or false", dict: "a table"}
            wanted = f"a list of {'tables' if item_type is dict else 'strings'}" if item_type else kinds[type(default)]
            raise AtomicError(
                f"{self._package} is refused: `{key}` in its {MANIFEST} must be {wanted}",
                hint="Correct the manifest, or ask its author to.",
            )
        return value

    def text(self, key: str) -> str:
        return str(self.get(key, ""))

    def texts(self, key: str) -> list[str]:
        return list(self.get(key, [], str))

    def tables(self, key: str) -> list["_Fields"]:
        return [_Fields(values, self._package) for values in self.get(key, [], dict)]

    def shared(self, key: str, folder: str) -> dict[str, str]:
        modules = [module.removesuffix(".py") for module in self.texts(key)]
        if not all(map(is_module_name, modules)):
            raise refusal(self._package, f"`{key}` must list plain module names")
        return {f"{folder}/{module}.py": f"{module}.py" for module in modules}
