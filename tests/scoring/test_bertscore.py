"""Expected values are bert-score 0.3.13's on transformers 4.57.6; on version 5 it loses RoBERTa's leading space."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from werkzeug import Response

import scoring
from scoring.metrics import bertscore
from tests.browser import served
from tests.prerequisites import module, shared
from tests.scoring import oracles

CASES, WMT22 = (
    json.loads((Path(__file__).parent / "cases" / name).read_text(encoding="utf-8"))
    for name in ("bertscore.json", "bertscore-wmt22.json")
)
WORDS = ["the", "a", "cat", "dog", "sat", "ran", "on", "mat"]

pytestmark = pytest.mark.long  # loading torch alone takes over five seconds


@pytest.fixture
def extra():
    for name in ("torch", "transformers"):
        module(name, 'pip install ".[bertscore]"')


@pytest.fixture
def save_model(extra):
    import torch
    import transformers

    def save(folder, seed=0):
        torch.manual_seed(seed)
        vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
        sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_hidden_layers": 3}
        transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(folder)
        (folder / "vocab.txt").write_text("\n".join(vocabulary))
        return f"bertscore:model={folder},layer=2"

    return save


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, extra):
    score = scoring.score(case["spec"], predictions=case["predictions"], references=case["references"])
    assert score.value == pytest.approx(case["expected"], abs=1e-5)
    assert score.details["truncated"] == (case["id"] == "bertscore-truncation")


@pytest.mark.parametrize("expected", WMT22["expected"], ids=lambda expected: expected["spec"])
def test_wmt22(expected, extra):
    folder, lines = shared("data/wmt22/de-en"), WMT22["lines"]
    predictions = oracles.lines(folder / "systems" / f"{WMT22['system']}.txt")[:lines]
    score = scoring.score(expected["spec"], predictions=predictions, references=oracles.wmt_references(folder)[:lines])
    found = score.details["precision"], score.details["recall"], score.value
    assert found == pytest.approx((expected["precision"], expected["recall"], expected["f1"]), abs=1e-5)


def test_short_names_and_usual_layers(extra):
    signature = scoring.prepare("bertscore:model=distilbert-base-uncased", references=["a"]).signature
    assert signature.startswith("bertscore|model=distilbert/distilbert-base-uncased|layer=5|idf=false|refs=1|revision=")
    chosen = [scoring.metric("bertscore", language=language).settings for language in (None, "zh", "de")]
    assert [(each["model"].partition("/")[2], each["layer"]) for each in chosen] == [
        ("roberta-large", 17),
        ("bert-base-chinese", 8),
        ("bert-base-multilingual-cased", 9),
    ]
    with pytest.raises(scoring.ScoringError, match="layer=9"):
        scoring.metric("bertscore:model=some/other")


def test_without_the_extra_naming_it_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(scoring.ScoringError, match=r'pip install "\.\[bertscore\]"'):
        scoring.metric("bertscore")


def test_a_folder_is_signed_by_its_content(save_model, tmp_path):
    specs = save_model(tmp_path / "a"), save_model(tmp_path / "b"), save_model(tmp_path / "c", seed=1)
    first, copy, other = (scoring.prepare(spec, references=["a"]).signature for spec in specs)
    assert first == copy != other
    assert str(tmp_path) not in first


def test_models_that_cannot_be_used(save_model, tmp_path):
    with pytest.raises(scoring.ScoringError, match="cannot load"):
        scoring.prepare(f"bertscore:model={tmp_path},layer=1", references=["a"])
    with pytest.raises(scoring.ScoringError, match="has 3 layers"):
        scoring.prepare(save_model(tmp_path).replace("layer=2", "layer=4"), references=["a"])
    config = tmp_path / "config.json"
    config.write_text(json.dumps({**json.loads(config.read_text()), "num_hidden_layers": 4}))
    with pytest.raises(scoring.ScoringError, match="lacks 16 of its weights"):
        scoring.score(f"bertscore:model={tmp_path},layer=4", predictions=["a"], references=["a"])


def test_the_memory_bound_changes_the_work_and_not_the_numbers(save_model, tmp_path, monkeypatch):
    from scoring.text.encoder import Encoder

    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(WORDS, size)) for size in rng.integers(6, 20, size=80)]
    references, predictions = texts[:40], [*texts[40:78], "", "\ud800"]
    spec, embed, embedded = save_model(tmp_path), Encoder.embed, []
    monkeypatch.setattr(Encoder, "embed", lambda self, rows: embedded.extend(rows) or embed(self, rows))
    monkeypatch.setattr(bertscore, "_TOKENS_AT_ONCE", 100)

    def second_run(bound):
        monkeypatch.setattr(bertscore, "REFERENCE_BYTES", bound)
        scorer, calls = scoring.prepare(spec, references=references), []
        first = scorer.statistics(predictions).to_bytes()
        embedded.clear()
        assert scorer.statistics(predictions, lambda *call: calls.append(call)).to_bytes() == first
        assert calls == sorted(calls) and (calls[0], calls[-1]) == ((0, 40), (40, 40))
        return first, len(embedded)

    (kept, fewest), (partly, some), (dropped, most) = map(second_run, (2**30, 15_000, 0))
    assert kept == partly == dropped
    assert 40 == fewest < some < most == 80


def test_bart_gets_no_leading_space_on_any_version(extra):
    from scoring.text.encoder import load

    assert load("facebook/bart-large-cnn", 10).tokenize(["Hello world"])[0] == [(0, 31414, 232, 2)]


def test_longformer(extra, tmp_path):
    import transformers

    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "num_hidden_layers": 3}
    config = transformers.LongformerConfig(vocab_size=50265, attention_window=[4] * 3, **sizes)
    transformers.LongformerModel(config).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained("FacebookAI/roberta-base").save_pretrained(tmp_path)
    score = scoring.score(f"bertscore:model={tmp_path},layer=2", predictions=["a cat sat"], references=["a cat sat"])
    assert score.value == pytest.approx(1)


def test_with_the_hub_down_a_cached_model_loads_and_another_can_be_tried_later(extra):
    spec = "bertscore:model=distilbert-base-uncased"
    scoring.score(spec, predictions=["a"], references=["a"])
    code = f"""
import scoring
print(round(scoring.score("{spec}", predictions=["a"], references=["a"]).value))
try:
    scoring.prepare("bertscore:model=not/cached,layer=1", references=["a"])
except scoring.TemporarilyUnavailable as error:
    print(error)
"""
    with served(Response(status=503)) as hub:
        settings = os.environ | {"HF_ENDPOINT": hub, "no_proxy": "*", "NO_PROXY": "*"}
        printed = subprocess.run(
            [sys.executable, "-c", code], env=settings, capture_output=True, text=True, timeout=100
        )
    assert printed.stdout.splitlines() == ["1", 'bertscore: "not/cached" is not cached, and the hub cannot be reached']
