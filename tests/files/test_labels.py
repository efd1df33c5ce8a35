"""Submissions of labels: each file is read as the clean one is, or refused for the right reason."""

import datetime
import gzip
import io
import json
import tarfile
from dataclasses import replace

import pytest

from leaderboard.files import Target
from tests.files.samples import BINARY, TAGS, TOPICS, entry, gold, parquet, predictions, refused, workbook, zipped

TOPIC = ["sport", "NA", "économie", "sport"]
ROWS = list(zip(TOPICS.ids, TOPIC, strict=True))


def lines(template, rows=ROWS):
    return "".join(template.format(*row, n=n, n1=n + 1) + "\n" for n, row in enumerate(rows))


CLEAN = "id,label\n" + lines("{},{}")
BACK = ROWS[::-1]


def tarred(name, content):
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


SAME_TOPICS = {
    "bars.txt": "id|label\n" + lines("{}|{}", BACK),
    "no-header.txt": lines("{}\t{}", BACK),
    "no-header-spaces.txt": lines("{}   {}", BACK),
    "no-header-swapped.csv": lines("{1},{0}", BACK),
    "no-header-swapped.txt": lines("{1} {0}", BACK),
    "no-header-confidence.csv": lines("{},{},0.9{n}", BACK),
    "no-header-title.csv": "Results of run 3\n" + lines("{},{}", BACK),
    "other-language.csv": "Kennung;Thema\n" + lines("{};{}", BACK),
    "other-language-title.csv": "Lauf 3;\n;\nKennung;Thema\n" + lines("{};{}", BACK),
    "details.csv": "Exported by,Ana\nDate,2024-01-02\n\n" + CLEAN,
    "space-after-comma.csv": "id, label\n" + lines('{}, "{}"', BACK),
    "trailing-comma.csv": "id,label\n" + lines("{},{},", BACK),
    "single-quotes.csv": "'id','label'\n" + lines("'{}','{}'", BACK),
    "r-write-table.txt": '"id" "label"\n' + lines('"{n1}" "{}" "{}"', BACK),
    "r-vector.csv": '"","x"\n' + lines('"{n1}","{1}"'),
    "series.csv": ",0\n" + lines("{n},{1}"),
    "series-with-ids.csv": ",0\n" + lines("{},{}", BACK),
    "frame-without-names.csv": "0,1\n" + lines("{},{}", BACK),
    "index-only.csv": ",prediction\n" + lines("{n},{1}"),
    "two-indexes.csv": ",Unnamed: 0,id,label\n" + lines("{n},{n},{},{}", BACK),
    "gold-beside.csv": "id,gold,prediction\n" + lines("{},NA,{}", BACK),
    "text-beside.csv": "id,text,topic\n" + lines('{},"Well, well",{}', BACK),
    "probability-beside.csv": "id,p_best,label\n" + lines("{},0.5{n},{}", BACK),
    "one-hot.csv": "id,NA,sport,world_news,économie\na1,0,1,0,0\nb2,1,0,0,0\nc3,0,0,0,1\nd4,0,1,0,0\n",
    "sentence-and-label.txt": lines("Sentence number {n} here.\t{1}"),
    "column.csv": "Predicted\n" + lines("{1}"),
    "column-unknown-name.csv": "thema\n" + lines('"{1}"'),
    "comments.txt": "# run 3\n" + lines("{1}") + "# done\n",
    "blank-lines.txt": "\n" + lines("{1}\n"),
    "comment-inside.csv": "id,label\n" + lines("{},{}", ROWS[:2]) + "# lr=1, bs=2\n" + lines("{},{}", ROWS[2:]),
    "concatenated.csv": "id,label\n" + lines("{},{}", ROWS[:2]) + "\ufeffid,label\n" + lines("{},{}", ROWS[2:]),
    "total.csv": CLEAN + "Total,4\n",
    "fenced.txt": f"```csv\n{CLEAN}```\n",
    "old-mac.csv": CLEAN.replace("\n", "\r").encode("mac_roman"),
    "utf16-no-mark.csv": CLEAN.encode("utf-16-be"),
    "utf32.csv": CLEAN.encode("utf-32"),
    "csv-named.json": CLEAN,
    "csv-named.xlsx": CLEAN,
    "json-named.txt": json.dumps(dict(BACK), indent=1),
    "jsonl-named.csv": lines('{{"id": "{}", "label": "{}"}}', BACK),
    "pairs.json": json.dumps(BACK),
    "wrapped.json": json.dumps({"model": "svm", "config": {"c": 1}, "predictions": dict(BACK)}),
    "columns.json": json.dumps({"id": TOPICS.ids[::-1], "label": TOPIC[::-1]}),
    "pandas.json": json.dumps({"id": dict(enumerate(TOPICS.ids[::-1])), "label": dict(enumerate(TOPIC[::-1]))}),
    "pandas-split.json": json.dumps({"columns": ["id", "label"], "index": [0, 1, 2, 3], "data": BACK}),
    "pandas-index.json": json.dumps({n: {"id": item, "label": label} for n, (item, label) in enumerate(BACK)}),
    "nested.json": json.dumps({item: {"label": label, "score": 0.5} for item, label in BACK}),
    "pipeline.json": json.dumps([[{"label": label, "score": 0.9}] for label in TOPIC]),
    "id-inside.json": json.dumps([{"meta": {"id": item}, "label": label} for item, label in BACK]),
    "singletons.jsonl": lines('{{"{}": "{}"}}', BACK),
    "strings.jsonl": lines('"{1}"'),
    "lists-of-one.json": json.dumps([[label] for label in TOPIC]),
    "run.tar.gz": tarred("./run/out.csv", CLEAN.encode()),
    "readme.zip": zipped({"README.md": "Our run", "metadata": "x", "out.csv.gz": gzip.compress(CLEAN.encode())}),
    "workbook.zip": zipped({"out.xlsx": workbook(run=[("id", "label"), *BACK])}),
    "notes-first.xlsx": workbook(
        notes=[("Made by Ana",)], run=[(), (None, "id", "label"), *((None, *r) for r in BACK)]
    ),
    "column.xlsx": workbook(run=[(label,) for label in TOPIC]),
    "no-suffix": parquet({"id": TOPICS.ids[::-1], "label": TOPIC[::-1]}),
}


