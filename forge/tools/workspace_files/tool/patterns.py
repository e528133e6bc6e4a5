"""Glob patterns and `.gitignore` rules, matched one name at a time so that a walk can skip whole folders."""

import fnmatch
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from ._base import ToolError

MAX_ALTERNATIVES = 256
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


@dataclass(frozen=True, eq=False)
class Step:
    """One name of a pattern. `test` is None for `**`, and `rest` is None at the end."""

    test: Callable[[str], object] | None
    rest: "Step | None"
    rule: int = 0
    folders_only: bool = False


@dataclass(frozen=True)
class Matcher:
    """What is left of some patterns on reaching a folder."""

    steps: frozenset[Step] = frozenset()

    @cached_property
    def _candidates(self) -> list[Step]:
        # `**` may stand for no folder at all.
        return [*self.steps, *(step.rest for step in self.steps if step.test is None and step.rest)]

    def matches(self, name: str, is_folder: bool) -> list[int]:
        """The numbers of the rules that end at this name."""
        return [
            step.rule
            for step in self._candidates
            if step.rest is None and (is_folder or not step.folders_only) and (step.test is None or step.test(name))
        ]

    def inside(self, name: str) -> "Matcher":
        stay = {step for step in self._candidates if step.test is None}
        advance = {step.rest for step in self._candidates if step.test and step.rest and step.test(name)}
        steps = frozenset(stay | advance)
        return self if steps == self.steps else Matcher(steps)


def glob_matcher(pattern: str) -> Matcher:
    """A pattern with no slash matches at any depth, as it does for ripgrep and git."""
    if pattern.startswith("/") or ".." in pattern.split("/"):
        raise ToolError("invalid_input", "A glob is relative to `path` and has no `..`. Put the folder in `path`.")
    return Matcher(frozenset(_compile(alternative) for alternative in _expand_braces(pattern)))


@dataclass(frozen=True)
class IgnoreRules:
    """The `.gitignore` rules in force in one folder. The last rule that matches a name decides."""

    matcher: Matcher = Matcher()
    ignores: tuple[bool, ...] = ()

    def extended(self, lines: Iterable[str]) -> "IgnoreRules":
        steps, ignores = set(self.matcher.steps), list(self.ignores)
        for line in lines:
            rule = re.sub(r"\\(.)", lambda escape: _literal(escape[1]), line.removeprefix("!")).rstrip(" ")
            if rule.strip("/") and not line.startswith("#"):
                steps.add(_compile(rule, len(ignores)))
                ignores.append(not line.startswith("!"))
        return IgnoreRules(Matcher(frozenset(steps)), tuple(ignores))

    def hides(self, name: str, is_folder: bool) -> bool:
        rules = self.matcher.matches(name, is_folder)
        return bool(rules) and self.ignores[max(rules)]

    def inside(self, name: str) -> "IgnoreRules":
        return IgnoreRules(self.matcher.inside(name), self.ignores)


def _literal(sign: str) -> str:
    return f"[{sign}]" if sign in "*?[ " else sign


def _compile(pattern: str, rule: int = 0) -> Step:
    names = [name for name in pattern.split("/") if name not in ("", ".")] or ["*"]
    if "/" not in pattern.rstrip("/"):
        names.insert(0, "**")
    if names[-1] == "**":
        names.append("*")
    step = Step(_name_test(names[-1]), None, rule, pattern.endswith("/"))
    for name in reversed(names[:-1]):
        if name != "**" or step.test is not None:
            step = Step(None if name == "**" else _name_test(name), step)
    return step


def _name_test(name: str) -> Callable[[str], object]:
    return re.compile(fnmatch.translate(name.replace("[^", "[!"))).match


def _expand_braces(pattern: str) -> list[str]:
    pending, done = [pattern], []
    while pending:
        text = pending.pop()
        if found := _BRACES.search(text):
            pending += [text[: found.start()] + choice + text[found.end() :] for choice in found[1].split(",")]
        else:
            done.append(text)
        if len(pending) + len(done) > MAX_ALTERNATIVES:
            raise ToolError("too_large", f"The glob has over {MAX_ALTERNATIVES} alternatives. Use fewer braces.")
    return done
