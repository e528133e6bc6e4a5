import asyncio
import gzip
import json

import pyoxigraph
import pytest

from ..tool._base import ToolError
from ..tool.sparql_query import SparqlQueryTool, SparqlQueryToolConfig, SparqlQueryToolInputSchema, as_tools
from ._loopback import Response, server_fixture  # noqa: F401

DATA = """@prefix ex: <https://example.org/> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
ex:a ex:name "Ann" ; ex:age 30 ; ex:city "Paris"@en ; ex:born "1996-02-01"^^xsd:date ; ex:fee 9.99 ; ex:paid true .
ex:b ex:name "Bob" ; ex:age 41 ; ex:code "007" .
"""
QUERIES = """
[prefixes]
ex = "https://example.org/"
[queries.person]
description = "Find a person."
query = '''SELECT ?who ?age ?code ("$name" AS ?text) { # $comment
  { SELECT ?who { ?who ex:name $name } } ?who ex:age ?age OPTIONAL { ?who ex:code ?code } }'''
parameters.name = { description = "The name." }
[queries.names]
description = "List names."
query = "SELECT ?n { ?p ex:name ?n ; ex:age ?a FILTER(!BOUND($over) || ?a>$over) } ORDER BY ?n LIMIT $limit"
parameters.over = { description = "Older than this.", type = "integer", required = false }
parameters.limit = { description = "How many.", type = "integer", default = 5 }
[queries.describe]
description = "Names of these."
query = "CONSTRUCT { ?p ex:name ?n } WHERE { VALUES ?p { $ids } ?p ex:name ?n FILTER(?p IN ($ids)) }"
parameters.ids = { description = "Who.", type = "iri", many = true }
[queries.matches]
description = "Whether someone fits."
query = "ASK { ?p ex:city $city ; ex:born $born ; ex:fee $fee ; ex:paid $paid }"
parameters.city = { description = "City.", language = "en", choices = ["Paris", "Rome"] }
parameters.born = { description = "Birthday.", type = "date" }
parameters.fee = { description = "Fee.", type = "number" }
parameters.paid = { description = "Paid.", type = "boolean" }
[queries.echo]
description = "Repeat a text."
query = "SELECT ($text AS ?said) {}"
parameters.text = { description = "Any text." }
"""


def write(folder, queries=QUERIES):
    (folder / "data.ttl").write_text(DATA, encoding="utf-8-sig")
    (folder / "queries.toml").write_text(f'files = ["data.ttl"]\n{queries}', encoding="utf-8-sig", newline="\r\n")
    return {"queries_file": folder / "queries.toml"}


def one_query(folder, query, parameter=""):
    declared = f"parameters.x = {{ description = 'X.', {parameter} }}" if parameter else ""
    return write(folder, f"[queries.q]\ndescription = 'Q.'\nquery = {json.dumps(query)}\n{declared}")


def endpoint(request):
    store = pyoxigraph.Store()
    store.load(DATA, pyoxigraph.RdfFormat.TURTLE)
    if request.method == "POST":
        request.target = f"?{request.body.decode()}"
    results = store.query(request.query["query"])
    graph = isinstance(results, pyoxigraph.QueryTriples)
    syntax = pyoxigraph.RdfFormat.TURTLE if graph else pyoxigraph.QueryResultsFormat.JSON
    return Response(results.serialize(format=syntax), headers={"Content-Type": syntax.media_type})


def caller(config):
    tools = {tool.tool_name: tool for tool in as_tools(config)}
    return lambda query, **arguments: tools[query].run(tools[query].input_schema(**arguments))


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return write(tmp_path_factory.mktemp("graph"))


@pytest.fixture(scope="module")
def local(config):
    return caller(config)


@pytest.fixture(params=["files", "endpoint"])
def ask(request, config, local, server):
    return local if request.param == "files" else caller({**config, "endpoint": server.route("/sparql", endpoint)})


def test_each_query_is_a_tool(config):
    tools = as_tools(SparqlQueryToolConfig(**config))
    assert [tool.tool_name for tool in tools] == ["person", "names", "describe", "matches", "echo"]
    schema = tools[0].input_schema.model_json_schema()
    assert (tools[0].tool_description, schema["required"]) == ("Find a person.", ["name"])
    assert schema["properties"]["name"]["description"] == "The name."
    assert as_tools({"queries_file": None}) == []


def test_select(ask):
    assert ask("person", name="Bob").rows == [
        {"who": "https://example.org/b", "age": 41, "code": "007", "text": "$name"}
    ]
    assert ask("person", name="Ann").rows[0]["code"] is None
    nobody = ask("person", name="Cy")
    assert (nobody.rows, nobody.columns, nobody.error) == ([], ["who", "age", "code", "text"], None)


def test_optional_parameters(ask):
    assert ask("names", limit=None).rows == [{"n": "Ann"}, {"n": "Bob"}]
    assert ask("names", over=35).rows == [{"n": "Bob"}]
    assert ask("names", over=-1, limit=1).rows == [{"n": "Ann"}]


def test_construct_and_lists(ask):
    rows = ask("describe", ids=["ex:a", "<https://example.org/b>"]).rows
    assert sorted(row["object"] for row in rows) == ["Ann", "Bob"]
    nothing = ask("describe", ids=[])
    assert (nothing.rows, nothing.error) == ([], None)


