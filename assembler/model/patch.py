"""Changes as a patch in git's format."""

import base64
import difflib
import hashlib
import io
import zlib

from assembler.model.plan import Change
from assembler.model.snapshot import File
from assembler.model.text import is_binary

_BINARY_LINE_BYTES = 52


def patch_of(path: str, change: Change, *, with_binary: bool = True) -> bytes:
    before, after = change
    header = [f"diff --git a/{path} b/{path}"]
    if not before or not after:
        header.append(f"{'new' if after else 'deleted'} file mode {_mode(before or after)}")
    elif before.executable != after.executable:
        header += [f"old mode {_mode(before)}", f"new mode {_mode(after)}"]
    old, new = (file.data if file else b"" for file in change)
    if old != new and (is_binary(old) or is_binary(new)):
        header.append(f"index {_blob(before)}..{_blob(after)}")
        header += ["GIT binary patch", _literal(new), _literal(old)] if with_binary else ["Binary files differ"]
        return "\n".join([*header, ""]).encode()
    # git ends a name that holds a space with a tab, so that patch programs find where it stops.
    end = "\t" if " " in path else ""
    names = [f"a/{path}{end}" if before else "/dev/null", f"b/{path}{end}" if after else "/dev/null"]
    old_lines, new_lines = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    lines = difflib.diff_bytes(difflib.unified_diff, old_lines, new_lines, names[0].encode(), names[1].encode())
    body = (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
    return "\n".join([*header, ""]).encode() + b"".join(body)


def _mode(file: File | None) -> str:
    return "100755" if file and file.executable else "100644"


def _blob(file: File | None) -> str:
    return (
        hashlib.sha1(b"blob %d\0" % len(file.data) + file.data, usedforsecurity=False).hexdigest() if file else "0" * 40
    )


def _literal(data: bytes) -> str:
    packed = zlib.compress(data)
    lines = [f"literal {len(data)}"]
    for start in range(0, len(packed), _BINARY_LINE_BYTES):
        part = packed[start : start + _BINARY_LINE_BYTES]
        length = chr(ord("A") + len(part) - 1) if len(part) <= 26 else chr(ord("a") + len(part) - 27)
        lines.append(length + base64.b85encode(part, pad=True).decode())
    return "\n".join([*lines, ""])
