"""A registry of tools, and their form for each framework."""

from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from . import choice, definitions, frameworks
from ._base import ToolError
from .decorator import tool
from .entry import Entry
from .errors import ToolboxError, require
from .outcome import Result
from .prompts import Style, describe_tools
from .rate_limit import RateLimit
from .registry import Event, Registry

if TYPE_CHECKING:
    from fastapi import FastAPI

__all__ = ["Entry", "Event", "RateLimit", "Result", "ToolError", "Toolbox", "ToolboxError", "tool"]

PLACEHOLDER = "[TOOLS]"


class Toolbox(Registry):
    """Holds tools, calls them safely, and hands them to an agent. `only()` narrows any of this to some of them."""

    def prompt(
        self,
        style: Style = "standard",
        *,
        examples: bool | None = None,
        notes: bool | None = None,
        limitations: bool | None = None,
    ) -> str:
        """The tools in words. Examples, notes and limitations are on for `detailed`, and otherwise on request."""
        return describe_tools(self, style, examples=examples, notes=notes, limitations=limitations)

    def fill(self, template: str, style: Style = "standard", **sections: bool) -> str:
        """The template with `prompt()` in place of `[TOOLS]`."""
        if PLACEHOLDER not in template:
            raise ToolboxError(f"The template has no {PLACEHOLDER}", "Put it where the tools should be listed")
        return template.replace(PLACEHOLDER, self.prompt(style, **sections))

    def choice_schema(self) -> type[BaseModel]:
        """An agent's output schema, whose `tool_parameters` is a union of the tools' inputs."""
        return choice.choice_schema(list(self))

    def dispatch(self, picked: BaseModel) -> Result:
        """Call the tool that a model picked."""
        return self.call(*choice.chosen(list(self), picked))

    async def dispatch_async(self, picked: BaseModel) -> Result:
        return await self.call_async(*choice.chosen(list(self), picked))

    def as_tools(self) -> list[Any]:
        """For LangChain and LangGraph."""
        return [frameworks.langchain_tool(self, entry) for entry in self]

    def as_pydantic_ai(self) -> list[Any]:
        return [frameworks.pydantic_ai_tool(self, entry) for entry in self]

    def as_openai_agents(self) -> list[Any]:
        return [frameworks.openai_agents_tool(self, entry) for entry in self]

    def as_akordi(self) -> list[frameworks.AkordiTool]:
        return [frameworks.AkordiTool(self, entry) for entry in self]

    def as_openai(self, api: definitions.OpenAIApi = "chat") -> list[Any]:
        """The `tools` of a Chat Completions request, or with `"responses"` of a Responses request."""
        return [definitions.openai_definition(entry, api) for entry in self]

    def as_anthropic(self) -> list[Any]:
        """The `tools` of a Messages request."""
        return [definitions.anthropic_definition(entry) for entry in self]

    def as_app(self, api_key: str | None = None) -> "FastAPI":
        """A stateless ASGI app with REST and MCP. Callers need `api_key`, or else `ATOMIC_API_KEY`."""
        require("fastapi", "fastapi")
        from .http_server import create_app

        return create_app(self, api_key)

    def serve_stdio(self) -> None:
        """Be an MCP server on the standard streams, until the client closes them."""
        from .mcp_server import serve_stdio
        from .streams import claim_standard_streams

        serve_stdio(self, *claim_standard_streams())
