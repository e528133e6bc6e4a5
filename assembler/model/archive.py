"""A snapshot as one zip file, the same bytes for the same files."""

import io
import stat
import zipfile
import zlib

from assembler.model.errors import AtomicError
from assembler.model.snapshot import File, Snapshot, check_contents, refusal

_UNIX = 3
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, KeyError, RuntimeError, OverflowError)
"""What reading a broken zip file raises."""


def pack(files: Snapshot, *, compress: bool) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, file in sorted(files.items()):
            entry = zipfile.ZipInfo(path)
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
            archive.writestr(entry, file.data, zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED)
    return buffer.getvalue()


def unpack(data: bytes, package: str) -> Snapshot:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = archive.infolist()
            sizes = {entry.orig_filename: entry.file_size for entry in entries}
            check_contents(sizes, package)
            if len(sizes) < len(entries):
                raise refusal(package, "its archive holds one path twice")
            return {entry.orig_filename: _read(archive, entry, package) for entry in entries}
    except DAMAGE as error:
        raise AtomicError(
            f"the archive of {package} is damaged: {error}", hint="Ask the forge's owner to build it again."
        ) from None


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, package: str) -> File:
    mode = entry.external_attr >> 16
    if stat.S_IFMT(mode) not in (0, stat.S_IFREG):
        raise refusal(package, f"`{entry.filename}` is a link or another special file")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise refusal(package, f"`{entry.filename}` is compressed in an unknown way")
    with archive.open(entry) as stream:
        # Asking for the declared size keeps an entry that lies about it from filling memory.
        return File(stream.read(entry.file_size + 1), bool(mode & stat.S_IXUSR))
