"""YAML values from PyYAML's parser events.

PyYAML's own loaders follow YAML 1.1, where `007` is 7, `NO` is false and `12:30` is 750, and they keep only the last
of two equal keys. Here plain scalars follow the 1.2 core schema, and a leading zero keeps a number as text.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

from ._base import ToolError
from .values import MAX_DEPTH, exact_float, too_deep

MAX_MERGED_KEYS = 5_000_000
_STANDARD = "tag:yaml.org,2002:"
_CORE_TAGS = {_STANDARD + name for name in ("null", "bool", "int", "float")}
_TRANSPARENT_TAGS = {None, "!", *_CORE_TAGS, *(_STANDARD + name for name in ("str", "seq", "map", "timestamp"))}
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]*)|0o[0-7]+|0x[0-9a-fA-F]+")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|(0|[1-9][0-9]*)(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


def load_documents(text: str, check_deadline: Callable[[], None]) -> list[Any]:
    try:
        return _Builder(text, check_deadline).documents()
    except yaml.YAMLError as error:
        raise ValueError(re.sub(r'in "<unicode string>",', "at", str(error))) from None


class _Builder:
    def __init__(self, text: str, check_deadline: Callable[[], None]) -> None:
        self.events = yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
        self.check_deadline = check_deadline
        self.anchors: dict[str, Any] = {}
        self.merged_keys = 0

    def documents(self) -> list[Any]:
        found = [self._value(event, 0) for event in self.events if isinstance(event, yaml.NodeEvent)]
        return [document for document in found if document is not None]

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise _mistake(event, f"*{event.anchor} refers to nothing that is complete above it")
            return self.anchors[event.anchor]
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            is_plain = event.tag in _CORE_TAGS or (event.tag is None and not event.style)
            value = _scalar(event.value) if is_plain else event.value
        elif depth > MAX_DEPTH:
            raise too_deep()
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._until_end()]
        else:
            value = self._mapping(depth + 1)
        if event.tag not in _TRANSPARENT_TAGS:
            value = {event.tag.replace(_STANDARD, "!!"): value}
        if event.anchor:
            self.anchors[event.anchor] = value
        return value

    def _until_end(self) -> Iterator[Any]:
        for event in self.events:
            self.check_deadline()
            if isinstance(event, yaml.CollectionEndEvent):
                return
            yield event

    def _mapping(self, depth: int) -> dict[str, Any]:
        own: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for event in self._until_end():
            key = self._value(event, depth)
            value = self._value(next(self.events), depth)
            if isinstance(event, yaml.ScalarEvent):
                key = event.value
            if key == "<<" and not getattr(event, "style", None):
                self._merge(inherited, value, event)
            elif not isinstance(key, str):
                raise _mistake(event, "a key is not text; if this is a template, render it first")
            elif key.startswith("\xa0") and not getattr(event, "style", None):
                raise _mistake(event, "the indentation is not made of spaces")
            elif key in own:
                raise _mistake(event, f"the key {key!r} is there twice")
            else:
                own[key] = value
        return inherited | own if inherited else own

    def _merge(self, into: dict[str, Any], value: Any, event: Any) -> None:
        for mapping in value if isinstance(value, list) else [value]:
            if not isinstance(mapping, dict):
                raise _mistake(event, "<< takes a mapping or a list of them")
            self.merged_keys += len(mapping) + 1
            if self.merged_keys > MAX_MERGED_KEYS:
                raise ToolError("too_large", f"The file merges over {MAX_MERGED_KEYS:,} keys. Split it.")
            into.update((key, item) for key, item in mapping.items() if key not in into)


def _scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text, 0)
    return exact_float(text) if _FLOAT.fullmatch(text) else text


def _mistake(event: Any, problem: str) -> ValueError:
    return ValueError(f"at line {event.start_mark.line + 1}, {problem}")
