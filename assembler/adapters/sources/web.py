"""GET requests to one origin: bounded in size, time and retries.

This is urllib3 and not httpx, whose import and requests took a quarter of a download's whole time.
"""

import os
import ssl
import time
import urllib.request
from contextlib import suppress
from http.client import responses
from typing import NamedTuple
from urllib.parse import unquote, urljoin

import urllib3
from urllib3.exceptions import HTTPError, InvalidHeader
from urllib3.util import Url, parse_url

from assembler import __version__
from assembler.adapters.sources.tokens import authorization, may_carry_token, token_variable
from assembler.model import limits
from assembler.model.errors import AtomicError

_ATTEMPTS = 3
_REDIRECTS = 5
_FIRST_BACKOFF_SECONDS = 0.2
_LONGEST_WAIT_SECONDS = 30
_TIMEOUT = urllib3.Timeout(connect=5, read=15)
_TRANSFER_SECONDS = 300
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Unreachable(AtomicError):
    """A failure that may pass."""

    retry_after: float | None = None


class Reply(NamedTuple):
    body: bytes
    conditions: dict[str, str]
    """Headers that ask for this resource only if it has changed."""


class Client:
    connections = 16

    def __init__(self, base: str) -> None:
        try:
            self._origin = origin = parse_url(base)
            self._proxy = _proxy_for(origin)
            self._pool = _pool_for(origin, self._proxy)
        except (HTTPError, ValueError):
            raise AtomicError(
                f"{base} or the proxy for it is not a usable address",
                hint="Check the source's address. HTTPS_PROXY, HTTP_PROXY and ALL_PROXY take an http or https URL.",
            ) from None
        host = (origin.host or "").strip("[]")
        self._variable = token_variable(host)
        self._headers = {"User-Agent": f"atomic-forge/{__version__}", "Accept-Encoding": "gzip"}
        self._is_private = may_carry_token(origin.scheme or "", host, proxied=bool(self._proxy))
        if self._is_private and (credentials := authorization(host)):
            self._headers["Authorization"] = credentials

    def get(self, url: str, limit: int, conditions: dict[str, str]) -> Reply | None:
        """The reply, or None if `conditions` show that it has not changed."""
        attempt = 0
        while True:
            try:
                return self._follow(url, limit, conditions)
            except Unreachable as error:
                wait = _FIRST_BACKOFF_SECONDS * 2**attempt if error.retry_after is None else error.retry_after
                attempt += 1
                if attempt == _ATTEMPTS or wait > _LONGEST_WAIT_SECONDS:
                    raise
                time.sleep(wait)

    def _follow(self, url: str, limit: int, conditions: dict[str, str]) -> Reply | None:
        target, headers = url, self._headers | conditions
        try:
            for _ in range(_REDIRECTS + 1):
                # Reading a reply to its end gives its connection back; closing it early drops the connection.
                with self._pool.request(
                    "GET", target, headers=headers, retries=False, preload_content=False
                ) as response:
                    if response.status == 304 and conditions:
                        response.drain_conn()
                        return None
                    if not (location := response.get_redirect_location()):
                        self._check_status(url, response)
                        return Reply(_read_body(url, response, limit), _conditions(response))
                target = self._on_origin(url, urljoin(target, location))
        except (HTTPError, ValueError) as error:
            raise self._failure(url, error) from None
        raise AtomicError(f"{url} redirects more than {_REDIRECTS} times", hint="Tell the forge's owner.")

    def _on_origin(self, url: str, location: str) -> str:
        target = parse_url(location)
        if _origin_of(target) != _origin_of(self._origin):
            raise AtomicError(
                f"{url} redirects to another origin, {target.scheme}://{target.netloc}",
                hint="If the forge has moved there, add its new address as the source. If that is a sign-in page, "
                f"set {self._variable}.",
            )
        return location

    def _check_status(self, url: str, response: urllib3.BaseHTTPResponse) -> None:
        status = response.status
        message = f"{url} answered {status} {responses.get(status, '')}"
        if status in _PASSING_STATUSES:
            error = Unreachable(message, hint="Try again later, or use --offline for what is cached.")
            with suppress(InvalidHeader):
                error.retry_after = urllib3.Retry().get_retry_after(response)
            raise error
        if status in (401, 403):
            if not self._is_private:
                raise AtomicError(message, hint="Tokens are sent only over https or straight to this machine.")
            if "Authorization" in self._headers:
                raise AtomicError(message, hint=f"The token was refused. Check {self._variable} or your .netrc.")
            raise AtomicError(message, hint=f"Set {self._variable} to your token, or add the host to your .netrc.")
        if status != 200:
            raise AtomicError(message, hint="Check that the address is the folder that `atomic forge build` wrote.")

    def _failure(self, url: str, error: BaseException) -> AtomicError:
        # urllib3 wraps the system's error, whose own words are the clearest.
        while error.__cause__:
            error = error.__cause__
        if "certificate" in str(error).lower():
            return AtomicError(
                f"the certificate of {url} is not trusted: {error}",
                hint="Add your company's CA to the system's store, or set SSL_CERT_FILE to its PEM file.",
            )
        through = f" through the proxy {self._proxy.netloc}" if self._proxy else ""
        return Unreachable(
            f"could not fetch {url}{through}: {getattr(error, 'strerror', None) or error}",
            hint="Check the address, your network and your proxy variables, or use --offline for what is cached.",
        )