@pytest.mark.parametrize("name", SAME_TOPICS)
def test_an_ordinary_file_reads_as_the_clean_one(name):
    assert predictions(name, SAME_TOPICS[name], TOPICS) == TOPIC


REFUSED_TOPICS = {
    "two-columns-of-labels.csv": ("id,label,prediction\n" + lines("{},NA,{}"), 'any of "label", "prediction"'),
    "label-may-be-gold.csv": ("id,label,bert\n" + lines("{},NA,{}"), 'any of "label", "bert"'),
    "label-beside-scores.csv": ("id,label,prediction\n" + lines("{},{},0.5{n}"), "probability"),
    "gold-beside-scores.csv": ("id,gold,score\n" + lines("{},{},0.5{n}"), "probability"),
    "rounded-ids.csv": (lines("1.2E+17,{1}"), "rounded"),
    "rounded-ids-named.csv": ("tweet_id,label,note\n" + lines("1.2E+17,{1},x"), "rounded"),
    "two-runs.csv": ("id,svm,bert\n" + lines("{},NA,{}"), 'any of "svm", "bert"'),
    "other-ids.csv": ("id,label\n" + lines("x{},{}"), "another split"),
    "other-ids-no-header.txt": (lines("x{}\t{}"), "another split"),
    "other-ids-spaces.txt": (lines("x{} {}"), "another split"),
    "other-ids-odd-name.csv": ("tweet,label\n" + lines("x{},{}"), "another split"),
    "other-ids.json": (json.dumps({f"x{item}": label for item, label in ROWS}), "another split"),
    "glue-index.tsv": ("index\tprediction\n" + lines("{n}\t{1}"), 'id "0" is not in this task'),
    "shuffled-index.csv": (",label\n2,NA\n0,NA\n1,NA\n3,NA\n", 'id "2" is not in this task'),
    "ids-only.csv": ("id\n" + lines("{}"), "ids"),
    "header-only.csv": ("id,label\n", "empty"),
    "header-and-one-short.txt": ("label\n" + lines("{1}", ROWS[1:]), "3 lines"),
    "indexes.txt": ("0\n1\n2\n3\n", 'use one of "NA", "sport"'),
    "probability-columns.csv": ("id,sport,NA\n" + lines("{},0.25,0.75"), "probabilit"),
    "probability-lists.json": (json.dumps([[0.2, 0.8]] * 4), "probabilit"),
    "probability-objects.json": (json.dumps({item: {"sport": 0.2, "NA": 0.8} for item in TOPICS.ids}), "probabilit"),
    "probability-rows.txt": ("0.2 0.8\n" * 4, "probabilit"),
    "two-labels.json": (json.dumps([["sport", "NA"]] * 4), "takes one"),
    "key-twice.json": (json.dumps(dict(ROWS))[:-1] + ', "a1": "NA"}', 'id "a1" has a different prediction'),
    "field-twice.jsonl": (lines('{{"id": "{}", "label": "NA", "label": "{}"}}'), "same key twice"),
    "null.json": (json.dumps(dict(ROWS) | {"b2": None}), 'id "b2": the label is empty'),
    "python.json": (str(dict(ROWS)), "double quotes"),
    "unclosed.csv": ('"id","label"\n' + lines('"{}","{}"')[:-3], "not closed"),
    "nul.csv": (CLEAN.replace("NA", "NA\0"), "line 3: there is a NUL"),
    "surrogate.json": (json.dumps(dict(ROWS) | {"b2": "\ud800"}), "surrogate"),
    "date.xlsx": (workbook(run=[("id", "label"), *ROWS[:3], ("d4", datetime.date(2024, 1, 2))]), "a date"),
    "two-sheets.xlsx": (workbook(one=ROWS, two=[(item, "NA") for item in TOPICS.ids]), '"one", "two"'),
    "faulty-sheet.xlsx": (workbook(old=ROWS, new=[("id", "label"), *ROWS[:3]]), '"old", "new"'),
    "cut.xlsx": (workbook(run=ROWS)[:900], "damaged"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-9], "cut off"),
    "cut.parquet": (parquet({"label": TOPIC})[:-9], "cut off"),
    "nothing.zip": (zipped({"run/": "", ".DS_Store": "x"}), "empty"),
    "report.docx": (zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": "<w/>"}), "not an xlsx"),
    "run.npy": (b"\x93NUMPY\x01\x00", "savetxt"),
    "page.csv": ("<!DOCTYPE html>\n<html><body>Sign in</body></html>", "HTML"),
}


