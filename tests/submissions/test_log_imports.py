"""Importing harness logs, through the client and a real site."""

import gzip
import json

import httpx
import pytest

from leaderboard.client import Client, PartlyRefused, Refusal
from tests.harness import ADMIN, lines
from tests.harness_logs import PASSED, as_eval, inspect_log, lm_eval_rows, write_lm_eval

LOOSE = "mean:column=exact_match/loose"


@pytest.fixture
def site(site_on_duckdb):
    return site_on_duckdb


def imported(site, path, target="evals", token=ADMIN, **fields):
    with Client("http://localhost", token, transport=httpx.WSGITransport(app=site.app)) as client:
        try:
            return [each.id for each in client.import_logs(target, path, wait=False, **fields)]
        finally:
            site.drain()


def test_logs_make_a_benchmark_and_add_to_it(site, tmp_path):
    write_lm_eval(tmp_path / "first", tasks=("sums", "more"))
    write_lm_eval(tmp_path / "first", tasks=("sums", "more"), stamp="2025-02-02T10-00-00.000001")  # another seed
    ids = imported(site, tmp_path)
    info = site.get("benchmarks/evals")
    assert [(task["slug"], task["group"]) for task in info["tasks"]] == [("sums", "suite"), ("more", "suite")]
    site.get("benchmarks/evals", None, status=404)
    assert len(set(ids)) == 4 and imported(site, tmp_path) == ids
    assert site.get("benchmarks/evals")["revision"] == info["revision"]

    write_lm_eval(tmp_path / "second", [0] * 6, model="org/poor", tasks=("sums", "new"))
    assert len(set(imported(site, tmp_path)) - set(ids)) == 2
    good, poor = site.board(benchmark="evals", task="sums")["rows"]
    assert (good["system"], good["scores"][LOOSE], poor["system"]) == ("org/m", pytest.approx(4 / 6), "org/poor")
    assert (good["scores"]["bleu/loose"], good["reported"]) == (31.5, {"bleu/loose": "lm-evaluation-harness"})
    assert site.board(benchmark="evals", task="sums", slice="subject=b")["rows"][0]["score"] == 1
    assert site.get("benchmarks/evals/compare", task="sums", first="org/m", second="org/poor")["wins"] == 4

    # The stored file has the outputs, so that another task can judge them by its own rule.
    stored = site.request("GET", f"/api/v1/submissions/{ids[0]}/file").data
    assert b"a-secret" not in gzip.decompress(stored) and b'"target"' not in gzip.decompress(stored)
    task = {"slug": "sums", "type": "answers", "metrics": ["answer_match"]}
    site.create({"gold.txt": lines(range(0, 12, 2))}, tasks=[task])
    site.submit(stored, "again", name="sums.jsonl.gz")
    imported(site, tmp_path / "second", "topics/sums")
    assert site.ranks() == [(1, "again", pytest.approx(4 / 6)), (2, "org/poor", 0)]


def test_a_run_that_differs_is_refused_whole_and_stops_no_other(site, tmp_path):
    imported(site, write_lm_eval(tmp_path / "first"))
    before = site.get("benchmarks/evals")
    other_item = [row | {"doc": {"question": "Why?"}} if row["doc_id"] == 3 else row for row in lm_eval_rows()]
    runs = {
        'its prompts differ .* 6 items, such as "0"': {"rows": lm_eval_rows(prompt="Say: ")},
        'its items differ .* 1 item, such as "3"': {"rows": other_item},
        'id "5" is missing': {"passed": PASSED[:5]},
    }
    for number, (cause, run) in enumerate(runs.items()):
        with pytest.raises(PartlyRefused, match=cause):
            imported(site, write_lm_eval(tmp_path / "bad" / str(number), tasks=("new", "sums"), **run))
    assert site.get("benchmarks/evals") == before

    write_lm_eval(tmp_path / "bad" / "good", model="org/other")
    with pytest.raises(PartlyRefused) as refused:
        imported(site, tmp_path / "bad")
    assert ([each.system for each in refused.value.submissions], len(refused.value.errors)) == (["org/other"], 3)
    [insisted, _] = imported(site, tmp_path / "bad" / "0", as_is=True)[::-1]
    assert "prompts differ" in site.get(f"submissions/{insisted}")["warnings"][0]


def test_a_failed_sample_is_refused_or_left_out(site, tmp_path):
    log = inspect_log()
    log["samples"][0] |= {"scores": None, "error": {"message": "out of credit"}}
    log["results"]["scores"][0]["metrics"]["accuracy"]["value"] = 3 / 5
    (tmp_path / "run.eval").write_bytes(as_eval(log))
    with pytest.raises(PartlyRefused, match='the sample "1" failed with "out of credit"'):
        imported(site, tmp_path)
    assert site.get("benchmarks") == []
    imported(site, tmp_path, missing="skip", system="mine")
    assert site.ranks(benchmark="evals") == [(1, "mine", pytest.approx(3 / 5))]


def test_a_task_with_no_mean_is_ranked_by_the_harnesss_figure(site, tmp_path):
    log = inspect_log()
    del log["results"]["scores"][0]["metrics"]["accuracy"]
    (tmp_path / "run.json").write_text(json.dumps(log))
    imported(site, tmp_path)
    assert site.ranks(benchmark="evals") == [(1, "lab/m", 0.25)]


def test_only_organisers_import(site, tmp_path):
    site.create()
    for target in ("topics", "evals"):
        with pytest.raises(Refusal, match="only organisers"):
            imported(site, write_lm_eval(tmp_path), target, site.team(f"Team {target}"))
    assert [len(each["tasks"]) for each in site.get("benchmarks")] == [1]


def test_seeds_of_one_model_can_count_as_their_mean(site, tmp_path):
    for day, passed in enumerate(([1] * 6, [1, 1, 1, 0, 0, 0], [0] * 6), 1):
        write_lm_eval(tmp_path, passed, tasks=("sums", "more"), stamp=f"2025-02-0{day}T10-00-00.000001")
    imported(site, tmp_path, counts="mean")
    [row] = site.board(benchmark="evals", group="suite")["rows"]
    assert (row["score"], site.board(benchmark="evals", task="sums")["rows"][0]["mean_of"]) == (0.5, 3)
