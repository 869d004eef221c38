import io
import struct
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
import xlwt

from bagging_core.errors import InputError
from bagging_core.tables import Ambiguity, ReadOptions, read_table
from bagging_core.tables.new_rows import read_new_rows
from tests.support.files import assert_same, prepared, sheet, shop, workbook

SHOP = shop()
ROWS = [["region", "rate", "y"], *([None, k / 100, "ab"[k % 2]] for k in range(1, 9))]
ROWS[1][0], ROWS[5][0] = "north", "south"
MERGED = [(1, 4), (5, 8)]


def xlsx(rows):
    return sheet(rows, {"B": "0%"}, [f"A{first + 1}:A{last + 1}" for first, last in MERGED])


def xls(rows, far=None):
    book = xlwt.Workbook()
    page, percent = book.add_sheet("Data"), xlwt.easyxf(num_format_str="0.0%")
    for first, last in MERGED:
        page.merge(first, last, 0, 0)
    for (row, column), value in np.ndenumerate(np.array(rows, dtype=object)):
        if value is not None:
            page.write(row, column, value, percent)
    if far:
        page.write(*far, 1)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def zipped(parts):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return stream.getvalue()


def ods(rows, far=None):
    def cell(value):
        if value is None:
            return "<table:covered-table-cell/>"
        if isinstance(value, float):
            return f'<table:table-cell office:value-type="percentage" office:value="{value}"/>'
        span = ' table:number-rows-spanned="4"' * (value in ("north", "south"))
        return (
            f'<table:table-cell office:value-type="string"{span}>'
            f"<text:p>{value}</text:p></table:table-cell>"
        )

    lines = [f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows]
    if far:
        lines.append(
            f'<table:table-row table:number-rows-repeated="{far[0] - len(rows)}"/><table:table-row>'
            f'<table:table-cell table:number-columns-repeated="{far[1]}"/>{cell(1.0)}'
            "</table:table-row>"
        )
    table = f'<table:table table:name="Data">{"".join(lines)}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content>{table}</office:document-content>",
        }
    )


def xlsb(rows, far=None):
    """No library writes this format, so these are its fewest records."""

    def record(kind, content=b""):
        start = bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128])
        return start + bytes([len(content)]) + content

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def line(number, values):
        return record(0, struct.pack("<I13x", number)) + b"".join(
            record(6, struct.pack("<II", column, 0) + wide(value))
            if isinstance(value, str)
            else record(5, struct.pack("<IId", column, 1, value))
            for column, value in values
            if value is not None
        )

    data = [line(number, enumerate(row)) for number, row in enumerate(rows)]
    data += [line(far[0], [(far[1], 1.0)])] if far else []
    merged = [record(176, struct.pack("<4I", first, last, 0, 0)) for first, last in MERGED]
    page = [record(129), record(148, struct.pack("<4I", 0, 8, 0, 2)), record(145), *data]
    page += [record(146), record(177, struct.pack("<I", 2)), *merged, record(178), record(130)]
    styles = [record(47, struct.pack("<HH12x", 0, code)) for code in (0, 9)]
    entry = record(156, bytes(8) + wide("rId1") + wide("Data"))
    return zipped(
        {
            "xl/workbook.bin": record(131) + entry + record(144) + record(132),
            "xl/_rels/workbook.bin.rels": "<Relationships>"
            '<Relationship Id="rId1" Target="worksheets/sheet1.bin"/></Relationships>',
            "xl/styles.bin": b"".join([record(617, struct.pack("<I", 2)), *styles, record(618)]),
            "xl/worksheets/sheet1.bin": b"".join(page),
        }
    )


@pytest.mark.parametrize("save", [xlsx, xls, ods, xlsb])
def test_each_format_opens_with_its_percentages_and_merged_cells(save):
    cells = read_table(save(ROWS)).cells()
    assert cells.region.tolist() == ["north"] * 4 + ["south"] * 4
    assert cells.rate.tolist() == [f"{k}%" for k in range(1, 9)]
    with pytest.raises(InputError, match="truncated"):
        read_table(save(ROWS)[:700])


@pytest.mark.parametrize("save", [xls, ods, xlsb])
def test_a_stray_cell_is_refused_before_its_range_gets_memory(save):
    with pytest.raises(InputError, match="60,001 rows and 251 columns"):
        read_table(save(ROWS, far=(60_000, 250)))


def test_an_xls_file_whose_sectors_run_in_a_circle_is_refused():
    raw = bytearray(xls(ROWS))
    (table,) = struct.unpack_from("<i", raw, 76)
    # The last entry of its table of sectors, which no stream uses, names itself.
    struct.pack_into("<i", raw, 512 * (table + 2) - 4, 127)
    with pytest.raises(InputError, match="damaged"):
        read_table(bytes(raw))


