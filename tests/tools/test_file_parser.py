import csv
import io
import json
import tomllib
import tracemalloc

import openpyxl
import yaml
from file_parser.tool.file_parser import FileParserTool, FileParserToolConfig
from hypothesis import given, settings
from hypothesis import strategies as st

CELLS = st.text("a0é ,;|\t\"'\n#", min_size=1, max_size=6).filter(str.strip)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text("a0 :é\n#"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab0"), inner, max_size=3),
    max_leaves=8,
)


def all_rows(root=".", **fields):
    tool, rows, offset = FileParserTool(FileParserToolConfig(allowed_roots=[root])), [], 0
    while offset is not None:
        page = tool.run(tool.input_schema(offset=offset, **fields))
        assert page.error is None
        rows, offset = rows + page.rows, page.next_offset
    return rows


@settings(max_examples=300)
@given(st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=6), st.sampled_from(",;\t|"), st.integers(1, 4))
def test_what_a_csv_writer_wrote_comes_back(rows, delimiter, limit):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("x", "y", "z"), *rows])
    found = all_rows(content=file.getvalue(), format="csv", trim=False, limit=limit)
    assert found == [dict(zip("xyz", row, strict=True)) for row in rows]


@given(VALUES)
def test_json_and_yaml_come_back(value):
    for kind, dump in (("json", json.dumps), ("jsonl", json.dumps), ("yaml", yaml.safe_dump)):
        assert all_rows(content=dump({"v": value}), format=kind) == [{"v": value}]


@settings(max_examples=300)
@given(st.text("ab1-.:,;=\"'[]{}&*!<\n\t \0\\", max_size=30), st.sampled_from(["csv", "json", "jsonl", "toml", "yaml"]))
def test_any_text_gives_rows_or_an_error(text, kind):
    result = FileParserTool().run(FileParserTool.input_schema(content=text, format=kind))
    assert json.loads(result.model_dump_json())["error_code"] in (None, "invalid_input", "ambiguous")


def test_a_damaged_workbook_gives_the_same_rows_or_an_error(tmp_path):
    book = openpyxl.Workbook()
    for row in (["a", "b"], [1, "x"]):
        book.active.append(row)
    book.save(tmp_path / "b.xlsx")
    whole = (tmp_path / "b.xlsx").read_bytes()
    for place in range(0, len(whole), 97):
        (tmp_path / "b.xlsx").write_bytes(whole[:place] + b"\xff" + whole[place + 1 :])
        tool = FileParserTool(FileParserToolConfig(allowed_roots=[tmp_path]))
        result = tool.run(tool.input_schema(path="b.xlsx"))
        assert result.error_code in ("invalid_input", "too_large") or result.rows == [{"a": 1, "b": "x"}]


def test_the_first_page_does_not_load_the_file(tmp_path):
    (tmp_path / "big.csv").write_text("id,name\n" + "007,Ann\n" * 2_500_000)
    tool = FileParserTool(FileParserToolConfig(allowed_roots=[tmp_path]))
    tool.run(tool.input_schema(content="a", format="csv"))
    tracemalloc.start()
    try:
        assert len(tool.run(tool.input_schema(path="big.csv")).rows) == 100
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_real_project_files(sample_data):
    files = list((sample_data / "projects").rglob("*.toml"))
    assert files
    for file in files:
        assert all_rows(sample_data, path=str(file)) == [tomllib.loads(file.read_text(encoding="utf-8-sig"))]
