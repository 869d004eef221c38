def test_reading_text_loads_no_library_for_other_formats(python):
    code = (
        "import sys, bagging_core.exports.spreadsheet, bagging_core.tables as tables;"
        "tables.read_table(b'a,b\\n1,x\\n2,y\\n'); print(*sys.modules)"
    )
    later = {"babel", "xlrd", "python_calamine", "pyarrow.parquet", "sklearn", "scipy.stats"}
    assert not later & set(python("-c", code).stdout.split())
