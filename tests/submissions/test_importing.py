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
        "A,g,last spring,,accuracy,0.5,x,,\n"
    )
    problems = site.import_table(table, [lines(GOLD)], status=422)["detail"].splitlines()[1:]
    causes = ['"accuracy"', "percentage", "not a number", "source", "the day or the month", "not a time"]
    for line, (problem, cause) in enumerate(zip(problems, causes, strict=True), 3):
        assert f"line {line}:" in problem
        assert cause in problem
    assert site.get("benchmarks/topics/submissions") == []


def test_a_table_is_known_again_after_a_day_and_a_gold_revision(site):
    site.create()
    table = HEAD + "A,old,,a.txt,,,,,\nA,new,2025-03-01,a.txt,,,,,\nB,paper,,,accuracy,0.9,x,,\n"
    table += "B,preprint,2025-03-01,,accuracy,0.9,x,,\n"
    site.import_table(table, [lines(GOLD)])
    site.revise(drop="2")
    site.drain()
    site.clock.advance(days=1)
    assert site.import_table(table, [lines(GOLD)])["already_there"] == 4


def test_a_number_finds_its_systems_team_and_track_and_the_latest_counts(site):
    site.create(tracks=["closed", "open"])
    table = "team,system,track,date,file,metric,value,source,scale,direction\nAnts,svm,open,2020-01-01,a.txt,,,,,\n"
    table += ',svm,,2022-01-01,,human,"4,5",x,1 to 5,higher\n,svm,,2021-01-01,,human,2,x,,\n'
    site.import_table(table, [lines(GOLD)])
    site.drain()
    assert [(row["team"], row["track"], row["score"]) for row in site.board(metric="human")["rows"]] == [
        ("Ants", "open", 4.5)
    ]
    assert site.ranks(metric="human", as_of="2021-06-01") == [(1, "svm", 2)]


def test_reported_numbers_outlast_rule_changes_on_their_own_scale(site):
    task = {"type": "generation", "metrics": ["chrf"]}
    site.create(tasks=[task])
    rows = ["A,paper,,,chrf,50,x,,", "A,paper,,,bleu,30,x,0-100,higher", "A,paper,,,meteor,40,x,0-100,higher"]
    site.import_table(HEAD + "\n".join(rows))
    assert "another scale" in site.update(tasks=[task | {"metrics": ["chrf", "meteor"]}], status=422)["detail"]
    site.update(tasks=[task | {"metrics": ["chrf", "bleu"], "language": "en"}])
    scores = {"chrf": 50, "bleu": 30, "meteor": 40}
    assert site.board()["rows"][0]["scores"] == scores
    assert dict(site.api("POST", "sql", json={"query": "SELECT metric, value FROM scores"})["rows"]) == scores


def test_rows_that_come_in_late_are_pointed_out(site):
    site.create(closes="2020-01-01")
    assert "after the deadline" in site.import_table(f"{HEAD}A,paper,,,accuracy,0.9,x,,\n")["notes"][0]
    assert site.board()["notes"] == ["Submissions made after the deadline are left out: 1."]


def test_tables_as_r_and_pandas_write_them(site):
    site.create(timezone="America/New_York")
    table = "team,system,date,file,metric,value,source,gold_version,baseline\n"
    table += "NA,svm,2021-03-02,runs\\a.txt,NA,NA,NA,NA,NA\nBees,paper,2021-03-02,NA,accuracy,0.5,Table 2,1.0,0.0\n"
    site.import_table(table, [lines(GOLD)])
    site.drain()
    assert [(row["team"], row["score"]) for row in site.board()["rows"]] == [("svm", 1), ("Bees", 0.5)]
    for view in ("board", "history"):
        exported = site.request("GET", f"/api/v1/benchmarks/topics/{view}?format=csv").text
        assert ("2021-03-02" in exported, "2021-03-03" in exported) == (True, False)


@pytest.mark.parametrize(
    "written",
    [
        ["2020/01/23", "2021/11/30"],
        ["23 Jan 2020", "30 Nov 2021"],
        ["January 23, 2020", "30-Nov-21"],
        ["1/23/2020", "11/30/21"],
        ["23.01.2020", "30.11.2021"],
        ["23/01/2020 09:30", "30/11/2021 9:30 PM"],
    ],
)
def test_dates_are_read_as_spreadsheets_write_them(site_on_duckdb, written):
    site_on_duckdb.create()
    site_on_duckdb.import_table(
        HEAD + "".join(f'A,s{at},"{day}",,accuracy,0.5,x,,\n' for at, day in enumerate(written))
    )
    listed = site_on_duckdb.get("benchmarks/topics/submissions")
    assert [each["submitted_at"][:10] for each in listed] == ["2020-01-23", "2021-11-30"]


def test_a_no_break_space_makes_no_second_system(site_on_duckdb):
    site = site_on_duckdb
    site.create()
    site.import_table(
        HEAD + "A,big model,2020-01-01,,accuracy,0.5,x,,\nA,big\u00a0model,2020-02-01,,accuracy,0.6,x,,\n"
    )
    assert site.ranks() == [(1, "big model", 0.6)]
