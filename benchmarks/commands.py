"""atomic's commands beside its peers', then alone as their input grows tenfold.

    python benchmarks/commands.py

It installs a wheel of this checkout and the peers into a temporary folder, so it needs uv, npm, git, a Python 3.12, and
Linux or macOS. The two sides of a row run in turn, and each run is checked to have done its work.
"""

import argparse
import os
import shutil
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import samples
from peers import Copier, Cruft, Jsrepo
from timing import Job, measure, serving
from workshop import UV, Workshop

FEW, MANY = 13, 10_000
BUNDLED = [
    *("calculator", "datetime", "webpage", "pdf", "searxng", "tavily", "bocha"),
    *("wikipedia", "arxiv", "hackernews", "weather", "youtube-transcript", "fia"),
]
LIBRARIES = (
    "import gc; gc.disable(); import typer, urllib3, urllib.request, filelock, packaging.specifiers, tomllib; "
    "gc.freeze(); print('imported')"
)
Check = Callable[[Path, str], bool]
Row = tuple[str, Job, str, Job]


def shows(text: str, times: int = 1) -> Check:
    return lambda project, output: output.count(text) >= times


def has(pattern: str, times: int = 1) -> Check:
    return lambda project, output: len(list(project.glob(pattern))) >= times


def downloaded(count: int) -> Check:
    return lambda project, output: samples.are_downloaded(project, count)


def merged(count: int) -> Check:
    return lambda project, output: samples.are_merged(project, count)


