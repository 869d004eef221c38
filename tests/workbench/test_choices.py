import io
import json
import re

import pandas as pd
import pytest

from bagging_core import analyze
from bagging_core.analysis.setup import Setup
from bagging_core.workbench.columns import TITLE
from tests.support.pages import Page
from tests.support.traps import Maker
from tests.support.uploads import birds

pytestmark = pytest.mark.slow


def csv(frame):
    return frame.to_csv(index=False).encode()


def with_file(frame, link="members=10"):
    return Page(f"your-data?data=upload&{link}").upload("rows.csv", csv(frame))


@pytest.fixture
def classes():
    make = Maker(0)
    frame = make.ordinary_classes()
    return frame.assign(**{make.target: frame.pop(make.target)})


def test_the_page_opens_on_the_mix_and_agrees_with_python(classes):
    page = Page("your-data?effort=quick")
    assert page.control(re.compile("^An example, not your data")).value == "customers"
    page.upload("rows.csv", csv(classes), "Bring your own table")
    assert page.findings()[0] == analyze(classes, effort="quick").notes[0]
    climb = page.click("Scores").traces("scores")
    assert [trace["name"] for trace in climb][-2:] == ["Bagged trees", "The mix"]
    assert not page.warnings()


def test_a_leak_goes_back_with_one_click_and_out_with_another():
    make = Maker(1)
    frame = make.leaking()
    page = with_file(frame.assign(**{make.target: frame.pop(make.target)}))
    before = page.findings()[0]
    assert make.special in page.warnings()[0] and "100%" not in before
    role = f"Role of {make.special}"
    assert page.click(TITLE).chosen(role) == "Left out"
    assert "100%" in page.click(re.compile("^Put .* back")).findings()[0]
    assert page.chosen(role) == "Feature"
    assert page.click(re.compile("^Leave out")).findings()[0] == before


def test_the_column_that_a_nearly_perfect_score_rests_on_goes_with_one_click():
    make = Maker(1)
    frame = make.noise()
    page = with_file(
        frame.assign(y=frame.iloc[:, 0].abs() + make.random.normal(0, 0.01, make.rows))
    )
    assert f'rests on "{make.names[0]}"' in page.findings()[0]
    assert "none of the variation" in page.click(re.compile("^Leave out")).findings()[0]


def test_costs_reach_the_list_the_predictions_and_the_set_up(classes):
    page = (
        with_file(classes, "members=10&view=calls")
        .select("Class to find", "yes")
        .click("Costs")
        .move("A hit is worth", 9.0)
    )
    threshold = (
        analyze(classes, members=10).decide(positive="yes", hit=9, false_alarm=1).decision.threshold
    )
    assert f"threshold of {threshold:.1%}" in page.findings()[-1]
    ranked = pd.read_csv(io.BytesIO(page.download("Download the ranked list")))
    assert (ranked.selected == (ranked.probability_yes >= threshold)).all()
    assert json.loads(page.click("Save").download("Download the set-up"))["stakes"]["hit"] == 9


def test_the_bag_counts_from_the_files_own_rows(classes):
    assert with_file(classes).control("Rows in each bag").max == len(classes)


def test_a_set_up_for_another_table_changes_nothing(classes):
    page = with_file(classes, "learner=linear&members=5&threshold=0.3")
    other = Setup().with_model({"learner": "svm"}).with_table(target="elsewhere").to_json()
    page.upload("other.json", other.encode(), re.compile("command line saved$"))
    assert "elsewhere" in page.problems()[0] and not page.app.toast
    settings = page.click("Keep it as it was").settings()
    assert (settings["learner"], settings["threshold"]) == ("linear", "0.3")


def test_a_look_at_another_sheet_forgets_nothing(classes):
    with pd.ExcelWriter(workbook := io.BytesIO()) as writer:
        classes.to_excel(writer, sheet_name="first", index=False)
        classes.add_prefix("other ").to_excel(writer, sheet_name="second", index=False)
    page = Page("your-data?data=upload&members=3").upload("book.xlsx", workbook.getvalue())
    before = page.select(re.compile("^Column to predict"), classes.columns[0]).findings()
    assert page.select("Sheet", "second").findings() != before
    assert page.select("Sheet", "first").findings() == before


def test_a_broken_second_file_leaves_the_earlier_predictions(classes):
    page = with_file(classes, "members=5&view=predict").upload("good.csv", csv(classes), "New rows")
    before = page.download("Download the predictions")
    page.upload("bad.csv", b"other,columns\n1,2\n", "New rows")
    assert page.problems()[0].startswith("bad.csv")
    assert page.download("Download the predictions") == before


def test_costs_outlive_a_look_at_other_data_and_unusable_ones_are_said_in_every_view(classes):
    page = with_file(classes, "members=5&view=calls").click("Costs").move("A hit is worth", 77.0)
    before = page.findings()
    assert "hit" not in page.select("Data", "Wine").settings()
    assert page.select("Data", "Your own file").findings() == before
    page.move("A false alarm costs", 0.0).click("Save")
    assert page.problems()[0].startswith("No rows are picked. Give what a false alarm costs")
    assert not any("No rows" in x.proto.body for y in page.app.expander for x in y.get("html"))


def test_new_rows_are_ranked_by_the_class_to_find():
    page = Page("your-data?data=upload&members=5&view=calls").upload("birds.csv", birds())
    page.select(re.compile("^Column to predict"), "species")
    labels = page.control("Class to find").options
    page.click("Predict").upload("new.csv", birds(30, seed=1), "New rows")
    for label in labels:
        page.click("Whom to call").select("Class to find", label).click("Predict")
        ranked = pd.read_csv(io.BytesIO(page.download("Download them ranked")))
        assert ranked[f"probability_{label}"].is_monotonic_decreasing


def test_with_balanced_bags_the_threshold_starts_at_the_classs_share():
    page = Page("your-data?data=breast-cancer&learner=tree&balanced=yes&members=9")
    page.click("Errors").click("Where to draw the line")
    (slider,) = (x for x in page.app.slider if x.label.startswith("Answer "))
    assert slider.value == pytest.approx(212 / 569, abs=0.005)
