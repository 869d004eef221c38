import io

import pandas as pd
import pytest

from bagging_core import analyze
from tests.support.pages import Page
from tests.support.series import sales

SAVED = "A file that this page or the command line saved"
FRAME = sales(140, offers=0.3)[0]


def test_a_series_opens_on_its_forecast_and_the_controls_reach_it():
    page = Page("your-data?data=upload&effort=quick")
    page.upload("sales.csv", FRAME.to_csv(index=False).encode())
    assert {"forecast", "past", "fan"} <= set(page.charts())
    assert any('does without "offer"' in note for note in page.notes())
    page.move("Days ahead", 14).select("Series", "south").select("Sum", "By week")
    rows = pd.read_csv(io.BytesIO(page.download("Download the forecast")))
    weeks = rows.query("shop == 'south'")["prediction"].to_numpy().reshape(2, 7).sum(axis=1)
    (drawn,) = (x for x in page.traces("forecast") if x["name"] == "Forecast")
    assert len(rows) == 42 and list(drawn["y"]) == pytest.approx(weeks)
    assert any(f"at {weeks.mean():,.0f} a week" in finding for finding in page.findings())
    page.move("Days ahead", 1).select("Sum", "By month")
    assert any("no whole month" in finding for finding in page.findings())


def test_a_saved_model_forecasts_on_the_page():
    model = analyze(FRAME, "sales", members=5).model_file()
    page = Page("your-data").upload("sales.model", model, SAVED).select("Use the model", "Forecast")
    assert "forecast" in page.charts() and not page.problems()
