"""What every operation works with, and how a plan gets carried out."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path

from assembler.adapters.disk import replace_file
from assembler.adapters.project import Project
from assembler.adapters.writer import JOURNAL, Writer
from assembler.model.errors import AtomicError
from assembler.model.plan import Notice, Plan
from assembler.model.snapshot import File
from assembler.operations.catalog import Catalog


class Progress:
    """Hears about slow work. This one keeps quiet."""

    def task(self, label: str, total: int | None = None) -> AbstractContextManager[Callable[[str], None]]:
        """Gives a function to call after each step, with any news."""
        return nullcontext(lambda news: None)

    def tell(self, notice: Notice) -> None:
        pass


class Context:
    def __init__(self, folder: Path | None, progress: Progress, *, offline: bool = False) -> None:
        self.project = Project.find(folder)
        self.progress = progress
        self.offline = offline
        self.writer = Writer(self.project)
        if (self.project.root / JOURNAL).exists():
            with self._locked():
                pass

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.project, self.progress, offline=self.offline)

    def new_plan(self, command: str) -> Plan:
        return Plan(command, self.project.read)

    def carry_out(self, make_plan: Callable[[], Plan], approve: Callable[[Plan], None]) -> Plan:
        """Plan and write as one transaction. `approve` raises to stop it."""
        plan = None
        if not self.writer.has_state:
            # Taking the lock makes `.atomic/`, which a command that fails or is cancelled must not leave behind.
            plan = self._plan_unlocked(make_plan)
        if plan:
            approve(plan)
            if not plan.changes and not plan.install:
                return _publish(plan)
        with self._locked():
            if plan is None or self.writer.history():
                self.project.forget()
                plan = make_plan()
                approve(plan)
            if plan.changes:
                self.writer.write(plan)
            if plan.install:
                from assembler.operations.install import run_install

                run_install(self, plan, plan.install)
        self.project.forget()
        return _publish(plan)

    def _plan_unlocked(self, make_plan: Callable[[], Plan]) -> Plan | None:
        """None if it failed while another command was writing, which may have been the cause."""
        try:
            return make_plan()
        except AtomicError:
            if self.writer.has_state:
                return None
            raise

    def _locked(self) -> AbstractContextManager[None]:
        return self.writer.locked(lambda: self.progress.tell(Notice("waiting for another atomic command to finish")))


def _publish(plan: Plan) -> Plan:
    for path, data in plan.outside.items():
        replace_file(path, File(data))
    return plan
