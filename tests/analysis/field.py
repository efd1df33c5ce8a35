"""A field of systems whose mistakes are their own, and its way onto a site."""

import csv
import io
import random

from tests.harness import lines

LABELS = list("abcde")


def truth(items=300):
    return random.Random(0).choices(LABELS, k=items)


def changed(labels, places, chance):
    places = set(places)
    return [chance.choice(sorted(set(LABELS) - {each})) if at in places else each for at, each in enumerate(labels)]


def honest(labels, teams):
    """By team and system. The first is the best."""
    chance = random.Random(1)
    return {
        (f"Team {at}", f"run-{at}"): changed(
            labels, chance.sample(range(len(labels)), len(labels) * (6 + at) // 40), chance
        )
        for at in range(teams)
    }


def bring_in(site, runs, suffix="txt", **more):
    """Import runs, given as bytes or as lines, and score them. `more` are columns with one value for all."""
    rows = [[team, system, f"{at}.{suffix}", *more.values()] for at, (team, system) in enumerate(runs)]
    csv.writer(table := io.StringIO()).writerows([["team", "system", "file", *more], *rows])
    contents = [run if isinstance(run, bytes) else lines(run) for run in runs.values()]
    ids = site.import_table(table.getvalue(), contents)["submissions"]
    site.drain()
    return ids


def analysis(site, *arguments, **query):
    return site.get("benchmarks/topics/analysis", *arguments, **query)
