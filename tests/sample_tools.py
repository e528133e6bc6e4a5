"""Tools that a user might have written, for the tests of `run`, `schema` and `serve`."""

import sys

from tests.harness import manifest

IN_THIS_ENVIRONMENT = {"VIRTUAL_ENV": sys.prefix}
"""Lets a project borrow the tests' own environment, which has pydantic and the tools' dependencies."""

ECHO = '''
import os, subprocess, sys, time
from pathlib import Path
from typing import Literal
from pydantic import BaseModel, Field

print("noise on import")


class Config(BaseModel):
    prefix: str = ""
    max_words: int = 10


class Input(BaseModel):
    """Repeat some words."""

    words: list[str] = Field(description="The words.")
    times: int = Field(1, ge=1, description="How often.")
    loud: bool = Field(False, description="In capitals.")
    then: Literal["answer", "fail", "raise", "die", "wait"] = Field("answer", description="What to do.")


class Output(BaseModel):
    text: str
    secret: str | None = None
    error: str | None = None


class EchoTool:
    input_schema, output_schema = Input, Output

    def __init__(self, config: Config = Config()):
        self.config = config

    def run(self, params):
        print("noise from print")
        os.write(1, b"noise on the descriptor")
        if params.then == "wait":
            Path(params.words[0]).mkdir(exist_ok=True)
            Path(params.words[0], os.urandom(8).hex()).touch()
            while Path(params.words[0]).exists():
                time.sleep(0.05)
        else:
            subprocess.run([sys.executable, "-S", "-c", "import sys; print('noise from a child', sys.stdin.read())"])
        if params.then == "die":
            os._exit(9)
        if params.then == "raise":
            raise RuntimeError("it broke")
        text = self.config.prefix + " ".join(params.words[: self.config.max_words] * params.times)
        error = "it failed" if params.then == "fail" else None
        return Output(text=text.upper() if params.loud else text, secret=os.environ.get("ECHO_SECRET"), error=error)
'''


def own_tool(name, source=ECHO, folder=""):
    return {
        f"{folder}{name}/pyproject.toml": manifest(name, entry="tool.main:EchoTool"),
        f"{folder}{name}/__init__.py": "",
        f"{folder}{name}/tool/__init__.py": "",
        f"{folder}{name}/tool/main.py": source,
    }


BROKEN = own_tool("broken", "import not_installed_anywhere")
