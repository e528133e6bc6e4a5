"""Sizes past which input is refused. docs/formats.md lists them."""

MEGABYTE = 1024 * 1024

INDEX_BYTES = 64 * MEGABYTE
INDEX_CONTAINERS = 2_000_000
ARCHIVE_BYTES = 20 * MEGABYTE
PACKAGE_BYTES = 50 * MEGABYTE
MANIFEST_BYTES = MEGABYTE // 4
PACKAGE_FILES = 2_000
PATH_LENGTH = 150
NAME_LENGTH = 64


def megabytes(size: int) -> str:
    return f"{size / MEGABYTE:g} MB"
