"""The one writer. After a kill at any moment, the next command finds the old state or the new one.

New files are staged, then the journal is written, then the files are renamed into place. Moving the journal into
the history commits the transaction. A journal that is still there is rolled back.
"""

import errno
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from assembler.adapters.disk import create_file, replace_file
from assembler.adapters.home import user_folder
from assembler.adapters.project import PYPROJECT, Project
from assembler.model.errors import AtomicError
from assembler.model.journal import Entry, Journal, fingerprint, parse_journal
from assembler.model.plan import Change, Plan
from assembler.model.record import STATE
from assembler.model.snapshot import File, fold_case, parents

LOCAL = f"{STATE}/local"
JOURNAL = f"{LOCAL}/journal"
_HISTORY = f"{LOCAL}/history"
_STAGING = f"{LOCAL}/staging"
_UNDO_STEPS = 20
_CACHES = {"__pycache__", ".pytest_cache"}


class Writer:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._root = project.root

    @property
    def has_state(self) -> bool:
        return (self._root / LOCAL).is_dir()

    @contextmanager
    def locked(self, on_wait: Callable[[], None]) -> Iterator[None]:
        """Hold the project's lock, with any interrupted transaction rolled back."""
        from filelock import FileLock, Timeout

        ignore = self._root / LOCAL / ".gitignore"
        ignore.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._root / LOCAL / "lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            on_wait()
            lock.acquire(poll_interval=0.02)
        try:
            if not ignore.exists():
                replace_file(ignore, File(b"*\n"))
            self._recover()
            yield
        finally:
            lock.release()

    def history(self) -> list[str]:
        """The journals of finished commands, oldest first."""
        with suppress(FileNotFoundError):
            return [f"{_HISTORY}/{name}" for name in sorted(os.listdir(self._root / _HISTORY)) if name.isdecimal()]
        return []

    def read_journal(self, path: str) -> Journal:
        journal = parse_journal((self._root / path).read_bytes(), path)
        for place in (*(entry.path for entry in journal.entries), *journal.new_folders):
            if not self._may_restore(place, is_own=journal.owner == self._identity()):
                raise AtomicError(
                    f"{path} points at `{place}`, outside the project's own files",
                    hint=f"This copy of the project did not write it. Delete {path}.",
                )
        return journal

    def write(self, plan: Plan) -> None:
        """Make all of the plan's changes, or none. The caller holds the lock."""
        self._check_unchanged(plan.changes)
        self._save_discarded(plan)
        # Deletions clear the way for files and folders of the same name; records come last.
        order = sorted(plan.changes, key=lambda path: (path.startswith(f"{STATE}/"), bool(plan.changes[path].after)))
        changes = {path: plan.changes[path] for path in order}
        journal = self._journal(plan.command, changes)
        staging = self._root / _STAGING
        try:
            staging.mkdir(exist_ok=True)
            (self._root / _HISTORY).mkdir(exist_ok=True)
            for number, (path, (before, after)) in enumerate(changes.items()):
                if after:
                    create_file(f"{staging}/{number}", after, like=self._root / path if before else None)
            # Flushing matters only where the journal holds the sole copy of something.
            durable = any(entry.before for entry in journal.entries)
            replace_file(self._root / JOURNAL, File(journal.dump()), durable=durable)
            self._move_into_place(changes, plan.prune)
            self._commit(plan.undoable)
        finally:
            # If this fails too, the journal stays for the next command.
            with suppress(OSError):
                self._recover()

    def add_to_last(self, path: str, change: Change) -> None:
        """Let `undo` take back a file that another program wrote for the last command."""
        last = self.history()[-1]
        journal = self.read_journal(last)
        journal.entries.append(Entry(path, change.before, fingerprint(change.after)))
        replace_file(self._root / last, File(journal.dump()))

    def take_back_last(self) -> None:
        os.replace(self._root / self.history()[-1], self._root / JOURNAL)
        self._recover()

    def _check_unchanged(self, changes: dict[str, Change]) -> None:
        deleted = {path for path, change in changes.items() if not change.after}
        renamed_by_case = set(map(fold_case, deleted))
        for path, (before, _) in changes.items():
            current = self._project.read(path)
            if before is None and fold_case(path) in renamed_by_case and self._is_alias(path, deleted):
                continue
            if (current and current.data) != (before and before.data):
                raise AtomicError(f"{path} changed while atomic was working", hint="Run the command again.")

    def _is_alias(self, path: str, others: set[str]) -> bool:
        target = self._root / path
        return target.exists() and any(target.samefile(self._root / other) for other in others)

    def _save_discarded(self, plan: Plan) -> None:
        if plan.discarded:
            name = f"{self._root.name}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
            plan.saved_in = user_folder("data") / "saved" / name
            for path, file in plan.discarded.items():
                replace_file(plan.saved_in / path, file, durable=True)

    def _journal(self, command: str, changes: dict[str, Change]) -> Journal:
        folders = {folder for path, change in changes.items() if change.after for folder in parents(path)}
        return Journal(
            command,
            [Entry(path, change.before, fingerprint(change.after)) for path, change in changes.items()],
            sorted(folder for folder in folders if not os.path.isdir(os.path.join(self._root, folder))),
            self._identity(),
        )

    def _move_into_place(self, changes: dict[str, Change], prune: set[str]) -> None:
        made: set[str] = set()
        for number, (path, (before, after)) in enumerate(changes.items()):
            target = os.path.join(self._root, path)
            if not after:
                os.unlink(target)
                above = parents(path)
                self._remove_emptied(
                    folder for place, folder in enumerate(above) if not prune.isdisjoint(above[place:])
                )
                continue
            if (folder := os.path.dirname(target)) not in made:
                os.makedirs(folder, exist_ok=True)
                made.add(folder)
            try:
                os.replace(f"{self._root}/{_STAGING}/{number}", os.path.realpath(target) if before else target)
            except OSError as error:
                if error.errno != errno.EXDEV:
                    raise
                replace_file(target, after)

    def _commit(self, undoable: bool) -> None:
        if not undoable:
            (self._root / JOURNAL).unlink()
            return
        history = self.history()
        number = int(history[-1].rpartition("/")[2]) + 1 if history else 1
        os.replace(self._root / JOURNAL, self._root / _HISTORY / f"{number:08}")
        with suppress(OSError):
            for old in history[: 1 - _UNDO_STEPS]:
                (self._root / old).unlink()

    def _recover(self) -> None:
        shutil.rmtree(self._root / _STAGING, ignore_errors=True)
        if not (self._root / JOURNAL).exists():
            return
        journal = self.read_journal(JOURNAL)
        # A file that differs from what we wrote was either not reached or edited since, and stays.
        for path, before, after in reversed(journal.entries):
            if fingerprint(self._project.read(path)) != after:
                continue
            if before:
                self._remove_emptied(
                    folder for folder in reversed(journal.new_folders) if f"{folder}/".startswith(f"{path}/")
                )
                replace_file(self._root / path, before)
            else:
                (self._root / path).unlink(missing_ok=True)
        self._remove_emptied(reversed(journal.new_folders))
        (self._root / JOURNAL).unlink()
        self._project.forget()

    def _remove_emptied(self, folders: Iterable[str]) -> None:
        for folder in folders:
            path = self._root / folder
            if path.is_dir() and not path.is_symlink() and _CACHES.issuperset(os.listdir(path)):
                shutil.rmtree(path, ignore_errors=True)

    def _may_restore(self, path: str, *, is_own: bool) -> bool:
        parts = path.replace("\\", "/").lower().split("/")
        if Path(path).anchor or ".git" in parts:
            return False
        if ".." in parts:
            workspace_files = (self._project.uv_root / name for name in (PYPROJECT, "uv.lock"))
            return is_own and path in map(self._project.relative, workspace_files)
        resolved = (self._root / path).resolve()
        return is_own or (resolved.is_relative_to(self._root) and ".git" not in resolved.parts)

    def _identity(self) -> str:
        return f"{self._root}:{(self._root / LOCAL).stat().st_ino}"