@pytest.mark.parametrize("name", REFUSED_TOPICS)
def test_a_faulty_file_is_refused_with_its_cause(name):
    content, cause = REFUSED_TOPICS[name]
    assert cause in str(refused(name, content, TOPICS))


@pytest.mark.parametrize(
    "content",
    [
        "id,label\n4.0,1.0\n3.0,0.0\n2.0,1.0\n1.0,0.0\n",
        "4,1\n3,0\n2,1\n1,0\n",
        "1,4\n0,3\n1,2\n0,1\n",
        "0,0\n1,0\n0,0\n1,0\n",
        "FALSE\nTRUE\nFalse\ntrue\n",
        ",0\n0,0\n1,1\n2,0\n3,1\n",
        ",id,label\n1,4,1\n2,3,0\n3,2,1\n4,1,0\n",
        "index,id,label\n1,4,1\n2,3,0\n3,2,1\n4,1,0\n",
        "id,fold,label\n1,1,0\n2,1,1\n3,0,0\n4,0,1\n",
        "#,label\n4,1\n3,0\n2,1\n1,0\n",
        "[0, 1, 0, 1]",
        "[0.0, 1.0, 0.0, 1.0]",
        "[[4, 1], [3, 0], [2, 1], [1, 0]]",
    ],
)
def test_numbers_as_ids_and_labels(content):
    assert predictions("run.csv", content, BINARY) == ["0", "1", "0", "1"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("0\n0\n1\n0\n1\n", "remove the first line if it is a header"),
        ("0,0\n1,1\n2,0\n3,1\n", "add 1 to each id"),
        ('"","id","label"\n"1",11,0\n"2",12,1\n"3",13,0\n"4",14,1\n', 'id "11" is not'),
        ("id,label\n1,0.0\n2,1.0\n3,0.5\n4,1.0\n", "probability"),
        ("id,p0,p1\n1,0.2,0.8\n2,0.2,0.8\n3,0.1,0.9\n4,0.2,0.8\n", "probabilities"),
        ("id;label\n1;0,13\n2;0,83\n3;0,13\n4;0,13\n", "probability"),
        ("id,label\n1,-1\n2,1\n3,-1\n4,1\n", 'label "-1" is not in this task; use one of "0", "1"'),
    ],
)
def test_numbers_are_not_guessed_at(content, cause):
    assert cause in str(refused("run.csv", content, BINARY))


