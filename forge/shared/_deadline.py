"""Time for a call: one deadline, a pace between requests, and a way off the event loop."""

import contextvars
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

from ._base import ToolError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_cancelled: contextvars.ContextVar[threading.Event | None] = contextvars.ContextVar("cancelled", default=None)


class Deadline:
    """The moment by which a whole call must end. Make one at the top of `run()` and pass it down."""

    def __init__(self, seconds: float, hint: str = "Try again, or raise `timeout` in the config.") -> None:
        self.seconds = seconds
        self._hint = hint
        self._end = time.monotonic() + seconds
        self._cancelled = _cancelled.get() or threading.Event()

    def allows(self, seconds: float) -> bool:
        return not self._cancelled.is_set() and time.monotonic() + seconds < self._end

    def remaining(self) -> float:
        """The seconds left. Raises the `timeout` error when there are none."""
        left = self._end - time.monotonic()
        if left <= 0 or self._cancelled.is_set():
            raise self.error()
        return left

    def sleep(self, seconds: float) -> None:
        """Wait, or fail at once if the wait would outlast the deadline."""
        if not self.allows(seconds) or self._cancelled.wait(seconds):
            raise self.error()

    def wait_for(self, work: Callable[[], Result], *, daemon: bool = True) -> Result:
        """The result of work that takes no timeout. At the deadline it is left to end by itself, on its own thread."""
        from concurrent.futures import Future

        done: Future[Result] = Future()

        def attempt() -> None:
            try:
                done.set_result(work())
            except Exception as error:  # noqa: BLE001, RUF100 - the waiting thread raises it
                done.set_exception(error)

        seconds = self.remaining()
        thread = threading.Thread(target=attempt, daemon=daemon)
        thread.start()
        thread.join(seconds)
        if not done.done():
            raise self.error()
        return done.result()

    def error(self) -> ToolError:
        return ToolError("timeout", f"The call could not finish in {self.seconds:g} s. {self._hint}")


class Pacer:
    """Lets one request through at a time, with a pause after each."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._last_ended = float("-inf")

    @contextmanager
    def turn(self, pause: float, deadline: Deadline) -> Iterator[None]:
        if not self._lock.acquire(timeout=deadline.remaining()):
            raise deadline.error()
        try:
            deadline.sleep(max(0.0, self._last_ended + pause - time.monotonic()))
            try:
                yield
            finally:
                self._last_ended = time.monotonic()
        finally:
            self._lock.release()


async def in_thread(work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    """Await blocking work. Cancelling the task ends the deadlines that the work made, so it sends nothing more."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    cancelled = threading.Event()
    context = contextvars.copy_context()
    context.run(_cancelled.set, cancelled)
    # The loop's own pool has few threads, and slow services would starve its other users.
    thread = ThreadPoolExecutor(max_workers=1)
    try:
        return await asyncio.wrap_future(thread.submit(lambda: context.run(work, *args, **kwargs)))
    finally:
        cancelled.set()
        thread.shutdown(wait=False)
