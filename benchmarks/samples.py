"""The same made-up tools for atomic and for each peer: six Python files and 31 KB a tool, with no dependencies."""

import json
import random
from collections.abc import Mapping
from pathlib import Path

NOUNS = ["invoice", "weather", "ticket", "calendar", "email", "stock", "map", "image", "audio", "contract", "recipe"]
VERBS = ["search", "parse", "summarise", "convert", "fetch", "validate", "translate", "compare", "track"]
MY_EDIT = ("def step_1(", "def my_step(")
THEIR_EDIT = ("def step_20(", "def their_step(")
EDITED_FILE = "tool/part0.py"


def write(folder: Path, files: Mapping[str, str]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, newline="")
    return folder


def names(count: int) -> list[str]:
    return [f"{NOUNS[number % len(NOUNS)]}_{VERBS[number % len(VERBS)]}{number}" for number in range(count)]


def description(name: str) -> str:
    words = random.Random(name)
    verbs, nouns = words.sample(VERBS, 2), words.sample(NOUNS, 2)
    return f"{verbs[0].title()} any {nouns[0]}, and {verbs[1]} each {nouns[1]} in it."


def sources(name: str, *, released: bool = False, files: int = 6) -> dict[str, str]:
    """`released` gives the next version, in which one line has changed."""
    words, made = random.Random(name), {}
    for part in range(files):
        made[f"tool/part{part}.py"] = "\n\n".join(
            f'def step_{step}(items: list[str]) -> dict[str, int]:\n    """{description(name + str(step))}"""\n'
            f"    return {{item: len(item) * {words.randrange(1000)} "
            f'for item in items if item != "{words.choice(NOUNS)}"}}\n'
            for step in range(29)
        )
    return made | {EDITED_FILE: made[EDITED_FILE].replace(*THEIR_EDIT)} if released else made


def write_forge(folder: Path, count: int, *, released: bool = False, files: int = 6) -> Path:
    for name in names(count):
        noun, _, verb = name.partition("_")
        manifest = (
            f'[project]\nname = "{name}"\nversion = "1.{int(released)}.0"\ndescription = "{description(name)}"\n\n'
            f'[tool.atomic]\ncategory = "{noun}"\ntags = {json.dumps([noun, verb.rstrip("0123456789")])}\n'
        )
        extras = {"pyproject.toml": manifest, "README.md": f"# {name}\n\n{description(name)}\n"}
        write(folder / "tools" / name, sources(name, released=released, files=files) | extras)
    return folder


def edit_tools(folder: Path, count: int) -> None:
    for file in (folder / name / EDITED_FILE for name in names(count)):
        file.write_text(file.read_text().replace(*MY_EDIT))


def are_merged(folder: Path, count: int) -> bool:
    texts = ((folder / name / EDITED_FILE).read_text() for name in names(count))
    return all(MY_EDIT[1] in text and THEIR_EDIT[1] in text and "<<<<" not in text for text in texts)


def are_downloaded(folder: Path, count: int) -> bool:
    return all(
        (folder / name / path).read_text() == text for name in names(count) for path, text in sources(name).items()
    )
