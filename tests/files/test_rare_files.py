"""Files that few people send: each gives the right values, or a refusal that names its cause."""

import io
import json
import zipfile

import openpyxl
import pytest

from leaderboard.errors import as_flag
from leaderboard.files import Limits, Refused, Target, read_submission
from leaderboard.reading.side_files import read_sources, read_table
from leaderboard.tasks import Layout
from tests.files.samples import (
    BINARY,
    TEXTS,
    TOPICS,
    gold,
    parquet,
    predictions,
    refused,
    upload,
    wmt,
    workbook,
    zipped,
)

LABELS = ["sport", "NA", "économie", "sport"]
TRUTH = Target("classification", TEXTS.ids, False, ["False", "True"])
ROWS = list(zip(TOPICS.ids, LABELS, strict=True))


def with_a_hidden_worksheet():
    book = openpyxl.load_workbook(io.BytesIO(workbook(old=[(i, "NA") for i, _ in ROWS], new=ROWS)))
    book["old"].sheet_state = "hidden"
    book.save(out := io.BytesIO())
    return out.getvalue()


def with_a_password():
    data = bytearray(zipped({"run.txt": "0\n1\n1\n0\n"}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("name", "content", "target", "expected"),
    [
        ("a.xlsx", with_a_hidden_worksheet(), TOPICS, LABELS),
        ("a.xlsx", workbook(notes=[["See the next sheet."]], run=[("id", "label"), *ROWS]), TOPICS, LABELS),
        ("a.xlsx", workbook(run=[[True], [False], [False], [True]]), BINARY, list("1001")),
        ("a.txt", "1\n0\n0\n1\n", TRUTH, ["True", "False", "False", "True"]),
        ("a.parquet", parquet({"id": TOPICS.ids, "label": [each.encode() for each in LABELS]}), TOPICS, LABELS),
        ("a.tsv", "1  1\n2\t0\n3\t0\n4\t1\n", BINARY, list("1001")),
    ],
    ids=["hidden", "notes", "truth as numbers", "numbers as truth", "bytes", "spaces in the first row"],
)
def test_the_values(name, content, target, expected):
    assert predictions(name, content, target) == expected


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.zip", with_a_password(), "password"),
        ("a.zip", zipped({"a.txt": "a\n"}, zipfile.ZIP_BZIP2), "Deflate"),
        ("a.xlsx", workbook(run=[]), "the workbook is empty"),
        ("a.xlsx", workbook(one=[("id", "label"), *ROWS[:3]], two=[("id", "label"), *ROWS[1:]]), 'worksheet "two"'),
        ("a.xlsx", workbook(one=[("id", "label"), *ROWS[:3]], two=[("id", "label"), *ROWS]), '"two", "one"'),
        ("a.txt", "\ufeff", "the file is empty"),
        ("a.json", json.dumps({"predictions": LABELS, "outputs": LABELS[:2]}), "could be under any of"),
        ("a.json", json.dumps({"columns": ["id", "label"], "data": [["a1"]]}), "one value for each"),
        ("a.parquet", parquet({"id": TOPICS.ids, "label": [b"\xff"] * 4}), "binary data"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_the_cause(name, content, cause):
    assert cause in str(refused(name, content, TOPICS))


def test_ids_whose_last_digits_a_spreadsheet_cut():
    target = Target("classification", [f"12345678901234567{at}1" for at in range(4)], True, ["0", "1"])
    assert "rounded the long ids" in str(refused("a.csv", "id,label\n" + "1234567890123450000,1\n" * 4, target))


@pytest.mark.parametrize(
    ("documents", "cause"),
    [
        ({'id=""': {"ref": "a"}}, "<doc> has no usable id"),
        ({'id="d"': {'ref lang="de"': "a", 'ref lang="fr"': "b"}}, "several languages"),
        ({'id="d"': {"src": "a", "ref": "a"}, 'id="d" ': {"src": "b", "ref": "a"}}, "two different sources"),
    ],
)
def test_faulty_gold_in_xml(documents, cause):
    with pytest.raises(Refused, match=cause):
        gold("g.xml", wmt(documents))


@pytest.mark.parametrize(("path", "references"), [("refs.text", ("a b", "c d")), ("refs.1.text", ("c d",))])
@pytest.mark.parametrize("name", ["g.jsonl", "g.parquet"])
def test_a_path_through_a_list_gives_each_element_or_the_numbered_one(name, path, references):
    refs = [{"text": "a b", "by": "A"}, {"text": "c d", "by": "B"}]
    lines = "".join(json.dumps({"id": item, "refs": refs}) + "\n" for item in "xy")
    content = lines if name == "g.jsonl" else parquet({"id": ["x", "y"], "refs": [refs] * 2})
    assert gold(name, content, "generation", layout=Layout(gold_column=[path])).references == [references] * 2


def test_a_record_that_holds_the_gold_is_not_published_as_the_sources():
    content = json.dumps([{"id": item, "pair": {"de": "ein Haus", "en": "a house"}} for item in "xy"])
    with pytest.raises(Refused, match='"pair" holds the gold'):
        gold("g.json", content, "generation", layout=Layout(gold_column=["pair.en"], source_column="pair"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,left,right\nx,a b,c d\ny,e f,g h\n", 'any of "left", "right"; say which with --source-column'),
        ("id,source\nx,a b\ny,c d\nx,e f\n", 'line 4: id "x" is there twice'),
    ],
)
def test_a_faulty_table_of_sources(content, cause):
    with pytest.raises(Refused, match=cause):
        read_sources(upload("s.csv", content), gold("g.csv", "id,label\nx,0\ny,1\n"), None, Limits(), as_flag)


def test_a_table_whose_first_row_is_a_long_text_has_no_header():
    with pytest.raises(Refused, match="is too long"):
        read_table(upload("t.csv", f"id,{'x' * 50}\n1,2\n"), Limits(output_chars=20))


def task_rows(*tasks):
    return "task,id,prediction\n" + "".join(f"{task},{item},1\n" for task in tasks for item in BINARY.ids)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", task_rows("one", "two", "tree"), 'line 10: there is no task "tree"'),
        ("a.csv", task_rows("three"), "say which one the file is for"),
        ("a.csv", task_rows("one", "two").replace("1\n", "café\n").encode("cp1252"), "is not UTF-8"),
        ("a.zip", zipped({"run.txt": "1\n" * 4}), 'fits the file names of the tasks "one", "two"'),
    ],
    ids=["one unknown task", "no known task", "not Unicode", "two patterns"],
)
def test_a_faulty_file_for_several_tasks(name, content, cause):
    with pytest.raises(Refused, match=cause):
        targets, patterns = {"one": BINARY, "two": TEXTS}, {"one": "run*", "two": "*.txt"}
        read_submission(upload(name, content), targets, None, Limits(), file_names=patterns)


