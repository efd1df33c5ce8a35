import pytest

from tests.harness import GOLD, lines, wrong_on

HEAD = "team,system,date,file,metric,value,source,scale,direction\n"


def test_files_and_numbers_come_in_with_their_dates_once(site):
    site.create()
    table = HEAD + (
        "Ants,svm,2020-01-05,a.txt,,,,,\n"
        "Ants,svm,2020-03-05,b.txt,,,,,\n"
        "Bees,paper,2020-02-01,,accuracy,85,Table 2,0-100,\n"
        "Bees,paper,2020-02-01,,f1_macro,0.8,Table 2,,\n"
        "Ants,svm,2020-02-01,,effort,3.5,a survey,1 to 5,lower\n"
        "Bees,paper,2020-02-01,,effort,2,a survey,,\n"
    )
    attached = [lines(wrong_on(3)), lines(wrong_on(1))]
    outcome = site.import_table(table, attached)
    assert (outcome["files"], outcome["reported"], len(outcome["submissions"])) == (2, 4, 3)
    site.drain()
    assert site.ranks(as_of="2020-01-31") == [(1, "svm", 0.7)]
    assert site.board(as_of="2020-01-31")["rows"][0]["scores"]["effort"] is None
    assert site.ranks(as_of="2020-02-01") == [(1, "paper", 0.85), (2, "svm", 0.7)]
    assert site.ranks(metric="effort") == [(1, "paper", 2), (2, "svm", 3.5)]
    computed, reported = (board := site.board())["rows"]
    assert (computed["rank_range"], reported["rank_range"], reported["interval"]) == ([1, 2], None, None)
    assert reported["reported"]["accuracy"] == "Table 2"
    assert "0.8500†" in site.request("GET", "/benchmarks/topics?format=markdown").text
    assert site.import_table(table, attached)["already_there"] == 6
    assert site.board() == board


@pytest.mark.parametrize("date", ["2020-01-01", ""])
def test_a_reported_number_never_replaces_a_computed_one(site, date):
    site.create()
    site.submit(wrong_on(3), "svm", site.team("Ants"))
    site.import_table(f"{HEAD},svm,{date},,accuracy,0.99,a paper,,\n")
    [row] = site.board()["rows"]
    assert (row["team"], row["score"], row["reported"]) == ("Ants", 0.7, {})
    assert site.api("POST", "sql", json={"query": "SELECT max(value) FROM scores WHERE metric = 'accuracy'"})[
        "rows"
    ] == [[0.7]]


def test_every_bad_row_is_named_and_nothing_is_stored(site):
    site.create()
    table = HEAD + (
        "A,good,2020-01-01,a.txt,,,,,\n"
        "A,b,2020-01-01,,acuracy,0.5,x,,\n"
        "A,c,2020-01-01,,accuracy,85,x,,\n"
        "A,d,2020-01-01,,accuracy,nan,x,,\n"
        "A,e,2020-01-01,,accuracy,0.5,,,\n"
        "A,f,1/2/2020,,accuracy,0.5,x,,\n"
    )
    problems = site.import_table(table, [lines(GOLD)], status=422)["detail"].splitlines()[1:]
    causes = ['"accuracy"', "percentage", "not a number", "source", "not a time"]
    for line, (problem, cause) in enumerate(zip(problems, causes, strict=True), 3):
        assert f"line {line}:" in problem
        assert cause in problem
    assert site.get("benchmarks/topics/submissions") == []
