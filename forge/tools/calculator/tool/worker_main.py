"""The child process: reads requests from standard input until it closes."""

import faulthandler
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from . import numeric
from ._base import ToolError
from .job import Answer, Limits, Tree, too_large, unsolved

MAX_MEMORY = 2**30
MAX_OBJECTS = 8_000_000


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    sys.set_int_max_str_digits(0)
    sys.setrecursionlimit(3000)
    replies, sys.stdout = sys.stdout.buffer, sys.stderr

    def send(reply: Any) -> None:
        pickle.dump(reply, replies)
        replies.flush()

    try:
        from . import algebra
    except ImportError as error:
        send(str(error))
        return
    _limit_memory()
    send("ready")
    with suppress(EOFError):
        while True:
            tree, limits, seconds = pickle.load(sys.stdin.buffer)
            # If the parent is killed, this still ends the work, even in the middle of one huge multiplication.
            faulthandler.dump_traceback_later(seconds + 1, exit=True)
            try:
                send((True, tuple(_answer(algebra.answer, tree, Limits(*limits), time.monotonic() + seconds))))
            except ToolError as error:
                send((False, (error.code, error.message)))
            faulthandler.cancel_dump_traceback_later()


def _answer(algebra: Callable[[Tree, Limits, float], Answer], tree: Tree, limits: Limits, deadline: float) -> Answer:
    try:
        with suppress(numeric.NeedsAlgebra):
            return numeric.answer(tree, limits, deadline)
        return algebra(tree, limits, deadline)
    except ToolError:
        raise
    except (MemoryError, RecursionError, OverflowError):
        raise too_large("The calculation grew too large. Split it into smaller steps.") from None
    except Exception as error:  # sympy reports what it cannot do with exceptions of every kind.
        reason = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise unsolved(f"This could not be worked out: {reason}. Check the arguments, or rearrange it.") from None


def _limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # A lower limit is already in force.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    threading.Thread(target=_watch_objects, daemon=True).start()


def _watch_objects() -> None:
    """sympy's memory is nearly all small objects, which can be counted on systems that enforce no limit."""
    while sys.getallocatedblocks() < MAX_OBJECTS:
        time.sleep(0.5)
    os._exit(1)
