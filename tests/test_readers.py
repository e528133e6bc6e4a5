"""Whatever a forge sends, a reader gives a safe value or the one error."""

import json
from contextlib import suppress
from pathlib import PurePosixPath, PureWindowsPath

import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement

from assembler.model import archive
from assembler.model.errors import AtomicError
from assembler.model.index import Index, Listing, Release, dump_index
from assembler.model.manifest import manifest_of
from assembler.model.snapshot import File, check_contents
from assembler.model.text import decode, encode_like
from tests.harness import package

TEXT = st.text(max_size=12) | st.sampled_from(["greeter", "1.0", "a>=1", "a:B", "0" * 64, "../a", ">=3.11"])
VALUES = st.recursive(
    TEXT | st.integers(-5, 5) | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "input", "required"]), inner),
    max_leaves=5,
)
PARTS = st.sampled_from(["a", "A", "b.py", "..", ".", "", "nul", "c:", "d\\e", "é", "x ", ".git"])
PATHS = st.lists(PARTS, min_size=1, max_size=3).map("/".join)
PACKED = archive.pack({path: File(text.encode()) for path, text in package().items()}, compress=True)
many = settings(max_examples=300)


def changed(*keys):
    return st.dictionaries(st.sampled_from(keys), VALUES, max_size=2)


@many
@given(st.dictionaries(PATHS, st.builds(File, st.binary(max_size=20), st.booleans()), max_size=3), st.booleans())
def test_an_archive_gives_back_its_files_or_is_refused(files, compress):
    try:
        check_contents(dict.fromkeys(files, 0), "x")
    except AtomicError:
        return
    assert archive.unpack(archive.pack(files, compress=compress), "x") == files
    assert len({path.lower() for path in files}) == len(files)
    for path in (kind(text) for text in files for kind in (PurePosixPath, PureWindowsPath)):
        assert not path.anchor
        assert not {"..", ".git", "nul"} & set(path.parts)


@settings(max_examples=1500)
@given(st.dictionaries(st.integers(0, len(PACKED) - 1), st.integers(0, 255), min_size=1, max_size=4), st.integers(0, 9))
def test_a_damaged_archive_never_crashes_the_reader(damage, cut):
    data = bytes(damage.get(place, byte) for place, byte in enumerate(PACKED))
    with suppress(AtomicError):
        files = archive.unpack(data if cut else data[: min(damage)], "x")
        assert all(".." not in path.split("/") for path in files)


@many
@given(
    changed("name", "version", "description", "dependencies", "requires-python"),
    changed("aliases", "tags", "entry", "env", "examples", "requires", "shared", "category"),
)
def test_a_manifest_is_well_typed_or_refused(project, atomic):
    document = {"project": {"name": "greeter", "version": "1"} | project, "tool": {"atomic": atomic}}
    with suppress(AtomicError):
        manifest = manifest_of({"pyproject.toml": File(tomlkit.dumps(document).encode(errors="replace"))}, "x")
        assert manifest.name.isidentifier()
        assert all(isinstance(text, str) for text in (manifest.description, *manifest.tags, *manifest.aliases))
        assert all(Requirement(line).name for line in manifest.dependencies)
        assert all(path.count("/") == 1 for path in manifest.shared)


@given(st.binary(max_size=60))
def test_any_bytes_as_a_manifest_or_an_index_are_refused(data):
    for read in (lambda: manifest_of({"pyproject.toml": File(data)}, "x"), lambda: Index(data, "team", "x")):
        with suppress(AtomicError):
            raise AssertionError(read())


@many
@given(changed("format", "tools"), changed(*Listing._fields, "releases"), changed(*Release._fields))
def test_an_index_is_well_typed_or_refused(top, tool, release):
    document = json.loads(dump_index([(Listing("", "greeter", "1", "", "", [], []), [Release("1", "0" * 64, 1)])]))
    document["tools"][0]["releases"][0] |= release
    document["tools"][0] |= tool
    with suppress(AtomicError):
        index = Index(json.dumps(document | top).encode(), "team", "x")
        for listing in index.listings:
            assert listing.name.isidentifier()
            assert all(isinstance(text, str) for text in (listing.description, *listing.tags))
            assert all(len(found.path) == 77 and found.size > 0 for found in index.releases(listing.name))


@given(
    st.lists(st.text("ab é#", max_size=3), unique=True), st.data(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])
)
def test_text_is_written_back_as_it_was_saved(lines, data, encoding):
    saved = "".join(line + data.draw(st.sampled_from(["\n", "\r\n"])) for line in lines).encode(encoding)
    assert encode_like(saved, decode(saved)) == saved