def test_one_line_too_many_is_not_taken_for_a_header_that_is_called_true():
    assert "5 lines" in str(refused("a.txt", "True\nTrue\nFalse\nTrue\nFalse\n", TRUTH))


@pytest.mark.parametrize("separator", [" ", ","])
def test_ids_before_outputs_are_ids_although_some_have_only_digits(separator):
    target = Target("generation", ["10000000", "ae3779b1", "4c6ef362", "27156075"], True, None)
    content = "".join(f"{item}{separator}{at * 90} kg\n" for at, item in list(enumerate(target.ids))[::-1])
    assert predictions("a.txt", content, target) == ["0 kg", "90 kg", "180 kg", "270 kg"]


@pytest.mark.parametrize("separator", [" ", ",", "|"])
def test_answers_that_begin_with_the_tasks_ids_are_not_scored_in_the_order_of_their_lines(separator):
    target = Target("answers", TEXTS.ids, True, None)
    content = "".join(f"{item}{separator}The answer is {item * 7}.\n" for item in (3, 1, 4, 2))
    assert "begin with the task's ids" in str(refused("a.txt", content, target))
    assert predictions("a.txt", content.replace(f"{separator}The", "\tThe"), target)[0] == ("The answer is 7.",)


def test_a_total_that_pandas_names_in_the_index_is_no_gold_item():
    with pytest.raises(Refused, match="line 5: the last row looks like a total"):
        gold("g.csv", ",id,score\n0,1,1\n1,2,2\n2,3,0\nTotal,6,3\n", "regression")


def test_a_list_of_ids_beside_another_is_a_table_whatever_the_other_is_called():
    assert gold("g.json", json.dumps({"id": [4, 5, 6], "score": [0.1, 0.2, 0.3]}), "scores").ids == ["4", "5", "6"]
    assert predictions("a.json", json.dumps({"id": TOPICS.ids[::-1], "Thema": LABELS[::-1]}), TOPICS) == LABELS


def test_keys_that_only_number_the_records_give_way_to_the_tasks_ids_under_any_name():
    target = Target("classification", ["0", "1", "2", "3"], True, TOPICS.labels)
    records = {row: {"Nummer": item, "Thema": LABELS[item]} for row, item in enumerate([2, 0, 3, 1])}
    assert predictions("a.json", json.dumps(records), target) == LABELS


@pytest.mark.parametrize("task_type", ["answers", "generation", "classification"])
def test_empty_lines_at_the_end_of_the_gold_are_no_items(task_type):
    assert gold("g.txt", "4\n7\n4\n7\n\n\n", task_type).ids == ["1", "2", "3", "4"]


def test_a_table_that_lacks_a_row_is_not_read_as_lines_because_its_header_makes_up_the_number():
    content = '"id";"output"\n"3";"c d"\n"1";"a b"\n"4";"e f"\n'
    assert 'id "2" is missing' in str(refused("a.txt", content, TEXTS))
