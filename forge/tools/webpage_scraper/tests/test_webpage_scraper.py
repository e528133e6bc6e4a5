import asyncio

import pytest

from ..tool.webpage_scraper import WebpageScraperTool, WebpageScraperToolConfig, WebpageScraperToolInputSchema
from ._loopback import Response, server_fixture  # noqa: F401

HTML = {"Content-Type": "text/html"}
STORY = [
    f"On day {day} the harbour pilots met again to talk about the new sea wall, which the town has wanted for years."
    for day in range(1, 9)
]
PROSE = "".join(f"<p>{sentence}</p>" for sentence in STORY)
CHROME = """<a class="skip-link" href="#top">Skip to content</a>
<header><a href="/">The Daily Tide</a></header><nav><a href="/sport">Sport</a></nav>{}
<div id="comments"><h3>Replies</h3><p>First! I always said that the wall was needed.</p><pre>reader_code()</pre></div>
<aside><h3>Most read</h3><ul><li><a href="/x">Ten boats that you will not believe</a></li></ul></aside>
<footer>All rights reserved</footer>"""
CLUTTER = ("Skip to", "Daily Tide", "Sport", "First!", "reader_code", "Most read", "Ten boats", "All rights")


def scrape(url, include_links=True, offset=0, **config):
    tool = WebpageScraperTool(WebpageScraperToolConfig(**{"allow_private_hosts": True, "max_retries": 0, **config}))
    return tool.run(WebpageScraperToolInputSchema(url=url, include_links=include_links, offset=offset))


@pytest.fixture
def read(server):
    return lambda body, headers=HTML, **options: scrape(
        server.route("/a/b", Response(body, headers=headers)), **options
    )


@pytest.mark.parametrize("wrapper", ["<article>{}</article>", "<main>{}</main>", "<div class='post-content'>{}</div>"])
@pytest.mark.parametrize("code", ["", "<pre><code class='language-py'>if wall:\n\n    build()</code></pre>"])
def test_content_keeps_its_structure_and_loses_its_clutter(read, wrapper, code):
    table = "<table><tr><th>Year<th>Cost<tr><td>2020<td>4</table>"
    post = f"<h1>Sea wall</h1>{PROSE}<h2>Costs</h2>{table}{code}<ul><li>Stone<li>Sand</ul><p>{STORY[0]} Again.</p>"
    share = "<div class='share-buttons'><a href='/s'>Share this</a></div>"
    content = read(CHROME.format(wrapper.format(post + share))).content
    assert content.startswith("# Sea wall\n\n" + "\n\n".join(STORY))
    assert "## Costs\n\n| Year | Cost |\n| --- | --- |\n| 2020 | 4 |" in content
    assert "- Stone\n- Sand" in content
    assert ("```py\nif wall:\n\n    build()\n```" in content) == bool(code)
    assert [text for text in (*CLUTTER, "Share this") if text in content] == []


def test_an_article_split_by_adverts_is_whole(read):
    later = "<p>The last part tells how the wall was at length built, and what the pilots made of it.</p>"
    parts = f"<div><div class='article__body'>{PROSE}</div></div><div class='ad'>Buy</div>"
    content = read(f"<article>{parts}<div><div class='article__body'>{later}</div></div></article>").content
    assert "The last part" in content
    assert "Buy" not in content


def test_a_post_loses_comments_that_are_longer_than_it(read):
    comments = f"<section id=comments>{f'<article class=comment>{PROSE}<pre>theirs</pre></article>' * 3}</section>"
    post = "<article><h1>Tip</h1><p>Do this:<pre>mine</pre></article>"
    assert read(f"<main>{post}{comments}</main>").content == "# Tip\n\nDo this:\n\n```\nmine\n```"


@pytest.mark.parametrize("wrapper", ["<main>{}</main>", "<div>{}</div>"])
def test_a_discussion_keeps_its_posts(read, wrapper):
    posts = "".join(f"<div class=comment><b>Someone</b><div class=comment-body>{text}</div></div>" for text in STORY)
    content = read(wrapper.format(f"<h1>The wall</h1>{posts}")).content
    assert [text for text in STORY if text not in content] == []


