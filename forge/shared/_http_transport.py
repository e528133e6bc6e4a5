"""Connections: pooled for the process, bound by the call's deadline, guarded, and sent through the user's proxy.

httpx's own transport times each read apart, so a server that drips bytes can hold it for ever, and it cannot say which
address to connect to. httpcore, the layer that httpx brings and stands on, takes a network backend that does both.
"""

import atexit
import os
import ssl
import threading
import urllib.request
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import httpcore
import httpx

from ._base import ToolError
from ._deadline import Deadline
from ._http_guard import is_loopback, resolve, resolve_public

# How long an address may stay silent when the host has another to try.
_SECONDS_PER_ADDRESS = 3.0

# A pooled connection outlives its call, so it looks up the deadline of the call that is using it.
_deadline: ContextVar[Deadline] = ContextVar("deadline")
_pools: dict[tuple[object, ...], httpcore.ConnectionPool] = {}
_pools_lock = threading.Lock()


class ConnectionFailed(ToolError):
    """A failure of the network that another attempt may not meet."""


class _Stream(httpcore.NetworkStream):
    def __init__(self, stream: httpcore.NetworkStream) -> None:
        self._stream = stream

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, _deadline.get().remaining())

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        for start in range(0, len(buffer), 16384):
            self._stream.write(buffer[start : start + 16384], _deadline.get().remaining())

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        return _Stream(self._stream.start_tls(ssl_context, server_hostname, _deadline.get().remaining()))

    def close(self) -> None:
        self._stream.close()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)


class _Backend(httpcore.NetworkBackend):
    def __init__(self, guarded: bool = False, tunnel: httpcore.Proxy | None = None) -> None:
        self._resolve = resolve_public if guarded else resolve
        self._tunnel = tunnel

    def connect_tcp(self, host: str, port: int, *args: Any, **kwargs: Any) -> httpcore.NetworkStream:
        deadline = _deadline.get()
        *others, last = self._resolve(host, deadline)
        for address in others:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout, httpcore.ProxyError):
                return self._connect(address, port, min(_SECONDS_PER_ADDRESS, deadline.remaining() / 2))
        return self._connect(last, port, deadline.remaining())

    def _connect(self, address: str, port: int, timeout: float) -> httpcore.NetworkStream:
        if self._tunnel is None:
            return _Stream(httpcore.SyncBackend().connect_tcp(address, port, timeout))
        # The proxy is given the address that was checked. Given the name, it could resolve it to a private one.
        proxy = self._tunnel
        target = (f"[{address}]:{port}" if ":" in address else f"{address}:{port}").encode()
        url = httpcore.URL(scheme=proxy.url.scheme, host=proxy.url.host, port=proxy.url.port, target=target)
        connection = httpcore.HTTPConnection(url.origin, ssl_context=proxy.ssl_context, network_backend=_Backend())
        reply = connection.handle_request(httpcore.Request("CONNECT", url, headers=[(b"Host", target), *proxy.headers]))
        if not 200 <= reply.status < 300:
            connection.close()
            raise httpcore.ProxyError(
                f"HTTP {reply.status} for a tunnel to {target.decode()}; if the proxy takes only host names and itself "
                "keeps private hosts out, set `allow_private_hosts=True`"
            )
        stream: httpcore.NetworkStream = reply.extensions["network_stream"]
        return stream


def basic_auth(url: httpx.URL) -> str:
    return "Basic " + b64encode(f"{url.username}:{url.password}".encode()).decode()


def _core_url(url: httpx.URL) -> httpcore.URL:
    return httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)


def _proxy_address(url: httpx.URL, configured: str | None) -> str | None:
    if is_loopback(url.host):
        return None
    if configured:
        return configured
    proxies = urllib.request.getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    return address if address and not urllib.request.proxy_bypass(url.netloc.decode()) else None


def _parse_proxy(address: str) -> httpcore.Proxy:
    with suppress(httpx.InvalidURL):
        url = httpx.URL(address if "://" in address else f"http://{address}")
        if url.scheme in ("http", "https") and url.host:
            return httpcore.Proxy(
                _core_url(url),
                headers=[("Proxy-Authorization", basic_auth(url))] if url.userinfo else [],
                ssl_context=_tls_context() if url.scheme == "https" else None,
            )
    raise ToolError("not_configured", "The proxy must be an http:// or https:// URL. Check `proxy` and HTTPS_PROXY.")


def _tls_context() -> ssl.SSLContext:
    try:
        context = httpx.create_ssl_context()
    except OSError:
        raise ToolError("not_configured", "SSL_CERT_FILE does not name a file of certificates. Correct it.") from None
    if not (os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")):
        context.load_default_certs()  # A company's own authority is in the system's store.
    return context


def _pool(url: httpx.URL, guarded: bool, address: str | None) -> httpcore.ConnectionPool:
    key = (url.scheme, guarded, address, os.environ.get("SSL_CERT_FILE"), os.getpid())
    with _pools_lock:
        if key not in _pools:
            proxy = _parse_proxy(address) if address else None
            _pools[key] = httpcore.ConnectionPool(
                ssl_context=_tls_context() if url.scheme == "https" else None,
                proxy=None if guarded else proxy,
                network_backend=_Backend(guarded, tunnel=proxy if guarded else None),
                max_connections=None,
                max_keepalive_connections=100,
                keepalive_expiry=30,
            )
            atexit.register(_pools[key].close)
        return _pools[key]


@contextmanager
def exchange(
    request: httpx.Request, deadline: Deadline, guarded: bool, proxy: str | None
) -> Iterator[httpcore.Response]:
    """Send one request and give its reply, body unread. Every failure leaves as a `ToolError`."""
    host = request.url.netloc.decode()
    proxy = _proxy_address(request.url, proxy)
    token = _deadline.set(deadline)
    try:
        with _pool(request.url, guarded, proxy).stream(
            request.method, _core_url(request.url), headers=request.headers.raw, content=request.read() or None
        ) as response:
            yield response
    except httpcore.TimeoutException:
        raise deadline.error() from None
    except httpcore.LocalProtocolError:
        # Its message quotes the header, which may hold a key.
        raise ToolError("invalid_input", "The method, a header or a key holds a character that HTTP forbids.") from None
    except httpcore.ProxyError as error:
        raise ToolError("unavailable", f"The proxy refused to reach {host}: {error}.") from None
    except (httpcore.NetworkError, httpcore.RemoteProtocolError) as error:
        if error.args and isinstance(error.args[0], ssl.SSLCertVerificationError):
            raise ToolError(
                "unavailable",
                f"The certificate of {host} was refused: {error.args[0].verify_message}. "
                "To trust a private authority, name its certificate in SSL_CERT_FILE.",
            ) from None
        route = " through the proxy" if proxy else ""
        raise ConnectionFailed(
            "unavailable",
            f"The connection to {host}{route} failed: {str(error)[:200]}. Check the address, or try later.",
        ) from None
    finally:
        _deadline.reset(token)