@pytest.mark.parametrize("engine", ["openpyxl", "odf"])
def test_an_index_as_pandas_merges_it(engine):
    frame = SHOP.sort_values("town").astype({"day": "M8[s]"})
    frame.set_index(["town", "day"]).to_excel(stream := io.BytesIO(), engine=engine, startcol=2)
    assert_same(prepared(stream.getvalue()).dataset, prepared(frame).dataset)


def test_merged_titles_headers_and_footnotes_are_no_data():
    body = [[f"shop {k % 3}", k + 0.5, 2 * k + 0.5, k + 1.5] for k in range(8)]
    rows = [
        ["Report"],
        ["Shop", "Sales", None, "Costs"],
        [None, "net", "gross"],
        *body,
        ["Source: us"],
    ]
    table = read_table(sheet(rows, merged=["A1:D1", "A2:A3", "B2:C2", "D2:D3", "A12:D12"]))
    assert (table.columns, table.n_rows) == (("Shop", "Sales: net", "Sales: gross", "Costs"), 8)


def with_zeros(rows):
    with xlsxwriter.Workbook(stream := io.BytesIO()) as book:
        page = book.add_worksheet()
        for number, row in enumerate(rows):
            page.write_row(number, 0, row)
    return stream.getvalue()


@pytest.mark.parametrize("save", [sheet, with_zeros])
def test_formulas_without_saved_values_are_named(save):
    rows = [["a", "twice", "y"], *([k % 4, f"=2*A{k + 2}", "ab"[k % 2]] for k in range(9))]
    result = prepared(save(rows))
    assert result.dataset.columns == ("a",)
    assert any('"twice", formulas have no saved values' in note for note in result.notes)
    with pytest.raises(InputError, match=r'"twice".*formulas have no saved values'):
        prepared(save(rows), target="twice")
    schema = prepared("a,twice,y\n" + "1,2,a\n2,4,b\n" * 3).schema
    with pytest.raises(InputError, match='"twice", formulas have no saved values'):
        read_new_rows(schema, save(rows))


def test_the_sheet_with_the_target_or_the_models_columns_is_found():
    legend = pd.DataFrame({"column": ["sold", *map(str, range(30))], "meaning": "?"})
    raw = workbook(Legend=legend, Sales=SHOP, New=SHOP[:3])
    assert read_table(raw).sheet == "Legend"
    assert read_table(raw, target="Sold").sheet == "Sales"
    with pytest.raises(Ambiguity, match='not on the sheet "Legend", but on "Sales" and "New"'):
        read_table(raw, options=ReadOptions(sheet="Legend"), target="sold")
    schema, first = prepared(SHOP).schema, ReadOptions(sheet="Sales")
    assert read_new_rows(schema, workbook(Legend=legend, Rows=SHOP[:2]), first).sheet == "Rows"
    assert read_new_rows(schema, raw, first, own=ReadOptions(sheet="New")).n_rows == 3


def test_a_time_past_midnight_is_the_time_that_it_shows():
    rows = [["c", "y"], *([day, "ab"[k % 2]] for k, day in enumerate([0.5, 0.75, 1, 1.1, 2.25, 0]))]
    found = prepared(sheet(rows, {"A": "h:mm"})).dataset.X[:, 0]
    assert found / 3600 == pytest.approx([12, 18, 0, 2.4, 6, 0])


def test_ods_codes_get_their_zeros_from_the_style_of_their_column():
    archive = zipfile.ZipFile(io.BytesIO(ods([["c"], [1234.0], [56789.0]])))
    parts = {name: archive.read(name).decode() for name in archive.namelist()}
    parts["styles.xml"] = (
        '<styles><number:number-style style:name="N1"><number:number number:decimal-places="0" '
        'number:min-integer-digits="5"/></number:number-style>'
        '<style:style style:name="Postcode" style:data-style-name="N1"/></styles>'
    )
    column = '<table:table-column table:default-cell-style-name="Postcode"/>'
    content = parts["content.xml"].replace("percentage", "float")
    parts["content.xml"] = content.replace('"Data">', f'"Data">{column}')
    assert read_table(zipped(parts)).cells().c.tolist() == ["01234", "56789"]


@pytest.mark.parametrize("as_text", [False, True])
@pytest.mark.parametrize(
    "above",
    [
        [[None, None, 1, 2, 3]],
        [[1, 2, 3, 4, 5]],
        [["Item", 1, 2, 3, 4]],
        [["A survey", *[None] * 4], [None, 0.5, 0.2, 0.2, 0.1]],
    ],
)
def test_a_row_of_numbers_above_the_names_is_no_data(above, as_text):
    body = np.random.default_rng(0).normal(size=(30, 5)).round(2).tolist()
    rows = [*above, [*"abcd", "state"], *body]
    raw = pd.DataFrame(rows).to_csv(index=False, header=False).encode() if as_text else sheet(rows)
    table = read_table(raw)
    assert (table.columns, table.n_rows) == ((*"abcd", "state"), 30)
