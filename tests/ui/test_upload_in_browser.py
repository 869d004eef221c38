from tests.support.client import Client
from tests.support.files import shop, workbook


def test_sheets_with_marked_up_names_stay_literal_and_private(visitor, server):
    name, frame = "![x](x.png) <b>y</b>", shop()
    raw = workbook(First=frame, Second=frame[["price", "sold"]].rename(columns={"sold": name}))
    link = "data=upload&members=5"
    visitor.open(f"your-data?{link}").upload("book.xlsx", raw).select("Sheet", "Second")
    assert name in visitor.findings()[0]
    assert "from 1 column and 40 rows" in visitor.page.get_by_test_id("stMain").inner_text()
    assert not [url for url in visitor.requests if "x.png" in url]
    with Client(server.url) as other:
        assert other.open("your-data", link).settle().texts("finding")
        assert b"book.xlsx" not in other.received and b"x.png" not in other.received
    visitor.click("How the file is read").click("Remove the file")
    left = visitor.page.locator("body").inner_text()
    assert "book.xlsx" not in left and name not in left
