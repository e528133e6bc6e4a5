"""Reading a function's description, and those of its parameters, from a Google or Sphinx docstring."""

import inspect
import re
import textwrap

SECTION = re.compile(
    r"^(?:(?:Args|Arguments|Parameters|Returns|Raises|Yields):\s*$|:(?:param|returns?|raises)\b)", re.M
)
GOOGLE_BLOCK = re.compile(r"^(?:Args|Arguments|Parameters):[ \t]*\n((?:(?:[ \t]+.*)?(?:\n|$))+)", re.M)
GOOGLE_ITEM = re.compile(r"^(\w+)(?: *\(.*?\))?:(.*(?:\n[ \t]+.*)*)", re.M)
SPHINX_ITEM = re.compile(r"^:param (?:[^:\n]* )?(\w+):(.*(?:\n[ \t]+.*)*)", re.M)


def read_docstring(function: object) -> tuple[str, dict[str, str]]:
    text = inspect.getdoc(function) or ""
    items = SPHINX_ITEM.findall(text)
    for block in GOOGLE_BLOCK.findall(text):
        items += GOOGLE_ITEM.findall(textwrap.dedent(block))
    return SECTION.split(text)[0].strip(), {name: " ".join(words.split()) for name, words in items}
