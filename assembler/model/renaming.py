"""Making a new package out of another: its own name, description and category."""

import ast
import re
import textwrap
from typing import NamedTuple

from assembler.model import limits
from assembler.model.errors import AtomicError
from assembler.model.manifest import Manifest, entry_of
from assembler.model.names import is_tool_name
from assembler.model.snapshot import Snapshot
from assembler.model.text import decode, is_binary

_WORD_BREAK = re.compile(r"[ ._-]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_INPUT_SUFFIX = "InputSchema"


class ToolName(NamedTuple):
    package: str
    class_name: str
    title: str

    @classmethod
    def parse(cls, text: str) -> "ToolName":
        words = [word.lower() for word in _WORD_BREAK.split(text.strip()) if word]
        class_name = "".join(map(str.capitalize, words)).removesuffix("Tool") + "Tool"
        name = cls("_".join(words), class_name, " ".join(words).capitalize())
        # Some frameworks give the model the input schema's name as the tool's.
        if max(len(name.package), len(class_name + _INPUT_SUFFIX)) > limits.NAME_LENGTH:
            raise AtomicError("that name is too long for function calling", hint="Choose one of two or three words.")
        if not is_tool_name(name.package):
            raise AtomicError(
                f"`{text}` cannot be the name of a Python package",
                hint="Use ASCII letters and digits, start with a letter, and avoid reserved words such as `class`.",
            )
        return name


def as_one_line(text: str) -> str:
    """A package's description may have no line break."""
    return " ".join("".join(sign if sign.isprintable() else " " for sign in text).split())


def renamed(files: Snapshot, old: Manifest, new: ToolName, description: str) -> Snapshot:
    """The files under the new name. Shared modules stay as they are, and so does a word that only equals the name."""
    renamer = _Renamer(files, old, new)
    result: Snapshot = {}
    for path, file in files.items():
        if path not in old.shared and not is_binary(file.data):
            text = renamer.code(decode(file.data)) if path.endswith(".py") else renamer.prose(decode(file.data))
            if path.endswith(".py") and description:
                text = _with_docstring(text, new.class_name + _INPUT_SUFFIX, description)
            if path.lower() == "readme.md":
                text = _with_introduction(text, new.title, old.description, description)
            file = file._replace(data=text.encode(errors="surrogateescape"))
        result[renamer.path(path)] = file
    if clash := renamer.clash(files):
        raise AtomicError(f"`{new.package}` would clash with the package's own {clash}", hint="Choose another name.")
    return result


class _Renamer:
    def __init__(self, files: Snapshot, old: Manifest, new: ToolName) -> None:
        self._old, self._new, self._shared = old.name, new.package, old.shared
        self._words = {
            key.name: new.package.upper() + key.name.removeprefix(old.name.upper())
            for key in old.env
            if key.name.startswith(f"{old.name.upper()}_")
        }
        code = "\n".join(decode(files[path].data) for path in files if path.endswith(".py") and path not in old.shared)
        if entry := entry_of(old, files).partition(":")[2]:
            family = re.findall(rf"^class ({entry}(?:[A-Z]\w*)?)\b", code, re.M)
            self._words |= {name: new.class_name + name.removeprefix(entry) for name in family}
        self._other_words = set(re.findall(r"\w+", code)) - self._words.keys()

    def clash(self, files: Snapshot) -> str | None:
        paths = (self.path(path) for path in files if self.path(path) != path)
        words = (word for word in self._words.values() if word in self._other_words)
        return next((path for path in paths if path in files), None) or next(words, None)

    def path(self, path: str) -> str:
        return path if path in self._shared else re.sub(rf"(?<![^/])(test_)?{self._old}(?=\.py$|/)", self._keep, path)

    def code(self, text: str) -> str:
        text = re.sub(rf"(\bfrom +\.+(?:\w+\.)*){self._old}\b", self._keep, text)
        text = re.sub(r"(\bfrom +\.+\w* +import +)(\([^)]*\)|.*)", self._imported_modules, text)
        return self._whole_words(text)

    def prose(self, text: str) -> str:
        """Documents and the manifest: the name where it is a module, a path, a setting or a command's argument."""
        before = r"\btool[./]|\btests/test_|\bconfig\.|\bfrom (?=\w+(?:\.\w| import))|\batomic (?:run|test|check) "
        text = re.sub(rf"({before}){self._old}\b", self._keep, text)
        text = re.sub(rf"""(\bpackage-dir *(?:= *\{{|\])\s*["']?){self._old}\b""", self._keep, text)
        return self._whole_words(re.sub(rf"()\b{self._old}(?=[./]tool\b)", self._keep, text))

    def _imported_modules(self, statement: re.Match[str]) -> str:
        def alias(found: re.Match[str]) -> str:
            return f"{found[1]}{self._new}{found[2] or f' as {self._old}'}"

        is_from_folder = re.search(r"\.(tool)? +import", statement[1]) and self._old != self._new
        pattern = rf"((?:^|[(,])\s*){self._old}\b( +as\b)?"
        return statement[1] + re.sub(pattern, alias, statement[2]) if is_from_folder else statement[0]

    def _whole_words(self, text: str) -> str:
        return re.sub(rf"\b({'|'.join(self._words)})\b", lambda word: self._words.get(word[0], word[0]), text)

    def _keep(self, found: re.Match[str]) -> str:
        return (found[1] or "") + self._new


def _with_docstring(source: str, class_name: str, description: str) -> str:
    """The input schema's docstring is what a model reads about the tool."""
    try:
        nodes = ast.parse(source).body if f"class {class_name}" in source else []
    except (SyntaxError, ValueError):
        return source
    for node in nodes:
        if isinstance(node, ast.ClassDef) and node.name == class_name and ast.get_docstring(node):
            old, lines = node.body[0], source.split("\n")
            indent = lines[old.lineno - 1][: old.col_offset]
            escaped = re.sub(r'\\|"(?="|$)|^"', r"\\\g<0>", description)
            wrapped = textwrap.wrap(escaped, 108, break_long_words=False, break_on_hyphens=False)
            ending = f"\n{indent}" if len(wrapped) > 1 else ""
            lines[old.lineno - 1 : old.end_lineno] = [f'{indent}"""' + f"\n{indent}".join(wrapped) + f'{ending}"""']
            return "\n".join(lines)
    return source


def _with_introduction(readme: str, title: str, old_description: str, description: str) -> str:
    readme = re.sub(r"\A# .*", f"# {title}", readme)
    markdown = re.sub(r"[\\`*_\[\]<>&~]|^[#+-]", r"\\\g<0>", description)
    return readme.replace(f"\n{old_description}\n", f"\n{markdown}\n", 1) if old_description and markdown else readme
