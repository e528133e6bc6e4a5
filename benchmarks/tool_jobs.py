"""For `tools.py`: one ordinary job for each tool, and the loopback server that plays their services."""

import gzip
import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

QUERIES = """files = ["items.ttl"]
[queries.price]
description = "The price of an item."
query = "SELECT ?price { ?item <urn:name> $name ; <urn:price> ?price }"
parameters.name = { description = "Its name." }
"""


@dataclass
class Job:
    """`proof` is text that the output, as JSON, holds only if the work was done."""

    title: str
    request: dict[str, Any]
    proof: str
    config: dict[str, Any] = field(default_factory=dict)


def replies(samples: Path) -> dict[str, bytes]:
    recorded = {
        "/arxiv": "arxiv/search_10.xml",
        "/bocha": "bocha/search_ok.json",
        "/hackernews": "hackernews/stories_2026_trimmed.json",
        "/searxng": "searxng/search_2024.json",
        "/tavily": "tavily/search_basic.json",
        "/places": "open_meteo/geocoding_hollywood.json",
        "/forecast": "open_meteo/forecast_weather_codes.json",
        "/wikipedia": "wikipedia/search.json",
        "/oembed": "youtube/oembed.json",
    }
    track = {
        "baseUrl": "https://www.youtube.com/captions",
        "name": {"runs": [{"text": "English"}]},
        "languageCode": "en",
    }
    captions = {"playerCaptionsTracklistRenderer": {"captionTracks": [track]}}
    lines = "".join(f'<text start="{2 * number}" dur="2">Line {number}</text>' for number in range(300))
    return {
        **{path: (samples / "responses" / name).read_bytes() for path, name in recorded.items()},
        **{f"/{page.stem}": gzip.decompress(page.read_bytes()) for page in (samples / "pages").glob("*.html.gz")},
        "/fia": b'{"ethereum": {"gwei": 12}}',
        "/watch": b'"INNERTUBE_API_KEY": "public"',
        "/youtubei": json.dumps({"playabilityStatus": {"status": "OK"}, "captions": captions}).encode(),
        "/captions": f"<transcript>{lines}</transcript>".encode(),
    }


@contextmanager
def serving(bodies: dict[str, bytes]) -> Iterator[str]:
    """Answers by the first segment of the path."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def answer(self) -> None:
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            name = "/" + self.path.partition("?")[0].split("/")[1]
            body = bodies.get(name, b"")
            self.send_response_only(200 if body else 404)
            if name.endswith(".html"):
                self.send_header("Content-Type", "text/html; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def jobs(url: str, samples: Path, folder: Path, python: Path) -> dict[str, Job]:
    return _service_jobs(url, samples) | _local_jobs(samples, folder, python)


def _service_jobs(url: str, samples: Path) -> dict[str, Job]:
    def search(service: str, proof: str, **config: Any) -> Job:
        return Job("One search", {"queries": ["python"]}, proof, {"base_url": f"{url}/{service}", **config})

    page, label = min(json.loads((samples / "pages/ground-truth.json").read_text("utf-8")).items())
    places = {"geocoding_url": f"{url}/places", "forecast_url": f"{url}/forecast"}
    video = {"base_url": url, "data_api_url": url, "api_key": ""}
    opening = " ".join(label["articleBody"].split()[:5])
    return {
        "arxiv_search": search("arxiv", "2202.12139", request_interval=0),
        "bocha_search": search("bocha", "ESG", api_key="key"),
        "hackernews_search": search("hackernews", "50463399"),
        "searxng_search": search("searxng", "https://www.python.org/"),
        "tavily_search": search("tavily", "https://ai.pydantic.dev/", api_key="key"),
        "wikipedia_search": search("wikipedia", "History of Python"),
        "fia_signals": Job(
            "Gas prices", {"tool": "gas_prices"}, '"gwei":12', {"base_url": f"{url}/fia", "api_key": ""}
        ),
        "http_request": Job("A GET", {"url": "/tavily"}, "ai.pydantic.dev", {"base_url": url}),
        "weather": Job("A place and its forecast", {"location": "Hollywood"}, "Overcast", places),
        "webpage_scraper": Job("One article", {"url": f"{url}/{page}.html"}, opening, {"allow_private_hosts": True}),
        "youtube_transcript_scraper": Job("300 captions", {"video_url": "youtu.be/jNQXAC9IVRw"}, "Line 299", video),
    }


def _local_jobs(samples: Path, folder: Path, python: Path) -> dict[str, Job]:
    items = [(f"item{number}", number * 7) for number in range(1000)]
    (folder / "items.csv").write_text("name,price\n" + "".join(f"{name},{price}\n" for name, price in items))
    (folder / "items.ttl").write_text(
        "".join(f'[] <urn:name> "{name}" ; <urn:price> {price} .\n' for name, price in items)
    )
    (folder / "queries.toml").write_text(QUERIES)
    with closing(sqlite3.connect(folder / "items.db")) as database, database:
        database.execute("CREATE TABLE items (name, price)")
        database.executemany("INSERT INTO items VALUES (?, ?)", items)
    moment = {"input": "2026-03-09 15:00", "timezone": "America/New_York", "target_timezone": "Europe/London"}
    program = {"program": str(python), "args": ["-S", "-c", "print(6 * 7)"]}
    pdfs = {"allowed_roots": [samples / "pdfs"]}
    return {
        "calculator": Job("A product", {"expression": "123456789*987654321"}, "121932631112635269"),
        "chat_sessions": Job(
            "A new session",
            {"action": "create_session", "title": "Lisbon"},
            "Lisbon",
            {"user_id": "a", "database": "chat.db"},
        ),
        "datetime_tool": Job("A change of zone", {"operation": "convert", **moment}, "2026-03-09T19:00"),
        "file_parser": Job("The first page of a CSV", {"path": "items.csv"}, "item42"),
        "pdf_reader": Job("Three pages", {"source": "multicolumn.pdf"}, "Two-Column Document", pdfs),
        "sparql_query": Job(
            "A look-up in 2,000 triples",
            {"name": "price", "arguments": ["name=item999"]},
            "6993",
            {"queries_file": "queries.toml"},
        ),
        "sql_query": Job(
            "A sum of 1,000 rows",
            {"sql": "SELECT sum(price) FROM items"},
            "3496500",
            {"database_url": "sqlite:///items.db"},
        ),
        "terminal": Job("Starting Python", program, '"stdout":"42', {"allowed_programs": [str(python)]}),
        "toolbox": Job("A call to the calculator", {"expression": "6*7"}, '"42"'),
        "workspace_files": Job(
            "A search of 1,000 lines", {"action": "search", "pattern": "item999", "glob": "*.csv"}, "6993"
        ),
    }
