"""`list` and `search`."""

from collections.abc import Sequence
from typing import NamedTuple

from assembler.model.index import Listing
from assembler.model.names import normalize
from assembler.operations.context import Context
from assembler.operations.search import Searcher, filter_listings


class Row(NamedTuple):
    listing: Listing
    path: str | None
    """Where the project has this tool, if it does."""


def find(
    context: Context,
    words: str = "",
    *,
    source: str | None = None,
    category: str | None = None,
    tags: Sequence[str] = (),
) -> list[Row]:
    listings = filter_listings(context.catalog.listings(source and normalize(source)), category, tags)
    paths = {(record.source, record.name): record.path for record in context.project.records.values()}
    found = Searcher(listings).search(words) if words else listings
    return [Row(listing, paths.get((listing.source, listing.name))) for listing in found]


def installed(context: Context, source: str | None = None) -> list[Row]:
    from assembler.operations.inventory import LOCAL_SOURCE, local_tools

    rows = []
    for tool in local_tools(context.project):
        listing = Listing.of(LOCAL_SOURCE, tool.manifest)
        if tool.record:
            listing = listing._replace(source=tool.record.source, name=tool.name, version=tool.record.version)
        rows.append(Row(listing, tool.path))
    return [row for row in rows if not source or row.listing.source == normalize(source)]
