"""HTTP for tools: one deadline, a size limit, retries, pacing, safe redirects, and failures as `ToolError`.

    http = HttpClient(config, service="Acme", allow_private_hosts=True, secrets=[config.api_key])
    reply = http.request("GET", config.base_url, Deadline(config.timeout), params={"q": "x"}).raise_for_status()

It needs `_base`, `_deadline`, `_http_guard`, `_http_reply` and `_http_transport`. httpx loads with the first request.
"""

from __future__ import annotations

import os
import random
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict, Field

from ._base import BaseToolConfig, ToolError
from ._deadline import Deadline, Pacer
from ._http_reply import Reply, decompress, redact

if TYPE_CHECKING:
    import httpx

MAX_REDIRECTS = 10
_IDEMPOTENT = {"GET", "HEAD", "OPTIONS", "PUT", "DELETE"}
_REDIRECTS = {301, 302, 303, 307, 308}
# Any header may be a credential, so only these follow a redirect to another origin.
_HARMLESS_HEADERS = {"accept", "accept-encoding", "accept-language", "range", "user-agent"}

_pacers: dict[tuple[str, bytes], Pacer] = {}


class HttpConfig(BaseToolConfig):
    """The settings of every tool that speaks HTTP."""

    model_config = ConfigDict(hide_input_in_errors=True, str_strip_whitespace=True)

    user_agent: str = Field(default="atomic-forge/1.0", description="The User-Agent header.")
    timeout: float = Field(default=30.0, gt=0, le=3600, description="Seconds for the whole call, retries included.")
    max_retries: int = Field(default=2, ge=0, le=10, description="Further attempts after a passing failure.")
    retry_delay: float = Field(default=0.5, ge=0, description="Seconds before the first retry. It doubles each time.")
    proxy: str | None = Field(default=None, repr=False, description="A proxy's URL, in place of the environment's.")


def key_field(variable: str) -> Any:
    """A config field for a key: read from the environment when the config is made, and never shown or dumped."""
    return Field(
        default_factory=lambda: os.environ.get(variable, "").strip(),
        repr=False,
        exclude=True,
        description=f"The API key. By default it is read from {variable}.",
    )


def is_transient(reply: Reply) -> bool:
    return reply.status in (408, 429, 500, 502, 503, 504)


def parse_url(url: str, base: httpx.URL | None = None) -> httpx.URL:
    """A whole HTTP(S) URL, or an `invalid_input` error. The error leaves the URL out, as it may hold a password."""
    import httpx

    try:
        parsed = base.join(url) if base else httpx.URL(url.strip())
        if (
            parsed.scheme in ("http", "https")
            and parsed.host
            and 0 < (80 if parsed.port is None else parsed.port) < 65536
        ):
            # Parsed again because only a lower-case scheme has its default port dropped.
            return httpx.URL(str(parsed))
    except (httpx.InvalidURL, ValueError):
        pass
    raise ToolError("invalid_input", "The address is not a valid web URL. Give one such as https://example.org/page.")


def origin(url: httpx.URL) -> tuple[str, bytes]:
    return url.scheme, url.netloc