def test_a_listing_keeps_its_links(read, server):
    items = "".join(f"<li><a href='/{n}'>Post number {n} of the archive</a></li>" for n in range(40))
    content = read(CHROME.format(f"<main><h1>Archive</h1><ul>{items}</ul></main>")).content
    assert content.count(f"]({server.url}/") == 40


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h2 id=a>Use<a href='#a'>¶</a></h2>", "## Use"),
        ("<h2 id=a><a href='#a'>Use</a></h2>", "## Use"),
        ("<p>a <b>bold </b>and <i>slanted</i> <code>x`y</code>", "a **bold** and *slanted* `` x`y ``"),
        ("<p># snake_case *star* &lt;b&gt; 1 &lt; 2 C:\\dir", "\\# snake_case \\*star\\* \\<b> 1 < 2 C:\\dir"),
        ("<p>10<sup>3</sup> m<br>next", "10^3 m  \nnext"),
        ("<ol start=3><li>a<ul><li>b</ul><li><pre>c\n d</pre></ol>", "3. a\n   - b\n4. ```\n   c\n    d\n   ```"),
        ("<blockquote><p>a<p>b</blockquote>", "> a\n>\n> b"),
        ("<pre>```\n&lt;a&gt;</pre>", "````\n```\n<a>\n````"),
        (
            "<pre><div>a</div><div><span class=lineno>2</span>b</div>c<br>d<button>Copy</button></pre>",
            "```\na\nb\nc\nd\n```",
        ),
        ("<table><tr><td><pre>1\n2</pre><td><pre>a\nb</pre></table>", "```\na\nb\n```"),
        (
            "<table><tr><th>a<th>b<tr><td rowspan=2>x|y<td>1<tr><td>2</table>",
            "| a | b |\n| --- | --- |\n| x\\|y | 1 |\n| x\\|y | 2 |",
        ),
        ("<table><tr><td><h1>Laid out</h1><td><p>in cells</table>", "# Laid out\n\nin cells"),
        ("<dl><dt>f(<em>x</em>)<dd>Does it.</dl>", "**f(x)**\n\nDoes it."),
        (
            "<p>Seen, and more<span hidden>a</span><span style='display: none'>b</span><script>c</script>",
            "Seen, and more",
        ),
        ("<p>First tab, in front<div hidden><pre>other</pre></div>", "First tab, in front\n\n```\nother\n```"),
        (f"<div id=app></div><noscript>{PROSE}</noscript>", "\n\n".join(STORY)),
        ("<p>So <math alttext='x^2'><mi>x</mi></math>", "So $x^2$"),
        ("<html><body><p>a</p></body></html><p>b</p>", "a\n\nb"),
        ("<?xml version='1.0' encoding='utf-8'?><html><head><title>t</title><main>a</main>", "a"),
        ("&#1;a\x0cb<p>c\x1b[0m", "a b\n\nc [0m"),
        ("<div><font>" * 800 + "deep", "deep"),
        (
            "<p>See!<a href='//x.test/a (b)'>[1]</a> <a href='javascript:go()'>go</a>",
            "See\\![\\[1\\]](http://x.test/a%20%28b%29) go",
        ),
        ("<a href='//x.test/'><h3>Card</h3><p>Text</p></a>", "### [Card](http://x.test/)\n\nText"),
        (
            "<base href='https://x.test/d/'><p><a href=e>e</a> <img src=f.png alt=F>",
            "[e](https://x.test/d/e) ![F](https://x.test/d/f.png)",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_markdown(read, html, markdown):
    assert read(html).content == markdown


def test_links_start_from_the_last_redirect(server):
    server.route("/new/page", Response("<p><a href='next'>Next</a> <img src=a.png alt=A>", headers=HTML))
    server.route("/moved", Response("<meta http-equiv=Refresh content='0; URL=/new/page'>Moved", headers=HTML))
    url = server.route("/old", Response(status=301, headers={"Location": "/moved"}))
    page = scrape(url)
    assert page.content == f"[Next]({server.url}/new/next) ![A]({server.url}/new/a.png)"
    assert page.url == f"{server.url}/new/page"
    assert scrape(url, include_links=False).content == "Next"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-8", "Ça coûte 5 € à Zürich"),
        ("windows-1252", "Le café coûte “très” cher à Paris"),
        ("windows-1251", "Это страница на русском языке"),
        ("shift_jis", "これは日本語のページです"),
        ("gbk", "这是一个用于测试的中文网页"),
    ],
)
def test_any_charset(read, encoding, text):
    assert read(f"<meta charset={encoding}><p>{text}".encode(encoding)).content == text
    assert (
        read(
            f"<meta charset=koi8-r><p>{text}".encode(encoding), {"Content-Type": f"text/html; charset={encoding}"}
        ).content
        == text
    )
    assert read(f"<p>{text}".encode(encoding)).content == text
    assert read(f"<p>{text}".encode("utf-16")).content == text


