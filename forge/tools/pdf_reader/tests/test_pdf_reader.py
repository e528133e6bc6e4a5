import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from ..tool.pdf_reader import PdfReaderTool, PdfReaderToolConfig, PdfReaderToolInputSchema
from ._loopback import Response, server_fixture  # noqa: F401
from .sample_pdf import make_pdf

BOOK = make_pdf("One café\nsecond line", "Two", "Three", "Four", info="/Title (A book) /Author ()")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


def run(source, config=None, **params):
    return PdfReaderTool(PdfReaderToolConfig(**config or {})).run(
        PdfReaderToolInputSchema(source=str(source), **params)
    )


@pytest.fixture
def read(folder):
    def write_and_read(content, config=None, **params):
        (folder / "a b.pdf").write_bytes(content)
        return run("a b.pdf", config, **params)

    return write_and_read


def test_text_pages_and_metadata(read, folder):
    book = read(BOOK)
    assert book.text == "One café\nsecond line\n\nTwo\n\nThree\n\nFour"
    assert (book.page_count, book.total_page_count, book.truncated, book.warnings, book.error) == (
        4,
        4,
        False,
        [],
        None,
    )
    assert (book.metadata.title, book.metadata.author) == ("A book", None)
    assert read(BOOK, include_metadata=False).metadata is None
    assert run((folder / "a b.pdf").as_uri()).text == book.text


@pytest.mark.parametrize(
    ("pages", "numbers"),
    [
        ("2", [2]),
        ("4, 1-2,2", [1, 2, 4]),
        ("3-", [3, 4]),
        ("2 – 3;", [2, 3]),
        ("1-99999999999", [1, 2, 3, 4]),
        ("4,9", [4]),
    ],
)
def test_page_ranges(read, pages, numbers):
    assert [page.page_number for page in read(BOOK, page_range=pages).pages] == numbers
    assert PdfReaderTool.parse_page_range(pages, 4) == numbers


@pytest.mark.parametrize(
    "pages", ["0", "3-1", "9", "5-", "-2", "x", "1 2", ",", "1-2-3", "9" * 5000], ids=lambda text: text[:9]
)
def test_bad_page_ranges(read, pages):
    result = read(BOOK, page_range=pages)
    assert (result.error_code, result.total_page_count) == ("invalid_input", 4)


@pytest.mark.parametrize(
    ("written", "iso"),
    [
        ("D:20240103093826+01'00'", "2024-01-03T09:38:26+01:00"),
        ("D:20240103093826Z00'00'", "2024-01-03T09:38:26+00:00"),
        ("D:202401", "2024-01"),
        ("last Tuesday", "last Tuesday"),
    ],
)
def test_dates(read, written, iso):
    assert read(make_pdf("a", info=f"/CreationDate ({written})")).metadata.creation_date == iso


def test_words_broken_at_a_line_end(read):
    text = "A well-known exam-\nple is well-\nknown to anti-\nNewton folk"
    assert read(make_pdf(text)).text == "A well-known example is well-known to anti-Newton folk"


def test_what_was_typed_into_a_form(read):
    assert read(make_pdf("Name:", field="Ada Lovelace")).text.split() == ["Name:", "Ada", "Lovelace"]


def test_missing_text_is_said(read):
    scan = read(make_pdf("", ""))
    assert (scan.error_code, scan.total_page_count) == ("no_text", 2)
    mixed = read(make_pdf("a", "", "", None))
    assert (mixed.error, mixed.text) == (None, "a")
    assert [warning.rpartition(": ")[2] for warning in mixed.warnings] == ["4.", "2-3."]


def test_long_text_ends_on_a_page_and_names_the_rest(read):
    start = read(BOOK, {"max_chars": 27})
    assert (start.text[-3:], start.truncated, start.next_page_range) == ("Two", True, "3-4")
    rest = read(BOOK, {"max_chars": 27}, page_range=start.next_page_range)
    assert (rest.text, rest.truncated, rest.next_page_range) == ("Three\n\nFour", False, None)
    tiny = read(BOOK, {"max_chars": 3})
    assert (tiny.text, tiny.truncated, tiny.next_page_range) == ("One", True, "2-4")


@pytest.mark.parametrize(
    "content", [b"", b"hello", b"<html>Log in</html>", b"%PDF-1.7\nbroken", make_pdf(None)], ids=len
)
def test_what_is_not_a_pdf(read, content):
    assert read(content).error_code == "invalid_pdf"


def test_paths_stay_in_the_allowed_folders(folder):
    outside = folder.parent / "outside.pdf"
    outside.write_bytes(BOOK)
    for source in (outside, "../outside.pdf", outside.as_uri(), ".git/a.pdf"):
        assert run(source).error_code == "not_allowed"
    assert run(outside, {"allowed_roots": [folder.parent]}).page_count == 4
    assert run("absent.pdf").error_code == "not_found"
    assert run(".").error_code == "invalid_input"


def test_urls(server):
    url = server.route("/book", Response(BOOK))
    assert run(url).error_code == "not_allowed"
    assert server.requests == []
    assert run(url, {"allow_private_hosts": True}).page_count == 4
    assert run(server.url + "/absent", {"allow_private_hosts": True}).error_code == "not_found"
    assert run(url.replace("http", "ftp")).error_code == "invalid_input"


def test_the_size_limit(read, server):
    config = {"max_size_bytes": len(BOOK) - 1, "allow_private_hosts": True}
    assert read(BOOK, config).error_code == "too_large"
    assert run(server.route("/book", Response(BOOK)), config).error_code == "too_large"


def test_many_threads_and_an_event_loop(folder):
    for number in range(8):
        (folder / f"{number}.pdf").write_bytes(make_pdf(*[f"File {number}"] * 10))
    tool = PdfReaderTool()
    inputs = [PdfReaderToolInputSchema(source=f"{number % 8}.pdf") for number in range(64)]
    with ThreadPoolExecutor(8) as pool:
        texts = [result.text for result in pool.map(tool.run, inputs)]
    assert texts == ["\n\n".join([f"File {number % 8}"] * 10) for number in range(64)]
    assert asyncio.run(tool.run_async(inputs[0])).text == texts[0]
