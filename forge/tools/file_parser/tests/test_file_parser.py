import asyncio
import datetime
import zipfile
from pathlib import Path

import openpyxl
import pytest

from ..tool.file_parser import FileParserTool, FileParserToolConfig

CSV = "id,name,price\n007,Zoë,1.50\n012,Ann,20\n"
ROWS = [{"id": "007", "name": "Zoë", "price": "1.50"}, {"id": "012", "name": "Ann", "price": "20"}]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")


def call(config=None, **fields):
    tool = FileParserTool(FileParserToolConfig(**config or {}))
    result = tool.run(tool.input_schema(**fields))
    assert tool.output_schema.model_validate_json(result.model_dump_json()) == result
    return result


def parse(name, data, **fields):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return call(path=name, **fields)


def workbook(*rows, formats=(), rewrite=(b"", b"")):
    book = openpyxl.Workbook()
    book.active["A1"] = "Notes come first"
    sheet = book.create_sheet("Data")
    for row in rows:
        sheet.append(row)
    for cell, number_format in dict(formats).items():
        sheet[cell].number_format = number_format
    book.save("draft.xlsx")
    with zipfile.ZipFile("draft.xlsx") as draft, zipfile.ZipFile("b.xlsx", "w", zipfile.ZIP_DEFLATED) as final:
        for name in draft.namelist():
            final.writestr(name, draft.read(name).replace(*rewrite))
    return "b.xlsx"


