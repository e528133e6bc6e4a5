"""A cap on how often a tool is called."""

import threading
import time
from collections import deque

from .errors import ToolboxError


class RateLimit:
    """At most `calls` in any span of `seconds`. Tools that are given the same object share the allowance."""

    def __init__(self, calls: int, seconds: float = 60) -> None:
        if calls < 1 or not seconds > 0:
            raise ToolboxError("A rate limit must allow some calls", "Give `calls` and `seconds` above zero")
        self.calls = calls
        self.seconds = seconds
        self._started: deque[float] = deque(maxlen=calls)
        self._lock = threading.Lock()

    def take(self) -> float:
        """Count one call and return 0, or return the seconds until one is allowed."""
        with self._lock:
            now = time.monotonic()
            if len(self._started) == self.calls and (wait := self._started[0] + self.seconds - now) > 0:
                return wait
            self._started.append(now)
            return 0
