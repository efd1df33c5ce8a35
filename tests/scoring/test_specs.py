import doctest
import json
import re
import subprocess
import sys

import pytest

import scoring
from scoring import bootstrap
from scoring.metrics import BUILT_IN
from tests.prerequisites import ROOT

TEXT_METRICS = ["bleu", "chrf:word_order=2", "meteor", "meteor2005", "cider", "rouge_coco"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("blue", 'did you mean "bleu"'),
        ("BLEU", 'did you mean "bleu"'),
        ("rouge", 'did you mean "rouge1" or "rouge2"'),
        ("AUC", 'did you mean "roc_auc"'),
        ("nDCG@10", 'did you mean "ndcg:k=10"'),
        ("", "choose from accuracy"),
        (None, "named by a text"),
        ("bleu:lowercas=true", 'did you mean "lowercase"'),
        ("accuracy:beta=2", 'no option "beta"'),
        ("bleu:tokenize=13", 'did you mean "13a"'),
        ("bleu:lowercase", "option=value"),
        ("bleu:lowercase=maybe", "true or false"),
        ("bleu:order=0", "from 1 to 16"),
        ("bleu:order=1,order=2", "twice"),
        ("chrf:beta=nan", "a number"),
        ("f1_macro:labels=a++b", "a\\+b"),
        ("meteor:stages=stem+exact", "in that order"),
    ],
)
def test_bad_specs(spec, message):
    with pytest.raises(scoring.ScoringError, match=message):
        scoring.metric(spec)


@pytest.mark.parametrize(
    ("references", "predictions", "message"),
    [
        ([], [], "no references"),
        ("ab", ["a", "b"], "references must be a list"),
        (["a", "b"], "ab", "predictions must be a list"),
        (["a"], iter("a"), "predictions must be a list"),
        ({"a": "b"}, ["a"], "references must be a list"),
        (["a", []], ["a", "b"], "item 2 has no reference"),
        (["a", [3]], ["a", "b"], "item 2: a reference must be a text"),
        (["a", "b"], ["a", None], "item 2: a prediction must be a text"),
        (["a"], [["a"]], "item 1: a prediction must be a text"),
    ],
)
def test_bad_texts(references, predictions, message):
    with pytest.raises(scoring.ScoringError, match=message):
        scoring.score("bleu", predictions=predictions, references=references)


def test_signatures_differ_exactly_when_settings_do():
    def signature(spec):
        return scoring.prepare(spec, references=[["a", "b"]]).signature

    assert signature("bleu") == signature("bleu: order=4, lowercase=no, language=de")
    assert signature("fbeta_macro:beta=2,labels=a+b") == signature("fbeta_macro:labels=b+a,beta=2.0")
    assert signature("bleu") != signature("bleu:brevity=linear")
    assert signature("chrf") == "chrf|word_order=0|beta=2|lowercase=false|eps_smoothing=false|refs=2|v=1"


@pytest.mark.parametrize(
    ("spec", "title"),
    [("bleu:order=2", "BLEU-2"), ("chrf:word_order=2", "chrF++"), ("fbeta_macro:beta=2", "F2 macro"), ("f1", "F1 (1)")],
)
def test_titles(spec, title):
    assert scoring.metric(spec).title == title


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("spec", TEXT_METRICS)
@pytest.mark.parametrize(("reference", "prediction"), [("", "a"), ("a", ""), ("", ""), ("a", "\ud800")])
def test_nothing_in_common(spec, reference, prediction):
    scorer = scoring.prepare(spec, references=[reference] * 2)
    score = scorer.score([prediction] * 2)
    assert score.value == (spec == "rouge_coco" and reference == prediction)
    assert json.loads(json.dumps(score.details, allow_nan=False)) == score.details
    samples = bootstrap.samples(scorer.metric, scorer.statistics([prediction] * 2), bootstrap.resamples(2, 0))
    assert (samples == score.value).all()


@pytest.mark.parametrize("spec", TEXT_METRICS)
def test_a_line_of_300_000_characters(spec):
    line = " ".join(f"w{number * number % 1009}" for number in range(62_000))
    metric = scoring.metric(spec)
    stats = metric.prepare([line, "other words", "y"]).statistics([line, "x", "y" * 300_000])
    assert metric.item_scores(stats)[0] == pytest.approx(metric.scale[1])


def test_naming_metrics_imports_nothing_heavy():
    code = (
        "import sys, scoring\n"
        "for name in 'bleu:tokenize=intl', 'meteor', 'cider', 'f1_macro': scoring.metric(name)\n"
        "scoring.catalogue(); scoring.score('bleu', predictions=['a'], references=['a'])\n"
        "print(*{'nltk', 'sacrebleu', 'torch', 'transformers', 'pyarrow', 'leaderboard'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_the_docs_name_every_metric_option_and_public_name():
    docs = "".join((ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("metrics.md", "uncertainty.md"))
    code = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", docs))))
    metrics = {re.sub("_(micro|macro|weighted)$", "", kind.name) for kind in BUILT_IN}
    options = {option.name for kind in BUILT_IN for option in kind.options}
    assert {*metrics, *options, *scoring.__all__, *bootstrap.__all__} - code == set()


@pytest.mark.parametrize("page", ["metrics.md", "uncertainty.md"])
def test_the_docs_examples_run(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8").replace("```", "")
    results = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, page, page, 0))
    assert results.attempted and not results.failed
