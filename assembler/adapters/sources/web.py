"""GET requests to one origin: bounded in size, time and retries."""

import os
import ssl
import time
import urllib.request
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import NamedTuple

import httpx

from assembler import __version__
from assembler.adapters.sources.tokens import authorization, may_carry_token, token_variable
from assembler.model import limits
from assembler.model.errors import AtomicError

_ATTEMPTS = 3
_REDIRECTS = 5
_FIRST_BACKOFF_SECONDS = 0.2
_LONGEST_WAIT_SECONDS = 30
_SILENCE_SECONDS = 15
_CONNECT_SECONDS = 5
_TRANSFER_SECONDS = 300
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}


class Unreachable(AtomicError):
    """A failure that may pass."""

    retry_after: float | None = None


class Reply(NamedTuple):
    body: bytes
    conditions: dict[str, str]
    """Headers that ask for this resource only if it has changed."""


class Client:
    def __init__(self, base: str) -> None:
        try:
            self._origin = origin = httpx.URL(base)
            self._proxy = _proxy_for(origin)
            headers = {"User-Agent": f"atomic-forge/{__version__}", "Accept-Encoding": "gzip"}
            self._is_private = may_carry_token(origin.scheme, origin.host, proxied=bool(self._proxy))
            if self._is_private and (credentials := authorization(origin.raw_host.decode())):
                headers["Authorization"] = credentials
            self._client = httpx.Client(
                headers=headers,
                proxy=self._proxy,
                verify=_tls_context(origin.scheme),
                timeout=httpx.Timeout(_SILENCE_SECONDS, connect=_CONNECT_SECONDS),
                trust_env=False,
            )
        except (httpx.InvalidURL, ValueError, ImportError):
            raise AtomicError(
                f"{base} or the proxy for it is not a usable address",
                hint="Check the source's address. HTTPS_PROXY, HTTP_PROXY and ALL_PROXY take an http or https URL.",
            ) from None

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
        target = httpx.URL(url)
        try:
            for _ in range(_REDIRECTS + 1):
                with self._client.stream("GET", target, headers=conditions) as response:
                    if response.status_code == httpx.codes.NOT_MODIFIED:
                        return None
                    if not response.next_request:
                        self._check_status(url, response)
                        return Reply(_read_body(url, response, limit), _conditions(response))
                    target = self._on_origin(url, response.next_request.url)
        except httpx.RequestError as error:
            raise self._failure(url, error) from None
        raise AtomicError(f"{url} redirects more than {_REDIRECTS} times", hint="Tell the forge's owner.")

    def _on_origin(self, url: str, target: httpx.URL) -> httpx.URL:
        if (target.scheme, target.netloc) != (self._origin.scheme, self._origin.netloc):
            raise AtomicError(
                f"{url} redirects to another origin, {target.scheme}://{target.netloc.decode()}",
                hint="If the forge has moved there, add its new address as the source. If that is a sign-in page, "
                f"set {token_variable(self._origin.host)}.",
            )
        return target

    def _check_status(self, url: str, response: httpx.Response) -> None:
        status = response.status_code
        message = f"{url} answered {status} {httpx.codes.get_reason_phrase(status)}"
        if status in _PASSING_STATUSES:
            error = Unreachable(message, hint="Try again later, or use --offline for what is cached.")
            error.retry_after = _retry_after(response.headers.get("Retry-After", ""))
            raise error
        if status in (401, 403):
            variable = token_variable(self._origin.host)
            if not self._is_private:
                raise AtomicError(message, hint="Tokens are sent only over https or straight to this machine.")
            if "Authorization" in self._client.headers:
                raise AtomicError(message, hint=f"The token was refused. Check {variable} or your .netrc.")
            raise AtomicError(message, hint=f"Set {variable} to your token, or add the host to your .netrc.")
        if status != httpx.codes.OK:
            raise AtomicError(message, hint="Check that the address is the folder that `atomic forge build` wrote.")

    def _failure(self, url: str, error: httpx.RequestError) -> AtomicError:
        if "CERTIFICATE_VERIFY_FAILED" in str(error) or "certificate" in str(error).lower():
            return AtomicError(
                f"the certificate of {url} is not trusted: {error}",
                hint="Add your company's CA to the system's store, or set SSL_CERT_FILE to its PEM file.",
            )
        through = f" through the proxy {self._proxy.netloc.decode()}" if self._proxy else ""
        return Unreachable(
            f"could not fetch {url}{through}: {str(error) or type(error).__name__}",
            hint="Check the address, your network and your proxy variables, or use --offline for what is cached.",
        )


def _read_body(url: str, response: httpx.Response, limit: int) -> bytes:
    size = limits.megabytes(limit) if limit == limits.INDEX_BYTES else f"{limit:,} bytes"
    too_large = AtomicError(f"{url} is larger than the {size} allowed for it", hint="Tell the forge's owner.")
    encoding = response.headers.get("Content-Encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise AtomicError(f"{url} came in an encoding that was not asked for", hint="Serve it plain or as gzip.")
    if encoding == "identity" and int(response.headers.get("Content-Length", 0)) > limit:
        raise too_large
    deadline = time.monotonic() + _TRANSFER_SECONDS
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limit:
            raise too_large
        if time.monotonic() > deadline:
            raise AtomicError(f"{url} took more than {_TRANSFER_SECONDS} seconds", hint="Try a faster network.")
    return bytes(body)


def _conditions(response: httpx.Response) -> dict[str, str]:
    modified, etag = response.headers.get("Last-Modified"), response.headers.get("ETag")
    # Both often count whole seconds, so a file from this very second may change again unseen.
    if modified and modified == response.headers.get("Date"):
        return {}
    return {"If-None-Match": etag} if etag else {"If-Modified-Since": modified} if modified else {}


def _retry_after(value: str) -> float | None:
    try:
        if value.isdecimal():
            return float(value)
        return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None


def _proxy_for(url: httpx.URL) -> httpx.URL | None:
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    return httpx.URL(proxy if "://" in proxy else f"http://{proxy}")


def _tls_context(scheme: str) -> ssl.SSLContext:
    if scheme != "https":
        # Redirects stay on the origin, so no TLS follows. This context trusts nobody and loads nothing.
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if certificates := os.environ.get("SSL_CERT_FILE"):
        try:
            context.load_verify_locations(certificates)
        except OSError as error:
            raise AtomicError(f"SSL_CERT_FILE cannot be used: {error}", hint="Point it at a PEM file.") from None
    return context
