"""What every request passes first: the bearer key, then the cap on its body."""

import secrets
from typing import Any

from pydantic_core import to_json
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# The MCP SDK has the same cap.
MAX_BODY_BYTES = 4 * 1024 * 1024


def json_response(body: Any, status: int = 200, headers: Any = None) -> Response:
    return Response(to_json(body), status, headers, media_type="application/json")


def refusal(status: int, code: str, error: str, headers: Any = None) -> Response:
    return json_response({"success": False, "error": error, "code": code}, status, headers)


class Gate:
    def __init__(self, app: ASGIApp, api_key: str) -> None:
        self.app = app
        self._key = api_key.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        headers = Headers(scope=scope)
        scheme, _, key = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(key.strip().encode("latin-1"), self._key):
            error = "Send the server's key as `Authorization: Bearer KEY`."
            return await refusal(401, "unauthorized", error, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
        declared = headers.get("content-length", "")
        message = None if declared.isdecimal() and int(declared) > MAX_BODY_BYTES else await _whole_body(receive)
        if message is None:
            error = f"The body is over {MAX_BODY_BYTES // 2**20} MiB. Send less in one call."
            return await refusal(413, "too_large", error)(scope, receive, send)
        if message["type"] == "http.disconnect":
            return None
        unread = [message]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self.app(scope, replay, send)


async def _whole_body(receive: Receive) -> Message | None:
    """The body as one message, or None once it passes the cap. A chunked body declares no length."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > MAX_BODY_BYTES:
            return None
        if not message.get("more_body"):
            return {"type": "http.request", "body": bytes(body)}
    return message
