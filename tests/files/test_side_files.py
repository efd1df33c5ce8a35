"""An organiser's tables of sources and of further columns are lined up with the gold, and never hand it out."""

import json

import pytest

from leaderboard.errors import as_flag
from leaderboard.files import Limits, Refused
from leaderboard.reading.side_files import read_item_columns, read_sources
from leaderboard.tasks import Layout
from tests.files.samples import gold, upload


def domains(content, ids):
    test_set = gold("g.csv", "id,label\n" + "".join(f"{item},a\n" for item in ids), "classification")
    return read_item_columns(upload("items.csv", content), test_set, Limits())["domain"]


@pytest.mark.parametrize("name", ["id", "tweet_id", "Kennung", ""])
def test_further_columns_go_by_their_ids_under_any_name(name):
    assert domains(f"{name},domain\nq3,law\nq1,art\nq2,war\n", ["q1", "q2", "q3"]) == ["art", "war", "law"]


@pytest.mark.parametrize(
    "content", ["user_id,domain\n7,art\n0,war\n1,law\n", ",domain\n0,art\n1,war\n2,law\n", "domain\nart\nwar\nlaw\n"]
)
def test_other_ids_and_row_numbers_leave_them_in_the_golds_order(content):
    assert domains(content, ["2", "0", "1"]) == ["art", "war", "law"]


def test_a_lone_column_of_records_that_hold_the_gold_is_not_published_as_the_sources():
    content = "".join(json.dumps({"pair": {"de": f"Haus {n}", "en": f"house {n}"}}) + "\n" for n in range(3))
    test_set = gold("g.jsonl", content, "generation", layout=Layout(gold_column=["pair.en"]))

    def sources(column):
        return read_sources(upload("g.jsonl", content), test_set, column, Limits(), as_flag, is_gold_file=True)

    with pytest.raises(Refused, match='"pair" holds the gold'):
        sources(None)
    assert sources("pair.de") == ["Haus 0", "Haus 1", "Haus 2"]
