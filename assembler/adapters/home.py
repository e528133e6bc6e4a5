"""Per-user folders. `ATOMIC_HOME` relocates them all."""

import os
from pathlib import Path
from typing import Literal


def user_folder(kind: Literal["config", "data", "cache"]) -> Path:
    if home := os.environ.get("ATOMIC_HOME"):
        return Path(home).expanduser().absolute() / kind
    import platformdirs

    folders = platformdirs.PlatformDirs("atomic-forge", appauthor=False)
    return Path(getattr(folders, f"user_{kind}_dir"))
