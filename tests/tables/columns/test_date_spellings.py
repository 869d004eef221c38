import datetime

import babel.dates
import pytest

from bagging_core.tables.columns.date_spellings import LANGUAGES
from tests.support.files import prepared, with_column


@pytest.mark.parametrize("language", LANGUAGES)
def test_months_in_capitals_are_dates_in_every_language(language):
    days = [datetime.date(2024, month, 15) for month in range(1, 13)]
    cells = [babel.dates.format_date(day, "d MMMM y", language) for day in days]
    capitals = [(x.replace("i", "İ") if language == "tr" else x).upper() for x in cells]
    found = prepared(with_column(capitals)).dataset.X[:, 0]
    assert found.tolist() == [(day - datetime.date(1970, 1, 1)).days for day in days]
