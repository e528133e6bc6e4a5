"""A built forge behind real nginx, with the configuration that the docs give, and its pages in real Chromium."""

import re
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import pytest
import trustme

from tests.harness import GREETER, REPOSITORY, atomic, edit, publish, refused, write
from tests.servers import free_port, serve

pytestmark = pytest.mark.integration
BUILD = ("forge", "build", "forge", "--out", "site")


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or pytest.skip(f"{name} is not installed")


@pytest.fixture
def nginx(tmp_path):
    authority, port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(tmp_path / "forge.pem")
    [server] = re.findall(r"```nginx\n(.*?)```", (REPOSITORY / "docs/hosting.md").read_text("utf-8"), re.S)
    for documented, here in (
        ("443", f"127.0.0.1:{port}"),
        ("/srv/forge", f"{tmp_path}/site"),
        ("/etc/ssl/forge", tmp_path),
    ):
        server = server.replace(documented, str(here))
    server = server.replace("fullchain.pem", "forge.pem").replace("key.pem", "forge.pem")
    temporary = "".join(
        f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    settings = f"daemon off; master_process off; pid {tmp_path}/pid; events {{}}\n"
    write(tmp_path, {"nginx.conf": f"{settings}http {{ {temporary} access_log {tmp_path}/access.log;\n{server} }}"})
    with subprocess.Popen([program("nginx"), "-e", "stderr", "-c", tmp_path / "nginx.conf"]) as process:
        for _ in range(200):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        yield f"https://localhost:{port}", process
        process.terminate()


def test_a_private_forge_on_nginx(project, tmp_path, nginx, monkeypatch):
    url, process = nginx
    monkeypatch.setenv("no_proxy", "localhost")
    publish(tmp_path / "forge")
    atomic(tmp_path, *BUILD)
    assert "SSL_CERT_FILE" in refused(project, "sources", "add", "team", url)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert "ATOMIC_TOKEN_localhost" in refused(project, "sources", "add", "team", url)
    monkeypatch.setenv("ATOMIC_TOKEN_localhost", "choose-a-long-random-token")
    atomic(project, "sources", "add", "team", url)

    publish(tmp_path / "forge", version="1.1.0", files={"tool/main.py": GREETER.replace("Goodbye", "Farewell")})
    atomic(tmp_path, *BUILD)
    atomic(project, "download", "greeter@1.0.0")
    edit(project / "greeter/tool/main.py", "Hello", "Howdy")
    time.sleep(1.1)  # Within the second of a change, the index is never asked for conditionally.
    assert atomic(project, "update", "--json").json["files"] == {}
    atomic(project, "update", "greeter@latest")
    assert (project / "greeter/tool/main.py").read_text() == GREETER.replace("Goodbye", "Farewell").replace(
        "Hello", "Howdy"
    )
    assert '/index.json HTTP/1.1" 304' in (tmp_path / "access.log").read_text()

    process.terminate()
    process.wait()
    atomic(project, "remove", "greeter")
    atomic(project, "download", "greeter@1.0.0", "--offline")
    assert (project / "greeter/tool/main.py").read_text() == GREETER


def test_the_catalogue_filters_and_runs_nothing_from_a_package(tmp_path):
    from playwright.sync_api import sync_playwright

    attack = '"><img src=x onerror="window.ran=1"><script>window.ran=1</script>'
    readme = f"# Evil\n\n{attack}\n\n[click](javascript:window.ran=1) ![pixel](http://127.0.0.1:1/x)\n\n**Bold words**"
    publish(
        tmp_path / "forge",
        "evil",
        description=attack,
        category=attack,
        tags=[attack],
        limitations=[attack],
        files={"README.md": readme},
    )
    publish(tmp_path / "forge", "zebra", description="Counts stripes.", category="animals", tags=["savannah"])
    publish(tmp_path / "forge", "yak", category="animals")
    atomic(tmp_path, *BUILD)
    with serve(tmp_path / "site") as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium")).new_page()
        requested = []
        page.on("request", lambda request: requested.append(request.url))

        def shown():
            return page.locator("#tools a:visible").all_inner_texts()

        page.goto(server.url)
        assert shown() == ["evil", "yak", "zebra"]
        assert f"atomic sources add team {server.url}/" in page.inner_text("header")
        page.locator("#filter").press_sequentially("Savan")
        assert shown() == ["zebra"]
        page.fill("#filter", "")
        page.get_by_role("button", name="animals").click()
        assert shown() == ["yak", "zebra"]
        page.get_by_role("button", name="animals").click()
        assert page.evaluate("window.ran") is None

        page.get_by_role("link", name="evil").click()
        assert page.inner_text("article strong") == "Bold words"
        assert attack in page.inner_text("aside")
        assert "atomic download evil" in page.inner_text("header")
        assert page.locator("img, body script, a[href^=javascript]").count() == 0
        assert page.evaluate("window.ran") is None
        assert all(url.startswith(server.url) for url in requested)

        light = page.evaluate("getComputedStyle(document.body).backgroundColor")
        page.emulate_media(color_scheme="dark")
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") != light