class Scenes:
    def __init__(self, shop: Workshop, url: str) -> None:
        self.shop, self.url, self.atomic = shop, url, shop.atomic
        self.empty = samples.write(shop.folder / "empty", {})

    def forge(self, count: int) -> Path:
        """Large forges have one Python file a tool, since only their index is timed."""
        folder = self.shop.folder / f"forge{count}"
        if not folder.exists():
            samples.write_forge(folder, count, files=6 if count < 1000 else 1)
            self.shop.run([self.atomic, "forge", "build", folder, "--out", f"www/atomic{count}"])
        return folder

    def client(self, count: int, route: str = "") -> Path:
        self.forge(count)
        settings = f'[sources.team]\nlocation = "{self.url}{route}/atomic{count}"\n'
        return samples.write(self.shop.folder / f"client{count}{route}", {"atomic.toml": settings})

    def edited(self, count: int) -> Path:
        """A project with an edit in each tool, whose source, a folder, has moved on."""
        project, forge = self.shop.folder / f"edited{count}", self.shop.folder / f"moving{count}"
        if not project.exists():
            self.shop.run(
                [self.atomic, "sources", "add", "team", samples.write_forge(forge, count), "--project", project]
            )
            self.shop.run([self.atomic, "download", "--all", "--source", "team"], project)
            samples.edit_tools(project, count)
            samples.write_forge(forge, count, released=True)
        return project

    @cached_property
    def jsrepo(self) -> Jsrepo:
        peer = Jsrepo(self.shop)
        for count in (FEW, MANY):
            peer.publish(self.forge(count), count, self.shop.folder / f"www/jsrepo{count}")
        return peer

    def jsrepo_job(self, arguments: list[str], check: Check, count: int = FEW, route: str = "") -> Job:
        project = self.jsrepo.project(f"jsrepo{count}{route}", f"{self.url}{route}/jsrepo{count}")
        return Job([self.jsrepo.program, *arguments], project, check)

    def beside_jsrepo(self) -> Iterator[Row]:
        atomic, names = self.atomic, samples.names(FEW)
        their_list = self.jsrepo_job(["list"], shows(names[-1]))
        yield "`list`, bundled", Job([atomic, "list"], self.empty, shows("calculator")), "jsrepo", their_list
        for count in (1, FEW):
            ours = Job([atomic, "download", *BUNDLED[:count], "--no-deps"], self.empty, has("*/tool/_base.py", count))
            theirs = self.jsrepo_job(["add", *names[:count], "--yes"], downloaded(count))
            yield f"`download` {count}, bundled", ours, "jsrepo", theirs
        for route, where in (("", "loopback"), ("/slow", "loopback with 50 ms of latency")):
            client = self.client(FEW, route)
            theirs = self.jsrepo_job(["list"], shows(names[-1]), route=route)
            yield f"`list`, {where}", Job([atomic, "list"], client, shows(names[-1])), "jsrepo", theirs
            for count in (1, FEW):
                ours = Job([atomic, "download", *names[:count]], client, downloaded(count))
                theirs = self.jsrepo_job(["add", *names[:count], "--yes"], downloaded(count), route=route)
                yield f"`download` {count}, {where}", ours, "jsrepo", theirs
        floor = Job([atomic.with_stem("python"), "-c", LIBRARIES], self.empty, shows("imported"))
        theirs = self.jsrepo_job(["add", *names, "--yes"], downloaded(FEW))
        yield "Floor: importing the libraries of an HTTP download", floor, "jsrepo, 13 from loopback", theirs
        ours = Job([atomic, "search", "translate", "invoice"], self.client(MANY), shows("invoice_translate", 100))
        yield (
            "`search` in 10,000",
            ours,
            "jsrepo `list`",
            self.jsrepo_job(["list"], shows(samples.names(MANY)[-1]), MANY),
        )

    def beside_others(self) -> Iterator[Row]:
        shop, atomic = self.shop, self.atomic
        cruft = Cruft(shop)
        ours, theirs = self.edited(FEW), cruft.edited_project(FEW)
        edits = shows(samples.MY_EDIT[1], FEW)
        yield (
            "`diff`, 13 edited",
            Job([atomic, "diff"], ours, edits),
            "cruft",
            Job([cruft.program, "diff"], theirs, edits),
        )
        their_update = Job([cruft.program, "update", "--skip-apply-ask"], theirs, merged(FEW))
        yield "`update`, 13 edited", Job([atomic, "update"], ours, merged(FEW)), "cruft", their_update

        copier, made = Copier(shop), has("fresh/tool/fresh.py")
        shop.run([atomic, "new", "sample_tool", "--no-deps", "--project", "made"])
        copy = [
            copier.program,
            "copy",
            "--data",
            "name=fresh",
            copier.template_of(shop.folder / "made/sample_tool"),
            ".",
        ]
        yield (
            "`new`",
            Job([atomic, "new", "fresh", "--no-deps"], self.empty, made),
            "copier",
            Job(copy, self.empty, made),
        )

        their_help = Job(
            [shop.environment("atomic-agents", "atomic-agents").with_stem("atomic"), "--help"],
            self.empty,
            shows("usage"),
        )
        menu = Job([atomic], self.empty, shows(""), [(b"", b"Quit")])
        yield "The menu's first screen", menu, "Atomic Agents' `atomic --help`", their_help

    def beside_uv(self) -> Row:
        shop = self.shop
        project = samples.write(
            shop.folder / "bare",
            {"pyproject.toml": '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.12"\n'},
        )
        shop.run([self.atomic, "download", "calculator", "--no-deps", "--project", "peek"])
        needs = tomllib.loads((shop.folder / "peek/calculator/pyproject.toml").read_text())["project"]["dependencies"]
        installed = has(".venv/lib/*/site-packages/sympy")
        add = [self.atomic.with_stem("uv"), "add", "--python", self.atomic.with_stem("python"), *needs]
        ours = Job([self.atomic, "download", "calculator"], project, installed)
        return "`download calculator` with its install", ours, "`uv add` alone", Job(add, project, installed)

    def growing(self) -> Iterator[tuple[str, int, Callable[[int], Job]]]:
        """Each job with its usual size."""

        def in_project(arguments: str, check: Callable[[int], Check]) -> tuple[str, int, Callable[[int], Job]]:
            command = [self.atomic, *arguments.split()]
            return f"`{arguments}`, edited tools", 20, lambda count: Job(command, self.edited(count), check(count))

        def in_forge(arguments: str, text: str) -> tuple[str, int, Callable[[int], Job]]:
            command = [self.atomic, *arguments.split()]
            return (
                f"`{arguments}`, tools on offer",
                MANY // 10,
                lambda count: Job(command, self.client(count), shows(text)),
            )

        first = samples.names(1)[0]
        yield in_project("status", lambda count: shows("edited, outdated", count))
        yield in_project("status --check", lambda count: shows("edited", count))
        yield in_project("diff", lambda count: shows(samples.MY_EDIT[1], count))
        yield in_project("update", merged)
        yield in_project("download --all --source team --force", lambda count: shows("Replaced", count))
        yield in_project("list --installed", lambda count: shows("1.0.0", count))
        yield in_project(f"restore {first}", lambda count: shows("Restored"))
        yield in_project(f"remove {first}", lambda count: shows("Removed"))
        yield in_project("doctor", lambda count: shows("No problems"))
        yield in_forge("list", first)
        yield in_forge("search wether", "weather")
        yield in_forge(f"info {first}", "tool/part0.py")
        yield in_forge(f"download {first}", "Downloaded")
        keys = [(b"", b"Quit"), (b"\r", b"README"), (b"t", b"ticket")]
        yield (
            "A key in the menu's filter, tools on offer",
            MANY // 10,
            lambda count: Job([self.atomic], self.client(count), shows(""), keys),
        )
        yield (
            "`forge build`, tools",
            MANY // 10,
            lambda count: Job(
                [self.atomic, "forge", "build", self.forge(count), "--out", "site"],
                self.empty,
                shows(f"{count:,} newly"),
            ),
        )


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.0f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def print_beside_peers(scenes: Scenes, rounds: int) -> None:
    rows = [*scenes.beside_jsrepo(), *scenes.beside_others(), scenes.beside_uv()]
    # Users' installs compile nothing ahead, and that would dwarf both sides of the last row.
    del scenes.shop.variables["UV_COMPILE_BYTECODE"]
    print_row("Work", "Ours, ms", "Peer", "Peer, ms", "Ratio", "Ours, MB", "Peer, MB")
    print_row("---", "--:", "---", *["--:"] * 4)
    for title, our_job, peer, their_job in rows:
        (ours, our_peak), (theirs, their_peak) = measure(scenes.shop, [our_job, their_job], rounds)
        print_row(title, ours, peer, theirs, f"{ours / theirs:.2f}", our_peak, their_peak)


def print_growth(scenes: Scenes, rounds: int) -> None:
    print()
    print_row("Work", "Size", "ms", "Ten times the size, ms", "Growth", "MB at that size")
    print_row("---", *["--:"] * 5)
    for title, size, job in scenes.growing():
        (small, _), (large, peak) = measure(scenes.shop, [job(size), job(size * 10)], rounds)
        print_row(title, f"{size:,}", small, large, f"{large / small:.1f}", peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--python", default=os.environ.get("ATOMIC_TEST_PYTHON312", "3.12"))
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--only", choices=["peers", "growth"])
    options = parser.parse_args()
    if not shutil.which("npm") or not shutil.which(UV[0]):
        parser.error("npm and uv must be installed")
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder, "www")) as url:
        shop = Workshop(Path(folder), options.python)
        scenes = Scenes(shop, url)
        shop.variables |= {"no_proxy": "127.0.0.1", "NO_COLOR": "1"}
        if options.only != "growth":
            print_beside_peers(scenes, options.rounds)
        if options.only != "peers":
            print_growth(scenes, min(options.rounds, 3))


if __name__ == "__main__":
    main()
