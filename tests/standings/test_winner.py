"""The rules that choose rows name the right winner, whatever teams and organisers do."""

import random

import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr
from sklearn.metrics import accuracy_score, f1_score, matthews_corrcoef

from tests.accounts import people
from tests.commands import Commands
from tests.harness import ADMIN, lines, wrong_on
from tests.test_docs import example

LABELS = list("abc" * 8)
TASKS = [{"slug": slug, "private": 0.5, "metrics": ["accuracy"]} for slug in ("en", "de")]
FILES = {"gold.txt": lines(LABELS)}


def test_a_team_that_picks_another_system_for_each_task_is_ranked(site):
    site.create(FILES, tasks=TASKS)
    ann = people.signed_up(site, "ann", "Ants")
    ants, bees = ann.token(), site.team("Bees")
    for task, system in (("en", "bert"), ("de", "xlmr")):
        site.api("PUT", f"submissions/{site.submit(LABELS, system, ants, task=task)}/pick", ants)
        site.submit(wrong_on(12, LABELS), "weak", bees, task=task)
    assert "Overall bert (no. 1 in en) , xlmr (no. 3 in de)" in people.words(ann.get("/benchmarks/topics/submit"))
    site.api("POST", "benchmarks/topics/reveal")
    assert [(row["rank"], row["team"]) for row in site.board()["rows"]] == [(1, "Ants"), (2, "Bees")]


def test_two_versions_of_one_system_are_both_finals_except_on_a_board_of_the_second_edition(site):
    site.create(FILES, tasks=TASKS, final_picks=2)
    token = site.team("Ants")
    for system, errors in (("submission", 0), ("submission", 6), ("submission", 12), ("other", 24)):
        for task in ("en", "de"):
            site.submit(wrong_on(errors, LABELS), system, token, task=task)

    def finals(**view):
        return [row["key"] for row in site.board(split="private", **view)["rows"]]

    assert (finals(task="en"), finals()) == (["#1", "#3"], ["#1+2", "#3+4"])
    with site.site.change("topics", "rules") as change:
        change.set_rules(change.before.rules.with_tasks(change.before.rules.tasks, row_rules=2))
    assert (finals(task="en"), finals()) == (["#1", "#7"], ["#1+2", "#7+8"])


def test_a_rename_joins_two_systems(site):
    site.create(FILES, tasks=TASKS)
    token = site.team("Ants")
    _, second = (site.submit(LABELS, f"preds_{task}", token, task=task) for task in ("en", "de"))
    site.api("PATCH", f"submissions/{second}", token, json={"system": "preds_en"})
    assert site.ranks() == [(1, "preds_en", 1)]


def test_an_earlier_file_sent_again_is_the_last(site):
    site.create(rows="team", counts="last")
    token = site.team("Ants")
    for errors, system in ((1, "first"), (3, "second"), (1, "first")):
        site.submit(wrong_on(errors), system, token)
    assert site.ranks() == [(1, "first", 0.9)]


def test_picks_make_the_final_board_and_leave_the_public_one(site):
    site.create(FILES, tasks=TASKS[:1], final_picks=2)
    token = site.team("Ants")
    *picked, newest = (site.submit(wrong_on(errors, LABELS), token=token) for errors in (0, 9, 18))
    for each in picked:
        site.api("PUT", f"submissions/{each}/pick", token)
    assert [row["submission"] for row in site.board(split="public")["rows"]] == [newest]
    assert [row["submission"] for row in site.board(split="private")["rows"]] == picked


class Walk:
    """A campaign in which anything may happen next."""

    def __init__(self, site, seed):
        self.site, self.chance = site, random.Random(seed)
        self.tracks = ["closed", "open"][: 2 * (seed % 3 > 0)]
        site.create(FILES, **self.rules())
        self.tokens = {name: site.team(name) for name in ("Ants", "Bees", "Cats")}
        self.cited = []

    def rules(self):
        options = {"rows": ["system", "team"], "counts": ["best", "last"], "final_picks": [1, 2]}
        return {"tasks": TASKS, "tracks": self.tracks} | {key: self.chance.choice(of) for key, of in options.items()}

    def step(self):
        site, choose = self.site, self.chance.choice
        entries, system, track = site.get("benchmarks/topics/submissions"), choose("xyz"), choose(self.tracks or [""])
        if not entries or self.chance.random() < 0.5:
            labels = [choose([label, label, "a"]) for label in LABELS]
            site.submit(labels, system, choose(list(self.tokens.values())), task=choose(TASKS)["slug"], track=track)
        elif self.chance.random() < 0.15:
            site.update(FILES, **self.rules())
        else:
            token = self.tokens[(entry := choose(entries))["team"]]
            method, route, who, body = choose(
                [
                    *[("PUT", "/pick", token, None)] * 3,
                    ("DELETE", "/pick", token, None),
                    ("DELETE", "", token, None),
                    ("PATCH", "", token, {"system": system}),
                    ("PATCH", "", ADMIN, {"track": track}),
                ]
            )
            address, headers = f"/api/v1/submissions/{entry['id']}{route}", {"Authorization": f"Bearer {who}"}
            reply = site.app.test_client().open(address, method=method, json=body, headers=headers)
            assert reply.status_code in (200, 409)

    def check(self):
        site = self.site
        standing = [each for each in site.get("benchmarks/topics/submissions") if not each["withdrawn_at"]]
        entered = [{(each["team"], each["track"]) for each in standing if each["task"] == t["slug"]} for t in TASKS]
        final = site.board(split="private")["rows"]
        assert {(row["team"], row["track"]) for row in final if row["rank"]} == set.intersection(*entered)
        for view in ({"split": split, "task": task} for split in ("public", "private") for task in ("", "en")):
            board = site.board(**view)
            self.cited.append((view | {"revision": board["revision"]}, board["rows"]))
            leaders = [
                score for track in self.tracks for rank, _, score in site.ranks(track=track, **view) if rank == 1
            ]
            if self.tracks:
                best = next((row["score"] for row in board["rows"] if row["rank"] == 1), None)
                assert best == max(leaders, default=None)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(3))
