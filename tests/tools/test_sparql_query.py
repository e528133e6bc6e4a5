import re

import pyoxigraph
from hypothesis import given
from hypothesis import strategies as st
from sparql_query.tests.test_sparql_query import caller, write
from sparql_query.tool.query_file import QueryFile

from .readme_example import readme_block

TEXT = st.lists(
    st.sampled_from([*"\"'\\u<>{}#$?\n\r\0", "0022", "005C", "U00000022"]) | st.characters(codec="utf-8")
).map("".join)


def test_any_text_comes_back_as_it_went_in(tmp_path):
    ask = caller(write(tmp_path))

    @given(TEXT)
    def attempt(text):
        assert ask("echo", text=text).rows == [{"said": text}]

    attempt()


def test_also_from_a_server_that_expands_escapes_before_parsing(tmp_path):
    echo = QueryFile(write(tmp_path)["queries_file"]).queries["echo"]

    @given(st.lists(st.sampled_from(["\\", "u0022", "u005C", '"', "u", "a"])).map("".join))
    def attempt(text):
        expanded = re.sub(r"\\u([0-9A-F]{4})", lambda found: chr(int(found[1], 16)), echo.bind({"text": text}))
        assert [row["said"].value for row in pyoxigraph.Store().query(expanded)] == [text]

    attempt()


def test_the_readme_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "queries.toml").write_text(readme_block("sparql_query", "toml"))
    (tmp_path / "books.ttl").write_text(readme_block("sparql_query", "turtle"))
    exec(readme_block("sparql_query"), {})
    assert capsys.readouterr().out == "[{'title': 'Frankenstein', 'year': 1818}]\n"
