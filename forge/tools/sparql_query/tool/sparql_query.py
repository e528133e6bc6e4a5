"""Runs the named, parameterised SPARQL queries of a file. `as_tools()` makes a tool of each."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from ._base import BaseIOSchema, BaseTool, BaseToolConfig, ToolError, ToolOutput
from ._deadline import Deadline, in_thread
from ._http import HttpClient, HttpConfig
from .query_file import Query, QueryFile
from .sources import Endpoint, Job, LocalFiles


class SparqlQueryToolInputSchema(BaseIOSchema):
    """Run one of the knowledge graph's ready-made queries. With no name, list them."""

    name: str | None = Field(default=None, description="The query to run. Null lists the queries and their parameters.")
    arguments: list[str] = Field(
        default_factory=list, description="Its arguments as `name=value`, unquoted. Repeat a name to give a list."
    )


class SparqlQueryToolOutputSchema(ToolOutput):
    """The results of a query."""

    columns: list[str] = Field(default_factory=list, description="The names of the columns, in order.")
    rows: list[dict[str, bool | int | float | str | None]] = Field(
        default_factory=list, description="One entry for each result. Null stands for an unbound variable."
    )
    answer: bool | None = Field(default=None, description="The answer to a yes-or-no (ASK) query.")
    truncated: bool = Field(default=False, description="Whether there were more results than these.")


def _queries_file_from_environment() -> Path | None:
    return Path(name) if (name := os.environ.get("SPARQL_QUERIES_FILE")) else None


class SparqlQueryToolConfig(HttpConfig):
    """The file of queries, and the data that they run on."""

    queries_file: Path | None = Field(
        default_factory=_queries_file_from_environment, description="The TOML file that declares the queries."
    )
    files: list[Path] = Field(default_factory=list, description="RDF files, in place of the source that it names.")
    endpoint: str | None = Field(default=None, repr=False, description="An endpoint, in place of that source.")
    api_key: str = Field(default="", repr=False, exclude=True, description="A bearer token for the endpoint.")
    api_key_env: str | None = Field(default=None, description="The environment variable that holds the token.")
    max_rows: int = Field(default=200, ge=1, description="The most rows to return.")
    max_chars: int = Field(default=100_000, ge=1, description="The most text to return, over all rows.")
    max_response_bytes: int = Field(default=50_000_000, ge=1, description="The largest reply to take from an endpoint.")

    @model_validator(mode="after")
    def _read_key(self) -> Self:
        self.api_key = (self.api_key or os.environ.get(self.api_key_env or "", "")).strip()
        return self


class _Graph:
    """The declared queries with their source of data. A mistake in either is a `ToolError` on first use."""

    def __init__(self, config: SparqlQueryToolConfig) -> None:
        self._config = config
        self._path = config.queries_file.expanduser().absolute() if config.queries_file else None
        self._files = [file.expanduser().absolute() for file in config.files]

    @cached_property
    def declared(self) -> QueryFile:
        if self._path is None:
            raise ToolError("not_configured", "No queries are declared. Set `queries_file` or SPARQL_QUERIES_FILE.")
        return QueryFile(self._path)

    @cached_property
    def _source(self) -> LocalFiles | Endpoint:
        config = self._config
        files, endpoint = self._files, config.endpoint
        if not (files or endpoint):
            files, endpoint = self.declared.files, self.declared.endpoint
        if bool(files) == bool(endpoint):
            raise ToolError("not_configured", "The queries need one source. Give either `files` or `endpoint`.")
        if not endpoint:
            return LocalFiles(files)
        key = config.api_key
        if config.api_key_env and not key:
            raise ToolError("not_configured", f"The token is missing. Set {config.api_key_env} in the environment.")
        http = HttpClient(config, allow_private_hosts=True, max_bytes=config.max_response_bytes, secrets=[key])
        return Endpoint(endpoint, http, {"Authorization": f"Bearer {key}"} if key else {})

    def answer(self, query: Query, arguments: Mapping[str, Any]) -> SparqlQueryToolOutputSchema:
        config = self._config
        deadline = Deadline(config.timeout)
        try:
            union, gives_graph = not query.template.names_its_graphs, query.template.gives_graph
            job = Job(query.bind(arguments), union, gives_graph, config.max_rows, config.max_chars)
            return SparqlQueryToolOutputSchema(**self._source.ask(job, deadline))
        except ToolError as error:
            return _failure(error)


