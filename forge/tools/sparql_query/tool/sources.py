"""Where a query runs: on local RDF files, or at an endpoint."""

import json
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote_plus

from ._base import ToolError
from ._deadline import Deadline
from ._http import HttpClient

_ACCEPT_TABLE = "application/sparql-results+json, application/sparql-results+xml;q=0.8"
_ACCEPT_GRAPH = "application/n-triples, text/turtle;q=0.9, application/rdf+xml;q=0.8"
_LONGEST_GET = 2000


@dataclass(frozen=True)
class Job:
    """`union` makes a query that names no graph see all of them."""

    query: str
    union: bool
    gives_graph: bool
    max_rows: int
    max_chars: int


class LocalFiles:
    """Keeps the files loaded in a child process, and loads them again when one changes."""

    def __init__(self, files: list[Path]) -> None:
        self._files = files
        self._lock = threading.Lock()
        self._engine: _Engine | None = None

    def ask(self, job: Job, deadline: Deadline) -> dict[str, Any]:
        if not self._lock.acquire(timeout=deadline.remaining()):
            raise deadline.error()
        try:
            state = self._state()
            engine, self._engine = self._engine, None  # One that was interrupted may still owe an answer.
            if engine is None or engine.state != state or engine.process.poll() is not None:
                engine = _Engine(self._files, state)
            answer = engine.ask(job, deadline)
            self._engine = engine
            return answer
        finally:
            self._lock.release()

    def _state(self) -> object:
        try:
            return os.getpid(), [(stat.st_mtime_ns, stat.st_size) for stat in map(os.stat, self._files)]
        except OSError as error:
            raise ToolError(
                "not_configured", f"{error.filename} cannot be read: {error.strerror}. Check `files`."
            ) from None


class _Engine:
    def __init__(self, files: list[Path], state: object) -> None:
        self.state = state
        self.process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("engine.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        weakref.finalize(self, _stop, self.process, os.getpid())
        self._send([str(file) for file in files])

    def ask(self, job: Job, deadline: Deadline) -> dict[str, Any]:
        self._send({**asdict(job), "seconds": deadline.remaining()})
        line = self.process.stdout.readline() if self.process.stdout else b""
        if not line.endswith(b"\n"):
            deadline.remaining()
            raise ToolError("unavailable", "The query engine stopped, perhaps for lack of memory. Narrow the query.")
        answer: dict[str, Any] = json.loads(line)
        return answer

    def _send(self, message: object) -> None:
        if self.process.stdin:
            with suppress(OSError):  # If it has stopped, reading its answer says so.
                self.process.stdin.write(json.dumps(message).encode() + b"\n")
                self.process.stdin.flush()


def _stop(process: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() == owner:  # A forked copy of the tool leaves its parent's engine alone.
        with suppress(OSError), process:
            process.kill()


class Endpoint:
    """Speaks the query operation of the SPARQL 1.1 protocol."""

    def __init__(self, url: str, http: HttpClient, headers: Mapping[str, str]) -> None:
        self._url = url
        self._http = http
        self._headers = headers

    def ask(self, job: Job, deadline: Deadline) -> dict[str, Any]:
        from pyoxigraph import QueryResultsFormat, RdfFormat, parse, parse_query_results

        from .engine import tabulate

        short = len(quote_plus(job.query)) <= _LONGEST_GET
        reply = self._http.request(
            "GET" if short else "POST",
            self._url,
            deadline,
            params={"query": job.query} if short else None,
            form=None if short else {"query": job.query},
            headers={"Accept": _ACCEPT_GRAPH if job.gives_graph else _ACCEPT_TABLE, **self._headers},
            idempotent=True,
        )
        if not reply.ok:
            raise reply.error(None if reply.media_type == "text/html" else reply.text[:2000])
        table = QueryResultsFormat.from_media_type(reply.media_type)
        graph = RdfFormat.from_media_type(reply.media_type)
        try:
            if table in (QueryResultsFormat.JSON, QueryResultsFormat.XML):
                return tabulate(parse_query_results(reply.content, table), job.max_rows, job.max_chars)
            if graph is not None and job.gives_graph:
                return tabulate(
                    parse(reply.content, graph, base_iri=self._url.partition("?")[0]), job.max_rows, job.max_chars
                )
        except (SyntaxError, ValueError) as error:
            raise reply.unreadable(str(error)[:200]) from None
        raise reply.unreadable(f"it is {reply.media_type[:80] or 'of no named type'}, not SPARQL results")
