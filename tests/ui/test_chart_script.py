import re

from bagging_core.ui import assets

OVERTAKEN = """async (source) => {
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const { default: mount } = await import(url);
  // Out of the document, so that it is not drawn.
  const parentElement = document.createElement("div");
  const [first, second] = [1, 2].map((height) => mount({ data: { height }, parentElement }));
  return [first, second].map((cleanUp) => (cleanUp(), parentElement.children.length));
}"""


def test_only_the_latest_call_can_remove_a_chart(visitor):
    assert visitor.open("averaging").page.evaluate(OVERTAKEN, assets.CHART_SCRIPT) == [1, 0]


def test_no_style_makes_the_browser_restyle_every_mark_on_every_run():
    # Each run changes classes, and a rule that ends in "anything below" then matches all again.
    styles = assets.read("page.css") + assets.read("chart.css")
    assert not re.findall(r"\[class\*=[^]]*\][^,{]*[ >+~](?:\*|:(?!is\())[^ ]* ?[,{]", styles)
