"""The package's files and its manifest."""

import re
from collections.abc import Iterator
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from assembler.model.conformance import Finding
from assembler.model.manifest import MANIFEST, Manifest, entry_of, readme_of
from assembler.model.names import did_you_mean
from assembler.model.snapshot import Snapshot, parents
from assembler.model.text import decode, table

REQUIREMENTS = "requirements.txt"
_KEYS = {
    "": [
        *("display-name", "aliases", "category", "tags", "entry", "env", "examples"),
        *("usage-notes", "limitations", "requires", "shared", "shared-tests"),
    ],
    "env": ["name", "description", "required"],
    "examples": ["description", "input"],
}
_CAPTURING_TABLES = (("ruff",), ("pytest",), ("uv", "workspace"))


def requirements_text(manifest: Manifest) -> str:
    return "".join(f"{line}\n" for line in manifest.dependencies)


def is_test(path: str) -> bool:
    return path.startswith("tests/") or path == "conftest.py"


def module_file(files: Snapshot, module: str) -> str | None:
    stem = module.replace(".", "/")
    return next((path for path in (f"{stem}.py", f"{stem}/__init__.py".lstrip("/")) if path in files), None)


def check_layout(folder_name: str, manifest: Manifest, files: Snapshot) -> Iterator[Finding]:
    if folder_name != manifest.name:
        cause = f"the package is named `{manifest.name}`, and its folder `{folder_name}`"
        yield Finding("layout", MANIFEST, cause, "Give both the same name.")
    if not readme_of(files).strip():
        yield Finding(
            "layout", "README.md", "it is missing or empty", "Say what the tool does: `atomic info` shows it."
        )
    modules = [path for path in files if path.endswith(".py") and path.startswith(("tool/", "tests/"))]
    for marker in sorted({"__init__.py", *(f"{folder}/__init__.py" for path in modules for folder in parents(path))}):
        if marker not in files:
            yield Finding("layout", marker, "it is missing", "Add an empty one: relative imports need it.")
    if not any(re.fullmatch(r"tests/(.*/)?(test_[^/]*|[^/]*_test)\.py", path) for path in files):
        yield Finding("layout", "tests", "the package has no tests", f"Add tests/test_{manifest.name}.py.")


def check_manifest(document: dict[str, Any], manifest: Manifest, files: Snapshot) -> Iterator[Finding]:
    def finding(cause: str, hint: str) -> Finding:
        return Finding("manifest", MANIFEST, cause, hint)

    if not manifest.description.strip():
        yield finding("it has no description", "Add one sentence as `description` under [project].")
    for keys in _CAPTURING_TABLES:
        if keys[-1] in table(document, "tool", *keys[:-1]):
            yield finding(f"[tool.{'.'.join(keys)}] would capture the runs of the project around it", "Take it out.")
    atomic = table(document, "tool", "atomic")
    for part, known in _KEYS.items():
        for fields in atomic.get(part, []) if part else [atomic]:
            for key in (key for key in fields if key not in known):
                where = f"tool.atomic.{part}".rstrip(".")
                yield finding(f"[{where}] has no key `{key}`", did_you_mean(key, known) or f"Use: {', '.join(known)}.")
    module = entry_of(manifest, files).partition(":")[0]
    if not module:
        yield finding("it names no tool", 'Add `entry = "tool.MODULE:CLASS"` under [tool.atomic].')
    elif not module_file(files, module):
        yield finding(f"`entry` names the module `{module}`, which is not in the package", "Correct `entry`.")


def check_requirements(manifest: Manifest, files: Snapshot) -> Iterator[Finding]:
    hint = f"{MANIFEST} is the one to edit. `atomic check --fix` writes this file from it."
    if REQUIREMENTS not in files:
        yield Finding("requirements", REQUIREMENTS, "it is missing", hint)
        return
    lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in decode(files[REQUIREMENTS].data).split("\n"))
    listed = {_meaning(line): line for line in lines if line}
    declared = {_meaning(line): line for line in manifest.dependencies}
    differences = [f"lacks {line}" for key, line in declared.items() if key not in listed]
    differences += [f"has {line}" for key, line in listed.items() if key not in declared]
    if differences:
        yield Finding("requirements", REQUIREMENTS, f"unlike {MANIFEST}, it {' and '.join(differences)}", hint)


def _meaning(line: str) -> Requirement | str:
    try:
        return Requirement(line)
    except InvalidRequirement:
        return line
