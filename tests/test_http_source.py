import base64
import gzip
import hashlib
import io
import json
import os
import ssl
import stat
import sys
import time
import zipfile
from pathlib import Path

import pytest
import trustme

from assembler.adapters.sources.tokens import authorization, may_carry_token, token_variable
from tests.harness import ATOMIC, GREETER, atomic, edit, package, publish, refused, run, tree, use_source, write
from tests.servers import free_port, serve

TOKEN = "s3cret-t0ken"
MEGABYTE = 1024 * 1024


@pytest.fixture(autouse=True)
def credentials(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ATOMIC_TOKEN_127_0_0_1", TOKEN)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    yield
    for folder in (tmp_path / "project", Path(os.environ["ATOMIC_HOME"])):
        assert not [path for path in folder.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]


@pytest.fixture
def site(tmp_path):
    release(tmp_path / "site", "1.0.0")
    return tmp_path / "site"


@pytest.fixture
def server(project, site):
    with serve(site) as server:
        use_source(project, server.url)
        yield server


def release(site, version, files=None, name="greeter"):
    publish(site.with_name("forge"), name, version, files)
    atomic(site.parent, "forge", "build", "forge", "--out", site)


def fails(project, *arguments, **options):
    message = refused(project, *(arguments or ("download", "team/greeter")), **options)
    assert TOKEN not in message
    return message


def version_of(project):
    return atomic(project, "status", "--json").json[0]["version"]


def archive_of(site):
    [path] = (site / "archives").iterdir()
    return path


def replace_archive(site, data):
    """Publish `data` with a matching hash, as a dishonest forge would."""
    index = json.loads((site / "index.json").read_text())
    digest = hashlib.sha256(data).hexdigest()
    index["tools"][0]["releases"][0] |= {"sha256": digest, "size": len(data)}
    write(site, {"index.json": json.dumps(index), f"archives/{digest}.zip": data})


def zipped(files, mode=stat.S_IFREG | 0o644):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, data in (package() | files).items():
            entry = zipfile.ZipInfo()
            entry.filename, entry.external_attr = path, mode << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def test_download_pin_and_update(project, site, server):
    for version in ("1.2.0", "1.10.0", "2.0.0", "3.0.0rc1"):
        release(site, version, {"tool/main.py": GREETER.replace("Goodbye", f"Bye {version}")})
    assert "2.0.0" in atomic(project, "list", "--source", "team").out
    assert "It has 1.0.0, 1.2.0, 1.10.0" in fails(project, "download", "greeter@1.5.0")
    atomic(project, "download", "greeter@1.2.0")
    edit(project / "greeter/tool/main.py", "Hello", "Howdy")
    assert "pinned to ==1.2.0, and 2.0.0 is out" in atomic(project, "update").err
    for request, expected in (
        ("greeter", "1.2.0"),
        ("greeter@1", "1.10.0"),
        ("greeter@<1.1", "1.0.0"),
        ("greeter@latest", "2.0.0"),
    ):
        atomic(project, "update", request)
        assert version_of(project) == expected
    assert (project / "greeter/tool/main.py").read_text() == GREETER.replace("Goodbye", "Bye 2.0.0").replace(
        "Hello", "Howdy"
    )
    assert {headers["Authorization"] for _, headers in server.requests} == {f"Bearer {TOKEN}"}


def test_a_built_forge_also_works_as_a_folder(project, site):
    atomic(project, "sources", "add", "team", "../site")
    atomic(project, "download", "greeter@1")
    assert (project / "greeter/tool/main.py").read_text() == GREETER


def test_the_cache_is_asked_about_conditionally_and_works_offline(project, site, server):
    os.utime(site / "index.json", (0, time.time() - 60))
    assert "--offline" in fails(project, "download", "team/greeter", "--offline")
    atomic(project, "download", "greeter")
    atomic(project, "download", "greeter", "--force")
    assert server.statuses == [200, 200, 304]
    atomic(project, "remove", "greeter")
    atomic(project, "download", "greeter", "--offline")
    assert "could not look upstream" in atomic(project, "status", "--offline").err
    assert len(server.requests) == 3


@pytest.mark.parametrize("kind", ["archives", "indexes"])
def test_a_damaged_cache_entry_is_fetched_again(project, site, server, kind):
    os.utime(site / "index.json", (0, time.time() - 60))
    atomic(project, "info", "greeter")
    [cached] = (Path(os.environ["ATOMIC_HOME"]) / "cache" / kind).iterdir()
    whole = cached.read_bytes()
    cached.write_bytes(whole[:-20])
    fails(project, "download", "team/greeter", "--offline")
    atomic(project, "download", "greeter")
    assert cached.read_bytes() == whole


def test_many_tools_share_few_connections(project, site, server, tmp_path):
    for number in range(30):
        publish(tmp_path / "forge", f"tool{number}")
    release(site, "1.0.0")
    assert len(atomic(project, "download", "--all", "--source", "team", "--json").json["tools"]) == 31
    assert len(server.requests) == 32
    assert len(server.connections) <= 16


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:50] + bytes([data[50] ^ 1]) + data[51:], "SHA-256"),
        (lambda data: data[:-10], "length"),
        (lambda data: data + b"more", "larger than"),
    ],
)
def test_an_archive_that_differs_from_the_index_is_refused_and_not_cached(project, site, server, damage, cause):
    archive_of(site).write_bytes(damage(archive_of(site).read_bytes()))
    assert cause in fails(project)
    assert not (Path(os.environ["ATOMIC_HOME"]) / "cache/archives").exists()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (zipped({"../evil.py": ""}), "leads out"),
        (zipped({"/evil.py": ""}), "leads out"),
        (zipped({"a\\..\\..\\evil.py": ""}), "is refused"),
        (zipped({".GIT/config": ""}), "reserved"),
        (zipped({"con.txt": ""}), "Windows reserves"),
        (zipped({"readme.MD": ""}), "only by case"),
        (zipped({"README.md/x": ""}), "both a file and a folder"),
        (zipped({}, stat.S_IFLNK | 0o777), "link"),
        (zipped({f"f{number}": "" for number in range(2001)}), "more than 2000 files"),
        (zipped(package("other")), "holds other"),
        (b"not a zip file", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_hostile_archive_is_refused(project, site, server, data, cause):
    replace_archive(site, data)
    assert cause in fails(project)


@pytest.mark.parametrize(
    ("index", "cause"),
    [
        ("<!DOCTYPE html><html>Sign in</html>", "is a web page"),
        ('{"format": 2, "tools": {}}', "Upgrade atomic"),
        ('{"name": "some other thing"}', "no valid format"),
        ('{"format": 1, "tools": [{"name": "../x"}]}', "not a tool"),
        ("[" * 100_000, "not valid JSON"),
        (None, "404"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_index_gives_its_address_and_the_cause(project, site, server, index, cause):
    write(site, {"index.json": index})
    message = fails(project)
    assert f"{server.url}/index.json" in message
    assert cause in message


def endless(handler):
    handler.send_response(200)
    handler.end_headers()
    for _ in range(2000):
        handler.wfile.write(b" " * MEGABYTE)
    return True


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with ulimit")
@pytest.mark.parametrize("case", ["declared", "endless", "gzip", "nested", "listed", "unpacked"])
def test_oversized_input_is_refused_under_a_memory_cap(project, site, server, case):
    if case == "declared":
        server.intercept = lambda handler: handler.reply(200, Content_Length=10**10)
    elif case == "endless":
        server.intercept = endless
    elif case == "gzip":
        bomb = gzip.compress(b" " * 200 * MEGABYTE)
        server.intercept = lambda handler: handler.reply(200, bomb, Content_Encoding="gzip")
    elif case == "nested":
        write(site, {"index.json": "[" + "[]," * 20_000_000 + "1]"})
    elif case == "listed":
        edit(site / "index.json", '"size":', '"size":9999999')
    else:
        replace_archive(site, zipped({"big": b"\0" * 200 * MEGABYTE}))
    capped = ["sh", "-c", 'ulimit -v 524288 && exec "$@"', "sh", *ATOMIC, "download", "team/greeter"]
    error = run(capped, project, code=1).err
    assert "larger than" in error or "more than" in error, error
    assert os.listdir(project) == ["atomic.toml"]


def test_a_body_cut_short_is_retried_a_few_times_and_never_cached(project, server):
    def cut_short(handler):
        handler.close_connection = True
        return "archives" in handler.path and handler.reply(200, b"PK", Content_Length=100)

    server.intercept = cut_short
    assert "could not fetch" in fails(project)
    assert sum("archives" in path for path, _ in server.requests) == 3
    server.intercept = lambda handler: False
    atomic(project, "download", "greeter")


def test_retry_after_is_honoured_within_reason(project, server):
    times = []

    def busy_once(handler):
        times.append(time.monotonic())
        return len(times) == 1 and handler.reply(429, Retry_After=1)

    server.intercept = busy_once
    atomic(project, "download", "greeter")
    assert times[1] - times[0] >= 1
    server.intercept = lambda handler: handler.reply(503, Retry_After=3600)
    assert "503" in fails(project, "update")


def test_redirects_stay_on_the_origin(project, site, server):
    with serve(site) as other:
        server.intercept = lambda handler: handler.reply(302, Location=f"{other.url}{handler.path}?{TOKEN}")
        assert f"redirects to another origin, {other.url}" in fails(project)
        assert other.requests == []
    server.intercept = lambda handler: "?" not in handler.path and handler.reply(302, Location=f"{handler.path}?moved")
    atomic(project, "download", "greeter")


def test_a_source_that_is_down_breaks_no_other_and_lends_no_name(project):
    use_source(project, f"http://127.0.0.1:{free_port()}")
    listed = atomic(project, "list")
    assert "calculator" in listed.out
    assert "source `team` is left out" in listed.err
    assert "`official/calculator`" in fails(project, "download", "calculator")
    atomic(project, "download", "official/calculator", "--no-deps")
    atomic(project, "update")


def test_a_source_that_went_down_is_known_from_the_cache(project, site, server):
    release(site, "1.0.0", name="calculator")
    atomic(project, "download", "greeter")
    server.stop()
    assert "more than one tool" in fails(project, "download", "calculator")
    atomic(project, "download", "datetime", "--no-deps")
    assert "could not look upstream" in atomic(project, "status").err
    assert "could not fetch" in fails(project, "update", "greeter")


def test_the_same_version_with_other_bytes_is_an_error(project, site, server):
    atomic(project, "download", "greeter")
    replace_archive(site, zipped({"README.md": "Changed"}))
    assert "other contents" in fails(project, "update")
    assert "+Changed" in atomic(project, "diff", "--upstream").out
    atomic(project, "update", "--accept-republished")
    assert (project / "greeter/README.md").read_text() == "Changed"


def test_a_missing_token_names_its_variable_and_netrc_serves_too(project, server, tmp_path):
    basic = "Basic " + base64.b64encode(f"me:{TOKEN}".encode()).decode()
    server.intercept = lambda handler: handler.headers["Authorization"] != basic and handler.reply(401)
    no_variable = {"ATOMIC_TOKEN_127_0_0_1": None}
    assert "The token was refused" in fails(project)
    write(tmp_path, {"netrc": f"default login me password {TOKEN}\n"})
    assert "Set ATOMIC_TOKEN_127_0_0_1" in fails(project, env=no_variable)
    write(tmp_path, {"netrc": f"machine 127.0.0.1 login me password {TOKEN}\n"})
    atomic(project, "download", "greeter", env=no_variable)


def test_a_token_belongs_to_one_host_and_never_travels_in_the_clear(monkeypatch):
    assert token_variable("my-forge.Example.com") == "ATOMIC_TOKEN_my__forge_example_com"
    monkeypatch.setenv("ATOMIC_TOKEN_MY__FORGE_EXAMPLE_COM", TOKEN)
    assert authorization("my-forge.example.com") == f"Bearer {TOKEN}"
    for other in ("my..forge.example.com", "my-forge_example.com", "my-forge.example.com.evil.test"):
        assert authorization(other) is None
    assert may_carry_token("https", "forge.example.com", proxied=True)
    assert may_carry_token("http", "::1", proxied=False)
    for host, proxied in (("forge.example.com", False), ("127.0.0.1.example.com", False), ("127.0.0.1", True)):
        assert not may_carry_token("http", host, proxied=proxied)


@pytest.mark.parametrize(
    "address", ["http://me:{}@127.0.0.1:1/", "https://{}@127.0.0.1:1/a.git", "http://127.0.0.1:1/?key={}"]
)
def test_an_address_with_a_secret_is_refused_unseen(project, address):
    assert "ATOMIC_TOKEN_" in fails(project, "sources", "add", "team", address.format(TOKEN))


@pytest.fixture
def secure(project, site, tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with serve(site, context) as server:
        use_source(project, server.url)
        yield server


def test_a_company_ca_works_and_the_error_says_how(project, secure, tmp_path):
    assert "SSL_CERT_FILE" in fails(project)
    assert secure.requests == []
    atomic(project, "download", "greeter", env={"SSL_CERT_FILE": str(tmp_path / "ca.pem")})


@pytest.mark.parametrize("spell", [str.upper, str.lower])
def test_proxy_variables_are_honoured(project, secure, tmp_path, spell):
    with serve(tmp_path) as proxy:
        variables = {"SSL_CERT_FILE": str(tmp_path / "ca.pem"), spell("HTTPS_PROXY"): proxy.url}
        atomic(project, "info", "greeter", env=variables | {spell("NO_PROXY"): "example.com, 127.0.0.1"})
        assert proxy.requests == []
        atomic(project, "download", "greeter", env=variables)
        assert [(path, headers["Authorization"]) for path, headers in proxy.requests] == [(secure.url[8:], None)]


def test_a_proxy_is_named_without_its_password(project, secure):
    port = free_port()
    assert f"through the proxy 127.0.0.1:{port}" in fails(
        project, env={"HTTPS_PROXY": f"http://me:{TOKEN}@127.0.0.1:{port}"}
    )
    assert tree(project).keys() == {"atomic.toml"}
