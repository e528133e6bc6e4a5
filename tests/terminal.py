"""Driving atomic in a real pseudo-terminal, and reading its screen."""

import os
import time
from contextlib import contextmanager, suppress

import pytest

from tests.harness import ATOMIC

pexpect = pytest.importorskip("pexpect")
pyte = pytest.importorskip("pyte")

ENTER, DOWN, RIGHT, ESCAPE, CTRL_C, CTRL_U = "\r", "\x1b[B", "\x1b[C", "\x1b", "\x03", "\x15"


class Terminal:
    def __init__(self, folder, arguments, rows, columns):
        variables = os.environ | {"TERM": "xterm-256color"}
        command = [*ATOMIC[1:], *arguments]
        self.process = pexpect.spawn(ATOMIC[0], command, cwd=folder, env=variables, dimensions=(rows, columns))
        self.process.delaybeforesend = None
        self.screen = pyte.Screen(columns, rows)
        self.screen.write_process_input = self.process.send
        self.stream = pyte.ByteStream(self.screen)
        self.keystrokes, self.received = 0, b""

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def read(self):
        with suppress(pexpect.TIMEOUT):
            data = self.process.read_nonblocking(65536, 0.05)
            self.received += data
            self.stream.feed(data)

    def sees(self, text):
        deadline = time.monotonic() + 60
        while text not in self.text:
            assert time.monotonic() < deadline, f"no {text!r} in:\n{self.text}"
            self.read()
        return self

    def press(self, *keys):
        self.keystrokes += len(keys)
        self.process.send("".join(keys))
        return self

    def choose(self, label):
        """Move to an entry of the list that is showing, and take it."""
        self.sees("» ").sees(label).read()
        lines = self.text.splitlines()
        current = max(place for place, line in enumerate(lines) if "» " in line)
        wanted = max(place for place, line in enumerate(lines) if line.strip(" »").startswith(label))
        return self.press(*[DOWN] * (wanted - current), ENTER)

    def exit_code(self):
        deadline = time.monotonic() + 60
        with suppress(pexpect.EOF):
            while time.monotonic() < deadline:
                self.read()
        assert "Traceback" not in self.text
        self.echoes = self.process.getecho()
        self.process.close()
        return self.process.exitstatus


@contextmanager
def terminal(folder, *arguments, rows=60, columns=150):
    opened = Terminal(folder, arguments, rows, columns)
    try:
        yield opened
    finally:
        opened.process.close(force=True)
