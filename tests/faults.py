"""Runs atomic with a fault at its Nth write: `python faults.py kill|full|interrupt N ARGUMENTS...`."""

import errno
import os
import sys

from assembler.cli.main import main

KILLED = 137
NOT_REACHED = "the fault was not reached"
WRITING = os.O_WRONLY | os.O_RDWR
NEEDS_SPACE = {"open", "os.mkdir", "os.rename"}


def inject(kind, number):
    writes = 0

    def on_event(event, arguments):
        nonlocal writes
        opens_to_write = event == "open" and not isinstance(arguments[0], int) and arguments[2] & WRITING
        if not (opens_to_write or event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod")):
            return
        writes += 1
        if writes < number:
            return
        if kind == "kill":
            os._exit(KILLED)
        # The disk stays full, and Ctrl-C comes twice, so that the rollback is hit as well.
        if kind == "full" and event in NEEDS_SPACE:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), arguments[0])
        if kind == "interrupt" and writes in (number, number + 3):
            raise KeyboardInterrupt

    sys.dont_write_bytecode = True
    sys.addaudithook(on_event)
    try:
        main()
    finally:
        if writes < number:
            print(NOT_REACHED, file=sys.stderr)


if __name__ == "__main__":
    inject(sys.argv.pop(1), int(sys.argv.pop(1)))
