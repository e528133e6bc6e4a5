"""What every tool is made of: schemas, a config, the tool class and its one error.

Where `atomic-agents` is installed these are its own classes, so the tool is native there. Elsewhere they need
only pydantic.
"""

import inspect
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

__all__ = ["BaseIOSchema", "BaseTool", "BaseToolConfig", "ToolError", "ToolOutput"]

_native = False
if not TYPE_CHECKING:
    with suppress(ImportError):
        from atomic_agents import BaseIOSchema, BaseTool, BaseToolConfig

        _native = True

if TYPE_CHECKING or not _native:

    class BaseIOSchema(BaseModel):
        """A tool's input or output. Its docstring is what a model reads about it."""

        # Building a validator on first use keeps the import quick.
        model_config = ConfigDict(defer_build=True)

        def __str__(self) -> str:
            return self.model_dump_json()

    class BaseToolConfig(BaseModel):
        """A tool's settings. `title` and `description` replace what a model is told about the tool."""

        model_config = ConfigDict(defer_build=True)

        title: str | None = None
        description: str | None = None

    Input = TypeVar("Input", bound=BaseIOSchema)
    Output = TypeVar("Output", bound=BaseIOSchema)

    class BaseTool(ABC, Generic[Input, Output]):
        """A typed input, a typed output and `run()`."""

        input_schema: type[Input]
        output_schema: type[Output]

        def __init__(self, config: BaseToolConfig | None = None) -> None:
            self.config: Any = config or BaseToolConfig()

        @property
        def tool_name(self) -> str:
            return str(self.config.title or self.input_schema.__name__)

        @property
        def tool_description(self) -> str:
            return str(self.config.description or inspect.cleandoc(self.input_schema.__doc__ or ""))

        @abstractmethod
        def run(self, params: Input) -> Output:
            """Do the tool's work. A failure is returned in the output, not raised."""


class ToolOutput(BaseIOSchema):
    """The fields that every tool's output has."""

    error: str | None = Field(default=None, description="What went wrong, and what to do about it. Null on success.")
    error_code: str | None = Field(default=None, description="A stable name for the kind of failure. Null on success.")


class ToolError(Exception):
    """An expected failure inside a tool, which `run()` turns into `error` and `error_code`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message
