"""`.atomic/<name>.toml`: where a downloaded tool came from and where it is."""

import json
from typing import Any, NamedTuple

from assembler.model.errors import AtomicError, check_format
from assembler.model.names import is_module_name, is_tool_name
from assembler.model.snapshot import path_fault
from assembler.model.text import parse_toml

STATE = ".atomic"
FORMAT = 1


class Record(NamedTuple):
    name: str
    source: str
    version: str
    hash: str
    path: str
    revision: str = ""
    pin: str = ""
    """The range of versions that updates stay within."""
    dependencies: tuple[str, ...] = ()
    """Lines that we added to the project and that this tool needs."""

    def dump(self) -> bytes:
        fields = {"format": FORMAT} | {key: value for key, value in self._asdict().items() if value}
        # JSON's strings and lists of strings are also TOML's.
        return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items()).encode()


def record_path(name: str) -> str:
    return f"{STATE}/{name}.toml"


def base_path(name: str) -> str:
    return f"{STATE}/{name}.base"


def parse_record(name: str, data: bytes) -> Record:
    where = record_path(name)
    hint = f"Correct the file, or take it back from git with `git checkout -- {where}`."
    fields = parse_toml(data, where)
    check_format(fields.get("format"), FORMAT, where, hint=hint)
    texts: dict[str, Any] = {
        key: fields.get(key, Record._field_defaults.get(key)) for key in Record._fields if key != "dependencies"
    }
    lines = fields.get("dependencies", [])
    for key, value in texts.items():
        if not _is_valid(key, value):
            raise AtomicError(f"{where} has no valid `{key}`", hint=hint)
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise AtomicError(f"{where} has no valid `dependencies`", hint=hint)
    record = Record(**texts, dependencies=tuple(lines))
    if record.name != name or not is_tool_name(name):
        raise AtomicError(f"{where} is the record of `{record.name}`", hint=hint)
    # People edit this line when they move a tool, on Windows too.
    path = record.path.replace("\\", "/").removeprefix("./").rstrip("/")
    if path_fault(path) or not is_module_name(path.rpartition("/")[2]):
        raise AtomicError(
            f"{where} points at `{record.path}`, which is not a tool's folder inside the project", hint=hint
        )
    return record._replace(path=path)


def _is_valid(key: str, value: object) -> bool:
    from packaging.version import Version

    try:
        if key == "version":
            Version(str(value))
        elif key == "pin" and value:
            from packaging.specifiers import SpecifierSet

            SpecifierSet(str(value))
    except ValueError:
        return False
    return isinstance(value, str)
