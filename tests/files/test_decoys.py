"""Tables with columns that could be taken for the predictions get the right score, a warning or a refusal."""

import csv
import gzip
import io
import json
import random
from collections import Counter

import pytest

import scoring
from tests.commands import Commands
from tests.files.samples import parquet, workbook, zipped

ITEMS = 24
WORDS = ["the", "a", "river", "bridge", "heron", "otter", "crosses", "watches", "slowly", "again", "old", "green"]
NAMES = {
    "prediction": ["prediction", "pred", "output", "label", "answer", "my_model", "response", "y_hat", "target"],
    "copy": ["label", "gold", "true_label", "reference", "target", "answer", "y", "expected", "output", "truth"],
    "input": ["text", "source", "sentence", "input", "prompt", "tweet", "hypothesis"],
    "slice": ["domain", "topic", "category", "lang", "group"],
    "confidence": ["confidence", "score", "prob", "p", "value"],
}


def sentence(chance):
    return " ".join(chance.choices(WORDS, k=7))


KINDS = {
    "classification": ("accuracy", "label", lambda chance: chance.choice(["sport", "world", "science"]), str),
    "multilabel": ("f1_micro", "labels", lambda chance: sorted(chance.sample(["joy", "fear", "anger"], 2)), set),
    "generation": ("chrf", "reference", sentence, str),
    "regression": ("rmse", "target", lambda chance: round(chance.uniform(0, 1), 3), float),
}


def rows_of(table):
    flat = [[",".join(cell) if isinstance(cell, list) else cell for cell in column] for column in table.values()]
    return [list(table), *zip(*flat, strict=True)]


def delimited(table, separator=","):
    csv.writer(out := io.StringIO(), delimiter=separator).writerows(rows_of(table))
    return out.getvalue().encode()


def records(table):
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]


FORMATS = {
    "csv": delimited,
    "tsv": lambda table: delimited(table, "\t"),
    "txt": lambda table: delimited(table, ";"),
    "json": lambda table: json.dumps(records(table)).encode(),
    "columns.json": lambda table: json.dumps(table).encode(),
    "jsonl": lambda table: "\n".join(map(json.dumps, records(table))).encode(),
    "xlsx": lambda table: workbook(run=rows_of(table)),
    "parquet": parquet,
    "csv.gz": lambda table: gzip.compress(delimited(table)),
    "zip": lambda table: zipped({"run.csv": delimited(table)}),
}


def with_decoys(chance, ids, columns):
    """The predictions and some decoys under usual names, in any order. Rows are shuffled only where they have ids."""
    kinds = ["prediction", *chance.sample(["copy", "input", "slice", "confidence"], chance.randint(1, 4))]
    table = {}
    for kind in kinds:
        table[chance.choice([name for name in NAMES[kind] if name not in table])] = columns[kind]
    name, order = next(iter(table)), list(range(ITEMS))
    table = dict(chance.sample(list(table.items()), len(table)))
    if chance.random() < 0.7:
        table = {"id": ids} | table
        chance.shuffle(order)
    return name, {key: [column[row] for row in order] for key, column in table.items()}


@pytest.mark.parametrize("task_type", KINDS)
def test_a_decoy_never_gives_a_silent_wrong_score(task_type, tmp_path):
    metric, gold_name, draw, typed = KINDS[task_type]
    outcomes = Counter()
    for seed, (suffix, written) in enumerate(list(FORMATS.items()) * 8):
        chance = random.Random(f"{task_type}/{seed}")
        ids, gold = [f"item{at}" for at in range(ITEMS)], [draw(chance) for _ in range(ITEMS)]
        predictions = [draw(chance) if at % 2 else value for at, value in enumerate(gold)]
        columns = {
            "prediction": predictions,
            "copy": gold,
            "input": [sentence(chance) for _ in ids],
            "slice": [chance.choice(["news", "chat"]) for _ in ids],
            "confidence": [round(chance.random(), 3) for _ in ids],
        }
        name, table = with_decoys(chance, ids, columns)
        (gold_path := tmp_path / "gold.csv").write_bytes(delimited({"id": ids, gold_name: gold}))
        (run := tmp_path / f"run.{suffix}").write_bytes(written(table))
        right = scoring.score(metric, predictions=list(map(typed, predictions)), references=list(map(typed, gold)))
        command = ["score", "--gold", gold_path, "--type", task_type, "-m", metric, run]

        result = Commands().run(*command, "--format", "json", status=None)
        if result.exit_code:
            # Under unknown names, texts with semicolons in a .txt file are plain lines, and there is one too many.
            assert "--prediction-column" in result.stderr or (suffix == "txt" and "25 lines" in result.stderr)
        elif "warning" not in result.stderr:
            assert json.loads(result.stdout)[0]["scores"][metric] == pytest.approx(right.value), (name, list(table))
        outcomes["refused" if result.exit_code else "read"] += 1
        [declared] = Commands().json(*command, "--prediction-column", name)
        assert declared["scores"][metric] == pytest.approx(right.value), (name, list(table))
    assert outcomes["read"] > 20 and outcomes["refused"] > 5
