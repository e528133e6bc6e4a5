"""Running several queries in one call, where a failed one keeps the others' results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypedDict, TypeVar

from pydantic import Field

from ._base import BaseIOSchema, ToolError, ToolOutput

MAX_QUERIES = 50

Found = TypeVar("Found")


class QueryFailure(BaseIOSchema):
    """A query that failed."""

    query: str = Field(description="The query.")
    error: str = Field(description="What went wrong, and what to do about it.")
    error_code: str = Field(description="A stable name for the kind of failure.")


class QueriesOutput(ToolOutput):
    """The fields of a tool that takes several queries. `error` is set if any of them failed."""

    failures: list[QueryFailure] = Field(
        default_factory=list, description="The queries that failed. The results of the others are complete."
    )


class ErrorFields(TypedDict):
    error: str | None
    error_code: str | None
    failures: list[QueryFailure]


@dataclass
class Outcome(Generic[Found]):
    """What each successful query found, in the order asked, and the output's fields for those that failed."""

    found: list[Found] = field(default_factory=list)
    errors: ErrorFields = field(default_factory=lambda: ErrorFields(error=None, error_code=None, failures=[]))

    @classmethod
    def refused(cls, error: ToolError) -> "Outcome[Found]":
        return cls(errors=ErrorFields(error=error.message, error_code=error.code, failures=[]))


def run_queries(
    queries: Sequence[str], search: Callable[[str], Found], *, at_once: int = 8, allow_blank: bool = False
) -> Outcome[Found]:
    """Call `search` once for each distinct query. It reports a failure by raising `ToolError`."""
    distinct = list(dict.fromkeys(queries))
    if not 1 <= len(distinct) <= MAX_QUERIES:
        return Outcome.refused(ToolError("invalid_input", f"Give 1 to {MAX_QUERIES} queries, not {len(distinct)}."))

    def attempt(query: str) -> Found | QueryFailure:
        try:
            if not (query.strip() or allow_blank):
                raise ToolError("invalid_input", "The query is empty. Give words to search for.")
            return search(query)
        except ToolError as error:
            return QueryFailure(query=query, error=error.message, error_code=error.code)

    if at_once == 1 or len(distinct) == 1:
        attempts = [attempt(query) for query in distinct]
    else:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(at_once) as threads:
            attempts = list(threads.map(attempt, distinct))
    found = [each for each in attempts if not isinstance(each, QueryFailure)]
    failures = [each for each in attempts if isinstance(each, QueryFailure)]
    if not failures:
        return Outcome(found)
    first = failures[0]
    count = f"{len(failures)} of {len(distinct)} queries failed. {first.query[:80]!r}: " if len(distinct) > 1 else ""
    return Outcome(found, ErrorFields(error=count + first.error, error_code=first.error_code, failures=failures))
