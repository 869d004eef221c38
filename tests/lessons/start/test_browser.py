from playwright.sync_api import expect

from bagging_core.lessons.start.steps import story
from bagging_core.ui.glossary import TERMS

TOOLTIP = "term => getComputedStyle(term, '::after').content"


def test_the_story_is_told_by_keyboard_without_the_server(visitor):
    page = visitor.open("start").page
    heading, term = page.locator(".lab-story h2"), page.locator(".lab-term").last
    assert term.evaluate(TOOLTIP) == "none"
    term.focus()
    assert TERMS["Model"] in term.evaluate(TOOLTIP)

    runs, steps = page.evaluate("runsAsked"), story()
    page.keyboard.press("ArrowLeft")
    for step in steps:
        expect(heading).to_have_text(step.title)
        page.keyboard.press("ArrowRight")
    page.get_by_role("button", name="Back").click()
    expect(heading).to_have_text(steps[-2].title)
    assert page.evaluate("runsAsked") == runs

    page.get_by_role("button", name="Next").click()
    page.get_by_role("button", name="Try it yourself").click()
    page.get_by_role("link", name="New to this? Start here").click()
    expect(heading).to_have_text(steps[0].title)
    visitor.settle()