def test_row_numbers_that_could_be_ids_are_refused_only_if_it_matters():
    content = ",label\n0,0\n1,1\n2,0\n3,1\n"
    assert predictions("run.csv", content, replace(BINARY, ids=["0", "1", "2", "3"])) == ["0", "1", "0", "1"]
    assert "different orders" in str(refused("run.csv", content, replace(BINARY, ids=["3", "1", "2", "0"])))


def test_a_task_without_ids_takes_a_row_index_but_not_other_ids():
    target = replace(BINARY, has_ids=False)
    assert predictions("run.tsv", "index\tprediction\n0\t0\n1\t1\n2\t1\n3\t1\n", target) == ["0", "1", "1", "1"]
    assert predictions("run.tsv", "index\tprediction\n4\t0\n1\t1\n2\t1\n3\t1\n", target) == ["1", "1", "1", "0"]
    assert "only numbers" in str(refused("run.csv", "id,label\nt7,0\nt8,1\nt9,1\nt5,1\n", target))


def test_pandas_keeps_an_evenly_spaced_index_only_in_parquet_metadata():
    import pandas

    frame = pandas.DataFrame({"label": [1, 1, 0, 0]}, index=pandas.RangeIndex(4, 0, -1, name="id"))
    assert predictions("run.parquet", frame.to_parquet(), BINARY) == ["0", "0", "1", "1"]


@pytest.mark.parametrize(
    ("labels", "given"),
    [(["US", "us"], "Us"), (["a_b", "a-b"], "A-B"), (["1.1", "1.10"], "1.100"), (["1", "1000"], "1.000")],
)
def test_a_spelling_that_fits_two_labels_fits_neither(labels, given):
    target = Target("classification", ["1", "2"], False, labels)
    assert predictions("run.txt", "\n".join(labels), target) == labels
    assert refused("run.txt", f"{labels[0]}\n{given}\n", target).problems[0].line == 2


def test_ids_that_differ_only_in_zeros_must_be_exact():
    target = replace(BINARY, ids=["01", "001", "3", "4"])
    assert predictions("run.csv", "id,label\n001,1\n01,0\n03,0\n4,0\n", target) == ["0", "1", "0", "0"]
    assert 'id "1" is not' in str(refused("run.csv", "id,label\n1,1\n01,0\n3,0\n4,0\n", target))


def test_ids_rounded_by_a_spreadsheet_are_named_as_such():
    target = replace(BINARY, ids=[f"123456789012345678{n}" for n in range(1, 5)])
    assert "rounded" in str(refused("run.csv", "id,label\n" + "1.23457E+18,1\n" * 4, target))


@pytest.mark.parametrize(("encoding", "labels"), [("cp1251", ["спорт", "мир"]), ("gbk", ["体育", "世界"])])
def test_the_labels_tell_the_code_page(encoding, labels):
    target = Target("classification", ["1", "2"], False, labels)
    assert predictions("run.txt", "\n".join(labels).encode(encoding), target) == labels


@pytest.mark.parametrize("labels", [["text", "image"], ["label", "id"], ["#a", "b"], ["a, b", "c d"], ["[x]", "{y}"]])
def test_labels_that_look_like_syntax(labels):
    target = replace(BINARY, labels=labels)
    given = [labels[0], labels[1], labels[1], labels[1]]
    assert predictions("run.txt", "\n".join(given), target) == given
    assert predictions("run.tsv", lines("{n1}\t{}", [[label] for label in given]), target) == given


def test_unknown_labels_can_count_as_wrong_but_probabilities_cannot():
    lenient = replace(TOPICS, unknown_labels="wrong")
    read = entry("run.csv", "id,label\na1,SPORT\nb2,I think sport\nc3,\nd4,NA\n", lenient)
    assert read.predictions == ["sport", "I think sport", "", "NA"]
    assert any("wrong in 2 items" in note for note in read.notes)
    assert "probability" in str(refused("run.txt", "0.1\n0.2\n0.3\n0.4\n", lenient))
    assert "5 lines" in str(refused("run.txt", "what\nNA\nNA\nNA\nNA\n", lenient))


@pytest.mark.parametrize("lay_out", ["{},{}".format, "{}\t{}".format, "{} {}".format, lambda _, label: label])
def test_a_first_row_with_an_unknown_label_is_still_a_row(lay_out):
    content = "\n".join(map(lay_out, TOPICS.ids, ["other", "NA", "NA", "NA"]))
    assert predictions("run.txt", content, replace(TOPICS, unknown_labels="wrong")) == ["other", "NA", "NA", "NA"]


