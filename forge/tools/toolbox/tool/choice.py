"""The choice-agent pattern: one schema from which a model picks a tool and fills in its input."""

from collections.abc import Sequence
from typing import Any, Literal, Union

from pydantic import BaseModel, Field, create_model

from ._base import BaseIOSchema
from .entry import Entry
from .errors import ToolboxError

CHOICE_FIELD = "tool_parameters"


class Tagged(BaseModel):
    """Marks an input whose first field names its tool. Without that, tools with the same fields look alike."""


def choice_schema(entries: Sequence[Entry]) -> type[BaseModel]:
    if not entries:
        raise ToolboxError("There are no tools to choose from", "Register some first")
    tag = "tool_name"
    taken = {
        key
        for entry in entries
        for name, field in entry.input_schema.model_fields.items()
        for key in (name, field.alias)
    }
    while tag in taken:
        tag += "_"
    members: Any = Union[tuple(_tagged(entry, tag) for entry in entries)]  # noqa: UP007
    fields: dict[str, Any] = {CHOICE_FIELD: (members, Field(description="The tool to use, and its input."))}
    return create_model(
        "ToolChoice", __doc__="The one tool that best serves the request.", __base__=BaseIOSchema, **fields
    )


def _tagged(entry: Entry, tag: str) -> type[BaseModel]:
    # As the last base, the tag becomes the first field: a model then names the tool before it writes the input.
    fields: dict[str, Any] = {tag: (Literal[entry.name], Field(description="The name of this tool."))}
    label = create_model("Label", __base__=Tagged, **fields)
    return create_model(entry.name, __doc__=entry.description, __base__=(entry.input_schema, label))


def chosen(entries: Sequence[Entry], choice: BaseModel) -> tuple[str, object]:
    """The tool's name and input, from an answer to `choice_schema`, a member of it, or a tool's own input."""
    picked = choice if _owners(entries, choice) or isinstance(choice, Tagged) else getattr(choice, CHOICE_FIELD, choice)
    if isinstance(picked, Tagged):
        schema, label = type(picked).__bases__
        assert issubclass(schema, BaseModel) and issubclass(label, BaseModel)
        (tag,) = label.model_fields
        values = {name: value for name, value in picked if name != tag}
        return getattr(picked, tag), schema.model_construct(picked.model_fields_set - {tag}, **values)
    owners = _owners(entries, picked)
    if len(owners) != 1:
        raise ToolboxError(
            f"{len(owners) or 'No'} tools take a {type(picked).__name__}",
            "Use `choice_schema()` as the agent's output schema",
        )
    return owners[0].name, picked


def _owners(entries: Sequence[Entry], params: object) -> list[Entry]:
    return [entry for entry in entries if type(params) is entry.input_schema]
