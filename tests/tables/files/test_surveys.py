import csv
import io

import numpy as np
import pytest

from bagging_core.tables import read_table
from bagging_core.tables.new_rows import read_new_rows
from tests.support.files import prepared, sheet

RNG = np.random.default_rng(0)
ANSWERS = [
    [1000 + 7 * k, *RNG.choice(["Never", "Often", "Always"], 3).tolist(), "Yes" if k % 2 else "No"]
    for k in range(60)
]
QUESTIONS = ["How often do you cook?", "How often do you run?", "And swim?", "Would you buy it?"]
IMPORT_IDS = [f'{{"ImportId":"QID{k}"}}' for k in range(5)]
HEADERS = {
    "one answer each": ([["ID", *QUESTIONS], ["", *["Response"] * 4]], ["ID", *QUESTIONS]),
    "in German": ([["ID", *QUESTIONS], ["", *["Antwort"] * 4]], ["ID", *QUESTIONS]),
    "a question with parts": (
        [["ID", "How often?", "", "", "Buy?"], ["", "Cook", "Run", "Swim", "Response"]],
        ["ID", "How often?: Cook", "How often?: Run", "How often?: Swim", "Buy?"],
    ),
    "three rows": (
        [["ID", "Q1", "Q2_1", "Q2_2", "Q3"], ["Response ID", *QUESTIONS], IMPORT_IDS],
        ["ID", *QUESTIONS],
    ),
    "codes above questions": (
        [["ID", "Q1", "Q2", "Q3", "buys"], ["Response ID", *QUESTIONS]],
        ["ID", *QUESTIONS[:3], "buys"],
    ),
}


def text(rows):
    csv.writer(stream := io.StringIO()).writerows(rows)
    return stream.getvalue().encode()


@pytest.mark.parametrize("save", [text, sheet])
@pytest.mark.parametrize("with_ids", [True, False])
@pytest.mark.parametrize("kind", HEADERS)
def test_questions_are_the_names_and_no_header_row_is_an_answer(kind, with_ids, save):
    header, names = HEADERS[kind]
    rows = [row[not with_ids :] for row in (*header, *ANSWERS)]
    table, result = read_table(save(rows)), prepared(save(rows))
    assert (table.columns, table.n_rows) == (tuple(names[not with_ids :]), 60)
    assert result.dataset.classes == ("No", "Yes")
    for new in (rows[: len(header) + 2], [table.columns, *rows[len(header) :][:2]]):
        X = result.schema.encode(read_new_rows(result.schema, save(new)))[0]
        np.testing.assert_array_equal(X, result.dataset.X[:2])


def test_a_question_also_answers_to_its_code():
    header = HEADERS["three rows"][0]
    result = prepared(text([*header, *ANSWERS]), target="Q1")
    assert result.dataset.target == QUESTIONS[0]
    assert read_new_rows(result.schema, text([header[0], *ANSWERS[:3]])).n_rows == 3


def test_response_may_be_a_label():
    rows = [["", "Dose", "Effect?"], *([k, k % 3, ("Response", "None")[k % 2]] for k in range(8))]
    assert read_table(text(rows)).n_rows == 8
