"""What a tool's source has that is newer than the project's copy."""

from packaging.version import Version

from assembler.adapters.disk import HAS_EXECUTABLE_BIT
from assembler.model.errors import AtomicError
from assembler.model.manifest import Package
from assembler.model.record import Record
from assembler.model.snapshot import Snapshot, digest
from assembler.model.text import plain
from assembler.operations.catalog import Choice
from assembler.operations.context import Context


def newest(context: Context, record: Record, versions: str) -> Choice:
    found = [tool for tool in context.catalog.source(record.source).find(record.name) if tool.name == record.name]
    if not found:
        raise AtomicError(
            f"source `{record.source}` no longer offers `{record.name}`", hint="Your copy keeps working as it is."
        )
    return context.catalog.choose(found[0], versions)


def is_known(context: Context, record: Record, choice: Choice) -> bool:
    """Whether the source says, without a fetch, that this is the very package that the project has."""
    revision = context.catalog.source(record.source).revision_of(choice.name, choice.version)
    return bool(revision) and (revision, choice.version) == (record.revision, record.version)


def is_unchanged(context: Context, record: Record, package: Package) -> bool:
    """A folder source that was checked out on Windows has other line endings and no executable bits."""

    def essence(files: Snapshot) -> dict[str, tuple[bytes, bool]]:
        return {path: (plain(file.data), HAS_EXECUTABLE_BIT and file.executable) for path, file in files.items()}

    if digest(package.files) == record.hash:
        return True
    return package.manifest.version == record.version and essence(package.files) == essence(
        context.project.base(record)
    )


def available_version(context: Context, record: Record) -> str:
    """The version that an update would bring, or nothing."""
    choice = newest(context, record, record.pin)
    if Version(choice.version) != Version(record.version):
        return choice.version if Version(choice.version) > Version(record.version) else ""
    if is_known(context, record, choice):
        return ""
    [package] = context.catalog.fetch([choice])
    if is_unchanged(context, record, package):
        return ""
    if context.catalog.source(record.source).versions_are_fixed:
        raise republished_error(record)
    return choice.version


def republished_error(record: Record) -> AtomicError:
    return AtomicError(
        f"`{record.source}/{record.name}` {record.version} now has other contents than when you downloaded it",
        hint=f"Review them with `atomic diff {record.name} --upstream`. To merge them all the same, run "
        f"`atomic update {record.name} --accept-republished`.",
    )
