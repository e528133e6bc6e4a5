"""The PDF reader on files that others made."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pdf_reader.tests.sample_pdf import make_pdf
from pdf_reader.tool.page_ranges import format_page_range
from pdf_reader.tool.pdf_reader import PdfReaderTool, PdfReaderToolConfig, PdfReaderToolInputSchema

from forge.shared._loopback import Response, server_fixture  # noqa: F401

from .readme_example import readme_block


@pytest.fixture
def read(sample_data):
    tool = PdfReaderTool(PdfReaderToolConfig(allowed_roots=[sample_data / "pdfs"]))
    return lambda name, **params: tool.run(PdfReaderToolInputSchema(source=name, **params))


def test_every_known_fact(read, sample_data):
    facts = json.loads((sample_data / "pdfs/expected.json").read_text(encoding="utf-8"))
    assert facts
    for name, fact in facts.items():
        result = read(name, password=fact["password"])
        assert result.page_count == result.total_page_count == fact["pages"], name
        assert result.error_code == (None if fact["phrase"] else "no_text"), name
        assert (fact["phrase"] or "") in " ".join(result.text.split()), name
        assert not {"\r", "\x00", "\ufffe"} & set(result.text), name
        if "arabic_phrase" in fact:
            assert fact["arabic_phrase"] in result.text or fact["arabic_phrase"][::-1] in result.text
            assert "reverse order" in result.warnings[0]


def test_passwords(read):
    assert "Give its password" in read("libreoffice-writer-password.pdf").error
    wrong = read("libreoffice-writer-password.pdf", password="hunter2")
    assert (wrong.error_code, "wrong" in wrong.error) == ("unauthorized", True)
    assert read("multicolumn.pdf", password="not needed").error is None


def test_columns_are_read_in_order_with_words_joined(read):
    assert "consectetuer adipiscing elit. Ut purus elit" in read("multicolumn.pdf", page_range="1").text


def test_one_heavy_page_meets_the_deadline_and_keeps_the_pages_before_it(tmp_path):
    (tmp_path / "a.pdf").write_bytes(make_pdf("First", "x\n" * 400_000, "Third"))
    tool = PdfReaderTool(PdfReaderToolConfig(allowed_roots=[tmp_path], max_chars=10**7))
    first_page = PdfReaderToolInputSchema(source="a.pdf", page_range="1")
    assert tool.run(first_page).text == "First"
    tool.config.timeout = 0.25
    late = tool.run(PdfReaderToolInputSchema(source="a.pdf"))
    tool.config.timeout = 60
    assert tool.run(first_page).text == "First"
    assert (late.error_code, late.text, len(late.pages), late.next_page_range) == ("timeout", "First", 1, "2-3")


def test_a_dripping_download_meets_the_deadline(server):
    def drip():
        while not server.stopping.wait(0.05):
            yield b"%"

    tool = PdfReaderTool(PdfReaderToolConfig(timeout=1, allow_private_hosts=True))
    assert tool.run(PdfReaderToolInputSchema(source=server.route("/", Response(drip())))).error_code == "timeout"


@given(st.lists(st.tuples(st.integers(0, 2000), st.binary(max_size=6)), max_size=6))
def test_a_damaged_file_never_raises(tmp_path, damage):
    content = bytearray(make_pdf("One", "Two", info="/Title (T) /CreationDate (D:2024)", field="typed"))
    for place, patch in damage:
        content[place : place + 3] = patch
    (tmp_path / "a.pdf").write_bytes(content)
    result = PdfReaderTool(PdfReaderToolConfig(allowed_roots=[tmp_path])).run(PdfReaderToolInputSchema(source="a.pdf"))
    assert json.loads(result.model_dump_json())["error_code"] in (None, "invalid_pdf", "no_text")


@given(st.sets(st.integers(1, 30), min_size=1).map(sorted))
def test_the_range_of_pages_left_can_be_given_back(pages):
    assert PdfReaderTool.parse_page_range(format_page_range(pages), 30) == pages


def test_the_readme_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "report.pdf").write_bytes(make_pdf("a", "b", "c", "d"))
    exec(readme_block("pdf_reader"), {})
    assert capsys.readouterr().out == "a\n\nb\n\nc\n"
