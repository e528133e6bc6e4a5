import re
from pathlib import Path


def readme_block(package, language="python"):
    """The one block in this language of a package's README."""
    readme = (Path(__file__).parents[2] / "forge/tools" / package / "README.md").read_text(encoding="utf-8")
    [block] = re.findall(rf"```{language}\n(.*?)```", readme, re.DOTALL)
    return block


def pointed_at(code, url):
    """The example with its one outside host replaced by a loopback server."""
    code, replaced = re.subn(r"https://[\w.]+", url, code)
    assert replaced == 1
    return code
