"""The entry point, and the one place where a failure becomes a message and an exit code."""

import gc
import io
import os
import sys

from assembler.model.errors import AtomicError

FAILED = 1
INTERRUPTED = 130


def main() -> None:
    # Most commands end within a tenth of a second, of which the collector's default pace would take a tenth.
    gc.set_threshold(200_000, 20, 20)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        from assembler.cli.app import app

        app()
    except (KeyboardInterrupt, SystemExit) as ending:
        if isinstance(ending, SystemExit) and ending.code != INTERRUPTED:
            raise
        # A normal exit would wait for threads that are still waiting for a server.
        os._exit(INTERRUPTED)
    except Exception as error:
        from assembler.cli.output import show_error

        show_error(as_atomic_error(error))
        sys.exit(FAILED)
    finally:
        gc.freeze()


def as_atomic_error(error: Exception) -> AtomicError:
    if isinstance(error, AtomicError):
        return error
    if isinstance(error, OSError):
        import errno

        path = error.filename2 or error.filename
        hints = {
            errno.ENOSPC: "Free some disk space, then run the command again.",
            errno.EACCES: "Check the permissions, and that no other program holds the file.",
        }
        hint = hints.get(error.errno or 0, "Put that right, then run the command again.")
        return AtomicError(f"{error.strerror or error}{f': {path}' if path else ''}", hint=hint)
    return AtomicError(
        f"atomic has a bug: {type(error).__name__}: {error}", hint=f"Please report it, with {_log(error)}."
    )


def _log(error: Exception) -> str:
    import traceback

    from assembler.adapters.disk import replace_file
    from assembler.adapters.home import user_folder
    from assembler.model.snapshot import File

    path, trace = user_folder("cache") / "last-error.log", "".join(traceback.format_exception(error))
    try:
        replace_file(path, File(trace.encode(errors="replace")))
    except OSError:
        print(trace, file=sys.stderr)
        return "the traceback above"
    return str(path)
