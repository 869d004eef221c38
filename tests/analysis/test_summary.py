"""Drivers, segments and what-if, against tables whose truth is known."""

import json
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

from bagging_core import InputError, analyze
from bagging_core.analysis.explain import importance
from bagging_core.cli import main
from tests.support.pages import Page
from tests.support.reviews import BAD, GOOD, NAME, reviews
from tests.support.traps import Maker


def staff(n_rows=1_200, seed=0):
    """Those on overtime with low pay leave. Pay, grade and tenure stand in for each other."""
    random = np.random.default_rng(seed)
    rank = random.random(n_rows)
    frame = pd.DataFrame(
        {
            "pay": (2_000 + 6_000 * rank + random.normal(0, 150, n_rows)).round(),
            "grade": np.array(["junior", "middle", "senior"])[(3 * rank).astype(int)],
            "tenure": (20 * rank + random.normal(0, 1, n_rows)).round(1),
            "overtime": random.choice(["no", "yes"], n_rows, p=[0.6, 0.4]),
            "desk": random.choice(list("abcd"), n_rows),
            "height": random.normal(170, 9, n_rows).round(1),
        }
    )
    chance = np.where((frame.overtime == "yes") & (rank < 1 / 3), 0.75, 0.08)
    return frame.assign(left=np.where(random.random(n_rows) < chance, "yes", "no"))


def meeting(frame, rule):
    """The rule's rows, from its text alone."""
    rows = pd.Series(True, frame.index)
    for condition in rule.split(" and "):
        column, sign, value = condition.split(" ")
        value = value if sign in "=≠" else float(value.replace(",", ""))
        rows &= getattr(frame[column], {"=": "eq", "≠": "ne", "≤": "le", ">": "gt"}[sign])(value)
    return rows


def text_of(markup):
    return " ".join(unescape(re.sub("<[^>]*>", " ", markup)).split())


@pytest.fixture(scope="module")
def frame():
    return staff()


@pytest.fixture(scope="module")
def result(frame):
    return analyze(frame, "left", effort="quick")


def test_columns_that_stand_in_for_each_other_are_one_driver(result, frame):
    drivers = result.summary.drivers
    assert sorted(sorted(x.columns) for x in drivers) == [["grade", "pay", "tenure"], ["overtime"]]
    rates = frame.left.eq("yes").groupby(frame.overtime).mean()
    (overtime,) = (x for x in result.to_dict()["drivers"] if x["columns"] == ["overtime"])
    assert f'{rates["yes"]:.0%} for "yes", against {rates["no"]:.1%} for "no"' in overtime["text"]


def test_the_segment_is_the_true_one_and_can_be_counted_from_its_rule(result, frame):
    (segment,) = result.to_dict()["segments"]
    rows, truth = (
        meeting(frame, segment["rule"]),
        (frame.overtime == "yes") & (frame.grade == "junior"),
    )
    assert (rows & truth).sum() > 0.85 * (rows | truth).sum()
    left = frame.left == "yes"
    assert (segment["rows"], segment["mean"]) == (rows.sum(), pytest.approx(left[rows].mean()))
    assert result.summary.segments[0].share == pytest.approx(left[rows].sum() / left.sum())


@pytest.mark.parametrize("seed", range(12))
def test_noise_gives_no_driver_and_no_segment(seed):
    random, frame = np.random.default_rng(seed), staff(400, seed)
    targets = (
        random.permutation(frame.left),
        random.lognormal(size=400),
        random.choice(list("abc"), 400),
    )
    model = {"effort": "quick"} if seed < 3 else {"members": 15}
    found = analyze(frame.assign(left=targets[seed % 3]), "left", **model).to_dict()
    assert found["drivers"] == found["segments"] == []


@pytest.mark.parametrize("seed", range(6))
def test_columns_that_only_drift_give_no_driver_and_no_segment(seed):
    make = Maker(seed)
    summary = analyze(make.drifting(), make.target, members=10).summary
    assert not summary.drivers and not summary.segments


def test_a_subjects_rows_are_one_piece_of_evidence():
    random = np.random.default_rng(0)
    people = staff(40).assign(left=random.normal(size=40), who=[f"p{k}" for k in range(40)])
    visits = people.loc[people.index.repeat(20)].reset_index(drop=True)
    visits["left"] += random.normal(0, 0.2, len(visits))
    summary = analyze(visits, "left", group="who", members=10).summary
    assert not summary.drivers and not summary.segments


def test_a_known_subject_is_a_driver_but_is_not_named():
    random, who = np.random.default_rng(0), np.repeat(np.arange(30), 40)
    table = pd.DataFrame({"patient": [f"Ann {k}" for k in who], "x": random.normal(size=1_200)})
    table["y"] = 3 * random.normal(size=30)[who] + table.x
    analysis = analyze(table, "y", group="patient", question="rows", members=10)
    assert [x.columns for x in analysis.summary.drivers] == [("patient",), ("x",)]
    assert "Ann" not in analysis._repr_html_() + json.dumps(analysis.to_dict()["segments"])


def test_it_says_when_a_driver_works_only_with_another_or_the_other_way_round():
    random = np.random.default_rng(0)
    a, b, age, noise = random.normal(size=(4, 900))
    smokes = age + random.normal(size=900) < 0
    y = 2 * np.sign(a * b) + 3 * age + 1.5 * smokes + 0.3 * noise
    table = pd.DataFrame({"a": a > 0, "b": b > 0, "age": age, "smokes": smokes, "y": y})
    texts = {x.name: x.text for x in analyze(table, "y", members=20).summary.drivers}
    assert "rises" in texts["age"] and "other way round" not in texts["age"]
    assert "together with other columns" in texts["a"] and "other way round" in texts["smokes"]


