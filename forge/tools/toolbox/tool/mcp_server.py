"""The tools as an MCP server, on version 1 or 2 of the official SDK. `atomic-agents` holds it at 1."""

import asyncio
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TextIO

from pydantic_core import to_json

from .definitions import parameters
from .entry import Entry
from .errors import require
from .registry import Registry

SERVER_NAME = "atomic"
SHARED_THREADS = 256


def create_server(registry: Registry) -> Any:
    types = require("mcp.types", "mcp")
    server_class = require("mcp.server.lowlevel", "mcp").Server
    # Both versions read the protocol's own field names, though their attributes differ.
    listing = types.ListToolsResult.model_validate({"tools": [_definition(entry) for entry in registry]})

    async def list_tools(context: object, params: object) -> Any:
        return listing

    async def call_tool(context: object, params: Any) -> Any:
        return types.CallToolResult.model_validate(await _call(registry, params.name, params.arguments))

    if not hasattr(server_class, "call_tool"):
        return server_class(SERVER_NAME, on_list_tools=list_tools, on_call_tool=call_tool)
    server = server_class(SERVER_NAME)
    for request_type, handler in ((types.ListToolsRequest, list_tools), (types.CallToolRequest, call_tool)):

        async def handle(request: Any, handler: Any = handler) -> Any:
            return types.ServerResult(await handler(None, request.params))

        server.request_handlers[request_type] = handle
    return server


def _definition(entry: Entry) -> dict[str, Any]:
    definition = {"name": entry.name, "description": entry.description, "inputSchema": parameters(entry)}
    output = entry.output_json_schema()
    return {**definition, "outputSchema": output} if output.get("type") == "object" else definition


async def _call(registry: Registry, name: str, arguments: object) -> dict[str, Any]:
    result = await registry.call_async(name, arguments)
    shown = result["data"] if result["success"] else result
    reply = {"content": [{"type": "text", "text": to_json(shown).decode()}], "isError": not result["success"]}
    return {**reply, "structuredContent": shown} if result["success"] and isinstance(shown, dict) else reply


def widen_shared_threads() -> None:
    """Async tools share the loop's threads, and by default a handful of slow calls would take them all."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(SHARED_THREADS))


def serve_stdio(registry: Registry, reader: TextIO, writer: TextIO) -> None:
    server = create_server(registry)
    wrap_file = require("anyio", "mcp").wrap_file
    stdio_server = require("mcp.server.stdio", "mcp").stdio_server

    async def serve() -> None:
        widen_shared_threads()
        async with stdio_server(wrap_file(reader), wrap_file(writer)) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    # The thread that reads the input cannot be cancelled, so an orderly exit would wait for one more line.
    signal.signal(signal.SIGINT, lambda *_: os._exit(128 + signal.SIGINT))
    asyncio.run(serve())
