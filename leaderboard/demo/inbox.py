"""Probabilities, tagging and ranking, on simulated messages. Each system has a set skill, and a size to go with it."""

import json
import math
from collections.abc import Iterable
from random import Random

from leaderboard.demo.sample import Run, Sample, lines

_TOML = """
slug = "inbox"
title = "A help desk's inbox (sample data)"
description = "Sample data: simulated messages, systems, teams and dates. The tasks are of three further types."
publish_gold = true

[[fields]]
name = "params"
type = "number"

[[fields]]
name = "open weights"
type = "flag"

[[tasks]]
slug = "urgent"
title = "Is it urgent?"
type = "probabilities"
gold = "urgent.txt"
metrics = ["roc_auc", "log_loss", "brier", "accuracy"]

[[tasks]]
slug = "names"
title = "Names and places"
type = "tagging"
gold = "names.conll"

[[tasks]]
slug = "answers"
title = "Find the answer"
type = "ranking"
gold = "answers.qrels"
"""
# Days ago, team, system, skill from 0 to 1, and parameters.
_RUNS = [
    (210, "Amber", "wren", 0.3, 2e7),
    (170, "Cobalt", "heron", 0.55, 3.5e8),
    (120, "Jade", "finch", 0.5, 1.1e8),
    (80, "Coral", "condor", 0.7, 7e10),
    (45, "Amber", "swift", 0.74, 1.5e9),
    (12, "Cobalt", "albatross", 0.85, 8e9),
]
_PHRASES = {
    "PER": ["the courier", "your agent", "our landlord", "my neighbour"],
    "LOC": ["Lisbon", "New Delhi", "Cape Town", "Oslo"],
    "ITEM": ["a desk lamp", "two kettles", "the blue chair", "headphones"],
}
_PATTERNS = ["PER sent ITEM to LOC", "I ordered ITEM in LOC last week", "please ask PER about ITEM", "thanks again"]
_MESSAGES, _QUERIES, _ARTICLES = 240, 50, 20


def _conll(sentences: Iterable[list[tuple[str, str]]]) -> bytes:
    """Each sentence is its phrases, each with its type or an empty text."""

    def tagged(phrase: str, kind: str) -> str:
        return "".join(
            f"{word} {'BI'[at > 0] + '-' + kind if kind else 'O'}\n" for at, word in enumerate(phrase.split())
        )

    return lines("".join(tagged(*each) for each in sentence) for sentence in sentences)


def sample() -> Sample:
    random = Random(3)
    urgent = [int(random.random() < 0.3) for _ in range(_MESSAGES)]
    sentences = [
        [(random.choice(_PHRASES[word]), word) if word in _PHRASES else (word, "") for word in pattern.split()]
        for pattern in random.choices(_PATTERNS, k=_MESSAGES)
    ]
    grades = [dict(zip(random.sample(range(_ARTICLES), 3), (2, 1, 1), strict=True)) for _ in range(_QUERIES)]

    def outputs(skill: float) -> dict[str, bytes]:
        odds = (2.5 * skill * random.gauss(2.5 * skill * (label - 0.5), 1) - 0.85 for label in urgent)
        slips = [
            [(text, kind if random.random() < skill**0.2 else random.choice(["", *_PHRASES])) for text, kind in each]
            for each in sentences
        ]
        scores = {
            f"q{at}": {f"article-{n}": round(random.gauss(2 * skill * each.get(n, 0), 1), 3) for n in range(_ARTICLES)}
            for at, each in enumerate(grades, 1)
        }
        return {
            "urgent": lines(f"{1 / (1 + math.exp(-each)):.4f}" for each in odds),
            "names": _conll(slips),
            "answers": json.dumps(scores).encode(),
        }

    qrels = (f"q{at} 0 article-{n} {grade}" for at, each in enumerate(grades, 1) for n, grade in each.items())
    files = {"urgent.txt": lines(map(str, urgent)), "names.conll": _conll(sentences), "answers.qrels": lines(qrels)}
    history = [
        Run(
            days,
            team,
            system,
            outputs(skill),
            "A simulated system.",
            metadata={"params": size, "open weights": size < 5e9},
        )
        for days, team, system, skill, size in _RUNS
    ]
    return Sample(_TOML, files, history)
