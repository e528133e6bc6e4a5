"""A reply that has been read in full, and what its status means as an error code."""

import json
import re
import time
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self, TypeVar
from urllib.parse import quote, quote_plus

from pydantic import BaseModel, ConfigDict, ValidationError

from ._base import ToolError

if TYPE_CHECKING:
    import httpx

_CODES = {
    401: "unauthorized",
    402: "payment_required",
    403: "unauthorized",
    404: "not_found",
    407: "unauthorized",
    408: "timeout",
    410: "not_found",
    413: "too_large",
    414: "too_large",
    429: "rate_limited",
    451: "not_allowed",
}
_HINTS = {
    "invalid_input": "Correct the request.",
    "unauthorized": "Check the credentials, and that they give access to this.",
    "payment_required": "Check the account's plan and credit.",
    "not_found": "Check the address.",
    "too_large": "Send less.",
    "rate_limited": "Wait, then try again.",
    "timeout": "Try again later.",
    "unavailable": "Try again later.",
}
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")


class Payload(BaseModel):
    """The part of a service's JSON that a tool reads. Other keys are ignored."""

    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)


Shape = TypeVar("Shape", bound=BaseModel)


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        for spelling in (secret, quote(secret, safe=""), quote_plus(secret)):
            text = text.replace(spelling, "***")
    return text


@dataclass(frozen=True)
class Reply:
    """`url` is the last one after redirects. `headers` ignores case. `content` is already decompressed."""

    service: str
    status: int
    url: str
    headers: "httpx.Headers" = field(repr=False)
    content: bytes = field(repr=False)
    truncated: bool = False
    secrets: tuple[str, ...] = field(default=(), repr=False)

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def media_type(self) -> str:
        """Such as `text/html`. Empty if the server names none."""
        return str(self.headers.get("content-type", "")).partition(";")[0].strip().lower()

    @property
    def charset(self) -> str | None:
        named = re.search(r"""charset\s*=\s*["']?([\w.:-]+)""", self.headers.get("content-type", ""), re.IGNORECASE)
        return named[1].lower() if named else None

    @property
    def text(self) -> str:
        try:
            return self.content.decode(self.charset or "utf-8", "replace").removeprefix("\ufeff")
        except (LookupError, UnicodeError):
            return self.content.decode("utf-8-sig", "replace")

    @property
    def retry_after(self) -> float | None:
        """The seconds that the server asks us to wait."""
        from email.utils import mktime_tz, parsedate_tz

        value = self.headers.get("retry-after", "").strip()
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
            return float(value)
        try:
            moment = parsedate_tz(value)
            return max(0.0, mktime_tz(moment) - time.time()) if moment else None
        except (ValueError, OverflowError):
            return None

    def json(self) -> Any:
        try:
            value = json.loads(self.content)
            if _SURROGATE_ESCAPE.search(self.content):
                # A snippet cut in the middle of an emoji leaves half a character, which cannot be serialised again.
                value = json.loads(json.dumps(value, ensure_ascii=False).encode("utf-8", "replace"))
        except (ValueError, RecursionError):
            raise self.unreadable("it is not JSON") from None
        return value

    def parse(self, shape: type[Shape]) -> Shape:
        """The JSON body as a model. Any other body is a `bad_response`."""
        try:
            return shape.model_validate(self.json())
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"])) or "the top level"
            raise self.unreadable(f"{place} is missing or of another kind") from None

    def find(self, *path: str | int) -> Any:
        """The value at a path in the JSON body, or None. For error bodies, which can be anything."""
        try:
            value = self.json()
            for step in path:
                value = value[step]
        except (ToolError, LookupError, TypeError):
            return None
        return value

    def unreadable(self, why: str) -> ToolError:
        message = f"The reply of {self.service} cannot be read: {why}. Check the address, or try again later."
        return ToolError("bad_response", redact(message, self.secrets))

    def error(self, detail: object = None, *, code: str | None = None, hint: str | None = None) -> ToolError:
        """This reply as a failure. `detail` is the service's own explanation."""
        code = code or status_error_code(self.status)
        if hint is None and (wait := self.retry_after):
            hint = f"Try again in {wait:.0f} s."
        said = " ".join(redact(str(detail), self.secrets).split())[:400].rstrip(".") if detail else ""
        answer = "reported an error" if self.ok else f"answered HTTP {self.status}"
        message = f"{self.service} {answer}{': ' if said else ''}{said}. {hint or _HINTS.get(code, '')}"
        return ToolError(code, message.strip())

    def raise_for_status(self) -> Self:
        if not self.ok:
            raise self.error()
        return self


def status_error_code(status: int) -> str:
    return _CODES.get(status) or {4: "invalid_input", 5: "unavailable"}.get(status // 100, "bad_response")


def decompress(chunks: Iterable[bytes], content_encoding: str) -> Iterator[bytes]:
    """The body in small pieces, so that a size limit can stop a compression bomb before it fills memory."""
    encodings = set(re.findall(r"[\w-]+", content_encoding.lower()))
    if encodings & {"br", "zstd", "compress"}:
        raise zlib.error(f"{content_encoding} was not asked for")
    if not encodings & {"gzip", "x-gzip", "deflate"}:
        yield from chunks
        return
    inflater = None
    for chunk in chunks:
        while chunk:
            if inflater is None or inflater.eof:
                if inflater is not None and not chunk.startswith(b"\x1f"):
                    return  # Padding, not a further gzip member.
                inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
            yield inflater.decompress(chunk, 262144)
            chunk = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if inflater is not None:
        yield inflater.flush()
        if not inflater.eof:
            raise zlib.error("it ends early")
