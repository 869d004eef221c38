import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

# For each side, the sizes of the marks of the first class beside this round's tree.
MARKS = """plot => ["x3", "x4"].map(
  axis => [...plot._fullData.find(trace => trace.xaxis === axis).marker.size])"""


def test_the_animation_steps_from_equal_weights_to_unequal_ones(visitor):
    animation, _, _, noise = visitor.open("boosting").findings()
    assert "After 50 rounds" in animation
    assert "boosting suffers more" in noise
    figure, scrubber = (
        visitor.chart("animation"),
        visitor.page.get_by_role("slider", name="Step").first,
    )
    expect(figure).to_contain_text("Tree 50")

    scrubber.fill("0")
    expect(figure).to_contain_text("1 tree,")
    bagging, boosting = figure.evaluate(MARKS)
    assert len(set(bagging)) > 2
    assert len(set(boosting)) == 1

    scrubber.fill(str(int(scrubber.get_attribute("max")) - 3))
    expect(figure).not_to_contain_text(re.compile("1 tree,|50 trees,"))
    visitor.page.get_by_role("button", name="Play", exact=True).first.click()
    expect(figure).to_contain_text("50 trees,")
    assert len(set(figure.evaluate(MARKS)[1])) > 2
    fitting = visitor.page.locator(".st-key-chart-residuals")
    heights = "dots => dots.map(dot => dot.getBoundingClientRect().y)"
    residuals = fitting.locator(".subplot.xy .point")
    last = np.std(residuals.evaluate_all(heights))
    fitting.get_by_role("slider").fill("0")
    expect(fitting).to_contain_text("Tree 1 is fitted")
    assert np.std(residuals.evaluate_all(heights)) > 2 * last
    assert "boosting wins" in visitor.press("Depth of the trees", "Home").findings()[0]


def test_it_takes_a_file_with_categories_and_gaps(visitor):
    generator = np.random.default_rng(0)
    size = generator.normal(size=160).round(2)
    frame = pd.DataFrame({"size": size, "shop": generator.choice(["a", "b", "c"], 160)})
    frame["band"] = np.array(["<b>low</b>", "mid", "high"])[np.digitize(size, [-0.5, 0.5])]
    frame.loc[::9, "size"] = np.nan
    visitor.open("boosting?data=upload&boosting-rounds=5")
    visitor.upload("shops.csv", frame.to_csv(index=False).encode())
    expect(visitor.chart("animation")).to_contain_text("<b>low</b>")
    assert "test rows" in visitor.settle().findings()[0]