def test_a_random_campaign(site_on_duckdb, seed):
    walk = Walk(site_on_duckdb, seed)
    for _ in range(40):
        walk.step()
        walk.check()
    assert any(row["rank"] for view, rows in walk.cited if not view["task"] for row in rows)
    site_on_duckdb.site._drop_caches()
    for view, rows in walk.cited:
        assert site_on_duckdb.board(**view)["rows"] == rows


def test_the_manuals_glue_example_follows_glues_formula(tmp_path):
    draw, run, scores = np.random.default_rng(0), Commands("--data", tmp_path / "site"), {}
    (tmp_path / "benchmark.toml").write_text(example("boards.md", "toml"))
    golds = {"cola": 2, "mrpc": 2, "stsb": 26, "mnli-m": 3, "mnli-mm": 3}
    for size, (task, kinds) in enumerate(golds.items(), 8):
        gold = draw.integers(kinds, size=10 * size)
        guess = np.where(draw.random(len(gold)) < 0.7, gold, draw.integers(kinds, size=len(gold)))
        for name, values in ((f"{task}.txt", gold), (f"run-{task}.txt", guess)):
            (tmp_path / name).write_bytes(lines(values / 5 if task == "stsb" else values))
        scores[task] = {
            "cola": lambda *pair: matthews_corrcoef(*pair),
            "mrpc": lambda *pair: (accuracy_score(*pair) + f1_score(*pair)) / 2,
            "stsb": lambda *pair: (pearsonr(*pair)[0] + spearmanr(*pair)[0]) / 2,
        }.get(task, accuracy_score)(gold, guess)
    run.run("benchmark", "create", tmp_path)
    for task in golds:
        run.run("submit", f"glue/{task}", tmp_path / f"run-{task}.txt", "--system", "bert")
    [row] = run.json("board", "glue")["rows"]
    mnli = (scores.pop("mnli-m") + scores.pop("mnli-mm")) / 2
    assert row["score"] == pytest.approx((sum(scores.values()) + mnli) / 4, abs=1e-12)
    assert row["interval"][0] < row["score"] < row["interval"][1] and row["micro"] != row["macro"]


def test_an_early_dummy_in_every_task_does_not_displace_the_finals(site):
    site.create(FILES, tasks=TASKS)
    ants, bees = site.team("Ants"), site.team("Bees")
    for task, system in (("en", "bert"), ("de", "xlmr")):
        site.submit(wrong_on(20, LABELS), "dummy", ants, task=task)
        site.submit(LABELS, system, ants, task=task)
        site.submit(wrong_on(8, LABELS), "middling", bees, task=task)
    assert [(row["team"], row["score"] == 1) for row in site.board(split="private")["rows"]] == [
        ("Ants", True),
        ("Bees", False),
    ]


@pytest.mark.parametrize(("method", "route"), [("DELETE", ""), ("PUT", "/pick")])
@pytest.mark.parametrize(("second_deadline", "status"), [("2025-03-02", 409), ("2025-04-01", 200)])
def test_after_a_reveal_nothing_in_another_task_changes_what_counts_there(
    site_on_duckdb, method, route, second_deadline, status
):
    site = site_on_duckdb
    site.create(FILES, tasks=[TASKS[0] | {"closes": "2025-03-02"}, TASKS[1] | {"closes": second_deadline}])
    token = site.team("Ants")
    sent = {
        (system, task): site.submit(wrong_on(errors, LABELS), system, token, task=task)
        for system, errors in (("good", 0), ("poor", 18))
        for task in ("en", "de")
    }
    site.clock.advance(days=5)
    site.api("POST", "benchmarks/topics/reveal", json={"task": "en"})
    site.api(method, f"submissions/{sent['good' if method == 'DELETE' else 'poor', 'de']}{route}", token, status)
    [row] = site.board(split="private")["rows"]
    assert row["scores"]["en"] == 1 and (row["scores"]["de"] == 1) == (status == 409)
