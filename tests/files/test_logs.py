"""Harness logs as files: what each version's give, and how a broken one is refused."""

import io
import json

import pytest

from leaderboard import files
from leaderboard.client.log_files import find_runs
from leaderboard.files import Limits, Refused, Target, Upload
from leaderboard.reading.formats.logs import Reading, read_log, stream
from leaderboard.tasks import Layout
from tests.harness import lines
from tests.harness_logs import PASSED, as_eval, inspect_log, lm_eval_rows, output, question, write_lm_eval


def logs_in(path, limits=None):
    return [log for run in find_runs([path]) for log in run.logs(limits or Limits())]


def test_every_version_of_lm_eval_gives_the_same(tmp_path):
    versions = ("0.4.2", "0.4.5", "0.4.13")
    logs = [logs_in(write_lm_eval(tmp_path / each, version=each, tasks=("sums", "more_sums")))[0] for each in versions]
    for log in logs:
        assert (log.task, log.group, log.model, log.items) == ("sums", "suite", "org/m", logs[0].items)
        figures = [(each.name, each.value) for each in log.figures]
        assert figures == [("exact_match/loose", None), ("bleu/loose", 31.5), ("exact_match/strict", None)]
    assert [item.scores["exact_match/loose"] for item in logs[0].items] == [[each] for each in PASSED]


def changed(row, **changes):
    return [each | changes if at == row else each for at, each in enumerate(lm_eval_rows())]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (lm_eval_rows()[:4], "cut short.* 4 of the run's 6 items, and lack doc_id 4"),
        (lm_eval_rows()[:9], "cut short: doc_id 3 has rows for 1 of the 2 filters"),
        (changed(2, exact_match="high"), 'doc_id 2: .*"high", which is no number'),
        (changed(2, exact_match=float("nan")), 'doc_id 2: .*"nan", which is no number'),
        (changed(2, exact_match=1.0), "results give 0.666667 .* samples give 0.833333"),
        (changed(2, doc_id=1), "doc_id 1 .*there twice"),
        (changed(2, resps=None), "broken in row 3, at doc_id 2"),
    ],
)
def test_broken_samples_are_refused(tmp_path, rows, cause):
    with pytest.raises(Refused, match=cause):
        logs_in(write_lm_eval(tmp_path, rows=rows))


def test_samples_that_end_inside_a_row_or_are_absent_are_refused(tmp_path):
    [samples] = write_lm_eval(tmp_path).glob("samples*")
    samples.write_bytes(samples.read_bytes()[:-50])
    with pytest.raises(Refused, match=r"in row 12, after doc_id 4 \(it ends too soon"):
        logs_in(tmp_path)
    samples.unlink()
    with pytest.raises(Refused, match="--log_samples"):
        logs_in(tmp_path)


def read(content, name="log.eval", **limits):
    return read_log(Upload(name, content).as_file(), Reading(Limits(**limits)))


def test_both_of_inspects_formats_give_the_same(monkeypatch):
    monkeypatch.setattr(stream, "_BLOCK", 7)  # so that every kind of value is cut by the window's end
    log = read(as_eval(inspect_log()))
    assert log == read(json.dumps(inspect_log(), indent=2).encode(), "log.json")
    assert [(each.name, each.value) for each in log.figures] == [("match", None), ("match/f1", 0.25)]
    assert (log.items[2].outputs, log.started) == ([output(2, False)], "2025-02-01T09:00:00+00:00")


def with_sample(at, **changes):
    log = inspect_log()
    log["samples"][at] |= changes
    return log


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (as_eval(inspect_log() | {"status": "cancelled"}), 'cut short: its status is "cancelled"'),
        (as_eval(inspect_log(), header="_journal/1.json"), "cut short, or is still going"),
        (as_eval(inspect_log())[:-200], "broken as a zip"),
        (as_eval(inspect_log() | {"samples": inspect_log()["samples"][1:]}), 'the sample "1" has 0 of 1 epoch'),
        (as_eval(with_sample(2, scores={"match": {"value": "good"}})), 'sample "3" has the score "good"'),
        (as_eval(with_sample(2, scores=[1])), 'broken at the sample "3"'),
        (json.dumps(inspect_log())[:-30].encode(), 'after the sample "5" .it ends too soon'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_inspect_log_is_refused(content, cause):
    with pytest.raises(Refused, match=cause):
        read(content)


@pytest.mark.parametrize("limit", ["log_items", "log_item_bytes", "log_output_bytes"])
def test_a_log_has_stated_limits(monkeypatch, limit):
    monkeypatch.setattr(stream, "_BLOCK", 7)
    for content in (as_eval(inspect_log()), json.dumps(inspect_log()).encode()):
        with pytest.raises(Refused, match=f"limit of 5 .*LEADERBOARD_MAX_{limit.upper()}"):
            read(content, **{limit: 5})


def test_the_stream_reads_what_json_does(monkeypatch):
    values = [1.25e-7, 123456789, 'é\\"\n😀', {"a": [None, True, float("inf")]}, -0.5]
    for block in range(1, 12):
        monkeypatch.setattr(stream, "_BLOCK", block)
        for text in (json.dumps(values), "\n".join(map(json.dumps, values))):
            assert list(stream.JsonStream(io.BytesIO(text.encode()), Limits()).values()) == values


def predictions(log, gold, task_type="answers", **layout):
    gold = files.read_gold([Upload("gold.csv", lines(gold))], task_type, Limits(), layout=Layout(**layout))
    [entry] = files.read_submission(log, {"test": Target.of(gold)}, "test", Limits())
    return list(entry.predictions)


@pytest.mark.parametrize(
    "log",
    [
        Upload("a.jsonl", lines(map(json.dumps, lm_eval_rows()))),
        Upload("keys-reversed.jsonl", lines(json.dumps(dict(reversed(row.items()))) for row in lm_eval_rows())),
        Upload("a", as_eval(inspect_log())),
    ],
)
def test_as_a_run_a_log_gives_its_outputs_and_never_its_targets(log):
    outputs, answers = [output(*each) for each in enumerate(PASSED)], ["target", *map(str, range(0, 12, 2))]
    assert predictions(log, answers, "generation", prediction_column=["target"]) == outputs
    # The ids of a task in another order happen to be the harness's, and its questions show which item is which.
    shuffled = ["id,question,answer", *(f"{at},{question(5 - at)},{10 - 2 * at}" for at in range(6))]
    assert predictions(log, shuffled, source_column="question") == [(each,) for each in outputs[::-1]]
    with pytest.raises(Refused, match="asks none of the task's questions"):
        predictions(log, [*shuffled[:-1], "5,What is red?,0"], source_column="question")


def test_log_likelihoods_are_no_outputs():
    rows = [row | {"resps": [[["-1.5", "False"]], [["-0.5", "True"]]]} for row in lm_eval_rows()]
    with pytest.raises(Refused, match="log-likelihoods"):
        predictions(Upload("a.jsonl", lines(map(json.dumps, rows))), ["answer", *"ABABAB"])
