"""A file full of markup, taken through every page."""

import numpy as np
import pandas as pd

from bagging_core.ui.navigation import COURSE
from tests.support.dashboard import free_port
from tests.support.pages import LIGHT

# Another port is another host to the `visitor` fixture, which fails on any request to one.
OUTSIDE = f"http://127.0.0.1:{free_port()}"
# Every piece that would be rendered holds "zq", and loses its marks if it is.
MARKS = ("**zq**", "<b>zq</b>", ":red[zq]", "$zq$", f"![zq]({OUTSIDE}/a)")
NAMES = (
    f'=1+1 **zq** ![zq]({OUTSIDE}/a) "q"',
    f"<b>zq</b> <img src={OUTSIDE}/b onerror=zq()> 'q'",
    f'`tick`\n\n# zq :red[zq] $zq$ <a href="{OUTSIDE}/c">zq</a>',
)
FILE = "=**zq** <img src=zq onerror=zq()> ![zq](zq.png) 'q'.csv"
VIEWS = ", ".join(f".st-key-control-{name}" for name in ("unlabelled", "contest", "view"))

_RENDERED = """outside => {
  const roots = [document];
  for (const root of roots)
    for (const node of root.querySelectorAll("*")) if (node.shadowRoot) roots.push(node.shadowRoot);
  return roots.flatMap(root => [...root.querySelectorAll("*")]).filter(node =>
    (node.tagName !== "OPTION" && node.textContent.trim() === "zq")
    || node.matches('[onerror], [alt="zq"], .katex:has(annotation)') && /zq/.test(node.outerHTML)
    || ["src", "href", "xlink:href"].some(name => node.getAttribute(name)?.includes(outside))
  ).map(node => node.parentElement.outerHTML.slice(0, 300));
}"""


def marked_up(n_rows=90):
    generator = np.random.default_rng(0)
    kind = np.arange(n_rows) % 3
    generator.shuffle(kind)
    columns = {name: (kind + generator.normal(0, 0.8, n_rows)).round(2) for name in NAMES}
    columns[f"text {NAMES[1]}"] = generator.choice(NAMES, n_rows)
    columns[f"{NAMES[0]} label"] = np.array(NAMES)[kind]
    return pd.DataFrame(columns).to_csv(index=False).encode()


def look(visitor):
    """Checks the page with everything unfolded, and gives its text."""
    folded = visitor.page.locator("details:not([open]) > summary")
    folded.evaluate_all("summaries => summaries.forEach(summary => summary.click())")
    visitor.settle()
    assert not visitor.page.evaluate(_RENDERED, OUTSIDE), visitor.page.url
    assert not visitor.problems(), visitor.page.url
    assert "zq" not in visitor.page.url
    return visitor.page.locator("body").inner_text()


def test_markup_in_a_file_stays_literal_on_every_page(visitor):
    visitor.open(f"?data=upload&{LIGHT}").upload(FILE, marked_up())
    shown, n_views = {}, 0
    for stop in COURSE:
        shown[stop.script] = look(visitor.go_to(stop.label, stop.menu))
        views = visitor.page.locator(VIEWS)
        n_views += views.count()
        for view in views.get_by_role("radio").all()[1:]:
            view.click()
            shown[stop.script] += look(visitor.settle())
    assert n_views == len(VIEWS.split(", "))
    assert FILE in shown["playground"]
    assert [mark for mark in (FILE, *MARKS) if mark not in shown["your_data"]] == []
    assert not [url for url in visitor.requests if "zq" in url and not url.startswith("data:")]
