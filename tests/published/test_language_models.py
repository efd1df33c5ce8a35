"""The published figures of GSM8K, CRUXEval and MMLU-Pro, and those that two harnesses gave for their own logs."""

import csv

import pytest

from tests.commands import Commands
from tests.prerequisites import shared

AUTHORS_PATTERN = r"answer is \(?([A-J])\)?"


def published(name):
    with (shared(f"data/{name}") / "published.tsv").open() as table:
        return {(row["system"], row["metric"]): float(row["value"]) for row in csv.DictReader(table, delimiter="\t")}


def test_gsm8k():
    folder = shared("data/gsm8k")
    rows = Commands().json("score", "--type", "answers", "--gold", folder / "gold.jsonl.gz", *folder.glob("systems/*"))
    found = {(row["system"], "answer_match"): row["scores"]["answer_match"] for row in rows}
    assert found == pytest.approx(published("gsm8k"), abs=5e-7)


def test_cruxeval_resamples_an_items_samples_together():
    runs = sorted(shared("data/cruxeval").glob("*/codellama-7b.jsonl"))
    rows = Commands().json("score", "--type", "scores", "-m", "mean", "-m", "pass_at:k=5", "--compare", *runs)
    found = {
        (f"{row['system']}/codellama-7b", f"pass_at_{k}_percent"): 100 * row["scores"][spec]
        for row in rows
        for k, spec in ((1, "mean"), (5, "pass_at:k=5"))
    }
    assert found == pytest.approx(published("cruxeval"), abs=5e-7)
    low, high = rows[1]["interval"]
    assert (high - low) / 3.92 == pytest.approx(0.0158, rel=0.1)


def test_mmlu_pro():
    folder = shared("data/mmlu-pro")

    def scores(*options):
        files = ["--gold", folder / "gold.csv.gz", *folder.glob("systems/*")]
        return Commands().json("score", "--type", "answers", *options, *files)[0]["scores"]

    assert scores()["answer_match"] == pytest.approx(0.5201, abs=0.001)
    theirs = scores("--answer-pattern", AUTHORS_PATTERN, "--answer-position", "first")
    assert theirs == pytest.approx({"answer_match": 6258 / 12032, "unparsed": 814 / 12032}, abs=1e-12)
    assert scores("--answer-pattern", AUTHORS_PATTERN)["answer_match"] == pytest.approx(0.2753, abs=5e-5)


# By task and figure, for the models "big" and "small".
REPORTED = {
    "lm-eval": {
        ("mc_ll", "acc"): (0.7500, 0.4583),
        ("mc_ll", "acc_norm"): (0.6250, 0.5000),
        ("mc_gen", "exact_match/extract"): (0.7083, 0.5417),
        ("gsm", "exact_match/strict-match"): (0.5000, 0.3333),
        ("gsm", "exact_match/flexible-extract"): (0.7500, 0.5833),
        ("gsm_sc", "exact_match/maj@4"): (0.9583, 0.6250),
    },
    "inspect": {
        ("mc", "choice"): (0.7083, 0.6667),
        ("gsm", "match"): (0.8194, 0.3889),
        ("gsm", "match/mode"): (0.8750, 0.3750),
        ("gsm", "match/pass_at_2"): (0.9306, 0.6528),
        ("judged", "model_graded_qa"): (0.5417, 0.5417),
    },
}


@pytest.mark.long
@pytest.mark.parametrize("harness", REPORTED)
def test_logs_give_their_harnesss_figures(tmp_path, harness):
    run, logs = Commands("--data", tmp_path), shared(f"data/harness-logs/{harness}")
    stored = run.json("import-logs", "evals", logs)
    scores = {(each["task"], each["system"].removeprefix("mockllm/")): each["scores"] for each in stored}
    for (task, figure), expected in REPORTED[harness].items():
        found = [scores[task, model][f"mean:column={figure}"] for model in ("big", "small")]
        assert found == pytest.approx(expected, abs=5e-5), (task, figure)
    assert [each["id"] for each in run.json("import-logs", "evals", logs)] == [each["id"] for each in stored]
    big, small = run.json("board", "evals")["rows"]
    assert big["interval"][0] < big["score"] < big["interval"][1] and small["rank"] == 2


@pytest.mark.parametrize(
    ("log", "task", "expected"),
    [
        ("lm-eval/big/*/samples_gsm_2*", "gsm", {"answer_match": 0.75}),
        ("lm-eval/big/*/samples_gsm_sc_*", "gsm", {"majority_vote": 0.9583}),
        ("inspect/big/*_gsm_*", "gsm", {"answer_match": 0.8194, "pass_at:k=2": 0.9306}),
        ("inspect/small/*_mc_*", "mc_gen", {"answer_match": 0.6667}),
        ("inspect-json/*", "mc_gen", {"answer_match": 0.7083}),
    ],
)
def test_as_a_run_a_log_gives_its_outputs(log, task, expected):
    logs = shared("data/harness-logs")
    gold = ["--gold", next(logs.glob(f"lm-eval/big/*/samples_{task}_2*")), "--id-column", "doc.id"]
    gold += ["--gold-column", "doc.answer", *(f"--metric={spec}" for spec in expected)]
    [row] = Commands().json("score", *gold, next(logs.glob(log)))
    assert row["scores"] == pytest.approx(expected, abs=5e-5)
