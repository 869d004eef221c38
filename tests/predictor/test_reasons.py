import re

import numpy as np
import pandas as pd
import pytest

from bagging_core import InputError, analyze
from bagging_core.analysis.explain import importance
from bagging_core.analysis.explain.rows import held_out_reasons
from bagging_core.analysis.figures.rows import row_panels
from bagging_core.cli import main
from bagging_core.predictor.row import Row
from tests.support.rows import orders, typed_row
from tests.support.traps import Maker, hostile_table

REASON = re.compile(r"(.+) is (.+): (raises|lowers) (.+) by ([\d,.]+)( points?)?")


def buyers(n_rows):
    frame = orders(n_rows).drop(columns="day")
    return frame.assign(spend=np.where(frame.spend > 150, "big", "small"))


def test_reasons_name_the_largest_contributions_with_the_rows_own_values():
    analysis, new = analyze(orders(300), "spend", members=10, time=False), orders(30, seed=1)
    new.loc[0, "plan"], new.loc[1, "size"] = "trial", np.nan
    found, exact = analysis.predict(new, reasons=9), analysis.explain(new).drop(columns="baseline")
    assert list(found)[-5:] == ["upper_90", "reason_1", "reason_2", "reason_3", "reason_4"]
    assert "Shapley" in found.attrs["notes"][-1]
    for row, words in found.filter(like="reason").iterrows():
        order = exact.loc[row].abs().sort_values(ascending=False).index
        for name, text in zip(order, words, strict=True):
            column, value, way, subject, size, _ = REASON.fullmatch(text).groups()
            cell = "blank" if pd.isna(new[name][row]) else str(new[name][row]).removesuffix(".0")
            assert (column, subject) == (name, '"spend"')
            assert value == cell.replace("trial", "trial (unknown)")
            signed = float(size) * (1 if way == "raises" else -1)
            assert signed == pytest.approx(exact[name][row], rel=0.05)
    for count in (-1, 2.5, "3", True):
        with pytest.raises(InputError, match="number of reasons"):
            analysis.predict(new, reasons=count)


def test_the_class_that_rows_are_picked_for_is_the_one_explained():
    analysis = analyze(buyers(200), "spend", members=5).decide(budget=5, positive="small")
    found = analysis.predict(buyers(200)[:9], reasons=1)
    assert np.allclose(analysis.explain(buyers(200)[:9]).sum(axis=1), found.probability_small)
    assert found.reason_1.str.contains(r'the chance of "small" by [\d.]+ point').all()


def test_the_ranked_list_is_explained_by_the_same_members_when_they_were_not_kept(monkeypatch):
    kept = analyze(buyers(150), "spend", members=5)
    monkeypatch.setattr(importance, "MAX_KEPT_SIZE", 0)
    refitted = analyze(buyers(150), "spend", members=5)
    ranked = kept.ranked(reasons=2)
    assert ranked.equals(refitted.ranked(reasons=2))
    last = held_out_reasons(kept, kept.predictor(), ranked.row[-1:].to_numpy() - 1, 0, 2)
    assert list(last.frame.iloc[0]) == list(ranked.filter(like="reason").iloc[-1])
    for analysis in (kept, refitted):
        for panel in row_panels(analysis):
            row = ranked.set_index("row").loc[int(panel.title.split()[1])]
            assert f"({row.code})" in panel.title and row.reason_1 in panel.sentence
            assert panel.content["data"][-1]["x"][-1] == pytest.approx(row.probability_big)


def test_a_typed_row_takes_the_model_for_what_is_filled_in():
    make = Maker(4)
    frame = make.grouped()
    predictor = analyze(frame, make.target, members=5, group=make.special).predictor()
    typical = Row.typical(predictor)
    assert float(typical.cells[make.names[0]]) == pytest.approx(
        frame[make.names[0]].median(), abs=0.02
    )
    for cells, is_known in (({}, False), ({make.special: "S001"}, True)):
        found = typed_row(predictor, cells)
        expected = predictor.predict(pd.DataFrame([typical.cells | cells]))
        assert found.output[1] == expected.probability_yes.item()
        assert (make.special in found.explanation.columns) == is_known


def test_the_terminal_writes_reasons_that_no_spreadsheet_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame = hostile_table()[:60]
    frame.to_csv("data.csv", index=False)
    start = ["analyze", "data.csv", "--members", "5", "--quiet", "--reasons", "2"]
    assert main(start) and "--predict or of --ranked" in capsys.readouterr().err
    analysis = analyze("data.csv", members=5)
    for flags, expected in (
        (["--predict", "data.csv", "--output"], analysis.predict("data.csv", reasons=2)),
        (["--ranked"], analysis.ranked(reasons=2)),
    ):
        assert not main([*start, *flags, "out.csv"]) and "Shapley" in capsys.readouterr().out
        written = pd.read_csv("out.csv").reason_1
        assert written.str.startswith("'=").any() and not written.str.startswith("=").any()
        assert list(written.str.removeprefix("'")) == list(expected.reason_1)
