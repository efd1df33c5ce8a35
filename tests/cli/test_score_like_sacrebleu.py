"""What people would otherwise keep sacreBLEU for: items' scores, p-values, its signatures and a pipe."""

import csv
import io
import json
import random
from importlib.metadata import version

import pytest
from sacrebleu.metrics import BLEU, CHRF, TER

import scoring
from tests.cli.test_score import rows, run
from tests.harness import lines

CHANCE = random.Random(0)
WORDS = ["the", "cat", "dog", "sat", "ran", "on", "a", "mat", "far", "away"]
REFERENCES = [" ".join(CHANCE.choices(WORDS, k=9)) for _ in range(60)]


def noisy(share):
    return [" ".join("fish" if CHANCE.random() < share else word for word in each.split()) for each in REFERENCES]


RUNS = {"poor": noisy(0.5), "good": noisy(0.1), "close": noisy(0.11)}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, texts in {"ref": REFERENCES, **RUNS}.items():
        (tmp_path / f"{name}.txt").write_bytes(lines(texts))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("spec", "theirs"),
    [
        ("bleu", BLEU()),
        ("bleu:tokenize=zh,lowercase=true,smooth=floor", BLEU(tokenize="zh", lowercase=True, smooth_method="floor")),
        (
            "bleu:tokenize=intl,smooth=add-k,effective_order=true",
            BLEU(tokenize="intl", smooth_method="add-k", effective_order=True),
        ),
        ("chrf", CHRF()),
        ("chrf:word_order=2,lowercase=true,eps_smoothing=true", CHRF(word_order=2, lowercase=True, eps_smoothing=True)),
        ("ter", TER()),
        ("ter:normalized=true,no_punct=true,case_sensitive=true", TER(True, True, case_sensitive=True)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_signature_is_the_one_that_sacrebleu_prints(spec, theirs):
    second = [text if at else None for at, text in enumerate(RUNS["close"])]
    for streams in ([REFERENCES], [REFERENCES, RUNS["close"]], [REFERENCES, second]):
        ours = scoring.score(spec, predictions=RUNS["good"], references=list(zip(*streams, strict=True)))
        assert float(ours) == pytest.approx(theirs.corpus_score(RUNS["good"], streams).score)
        assert ours.sacrebleu_signature == str(theirs.get_signature())


@pytest.mark.parametrize("spec", ["bleu:order=2", "bleu:brevity=linear", "bleu:tokenize=ptb", "chrf:beta=1", "wer"])
def test_a_score_that_sacrebleu_would_not_give_has_none_of_its_signatures(spec):
    assert scoring.score(spec, predictions=RUNS["good"], references=REFERENCES).sacrebleu_signature is None


def test_the_json_has_the_signatures_and_the_parts_of_bleu(folder):
    [row], metric = rows("--gold", "ref.txt", "good.txt"), BLEU()
    theirs = metric.corpus_score(RUNS["good"], [REFERENCES])
    assert row["details"]["bleu"]["precisions"] == pytest.approx(theirs.precisions)
    assert row["details"]["bleu"]["brevity_penalty"] == pytest.approx(theirs.bp)
    assert row["sacrebleu_signatures"]["bleu"] == str(metric.get_signature())
    assert str(metric.get_signature()) in run("--gold", "ref.txt", "good.txt").stdout


def test_items_have_sacrebleus_sentence_scores(folder):
    found = rows("--gold", "ref.txt", "-m", "bleu", "-m", "chrf", "-m", "ter", "--items", "good.txt", "poor.txt")
    oracles, expected = {"bleu": BLEU(effective_order=True), "chrf": CHRF(), "ter": TER()}, []
    for system in ("good", "poor"):
        for at, (text, reference) in enumerate(zip(RUNS[system], REFERENCES, strict=True), 1):
            scores = {spec: oracle.sentence_score(text, [reference]).score for spec, oracle in oracles.items()}
            expected.append({"system": system, "id": str(at), "scores": pytest.approx(scores)})
    assert found == expected


def test_items_come_in_the_golds_order(folder):
    (folder / "gold.csv").write_bytes(lines(["id,label", "z,a", "b,b", "m,a"]))
    (folder / "run.csv").write_bytes(lines(["id,label", "b,a", "m,a", "z,a"]))
    printed = run("--gold", "gold.csv", "-m", "accuracy", "--items", "--format", "csv", "run.csv").stdout
    found = [(row["id"], float(row["accuracy"])) for row in csv.DictReader(io.StringIO(printed))]
    assert found == [("z", 1), ("b", 0), ("m", 1)]
    assert "not both" in run("--gold", "gold.csv", "--items", "--compare", "run.csv").stderr


def test_a_comparison_tests_each_row_against_the_first(folder):
    first, second, poor = rows("--gold", "ref.txt", "--compare", "poor.txt", "good.txt", "close.txt")
    assert (first["difference"], first["p_value"]) == (0, 1)
    assert poor["difference"] == poor["scores"]["bleu"] - first["scores"]["bleu"] < 0
    assert poor["p_value"] < 0.01 and second["p_value"] > 0.05


def test_a_pipe_is_read_when_no_file_is_named(folder):
    [piped] = json.loads(run("--gold", "ref.txt", "--format", "json", input=lines(RUNS["good"])).stdout)
    assert piped["scores"] == rows("--gold", "ref.txt", "good.txt")[0]["scores"]
    empty = run("--gold", "ref.txt", input=b"")
    assert empty.exit_code == 1 and "standard input" in empty.stderr
    assert run("--gold", "-", input=lines(REFERENCES)).exit_code == 2


def test_the_library_tells_its_version():
    assert scoring.__version__ == version("eval-leaderboard")
