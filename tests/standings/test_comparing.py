import pytest

from tests.harness import GOLD, lines, wrong_on

LONG = GOLD * 20


def compare(site, first, second, token=None, **more):
    return site.get("benchmarks/topics/compare", token, first=first, second=second, **more)


def test_a_difference_is_first_minus_second_with_its_items(site):
    site.create({"gold.txt": lines(LONG)}, publish_gold=True)
    site.submit(wrong_on(10, LONG), "good")
    site.submit(wrong_on(60, LONG, start=4), "poor")
    found = compare(site, "poor", "good")
    assert (found["difference"], found["significant"]) == (pytest.approx(-0.25), True)
    assert found["interval"][0] < -0.25 < found["interval"][1] < 0
    assert (found["wins"], found["ties"], found["losses"], found["differing"]) == (4, 142, 54, 58)
    item = found["items"][0]
    assert (item["id"], item["references"], item["first"]["text"], item["second"]["text"]) == ("1", ["a"], "a", "b")
    assert site.get("benchmarks/topics/pairwise")["cells"][1][0]["p_value"] == found["p_value"]


def test_items_are_withheld_with_the_gold_and_names_can_need_their_team(site):
    site.create()
    site.submit(GOLD, token=site.team("Ants"))
    site.submit(wrong_on(2), token=site.team("Bees"))
    assert "Ants/run or Bees/run" in compare(site, "run", "run", status=422)["detail"]
    found = compare(site, "Ants/run", "#2")
    assert (found["wins"], found["items"], found["differing"]) == (2, [], None)


def test_text_is_marked_against_the_references(site):
    gold = ["the ferry leaves at nine", "it rains today"]
    site.create({"gold.txt": lines(gold)}, publish_gold=True, tasks=[{"type": "generation", "metrics": ["chrf"]}])
    site.submit(gold, "exact")
    site.submit(["The boat leaves at nine!", gold[1]], "loose")
    [item] = compare(site, "exact", "loose")["items"]
    assert item["second"]["spans"] == [["The ", True], ["boat ", False], ["leaves at nine", True], ["!", False]]


def test_a_confusion_matrix_stays_small_at_a_thousand_classes(site):
    gold = [f"class-{at}" for at in range(1000)] * 2
    site.create({"gold.txt": lines(gold)})
    submission = site.submit(wrong_on(1500, gold))
    assert len(site.get(f"submissions/{submission}/report")["classes"]) == 1000
    page = site.request("GET", f"/submissions/{submission}?label=class-77").text
    assert len(page) < 100_000
    assert '<th scope="row"><bdi>class-77</bdi></th>' in page
