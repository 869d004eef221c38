import pytest

from tests.support.pages import Page


@pytest.mark.slow
@pytest.mark.parametrize(
    "link",
    [
        "data=sine&rows=20&resamples=50&gain-members=2",
        "data=iris&resamples=3&gain-members=100&steadied=yes",
    ],
)
def test_other_data_and_both_ends_of_the_controls(link):
    page = Page(f"learners?{link}")
    assert "gain" in page.findings()[0]
    assert "Neural net" in str(page.charts()["refits"]["layout"])
    assert not page.problems()
