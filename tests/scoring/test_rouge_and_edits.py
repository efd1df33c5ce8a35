"""ROUGE, error rates, answers and METEOR 1.5 against their reference scorers."""

import importlib
import random

import jiwer
import numpy as np
import pytest
from rouge_score.rouge_scorer import RougeScorer

import scoring
from scoring.metrics import meteor15
from tests import prerequisites
from tests.scoring import generated, oracles

ROUGES = ["rouge1", "rouge2", "rougeL", "rougeLsum"]


def value(spec, references, predictions):
    return scoring.score(spec, references=references, predictions=predictions).value


def summaries(seed):
    """Few words and many lines, so that there are many longest subsequences to choose from."""
    chance = random.Random(seed)
    texts = [" ".join(chance.choices("aabbcdefg\n", k=chance.randint(0, 70))) for _ in range(20)]
    return texts[:10], [[text] for text in texts[10:]]


@pytest.mark.parametrize("corpus", [generated.corpus, summaries])
@pytest.mark.parametrize("seed", range(20))
def test_rouge(seed, corpus):
    predictions, references = corpus(seed)
    oracle = RougeScorer(ROUGES, use_stemmer=bool(seed % 2))
    theirs = list(map(oracle.score_multi, references, predictions))
    for name in ROUGES:
        expected = np.mean([each[name].fmeasure for each in theirs])
        assert value(f"{name}:stem={seed % 2},tokenize=ascii", references, predictions) == pytest.approx(
            expected, abs=1e-9
        )


def test_rouge_keeps_other_scripts_and_warns_when_told_to_drop_them():
    texts = ["Привет, мир", "नमस्ते दुनिया", "我们的学校"]
    assert "tokenize=unicode" in scoring.prepare("rouge1:tokenize=ascii", references=texts).warnings[0]
    assert (value("rouge2:tokenize=ascii", texts, texts), value("rouge2", texts, texts)) == (0, 1)
    assert value("rouge1:tokenize=unicode", texts[1:], ["नमस्ते", "我们"]) == pytest.approx((2 / 3 + 4 / 7) / 2)


@pytest.mark.parametrize("seed", range(25))
def test_error_rates(seed):
    predictions, references = generated.corpus(seed)
    firsts = [texts[0] for texts in references]
    assert value("wer:tokenize=none", firsts, predictions) == pytest.approx(jiwer.wer(firsts, predictions), abs=1e-9)
    assert value("cer", firsts, predictions) == pytest.approx(jiwer.cer(firsts, predictions), abs=1e-9)


@pytest.mark.parametrize("seed", range(25))
def test_answers(seed):
    prerequisites.module("torchmetrics", "pip install torchmetrics")
    squad = importlib.import_module("torchmetrics.functional.text.squad")  # SQuAD's script, in single precision

    predictions, references = generated.corpus(seed)
    kept = [[text for text in texts if squad._normalize_text(text)] or [""] for texts in references]
    scorers = {"exact_match": squad._compute_exact_match_score, "token_f1:tokenize=none": squad._compute_f1_score}
    for spec, oracle in scorers.items():
        best = [max(float(oracle(ours, text)) for text in texts) for ours, texts in zip(predictions, kept, strict=True)]
        assert value(spec, references, predictions) == pytest.approx(np.mean(best), abs=1e-6)
    assert value("exact_match:normalize=none", ["The cat", "a"], ["cat", "a"]) == 0.5


@pytest.mark.long
def test_meteor15_equals_the_programs_own_scores_and_the_e2e_table():
    prerequisites.program("java")
    folder = prerequisites.shared("data/e2e")
    scorer = scoring.prepare("meteor15", references=oracles.e2e_references(folder))
    # All 21 take a minute, and are in bench/other_metrics.py.
    for row in oracles.table(folder / "published.tsv")[::10]:
        [path] = (folder / "systems").glob(f"{row['system']}.*")
        assert f"{scorer.score(oracles.e2e_outputs(path)).value:.4f}" == row["METEOR"]

    predictions = ["the cat sat", "", "a ||| b", "large dogs were running", "x", ""]
    references = [["the cat sat"], ["a cat"], ["a b", "|||"], ["a big dog runs", "cats"], [""], [""]]
    metric = scoring.metric("meteor15:tokenize=none")
    stats = metric.prepare(references).statistics(predictions)
    pooled = " ".join(map(str, stats.values.sum(axis=0)))
    assert float(meteor15.PROGRAM.ask(f"EVAL ||| {pooled}")) == pytest.approx(metric.reduce(stats), abs=1e-9)
    meteor15.PROGRAM.stop()
    assert metric.item_scores(stats)[[0, 1, 4, 5]].tolist() == [1, 0, 0, 0]


def test_without_java_meteor15_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(scoring.ScoringError, match="needs Java"):
        scoring.metric("meteor15")
    assert scoring.metric("meteor15", to_measure=False).slow
