import asyncio
import gzip
import itertools
import socket
import ssl
import subprocess
import sys
import threading
import time
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge.shared import _http_guard
from forge.shared._base import ToolError
from forge.shared._deadline import Deadline, in_thread
from forge.shared._http import HttpClient, HttpConfig
from forge.shared._http_reply import Payload, decompress
from forge.shared._loopback import LoopbackServer, Response, server_fixture  # noqa: F401
from forge.shared._queries import run_queries
from forge.shared._text import cut


def client(**options):
    return HttpClient(HttpConfig(retry_delay=0), **{"allow_private_hosts": True} | options)


def fetch(url, method="GET", *, http=None, seconds=10, **options):
    return (http or client()).request(method, url, Deadline(seconds), **options)


def failure(*args, **options):
    with pytest.raises(ToolError) as caught:
        fetch(*args, **options)
    return caught.value


def redirect(location, status=302, **headers):
    return Response(status=status, headers={"Location": location, **headers})


@pytest.fixture
def other():
    with LoopbackServer() as server:
        yield server


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Every name is this machine, and no proxy of the developer's is in play."""
    real = socket.getaddrinfo
    asked = []

    def getaddrinfo(host, *args, **kwargs):
        asked.append(host)
        if host == "missing.test":
            raise socket.gaierror
        return real("127.0.0.1", *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    return asked


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    subject = ["-subj", "/CN=site.test", "-addext", "subjectAltName=DNS:site.test"]
    subprocess.run([*command.split(), *subject], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def secure(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate / "cert.pem", certificate / "key.pem")
    with LoopbackServer(context) as server:
        server.route("/", Response("private"))
        yield server


@pytest.fixture
def tunnel(monkeypatch):
    """A proxy for one CONNECT, which it relays to that port on loopback. Gives the request's lines."""
    lines = []

    def pump(source, sink):
        try:
            while data := source.recv(65536):
                sink.sendall(data)
        except OSError:
            pass

    def serve():
        with listener.accept()[0] as near:
            lines.extend(near.recv(65536).decode().splitlines())
            with socket.create_connection(("127.0.0.1", int(lines[0].split()[1].rpartition(":")[2]))) as far:
                near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                threading.Thread(target=pump, args=(near, far), daemon=True).start()
                pump(far, near)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("ALL_PROXY", f"http://me:pw@127.0.0.1:{listener.getsockname()[1]}")
        threading.Thread(target=serve, daemon=True).start()
        yield lines


def test_any_method_headers_and_body(server):
    url = server.route("/a", Response("made", 201, {"X-Id": "7"}))
    reply = fetch(url + "?x=a%2Cb", "patch", params={"q": "é &", "no": None}, headers={"X-Key": "k"}, json={"a": 1})
    assert (reply.status, reply.content, reply.headers["x-id"]) == (201, b"made", "7")
    (sent,) = server.requests
    assert (sent.method, sent.json, sent.headers["x-key"]) == ("PATCH", {"a": 1}, "k")
    assert sent.query == {"x": "a,b", "q": "é &"}
    fetch(url, "POST", form={"a": "b c"})
    fetch(url, "PUT", content=b"\x00" * 100_000, headers={"Host": "elsewhere", "Content-Length": "1"})
    assert [each.body for each in server.requests[1:]] == [b"a=b+c", b"\x00" * 100_000]
    assert server.requests[-1].headers["host"] == f"127.0.0.1:{server.port}"
    assert fetch(url, "HEAD").content == b""


def test_connections_are_reused_across_clients(server):
    url = server.route("/", Response("x"))
    for _ in range(3):
        fetch(url)
    assert len({each.client_port for each in server.requests}) == 1


def test_many_threads_each_get_their_own_reply(server):
    url = server.route("/", lambda request: Response(request.query["n"]))
    with ThreadPoolExecutor(16) as threads:
        got = list(threads.map(lambda n: fetch(url, "POST", params={"n": n}).text, range(200)))
    assert got == [str(n) for n in range(200)]


@pytest.mark.parametrize(
    ("status", "code"),
    {
        304: "bad_response",
        400: "invalid_input",
        401: "unauthorized",
        402: "payment_required",
        404: "not_found",
        429: "rate_limited",
        503: "unavailable",
    }.items(),
)
def test_a_failing_status_is_a_reply_with_a_code(server, status, code):
    reply = fetch(server.route("/", Response(status=status)))
    assert (reply.ok, reply.error().code) == (False, code)
    with pytest.raises(ToolError, match=f"HTTP {status}"):
        reply.raise_for_status()


@pytest.mark.parametrize("url", ["", "site.test", "file:///x", "http://", "http://site.test:99999", "http://a\nb/"])
def test_bad_urls(url):
    assert failure(url).code == "invalid_input"


def test_a_header_cannot_carry_another(server):
    error = failure(server.url, headers={"X-Key": "hush\r\nX-Other: 1"})
    assert (error.code, server.requests) == ("invalid_input", [])
    assert "hush" not in error.message


def test_unreachable_hosts():
    with LoopbackServer() as gone:
        pass
    assert failure(gone.url).code == failure("http://missing.test/").code == "unavailable"


def test_reading_bodies(server):
    class Shape(Payload):
        n: int

    def reply(*args, **kwargs):
        return fetch(server.route("/", Response(*args, **kwargs)))

    assert reply(b"caf\xe9", headers={"Content-Type": 'Text/Plain; charset="latin-1"'}).text == "café"
    assert reply("é", headers={"Content-Type": "text/plain; charset=hex"}).text == "é"
    assert reply(b'\xef\xbb\xbf{"n": 1}').parse(Shape).n == 1
    assert reply(r'["a\ud83d", "\ud83d\ude00"]').json() == ["a?", "😀"]
    assert reply(json={"a": [1]}).find("a", 0) == 1
    for body in ("<html>", "[]", '{"n": "x"}', "[" * 100_000):
        assert reply(body).find("a", 0) is None
        with pytest.raises(ToolError) as caught:
            reply(body).parse(Shape)
        assert caught.value.code == "bad_response"


def test_retries_then_gives_the_last_reply(server):
    assert fetch(server.route("/a", Response(status=503), Response(status=429), Response("ok"))).text == "ok"
    assert fetch(server.route("/b", Response(status=500))).status == 500
    assert fetch(server.route("/c", Response(status=400))).status == 400
    assert [each.path for each in server.requests] == ["/a"] * 3 + ["/b"] * 3 + ["/c"]


def test_a_body_cut_short_is_fetched_again(server):
    short = Response([b"ab"], headers={"Content-Length": "4"})
    assert fetch(server.route("/", short, Response("abcd"))).text == "abcd"
    assert failure(server.route("/", short, Response("abcd")), "POST").code == "unavailable"


def test_post_is_repeated_only_when_asked(server):
    url = server.route("/", Response(status=503))
    fetch(url, "POST")
    assert len(server.requests) == 1
    fetch(url, "POST", idempotent=True, content="x")
    assert [each.body for each in server.requests[1:]] == [b"x"] * 3


def test_retry_after_is_waited_for_or_reported(server):
    started = time.monotonic()
    assert fetch(server.route("/", Response(status=429, headers={"Retry-After": "0.2"}), Response())).ok
    assert time.monotonic() - started >= 0.2
    for value in ("3600", formatdate(time.time() + 3600, usegmt=True)):
        reply = fetch(server.route("/", Response(status=429, headers={"Retry-After": value}), Response()))
        assert reply.retry_after == pytest.approx(3600, abs=60)
        assert "Try again in 3" in reply.error().message


def test_one_deadline_covers_a_dripping_body(server):
    def drip():
        while not server.stopping.wait(0.02):
            yield b"x"

    assert failure(server.route("/", Response(drip())), seconds=0.2).code == "timeout"


def test_one_deadline_covers_dripping_headers():
    def drip():
        with listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nX: ")
            for _ in range(500):
                time.sleep(0.02)
                try:
                    connection.sendall(b"x")
                except OSError:
                    return

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        assert failure(f"http://127.0.0.1:{listener.getsockname()[1]}", seconds=0.2).code == "timeout"


def test_one_deadline_covers_a_slow_resolver(monkeypatch, server):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args, **kwargs: server.stopping.wait(10) and [])
    assert failure("http://site.test/", seconds=0.1).code == "timeout"


def test_size_limit(server):
    url = server.route("/", Response(b"x" * 101))
    assert not fetch(url, http=client(max_bytes=101)).truncated
    assert failure(url, http=client(max_bytes=100)).code == "too_large"
    reply = fetch(url, http=client(max_bytes=100), truncate=True)
    assert (len(reply.content), reply.truncated) == (100, True)


def test_a_compression_bomb_is_stopped_early(server):
    url = server.route("/", Response(gzip.compress(bytes(40_000_000)), headers={"Content-Encoding": "gzip"}))
    fetch(server.url + "/warm")
    tracemalloc.start()
    try:
        assert failure(url, http=client(max_bytes=100_000)).code == "too_large"
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("body", "encoding"), [(gzip.compress(b"abc")[:-9], "gzip"), (b"abc", "gzip"), (b"a", "br")])
def test_broken_compression(server, body, encoding):
    assert failure(server.route("/", Response(body, headers={"Content-Encoding": encoding}))).code == "bad_response"


