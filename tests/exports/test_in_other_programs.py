"""What is saved, opened by the programs that people open it with."""

import csv
import datetime
import io
import shutil
import subprocess

import openpyxl
import pandas as pd
import pytest

from bagging_core import analyze
from bagging_core.cli import main
from bagging_core.exports.spreadsheet import rows_as_bytes, to_csv
from bagging_core.tables import read_table
from tests.support.files import sheet, shop

ATTACKS = ["=1+1", "x;=1+1;", "x,=1+1,", "x\t=1+1\t", "x\n=1+1\n", 'x;"=1+1";', "+1+1", " =1+1"]
ROWS = [["rate", "=2+2"], *([k + 0.5, attack] for k, attack in enumerate(ATTACKS))]
# A separator, and the number of a language that uses it: American English and German.
LOCALES = {",": 1033, ";": 1031, "\t": 1033}


@pytest.fixture(scope="module")
def calc(tmp_path_factory):
    """Opens files in LibreOffice Calc, and gives the sheet or the file that each has become."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    profile = f"-env:UserInstallation={tmp_path_factory.mktemp('profile').as_uri()}"

    def opened(files, separator=None, to="xlsx"):
        folder = tmp_path_factory.mktemp("calc")
        for name, content in files.items():
            (folder / name).write_bytes(content)
        # In UTF-8, from the first line, with spaces trimmed and formulas worked out.
        options = (
            separator and f"{ord(separator)},34,76,1,,{LOCALES[separator]},false,false,,,true,,true"
        )
        reading = [f"--infilter=CSV:{options}"] if options else []
        command = ["soffice", profile, "--headless", *reading, "--convert-to", to]
        subprocess.run([*command, "--outdir", "out", *files], cwd=folder, check=True, timeout=600)
        paths = {
            name: (folder / "out" / name).with_suffix("." + to.split(":")[0]) for name in files
        }
        if to != "xlsx":
            return {name: path.read_bytes() for name, path in paths.items()}
        return {name: openpyxl.load_workbook(path).active for name, path in paths.items()}

    return opened


@pytest.fixture(scope="module")
def download():
    frame = pd.DataFrame({"rate": [0.5, 7.5] * 20, "y": ["=3+3", "é;=4+4;"] * 20})
    predictor = analyze(frame, learner="tree", members=3, use=["rate"]).predictor()

    def predicted(content):
        found = predictor.predict_table(predictor.read(content))
        return rows_as_bytes(found.table, found.added)

    return predicted


def text(separator):
    decimal = "," if separator == ";" else "."
    rows = [[str(rate).replace(".", decimal), remark] for rate, remark in ROWS]
    csv.writer(stream := io.StringIO(), delimiter=separator).writerows(rows)
    return stream.getvalue().encode()


def formulas(page):
    return [cell.value for row in page.rows for cell in row if cell.data_type == "f"]


@pytest.mark.parametrize("separator", LOCALES)
def test_no_cell_runs_as_a_formula_in_any_locale(calc, download, separator):
    files = {f"{ord(mark)}.csv": download(text(mark)) for mark in LOCALES}
    files["ranked.csv"] = to_csv(pd.DataFrame(ROWS[1:], columns=ROWS[0]))
    pages = calc(files | {"unguarded.csv": text(",")}, separator)
    assert formulas(pages.pop("unguarded.csv"))
    assert not any(map(formulas, pages.values()))
    # In the file's own locale, its numbers and ours are numbers.
    own = list(pages[f"{ord(separator)}.csv"].values)
    assert [row[0] for row in own] == [row[0] for row in ROWS]
    assert [row[3] + row[4] for row in own[1:]] == pytest.approx([1] * len(ATTACKS))


def test_a_workbook_opens_with_its_cells_as_they_were(calc, download):
    rows = [
        ["rate", "code", "day", "remark"],
        [0.5, 4006382205267, datetime.datetime(2024, 1, 31), "007"],
    ]
    pages = calc({"own.xlsx": download(sheet(rows))})
    assert [list(row[:5]) for row in pages["own.xlsx"].values] == [
        [*rows[0], "prediction"],
        [*rows[1], "=3+3"],
    ]
    assert not formulas(pages["own.xlsx"])


SHOWN = {
    "00000": 1234,
    "#,##0.00 [$€-407]": 1234.5,
    '"$"#,##0.00_);("$"#,##0.00)': -1234.5,
    r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)': -1234.5,
    "0.00E+00": 1234.5,
    "0.0%": 0.125,
    "mmm-yy": 45000,
    "dd.mm.yyyy hh:mm": 45000.5,
    "h:mm": 1.1,
    "[h]:mm": 1.1,
    "General": 1.25,
}


def test_cells_look_as_they_did_from_each_kind_of_workbook(calc, download, monkeypatch):
    rows = [["rate", *(f"c{k}" for k in range(len(SHOWN)))], *[[0.5, *SHOWN.values()]] * 3]
    given = {"xlsx": sheet(rows, dict(zip("BCDEFGHIJKL", SHOWN, strict=True)))}
    given |= {to: calc({"in.xlsx": given["xlsx"]}, to=to)["in.xlsx"] for to in ("ods", "xls")}
    for raw in given.values():
        assert read_table(raw).cells().loc[0, ["c0", "c8"]].tolist() == ["01234", "02:24:00"]
    files = {f"from-{kind}.xlsx": download(raw) for kind, raw in given.items()}
    monkeypatch.setattr("bagging_core.exports.xlsx._may_be_large", lambda *_: True)
    files["zip64.xlsx"] = download(given["xlsx"])
    shown = calc(
        files | {"given.xlsx": given["xlsx"]}, to="csv:Text - txt - csv (StarCalc):44,34,76"
    )
    lines = {name: list(csv.reader(io.StringIO(raw.decode())))[1] for name, raw in shown.items()}
    expected = [cell.replace(" ", "") for cell in lines.pop("given.xlsx")]
    assert expected[1:4] == ["01234", "1,234.50€", "($1,234.50)"]
    for name, line in lines.items():
        assert [cell.replace(" ", "") for cell in line[: len(expected)]] == expected, name


def test_the_report_opens_from_disk_without_a_network(browser, tmp_path):
    shop(80).to_csv(file := tmp_path / "shop.csv", index=False)
    report = tmp_path / "report.html"
    assert main(["analyze", str(file), "--learner", "tree", "--report", str(report)]) == 0
    with browser.new_context(offline=True) as context:
        tab, errors, requests = context.new_page(), [], []
        tab.on("pageerror", lambda error: errors.append(error))
        tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(report.as_uri(), timeout=120_000)
        tab.wait_for_function("!document.querySelector('[data-figure]:not(.js-plotly-plot)')")
        assert tab.locator("[data-figure] .main-svg").count() > 5
        assert "sold" in tab.locator("h1").first.inner_text() and not errors
        assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
