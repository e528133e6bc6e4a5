"""A real HTTP server on a free loopback port, for tests. Importing `server_fixture` gives tests a `server`.

server.route("/search", Response(status=503), Response(json={"hits": []}))
...
assert server.requests[-1].query == {"q": "tea"}
"""

import json
import socket
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import parse_qsl, urlsplit

import pytest

if TYPE_CHECKING:
    import ssl


@dataclass
class Request:
    """What the server received. `target` is the path with its query, and `client_port` tells connections apart."""

    method: str
    target: str
    headers: Message
    body: bytes
    client_port: int

    @property
    def path(self) -> str:
        return urlsplit(self.target).path

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.target).query, keep_blank_values=True))

    @property
    def json(self) -> Any:
        return json.loads(self.body)


@dataclass
class Response:
    """What to answer. A body that is an iterable is sent piece by piece, and then the connection is closed."""

    body: bytes | str | Iterable[bytes] = b""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    json: Any = None


Answer = Response | Callable[[Request], Response]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "LoopbackServer"

    def answer(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = self.server.respond(Request(self.command, self.path, self.headers, sent, self.client_address[1]))
        body, headers = response.body, {}
        if response.json is not None:
            body, headers = json.dumps(response.json), {"Content-Type": "application/json"}
        if isinstance(body, str):
            body = body.encode()
        if isinstance(body, bytes):
            headers["Content-Length"] = str(len(body))
            body = [body]
        else:
            headers["Connection"] = "close"
        self.send_response_only(response.status)
        for name, value in (headers | {name.title(): value for name, value in response.headers.items()}).items():
            self.send_header(name, value)
        self.end_headers()
        for piece in body if self.command != "HEAD" else ():
            self.wfile.write(piece)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_CONNECT = answer

    def handle(self) -> None:
        with suppress(OSError):  # A client may hang up at any time.
            super().handle()


class LoopbackServer(ThreadingTCPServer):
    """Use it in a `with` block. A handler that should stall can wait on `stopping`."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, tls: "ssl.SSLContext | None" = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.port = self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.requests: list[Request] = []
        self.stopping = threading.Event()
        self._routes: dict[str, list[Answer]] = {}
        self._connections: list[socket.socket] = []
        self._lock = threading.Lock()

    def route(self, path: str, *answers: Answer) -> str:
        """Give these answers in turn, the last one ever after, and return the URL. The path `*` takes all others."""
        self._routes[path] = list(answers)
        return self.url + path.removeprefix("*")

    def respond(self, request: Request) -> Response:
        with self._lock:
            self.requests.append(request)
            answers = self._routes.get(request.path) or self._routes.get("*") or [Response("No such route", 404)]
            answer = answers.pop(0) if len(answers) > 1 else answers[0]
        return answer(request) if callable(answer) else answer

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.append(request)
        super().process_request(request, client_address)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stopping.set()
        self.shutdown()
        # Clients keep connections open, and a later server may be given the same port.
        for connection in self._connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()


@pytest.fixture(name="server")
def server_fixture() -> Iterator[LoopbackServer]:
    with LoopbackServer() as server:
        yield server
