import pytest
import sacrebleu

from tests.harness import GOLD, lines, wrong_on


def test_an_added_metric_appears_for_all_at_once(site):
    site.create(tasks=[{"metrics": ["accuracy"]}])
    site.submit(GOLD, "a")
    site.submit(wrong_on(2), "b")
    site.update(tasks=[{"metrics": ["mcc", "accuracy"]}])
    seen = []
    while site.step():
        board = site.board()
        seen.append((board["metric"], [row["scores"]["mcc"] is not None for row in board["rows"]]))
    assert seen == [("accuracy", [False, False]), ("mcc", [True, True])]


def test_a_new_language_scores_again(site):
    reference, output = "The sign on the gate said 我们的学校 in red.", "The sign on the gate said 他们的学校 in red."
    gold, task = {"gold.txt": lines([reference])}, {"type": "generation", "metrics": ["bleu"]}
    usual, chinese = (sacrebleu.corpus_bleu([output], [[reference]], tokenize=name).score for name in ("13a", "zh"))
    site.create(gold, tasks=[task])
    site.submit([output])
    assert site.ranks() == [(1, "run", pytest.approx(usual))]
    site.update(gold, tasks=[task | {"language": "zh"}])
    site.drain()
    assert site.ranks() == [(1, "run", pytest.approx(chinese))]
    assert chinese > usual + 1


def test_an_update_never_changes_gold_and_says_what_it_did(site):
    site.create()
    site.submit(GOLD)
    edited = {"gold.txt": lines(wrong_on(5))}
    assert "gold revise" in site.update(edited, status=409)["detail"]
    notes = site.agreeing(site.update, edited, max_total=3, tasks=[{}, {"slug": "second"}])["notes"]
    assert notes[:2] == ["test: max total changed from none to 3", "added the task second"]
    site.submit(GOLD, "later", task="test")
    assert site.ranks(task="test") == [(1, "run", 1), (1, "later", 1)]


def test_a_folder_with_an_earlier_version_of_the_gold_asks_nothing(site):
    site.create()
    site.submit(GOLD)
    site.revise(wrong_on(2))
    site.drain()
    site.update({"gold.txt": lines(GOLD).replace(b"\n", b"\r\n")}, title="Topics of 2025")
    assert site.ranks() == [(1, "run", 0.8)]


@pytest.mark.parametrize(
    "change",
    [
        {"tasks": [{"slug": "renamed"}]},
        {"tasks": [{"type": "multilabel"}]},
        {"tasks": [{"private": 0.5}]},
        {"tracks": []},
    ],
)
def test_an_update_that_would_strand_submissions_is_refused(site, change):
    site.create(tracks=["closed"])
    site.submit(GOLD)
    before = site.board()
    site.update(status=422, **{"tracks": ["closed"]} | change)
    assert site.board() == before


def test_a_split_column_added_later_is_refused(site):
    site.create()
    site.upload(GOLD, site.team("Ants"))
    items = lines(["id,split", *(f"{at},{'public' if at < 5 else 'private'}" for at in range(1, 11))])
    assert "split column differs" in site.update({"items.csv": items}, 422, tasks=[{"items": "items.csv"}])["detail"]


def test_a_permalink_keeps_a_slice_that_was_removed_since(site):
    files = {"items.csv": lines(["id,domain", *(f"{at}.0,{'news' if at < 9 else 'News'}" for at in range(10, 0, -1))])}
    assert "several ways" in site.create(files, tasks=[{"items": "items.csv", "slices": ["domain"]}])["notes"][0]
    site.submit(wrong_on(2))
    before = site.board(slice="domain=news")
    assert before["rows"][0]["score"] == 6 / 8
    site.update(files, tasks=[{"items": "items.csv"}])
    assert site.board(slice="domain=news", revision=before["revision"]) == before
