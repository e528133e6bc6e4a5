"""Calls a REST API. What it may call, and with which key, is set in its config alone."""

import json
import os
import re
from typing import Literal, Self
from urllib.parse import urlencode, urlsplit

from pydantic import Field, field_validator, model_validator

from ._base import BaseIOSchema, BaseTool, ToolError, ToolOutput
from ._deadline import Deadline, in_thread
from ._http import HttpClient, HttpConfig, origin, parse_url
from ._http_reply import Reply, redact
from ._text import cut

Method = Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]

_READING_METHODS = ("GET", "HEAD", "OPTIONS")
# With these a GET could act as a DELETE, or pose as a request for another site or from another client.
_RESERVED_HEADER = re.compile(
    r"host|connection|upgrade|te|content-length|transfer-encoding|forwarded|proxy-.*"
    r"|x-(http-)?method(-override)?|x-(forwarded|original|rewrite)-.*|x-real-ip|x-host"
)
_SECRET_HEADER = re.compile(r"auth|key|token|secret|cookie|pass|session|signature|credential", re.IGNORECASE)
_SHORTEST_SECRET = 4


class HttpRequestToolInputSchema(BaseIOSchema):
    """Send an HTTP request to a web API, and get the reply's status, headers and body."""

    url: str = Field(description="A full http(s) address or, where the tool has a base URL, a path such as `/users/7`.")
    method: Method = Field(default="GET", description="The HTTP method.")
    query: list[str] = Field(default_factory=list, description="Query parameters as `name=value`, not URL-encoded.")
    headers: list[str] = Field(default_factory=list, description="Headers as `Name: value`.")
    json_body: str | None = Field(default=None, description="A body of JSON text, sent as application/json.")
    text_body: str | None = Field(default=None, description="Any other text body. Name its type in `headers`.")
    form: list[str] = Field(default_factory=list, description="A form body, as `name=value`, not URL-encoded.")

    @field_validator("method", mode="before")
    @classmethod
    def _upper_case(cls, value: object) -> object:
        return value.upper() if isinstance(value, str) else value


class HttpRequestToolOutputSchema(ToolOutput):
    """The reply. A status outside 200 to 299, other than 304, sets `error` and still gives the body."""

    status: int | None = Field(default=None, description="The HTTP status. Null if no reply came.")
    url: str | None = Field(default=None, description="The address that answered, after redirects.")
    headers: dict[str, str] = Field(default_factory=dict, description="The reply's headers, named in lower case.")
    body: str | None = Field(default=None, description="The body as text, JSON included. Null if it is binary.")
    truncated: bool = Field(default=False, description="Whether the body was cut.")


class HttpRequestToolConfig(HttpConfig):
    """What the tool may call, and the credentials that it adds."""

    base_url: str | None = Field(default=None, description="The API's address. Requests stay on its origin.")
    allowed_methods: list[Method] = Field(default=["GET", "HEAD"], description="The methods that may be sent.")
    allow_private_hosts: bool = Field(default=False, description="With no `base_url`, allow private addresses.")
    api_key: str = Field(default="", repr=False, exclude=True, description="A key for `base_url`.")
    api_key_env: str | None = Field(default=None, description="The environment variable that holds the key.")
    api_key_header: str = Field(default="Authorization", description="The header that carries the key.")
    api_key_scheme: str | None = Field(
        default=None, description="The word before the key: `Bearer` in Authorization, and none in other headers."
    )
    api_key_param: str | None = Field(default=None, description="Send the key in this query parameter instead.")
    headers: dict[str, str] = Field(
        default_factory=dict, repr=False, exclude=True, description="Headers for `base_url`."
    )
    max_response_bytes: int = Field(default=10_000_000, ge=1, description="How much of a body is downloaded.")
    max_chars: int = Field(default=100_000, ge=1, description="The length at which `body` is cut.")

    @field_validator("allowed_methods", mode="before")
    @classmethod
    def _upper_case(cls, value: object) -> object:
        names = value.replace(",", " ").split() if isinstance(value, str) else value
        return [str(name).upper() for name in names] if isinstance(names, list | tuple | set) else names

    @model_validator(mode="after")
    def _bind_key_to_base_url(self) -> Self:
        if self.base_url is None:
            if self.api_key or self.api_key_env or self.headers:
                raise ValueError("A key or headers need `base_url`, or they would go to any site that a model names.")
        else:
            base = urlsplit(self.base_url)
            if base.scheme not in ("http", "https") or not base.hostname:
                raise ValueError("`base_url` must be an address such as https://api.example.org/v1.")
            if "@" in base.netloc or base.query or base.fragment:
                raise ValueError("`base_url` takes no login or query. Use `api_key`, `api_key_param` or `headers`.")
        self.api_key = (self.api_key or os.environ.get(self.api_key_env or "", "")).strip()
        return self


