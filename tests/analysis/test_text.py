import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from bagging_core import AutoBagClassifier, InputError, analyze, load_model
from bagging_core.analysis.explain.words import word_effects
from bagging_core.audit.preparing import prepare
from bagging_core.predictor.row import Row, predict_row
from bagging_core.predictor.saved.archive import pack, unpack
from bagging_core.tables import TableSetup, read_table
from tests.predictor.saved.mutations import changed_array
from tests.support.reviews import BAD, FILLERS, GOOD, NAME, reviews

NEW = reviews(200, seed=1)


@pytest.fixture(scope="module")
def analysis():
    return analyze(reviews(700), "liked", effort="quick")


def kinds(frame, **setup):
    prepared = prepare(read_table(frame), TableSetup(**setup))
    return {entry.name: entry.kind for entry in prepared.schema.inputs}


def test_a_review_is_learnt_from_and_matters_most(analysis):
    assert 0.8 < analysis.headline.bagged < 0.93
    assert analysis.importance["review"] > 0.2 > 0.02 > analysis.importance["price"]
    assert (analysis.predict(NEW)["prediction"] == NEW["liked"]).mean() > 0.8
    parts = analysis.explain(NEW[:20])
    assert parts["review"].abs().mean() > 5 * parts["price"].abs().mean()


@pytest.mark.parametrize(
    "words",
    [
        {
            "good": ("好吃", "新鲜"),
            "bad": ("难闻", "太咸"),
            "fillers": list("我们今天这家店里的菜饭和汤"),
        },
        {
            "good": ("อร่อย", "สะอาด"),
            "bad": ("แย่มาก", "สกปรก"),
            "fillers": ("ร้าน", "วันนี้", "ข้าว", "น้ำ"),
        },
    ],
)
def test_text_without_spaces_as_the_only_feature(words):
    known, new = (reviews(300, seed, between="", **words) for seed in (0, 1))
    model = AutoBagClassifier(effort="quick").fit(known[["review"]], known["liked"])
    assert model.score(new[["review"]], new["liked"]) > 0.78


def test_the_items_of_a_list_add_up():
    random = np.random.default_rng(0)
    has, worth = random.random((500, 9)) < 0.4, np.arange(9.0) * 10
    lists = [";".join(random.permutation(np.array(FILLERS[::9])[row])) for row in has]
    frame = pd.DataFrame({"tools": lists, "cost": has @ worth + random.normal(size=500)})
    assert analyze(frame, effort="quick").headline.bagged > 0.98


def test_names_and_codes_stay_out_unless_their_words_tell():
    random, n_rows = np.random.default_rng(0), 300
    first, last = random.choice(FILLERS, (2, n_rows))
    frame = pd.DataFrame(
        {
            "name": [f"{a} {b}".title() for a, b in random.choice(FILLERS, (n_rows, 2))],
            "code": [f"Order no {row:04}" for row in range(n_rows)],
            "product": [
                f"{a} {b} {(GOOD + BAD)[row // 50]}"
                for row, (a, b) in enumerate(zip(first, last, strict=True))
            ],
            "rating": np.arange(n_rows) // 50 + random.normal(size=n_rows),
        }
    )
    assert kinds(frame) == {"product": "text"}
    assert kinds(frame, kinds=(("name", "text"),))["name"] == "text"
    assert kinds(frame, kinds=(("product", "category"),), roles=(("product", "feature"),)) == {
        "product": "category"
    }
    assert kinds(reviews(), roles=(("review", "ignored"),)) == {"price": "number"}


def test_a_saved_set_up_reads_the_same_texts(analysis):
    assert prepare(analysis.table, analysis.setup.table).dataset.key == analysis.data.key


@pytest.mark.parametrize(
    "model", [{"effort": "quick"}, {"members": 5}, {"learner": "linear", "members": 3}]
)
def test_a_saved_model_answers_alike_and_holds_no_word(model):
    analysis, new = analyze(reviews(150), "liked", **model), NEW[:30].copy()
    new.loc[0, "review"] = None
    content = analysis.model_file()
    loaded = load_model(content)
    pd.testing.assert_frame_equal(loaded.predict(new, reasons=1), analysis.predict(new, reasons=1))
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        held = b"".join(map(archive.read, archive.namelist())).lower()
    assert not any(word.lower().encode() in held for word in (NAME, *GOOD))
    assert not any(key.tobytes() in held for key in analysis.data.X[:, 0])


def test_the_words_that_push_each_way_are_the_planted_ones(analysis):
    found = word_effects(analysis.final_model(), analysis.data, 0)
    ranked = [found.words[k] for k in found.effects[:, 1].argsort()]
    assert (set(ranked[:3]), set(ranked[-3:])) == (set(BAD), set(GOOD))


def test_a_typed_text_has_its_words_marked(analysis):
    predictor, cell = analysis.predictor(), "Kala SUPERB, mine lovely; tosu awful"
    row = Row.typical(predictor).changed(predictor, {"review": cell})
    (marked,) = predict_row(predictor, row, position=1).texts
    pushes = dict(marked.pieces)
    assert "".join(piece for piece, _ in marked.pieces) == cell
    assert pushes["SUPERB"] > 0 > pushes["awful"]


def test_a_report_shows_common_words_and_no_rare_one(tmp_path):
    table = reviews()
    table.loc[table.index[table["liked"] == "no"][:12], "review"] += f" {NAME}"
    analyze(table, "liked", members=10).write_report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text().lower()
    assert "which words push the answer?" in report
    assert "flimsy" in report
    assert NAME.lower() not in report


def test_a_changed_text_in_a_model_file_works_or_is_refused():
    content, random = (
        analyze(reviews(100), "liked", members=2).model_file(),
        np.random.default_rng(0),
    )
    n_refused = 0
    for _ in range(60):
        entries = unpack(content)
        (stored,) = entries["variants"][0]["model"]["preparation"]["encoding"]["texts"]
        name = random.choice([name for name in stored if name != "feature"])
        with np.errstate(all="ignore"):
            stored[name] = changed_array(stored[name], random)
        try:
            assert load_model(pack(entries)).predict(NEW[:3])["probability_yes"].between(0, 1).all()
        except InputError:
            n_refused += 1
    assert 10 < n_refused < 60
