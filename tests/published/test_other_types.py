"""Real tasks of probabilities, tagging and ranking, and the further text metrics, against their published figures."""

from pathlib import Path

import pytest

from tests.commands import Commands
from tests.prerequisites import shared
from tests.published.tables import by_system, created, published


def assert_as_printed(ours, printed):
    assert ours == pytest.approx(float(printed), abs=max(0.5001 * 10 ** -len(printed.partition(".")[2]), 1e-9))


def submitted(name, folder, pattern="systems/*"):
    run = created(name, folder)
    paths = sorted(shared(f"data/{name}").glob(pattern))
    for path in paths:
        run.run("submit", name, path, "--system", path.name, "--no-wait")
    # Sending a file again waits for its score. Most are scored during the first wait, though not in order.
    for path in reversed(paths):
        run.run("submit", name, path, "--system", path.name)
    return run, by_system(run.json("board", name))


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "specs"),
    [
        ("wnut17", {"span_f1": "span_f1", "span_f1_strict_iob2": "span_f1:strict=true"}),
        ("aci-bench", {spec: spec for spec in ("rouge1", "rouge2", "rougeL", "rougeLsum")}),
        ("librispeech-is21", {"wer": "wer", "cer": "cer"}),
        ("squad11-dev", {"exact_match": "exact_match", "f1": "token_f1"}),
    ],
)
def test_percentages(tmp_path, name, specs):
    _, rows = submitted(name, tmp_path)
    rows |= {Path(system).stem: row for system, row in rows.items()}
    figures = [row for row in published(name) if row["metric"].removesuffix("_percent") in specs]
    assert len(figures) >= 4
    for row in figures:
        ours = rows[row["system"]]
        # Where the reference scorer itself misses the published figure, its own follows "no:".
        printed = row["reproduces"].removeprefix("no: ") if row["reproduces"].startswith("no") else row["value"]
        assert_as_printed(100 * ours["scores"][specs[row["metric"].removesuffix("_percent")]], printed)
        assert ours["interval"][0] < ours["score"] < ours["interval"][1]


TREC = {"map": "map:relevant={}", "recip_rank": "mrr:relevant={}", "ndcg": "ndcg", "ndcg_cut_10": "ndcg:k=10"}
TREC["P_10"] = "precision_at:k=10,relevant={}"


def test_dl_hard(tmp_path):
    _, rows = submitted("dl-hard", tmp_path, "systems/*.run")
    for row in published("dl-hard"):
        assert_as_printed(rows["bm25.run"]["scores"][TREC[row["metric"]].format(2)], row["value"])


def test_trec_evals_own_test():
    data = shared("data/trec-eval-test")
    for row in published("trec-eval-test"):
        results, qrels, *flags = row["system"].split()
        spec = TREC[row["metric"]].format(2 if "-l2" in flags else 1)
        [ours] = Commands().json("score", "--gold", data / qrels, "-m", spec, data / results)
        assert_as_printed(ours["scores"][spec], row["value"])


@pytest.mark.long
def test_mljar(tmp_path):
    run, boards = created("mljar-probabilities", tmp_path), {}
    for task in ("income", "titanic", "iris"):
        run.run("submit", f"mljar-probabilities/{task}", *shared(f"data/mljar-probabilities/{task}").iterdir())
        boards[task] = by_system(run.json("board", f"mljar-probabilities/{task}"))
    for row in published("mljar-probabilities"):
        task, system = row["system"].split("/")
        ours = boards[task][system]["scores"][row["metric"].removesuffix("_ovr_macro")]
        if row["reproduces"] in ("", "yes"):
            assert ours == pytest.approx(float(row["value"]), abs=1e-9 if row["kind"] == "computed" else 1e-6)


@pytest.mark.long
def test_yardstick(tmp_path):
    run, data = created("yardstick", tmp_path), shared("data/yardstick")
    specs = {"roc_auc_ovr_macro": "roc_auc", "average_precision_macro": "average_precision"}
    specs |= dict.fromkeys(("roc_auc_ovo_macro", "roc_auc_hand_till"), "roc_auc:multi_class=ovo")
    specs |= {"qwk": "kappa:weights=quadratic", "brier_halved": "brier"}
    scores = {"hpc_cv": {}}
    for task in ("hpc", "hpc-labels"):
        scores["hpc_cv"] |= run.json("submit", f"yardstick/{task}", data / "hpc_cv.csv")[0]["scores"]
    for part in (f"Fold{number:02}" for number in range(1, 11)):
        scores[f"hpc_cv/{part}"] = run.json("board", "yardstick/hpc", "--slice", f"Resample={part}")["rows"][0][
            "scores"
        ]
    metrics = [part for spec in ("roc_auc", "average_precision", "brier", "log_loss") for part in ("-m", spec)]
    file = data / "two_class_example.csv"
    [two] = Commands().json("score", "--gold", file, "--prediction-column", "Class1", *metrics, file)
    scores["two_class_example"] = two["scores"]
    for row in (row for row in published("yardstick") if row["system"] != "solubility_test"):
        ours = scores[row["system"]][specs.get(row["metric"], row["metric"])]
        assert_as_printed(ours / (1 + row["metric"].endswith("halved")), row["value"])


def test_mlqe_ter():
    for row in (row for row in published("mlqe-pe-hter") if row["metric"] == "ter"):
        data = shared(f"data/mlqe-pe-hter/{row['system']}")
        [ours] = Commands().json("score", "--gold", data / "test20.pe", "-m", "ter", data / "test20.mt")
        assert_as_printed(ours["scores"]["ter"] / 100, row["value"])


@pytest.mark.parametrize(
    ("gold", "run", "metric", "value"),
    [
        ("wnut17/emerging.test.annotated", "wnut17/systems/arcada", "span_f1", "0.3998"),
        ("dl-hard/dl_hard-passage.qrels", "dl-hard/systems/bm25.run", "map", "0.1925"),
    ],
)
def test_score_recognises_the_gold(gold, run, metric, value):
    [ours] = Commands().json("score", "--gold", shared(f"data/{gold}"), shared(f"data/{run}"))
    assert_as_printed(ours["scores"][metric], value)
