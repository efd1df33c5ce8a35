"""`leaderboard score`, on files as people save them and on real shared tasks."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from leaderboard.cli import main
from tests.prerequisites import shared

UPLOADS = Path(__file__).parents[1] / "files" / "uploads"
EXPECTED = json.loads((UPLOADS / "expected.json").read_text())
TOPICS = UPLOADS / "topics"


def run(*arguments, **options):
    return CliRunner().invoke(main, ["score", *map(str, arguments)], catch_exceptions=False, **options)


def rows(*arguments):
    result = run("--format", "json", *arguments)
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def scores(spec, *arguments):
    return {row["system"]: row["scores"][spec] for row in rows("-m", spec, *arguments)}


def published(folder):
    with (folder / "published.tsv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize(
    ("folder", "case"),
    [
        pytest.param(folder, case, id=f"{folder}/{case['file']}")
        for folder in EXPECTED
        for case in EXPECTED[folder]["files"]
    ],
)
def test_uploads_get_their_expected_outcome(folder, case):
    clean = EXPECTED[folder]["clean_scores"]
    gold, file = UPLOADS / folder / EXPECTED[folder]["gold"], UPLOADS / folder / case["file"]
    result = run("--gold", gold, *(f"--metric={spec}" for spec in clean), "--format", "json", file)
    if result.exit_code == 0:
        assert "same" in case["outcome"]
        assert json.loads(result.stdout)[0]["scores"] == pytest.approx(clean, abs=1e-9)
    else:
        assert "refused" in case["outcome"]
        assert (result.exit_code, result.stdout) == (1, "")
        message = result.stderr.replace(str(file), "").lower()
        assert [part for part in case["mentions"] if part.lower() not in message] == []


def test_json_has_the_public_shape_and_notes_go_to_standard_error():
    result = run("--gold", TOPICS / "gold.csv", "--format", "json", TOPICS / "zeros-lost.csv")
    (row,) = json.loads(result.stdout)
    assert list(row) == ["system", "scores", "signatures"]
    assert (row["system"], list(row["scores"])) == ("zeros-lost", ["accuracy", "f1_macro"])
    assert "labels=gold" in row["signatures"]["f1_macro"]
    assert 'note: zeros-lost: matched ids that are spelled differently, such as "1" as "001"' in result.stderr


def test_the_table_rounds_and_signs():
    folder = UPLOADS / "translation"
    result = run("--gold", folder / "gold.txt", "-", input=(folder / "clean.txt").read_bytes())
    assert result.stdout.splitlines()[2].split() == ["stdin", "44.77", "61.02"]
    assert "bleu|tokenize=13a" in result.stdout


def test_every_refused_file_is_reported_and_nothing_is_scored():
    result = run("--gold", TOPICS / "gold.csv", *(TOPICS / f"{n}.csv" for n in ("two-typos", "clean", "missing-ids")))
    assert (result.exit_code, result.stdout) == (1, "")
    for part in ("two-typos.csv was refused", "missing-ids.csv was refused", "2 of 3 files"):
        assert part in result.stderr


def test_unknown_labels_can_be_errors_or_declared():
    arguments = ("--gold", TOPICS / "gold.csv", TOPICS / "two-typos.csv")
    assert scores("accuracy", "--unknown-labels", "wrong", *arguments) == {"two-typos": 0.5}
    labels = ("--labels", "sport,NA,économie,world_news", "--labels", "sprot,wrld_news")
    assert scores("accuracy", *labels, *arguments) == {"two-typos": 0.5}


@pytest.mark.parametrize(
    ("spec", "cause"), [("bleu", "read as classification"), ("f1", "positive label"), ("f2", "no metric")]
)
def test_a_metric_that_does_not_fit_is_an_error(spec, cause):
    result = run("--gold", TOPICS / "gold.csv", "-m", spec, TOPICS / "clean.csv")
    assert result.exit_code == 1
    assert cause in result.stderr


def test_labels_with_commas_need_the_type(tmp_path):
    (gold := tmp_path / "gold.txt").write_text("a,b\na\nb\n")
    (output := tmp_path / "run.txt").write_text("a\na\nb\n")
    assert "--type" in run("--gold", gold, "-m", "accuracy", output).stderr
    assert scores("f1_micro", "--gold", gold, "--type", "multilabel", output) == {"run": pytest.approx(6 / 7)}


def test_compare_ranks_with_ties_and_intervals(tmp_path):
    gold = ["a", "b"] * 100
    for name, errors in (("gold", 0), ("poor", 90), ("good", 10), ("twin", 10)):
        (tmp_path / f"{name}.txt").write_text("\n".join(gold[1 : errors + 1] + gold[errors:]))
    arguments = (
        "--gold",
        tmp_path / "gold.txt",
        "--compare",
        *(tmp_path / f"{n}.txt" for n in ("poor", "good", "twin")),
    )
    found = rows(*arguments)
    expected = [("good", 1, [1, 2]), ("twin", 1, [1, 2]), ("poor", 3, [3, 3])]
    assert [(row["system"], row["rank"], row["rank_range"]) for row in found] == expected
    for row in found:
        assert row["interval"] == row["intervals"]["accuracy"]
        assert all(low < row["scores"][spec] < high for spec, (low, high) in row["intervals"].items())
    assert rows(*arguments) == found
    assert run(*arguments).stdout.splitlines()[2].split()[:4] == ["1", "1–2", "good", "0.9500"]


def test_systems_that_share_a_name_are_told_apart():
    folder = UPLOADS / "wmt-xml"
    found = scores("bleu", "--gold", folder / "gold.xml", folder / "clean.xml", folder / "documents-reordered.xml")
    assert list(found) == ["run (clean)", "run (documents-reordered)"]


def test_score_loads_no_server_and_writes_nothing(tmp_path):
    code = (
        "import sys; from leaderboard.cli import main; main(sys.argv[1:], standalone_mode=False);"
        "heavy = {'flask', 'sqlalchemy', 'duckdb', 'pyarrow', 'openpyxl', 'pandas'};"
        "sys.exit(', '.join(heavy & set(sys.modules)) or 0)"
    )
    command = [sys.executable, "-c", code, "score", "--gold", TOPICS / "gold.csv", TOPICS / "clean.csv"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr, list(tmp_path.iterdir())) == (0, "", [])


def test_e2e_gives_the_published_bleu():
    folder = shared("data/e2e")
    found = scores("bleu:lowercase=true", "--gold", folder / "testset_w_refs.csv", *folder.glob("systems/*"))
    assert len(found) == 21
    assert {name: f"{value / 100:.4f}" for name, value in found.items()} == {
        r["system"]: r["BLEU"] for r in published(folder)
    }


def test_wmt_xml_as_gold_and_output_gives_the_published_scores():
    folder = shared("data/wmt22")
    xml = folder / "xml" / "wmttest2022.liv-en.all.xml"
    found = {
        (row["system"], f"{m}-all"): value for row in rows("--gold", xml, xml) for m, value in row["scores"].items()
    }
    expected = {(r["system"], r["metric"]): float(r["score"]) for r in published(folder) if r["pair"] == "liv-en"}
    assert len(found) == 10
    assert found == pytest.approx({key: expected[key] for key in found}, abs=1e-9)


def test_wmt_format_sample_skips_its_test_suite():
    folder = shared("data/wmt22/xml/format-sample")
    result = run("--gold", folder / "sample-src-ref.xml", "-m", "bleu", folder / "sample-hyp.xml")
    assert "1,000 items" in result.stdout
    assert "MT: ignored 5 items" in result.stderr


def test_wmt_text_with_two_references():
    folder = shared("data/wmt22")
    pair = folder / "en-zh"
    found = scores(
        "bleu", "--gold", pair / "ref.A.txt", "--gold", pair / "ref.B.txt", "--language", "zh", *pair.glob("systems/*")
    )
    expected = {
        r["system"]: float(r["score"]) for r in published(folder) if (r["pair"], r["metric"]) == ("en-zh", "bleu-all")
    }
    assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("gold", ["annotations.json", "references.tokenized.json"])
def test_coco_gives_the_published_bleu(gold):
    folder = shared("data/coco")
    found = scores("bleu:tokenize=ptb,order=1", "--gold", folder / gold, folder / "results.json")
    assert f"{found['results'] / 100:.3f}" == published(folder)[0]["score"]


def test_untouched_coco_files_score_as_their_tokenised_captions(tmp_path):
    folder = shared("data/coco")
    results = folder / "raw-subset" / "results.json"
    tokenised = json.loads((folder / "references.tokenized.json").read_text())
    subset = {str(one["image_id"]): tokenised[str(one["image_id"])] for one in json.loads(results.read_text())}
    (gold := tmp_path / "gold.json").write_text(json.dumps(subset))
    raw = scores("bleu:tokenize=ptb", "--gold", folder / "raw-subset" / "annotations.json", results)
    assert raw == pytest.approx(scores("bleu:tokenize=ptb", "--gold", gold, results), abs=1e-9)


def test_dsl2015_gives_the_published_accuracies():
    folder = shared("data/dsl2015")
    found = scores("accuracy", "--gold", folder / "gold.txt", *folder.glob("systems/*"))
    assert found == pytest.approx({row["system"]: float(row["score"]) for row in published(folder)}, abs=1e-9)


def test_dslml2024_gives_the_published_macro_f1():
    folder = shared("data/dslml2024")
    for row in published(folder):
        group = folder / row["group"]
        found = scores("f1_macro", "--gold", group / "gold.txt", "--type", "multilabel", *group.glob("systems/*"))
        assert f"{100 * found[row['system']]:.2f}" == row["macro_f1"]


@pytest.mark.parametrize(
    ("folder", "gold", "spec", "expected"),
    [
        ("tweeteval/emoji", "gold.txt", "f1_macro", 0.315524),
        ("tweeteval/stance", "gold.txt", "f1_macro:labels=1+2", 0.724363),
        ("label-errors/20news", "gold.original.txt", "accuracy", 0.923394),
        ("label-errors/cifar10", "gold.corrected.txt", "accuracy", 0.9312),
    ],
)
def test_integer_labels_give_the_figures_recomputed_with_scikit_learn(folder, gold, spec, expected):
    folder = shared(f"data/{folder}")
    assert scores(spec, "--gold", folder / gold, folder / "predictions.txt") == {
        "predictions": pytest.approx(expected, abs=5e-7)
    }
