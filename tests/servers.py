"""Loopback servers for the tests of sources."""

import http.server
import select
import socket
import threading
from contextlib import contextmanager
from functools import partial

from tests.harness import run


class Handler(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        self.server.connections.add(self.client_address)
        if not self.server.intercept(self):
            super().do_GET()

    do_POST = do_GET

    def do_CONNECT(self):
        self.server.requests.append((self.path, self.headers))
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as upstream:
            self.send_response(200)
            self.end_headers()
            ends = {self.connection: upstream, upstream: self.connection}
            while (ready := select.select(list(ends), [], [], 10)[0]) and (data := ready[0].recv(65536)):
                ends[ready[0]].sendall(data)
        self.close_connection = True

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)
        return True

    def send_response(self, code, message=None):
        self.server.statuses.append(code)
        super().send_response(code, message)

    def log_message(self, *arguments):
        pass


class Server(http.server.ThreadingHTTPServer):
    """Serves a folder. `intercept(handler)` may answer first, and says whether it did."""

    request_queue_size = 64

    def __init__(self, folder, tls=None):
        super().__init__(("127.0.0.1", 0), partial(Handler, directory=folder))
        self.requests, self.statuses, self.connections = [], [], set()
        self.intercept = lambda handler: False
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def handle_error(self, request, client_address):
        pass  # Clients hang up on purpose here.

    def stop(self):
        self.shutdown()
        self.server_close()


@contextmanager
def serve(folder, tls=None):
    server = Server(folder, tls)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.stop()


def smart_git(root):
    """An `intercept` that answers with git's own HTTP backend."""

    def intercept(handler):
        path, _, query = handler.path.partition("?")
        variables = {
            "GIT_PROJECT_ROOT": str(root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": handler.headers.get("Git-Protocol", ""),
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": handler.command,
            "CONTENT_TYPE": handler.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": handler.headers.get("Content-Encoding", ""),
        }
        body = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        head, _, reply = run(["git", "http-backend"], env=variables, stdin=body, code=None).raw.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return handler.reply(int(headers.pop("Status", "200")[:3]), reply, **headers)

    return intercept


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
