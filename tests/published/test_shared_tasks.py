"""Real shared tasks, from their own benchmark.toml through `submit` to `board`, against their published tables."""

import csv
import shutil

import pytest
import sacrebleu

from tests import latex
from tests.commands import Commands
from tests.harness import toml
from tests.prerequisites import shared
from tests.published.tables import by_system, created, published


def write_table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def assert_fit_a_page(run, folder, *boards):
    for board in boards:
        assert latex.complaints(run.run("board", board, "--format", "latex").stdout, folder) == []


@pytest.mark.long
def test_wmt22_scores_slices_and_comet(tmp_path):
    run, data = created("wmt22", tmp_path), shared("data/wmt22")
    pairs = ("de-en", "en-de", "en-zh")
    boards = {}
    for pair in pairs:
        run.run("submit", f"wmt22/{pair}", *sorted((data / pair / "systems").iterdir()))
        boards[pair] = by_system(run.json("board", f"wmt22/{pair}"))
    rows = [row for row in published("wmt22") if row["pair"] in pairs]
    wanted = [row for row in rows if row["metric"] in ("bleu-all", "chrf-all")]
    assert len(wanted) == 2 * 31 == 2 * sum(map(len, boards.values()))
    for row in wanted:
        scores = boards[row["pair"]][row["system"]]["scores"]
        assert scores[row["metric"].removesuffix("-all")] == pytest.approx(float(row["score"]), abs=1e-9)

    segments = (data / "de-en/segments.tsv").read_text().splitlines()[1:]

    def news(name):
        texts = (data / "de-en" / name).read_text(encoding="utf-8").split("\n")
        return [text for text, segment in zip(texts, segments, strict=False) if segment.endswith("\tnews")]

    sliced = by_system(run.json("board", "wmt22/de-en", "--slice", "domain=news"))["Online-W"]["scores"]
    outputs, references = news("systems/Online-W.txt"), [news("ref.A.txt"), news("ref.B.txt")]
    assert sliced["bleu"] == pytest.approx(sacrebleu.corpus_bleu(outputs, references).score, abs=1e-9)
    assert sliced["chrf"] == pytest.approx(sacrebleu.corpus_chrf(outputs, references).score, abs=1e-9)

    comet = [
        {"task": row["pair"], "scale": "unbounded", "direction": "higher"}
        | {key: row[key] for key in ("system", "metric", "score", "source")}
        for row in rows
        if row["metric"] == "COMET-A"
    ]
    assert run.json("import", "wmt22", write_table(tmp_path / "comet.csv", comet))["reported"] == 31
    ranked = run.json("board", "wmt22/de-en", "--metric", "COMET-A")["rows"]
    expected = sorted(((float(row["score"]), row["system"]) for row in comet if row["task"] == "de-en"), reverse=True)
    assert [(row["score"], row["system"]) for row in ranked] == expected
    assert all(row["interval"] is None and row["scores"]["bleu"] and "COMET-A" in row["reported"] for row in ranked)
    assert_fit_a_page(run, tmp_path, "wmt22", "wmt22/de-en")


@pytest.mark.long
def test_dsl2015_accuracies_and_ties(tmp_path):
    run = created("dsl2015", tmp_path)
    submitted = run.json("submit", "dsl2015", *sorted(shared("data/dsl2015/systems").iterdir()))
    assert {each["system"] for each in submitted if each["notes"]} >= {f"mac-lad-close-run{n}" for n in (1, 2, 3)}
    rows = by_system(run.json("board", "dsl2015"))
    scores = {row["system"]: float(row["score"]) for row in published("dsl2015")}
    assert len(scores) == len(rows) == 26
    for system, score in scores.items():
        assert rows[system]["score"] == pytest.approx(score, abs=1e-9)
        assert rows[system]["rank"] == 1 + sum(other > score for other in scores.values())
    twins = ["inria-triwords-closed-run1", "inria-triwords-closed-run2"]
    assert rows[twins[0]]["rank_range"] == rows[twins[1]]["rank_range"]
    compared = run.json("compare", "dsl2015", *twins)
    assert (compared["difference"], compared["p_value"], compared["significant"]) == (0, 1, False)
    assert_fit_a_page(run, tmp_path, "dsl2015")


@pytest.mark.long
def test_dslml2024_macro_and_weighted_f1(tmp_path):
    run, rows = created("dslml2024", tmp_path), published("dslml2024")
    for group in {row["group"] for row in rows}:
        task = f"dslml2024/{group.lower()}"
        run.run("submit", task, *shared(f"data/dslml2024/{group}/systems").iterdir())
        board = by_system(run.json("board", task))
        for row in (row for row in rows if row["group"] == group):
            for average in ("macro", "weighted"):
                assert f"{100 * board[row['system']]['scores'][f'f1_{average}']:.2f}" == row[f"{average}_f1"]


