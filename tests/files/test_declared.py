"""Declared columns and patterns on a site: in benchmark.toml, on an upload, and when the gold is revised."""

import json

import pytest

from tests.files.samples import zipped
from tests.harness import GOLD, lines, wrong_on


@pytest.fixture
def site(site_on_duckdb):
    return site_on_duckdb


def table(header, *columns):
    return lines([header, *(",".join(map(str, row)) for row in zip(*columns, strict=True))])


IDS = [f"q{at}" for at in range(len(GOLD))]


def test_an_ambiguous_upload_offers_its_columns_and_one_settles_it(site):
    site.create({"g.csv": table("id,label", IDS, GOLD)}, tasks=[{"gold": "g.csv"}])
    run = table("id,bert,svm", IDS, wrong_on(1), wrong_on(4))
    refusal = site.upload(run, status=422, name="run.csv")
    assert refusal["columns"] == ["bert", "svm"] and "prediction_column" in refusal["detail"]
    assert "nope" in site.upload(run, status=422, name="run.csv", prediction_column="nope")["detail"]
    site.submit(run, name="run.csv", prediction_column="svm")
    assert site.ranks() == [(1, "run", 0.6)]


def test_a_run_that_lacks_the_tasks_columns_is_read_like_any_other(site):
    records = [{"meta": {"key": item}, "answer": {"text": [label]}} for item, label in zip(IDS, GOLD, strict=True)]
    declared = {"id_column": "meta.key", "gold_column": "answer.text", "prediction_column": "out.label"}
    site.create({"g.jsonl": lines(map(json.dumps, records))}, tasks=[{"gold": "g.jsonl", **declared}])
    nested = [each | {"out": {"label": label}} for each, label in zip(records, wrong_on(2), strict=True)]
    site.submit(lines(map(json.dumps, nested[::-1])), "nested", name="run.jsonl")
    site.submit(table("id,prediction", IDS, wrong_on(3)), "plain", name="run.csv")
    assert site.ranks() == [(1, "nested", 0.8), (2, "plain", 0.7)]


def test_a_revision_is_read_as_the_first_gold_was(site):
    site.create({"g.csv": table("id,verdict", IDS, GOLD)}, tasks=[{"gold": "g.csv"}])
    revised = table("id,old_label,verdict", IDS, GOLD, wrong_on(2))
    assert site.revise(revised, name="g.csv", preview="true")["changed"] == 2


def test_sources_may_be_a_table_with_ids_in_another_order(site):
    sources = table("id,text", IDS[::-1], [f"about {item}" for item in IDS[::-1]])
    site.create({"g.csv": table("id,label", IDS, GOLD), "s.csv": sources}, tasks=[{"gold": "g.csv", "source": "s.csv"}])
    served = site.request("GET", "/api/v1/benchmarks/topics/tasks/test/sources").text
    assert list(map(json.loads, served.splitlines())) == [{"id": item, "source": f"about {item}"} for item in IDS]


def test_one_file_with_a_task_column_or_a_zip_of_patterns_submits_to_several_tasks(site):
    tasks = [{"slug": slug, "gold": "g.csv", "file_name": f"pred_{slug}g.*"} for slug in ("en", "de")]
    site.create({"g.csv": table("id,label", IDS, GOLD)}, tasks=tasks)
    site.upload(table("task,id,label", ["de"] * 10 + ["en"] * 10, IDS * 2, wrong_on(1) + wrong_on(2)), system="one")
    site.upload(zipped({"out/pred_eng.txt": lines(wrong_on(3)), "out/pred_deg.txt": lines(GOLD)}), system="two")
    site.drain()
    scores = {row["system"]: row["scores"] for row in site.board()["rows"]}
    assert scores == {"one": {"en": 0.8, "de": 0.9}, "two": {"en": 0.7, "de": 1}}