def test_all_kinds_of_problem_come_at_once_and_are_counted():
    target = Target("classification", [f"i{n}" for n in range(100)], True, ["yes", "no"])
    content = "id,label\n" + "".join(f"i{n},yess\n" for n in range(60)) + "i60,nope\ni61,no\ni61,yes\nx,no\n"
    refusal = refused("run.csv", content, target)
    assert (len(refusal.problems), refusal.total) == (20, 61 + 1 + 1 + 38)
    assert refusal.summary == "run.csv was refused: 101 problems"
    for part in (
        'did you mean "yes"?',
        '"nope"',
        'line 64: id "i61" has a different',
        '"x" is not',
        '"i62" is missing',
    ):
        assert part in str(refusal)
    assert str(refusal).endswith("and 81 more")


def test_json_problems_have_lines():
    assert refused("run.json", json.dumps(dict(ROWS) | {"c3": "x"}, indent=1), TOPICS).problems[0].line == 4
    assert [p.line for p in refused("run.jsonl", '{"id": 1}\n{"id": \n{"id": 3}\n{oops}\n', BINARY).problems] == [2, 4]


def test_messages_hold_no_control_characters():
    assert "\x1b" not in str(refused("run\x1b.txt", "\x1b[31mNA\nNA\nNA\nNA\n", TOPICS))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("lines.txt", "b, A\n\nc\na\n"),
        ("lists.txt", '["b", "a"]\n[]\n["c"]\n["a"]\n'),
        ("python.txt", "['b', 'a']\n[]\n['c']\n['a']\n"),
        ("quoted.csv", 'id,labels\n4,a\n1,"b,a"\n2,\n3,c\n'),
        ("unquoted.csv", "id,labels\n4,a\n1,b,a\n2,\n3,c\n"),
        ("no-header.csv", "4,a\n1,b,a\n2,\n3,c\n"),
        ("spaces.csv", "id,labels\n4,a\n1,b a\n2,\n3,c\n"),
        ("python.csv", "id,labels\n1,\"['a', 'b']\"\n2,[]\n3,['c']\n4,['a']\n"),
        ("trimmed.tsv", "1\ta,b,a\n2\n3\tc\n4\ta\n"),
        ("column.csv", 'labels\n"a,b"\n""\nc\na\n'),
        ("columns.csv", "id,a,b,c\n1,1,1,0\n2,0,0,0\n3,0,0,1\n4,1.0,0,0\n"),
        ("lists.json", '[["a", "b"], [], ["c"], "a"]'),
        ("lists.parquet", parquet({"id": [1, 2, 3, 4], "labels": [["b", "a"], [], ["c"], ["a"]]})),
    ],
)
def test_multilabel_values(name, content):
    assert predictions(name, content, TAGS) == [("a", "b"), (), ("c",), ("a",)]


def test_two_labels_on_every_line_are_not_a_table():
    assert predictions("run.csv", "a,b\nb,c\nc,a\na,b\n", TAGS) == [("a", "b"), ("b", "c"), ("a", "c"), ("a", "b")]


@pytest.mark.parametrize("content", ["[[0, 1, 0], [1, 1, 0], [0, 0, 1], [1, 0, 0]]", "0,1,0\n1,1,0\n0,0,1\n1,0,0\n"])
def test_rows_of_zeros_and_ones_are_not_the_labels_zero_and_one(content):
    assert "rows of 0 and 1" in str(refused("run.txt", content, replace(TAGS, labels=["0", "1", "2"])))


def test_many_numbered_labels_are_not_taken_for_ids():
    lists = [(str(n % 150 + 1), str(200 + n)) for n in range(160)]
    content = "".join(f"{first},{second}\n" for first, second in lists)
    test_set = gold("gold.txt", content, "multilabel")
    assert test_set.references == [tuple(sorted(pair)) for pair in lists]
    assert predictions("run.txt", content, Target.of(test_set)) == test_set.references


def test_dropped_items_may_stay_in_a_file():
    target = Target("classification", ["1", "3", "4"], False, ["0", "1"], dropped={"2": 1})
    for content in ("0\n1\n1\n", "0\n0\n1\n1\n", "0\nx\n1\n1\n\n", "id,label\n4,1\n2,x\n3,1\n1,0\n", "4,1\n3,1\n1,0\n"):
        assert predictions("run.csv", content, target) == ["0", "1", "1"]
    assert "ignored 1 item that this task does not score" in entry("run.txt", "0\n0\n1\n1\n", target).notes