@pytest.mark.parametrize(
    "saved",
    [
        CSV,
        CSV.encode("utf-8-sig"),
        CSV.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        *(CSV.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", ",\n", "\n,,\n")),
        *(CSV.replace(",", sign) for sign in (";", "|", " , ")),
        "sep=:\n" + CSV.replace(",", ":"),
        '"id";"name";"price"\n"007";"Zoë";"1.50"\n"012";"Ann";"20"',
        "Orders\n" + CSV,
        "Orders,,\n,,\n" + CSV,
        "# made today, by us\n" + CSV,
    ],
)
def test_a_table_however_it_was_saved(saved):
    result = parse("T.CSV", saved)
    assert (result.rows, result.columns, result.total_rows, result.warnings) == (ROWS, list(ROWS[0]), 2, [])


def test_no_value_is_guessed():
    values = ["007", "01/02/2024", "1.234", "1,5", "1e5", "NA", "true", "12345678901234567890"]
    result = call(content="a;b\n" + "".join(f"x;{value}\n" for value in values), format="csv")
    assert [row["b"] for row in result.rows] == values


def test_no_cell_is_lost():
    result = parse("t.csv", 'Title\n\n,a,a,a_3\n0," x\r\ny ",2,3\n1,\n', trim=False)
    assert result.preamble == ["Title"]
    assert result.rows == [
        {"column_1": "0", "a": " x\ny ", "a_3_": "2", "a_3": "3"},
        {"column_1": "1", "a": None, "a_3_": None, "a_3": None},
    ]


@pytest.mark.parametrize(
    ("text", "answer", "first"),
    [
        ("1,2\n3,4\n", {"header_row": 0}, {"column_1": "1", "column_2": "2"}),
        ("price\n1,5\n2,5\n", {"delimiter": ";"}, {"price": "1,5"}),
        ("name\nLee, Ann\nKim, Bo\n", {"delimiter": "tab"}, {"name": "Lee, Ann"}),
        ("a,b;c\nd,e;f\n", {"delimiter": ";"}, {"a,b": "d,e", "c": "f"}),
        ("Report,Sales\n\nitem,sold\ntea,4\n", {"header_row": 3}, {"item": "tea", "sold": "4"}),
        ("Who,,What\na,b,c\nx,y,1\n", {"header_row": 2}, {"a": "x", "b": "y", "c": "1"}),
        ("a,b\n1,2\nv,w,x,y,z\n3,4\n", {"header_row": 1}, {"a": "1", "b": "2"}),
    ],
)
def test_where_two_readings_fit_it_asks(text, answer, first):
    assert parse("t.csv", text).error_code == "ambiguous"
    assert parse("t.csv", text, **answer).rows[0] == first


def test_a_value_of_two_lines_is_not_a_gap_above_another_header():
    assert len(parse("t.csv", 'a,b\n1,"x\ny"\nnone,z\n2,z\n').rows) == 3


def test_years_can_be_column_names():
    assert parse("t.csv", "region,2023,2024\nnorth,1,2\n").columns == ["region", "2023", "2024"]


def test_units_and_totals_are_kept_and_pointed_out():
    result = parse("t.csv", "item,weight\n,kg\ntea,2\nTotal,2\n")
    assert len(result.rows) == 3
    assert ["units" in result.warnings[0], "offset 2 looks like a total" in result.warnings[1]] == [True, True]


@pytest.mark.parametrize(
    ("name", "text"), [("t.csv", "a,b\nx,y\nx,y,z\nx,y\n"), ("t.jsonl", '{"a":"x","b":"y"}\n\n{\n{"a":"x","b":"y"}\n')]
)
def test_a_bad_row_is_named_and_can_be_passed(name, text):
    result = parse(name, text)
    assert (result.rows, result.error[:6]) == ([{"a": "x", "b": "y"}], "Line 3")
    assert call(path=name, offset=result.next_offset).rows == result.rows


def test_stray_quotation_marks():
    assert "line 2" in parse("t.tsv", 'a\tb\n"open\tx\ny\tz\n').error
    assert call(path="t.tsv", quoted=False).rows[0] == {"a": '"open', "b": "x"}


def test_another_encoding_is_asked_for():
    assert "encoding" in parse("t.csv", CSV.encode("cp1252")).error
    assert call(path="t.csv", encoding="cp1252").rows == ROWS


def test_pages_follow_the_file_as_it_changes():
    tool = FileParserTool()

    def page(offset):
        result = asyncio.run(tool.run_async(tool.input_schema(path="t.txt", offset=offset, limit=2)))
        return "".join(row["text"] for row in result.rows), result.next_offset, result.total_rows

    Path("t.txt").write_text("a\nb\nc\nd\ne\n")
    assert [page(0), page(2), page(0), page(4)] == [("ab", 2, None), ("cd", 4, None), ("ab", 2, None), ("e", None, 5)]
    assert [page(99), page(0)] == [("", None, 5), ("ab", 2, None)]
    Path("t.txt").write_text("a\nb\nX\nY\n")
    assert page(2) == ("XY", None, 4)


def test_a_page_ends_at_its_size_limit():
    assert parse("t.csv", CSV, config={"max_chars": 50}).next_offset == 1
    result = parse("t.json", '{"meta": 1, "items": [' + "1," * 99 + "1]}", config={"max_chars": 50})
    assert (result.error_code, "meta, items" in result.error) == ("too_large", True)
    assert call(path="t.json", select="/items", limit=1).total_rows == 100


def test_json():
    text = '{"a/b": [{"id": "007", "n": 0.12345678901234567891, "f": 0.1, "big": 1e999, "x": NaN, "s": "\\ud800"}, 2]}'
    assert parse("t.json", text.encode("utf-16"), select="/a~1b").rows == [
        {"id": "007", "n": "0.12345678901234567891", "f": 0.1, "big": "1e999", "x": "NaN", "s": "\\ud800"},
        {"value": 2},
    ]
    assert parse("t.json", '{"a": 1}', by_key=True).rows == [{"key": "a", "value": 1}]
    assert "keys there are: a" in call(path="t.json", select="b").error


def test_toml():
    result = parse("t.toml", "[[a]]\r\nday = 2024-02-01\r\nn = 1_0.5\r\n".encode("utf-8-sig"), select="a")
    assert result.rows == [{"day": "2024-02-01", "n": 10.5}]


def test_yaml_keeps_what_older_yaml_would_change():
    texts = ["007", "08", "NO", "on", "12:30", "1_000", "2024-02-01", "01.5"]
    assert [row["value"] for row in parse("t.yml", f"[{', '.join(texts)}]").rows] == texts
    typed = parse("t.yml", "v: [7, -1.5, 0x1f, True, ~, '7', !!str 7, !!int '7', !Ref x]\n007: a").rows
    assert typed == [{"v": [7, -1.5, 31, True, None, "7", "7", 7, {"!Ref": "x"}], "007": "a"}]


def test_yaml_merges_and_documents():
    rows = parse("t.yaml", "a: &a {x: 1, y: 1}\nb: {y: 2, <<: *a}\n---\nc: 3\n---\n").rows
    assert rows == [{"a": {"x": 1, "y": 1}, "b": {"x": 1, "y": 2}}, {"c": 3}]


def test_yaml_runs_nothing():
    rows = parse("t.yaml", "!!python/object/apply:os.mkdir [made]").rows
    assert (rows, Path("made").exists()) == ([{"!!python/object/apply:os.mkdir": ["made"]}], False)


def test_xlsx_values():
    day = datetime.datetime(2024, 2, 1)
    cells = ["007", 7, 12345, 1.5, day.date(), day, datetime.timedelta(hours=26), True, "#N/A", "=1+1"]
    path = workbook(["Title"], [], list("abcdefghij"), cells, formats={"B4": "000", "C4": r"000\-000", "D4": "00"})
    result = call(path=path)
    assert (result.sheet, result.sheets, result.preamble) == ("Data", ["Sheet", "Data"], ["Title"])
    assert list(result.rows[0].values()) == [
        *("007", "007", "012-345", 1.5, "2024-02-01", "2024-02-01T00:00:00", "26:00:00", True, "#N/A", "=1+1")
    ]
    assert call(path=path, sheet="sheet").columns == ["Notes come first"]
    assert call(path=path, sheet="other").error_code == "not_found"


def test_xlsx_formulas_give_their_saved_result():
    path = workbook(["a", "b"], [1, 2], [3, "=A3*2"], rewrite=(b"<f>A3*2</f>", b"<f>A3*2</f><v>6</v>"))
    assert call(path=path).rows == [{"a": 1, "b": 2}, {"a": 3, "b": 6}]


def test_xlsx_that_declares_too_small_a_size():
    result = call(path=workbook(["a", "b"], [1, 2], [3, "1,5"], rewrite=(b"A1:B3", b"A1:A1")))
    assert result.rows == [{"a": 1, "b": 2}, {"a": 3, "b": "1,5"}]
    assert "both numbers and text" in result.warnings[0]


def test_xlsx_cells_that_are_not_what_they_seem_are_pointed_out():
    result = call(path=workbook(["id", "price", "date", "salary"], ["007", "1.234,5", 45323, 45323]))
    assert result.rows == [{"id": "007", "price": "1.234,5", "date": 45323, "salary": 45323}]
    assert [warning.split("'")[1] for warning in result.warnings] == ["price", "date"]


def test_xlsx_that_unpacks_to_too_much():
    path = workbook(["a", "b"], rewrite=(b"<sheetData>", b"<sheetData>" + b" " * 2_000_000))
    assert call({"max_document_bytes": 1_000_000}, path=path).error_code == "too_large"


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40))
REFUSED = {
    "twice.json": ('{"a": 1, "a": 2}', "twice"),
    "twice.yaml": ("a: 1\na: 2", "line 2"),
    "comma.json": ("[1,]", "trailing commas"),
    "empty.json": ("", "empty"),
    "fenced.csv": ("```csv\n" + CSV + "```", "fence"),
    "pasted.yaml": ("a:\n\xa0\xa0b: 1", "no-break"),
    "loop.yaml": ("&a [*a]", "refers to nothing"),
    "aliases.yaml": (ALIASES, "characters"),
    "deep.json": ("[" * 100_000, "nested"),
    "deeper-than-allowed.json": ("[" * 300 + "]" * 300, "nested"),
    "deep.yaml": ("[" * 100_000, "nest"),
    "deep.toml": ("a." * 100_000 + "a = 1", "nested"),
    "old.xls": ("", "Save the file as xlsx"),
    "text.xlsx": (CSV, "not a readable xlsx"),
    "image.png": ("GIF8\0\0", "binary"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_their_cause(name):
    text, cause = REFUSED[name]
    assert cause in parse(name, text).error


def test_limits_of_size_and_time():
    assert parse("t.json", "[1, 2]", config={"max_document_bytes": 5}).error_code == "too_large"
    assert parse("t.txt", "\n" * 3_000_000, offset=10**9, config={"timeout": 0.01}).error_code == "timeout"


def test_paths_follow_the_policy():
    assert parse("../t.csv", CSV).error_code == parse(".env", "KEY=1").error_code == "not_allowed"
    assert call({"allowed_roots": [".."]}, path="t.csv").rows == ROWS
    assert call(path="none.csv").error_code == "not_found"


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"content": CSV},
        {"content": CSV, "path": "t.csv"},
        {"content": CSV, "format": "csv", "delimiter": "::"},
        {"content": CSV, "format": "csv", "header_row": 9},
    ],
)
def test_bad_input(fields):
    assert call(**fields).error_code == "invalid_input"


