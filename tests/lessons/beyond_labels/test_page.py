import numpy as np
import pandas as pd
import pytest

from tests.support.pages import Page


def ranked(frame):
    page = Page("beyond-labels?data=upload")
    return page.upload("wines.csv", frame.to_csv(index=False).encode())


def listed_rows(page):
    return page.app.dataframe[0].value["row"].tolist()


def ringed_rows(page):
    return [int(row) for row, _ in page.traces("detectors")[-1]["customdata"]]


def wines():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(250, 20, (400, 6)).round(1), columns=list("abcdef"))
    return frame.assign(quality=generator.binomial(5, 0.5, 400) + 3)


def test_a_wild_rating_comes_first_and_a_slip_of_the_finger_next():
    frame = wines().astype({"c": object})
    frame.loc[99, "quality"], frame.loc[41, "c"], frame.loc[7, "c"] = 60, "25l1", "NA"
    page = ranked(frame)
    assert listed_rows(page)[:2] == [100, 42]
    assert page.app.dataframe[0].value["oddest_in"][:2].tolist() == ["quality", "c (unreadable)"]
    assert page.warnings() == ['"25l1" in row 42 of "c" cannot be read.']
    assert ringed_rows(page) == listed_rows(page)


@pytest.mark.parametrize("data", ["moons", "wine", "diabetes"])
def test_the_listed_rows_are_the_ringed_ones(data):
    page = Page(f"beyond-labels?data={data}")
    assert ringed_rows(page) == listed_rows(page)


@pytest.mark.parametrize("is_alone", [True, False])
def test_a_file_needs_no_target_here_but_still_does_elsewhere(is_alone):
    frame = wines()[["a"]]
    frame.loc[5, "a"] = 900
    page = ranked(frame if is_alone else frame.assign(remark="checked"))
    assert not page.problems()
    assert listed_rows(page)[0] == 6
    assert "Target" not in page.labels()
    assert page.go_to("playground").problems()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("link", "words"),
    [
        (
            "data=sine&rows=20&anomalies=1&clump=1&detectors=1&detector-bag=4&detector-features=1",
            "the oddest 1 row,",
        ),
        (
            "data=iris&detector=svm&anomalies=50&clump=10&detectors=200&detector-bag=200"
            "&detector-features=4",
            "the ensemble of 200",
        ),
        ("unlabelled=denoising&pixel-noise=0&denoisers=1&bag-images=100", "both do harm"),
        ("unlabelled=denoising&pixel-noise=0.6&denoisers=50&bag-images=100", "the ensemble of 50"),
    ],
)
def test_both_ends_of_the_controls(link, words):
    page = Page(f"beyond-labels?{link}")
    assert words in page.findings()[0]
    assert not page.problems()
