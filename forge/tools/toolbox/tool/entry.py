"""One registered tool: what is known about it, and the running of it."""

import inspect
import math
import sys
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from .errors import ToolboxError
from .json_schemas import Schema, input_json_schema, output_json_schema
from .manifest import manifest_of
from .outcome import Outcome, from_exception, from_output
from .rate_limit import RateLimit
from .shape import class_name, own_name, safe_name, schemas_of
from .validation import accepted_keys, validate

if TYPE_CHECKING:
    from concurrent.futures import Executor

THREADS_PER_TOOL = 64
# A tool that calls sys.exit() must not end the program around it.
TOOL_FAULTS = (Exception, SystemExit)


@dataclass(eq=False)
class Entry:
    name: str
    tool: Any
    description: str
    input_schema: type[BaseModel]
    output_schema: type[BaseModel]
    category: str | None = None
    tags: Sequence[str] = ()
    examples: Sequence[Mapping[str, Any]] = ()
    usage_notes: Sequence[str] = ()
    limitations: Sequence[str] = ()
    version: str | None = None
    author: str | None = None
    rate_limit: RateLimit | None = None

    def __post_init__(self) -> None:
        self.name = safe_name(self.name)
        self.tags, self.usage_notes, self.limitations = (
            (texts,) if isinstance(texts, str) else tuple(texts)
            for texts in (self.tags, self.usage_notes, self.limitations)
        )

    def input_json_schema(self) -> Schema:
        return input_json_schema(self.input_schema)

    def output_json_schema(self) -> Schema:
        return output_json_schema(self.output_schema)

    def run(self, arguments: object) -> Outcome:
        try:
            params = validate(self.input_schema, arguments, self._keys)
            if refusal := self._over_the_limit():
                return refusal
            output = self.tool.run(params)
            return from_output(run_to_completion(output) if inspect.iscoroutine(output) else output)
        except _faults_of_plain_code() as error:
            return from_exception(error, self.tool)

    async def run_async(self, arguments: object) -> Outcome:
        import asyncio

        if self._coroutine is None:
            from contextvars import copy_context

            return await asyncio.get_running_loop().run_in_executor(
                self._threads, copy_context().run, self.run, arguments
            )
        try:
            params = validate(self.input_schema, arguments, self._keys)
            return self._over_the_limit() or from_output(await self._coroutine(params))
        except TOOL_FAULTS as error:
            return from_exception(error, self.tool)
        except asyncio.CancelledError as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise  # The caller gave up. Otherwise it was a task of the tool's own that was cancelled.
            return from_exception(error, self.tool)

    def _over_the_limit(self) -> Outcome | None:
        if self.rate_limit and (wait := self.rate_limit.take()):
            limit = f"{self.rate_limit.calls} calls in {self.rate_limit.seconds:g} s"
            return Outcome(None, f"`{self.name}` allows {limit}. Try again in {math.ceil(wait)} s.", "rate_limited")
        return None

    @cached_property
    def _keys(self) -> list[str] | None:
        return accepted_keys(self.input_schema)

    @cached_property
    def _threads(self) -> "Executor":
        """Each tool has its own threads, so a slow one cannot use up those of the rest."""
        from concurrent.futures import ThreadPoolExecutor

        return ThreadPoolExecutor(THREADS_PER_TOOL, self.name)

    @cached_property
    def _coroutine(self) -> Callable[[BaseModel], Coroutine[Any, Any, object]] | None:
        """The tool's async method, unless a subclass has since overridden `run`, which that would bypass."""
        for owner in (self.tool, *type(self.tool).__mro__):
            defined = [name for name in ("run_async", "run") if name in getattr(owner, "__dict__", ())]
            if defined:
                methods = (getattr(self.tool, name) for name in defined)
                return next(filter(inspect.iscoroutinefunction, methods), None)
        return None


def _faults_of_plain_code() -> tuple[type[BaseException], ...]:
    """A cancellation that a tool lets out would stop the server that called it. There is none without asyncio."""
    return (*TOOL_FAULTS, sys.modules["asyncio"].CancelledError) if "asyncio" in sys.modules else TOOL_FAULTS


def run_to_completion(coroutine: Coroutine[Any, Any, Any]) -> Any:
    """Await from plain code. A thread of its own makes that work under a running loop too, as in a notebook."""
    import asyncio
    from concurrent.futures import ThreadPoolExecutor
    from contextvars import copy_context

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(copy_context().run, asyncio.run, coroutine).result()


def make_entry(tool: Any, **details: Any) -> Entry:
    """Describe a tool from `details`, then from itself, then from its package's manifest."""
    if isinstance(tool, type):
        tool = tool()
    schemas = schemas_of(tool)
    if schemas is None or hasattr(tool, "tool_call_schema"):  # LangChain's tools have the same three names.
        from .foreign import adopt

        tool = adopt(tool)
        schemas = tool.input_schema, tool.output_schema
    manifest = manifest_of(type(tool))
    description = getattr(tool, "tool_description", None) or schemas[0].__doc__ or type(tool).__doc__ or ""
    known = {
        "name": own_name(tool, schemas[0]) or (manifest.name if manifest else class_name(type(tool))),
        "description": inspect.cleandoc(description),
        **(manifest.labels | manifest.guidance if manifest else {}),
        **getattr(tool, "tool_details", {}),
        **details,
    }
    entry = Entry(tool=tool, input_schema=schemas[0], output_schema=schemas[1], **known)
    if not entry.description:
        raise ToolboxError(f"`{entry.name}` has no description", "Give its input schema a docstring")
    return entry