def as_excel_saves(items, numbers, ending="</sst>"):
    """One column of references into a table of shared text, in a sheet that declares no size."""
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    rows = "".join(f'<row><c t="s"><v>{number}</v></c></row>' for number in numbers)
    with zipfile.ZipFile(workbook()) as draft:
        parts = {name: draft.read(name) for name in draft.namelist()}
    parts["xl/worksheets/sheet2.xml"] = f"<worksheet {space}><sheetData>{rows}</sheetData></worksheet>"
    parts["xl/sharedStrings.xml"] = f"<sst {space}>{''.join(f'<si>{item}</si>' for item in items)}{ending}"
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    listed = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].decode().replace("</Types>", listed)
    with zipfile.ZipFile("b.xlsx", "w") as final:
        for name, data in parts.items():
            final.writestr(name, data)
    return {"path": "b.xlsx", "sheet": "Data", "header_row": 1}


def test_shared_text_is_read_as_excel_shows_it():
    items = [
        "<t>name</t>",
        "<r><t>Bo</t></r><r><rPr><b/></rPr><t>ld</t></r>",
        "<t>東京</t><rPh><t>トウキョウ</t></rPh>",
        "<t>a_x005F_x000D_ box005F_1</t>",
    ]
    found = call(**as_excel_saves(items, [0, 3, 1, 2, 1])).rows
    assert [row["name"] for row in found] == ["a_x000D_ box005F_1", "Bold", "東京", "Bold"]
    assert call(**as_excel_saves(items, [0, 4])).error_code == "invalid_input"


def test_a_first_page_needs_only_the_start_of_the_shared_text():
    book = as_excel_saves([f"<t>item {number}</t>" for number in range(5000)], range(5000), ending="<damaged")
    assert call(**book, limit=1).rows == [{"item 0": "item 1"}]


def test_broken_print_settings_do_not_hide_the_cells():
    area = b'<definedNames><definedName name="_xlnm.Print_Titles" localSheetId="1">#N/A</definedName></definedNames>'
    path = workbook(["a", "b"], [1, 2], rewrite=(b"<calcPr", area + b"<calcPr"))
    assert b"#N/A" in zipfile.Path(path, "xl/workbook.xml").read_bytes()
    assert call(path=path).rows == [{"a": 1, "b": 2}]
