import pytest

from tests.support.pages import Page


@pytest.mark.slow
@pytest.mark.parametrize(
    ("link", "words"),
    [
        ("data=sine&boosting-rounds=1&boosting-depth=1", "After 1 round, the R²"),
        ("data=blobs&rows=30&classes=8&boosting-rounds=200&boosting-depth=8", "After 200 rounds"),
        ("data=diabetes&boosting-rounds=5", "the R² on 111 test rows"),
    ],
)
def test_other_data_and_both_ends_of_the_controls(link, words):
    page = Page(f"boosting?{link}")
    assert words in page.findings()[0]
    assert len(page.findings()) == 4
    assert not page.problems()
