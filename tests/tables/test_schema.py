import numpy as np
import pytest

from bagging_core.errors import InputError
from bagging_core.tables.new_rows import read_new_rows
from tests.support.files import prepared, shop, with_column, workbook

SHOP = shop()


def encoded(schema, source):
    return schema.encode(
        read_new_rows(schema, source.encode() if isinstance(source, str) else source)
    )


@pytest.fixture(scope="module")
def first():
    """Day-first dates, decimal commas, a unit and a missing code."""
    frame = SHOP.assign(day=SHOP.day.astype("M8[s]").dt.strftime("%d/%m/%Y"))
    frame["stock"] = frame.stock.map("{:,} kg".format).str.replace(",", ".")
    text = frame.to_csv(index=False, sep=";", decimal=",")
    return text, prepared(text, missing_codes=[("price", "-999")])


def test_new_rows_in_any_order_and_format(first):
    _, result = first
    new = SHOP.drop(columns="sold").assign(extra="?").iloc[:, ::-1].rename(columns=str.upper)
    for source in (new, new.to_csv(index=False), workbook(New=new), new.to_parquet()):
        np.testing.assert_array_equal(encoded(result.schema, source)[0], result.dataset.X)


def test_one_row_alone_gives_the_same_as_in_a_batch(first):
    text, result = first
    header, *lines = text.splitlines()
    typed = read_new_rows(result.schema, text.encode()).cells().to_dict("records")
    for line, cells, expected in zip(lines, typed, result.dataset.X, strict=True):
        np.testing.assert_array_equal(encoded(result.schema, f"{header}\n{line}")[0], [expected])
        np.testing.assert_array_equal(result.schema.encode(result.schema.row(cells))[0], [expected])


def test_the_first_file_settles_what_a_new_one_leaves_open(first):
    X, _ = encoded(first[1].schema, "town;day;price;stock\nZürich;01/02/1970;-999;1.234\n")
    np.testing.assert_array_equal(X[0, [1, -2, -1]], [31, np.nan, 1234])


def test_a_new_file_that_shows_its_own_ways_is_believed(first):
    X, _ = encoded(first[1].schema, "town,day,price,stock\nZürich,01/13/1970,0.5,1.234\n")
    np.testing.assert_array_equal(X[0, [1, -2, -1]], [12, 0.5, 1.234])


def test_absent_columns_are_named(first):
    with pytest.raises(InputError, match=r'lack 2 columns.*"day" and "stock"'):
        encoded(first[1].schema, SHOP[["town", "price"]])


def test_an_unseen_label_is_no_gap_but_an_unreadable_cell_is_and_both_are_reported(first):
    X, notes = encoded(
        first[1].schema, SHOP[:3].assign(town=["Oslo", " ZÜRICH", ""], stock=["some", 1, 2])
    )
    np.testing.assert_array_equal(X[:, [0, -1]], [[-1, np.nan], [2, 1], [np.nan, 2]])
    assert any('"town"' in note and '"Oslo" (1 row)' in note for note in notes)
    assert any('"stock"' in note and '"some"' in note for note in notes)


def test_a_row_of_blanks_in_a_frame_comes_back(first):
    assert np.isnan(encoded(first[1].schema, SHOP.reindex([0, -1, 1]))[0][1]).all()


@pytest.mark.parametrize(
    ("cells", "kinds", "new"),
    [
        (["01234", "10115"], {}, 1234),
        (["1", "2"], {"c": "category"}, "1.0"),
        (["NA", "SA", "US"], {}, "NA"),
    ],
)
def test_categories_that_a_single_row_could_misread(cells, kinds, new):
    schema = prepared(with_column(cells * 3), kinds=kinds).schema
    X, notes = schema.encode(schema.row({"c": new, "x": 1}))
    assert (X[0, 0], notes) == (0, ())


def test_files_without_a_header_match_by_position_with_or_without_the_target():
    frame = SHOP[["sold", "town", "price"]]
    result = prepared(frame.to_csv(index=False, header=False), target=1)
    for new in (frame, frame[["town", "price"]]):
        X, _ = encoded(result.schema, new[:1].to_csv(index=False, header=False))
        np.testing.assert_array_equal(X, result.dataset.X[:1])


def test_a_model_of_one_column_takes_a_file_of_one_column():
    schema = prepared("unit price;y\n" + "1,5;a\n2,5;b\n" * 3).schema
    np.testing.assert_array_equal(encoded(schema, "unit price\n3,5\n4,25\n")[0], [[3.5], [4.25]])