@given(st.lists(st.binary(max_size=30), min_size=1, max_size=3), st.sampled_from([1, 20_000]), st.integers(1, 900))
def test_decompression_ignores_how_the_body_is_split(members, repeats, size):
    packed = b"".join(gzip.compress(member * repeats, 1) for member in members)
    chunks = [packed[start : start + size] for start in range(0, len(packed), size)]
    assert b"".join(decompress(chunks, "GZIP")) == b"".join(member * repeats for member in members)
    assert b"".join(decompress([zlib.compress(members[0])], "deflate")) == members[0]


def test_redirects_give_the_final_url_and_carry_cookies(server):
    server.route("/b/c", redirect("d", **{"Set-Cookie": "two=2; Path=/"}))
    final = server.route("/b/d", Response("here"))
    url = server.route("/a", redirect("/b/c", **{"Set-Cookie": "one=1"}))
    assert fetch(url, headers={"X-Key": "k"}, same_origin=True).url == final
    assert (server.requests[-1].headers["x-key"], server.requests[-1].headers["cookie"]) == ("k", "one=1; two=2")
    assert fetch(url, follow_redirects=False).status == 302
    assert "cookie" not in server.requests[-1].headers


@pytest.mark.parametrize(("status", "method", "body"), [(302, "GET", b""), (303, "GET", b""), (307, "POST", b"x")])
def test_redirected_posts(server, status, method, body):
    fetch(server.route("/a", redirect("/b", status)), "POST", content="x")
    assert (server.requests[1].method, server.requests[1].body) == (method, body)


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_a_redirect_may_hold_more_than_ascii(server, encoding):
    word = "é".encode(encoding).decode("latin-1")  # The server writes headers as Latin-1.
    final = server.route("/caf%C3%A9%20x", Response())
    assert fetch(server.route("/", redirect(f"/caf{word} x", **{"Set-Cookie": f"a={word}"}))).url == final
    assert server.requests[1].headers["cookie"] == f"a={word}"


