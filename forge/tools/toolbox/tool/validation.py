"""Turning arguments into a schema's instance, with errors that name the field and never repeat its value."""

from collections.abc import Mapping
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, ValidationError
from pydantic_core import from_json

MAX_PROBLEMS = 20
UNKNOWN_FIELD = "Unknown field"


class InvalidInput(ValueError):
    """What is wrong with each field. The empty name stands for the arguments as a whole."""

    def __init__(self, problems: Mapping[str, str]) -> None:
        self.problems = dict(list(problems.items())[:MAX_PROBLEMS])
        super().__init__("; ".join(f"{name}: {text}" if name else text for name, text in self.problems.items()))

    @classmethod
    def of(cls, error: ValidationError) -> "InvalidInput":
        found = error.errors(include_url=False, include_input=False)
        return cls({".".join(map(str, problem["loc"])): problem["msg"] for problem in found})


def accepted_keys(schema: type[BaseModel]) -> list[str] | None:
    """The keys that a schema reads, or None if it takes any."""
    settings = schema.model_config
    if settings.get("extra") == "allow":
        return None
    keys = []
    for name, field in schema.model_fields.items():
        alias = field.validation_alias or field.alias or name
        for choice in alias.choices if isinstance(alias, AliasChoices) else [alias]:
            keys.append(str(choice.path[0]) if isinstance(choice, AliasPath) else choice)
        if alias != name and (settings.get("populate_by_name") or settings.get("validate_by_name")):
            keys.append(name)
    return keys


def read_object(arguments: object) -> Mapping[str, Any]:
    """Arguments as a mapping, from a mapping or from the JSON that a model wrote."""
    if isinstance(arguments, str | bytes):
        try:
            arguments = from_json(arguments.strip() or "{}", allow_inf_nan=False)
        except (ValueError, TypeError) as error:
            raise InvalidInput({"": f"The arguments are not valid JSON: {error}"}) from None
    elif arguments is None:
        return {}
    if not isinstance(arguments, Mapping):
        raise InvalidInput({"": "The arguments must be an object of names and values"})
    return arguments


def validate(schema: type[BaseModel], arguments: object, keys: list[str] | None) -> BaseModel:
    """Unknown keys are refused: pydantic would drop a misspelt one, and the tool would answer another question."""
    if isinstance(arguments, schema):
        return arguments
    values = read_object(arguments)
    if keys is not None and (unknown := [str(key)[:100] for key in values if key not in keys]):
        problems = dict.fromkeys(unknown[:MAX_PROBLEMS], UNKNOWN_FIELD)
        problems[next(reversed(problems))] += f" (the fields are: {', '.join(keys) or 'none'})"
        raise InvalidInput(problems)
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        raise InvalidInput.of(error) from None
