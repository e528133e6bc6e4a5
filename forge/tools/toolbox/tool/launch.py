"""The script that `atomic run`, `schema` and `serve` start in the project's environment.

It loads this folder under a private name, because the project may have a `toolbox` of its own, edited or older.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path

if __name__ == "__main__":
    spec = ModuleSpec("_atomic_toolbox", None, is_package=True)
    spec.submodule_search_locations = [str(Path(__file__).parent)]
    sys.modules[spec.name] = module_from_spec(spec)
    sys.exit(import_module(".commands", spec.name).main(sys.argv[1]))
