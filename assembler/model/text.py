"""Text files as people save them: any line ending, with or without a byte-order mark."""

import codecs
import json
import tomllib
from typing import Any

from assembler.model.errors import AtomicError


def decode(data: bytes) -> str:
    """The text with LF endings. Bytes that are not text survive a trip through `encode_like`."""
    return _decode(data).replace("\r\n", "\n")


def encode_like(original: bytes, text: str) -> bytes:
    """LF `text` in the encoding and line endings of the file that it replaces."""
    text = _endings_like(_decode(original), text)
    if original.startswith(codecs.BOM_UTF16_BE):
        return codecs.BOM_UTF16_BE + text.encode("utf-16-be")
    return text.encode(json.detect_encoding(original), "surrogateescape")


def parse_toml(data: bytes, where: str) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(data))
    except (ValueError, RecursionError) as error:
        if has_conflict_markers(data):
            raise AtomicError(
                f"{where} holds conflict markers", hint="Finish the merge in that file, then run the command again."
            ) from None
        raise AtomicError(f"{where} is not valid TOML: {error}", hint="Correct the file.") from None


def table(data: Any, *keys: str) -> dict[str, Any]:
    """The table at `keys` in parsed TOML, or an empty one."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def is_binary(data: bytes) -> bool:
    return b"\0" in data


def plain(data: bytes) -> bytes:
    """The content without what editors and git change unasked: line endings and a UTF-8 mark."""
    return data if is_binary(data) else data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def saved_like(original: bytes, data: bytes) -> bytes:
    """`data` with the line endings and mark of `original`."""
    return data if is_binary(original) or is_binary(data) else encode_like(original, decode(data))


def has_conflict_markers(data: bytes) -> bool:
    return any(marker in b"\n" + data for marker in (b"\n<<<<<<< ", b"\n>>>>>>> "))


def _decode(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), "surrogateescape")


def _endings_like(original: str, text: str) -> str:
    crlf_lines, all_lines = original.count("\r\n"), original.count("\n")
    if not crlf_lines:
        return text
    if crlf_lines == all_lines:
        return text.replace("\n", "\r\n")
    # Mixed endings: a line that was there keeps its own, and a new one takes the commoner.
    own = {line.removesuffix("\r"): line for line in original.split("\n")[:-1]}
    usual = "\r" if crlf_lines * 2 > all_lines else ""
    *lines, last = text.split("\n")
    return "\n".join([*(own.get(line, line + usual) for line in lines), last])