def test_bad_redirects(server):
    assert failure(server.route("/loop", redirect("/loop"))).code == "bad_response"
    assert failure(server.route("/file", redirect("file:///x"))).code == "not_allowed"


def test_credentials_stay_with_their_origin(server, other):
    url = server.route("/", redirect(other.route("/", Response()), 307))
    headers = {"X-Key": "k", "Cookie": "c=1", "Accept": "text/html"}
    fetch(url.replace("//", "//me:pw@"), headers=headers)
    assert server.requests[0].headers["authorization"] == "Basic bWU6cHc="
    assert {name.lower() for name in other.requests.pop().headers} == {
        "host",
        "accept",
        "accept-encoding",
        "user-agent",
    }
    assert failure(url, "POST", json={"key": "k"}).code == "not_allowed"
    assert failure(url, same_origin=True).code == "not_allowed"
    echo = server.route("/echo", lambda request: redirect(other.url + request.target))
    assert failure(echo, params={"key": "hu/sh"}, http=client(secrets=["hu/sh"])).code == "not_allowed"
    assert other.requests == []


def test_secrets_show_nowhere(server, caplog):
    caplog.set_level("DEBUG")
    url = server.route("/", Response("bad key hu/sh", 401))
    reply = fetch(url, params={"key": "hu/sh"}, headers={"X-Key": "hu/sh"}, http=client(secrets=["hu/sh"]))
    shown = f"{reply!r} {reply.error(reply.text)} {caplog.text}"
    assert "bad key ***" in shown
    assert "hu/sh" not in shown and "hu%2Fsh" not in shown


