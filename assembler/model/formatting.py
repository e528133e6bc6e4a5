"""Telling a formatter's work from an edit. All content here has LF endings."""

import ast
import inspect
import io
import re
import tokenize
import warnings
from collections import Counter

_STYLE_ONLY = re.compile(rb"""[\s'"(),;\\]+""")
_TELLING_LENGTH = 4


def is_python(path: str) -> bool:
    return path.endswith((".py", ".pyi"))


def parses(source: bytes) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source, "<merged>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError):
        return False
    return True


def same_program(one: bytes, other: bytes) -> bool:
    """The same syntax tree and the same comments."""
    try:
        return _tree(one) == _tree(other) and _comments(one) == _comments(other)
    except (SyntaxError, ValueError, RecursionError, tokenize.TokenError):
        return False


def only_reformatted(base: bytes, mine: bytes) -> bool:
    return _squeezed(base) == _squeezed(mine) and same_program(base, mine)


def looks_reformatted(base: bytes, mine: bytes) -> bool:
    """A quick guess that saves starting a formatter: some text is still there, laid out in another way."""
    base_lines, my_lines = base.split(b"\n"), mine.split(b"\n")
    gone, known = set(base_lines) - set(my_lines), set(base_lines)
    arrived = _squeezed(b"".join(line for line in my_lines if line not in known))
    return any(len(text) >= _TELLING_LENGTH and text in arrived for text in map(_squeezed, gone))


def distance(one: bytes, other: bytes) -> int:
    """How many lines only one of them has."""
    counts = Counter(one.split(b"\n"))
    counts.subtract(other.split(b"\n"))
    return sum(map(abs, counts.values()))


def _squeezed(source: bytes) -> bytes:
    return _STYLE_ONLY.sub(b"", source).lower()


def _tree(source: bytes) -> str:
    with warnings.catch_warnings(action="ignore"):
        tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.kind = None
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str):
            # Formatters move a docstring as a whole, and trim the ends of its lines.
            lines = inspect.cleandoc(node.value.value).strip().split("\n")
            node.value.value = "\n".join(line.rstrip() for line in lines)
    return ast.dump(tree)


def _comments(source: bytes) -> list[str]:
    tokens = tokenize.tokenize(io.BytesIO(source).readline)
    return [token.string[1:].strip() for token in tokens if token.type == tokenize.COMMENT]