class HttpClient:
    """Cheap to make and safe to share among threads. Connections belong to the process: there is nothing to close.

    service: the name that errors use. Without one they name the host.
    allow_private_hosts: pass the config's setting wherever a model chooses the URL. Pass True for an address from the
        config, which is the user's own choice.
    max_bytes: the limit on a body, after decompression.
    pause: send one request at a time to a host, this many seconds apart, counted over the whole process.
    secrets: keys to blank out of errors and of `Reply.url`.
    """

    def __init__(
        self,
        config: HttpConfig,
        *,
        service: str | None = None,
        allow_private_hosts: bool = False,
        max_bytes: int = 20 * 1024 * 1024,
        pause: float | None = None,
        secrets: Iterable[str | None] = (),
    ) -> None:
        self._config = config
        self._service = service
        self._guarded = not allow_private_hosts
        self._max_bytes = max_bytes
        self._pause = pause
        self._secrets = tuple(secret for secret in secrets if secret)

    def request(
        self,
        method: str,
        url: str,
        deadline: Deadline,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        json: Any = None,
        form: Mapping[str, Any] | None = None,
        content: bytes | str | None = None,
        follow_redirects: bool = True,
        same_origin: bool = False,
        idempotent: bool | None = None,
        retry_if: Callable[[Reply], bool] = is_transient,
        truncate: bool = False,
    ) -> Reply:
        """The reply, whatever its status. Raises `ToolError` only when there is none to give.

        params: added to the URL's own query. None values are left out.
        same_origin: refuse a redirect to another scheme, host or port.
        idempotent: whether sending twice is harmless. By default POST and PATCH are never sent again.
        truncate: keep the first `max_bytes` of a longer body and set `Reply.truncated`, in place of `too_large`.
        """
        from ._http_transport import ConnectionFailed

        request = self._build(method, url, params, headers, json=json, data=form, content=content)
        repeatable = request.method in _IDEMPOTENT if idempotent is None else idempotent
        retries_left = self._config.max_retries if repeatable else 0
        delay = max(self._config.retry_delay, self._pause or 0)
        while True:
            wait = delay * random.uniform(1, 1.25)
            try:
                reply = self._follow(request, deadline, follow_redirects, same_origin, truncate)
            except ToolError as error:
                if not (isinstance(error, ConnectionFailed) and retries_left and deadline.allows(wait)):
                    raise ToolError(error.code, redact(error.message, self._secrets)) from None
            else:
                if not (retries_left and retry_if(reply)):
                    return reply
                wait = max(wait, reply.retry_after or 0)
                if not deadline.allows(wait):
                    return reply
            deadline.sleep(wait)
            retries_left -= 1
            delay *= 2

    def _build(
        self, method: str, url: str, params: Mapping[str, Any] | None, headers: Mapping[str, str] | None, **body: Any
    ) -> httpx.Request:
        import httpx

        from ._http_transport import basic_auth

        target = parse_url(url)
        try:
            sent = httpx.Headers({"User-Agent": self._config.user_agent, "Accept": "*/*"}, encoding="utf-8")
            if target.userinfo:
                sent["Authorization"] = basic_auth(target)
            sent.update(httpx.Headers(headers, encoding="utf-8"))
            sent["Accept-Encoding"] = "gzip"
            # These come from the URL and the body alone, so a request cannot pose as another.
            for name in ("Host", "Content-Length", "Transfer-Encoding"):
                sent.pop(name, None)
            if added := {name: value for name, value in (params or {}).items() if value is not None}:
                query = b"&".join(filter(None, [target.query, str(httpx.QueryParams(added)).encode()]))
                target = target.copy_with(query=query)
            method.encode("ascii")
            return httpx.Request(method, target.copy_with(userinfo=b""), headers=sent, **body)
        except (httpx.InvalidURL, ValueError):
            raise ToolError(
                "invalid_input", "The request is too long, or holds a value that cannot be sent. Check the input."
            ) from None

    def _follow(
        self, request: httpx.Request, deadline: Deadline, follow: bool, same_origin: bool, truncate: bool
    ) -> Reply:
        import httpx

        # Some sites set a cookie and redirect to see it come back. The cookies last for this chain only.
        cookies = httpx.Cookies()
        sent = request
        for _ in range(MAX_REDIRECTS + 1):
            reply = self._send(sent, deadline, truncate)
            if not (follow and reply.status in _REDIRECTS and "location" in reply.headers):
                return reply
            received = httpx.Response(reply.status, headers=reply.headers, request=request)
            request = self._redirected(request, reply, same_origin)
            sent = httpx.Request(request.method, request.url, headers=request.headers, content=request.content)
            # Latin-1 carries a cookie's bytes back unchanged, whatever they are.
            received.headers.encoding = sent.headers.encoding = "latin-1"
            cookies.extract_cookies(received)
            cookies.set_cookie_header(sent)
        raise reply.unreadable(f"it redirects more than {MAX_REDIRECTS} times")

    def _redirected(self, request: httpx.Request, reply: Reply, same_origin: bool) -> httpx.Request:
        import httpx

        try:
            target = parse_url(reply.headers["location"], request.url).copy_with(userinfo=b"")
        except ToolError:
            raise ToolError("not_allowed", f"{reply.service} redirects to something that is not a web URL.") from None
        method, body, headers = request.method, request.content, request.headers.copy()
        if (reply.status == 303 and method != "HEAD") or (reply.status in (301, 302) and method == "POST"):
            method, body = "GET", b""
            for name in ("Content-Length", "Content-Type"):
                headers.pop(name, None)
        if origin(target) != origin(request.url):
            if same_origin or body or redact(str(target), self._secrets) != str(target):
                raise ToolError(
                    "not_allowed",
                    f"{reply.service} redirects to {target.scheme}://{target.netloc.decode()}, where this request may "
                    "not follow. If you trust that address, use it directly.",
                )
            headers = httpx.Headers([pair for pair in headers.raw if pair[0].decode().lower() in _HARMLESS_HEADERS])
        return httpx.Request(method, target, headers=headers, content=body)

    def _send(self, request: httpx.Request, deadline: Deadline, truncate: bool) -> Reply:
        import httpx

        from ._http_transport import exchange

        service = self._service or request.url.netloc.decode()
        turn = (
            nullcontext()
            if self._pause is None
            else _pacers.setdefault(origin(request.url), Pacer()).turn(self._pause, deadline)
        )
        with turn, exchange(request, deadline, self._guarded, self._config.proxy) as response:
            headers = httpx.Headers(response.headers)
            content = self._read(service, decompress(response.iter_stream(), headers.get("content-encoding", "")))
        truncated = len(content) > self._max_bytes
        # The status of a long error page says more than its length does.
        if truncated and not truncate and 200 <= response.status < 300:
            raise ToolError(
                "too_large",
                f"The reply of {service} is over the limit of {self._max_bytes:,} bytes. Ask for less, or raise it.",
            )
        url = redact(str(request.url), self._secrets)
        return Reply(service, response.status, url, headers, content[: self._max_bytes], truncated, self._secrets)

    def _read(self, service: str, pieces: Iterable[bytes]) -> bytes:
        """The body, up to the first piece that passes the limit."""
        kept, size = [], 0
        try:
            for piece in pieces:
                kept.append(piece)
                size += len(piece)
                if size > self._max_bytes:
                    break
        except zlib.error as error:
            raise ToolError("bad_response", f"The reply of {service} cannot be decompressed: {error}.") from None
        return b"".join(kept)
