"""The tool, with its input, output and config. `_http.py` does the retries, pacing and error codes."""

import os
from urllib.parse import quote

from pydantic import Field, JsonValue

from ._base import BaseIOSchema, BaseTool, ToolError, ToolOutput
from ._deadline import Deadline, in_thread
from ._http import HttpClient, HttpConfig, key_field


class MyToolInputSchema(BaseIOSchema):
    """Fetch one record from a REST API by its id."""

    id: str = Field(min_length=1, max_length=200, description="The record's id.")


class MyToolOutputSchema(ToolOutput):
    """The service's answer."""

    record: JsonValue = Field(default=None, description="The record, as the service gives it.")


class MyToolConfig(HttpConfig):
    """Settings that you choose, and that a model cannot change. `timeout` and `max_retries` are inherited."""

    api_key: str = key_field("MY_TOOL_API_KEY")
    base_url: str = Field(
        default_factory=lambda: os.environ.get("MY_TOOL_BASE_URL", "").strip(),
        description="The address of the collection that holds the records.",
    )
    pause: float = Field(default=0.1, ge=0, description="Seconds between two requests.")
    max_bytes: int = Field(default=200_000, ge=1, description="The size past which a reply is refused.")


class MyTool(BaseTool[MyToolInputSchema, MyToolOutputSchema]):
    """Raise `ToolError` for an expected failure, and `run` returns it as a value."""

    input_schema = MyToolInputSchema
    output_schema = MyToolOutputSchema
    config: MyToolConfig

    def __init__(self, config: MyToolConfig | None = None) -> None:
        super().__init__(config or MyToolConfig())
        self._http = HttpClient(
            self.config,
            # The address is your own choice. Make this False if a model ever chooses it.
            allow_private_hosts=True,
            max_bytes=self.config.max_bytes,
            pause=self.config.pause,
            secrets=[self.config.api_key],
        )

    def run(self, params: MyToolInputSchema) -> MyToolOutputSchema:
        try:
            return self._fetch(params)
        except ToolError as error:
            return MyToolOutputSchema(error=error.message, error_code=error.code)

    async def run_async(self, params: MyToolInputSchema) -> MyToolOutputSchema:
        return await in_thread(self.run, params)

    def _fetch(self, params: MyToolInputSchema) -> MyToolOutputSchema:
        if not self.config.base_url:
            raise ToolError("not_configured", "Set MY_TOOL_BASE_URL, or `base_url`.")
        if not self.config.api_key:
            raise ToolError("not_configured", "Set MY_TOOL_API_KEY, or `api_key`.")
        # Quoting leaves dots alone, and `..` would lead out of the collection.
        if {".", ".."} & set(params.id.split("/")):
            raise ToolError("invalid_input", "That is a path. Give a record's id.")
        reply = self._http.request(
            "GET",
            f"{self.config.base_url.rstrip('/')}/{quote(params.id, safe='')}",
            Deadline(self.config.timeout),
            headers={"Authorization": f"Bearer {self.config.api_key}", "Accept": "application/json"},
        )
        return MyToolOutputSchema(record=reply.raise_for_status().json())
