"""`requirements.txt` and the files that it includes."""

import posixpath
import re

from packaging.requirements import Requirement

from assembler.adapters.declarations import CannotDeclare, Declared, parse_requirement
from assembler.model.plan import Plan
from assembler.model.text import decode

_GENERATED = re.compile(r"^#.*(auto-?generated|generated (by|with|from)|@generated|do not edit)", re.I | re.M)
_INCLUDE = re.compile(r"(-r|--requirement|-c|--constraint)[ =]*(.+)")


class RequirementsFile:
    def __init__(self, plan: Plan, path: str, python_range: str = "") -> None:
        self._plan = plan
        self.path = path
        self.python_range = python_range

    @property
    def is_generated(self) -> bool:
        text = self._text(self.path)
        header = re.split(r"^[^#\n]", text, maxsplit=1, flags=re.M)[0]
        return "--hash=" in text or "--require-hashes" in text or bool(_GENERATED.search(header))

    def declared(self) -> list[Declared]:
        return self._declared_in(self.path, set(), is_constraint=False)

    def edit(self, add: list[str], drop: list[Requirement]) -> None:
        if self.is_generated:
            raise CannotDeclare(f"{self.path} is generated or holds hashes, so an edit would be lost or refused")
        lines = []
        for line in re.findall(r"[^\n]*\n|[^\n]+", self._text(self.path)):
            if _requirement(line) not in drop:
                lines.append(line)
            elif comment := re.search(r"\s(#.*\n?)", line):
                lines.append(comment[1])
        text = "".join(lines)
        if add and text and not text.endswith("\n"):
            text += "\n"
        self._plan.write_text(self.path, text + "".join(f"{line}\n" for line in add))

    def _declared_in(self, path: str, seen: set[str], *, is_constraint: bool) -> list[Declared]:
        seen.add(path)
        declared = []
        for line in self._text(path).replace("\\\n", " ").splitlines():
            if include := _INCLUDE.fullmatch(_without_comment(line)):
                other = posixpath.normpath(posixpath.join(posixpath.dirname(path), include[2].replace("\\", "/")))
                if other not in seen and "://" not in include[2]:
                    constrains = is_constraint or include[1] in ("-c", "--constraint")
                    declared += self._declared_in(other, seen, is_constraint=constrains)
            elif requirement := _requirement(line):
                declared.append(Declared(requirement, path, is_constraint=is_constraint))
        return declared

    def _text(self, path: str) -> str:
        file = self._plan.read(path)
        return decode(file.data) if file else ""


def _without_comment(line: str) -> str:
    return re.sub(r"(^|\s)#.*", "", line).strip()


def _requirement(line: str) -> Requirement | None:
    line = re.split(r"\s--", _without_comment(line))[0]
    egg = re.search(r"[#&]egg=([\w.-]+)", line)
    return parse_requirement(egg[1] if egg else line)
