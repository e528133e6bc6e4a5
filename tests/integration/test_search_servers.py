"""The search tools against real MediaWiki and searx, from Debian's `mediawiki`, `php-sqlite3` and `searx` packages."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from searxng_search.tool.searxng_search import SearXNGSearchTool, SearXNGSearchToolConfig, SearXNGSearchToolInputSchema
from wikipedia_search.tool.wikipedia_search import (
    WikipediaSearchTool,
    WikipediaSearchToolConfig,
    WikipediaSearchToolInputSchema,
)

from forge.shared._loopback import LoopbackServer, Response

pytestmark = pytest.mark.integration

MEDIAWIKI = Path("/usr/share/mediawiki")
SEARX_SETTINGS = Path("/usr/share/doc/searx/examples/settings.yml")
MEANINGS = [f"Kettle {number:03}" for number in range(510)]  # More links than one reply may hold.
PAGES = {
    "Green tea": "'''Green tea''' is an unoxidised beverage.\n\n== Brewing ==\nUse cool water.",
    "Black tea": "'''Black tea''' is a dark beverage.\n\n== Trade ==\nIt travels well.",
    "Maté": "'''Maté''' is a beverage & a custom.\n\n== Gourd ==\nIt is passed around.",
    "Sencha": "#REDIRECT [[Green tea]]",
    "Kettle": "'''Kettle''' may mean:\n" + "".join(f"* [[{title}]]\n" for title in MEANINGS) + "__DISAMBIG__",
}
# Debian has no Disambiguator extension. A magic word of the same name sets the same page property.
WIKI_SETTINGS = """
$wgPingback = $wgUseInstantCommons = $wgEnableEmail = false;
$wgJobRunRate = 0;
$wgCacheDirectory = __DIR__ . '/cache';
$wgExtensionMessagesFiles['Magic'] = __DIR__ . '/magic.php';
$wgHooks['GetDoubleUnderscoreIDs'][] = function ( &$names ) { $names[] = 'disambiguation'; };
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command, port, folder, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    log = folder / "server.log"
    with (
        log.open("wb") as output,
        subprocess.Popen(command, env=environment | variables, cwd=folder, stdout=output, stderr=output) as process,
    ):
        try:
            give_up = time.monotonic() + 60
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert process.poll() is None and time.monotonic() < give_up, log.read_text()
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.fixture
def wiki(tmp_path):
    assert MEDIAWIKI.is_dir(), "install Debian's mediawiki, php-cli and php-sqlite3"
    port, settings = free_port(), tmp_path / "LocalSettings.php"

    def maintain(script, *arguments):
        command = ["php", MEDIAWIKI / "maintenance" / script, *arguments]
        done = subprocess.run(command, env=os.environ | {"MW_CONFIG_FILE": str(settings)}, capture_output=True)
        assert done.returncode == 0, done.stdout + done.stderr

    maintain(
        "install.php",
        *("--dbtype=sqlite", f"--dbpath={tmp_path}/data", f"--confpath={tmp_path}", "--scriptpath="),
        *(f"--server=http://127.0.0.1:{port}", f"--pass={secrets.token_hex(12)}"),
        *("--extensions=TextExtracts,PageImages", "Tea", "Admin"),
    )
    settings.write_text(settings.read_text() + WIKI_SETTINGS)
    (tmp_path / "magic.php").write_text("<?php $magicWords['en']['disambiguation'] = [ 1, '__DISAMBIG__' ];")
    pages = "".join(
        f"<page><title>{title}</title><revision><text>{escape(text)}</text></revision></page>"
        for title, text in PAGES.items()
    )
    (tmp_path / "pages.xml").write_text(f"<mediawiki>{pages}</mediawiki>", "utf-8")
    maintain("importDump.php", tmp_path / "pages.xml")
    maintain("runJobs.php")
    command = ["php", "-S", f"127.0.0.1:{port}", "-t", MEDIAWIKI]
    with serving(command, port, tmp_path, MW_CONFIG_FILE=str(settings)) as url:
        tool = WikipediaSearchTool(WikipediaSearchToolConfig(base_url=f"{url}/api.php", timeout=120))
        yield lambda *queries, **fields: tool.run(WikipediaSearchToolInputSchema(queries=list(queries), **fields))


