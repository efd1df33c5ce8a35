"""Runs that would get a wrong score from the likeliest reading. Each is refused with its cause, or read rightly."""

import json
import random

import pytest

from leaderboard.files import Limits, Refused, Target, Upload, read_gold, read_submission
from tests.harness import lines

CHANCE = random.Random(3)
LABELS = CHANCE.choices(["pos", "neg"], k=40)
TEXTS = [f"Well, {' '.join(CHANCE.sample(['a', 'heron', 'river', 'sees', 'the', 'otter'], 5))}." for _ in LABELS]
QRELS = lines(f"q{query} 0 D0 1" for query in range(3))


def table(**columns):
    rows = enumerate(zip(*columns.values(), strict=True))
    return lines(json.dumps({"id": f"T{at}", **dict(zip(columns, row, strict=True))}) for at, row in rows)


def read(gold, run, task_type, names=("gold.jsonl", "run.jsonl"), **options):
    target = Target.of(read_gold([Upload(names[0], gold)], task_type, Limits()))
    return list(read_submission(Upload(names[1], run), {"test": target}, "test", Limits(), **options)[0].predictions)


NUMBERS = [CHANCE.randrange(1000) for _ in LABELS]


@pytest.mark.parametrize(
    ("task_type", "gold", "beside"),
    [
        ("classification", {"label": LABELS}, {"bert": CHANCE.choices([0, 1], k=40)}),
        ("classification", {"label": LABELS}, {"gpt4": CHANCE.choices(["positive", "negative"], k=40)}),
        ("classification", {"target": LABELS}, {"prob": [CHANCE.random() for _ in LABELS]}),
        ("generation", {"translation": TEXTS}, {"text": TEXTS[::-1]}),
        ("answers", {"answer": NUMBERS}, {"solution": TEXTS}),
        ("answers", {"answer": NUMBERS}, {"text": TEXTS}),
    ],
)
def test_a_copy_of_the_gold_is_not_scored_in_the_place_of_an_output(task_type, gold, beside):
    with pytest.raises(Refused) as refused:
        read(table(**gold), table(**gold, **beside), task_type)
    assert set(refused.value.columns) == {*gold, *beside}
    assert len(read(table(**gold), table(**gold, **beside), task_type, prediction_column=list(gold))) == 40


def test_a_site_asks_only_those_who_see_the_gold(site_on_duckdb):
    site, run = site_on_duckdb, table(label=LABELS, bert=CHANCE.choices([0, 1], k=40))
    site.create({"gold.jsonl": table(label=LABELS)}, tasks=[{"gold": "gold.jsonl"}])
    assert "equals the gold" in json.dumps(site.upload(run, name="run.jsonl", status=422))
    site.upload(run, site.team("Ants"), name="run.jsonl", status=202)


@pytest.mark.parametrize(("name", "cause"), [("distance", "lowest or the highest"), ("d", "as distances do")])
def test_distances_are_not_ranked_backwards(name, cause):
    run = lines([f"qid,docno,{name}", *(f"q{query},D{at},0.{at + 1}" for query in range(3) for at in range(8))])
    with pytest.raises(Refused, match=cause):
        read(QRELS, run, "ranking", ("qrels.txt", "run.csv"))


def test_pyterriers_documents_are_its_docno():
    rows = (f"q{query},{7 - at},D{at},{at},{9 - at}.5,some words" for query in range(3) for at in range(2))
    run = lines(["qid,docid,docno,rank,score,query", *rows])
    assert list(map(list, read(QRELS, run, "ranking", ("qrels.txt", "run.csv")))) == [["D0", "D1"]] * 3


@pytest.mark.parametrize("texts", [TEXTS, [text.replace(",", "") if at % 3 else text for at, text in enumerate(TEXTS)]])
def test_quotes_that_a_csv_writer_put_around_lines_are_not_scored(texts):
    run = lines(f'"{text}"' if "," in text else text for text in texts)
    with pytest.raises(Refused, match="quotes around"):
        read(lines(texts), run, "generation", ("ref.txt", "hyp.txt"))
    assert read(lines(texts), run, "generation", ("ref.txt", "hyp.csv")) == texts


def test_the_sample_file_is_no_copy_of_gold_whose_labels_take_turns(site_on_duckdb):
    site = site_on_duckdb
    site.create({"gold.txt": lines(["human", "machine"] * 100)})
    site.submit(site.request("GET", "/api/v1/benchmarks/topics/tasks/test/sample").data, name="sample.csv")
    assert site.ranks()[0][2] < 0.6
