"""Runs algebra in child processes, since only a process can be stopped at a deadline on every system.

A child is a plain interpreter, not one of multiprocessing's, so the user's script is never run again. It loads this
folder under a name of its own, so none of the packages around the tool is imported either.
"""

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
from contextlib import suppress
from time import monotonic
from typing import Any

from ._base import ToolError
from .job import Answer, Limits, Tree, timed_out, too_large

MAX_WORKERS = 4
BOOTSTRAP = """
import sys
folder, *sys.path[:] = sys.argv[1:]
package = sys.modules["_calculator"] = type(sys)("_calculator")
package.__path__ = [folder]
sys.modules["atomic_agents"] = None
from _calculator.worker_main import serve
serve()
"""


class Worker:
    """One child. It says when it is ready, then answers one request at a time."""

    def __init__(self) -> None:
        if getattr(sys, "frozen", False) or not sys.executable:
            raise _unavailable("this program has no Python interpreter to start")
        paths = [os.path.dirname(os.path.abspath(__file__)), *map(str, sys.path)]
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-S", "-P", "-c", BOOTSTRAP, *paths],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise _unavailable(str(error)) from error
        self.ready = False
        self.replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._read, name="calculator-worker", daemon=True).start()

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as stream, suppress(EOFError, OSError, pickle.UnpicklingError):
            replies = open(stream.fileno(), "rb", closefd=False)  # noqa: SIM115
            while True:
                self.replies.put(pickle.load(replies))
        self.replies.put(None)

    def receive(self, deadline: float) -> Any:
        try:
            return self.replies.get(timeout=_left(deadline))
        except queue.Empty:
            raise timed_out() from None

    def wait_until_ready(self, deadline: float) -> None:
        if not self.ready:
            if (greeting := self.receive(deadline)) != "ready":
                self.stop()
                raise _unavailable(greeting or "its process ended at once")
            self.ready = True

    def exchange(self, request: bytes, deadline: float) -> Any:
        assert self.process.stdin
        try:
            with suppress(OSError), open(self.process.stdin.fileno(), "wb", closefd=False) as requests:
                requests.write(request)
            if (reply := self.receive(deadline)) is None:
                raise too_large("The calculation ran out of memory or was stopped. Split it into smaller steps.")
        except BaseException:
            self.stop()
            raise
        return reply

    def stop(self) -> None:
        assert self.process.stdin
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()


class Pool:
    """Children are kept between calls, since loading sympy takes far longer than most algebra."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self.idle: list[Worker] = []
        self.slots = threading.Semaphore(MAX_WORKERS)

    def take(self) -> Worker:
        with suppress(IndexError):
            while (worker := self.idle.pop()).process.poll() is not None:
                worker.stop()
            return worker
        return Worker()

    def close(self) -> None:
        while self.idle:
            self.idle.pop().stop()


POOL = Pool()
atexit.register(POOL.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=POOL.forget)


def ask(tree: Tree, limits: Limits, deadline: float) -> Answer:
    if not POOL.slots.acquire(timeout=_left(deadline)):
        raise timed_out()
    worker = None
    try:
        worker = POOL.take()
        # A child that is still loading at the deadline is kept, so that a short timeout does not fail for ever.
        worker.wait_until_ready(deadline)
        succeeded, fields = worker.exchange(pickle.dumps((tree, tuple(limits), _left(deadline))), deadline)
    finally:
        if worker and worker.process.returncode is None:
            POOL.idle.append(worker)
        POOL.slots.release()
    if not succeeded:
        raise ToolError(*fields)
    return Answer(*fields)


def _left(deadline: float) -> float:
    return max(0.0, deadline - monotonic())


def _unavailable(reason: str) -> ToolError:
    return ToolError("unavailable", f"Algebra cannot start: {reason}. It needs a Python that can import sympy.")
