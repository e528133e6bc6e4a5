"""Finding the user's code that still imports what a plan takes away."""

import re
from collections.abc import Iterable, Mapping

from assembler.adapters.disk import source_folders
from assembler.adapters.project import Project
from assembler.model.plan import Plan


def importers(project: Project, plan: Plan, modules: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """For each key, a file that imports one of its modules once the plan is carried out, if there is one."""
    choices = {key: "|".join(map(re.escape, names)) for key, names in modules.items()}
    patterns = {
        key: rf"\b(from\s+|import\s+([\w. ]+,\s*)*|import_module\(.)({names})\b" for key, names in choices.items()
    }
    found: dict[str, str] = {}
    for folder, files in source_folders(project.root) if modules else ():
        for path in (folder + name for name in files if name.endswith((".py", ".ipynb"))):
            source = (file.data if (file := plan.read(path)) else b"").decode(errors="replace")
            for key in modules.keys() - found.keys():
                if any(name in source for name in modules[key]) and re.search(patterns[key], source):
                    found[key] = path
    return found
