"""Saving a model on the page, and using it there without its table."""

from pathlib import Path

from bagging_core import analyze
from bagging_core.cli import main
from bagging_core.workbench.saved import LOAD_LABEL
from tests.predictor.saved.mutations import FOLDER, content_of
from tests.support.dashboard import Visitor
from tests.support.pages import Page
from tests.support.traps import Maker
from tests.support.uploads import birds

SAVED = "A file that this page or the command line saved"


def test_a_model_takes_the_page_and_gives_it_back():
    page = Page("your-data?data=upload&members=5").upload("birds.csv", birds())
    verdict = page.findings()
    page.upload("cut.model", content_of("mix-cost")[:5000], SAVED)
    assert "cut.model: The model file is damaged" in page.problems()[0]
    assert page.findings() == verdict

    page.upload("cost.model", content_of("mix-cost"), SAVED)
    (about,) = page.findings()
    assert 'It predicts "cost", a number' in about and "R²" in about and not page.charts()
    assert 'New rows need 5 columns: "doctor", "ward"' in page.notes()[0]
    page.upload("new.csv", (FOLDER / "new-cost.csv").read_bytes(), "New rows")
    assert page.findings()[1] == "Predicted 50 rows of new.csv." and page.warnings()
    page.upload("birds.csv", birds(), SAVED)
    assert page.problems() and page.findings()[1] == "Predicted 50 rows of new.csv."
    assert "cost" not in " ".join(Page("your-data?members=5").findings())

    page.click("One row, and why").click("Typed")
    before = page.findings()[1]
    assert page.control("doctor").value == ""
    assert page.move("weight", "99 kg").findings()[1] != before and "waterfall" in page.charts()
    assert page.click("Close the model").findings() == verdict


def test_the_same_place_takes_a_setup(tmp_path):
    (path := tmp_path / "birds.csv").write_bytes(birds())
    setup = analyze(path, "mass", learner="svm", members=3).setup.to_json().encode()
    page = Page("your-data?data=upload&members=5&view=save").upload("birds.csv", birds())
    assert "It holds no row of the table." in " ".join(page.notes())
    page.upload("a.model", page.download("Download the model"), SAVED)
    assert "5 trees" in page.findings()[0] and not page.warnings()
    page.upload("setup.json", setup, SAVED)
    assert '"mass"' in page.findings()[0] and "holds training rows" in page.warnings()[-1]
    page.upload("b.model", page.download("Download the model"), SAVED)
    assert "3 SVMs" in page.findings()[0] and "holds training rows" in page.warnings()[0]


def test_one_switch_gives_a_model_its_leak_and_stays_out_of_the_link():
    make = Maker(1)
    frame = make.leaking()
    page = Page("your-data?members=2")
    page.upload("a.model", analyze(frame[:200], make.target, members=5).model_file(), SAVED)
    page.upload("new.csv", frame[200:].to_csv(index=False).encode(), "New rows")
    link, switch = page.settings(), next(x for x in page.labels() if x.endswith("after all"))
    assert "accuracy is 100%" not in page.findings()[2]
    assert "accuracy is 100%" in page.move(switch, True).findings()[-1]
    assert page.settings() == link


def test_a_model_that_is_too_large_leaves_the_other_downloads(monkeypatch):
    monkeypatch.setattr("bagging_core.predictor.saved.archive.MAX_ENTRIES_BYTES", 0)
    page = Page("your-data?data=upload&members=2&view=save").upload("birds.csv", birds(60))
    assert "past the limit" in page.problems()[0] and "Download the report" in page.labels()


def test_one_switch_adds_rows_to_the_report_and_stays_out_of_the_link():
    page = Page("your-data?data=upload&members=2&view=save").upload("birds.csv", birds(60))
    link, binned = page.settings(), page.download("Download the report")
    with_rows = page.move("Include single rows", True).download("Download the report")
    assert b"Why these rows?" in with_rows and b"Why these rows?" not in binned
    assert page.settings() == link
    page.upload("empty.model", b"", SAVED)
    assert "empty" in page.problems()[0].removeprefix("empty.model")


def download(visitor, label):
    with visitor.page.expect_download() as started:
        visitor.page.get_by_role("button", name=label).click()
    return Path(started.value.path()).read_bytes()


def test_a_fresh_browser_gets_from_a_saved_model_what_the_terminal_gets(
    visitor, browser, server, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("old.csv").write_bytes(birds(120))
    Path("new.csv").write_bytes(birds(12, seed=1))
    visitor.open("your-data?data=upload&effort=quick&view=save").upload("old.csv", birds(120))
    Path("page.model").write_bytes(download(visitor, "Download the model"))
    promised = visitor.findings()[0]

    fresh = Visitor(browser, server.url).open("your-data?members=3")
    fresh.click(LOAD_LABEL)
    fresh.upload("page.model", Path("page.model").read_bytes(), -1)
    (about,) = fresh.findings()
    assert about.startswith("The model is a mix of") and promised in about
    assert not fresh.page.get_by_text(SAVED).is_visible()
    fresh.upload("new.csv", Path("new.csv").read_bytes())
    fresh.click("Add each row's top 3 reasons")
    predicted = download(fresh, "Download the predictions")
    fresh.context.close()

    results = ["--reasons", "3", "--output", "out.csv"]
    for command in (
        "predict page.model new.csv",
        "analyze old.csv --effort quick --predict new.csv",
    ):
        assert main([*command.split(), *results]) == 0
        assert Path("out.csv").read_bytes() == predicted
    assert predicted.count(b"the chance of") > 24
