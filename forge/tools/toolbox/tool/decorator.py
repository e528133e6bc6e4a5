"""`@tool`: a typed function as a full tool."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import update_wrapper
from typing import (
    Annotated,
    Any,
    Generic,
    ParamSpec,
    TypedDict,
    TypeVar,
    Unpack,
    get_args,
    get_origin,
    get_type_hints,
    overload,
)

from pydantic import BaseModel, Field, create_model
from pydantic.fields import FieldInfo

from ._base import BaseIOSchema, BaseTool, BaseToolConfig, ToolError, ToolOutput
from .docstrings import read_docstring
from .entry import run_to_completion
from .errors import ToolboxError
from .rate_limit import RateLimit
from .shape import alternatives, is_model, safe_name
from .validation import InvalidInput, accepted_keys, validate

Params = ParamSpec("Params")
Returned = TypeVar("Returned")


class Details(TypedDict, total=False):
    name: str
    description: str
    category: str
    tags: Sequence[str]
    examples: Sequence[Mapping[str, Any]]
    usage_notes: Sequence[str]
    limitations: Sequence[str]
    version: str
    author: str
    rate_limit: RateLimit


class FunctionTool(BaseTool[Any, Any], Generic[Params, Returned]):
    """A tool that can still be called as the function that it was made from."""

    # Plain attributes, where atomic-agents has read-only properties.
    input_schema: Any = None
    output_schema: Any = None

    def __init__(self, function: Callable[Params, Returned], details: Details) -> None:
        summary, described = read_docstring(function)
        name = safe_name(details.get("name") or function.__name__)
        description = (details.get("description") or summary).strip()
        if not description:
            raise ToolboxError(f"`{name}` has no description", "Give the function a docstring")
        super().__init__(BaseToolConfig(title=name, description=description))
        update_wrapper(self, function, updated=())
        self._function: Callable[..., Any] = function
        hints = get_type_hints(function, include_extras=True)
        title = "".join(word[:1].upper() + word[1:] for word in name.replace("-", "_").split("_"))
        fields = {
            each.name: _field(name, each, hints, described) for each in inspect.signature(function).parameters.values()
        }
        self.input_schema = _schema(f"{title}Input", description, BaseIOSchema, fields)
        returned = alternatives(hints.get("return", Any))
        self._wraps_result = not all(map(is_model, returned))
        self.output_schema = _result_schema(title, hints.get("return", Any)) if self._wraps_result else returned[0]
        self.tool_details = {**details, "examples": [self._checked(each) for each in details.get("examples", ())]}

    def __call__(self, *args: Params.args, **kwargs: Params.kwargs) -> Returned:
        result: Returned = self._function(*args, **kwargs)
        return result

    def run(self, params: BaseModel) -> Any:
        try:
            value = self._function(**dict(params))
            return self._output(run_to_completion(value) if inspect.iscoroutine(value) else value)
        except ToolError as error:
            return self._failure(error)

    def _output(self, value: Any) -> Any:
        return self.output_schema(result=value) if self._wraps_result else value

    def _failure(self, error: ToolError) -> Any:
        return (self.output_schema if self._wraps_result else ToolOutput)(error=error.message, error_code=error.code)

    def _checked(self, example: Mapping[str, Any]) -> Mapping[str, Any]:
        """An example is `{"description": ..., "input": {...}}`, as in a manifest, or just the arguments."""
        if not (isinstance(example.get("input"), Mapping) and example.keys() <= {"description", "input"}):
            example = {"input": example}
        try:
            validate(self.input_schema, example["input"], accepted_keys(self.input_schema))
        except InvalidInput as error:
            raise ToolboxError(f"An example of `{self.tool_name}` is wrong: {error}", "Correct the example") from None
        return example


class AsyncFunctionTool(FunctionTool[Params, Returned]):
    async def run_async(self, params: BaseModel) -> Any:
        try:
            return self._output(await self._function(**dict(params)))
        except ToolError as error:
            return self._failure(error)


@overload
def tool(function: Callable[Params, Returned], /, **details: Unpack[Details]) -> FunctionTool[Params, Returned]: ...
@overload
def tool(**details: Unpack[Details]) -> Callable[[Callable[Params, Returned]], FunctionTool[Params, Returned]]: ...
def tool(function: Callable[..., Any] | None = None, /, **details: Unpack[Details]) -> Any:
    """Make a tool of a function, sync or async. The function and each of its parameters need a description."""
    if unknown := details.keys() - Details.__annotations__.keys():
        raise ToolboxError(f"`@tool` has no `{min(unknown)}`", f"It takes {', '.join(Details.__annotations__)}")
    if function is None:
        return lambda function: tool(function, **details)
    if not callable(function):
        raise ToolboxError("`@tool` goes on a function", 'To name the tool, write `@tool(name="...")`')
    return (AsyncFunctionTool if inspect.iscoroutinefunction(function) else FunctionTool)(function, details)


def _field(name: str, parameter: inspect.Parameter, hints: Mapping[str, Any], described: Mapping[str, str]) -> Any:
    where = f"The parameter `{parameter.name}` of `{name}`"
    if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY) or parameter.name[0] == "_":
        raise ToolboxError(f"{where} cannot be a field", "Use named parameters, without `*`, `/` or a leading `_`")
    if parameter.name not in hints:
        raise ToolboxError(f"{where} has no type", "Annotate it")
    annotation = hints[parameter.name]
    notes = [*(get_args(annotation)[1:] if get_origin(annotation) is Annotated else ())]
    if isinstance(parameter.default, FieldInfo):
        notes.append(parameter.default)
    texts = [note.description if isinstance(note, FieldInfo) else note for note in notes]
    description = next(
        (text for text in [*texts, described.get(parameter.name)] if isinstance(text, str) and text.strip()), None
    )
    if description is None:
        raise ToolboxError(
            f"{where} has no description", 'Add it under `Args:` in the docstring, or write `Annotated[str, "..."]`'
        )
    default = ... if parameter.default is parameter.empty else parameter.default
    return Annotated[annotation, Field(description=description)], default


def _result_schema(title: str, annotation: Any) -> type[BaseModel]:
    field = Field(default=None, description="What the tool returned. Null on failure.")
    nullable = Any if annotation is Any else annotation | None
    return _schema(f"{title}Output", f"The result of {title}.", ToolOutput, {"result": (nullable, field)})


def _schema(name: str, description: str, base: type[BaseModel], fields: dict[str, Any]) -> type[BaseModel]:
    return create_model(name, __doc__=description, __base__=base, **fields)