class HttpRequestTool(BaseTool[HttpRequestToolInputSchema, HttpRequestToolOutputSchema]):
    """Calls a REST API."""

    input_schema = HttpRequestToolInputSchema
    output_schema = HttpRequestToolOutputSchema
    config: HttpRequestToolConfig

    def __init__(self, config: HttpRequestToolConfig | None = None) -> None:
        super().__init__(config or HttpRequestToolConfig())

    @property
    def tool_description(self) -> str:
        if self.config.description:
            return self.config.description
        base = f" Paths start from {self.config.base_url}." if self.config.base_url else ""
        return f"{super().tool_description}{base} Allowed methods: {', '.join(self.config.allowed_methods)}."

    def run(self, params: HttpRequestToolInputSchema) -> HttpRequestToolOutputSchema:
        try:
            return self._output(self._send(params))
        except ToolError as error:
            return HttpRequestToolOutputSchema(error=str(error), error_code=error.code)

    async def run_async(self, params: HttpRequestToolInputSchema) -> HttpRequestToolOutputSchema:
        return await in_thread(self.run, params)

    def _send(self, params: HttpRequestToolInputSchema) -> Reply:
        config = self.config
        if config.api_key_env and not config.api_key:
            raise ToolError("not_configured", f"The key is missing. Set {config.api_key_env} in the environment.")
        url, query = self._address(params.url.strip()), _pairs(params.query, "=")
        self._check_method(params.method)
        for name, value in (*parse_url(url).params.multi_items(), *query, *_pairs(params.form, "=")):
            if name == "_method":  # Many web frameworks obey it.
                self._check_method(value.upper())
            elif name == config.api_key_param:
                raise ToolError("not_allowed", f"The config sets the parameter {name}. Leave it out.")
        parameters: dict[str, list[str]] = {config.api_key_param: [config.api_key]} if config.api_key_param else {}
        for name, value in query:
            parameters.setdefault(name, []).append(value)
        body, media_type = _body(params)
        http = HttpClient(
            config,
            allow_private_hosts=config.allow_private_hosts or config.base_url is not None,
            max_bytes=config.max_response_bytes,
            secrets=self._secrets(),
        )
        return http.request(
            params.method,
            url,
            Deadline(config.timeout),
            params=parameters,
            headers=({"content-type": media_type} if media_type else {}) | self._headers(params.headers),
            content=body,
            same_origin=config.base_url is not None,
            idempotent=params.method in _READING_METHODS,
            truncate=True,
        )

    def _check_method(self, method: str) -> None:
        if method not in self.config.allowed_methods:
            allowed = ", ".join(self.config.allowed_methods)
            raise ToolError(
                "not_allowed",
                f"{method[:20]} is not allowed, only {allowed}. Add it to `allowed_methods` in the config.",
            )

    def _address(self, url: str) -> str:
        base = self.config.base_url
        if base is None:
            return url
        if url.startswith("//"):
            url = f"{urlsplit(base).scheme}:{url}"
        elif not re.match(r"[a-zA-Z][a-zA-Z0-9+.-]*://", url):
            url = base + url if url[:1] in ("", "?") else f"{base.rstrip('/')}/{url.removeprefix('/')}"
        target = parse_url(url)
        if origin(target) != origin(parse_url(base)) or target.userinfo:
            raise ToolError("not_allowed", f"Requests must stay on {base}. Give a path there.")
        return url

    def _headers(self, lines: list[str]) -> dict[str, str]:
        config = self.config
        fixed = {name.lower(): value for name, value in config.headers.items()}
        if config.api_key and not config.api_key_param:
            name = config.api_key_header.lower()
            usual = "Bearer" if name == "authorization" else ""
            fixed[name] = (
                f"{usual if config.api_key_scheme is None else config.api_key_scheme} {config.api_key}".strip()
            )
        chosen: dict[str, str] = {}
        for name, value in _pairs(lines, ":"):
            # CGI and WSGI servers read an underscore as a hyphen.
            name, value = name.strip().lower(), value.strip()
            if {name, name.replace("_", "-")} & fixed.keys() or _RESERVED_HEADER.fullmatch(name.replace("_", "-")):
                raise ToolError("not_allowed", f"The header {name[:50]} can be set only in the config. Leave it out.")
            chosen[name] = f"{chosen[name]}{'; ' if name == 'cookie' else ', '}{value}" if name in chosen else value
        return chosen | fixed

    def _secrets(self) -> list[str]:
        values = [value for name, value in self.config.headers.items() if _SECRET_HEADER.search(name)]
        secrets = [self.config.api_key, *values, *(value.rpartition(" ")[2] for value in values)]
        # An API that repeats the key in JSON may escape it.
        secrets += [json.dumps(secret)[1:-1].replace("/", slash) for secret in secrets for slash in ("/", "\\/")]
        return [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]

    def _output(self, reply: Reply) -> HttpRequestToolOutputSchema:
        # A session cookie is as good as the key that earned it.
        headers = {name: redact(value, reply.secrets) for name, value in reply.headers.items() if name != "set-cookie"}
        output = HttpRequestToolOutputSchema(status=reply.status, url=reply.url, headers=headers)
        text = reply.text
        start = text[:2000]
        if "\0" not in start and start.count("\ufffd") <= len(start) / 10:
            output.body, was_cut = cut(redact(text, reply.secrets), self.config.max_chars)
            output.truncated = was_cut or reply.truncated
        if not reply.ok and reply.status != 304:
            error = reply.error()
            output.error, output.error_code = str(error), error.code
        return output


