"""Handing a tool its config, as the class that its constructor asks for."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, get_type_hints

from pydantic import BaseModel

from .errors import ToolboxError
from .json_schemas import LenientSchema
from .pairs import typed_pairs
from .shape import alternatives, is_model
from .validation import InvalidInput, accepted_keys, validate


@dataclass(frozen=True)
class TextConfig:
    """Values, and `KEY=VALUE` pairs that replace them once the config's class says what type each one has."""

    values: Mapping[str, Any]
    pairs: Sequence[Sequence[str]]


def configured(factory: Callable[..., Any], config: Any) -> Any:
    """Call a tool's class, or an `as_tools`, with a config given as an object, a mapping or nothing."""
    parameters = inspect.signature(factory).parameters
    parameter = parameters.get("config") or next(iter(parameters.values()), None)
    if parameter is None or (isinstance(factory, type) and not parameter.name.startswith("config")):
        if config:
            raise ToolboxError("It takes no config", "Remove its settings, or give its constructor a `config`")
        return factory()
    if config is None and parameter.default is not parameter.empty:
        return factory()
    if config is None or isinstance(config, Mapping | TextConfig):
        config = _build(_config_class(factory, parameter), config or {})
    return (
        factory(**{parameter.name: config})
        if parameter.kind is parameter.KEYWORD_ONLY or parameter.name == "config"
        else factory(config)
    )


def _config_class(factory: Callable[..., Any], parameter: inspect.Parameter) -> type[BaseModel] | None:
    annotation = parameter.annotation
    with suppress(NameError):  # An annotation may name what is imported only for type checking.
        function = inspect.getattr_static(factory, "__init__") if isinstance(factory, type) else factory
        annotation = get_type_hints(function).get(parameter.name)
    return next(filter(is_model, [*alternatives(annotation), type(parameter.default)]), None)


def _build(cls: type[BaseModel] | None, config: Mapping[str, Any] | TextConfig) -> Any:
    try:
        if isinstance(config, TextConfig):
            schema = cls.model_json_schema(schema_generator=LenientSchema) if cls else {}
            config = {**config.values, **typed_pairs(schema, config.pairs)}
        if cls is None:
            return dict(config)
        keys = accepted_keys(cls)
        # TOML files are often written with hyphens.
        values = {(key if key in (keys or ()) else key.replace("-", "_")): value for key, value in config.items()}
        return validate(cls, values, keys)
    except InvalidInput as error:
        raise ToolboxError(
            f"Its config is wrong: {error}", "Correct that setting; the tool's README lists them"
        ) from None