@pytest.mark.parametrize(
    "address",
    """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 192.0.0.192 168.63.129.16 224.0.0.1
    255.255.255.255 198.18.0.1 :: ::1 fe80::1%eth0 fd00:ec2::254 fec0::1 ff02::1 ::ffff:127.0.0.1 ::127.0.0.1
    64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1""".split(),  # noqa: SIM905
)
def test_private_addresses(address):
    assert not _http_guard.is_public(address)


@pytest.mark.parametrize("address", ["8.8.8.8", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"])
def test_public_addresses(address):
    assert _http_guard.is_public(address)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "site.test", "2130706433", "[::ffff:127.0.0.1]"])
def test_the_guard_is_on_by_default_and_shares_no_connection(server, host):
    fetch(server.url)
    assert failure(f"http://{host}:{server.port}/", http=HttpClient(HttpConfig())).code == "not_allowed"
    assert len(server.requests) == 1


def test_the_guard_connects_to_what_it_checked_and_checks_each_redirect(server, other, monkeypatch, names):
    verdicts = iter([True, False])
    monkeypatch.setattr(_http_guard, "is_public", lambda address: next(verdicts))
    server.route("/", redirect(other.url))
    assert failure(f"http://site.test:{server.port}/", http=client(allow_private_hosts=False)).code == "not_allowed"
    assert (len(server.requests), other.requests, names.count("site.test")) == (1, [], 1)


def test_a_proxy_does_not_lift_the_guard(server, other, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", other.url)
    assert failure(f"http://site.test:{server.port}/", http=client(allow_private_hosts=False)).code == "not_allowed"
    assert server.requests == other.requests == []


@pytest.mark.parametrize(("guarded", "target"), [(True, "127.0.0.1"), (False, "site.test")])
def test_tls_through_a_proxy(secure, certificate, tunnel, monkeypatch, guarded, target):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate / "cert.pem"))
    monkeypatch.setattr(_http_guard, "is_public", lambda address: True)
    assert fetch(f"https://site.test:{secure.port}/", http=client(allow_private_hosts=not guarded)).text == "private"
    assert tunnel[0] == f"CONNECT {target}:{secure.port} HTTP/1.1"
    assert "Proxy-Authorization: Basic bWU6cHc=" in tunnel
    assert "proxy-authorization" not in secure.requests[0].headers


