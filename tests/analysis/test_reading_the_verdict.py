"""What a reader is told, and what carries over to the next setting or the next file."""

import json

import numpy as np
import pandas as pd
import pytest

from bagging_core import InputError, analyze
from bagging_core.analysis.figures.panels import error_panels
from bagging_core.analysis.figures.reasons import boundary_panel
from bagging_core.cli import main
from bagging_core.predictor.threshold import Threshold
from bagging_core.tables import ReadOptions, TableSetup
from bagging_core.ui.upload import Upload, _load
from tests.support.rows import typed_row
from tests.support.traps import Maker


def test_a_saved_setup_still_finds_groups_that_the_first_file_lacked():
    make = Maker(4)
    later = make.grouped()
    first = analyze(later.drop_duplicates(make.special), make.target, members=10)
    assert first.headline.split == "rows"
    assert analyze(later, setup=first.setup.to_dict()).headline.split == "groups"
    cleared = analyze(later, make.target, group=False, members=10)
    assert analyze(later, setup=cleared.setup.to_dict()).headline.split == "rows"


def test_a_lead_in_every_period_is_clear_however_uneven():
    random = np.random.default_rng(0)
    x = random.normal(size=600)
    # Every period has some signal, and the last one hardly anything else.
    y = x + random.normal(size=600) * np.where(np.arange(600) < 500, 1.2, 0.01)
    frame = pd.DataFrame({"day": np.arange(600), "x": x, "y": y})
    result = analyze(frame, "y", time="day", learner="linear", members=5, ignore=["day"])
    assert result.findings[1].text.startswith("That clearly beats")


def test_a_missing_code_in_the_target_is_said_before_the_score():
    make = Maker(5)
    frame = make.ordinary_numbers()
    frame.loc[::15, make.target] = -999
    assert "-999 are left out" in analyze(frame, make.target, members=5).notes[0]
    assert "take -999" in analyze(frame, make.target, members=5, keep_codes=True).notes[0]


def test_a_near_copy_that_adds_nothing_is_no_leak():
    random = np.random.default_rng(1)
    a, b = random.integers(0, 5, (2, 400))
    y = 3.5 * a * b + a
    frame = pd.DataFrame({"a": a, "b": b, "twin": y + random.normal(0, 1, 400), "y": y})
    result = analyze(frame, "y", members=10)
    assert not result.leaking and "twin" in result.used
    make = Maker(5)
    assert "about as well" not in analyze(make.leaking(), make.target, members=10).notes[0]


@pytest.fixture(scope="module")
def churn():
    random = np.random.default_rng(2)
    days, fees = random.integers(0, 2000, 400), random.integers(10, 90, 400)
    start = pd.Timestamp("2019-01-01") + pd.to_timedelta(days, unit="D")
    left = days / 2000 + fees / 90 + random.normal(0, 0.3, 400) > 1.4
    columns = {"id": range(400), "start": start.strftime("%d.%m.%Y")}
    columns |= {"fee": [f"{fee} €" for fee in fees], "left": np.where(left, "yes", "no")}
    return analyze(pd.DataFrame(columns), "left", time=False, members=20)


def test_what_is_left_out_is_said_before_what_is_converted(churn):
    assert churn.method_notes[0].startswith('Left out "id"') and len(churn.method_notes) > 1


def test_a_typed_row_says_only_what_is_new_and_explains_the_threshold(churn):
    row = {"start": "15.01.2019", "fee": "12 €"}
    plain = typed_row(churn.predictor(), row)
    assert plain.notes == () and "threshold" not in plain.sentence
    with pytest.raises(InputError, match='"fee" holds "lots"'):
        typed_row(churn.predictor(), row | {"fee": "lots"})
    eager = typed_row(churn.with_threshold(Threshold("yes", 0.0)).predictor(), row)
    assert 'answers "yes"' in eager.sentence and 'threshold for "yes" is 0%' in eager.sentence


def test_the_confusion_matrix_names_the_threshold_that_it_counts_by(churn):
    assert "Answering" not in error_panels(churn)[0].sentence
    eager = churn.with_threshold(Threshold("yes", 0.2))
    assert error_panels(eager)[0].sentence.startswith('Answering "yes" from 20% up')


def test_choices_carry_over_to_an_upload_with_one_more_column():
    make = Maker(8)
    frame = make.ordinary_classes()
    chosen = TableSetup(make.target, ignored=(make.special,))

    def setup_after(later):
        content = later.to_csv(index=False).encode()
        upload = Upload(
            str(later.shape), "next.csv", content, ReadOptions(), chosen, frozenset(frame)
        )
        return _load(upload).setup

    assert setup_after(frame.assign(extra=make.coin())) == chosen
    assert not setup_after(frame.drop(columns=make.special)).ignored

    bare = make.noise().to_csv(index=False, header=False).encode()
    earlier = TableSetup("column 2"), frozenset(["column 1", "column 2"])
    assert _load(Upload("id", "bare.csv", bare, ReadOptions(), *earlier)).setup.target == "column 4"


def test_the_picture_shows_dates_as_dates(churn):
    layout = boundary_panel(churn).content["layout"]
    (dated,) = (layout[side] for side in ("xaxis", "yaxis") if "ticktext" in layout[side])
    assert dated["title"]["text"] == "start"
    assert list(pd.to_datetime(dated["ticktext"])) == list(
        pd.to_datetime(dated["tickvals"], unit="D")
    )


def test_the_command_can_take_labels_as_written(tmp_path, capsys):
    make = Maker(6)
    frame = make.noise().assign(y=make.random.choice(["yes", "Yes", "no"], make.rows))
    frame.to_csv(tmp_path / "data.csv", index=False)

    def classes(*flags):
        assert main(["analyze", str(tmp_path / "data.csv"), "--json", "--members=3", *flags]) == 0
        return json.loads(capsys.readouterr().out)["classes"]

    assert len(classes()) == 2
    assert sorted(classes("--verbatim", "y")) == ["Yes", "no", "yes"]


@pytest.mark.parametrize("sway", [0, 2])
def test_many_small_labels_that_sway_the_target_are_named_where_they_are_not_grouped(sway):
    random = np.random.default_rng(1)
    label, x = random.integers(150, size=1000), random.normal(size=1000)
    is_high = x + sway * random.normal(size=150)[label] + random.normal(0, 0.5, 1000) > 1
    frame = pd.DataFrame({"code": [f"P{k}" for k in label], "x": x, "y": is_high})
    for group, is_named in ((False, bool(sway)), ("code", False)):
        cautions = [
            x.text for x in analyze(frame, "y", members=3, group=group).findings if x.caution
        ]
        assert any("name it as the group column" in text for text in cautions) == is_named