class SparqlQueryTool(BaseTool[SparqlQueryToolInputSchema, SparqlQueryToolOutputSchema]):
    """All declared queries behind one tool."""

    input_schema = SparqlQueryToolInputSchema
    output_schema = SparqlQueryToolOutputSchema
    config: SparqlQueryToolConfig

    def __init__(self, config: SparqlQueryToolConfig | None = None) -> None:
        super().__init__(config or SparqlQueryToolConfig())
        self._graph = _Graph(self.config)

    def run(self, params: SparqlQueryToolInputSchema) -> SparqlQueryToolOutputSchema:
        try:
            queries = self._graph.declared.queries
            if not params.name:
                return _listing(queries)
            if params.name not in queries:
                raise ToolError(
                    "not_found", f"No query is named {params.name[:80]!r}. Use one of: {', '.join(queries)}."
                )
            query = queries[params.name]
            return self._graph.answer(query, _arguments(query, params.arguments))
        except ToolError as error:
            return _failure(error)

    async def run_async(self, params: SparqlQueryToolInputSchema) -> SparqlQueryToolOutputSchema:
        return await in_thread(self.run, params)


class NamedQueryTool(BaseTool[BaseIOSchema, SparqlQueryToolOutputSchema]):
    """One declared query as a tool of its own, with its parameters as the input's fields."""

    input_schema = BaseIOSchema
    output_schema = SparqlQueryToolOutputSchema

    def __init__(self, graph: _Graph, query: Query) -> None:
        super().__init__(BaseToolConfig(title=query.name, description=query.description))
        self.input_schema = query.input_schema
        self._graph = graph
        self._query = query

    def run(self, params: BaseIOSchema) -> SparqlQueryToolOutputSchema:
        return self._graph.answer(self._query, dict(params))

    async def run_async(self, params: BaseIOSchema) -> SparqlQueryToolOutputSchema:
        return await in_thread(self.run, params)


def as_tools(configuration: SparqlQueryToolConfig | Mapping[str, Any] | None = None) -> list[NamedQueryTool]:
    """A tool for each declared query, and none if no file is set. A mistake in the file raises `ToolError`."""
    config = SparqlQueryToolConfig.model_validate(configuration or {})
    if config.queries_file is None:
        return []
    graph = _Graph(config)
    return [NamedQueryTool(graph, query) for query in graph.declared.queries.values()]


def _failure(error: ToolError) -> SparqlQueryToolOutputSchema:
    return SparqlQueryToolOutputSchema(error=str(error), error_code=error.code)


def _listing(queries: dict[str, Query]) -> SparqlQueryToolOutputSchema:
    output = SparqlQueryToolOutputSchema(columns=["name", "signature", "description"])
    for name, query in queries.items():
        notes = (f"{key}: {parameter.description}" for key, parameter in query.parameters.items())
        description = " ".join([query.description, *notes])
        output.rows.append({"name": name, "signature": query.signature(), "description": description})
    return output


def _arguments(query: Query, entries: list[str]) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for entry in entries:
        name, equals, value = entry.partition("=")
        name = name.strip()
        if not equals:
            raise ToolError("invalid_input", f"{entry[:50]!r} is not an argument. Write name=value.")
        if name in query.parameters and query.parameters[name].many:
            arguments.setdefault(name, []).append(value)
        elif name in arguments:
            raise ToolError("invalid_input", f"{name[:50]} takes one value. Call it as {query.signature()}.")
        else:
            arguments[name] = value
    return arguments