# One test a server, so that parallel workers do not each start their own.
def test_mediawiki(wiki):
    output = wiki("beverage", "nothingness", full_text=True)
    articles = {article.title: article for article in output.results}
    assert (set(articles), output.error) == ({"Green tea", "Black tea", "Maté"}, None)
    assert articles["Maté"].summary == "Maté is a beverage & a custom."
    assert articles["Maté"].page_url.endswith("Mat%C3%A9")
    assert [articles[title].full_text.split()[-1] for title in sorted(articles)] == ["well.", "water.", "around."]

    paged = [wiki("beverage", max_results_per_query=2, page=page).results for page in (1, 2, 3)]
    assert [[article.title for article in page] for page in paged] == [list(articles)[:2], list(articles)[2:], []]

    output = wiki("sencha", "Kettle", "Coffee", "a[b", exact_title=True)
    redirected, ambiguous = output.results
    assert (redirected.title, redirected.redirected_from, redirected.is_disambiguation) == (
        "Green tea",
        "Sencha",
        False,
    )
    assert (ambiguous.is_disambiguation, ambiguous.may_refer_to) == (True, MEANINGS)
    assert [failure.error_code for failure in output.failures] == ["not_found", "invalid_input"]


@pytest.fixture
def searx(tmp_path):
    assert shutil.which("searx-run"), "install Debian's searx"
    port = free_port()

    def hits(request):
        start = 3 * (int(request.query["page"]) - 1)
        names = [f"{request.path[1:]}{number}" for number in range(7)[start : start + 3]]
        return Response(json={"hits": [{"url": f"https://example.org/{n}", "title": n, "text": "tea"} for n in names]})

    with LoopbackServer() as upstream:
        for path, answer in {"/web": hits, "/social": hits, "/empty": Response(json={"hits": []})}.items():
            upstream.route(path, answer)
        fields = {"results_query": "hits", "url_query": "url", "title_query": "title", "content_query": "text"}
        engines = [
            {"name": name, "shortcut": name, "categories": category, "engine": "json_engine", "timeout": 30, **fields}
            | {"search_url": f"{upstream.url}/{name}?q={{query}}&page={{pageno}}", "paging": True, "enable_http": True}
            for name, category in {"web": "general", "social": "social media", "empty": "news", "broken": "it"}.items()
        ]
        # The shipped engines and their checker call the internet, so both are replaced. JSON is also YAML.
        to_json = "import json, sys, yaml; json.dump(yaml.safe_load(open(sys.argv[1], 'rb')), sys.stdout)"
        settings = json.loads(subprocess.check_output(["/usr/bin/python3", "-c", to_json, SEARX_SETTINGS]))
        settings["server"] |= {"port": port, "bind_address": "127.0.0.1", "secret_key": secrets.token_hex(16)}
        settings["search"]["autocomplete"] = ""
        settings["engines"] = engines
        settings.pop("checker", None)
        (tmp_path / "settings.yml").write_text(json.dumps(settings))
        with serving(["searx-run"], port, tmp_path, SEARX_SETTINGS_PATH=str(tmp_path / "settings.yml")) as url:
            tool = SearXNGSearchTool(SearXNGSearchToolConfig(base_url=url, max_results=5, timeout=120))
            yield lambda *queries, **fields: tool.run(SearXNGSearchToolInputSchema(queries=list(queries), **fields))


def test_searx(searx):
    def titles(output):
        assert output.error is None
        return [result.title for result in output.results]

    assert titles(searx("tea", "green tea", language="de")) == ["web0", "web1", "web2", "web3", "web4"]
    assert titles(searx("tea", page=2)) == ["web5", "web6"]
    assert titles(searx("tea", category="social_media"))[0] == "social0"
    assert titles(searx("tea", category="news")) == []
    outage = searx("tea", category="it")
    assert (outage.error_code, "broken" in outage.error) == ("unavailable", True)
    assert searx("tea", language="not a language").error_code == "invalid_input"
