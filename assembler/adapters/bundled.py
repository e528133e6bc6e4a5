"""The forge and the templates that come with atomic."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
# The wheel carries them inside the package; an editable install reads the checkout.
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

FORGE = _ROOT / "forge"
TEMPLATES = _ROOT / "templates"
OFFICIAL = "official"
