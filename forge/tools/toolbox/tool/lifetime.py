"""Ending a process that has loaded tools, whatever they leave running."""

import os
import sys
import threading
import time

GRACE_SECONDS = 3


def end_with_parent() -> None:
    """A caller that gives up kills only atomic, and a tool that hangs would stay for ever. Windows gives no sign."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def end_soon(status: int) -> int:
    """Python's exit waits for every thread, and a tool may have started one that never ends."""

    def end() -> None:
        time.sleep(GRACE_SECONDS)
        try:
            print(f"warning: a tool was still busy {GRACE_SECONDS} s after the end, and was stopped", file=sys.stderr)
        finally:
            os._exit(status)

    threading.Thread(target=end, daemon=True).start()
    return status
