"""The tools over HTTP: REST with OpenAPI, and MCP. It keeps no state between requests."""

import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request, Response, Security
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from .definitions import full_definition
from .entry import Entry
from .errors import ToolboxError, require
from .http_gate import Gate, json_response, refusal
from .json_schemas import Schema, inlined
from .mcp_server import create_server, widen_shared_threads
from .outcome import CRASHED
from .registry import Registry
from .validation import InvalidInput

KEY_VARIABLE = "ATOMIC_API_KEY"
STATUS_OF_CODE = {"invalid_input": 422, "rate_limited": 429, CRASHED: 500}
# A tool's own `unauthorized` or `not_found` is about its service, and as 401 or 404 would seem to be about ours.
TOOL_FAILED = 424
FAILURES = {
    401: "The key is missing or wrong.",
    413: "The body is too large.",
    422: "The input is wrong. `fields` names each field that failed validation.",
    TOOL_FAILED: "The tool reported a failure, which `code` names.",
    429: "The tool or its service asks for fewer calls.",
    500: "The tool raised an exception.",
}
FAILURE_SCHEMA = {
    "type": "object",
    "required": ["success", "error", "code"],
    "properties": {
        "success": {"const": False},
        "error": {"type": "string"},
        "code": {"type": "string"},
        "fields": {"type": "object", "additionalProperties": {"type": "string"}},
        "data": {"type": "object", "description": "What the tool did get, if anything."},
    },
}


class McpEndpoint:
    """A class, because Starlette takes a function for a request handler and anything else for an ASGI app."""

    def __init__(self, registry: Registry) -> None:
        manager = require("mcp.server.streamable_http_manager", "mcp").StreamableHTTPSessionManager
        self._manager = manager(create_server(registry), json_response=True, stateless=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._manager.handle_request(scope, receive, send)

    @asynccontextmanager
    async def lifespan(self, app: FastAPI) -> AsyncIterator[None]:
        widen_shared_threads()
        async with self._manager.run():
            yield


def create_app(registry: Registry, api_key: str | None = None) -> FastAPI:
    api_key = (api_key or os.environ.get(KEY_VARIABLE, "")).strip()
    if not api_key:
        raise ToolboxError("The server has no key", f"Set {KEY_VARIABLE}, or pass `api_key`")
    mcp = McpEndpoint(registry)
    app = FastAPI(
        title="Tools",
        version="1",
        lifespan=mcp.lifespan,
        # These pages could not send the key, and load their scripts from another site.
        docs_url=None,
        redoc_url=None,
        # This only declares the key in OpenAPI. The gate checks it.
        dependencies=[Security(HTTPBearer(auto_error=False))],
    )
    app.add_middleware(Gate, api_key=api_key)
    app.router.routes.append(Route("/mcp", mcp, methods=["POST"]))
    listing = [full_definition(entry) for entry in registry]

    @app.get("/tools", operation_id="tools.list", responses={401: _documented(FAILURES[401], FAILURE_SCHEMA)})
    async def list_tools() -> Response:
        """Every tool, with its schemas."""
        return json_response({"tools": listing})

    @app.exception_handler(HTTPException)
    async def no_route(request: Request, error: HTTPException) -> Response:
        code = "not_found" if error.status_code == 404 else "not_allowed"
        text = f"{error.detail}. List the tools with GET /tools, and call one with POST /tools/NAME."
        return refusal(error.status_code, code, text, error.headers)

    for entry in registry:
        _add_tool(app, registry, entry)
    return app


def _add_tool(app: FastAPI, registry: Registry, entry: Entry) -> None:
    async def call(request: Request) -> Response:
        outcome = await registry.outcome_async(entry.name, await request.body())
        body: dict[str, Any] = dict(outcome.result())
        if isinstance(outcome.exception, InvalidInput):
            body["fields"] = outcome.exception.problems
        return json_response(body, 200 if outcome.error is None else STATUS_OF_CODE.get(outcome.code, TOOL_FAILED))

    success = {
        "type": "object",
        "required": ["success", "data"],
        "properties": {"success": {"const": True}, "data": inlined(entry.output_json_schema())},
    }
    failures: dict[int | str, Any] = {status: _documented(text, FAILURE_SCHEMA) for status, text in FAILURES.items()}
    app.post(
        f"/tools/{entry.name}",
        operation_id=entry.name,
        summary=entry.name,
        description=entry.description,
        tags=[entry.category] if entry.category else None,
        responses={200: _documented("The tool's output.", success), **failures},
        openapi_extra={
            "requestBody": {"required": True, **_documented("Its input.", inlined(entry.input_json_schema()))}
        },
    )(call)


def _documented(description: str, schema: Schema) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = f"Cannot listen on {host}, port {port}: {error.strerror}"
        raise ToolboxError(cause, "Choose another `--port` or `--host`") from None
    # asyncio sets this only on the sockets that it makes. Without it, each reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve_http(app: FastAPI, listener: socket.socket) -> None:
    import uvicorn

    uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=5)).run([listener])
