"""An organiser tries another rule for finding the answers, and applies it."""

import pytest

from tests.browser import expect, press, told
from tests.harness import ADMIN, lines


@pytest.mark.long
def test_a_rule_is_previewed_and_applied(site_on_duckdb, visit):
    site = site_on_duckdb
    site.create({"gold.txt": lines("ABCD")}, tasks=[{"type": "answers", "metrics": ["answer_match", "unparsed"]}])
    run = site.submit([f"I pick {letter} here" for letter in "ABCA"], "terse")
    page = visit(extra_http_headers={"Authorization": f"Bearer {ADMIN}"})
    page.goto(f"/submissions/{run}")
    expect(page.get_by_role("region", name="Outputs with no answer")).to_contain_text("I pick C here")

    page.goto("/benchmarks/topics/organise/gold")
    page.get_by_label("Answer pattern").fill("pick (")
    press(page, "Preview the rule")
    told(page, "no regular expression")
    page.get_by_label("Answer pattern").fill(r"pick (\w) ")
    press(page, "Preview the rule")
    expect(page.get_by_role("region", name="before and after")).to_contain_text("0.7500")
    expect(page.get_by_label("Answer pattern")).to_have_value(r"pick (\w) ")
    assert site.ranks() == [(1, "terse", 0)]
    press(page, "Apply this and score again")
    told(page, "Gold version 2")
    site.drain()
    assert site.ranks() == [(1, "terse", 0.75)]

    # The form of all the rules keeps the pattern as it is, with the space at its end.
    page.goto("/benchmarks/topics/organise/rules")
    press(page, "Save the rules")
    told(page, "the rules are unchanged")