@pytest.mark.long
def test_tweeteval_overall_and_its_published_table(tmp_path):
    run = created("tweeteval", tmp_path)
    first_metric = {task["slug"]: task["metrics"][0] for task in run.json("benchmark", "list")[0]["tasks"]}
    for task in first_metric:
        file = shared(f"data/tweeteval/{task}/predictions.txt")
        run.run("submit", f"tweeteval/{task}", file, "--system", "RoBERTa-Retrained")
    [computed] = run.json("board", "tweeteval")["rows"]
    assert (round(computed["macro"], 6), round(computed["micro"], 6)) == (0.651675, 0.425536)

    reported = [
        {key: row[key] for key in ("task", "system", "score", "source")}
        | {"metric": first_metric[row["task"]], "scale": "0-100"}
        for row in published("tweeteval")
        if row["task"] in first_metric and row["score"].replace(".", "").isdigit()
    ]
    table = write_table(tmp_path / "published.csv", reported)
    assert run.json("import", "tweeteval", table)["reported"] == len(reported)
    board = run.json("board", "tweeteval")
    rows = by_system(board)
    assert len(rows) == 8
    assert (rows["RoBERTa-Retrained"]["macro"], rows["RoBERTa-Retrained"]["reported"]) == (computed["macro"], {})
    assert rows["BERTweet"]["scores"]["emoji"] == pytest.approx(0.334)
    assert (round(rows["BERTweet"]["macro"], 3), rows["BERTweet"]["interval"]) == (0.679, None)
    assert run.json("import", "tweeteval", table)["already_there"] == len(reported)
    assert run.json("board", "tweeteval") == board
    assert_fit_a_page(run, tmp_path, "tweeteval")


@pytest.mark.long
def test_e2e_bleu_cider_and_rouge(tmp_path):
    run = created("e2e", tmp_path)
    run.run("submit", "e2e", *sorted(shared("data/e2e/systems").iterdir()))
    rows = by_system(run.json("board", "e2e"))
    assert len(rows) == len(published("e2e")) == 21
    for row in published("e2e"):
        scores = rows[row["system"]]["scores"]
        assert f"{scores['bleu:lowercase=true'] / 100:.4f}" == row["BLEU"]
        assert scores["cider"] == pytest.approx(float(row["CIDEr"]), abs=0.001)
        assert scores["rouge_coco"] == pytest.approx(float(row["ROUGE_L"]), abs=0.001)


@pytest.mark.long
def test_coco_figures(tmp_path):
    run = created("coco", tmp_path)
    run.run("submit", "coco", shared("data/coco/results.json"))
    scores = run.json("board", "coco")["rows"][0]["scores"]
    ours = {f"Bleu_{order}": scores[f"bleu:tokenize=ptb,order={order}"] / 100 for order in (1, 2, 3)}
    ours |= {"Bleu_4": scores["bleu:tokenize=ptb"] / 100, "ROUGE_L": scores["rouge_coco"], "CIDEr": scores["cider"]}
    theirs = {row["metric"]: row["score"] for row in published("coco") if row["metric"] != "METEOR"}
    assert {metric: f"{value:.3f}" for metric, value in ours.items()} == theirs


def test_20news_gold_correction_keeps_the_old_permalink(tmp_path):
    data, run = shared("data/label-errors/20news"), Commands("--data", tmp_path / "site")
    shutil.copy(data / "gold.original.txt", tmp_path / "gold.txt")
    (tmp_path / "benchmark.toml").write_text(toml("news"))
    run.run("benchmark", "create", tmp_path)
    run.run("submit", "news", data / "predictions.txt")
    before = run.json("board", "news")
    preview = run.json("gold", "revise", "news/test", data / "gold.corrected.txt", "--preview")
    assert (preview["changed"], round(preview["ranks"][0]["score_after"], 6)) == (22, 0.926314)
    assert run.json("board", "news") == before
    run.run("gold", "revise", "news/test", data / "gold.corrected.txt", "--reason", "crowd review")
    assert round(run.json("board", "news")["rows"][0]["score"], 6) == 0.926314
    assert round(before["rows"][0]["score"], 6) == 0.923394
    assert run.json("board", "news", "--revision", before["revision"]) == before


@pytest.mark.long
def test_sampl6_errors_and_correlations(tmp_path):
    run = created("sampl6-logp", tmp_path)
    run.run("submit", "sampl6-logp", *sorted(shared("data/sampl6-logp/systems").iterdir()))
    board = run.json("board", "sampl6-logp")
    rows, errors = by_system(board), [row["score"] for row in board["rows"]]
    assert (len(rows), board["metric"], errors) == (91, "rmse", sorted(errors))
    for row in published("sampl6-logp"):
        scores = rows[row["system"]]["scores"]
        ours = scores["pearson"] ** 2 if row["metric"] == "pearson_squared" else scores[row["metric"]]
        assert ours == pytest.approx(float(row["value"]), abs=1e-9)
    for column in board["columns"]:
        ranked = run.json("board", "sampl6-logp", "--metric", column["key"])["rows"]
        assert all(row["interval"][0] < row["interval"][1] for row in ranked)
    assert_fit_a_page(run, tmp_path, "sampl6-logp")


@pytest.mark.long
def test_unieval_correlations_with_tied_ratings(tmp_path):
    run, data = created("unieval-topicalchat", tmp_path), shared("data/unieval-topicalchat")
    for path in data.glob("*/systems/unieval.txt"):
        run.run("submit", f"unieval-topicalchat/{path.parts[-3]}", path)
    rows = published("unieval-topicalchat")
    assert len(rows) == 18
    for row in rows:
        task = f"unieval-topicalchat/{row['system'].partition('/')[2]}"
        [ours] = run.json("board", task, "--metric", row["metric"])["rows"]
        assert ours["score"] == pytest.approx(float(row["value"]), abs=5e-7)
        assert ours["interval"][0] < ours["score"] < ours["interval"][1]