def _pairs(entries: list[str], separator: str) -> list[tuple[str, str]]:
    pairs = []
    for entry in entries:
        name, found, value = entry.partition(separator)
        if not (name and found):
            raise ToolError("invalid_input", f"{entry[:50]!r} is not a name and a value. Write name{separator}value.")
        pairs.append((name, value))
    return pairs


def _body(params: HttpRequestToolInputSchema) -> tuple[str | None, str | None]:
    """The body and its media type. JSON is sent as it was written, so that no number is rounded."""
    given = sum(map(bool, (params.json_body, params.text_body, params.form)))
    if not given:
        return None, None
    if given > 1:
        raise ToolError("invalid_input", "A request has one body. Give only one of json_body, text_body and form.")
    if params.method in ("GET", "HEAD"):
        raise ToolError("invalid_input", f"{params.method} takes no body. Use `query`, or another method.")
    if params.form:
        return urlencode(_pairs(params.form, "="), errors="replace"), "application/x-www-form-urlencoded"
    if not params.json_body:
        return params.text_body, "text/plain; charset=utf-8"
    try:
        json.loads(params.json_body, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise ToolError("invalid_input", f"`json_body` is not JSON: {error}. Correct it.") from None
    return params.json_body, "application/json"


def _refuse_constant(name: str) -> None:
    raise ValueError(f"JSON has no {name}")