def _read_body(url: str, response: urllib3.BaseHTTPResponse, limit: int) -> bytes:
    size = limits.megabytes(limit) if limit == limits.INDEX_BYTES else f"{limit:,} bytes"
    too_large = AtomicError(f"{url} is larger than the {size} allowed for it", hint="Tell the forge's owner.")
    if "Content-Encoding" not in response.headers and (response.length_remaining or 0) > limit:
        raise too_large
    deadline = time.monotonic() + _TRANSFER_SECONDS
    body = bytearray()
    # `read1` returns whatever has come, so a server that drips cannot hold it past the deadline.
    while chunk := response.read1(limits.MEGABYTE, decode_content=True):
        body += chunk
        if len(body) > limit:
            raise too_large
        if time.monotonic() > deadline:
            raise AtomicError(f"{url} took more than {_TRANSFER_SECONDS} seconds", hint="Try a faster network.")
    return bytes(body)


def _conditions(response: urllib3.BaseHTTPResponse) -> dict[str, str]:
    modified, etag = response.headers.get("Last-Modified"), response.headers.get("ETag")
    # Both often count whole seconds, so a file from this very second may change again unseen.
    if modified and modified == response.headers.get("Date"):
        return {}
    return {"If-None-Match": etag} if etag else {"If-Modified-Since": modified} if modified else {}


def _origin_of(url: Url) -> tuple[str | None, str | None, int | None]:
    return url.scheme, url.host, url.port or _DEFAULT_PORTS.get(url.scheme or "")


def _proxy_for(url: Url) -> Url | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme or "") or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.netloc or ""):
        return None
    return parse_url(proxy if "://" in proxy else f"http://{proxy}")


def _pool_for(origin: Url, proxy: Url | None) -> urllib3.PoolManager:
    # Redirects stay on the origin, so a plain one never needs the certificates, which are slow to load.
    context = _tls_context() if origin.scheme == "https" else None
    if not proxy:
        return urllib3.PoolManager(maxsize=Client.connections, timeout=_TIMEOUT, ssl_context=context)
    return urllib3.ProxyManager(
        proxy._replace(auth=None).url,
        proxy_headers=urllib3.make_headers(proxy_basic_auth=unquote(proxy.auth)) if proxy.auth else None,
        proxy_ssl_context=_tls_context() if proxy.scheme == "https" else None,
        maxsize=Client.connections,
        timeout=_TIMEOUT,
        ssl_context=context,
    )


def _tls_context() -> ssl.SSLContext:
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if certificates := os.environ.get("SSL_CERT_FILE"):
        try:
            context.load_verify_locations(certificates)
        except OSError as error:
            raise AtomicError(f"SSL_CERT_FILE cannot be used: {error}", hint="Point it at a PEM file.") from None
    return context
