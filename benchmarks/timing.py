"""Timing whole commands, in turn, each from a fresh copy of its project and with an empty cache."""

import http.server
import os
import select
import shutil
import statistics
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from workshop import Workshop

# A process's peak memory starts at its parent's, so each command is started by this small one.
_STOPWATCH = """
import os, sys, time
started = time.monotonic()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
print(started, time.monotonic(), usage.ru_maxrss, file=open(sys.argv[1], "w"), flush=True)
sys.exit(status != 0)
"""


class Job(NamedTuple):
    command: Sequence[str | Path]
    start: Path
    """The project as it is before the command."""
    did_the_work: Callable[[Path, str], bool]
    """Given the project afterwards, and the output."""
    keys: Sequence[tuple[bytes, bytes]] = ()
    """For a program in a terminal: what to type and what to wait for. The last step is timed."""


class Figure(NamedTuple):
    milliseconds: float
    megabytes: float


def measure(shop: Workshop, jobs: Sequence[Job], rounds: int) -> list[Figure]:
    """The median time and the highest peak of memory. The first round only warms the system's caches."""
    samples = [[_run_once(shop, job) for job in jobs] for _ in range(rounds + 1)][1:]
    return [
        Figure(statistics.median(run.milliseconds for run in runs), max(run.megabytes for run in runs))
        for runs in zip(*samples, strict=True)
    ]


def _run_once(shop: Workshop, job: Job) -> Figure:
    project, log = shop.folder / "scratch", shop.folder / "output"
    for folder in (project, Path(shop.variables["ATOMIC_HOME"])):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(job.start, project, symlinks=True)
    os.sync()
    if job.keys:
        return _run_in_terminal(shop, job, project)
    with log.open("wb") as output:
        process = _start(shop, job, project, subprocess.DEVNULL, output.fileno())
    if process.wait() or not job.did_the_work(project, log.read_text()):
        sys.exit(f"{' '.join(map(str, job.command))[:300]} did not do its work:\n{log.read_text()[:2000]}")
    return _figure(shop)


def _run_in_terminal(shop: Workshop, job: Job, project: Path) -> Figure:
    ours, theirs = os.openpty()
    termios.tcsetwinsize(ours, (40, 120))
    process = _start(shop, job, project, theirs, theirs)
    os.close(theirs)
    typed = None
    for keys, expected in job.keys:
        if keys:
            while select.select([ours], [], [], 0.2)[0]:
                os.read(ours, 65536)
            typed = time.monotonic()
            os.write(ours, keys)
        screen = b""
        while expected not in screen:
            if not select.select([ours], [], [], 20)[0]:
                sys.exit(f"the menu never showed {expected!r}: {screen!r}")
            screen += (data := os.read(ours, 65536))
            if b"\x1b[6n" in data:  # Asked where the cursor is, a terminal answers.
                os.write(ours, b"\x1b[1;1R")
    shown = time.monotonic()
    os.write(ours, b"\x03")
    process.wait()
    os.close(ours)
    started = typed or float((shop.folder / "usage").read_text().split()[0])
    return _figure(shop)._replace(milliseconds=(shown - started) * 1000)


def _start(shop: Workshop, job: Job, project: Path, stdin: int, stdout: int) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-S", "-c", _STOPWATCH, shop.folder / "usage", *job.command]
    variables = shop.variables | {"TERM": "xterm-256color"}
    return subprocess.Popen(command, cwd=project, env=variables, stdin=stdin, stdout=stdout, stderr=stdout)


def _figure(shop: Workshop) -> Figure:
    started, ended, peak = map(float, (shop.folder / "usage").read_text().split())
    return Figure((ended - started) * 1000, peak / (1024**2 if sys.platform == "darwin" else 1024))


class _Handler(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if self.path.startswith("/slow/"):
            self.path = self.path.removeprefix("/slow")
            time.sleep(0.05)
        super().do_GET()

    def log_message(self, format: str, *args: object) -> None:
        pass


class _Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serving(folder: Path) -> Iterator[str]:
    """Serves `folder` on loopback. Under `/slow/`, each reply takes 50 ms more."""
    with _Server(("127.0.0.1", 0), partial(_Handler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
