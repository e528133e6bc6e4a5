import asyncio
from pathlib import Path

import pytest

from ..tool.my_tool import (
    MyTool,
    MyToolConfig,
    MyToolInputSchema,
)

FILES = {
    "outside.txt": b"private",
    "work/.env": b"KEY=private",
    "work/plain.txt": b"one\ntwo\nthree\n",
    "work/windows.txt": b"\xef\xbb\xbfone\r\ntwo\r\nthree",
    "work/picture.png": b"\x89PNG",
    "work/long.txt": b"x" * 101,
}


@pytest.fixture
def tool(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> MyTool:
    (tmp_path / "work").mkdir()
    for path, data in FILES.items():
        (tmp_path / path).write_bytes(data)
    monkeypatch.chdir(tmp_path / "work")
    return MyTool(MyToolConfig(max_bytes=100))


@pytest.mark.parametrize("path", ["plain.txt", "windows.txt"])
def test_a_file_is_read_however_it_was_saved(tool: MyTool, path: str) -> None:
    assert tool.run(MyToolInputSchema(path=path)).lines == ["one", "two", "three"]


def test_a_range_of_lines(tool: MyTool) -> None:
    params = MyToolInputSchema(path="plain.txt", first_line=2, line_count=1)
    output = asyncio.run(tool.run_async(params))
    assert (output.lines, output.total_lines, output.error) == (["two"], 3, None)


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("../outside.txt", "not_allowed"),
        (".env", "not_allowed"),
        ("gone.txt", "not_found"),
        ("picture.png", "invalid_input"),
        ("long.txt", "too_large"),
    ],
)
def test_failures_have_codes(tool: MyTool, path: str, code: str) -> None:
    output = tool.run(MyToolInputSchema(path=path))
    assert (output.lines, output.error_code) == ([], code)
