"""The scraper on pages that others wrote, and on pages that nobody would."""

import gzip
import html
import json
import re
from collections import Counter
from pathlib import Path
from statistics import harmonic_mean, mean

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from webpage_scraper.tool import reading
from webpage_scraper.tool import webpage_scraper as module

from forge.shared._loopback import Response, server_fixture  # noqa: F401

from .readme_example import pointed_at, readme_block

PYTHON_DOCS = Path("/usr/share/doc/python3/html")
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.fixture
def read(server):
    tool = module.WebpageScraperTool(module.WebpageScraperToolConfig(allow_private_hosts=True))

    def serve_and_read(page, **params):
        url = server.route("/", Response(page, headers={"Content-Type": "text/html; charset=utf-8"}))
        return tool.run(tool.input_schema(url=url, **params))

    return serve_and_read


def rendered(markdown):
    return lxml.html.fromstring(f"<div>{MARKDOWN.render(markdown)}</div>")


def four_word_runs(text):
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[start : start + 4]) for start in range(max(1, len(words) - 3)) if words)


def test_articles_lose_their_clutter(read, sample_data):
    labels = json.loads((sample_data / "pages/ground-truth.json").read_text(encoding="utf-8"))
    precisions, recalls = [], []
    for name, label in labels.items():
        page = read(gzip.decompress((sample_data / f"pages/{name}.html.gz").read_bytes()), include_links=False)
        assert page.error is None
        assert page.metadata.title
        found, wanted = four_word_runs(page.content), four_word_runs(label["articleBody"])
        precisions.append((found & wanted).total() / found.total())
        recalls.append((found & wanted).total() / wanted.total())
    assert harmonic_mean([mean(precisions), mean(recalls)]) >= 0.95


@pytest.mark.skipif(not PYTHON_DOCS.is_dir(), reason="install Debian's python3-doc")
def test_documentation_keeps_its_headings_and_code(read):
    def headings(root):
        return Counter(" ".join(element.text_content().replace("¶", "").split()) for element in root.iter(*HEADINGS))

    def code(root):
        return Counter(element.text_content().strip("\n").rstrip() for element in root.iter("pre"))

    wanted, kept = Counter(), Counter()
    for path in sorted(PYTHON_DOCS.glob("*/*.html"))[::6]:
        [source] = lxml.html.fromstring(path.read_bytes()).xpath("//div[@role='main']")
        content = read(path.read_bytes()).content
        assert "Report a Bug" not in content
        result = rendered(content)
        for kind in (headings, code):
            wanted[kind] += kind(source).total()
            kept[kind] += (kind(source) & kind(result)).total()
    for kind in (headings, code):
        assert wanted[kind] > 300
        assert kept[kind] / wanted[kind] >= 0.99


SIGNS = st.lists(st.sampled_from([*"ab1 *_`[]()<>#-+=|\\!&~.:", "amp;", "1.", "---", "~~"]), min_size=1, max_size=12)


@settings(max_examples=300)
@given(
    signs=SIGNS,
    wrapper=st.sampled_from(
        [
            "<p>{}",
            "<h2>{}</h2>",
            "<li>{}",
            "<p>x<br>{}",
            "<p><a href=/a>{}</a>",
            "<p><code>{}</code>",
            "<table><tr><th>{}</table>",
        ]
    ),
)
def test_text_stays_text(read, signs, wrapper):
    page = wrapper.format(html.escape("".join(signs)))
    shown = lxml.html.fromstring(page.replace("<br>", " ")).text_content()
    assert rendered(read(page).content).text_content().split() == shown.split()


TAGS = "a b code pre ul ol li table tr td th h1 h2 dl dt blockquote sup div p main article form button math body"
SOUP = st.sampled_from(
    [
        *(f"<{tag}>" for tag in TAGS.split()),
        *(f"</{tag}>" for tag in TAGS.split()),
        *(
            "<a href='#x' id=x>",
            "<a href='http://[bad'>",
            "<td colspan=0 rowspan=9999999>",
            "<div class=sidebar>",
            "<br>",
        ),
        *(
            "<img alt=a src=b>",
            "<p hidden>",
            "<o:p>",
            "\x0b",
            "&#1;",
            "word",
            "A sentence that is about nothing much. " * 4,
        ),
    ]
)


@settings(max_examples=400)
@given(st.lists(SOUP, min_size=5, max_size=40).map("".join))
def test_tag_soup_never_raises(read, page):
    assert read(page).error_code in (None, "no_content")


def test_spans_cannot_blow_a_page_up(read):
    page = "<table><tr><th>a<tr>" + "<td colspan=900 rowspan=900>x" * 900 + "<tr><td>y" * 900
    assert len(read(page).content) < 300_000


def test_the_readme_example(server, capsys):
    server.route("*", Response("<h1>json</h1>", headers={"Content-Type": "text/html"}))
    code = pointed_at(readme_block("webpage_scraper"), server.url)
    exec(code.replace("Tool()", "Tool(config)"), {"config": module.WebpageScraperToolConfig(allow_private_hosts=True)})
    assert capsys.readouterr().out == "# json\n"


def test_a_slow_step_of_conversion_meets_the_deadline(server, monkeypatch):
    monkeypatch.setattr(reading, "to_markdown", lambda *_: str(server.stopping.wait(20)))
    tool = module.WebpageScraperTool(module.WebpageScraperToolConfig(allow_private_hosts=True, timeout=0.5))
    assert tool.run(tool.input_schema(url=server.route("/", Response("<p>Tea</p>")))).error_code == "timeout"