def test_metadata(read, server):
    head = """<html lang=en-GB><title> Sea &amp; wall </title><meta name=Description content="About it">
    <script type="application/ld+json">{oops</script>
    <script type="application/ld+json">{"@graph": [{"@type": "NewsArticle", "author": [{"@id": "#a"}, {"name": "Bo"}],
    "publisher": {"name": "Tide"}, "datePublished": "2026-05-01"}, {"@id": "#a", "name": "Al"}]}</script>"""
    assert read(f"{head}<p>Text").metadata.model_dump() == {
        "title": "Sea & wall",
        "author": "Al, Bo",
        "description": "About it",
        "site_name": "Tide",
        "domain": f"127.0.0.1:{server.port}",
        "published": "2026-05-01",
        "language": "en-GB",
    }


def test_text_comes_as_it_is(read):
    assert read("# A\r\n\r\n<b> *c*", {"Content-Type": "text/plain"}).content == "# A\n\n<b> *c*"
    assert read('{"a": "é"}', {"Content-Type": "application/json"}).content == '{"a": "é"}'


def test_long_content_is_cut_and_can_be_read_on(read):
    pieces = [read(PROSE, max_chars=200)]
    while pieces[-1].truncated:
        pieces.append(read(PROSE, max_chars=200, offset=pieces[-1].next_offset))
    assert max(len(piece.content) for piece in pieces) <= 200
    assert "".join(piece.content for piece in pieces) == "\n\n".join(STORY)
    assert read(PROSE, offset=10_000).error_code == "invalid_input"


@pytest.mark.parametrize(
    ("response", "code"),
    [
        (Response(b"%PDF-1.7", headers=HTML), "unsupported_content"),
        (Response(b"GIF89a", headers={"Content-Type": "image/gif"}), "unsupported_content"),
        (Response(b"PK\3\4\0\0"), "unsupported_content"),
        (Response("", headers=HTML), "no_content"),
        (Response("<!-- -->", headers=HTML), "no_content"),
        (Response("<noscript>Turn on JavaScript</noscript><script>go()</script>", headers=HTML), "no_content"),
        (Response("<div>" * 3000 + "lost", headers=HTML), "too_large"),
        (Response("x" * 50_001, headers=HTML), "too_large"),
        (Response("<meta http-equiv=refresh content='0;url=a/'>", headers=HTML), "bad_response"),
        (Response("<meta http-equiv=refresh content='0;url=file:///notes'>", headers=HTML), "invalid_input"),
        (Response("Gone", 404), "not_found"),
        (Response("No robots", 403), "unauthorized"),
        (Response("Down", 503), "unavailable"),
    ],
)
def test_failures_are_values(server, response, code):
    page = scrape(server.route("*", response), max_content_length=50_000)
    assert (page.error_code, page.content) == (code, "")


def test_a_dripping_page_meets_the_deadline(server):
    def drip():
        while not server.stopping.wait(0.02):
            yield b"a"

    assert scrape(server.route("/", Response(drip())), timeout=0.15).error_code == "timeout"


def test_private_hosts_are_refused_by_default(server):
    params = WebpageScraperToolInputSchema(url=server.route("/", Response("<p>Secret")))
    assert asyncio.run(WebpageScraperTool().run_async(params)).error_code == "not_allowed"
    assert server.requests == []
