"""Keys and passwords that stand as defaults. No finding repeats the value."""

import ast
import re
from collections.abc import Iterator, Mapping

from assembler.model.conformance import Finding
from assembler.model.conformance.layout import is_test

_SECRET_NAME = re.compile(r"((api|access|secret|private|auth)_?(key|token)|secret|password|passwd)$", re.I)
_PERHAPS_SECRET_NAME = re.compile(r"(^|_)(key|token)$", re.I)
_LOOKS_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w.+/=-]{16,}")
_VARIABLE_NAME = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")
_URL_WITH_PASSWORD = re.compile(r"[\w+]+://[^/\s:@]*:[^/\s@{]+@\S+")
_HINT = 'Read it when the config is made: `Field(default_factory=lambda: os.environ.get("NAME", ""), repr=False)`.'


def check_secrets(trees: Mapping[str, ast.Module]) -> Iterator[Finding]:
    for path, tree in trees.items():
        causes: dict[int, str] = {}
        for node in () if is_test(path) else ast.walk(tree):
            for name, value in _named_values(node):
                if _is_written_secret(name, _unwrapped(value)):
                    causes.setdefault(value.lineno, f"`{name}` has a secret written in the source")
            for name, value in _field_defaults(node):
                if _is_named_as_secret(name, _variable_read(_unwrapped(value))):
                    cause = f"`{name}` takes its default from the environment on import, so its schema shows the secret"
                    causes.setdefault(value.lineno, cause)
        yield from (Finding("secret", path, cause, _HINT, line) for line, cause in sorted(causes.items()))


def _named_values(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """Assignments, parameters' defaults, keyword arguments, and the fallback for an environment variable."""
    if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        if isinstance(target, ast.Name | ast.Attribute):
            yield (target.id if isinstance(target, ast.Name) else target.attr), node.value
    elif isinstance(node, ast.arguments):
        positional = zip(reversed([*node.posonlyargs, *node.args]), reversed(node.defaults), strict=False)
        pairs = [*positional, *zip(node.kwonlyargs, node.kw_defaults, strict=True)]
        yield from ((argument.arg, default) for argument, default in pairs if default)
    elif isinstance(node, ast.keyword) and node.arg:
        yield node.arg, node.value
    elif isinstance(node, ast.Call) and (variable := _variable_read(node)):
        yield from ((variable, value) for value in [*node.args[1:], *(keyword.value for keyword in node.keywords)])


def _field_defaults(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    for field in node.body if isinstance(node, ast.ClassDef) else ():
        if isinstance(field, ast.AnnAssign):
            yield from _named_values(field)


def _unwrapped(value: ast.expr) -> ast.expr:
    """The default inside `Field(...)`, `SecretStr(...)` or `given or ...`."""
    if isinstance(value, ast.BoolOp):
        return _unwrapped(value.values[-1])
    if isinstance(value, ast.Call) and ast.unparse(value.func).rpartition(".")[2] in ("Field", "field", "SecretStr"):
        given = [*value.args, *(keyword.value for keyword in value.keywords if keyword.arg == "default")]
        return _unwrapped(given[0]) if given else value
    return value


def _variable_read(node: ast.expr) -> str:
    if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
        return str(node.args[0].value) if ast.unparse(node.func).endswith(("getenv", "environ.get")) else ""
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
        return str(node.slice.value) if ast.unparse(node.value).endswith("environ") else ""
    return ""


def _is_named_as_secret(field: str, variable: str) -> bool:
    patterns = (_SECRET_NAME, _PERHAPS_SECRET_NAME)
    return bool(variable) and any(pattern.search(name) for pattern in patterns for name in (field, variable))


def _is_written_secret(name: str, value: ast.expr) -> bool:
    text = value.value if isinstance(value, ast.Constant) else None
    if not isinstance(text, str) or not text or _VARIABLE_NAME.fullmatch(text):
        return False
    is_random_token = _PERHAPS_SECRET_NAME.search(name) and _LOOKS_RANDOM.fullmatch(text)
    return bool(_SECRET_NAME.search(name) or is_random_token or _URL_WITH_PASSWORD.fullmatch(text))
