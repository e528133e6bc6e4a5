"""Running one program to its end or its deadline, and leaving nothing behind."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

# Descendants inherit this variable, so they can be found after they leave the process group and lose their parent.
MARKER = "TERMINAL_TOOL_CALL"
GRACE_SECONDS = 1.0


class Capture(threading.Thread):
    """Drains a pipe, keeping its start and its end: a failure's cause is usually in one of them."""

    def __init__(self, pipe: IO[bytes], most: int) -> None:
        super().__init__(daemon=True)
        self.pipe, self.most = pipe, most
        self.head, self.tail, self.size = b"", b"", 0
        self.start()

    def run(self) -> None:
        head_size = self.most // 2
        with self.pipe:
            while chunk := os.read(self.pipe.fileno(), 1 << 16):
                self.size += len(chunk)
                room = head_size - len(self.head)
                self.head += chunk[:room]
                self.tail = (self.tail + chunk[room:])[head_size - self.most :]

    def text(self, encoding: str) -> str:
        def decode(data: bytes) -> str:
            return data.decode(encoding, "replace").replace("\r\n", "\n")

        if self.size <= self.most:
            return decode(self.head + self.tail)
        return f"{decode(self.head)}\n[{self.size - self.most:,} bytes left out]\n{decode(self.tail)}"


@dataclass(frozen=True)
class Outcome:
    exit_code: int | None  # None if the program had to be stopped.
    stdout: Capture
    stderr: Capture


def run_program(
    command: list[str], cwd: Path, env: dict[str, str], stdin: bytes, timeout: float, most: int, stop: threading.Event
) -> Outcome:
    """Setting `stop` ends the program early."""
    mark = os.urandom(12).hex()
    child = subprocess.Popen(
        command,
        cwd=cwd,
        env={**env, MARKER: mark},
        stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # With no terminal of its own, a program cannot ask the user for a password.
        start_new_session=True,
    )
    assert child.stdout and child.stderr
    born = 0.0
    try:
        with contextlib.suppress(psutil.Error):
            born = psutil.Process(child.pid).create_time() - 1
        captures = Capture(child.stdout, most), Capture(child.stderr, most)
        if child.stdin:
            threading.Thread(target=_feed, args=(child.stdin, stdin), daemon=True).start()
        threading.Thread(target=_announce_exit, args=(child, stop), daemon=True).start()
        stop.wait(timeout)
        exit_code = child.returncode
    finally:
        _end_tree(child, mark, born)
    for capture in captures:
        capture.join(GRACE_SECONDS)
    return Outcome(exit_code, *captures)


def _feed(pipe: IO[bytes], data: bytes) -> None:
    # A program need not read its input.
    with contextlib.suppress(OSError), pipe:
        pipe.write(data)


def _announce_exit(child: "subprocess.Popen[bytes]", stop: threading.Event) -> None:
    child.wait()
    stop.set()


def _end_tree(child: "subprocess.Popen[bytes]", mark: str, born: float) -> None:
    doomed: list[psutil.Process] = []
    if child.returncode is None:
        with contextlib.suppress(psutil.Error):
            parent = psutil.Process(child.pid)
            doomed = [parent, *parent.children(recursive=True)]
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    give_up = time.monotonic() + GRACE_SECONDS
    # A process may start another while we look, so look until there is none.
    while doomed := doomed + _marked(mark, born):
        for process in doomed:
            with contextlib.suppress(psutil.Error):
                process.kill()
        if time.monotonic() > give_up:
            break
        doomed = []


def _marked(mark: str, born: float) -> list[psutil.Process]:
    """The processes that carry the mark, and their descendants."""
    found = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.create_time() >= born and process.environ().get(MARKER) == mark:
                found += [process, *process.children(recursive=True)]
    return found
