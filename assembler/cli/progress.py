"""A spinner or a bar for work that turns out to be slow."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from assembler.cli.output import is_terminal, one_line, say, show_notice
from assembler.model.plan import Notice
from assembler.operations.context import Progress

_QUIET_SECONDS = 0.25


class TerminalProgress(Progress):
    def tell(self, notice: Notice) -> None:
        show_notice(notice, "warning")

    @contextmanager
    def task(self, label: str, total: int | None = None) -> Iterator[Callable[[str], None]]:
        display = _Display(label, total)
        timer = threading.Timer(_QUIET_SECONDS, display.start)
        timer.daemon = True
        timer.start()
        try:
            yield display.advance
        finally:
            timer.cancel()
            timer.join()
            display.stop()


class _Display:
    def __init__(self, label: str, total: int | None) -> None:
        self._label, self._total = label, total
        self._done, self._news = 0, ""
        self._bar: Any = None

    def start(self) -> None:
        if not is_terminal(sys.stderr):
            say(f"{self._label}...", err=True)
            return
        from rich import console, progress

        counter = [progress.BarColumn(), progress.MofNCompleteColumn()] if self._total else []
        label, news = (
            progress.TextColumn("{task.description}", markup=False),
            progress.TextColumn("{task.fields[news]}", "dim", markup=False),
        )
        bar = progress.Progress(
            progress.SpinnerColumn(), label, *counter, news, console=console.Console(stderr=True), transient=True
        )
        bar.add_task(self._label, total=self._total, completed=self._done, news=self._news)
        bar.start()
        self._bar = bar

    def advance(self, news: str) -> None:
        self._done, self._news = self._done + 1, one_line(news)[:70]
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._done, news=self._news)

    def stop(self) -> None:
        if self._bar:
            self._bar.stop()