def test_ask_and_typed_terms(ask):
    facts = {"born": "1996-02-01", "fee": 9.99, "paid": True}
    assert [ask("matches", city=city, **facts).answer for city in ("Paris", "Rome")] == [True, False]


def test_arguments_stay_terms(ask, server):
    service = f"SERVICE <{server.url}/other> {{ ?s ?p ?o }}"
    for text in ('" } UNION { ?who ?p ?o } #', f'Ann" . {service} #', "\\u0022\\", "'''\n\"\"\" $name", "é" * 3000):
        assert ask("echo", text=text).rows == [{"said": text}]
        assert ask("person", name=text).model_dump(include={"rows", "error"}) == {"rows": [], "error": None}
    for iri in (f"ex:a> }} {service} #", "not an iri", "ex:\\u003E"):
        assert ask("describe", ids=[iri]).error_code == "invalid_input"
    assert "/other" not in [request.path for request in server.requests]


@pytest.mark.parametrize(
    ("query", "parameter", "cause"),
    [
        ("INSERT DATA { <a:a> <a:b> 1 }", "", "not a SELECT"),
        ("ASK {} ; DROP ALL", "", "not a SELECT"),
        ("LOAD $x", "type = 'iri'", "not a SELECT"),
        ("ASK { SERVICE $x { ?s ?p ?o } }", "type = 'iri'", "SERVICE"),
        ("ASK { VALUES ?u { $x } service # why\n silent?u {} }", "type = 'iri'", "SERVICE"),
        ("ASK { ?s ?p ?u . SERVICESILENT ?u {} }", "", "SERVICE"),
        ("ASK { \\u0053ERVICE ?u {} }", "", "backslash"),
        ('ASK { ?s ?p "$x" }', "type = 'string'", "never uses"),
        ("ASK { ?s ?p $typo }", "", "not among"),
        ("ASK { ?s unknown:p ?o }", "", "prefix"),
        ("ASK { ?s ?p $x }", "type = 'colour'", "parameters.x.type"),
        ("ASK { ?s ?p $x }", "type = 'integer', default = 'many'", "integer"),
    ],
)
def test_unsafe_and_mistaken_queries_are_refused(tmp_path, query, parameter, cause):
    with pytest.raises(ToolError, match=cause):
        as_tools(one_query(tmp_path, query, parameter))


def test_a_service_that_the_author_wrote_is_called_only_when_run(tmp_path, server):
    url = server.route(
        "/remote",
        Response(json={"head": {"vars": ["o"]}, "results": {"bindings": [{"o": {"type": "literal", "value": "far"}}]}}),
    )
    ask = caller(one_query(tmp_path, f"ASK {{ SERVICE <{url}> {{ ?s ?p ?o }} }}"))
    assert server.requests == []
    assert ask("q").answer is True


def test_one_tool_for_all_queries(config, server):
    tool = SparqlQueryTool(SparqlQueryToolConfig(**config, endpoint=server.route("/", endpoint), max_rows=1))

    def run(name=None, *arguments):
        return asyncio.run(tool.run_async(SparqlQueryToolInputSchema(name=name, arguments=list(arguments))))

    assert run().rows[1]["signature"] == "names(over?: integer, limit?: integer)"
    assert (run("names").rows, run("names").truncated) == ([{"n": "Ann"}], True)
    assert run("names", "over=35").truncated is False
    assert run("describe", "ids=ex:z", "ids=ex:b").rows[0]["object"] == "Bob"
    assert run("absent").error_code == "not_found"
    for arguments in (["over=old"], ["ovre=3"], ["over"], [f"over={2**64}"], ["over=1", "over=2"]):
        assert run("names", *arguments).error_code == "invalid_input"


def test_a_runaway_query_is_stopped(tmp_path):
    patterns = " ".join(f"?s{n} ?p{n} ?o{n} ." for n in range(12))
    ask = caller({**one_query(tmp_path, f"SELECT (COUNT(*) AS ?n) {{ {patterns} }}"), "timeout": 0.2})
    assert ask("q").error_code == "timeout"


def test_files_are_read_again_when_they_change(tmp_path):
    data = tmp_path / "more.TriG.gz"
    ask = caller({**one_query(tmp_path, "SELECT ?o { ?s ?p ?o }"), "files": [data]})
    assert ask("q").error_code == "not_configured"
    data.write_bytes(gzip.compress(b"<g> { <a> <b> 0.123456789012345678 }"))
    assert ask("q").rows == [{"o": "0.123456789012345678"}]
    data.write_bytes(gzip.compress(b"broken"))
    assert "more.TriG.gz" in ask("q").error


@pytest.mark.parametrize(
    ("response", "code"),
    [
        (Response("Bad token t0ken", 401), "unauthorized"),
        (Response("Down", 503), "unavailable"),
        (Response("<html>", headers={"Content-Type": "text/html"}), "bad_response"),
        (
            Response(
                '{"head": {"vars": ["n"]}, "results": {"bindings": [', headers={"Content-Type": "application/json"}
            ),
            "bad_response",
        ),
        (Response("", headers={"Content-Type": "text/plain"}), "bad_response"),
        (Response(), "bad_response"),
    ],
)
def test_an_outage_is_not_an_empty_result(config, server, response, code):
    result = caller({**config, "endpoint": server.route("/", response), "api_key": "t0ken", "max_retries": 0})("names")
    assert result.error_code == code
    assert "t0ken" not in result.error
    assert server.requests[0].headers["Authorization"] == "Bearer t0ken"
