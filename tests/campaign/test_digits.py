"""The last digits of a score of real numbers can spell the gold, so no route shows them before the reveal."""

import random
import shutil
from contextlib import ExitStack, closing

import pytest

from leaderboard.db import Database
from tests.accounts import people
from tests.campaign import route_walk
from tests.harness import Harness, lines

CHANCE = random.Random(3)
GOLD = [CHANCE.uniform(1000, 9000) for _ in range(40)]
RUNS = {name: [round(each + CHANCE.gauss(0, noise), 2) for each in GOLD] for name, noise in (("a", 900), ("b", 910))}
TASKS = [
    {"slug": slug, "type": "regression", "gold": "gold.csv", "metrics": ["rmse", "mae"], "slices": ["part"]}
    for slug in ("one", "two")
]
ARGUMENTS = {"benchmark": ["topics"], "task": ["one"], "submission_id": [1], "team_id": [1], "name": ["swagger-ui.css"]}
NEEDED = {"first": "a", "second": "b", "start": "2025-02-01", "end": "2025-03-03", "system": "a", "every": "true"}
NEEDED |= {"query": "SELECT * FROM scores ORDER BY ALL", "all": "true"}


def campaign(site, nudge):
    rows = (f"{at},{value + nudge * (at == 0)},{'xy'[at % 2]}" for at, value in enumerate(GOLD))
    site.create(
        {"gold.csv": lines(["id,target,part", *rows])}, tasks=TASKS, fields=[{"name": "size", "type": "number"}]
    )
    ann = people.signed_up(site, "ann", "Ants")
    token = ann.token()
    for task in ("one", "two"):
        for system, run in RUNS.items():
            site.submit(run, system, token, task=task, size="1")
    return ann


@pytest.mark.long
def test_golds_that_differ_past_the_fifth_digit_of_every_score_give_a_team_the_same_replies(
    empty_duckdb, tmp_path, processes
):
    with ExitStack() as stack:
        paths = (shutil.copy(empty_duckdb, tmp_path / f"{name}.duckdb") for name in "ab")
        sites = [Harness(stack.enter_context(closing(Database(path))), processes) for path in paths]
        teams = [campaign(site, nudge) for site, nudge in zip(sites, (0, 0.00001), strict=True)]
        assert sites[0].ranks() != sites[1].ranks()
        seen = route_walk.survey(sites[0].app, teams[0].client, ARGUMENTS, NEEDED, [{"slice": "part=x"}], {}, set())
        differing = [
            address
            for address, reply in seen.items()
            if not address.startswith("/metrics") and route_walk.readable(teams[1].client.get(address)) != reply
        ]
        assert differing == []
        exact, shown = (sites[0].board(**who)["rows"][0]["score"] for who in ({}, {"token": None}))
        assert shown == float(f"{exact:.5g}") != exact
        sites[0].api("POST", "benchmarks/topics/reveal")
        assert sites[0].board(None)["rows"][0]["score"] == exact


def test_scores_of_labels_keep_their_digits(site_on_duckdb):
    site_on_duckdb.create({"gold.txt": lines("abc")})
    site_on_duckdb.submit("aba")
    assert site_on_duckdb.ranks(None) == [(1, "run", pytest.approx(2 / 3, rel=1e-12))]