def test_plain_http_through_a_guarded_tunnel(server, tunnel, monkeypatch):
    monkeypatch.setattr(_http_guard, "is_public", lambda address: True)
    server.route("/", Response("page"))
    assert fetch(f"http://site.test:{server.port}/", http=client(allow_private_hosts=False)).text == "page"
    assert tunnel[0] == f"CONNECT 127.0.0.1:{server.port} HTTP/1.1"
    assert server.requests[0].headers["host"] == f"site.test:{server.port}"


def test_proxy_variables(server, other, monkeypatch):
    server.route("/", Response("direct"))
    other.route("/", Response("proxied"))
    url = f"http://site.test:{server.port}/"
    monkeypatch.setenv("http_proxy", other.url)
    assert (fetch(url).text, fetch(server.url).text) == ("proxied", "direct")
    monkeypatch.setattr(_http_guard, "is_public", lambda address: True)
    assert "proxy refused" in failure(url, http=client(allow_private_hosts=False)).message
    monkeypatch.setenv("http_proxy", f"socks5://me:hush@127.0.0.1:{other.port}")
    error = failure(url)
    assert error.code == "not_configured" and "hush" not in error.message
    monkeypatch.setenv("NO_PROXY", "site.test")
    assert fetch(url).text == "direct"
    assert fetch(url, http=HttpClient(HttpConfig(proxy=other.url), allow_private_hosts=True)).text == "proxied"


def test_an_unknown_authority_is_refused(secure):
    assert "SSL_CERT_FILE" in failure(f"https://site.test:{secure.port}/").message
    assert secure.requests == []


def test_pacing_holds_across_clients_and_threads(server):
    moments = []
    url = server.route("/", lambda request: moments.append(time.monotonic()) or Response())
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: fetch(url, http=client(pause=0.1)), range(3)))
    assert [later - earlier >= 0.1 for earlier, later in itertools.pairwise(moments)] == [True, True]
    assert failure(url, http=client(pause=60)).code == "timeout"


def test_async_calls_overlap(server):
    together = threading.Barrier(12, timeout=10)
    url = server.route("/", lambda request: Response(str(together.wait())))

    async def main():
        return await asyncio.gather(*(in_thread(fetch, url) for _ in range(12)))

    assert sorted(int(reply.text) for reply in asyncio.run(main())) == list(range(12))


def test_a_cancelled_call_sends_no_more(server):
    url = server.route("/", Response(status=503, headers={"Retry-After": "5"}))
    ended = threading.Event()

    def work():
        try:
            fetch(url, seconds=60)
        finally:
            ended.set()

    async def main():
        task = asyncio.create_task(in_thread(work))
        while not server.requests:
            await asyncio.sleep(0.01)
        task.cancel()

    asyncio.run(main())
    assert ended.wait(30)
    assert len(server.requests) == 1


def test_importing_loads_no_http_library():
    code = "import sys, forge.shared._http, forge.shared._queries; assert not {'httpx', 'httpcore'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2], check=True)


def test_queries_run_together_and_fail_apart():
    together = threading.Barrier(3, timeout=10)

    def search(query):
        together.wait()
        if query == "b":
            raise ToolError("rate_limited", "Slow down.")
        return query.upper()

    outcome = run_queries(["a", "b", "a", "c", " "], search)
    assert (outcome.found, outcome.errors["error"]) == (["A", "C"], "2 of 4 queries failed. 'b': Slow down.")
    assert [each.error_code for each in outcome.errors["failures"]] == ["rate_limited", "invalid_input"]
    for queries in ([], [str(n) for n in range(51)]):
        assert run_queries(queries, search).errors["error_code"] == "invalid_input"


@given(st.text("ab \n"), st.integers(1, 30))
def test_cut_keeps_a_prefix_and_says_so(text, limit):
    kept, was_cut = cut(text, limit)
    assert text.startswith(kept) and len(kept) <= limit and was_cut == (kept != text)


def test_cut_prefers_a_word_boundary():
    assert cut("one two three four five six", 25) == ("one two three four five", True)
    assert cut("字" * 30, 25) == ("字" * 25, True)
