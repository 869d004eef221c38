"""Columns that several people have filled in, each in their own way."""

import numpy as np
import pandas as pd
import pytest

from bagging_core.errors import InputError
from tests.support.files import prepared, report, with_column


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["yes", "yes", "Y", "y", "TRUE", "No", "No", "N", "n", "false"], ("No", "yes")),
        (["Y", "N"], ("N", "Y")),
        (["N", "NO", "S", "SO"], ("N", "NO", "S", "SO")),
    ],
)
def test_yes_and_no_are_one_label_each_however_they_are_typed(cells, expected):
    assert prepared(with_column(cells * 3)).dataset.features[0].levels == expected


def test_new_rows_may_shorten_yes_and_no():
    schema = prepared(with_column(["no", "yes"] * 9)).schema
    row = {entry.name: "1" for entry in schema.inputs}
    codes = [schema.encode(schema.row(row | {"c": cell}))[0][0, 0] for cell in ("N", "y", "maybe")]
    # An unseen label lies between the two known ones.
    assert codes == [0, 1, 0.5]


def test_units_that_cannot_be_converted_are_named():
    recurring = [f"{k} {'kg' if k % 2 else 'ml'}" for k in range(1, 31)]
    assert '("kg" and "ml")' in report(prepared(with_column(recurring * 3)), "c").notes[0]
    unique = [f"{'$' if k % 2 else '€'}{k}" for k in range(1, 61)]
    assert "different units" in report(prepared(with_column(unique)), "c").reason
    seats = [f"{row}{place}" for row in range(1, 15) for place in "ABC"]
    assert not report(prepared(with_column(seats * 3)), "c").notes


def test_a_target_of_ticks_and_blanks_is_told_what_it_lacks():
    frame = pd.DataFrame({"size": np.arange(30) % 7, "done": ["x", "", ""] * 10})
    with pytest.raises(InputError, match="missing in 20 rows; if that is an answer too"):
        prepared(frame, target="done")
