"""Keeping the standard streams for a protocol, out of the tools' reach."""

import os
import sys
from typing import TextIO


def claim_standard_streams() -> tuple[TextIO, TextIO]:
    """Return private copies of standard input and output, and point the public ones elsewhere.

    This is done on the descriptors, so it also holds for C libraries and child processes: what they print goes to
    standard error, and what they read is empty.
    """
    reader = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
    writer = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    sys.stdout.flush()
    sys.stdout = sys.stderr
    return reader, writer