def test_weights_count_in_every_figure(frame):
    frame = frame.assign(people=np.where(frame.left == "yes", 1, 3))
    analysis, left = analyze(frame, "left", weight="people", members=10), frame.left == "yes"
    segment = analysis.summary.segments[0]
    rows = meeting(frame, segment.rule)
    assert segment.mean == pytest.approx(np.average(left[rows], weights=frame.people[rows]))
    (bars,) = (x.bars for x in analysis.summary.drivers if x.name == "overtime")
    late = frame.overtime == "yes"
    assert bars[0].mean == pytest.approx(np.average(left[late], weights=frame.people[late]))
    chances = analysis.predict(frame.assign(overtime="no")).probability_yes
    after = analysis.what_if({"overtime": "no"})["after"]
    assert after == pytest.approx(np.average(chances, weights=frame.people))


def test_models_that_were_too_large_to_keep_give_the_same_drivers(frame, result, monkeypatch):
    monkeypatch.setattr(importance, "MAX_KEPT_SIZE", 0)
    drivers = analyze(frame, "left", members=10).summary.drivers
    assert {frozenset(x.columns) for x in drivers} == {
        frozenset(x.columns) for x in result.summary.drivers
    }


def test_what_if_is_the_mean_prediction_of_the_changed_table(result, frame):
    changes, rows = (
        {"overtime": "no", "pay": 5_000},
        meeting(frame, result.summary.segments[0].rule),
    )
    before, after = (result.predict(x).probability_yes for x in (frame, frame.assign(**changes)))
    for segment, own in ((None, slice(None)), (0, rows)):
        expected = {"before": before[own].mean(), "after": after[own].mean()}
        assert result.what_if(changes, segment) == pytest.approx(expected, rel=1e-5)
    assert result.what_if({"overtime": "no"})["after"] == pytest.approx(0.08, abs=0.03)


@pytest.mark.parametrize(
    ("changes", "segment", "named"),
    [
        ({"bonus": 1}, None, '"bonus" cannot'),
        ({"left": "no"}, None, '"left" cannot'),
        ({"overtime": "sometimes"}, None, "sometimes"),
        ({"pay": "high"}, None, "high"),
        ({"pay": [1, 2]}, None, "pay"),
        ({}, None, "Name a column"),
        ({"pay": 1}, 4, "no segment 4"),
    ],
)
def test_a_change_that_cannot_be_made_is_named(result, changes, segment, named):
    with pytest.raises(InputError, match=named):
        result.what_if(changes, segment)


def test_a_text_is_shown_by_its_words_and_a_date_by_its_weekday():
    summary = analyze(reviews(), "liked", members=10).summary
    words = {bar.name for bar in summary.drivers[0].bars} - {"(none of these)"}
    assert summary.drivers[0].columns == ("review",) and words <= {*GOOD, *BAD} and words
    assert re.match(r'review (has|lacks) "', summary.segments[0].rule)
    assert NAME.lower() not in " ".join(summary.segment_sentences).lower()
    days, random = pd.date_range("2022-01-01", periods=300), np.random.default_rng(0)
    sales = pd.DataFrame(
        {"day": days, "sales": 9 * (days.day_of_week == 5) + random.normal(size=300)}
    )
    analysis = analyze(sales, "sales", members=10)
    assert 'for "Saturday"' in analysis.summary.drivers[0].text
    assert analysis.summary.segments[0].rule == "day (weekday) = Saturday"
    miss = analysis.summary.numbers[1]
    assert "last week" in miss.beside and f"misses by {miss.beside.split()[0]}" in repr(analysis)
    assert analysis.what_if({"day": "2022-06-04"})["after"] == pytest.approx(9, abs=1)


def test_the_terminal_the_report_and_a_notebook_open_with_one_summary(frame, tmp_path, capsys):
    frame.to_csv(file := tmp_path / "staff.csv", index=False)
    analysis, path = analyze(file, "left", members=10), tmp_path / "report.html"
    command = ["analyze", str(file), "--target", "left", "--members", "10"]
    assert main([*command, "--report", str(path), "--title", "Why <b> leave"]) == 0
    printed, summary = (
        " ".join(capsys.readouterr().out.split("Bagging ")[0].split()),
        analysis.summary,
    )
    assert all(x in printed for x in (*summary.driver_sentences, *summary.segment_sentences))
    first, appendix = path.read_text().split(">Appendix<")
    assert "<h1>Why &lt;b&gt; leave</h1>" in first and "ROC" in appendix and "ROC" not in first
    shown = unescape(re.search('srcdoc="([^"]*)"', analysis._repr_html_())[1])
    for page in map(text_of, (first, shown)):
        assert all(x.effect in page for x in summary.drivers) and summary.segments[0].rule in page
        assert page.count("not proven cause") == 1
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["segments"] == analysis.to_dict()["segments"]
    assert main([*command, "--title", "Alone"]) != 0 and "give both" in capsys.readouterr().err


def test_the_page_opens_on_the_summary_and_tries_a_change_in_a_segment(frame):
    content = frame.to_csv(index=False).encode()
    page = Page("your-data?data=upload&learner=tree&members=10").upload("staff.csv", content)
    analysis = analyze(frame, "left", members=10)
    (segment, *_), moved = analysis.summary.segments, analysis.what_if({"overtime": "no"}, 0)
    page.select("Change", "overtime").select("To", "no").select("For", segment.rule)
    before, after = (round(len(segment.rows) * x) for x in moved.values())
    assert f"goes from {before} to {after}" in page.summary() and before > 3 * after
    assert all(x.effect in page.summary() for x in analysis.summary.drivers)
    assert "overtime" not in str(page.settings())
    page.click("Save").move("The report's title", "Who leaves")
    assert b"<h1>Who leaves</h1>" in page.download("Download the report")
