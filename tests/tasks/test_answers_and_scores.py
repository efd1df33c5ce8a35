"""The types for language models: their files, their rules and what their boards say."""

import json

import pytest

from leaderboard import tasks
from tests.commands import Commands
from tests.harness import lines

GOLD = ["id,answer", "a,A", "b,B", "c,C", "d,D"]
ANSWERS = {"type": "answers", "gold": "gold.csv", "metrics": ["answer_match", "unparsed"]}
SCORES = {"type": "scores", "gold": "items.csv", "metrics": ["mean"]}
ITEMS = {"items.csv": lines(["id", *"abcd"])}


@pytest.fixture
def site(site_on_duckdb):
    return site_on_duckdb


def jsonl(key, values, ids="abcd"):
    return lines(json.dumps({"id": item, key: value}) for item, value in zip(ids, values, strict=True))


def score(tmp_path, name, content, *options, status=0):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else lines(content))
    (tmp_path / "gold.csv").write_bytes(lines(GOLD))
    options = [tmp_path / each if each == "gold.csv" else each for each in options]
    if status:
        return Commands().run("score", *options, tmp_path / name, status=status).stderr
    return list(Commands().json("score", *options, tmp_path / name)[0]["scores"].values())


SAMPLES = [["A", "B"], ["B", "B"], ["", "A"], ["D", "C"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("lists.jsonl", jsonl("outputs", SAMPLES)),
        ("nulls.jsonl", jsonl("outputs", [[text or None for text in each] for each in SAMPLES])),
        ("mapping.json", json.dumps(dict(zip("abcd", SAMPLES, strict=True))).encode()),
        ("rows.jsonl", jsonl("completion", [each[at] for at in (0, 1) for each in SAMPLES], "abcdabcd")),
        (
            "rows.csv",
            ["id,sample,output", *(f"{i},{n},{s[n]}" for i, s in zip("abcd", SAMPLES, strict=True) for n in (0, 1))],
        ),
        ("pandas.csv", ["id,output", *(f'{item},"{each}"' for item, each in zip("abcd", SAMPLES, strict=True))]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_samples_are_a_list_or_several_rows(tmp_path, name, content):
    metrics = ["-m", "answer_match", "-m", "pass_at:k=2", "-m", "unparsed"]
    assert score(tmp_path, name, content, "--gold", "gold.csv", *metrics) == [0.5, 0.75, 0.125]


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        ("a.txt", ["1", "0", "1", "1"], [], [0.75]),
        ("a.txt", ["0.5", "0.25"], [], [0.375]),
        ("a.csv", ["score", "3", "4"], [], [3.5]),
        ("a.csv", ["id,passed,cost", "a,True,3", "b,TRUE,4"], [], [1]),
        ("a.csv", ["id,rater,stars", "a,1,1", "a,2,2", "a,3,3", "b,1,5"], [], [3.5]),
        ("a.csv", ["id;comet;cost", "a;0,5;2", "b;0,25;4"], ["-m", "mean", "-m", "mean:column=cost"], [0.375, 3]),
        ("a.csv", ["id,passed", 'a,"[True, False]"', "b,[0 0]"], ["-m", "pass_at:k=2"], [0.5]),
        ("a.jsonl", jsonl("score", [1, None, [0, None], 0.5]), ["--missing", "skip"], [0.5]),
        ("a.csv", ["id,score", "a,1", "c,0"], ["--gold", "gold.csv", "--missing", "skip"], [0.5]),
        ("a.json", json.dumps({"a": [1, 0], "b": [1, 1]}).encode(), [], [0.75]),
        (
            "humaneval.jsonl",
            [json.dumps({"task_id": f"H/{n // 2}", "result": "failed: x", "passed": n == 0}) for n in range(4)],
            ["-m", "pass_at:k=2"],
            [0.5],
        ),
    ],
)
def test_scores_are_read(tmp_path, name, content, options, expected):
    assert score(tmp_path, name, content, "--type", "scores", *options) == expected


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (jsonl("output", [["A", "B"]] * 3 + ["D"]), ["answers", "-m", "pass_at:k=2"], 'id "d" has 1 sample'),
        (jsonl("output", "AABC", "aabc"), ["answers"], 'id "d" is missing'),
        (jsonl("output", ["A", None, "C", "D"]), ["answers"], 'id "b": the prediction is null'),
        (jsonl("output", "ABCD"), ["answers", "--answer", "number"], 'id "a": the rule finds no answer'),
        (jsonl("output", "ABCD"), ["answers", "--answer-pattern", "("], "--answer-pattern: it is no regular"),
        (jsonl("output", ["A</s>"] * 4), ["answers", "--answer", "text"], "special tokens"),
        (jsonl("score", [1, "good", 0, 1]), ["scores"], 'id "b": "good" in "score" is not a number'),
        (jsonl("score", [1, float("nan"), 0, 1]), ["scores"], 'id "b": the value in "score" is empty, null or NaN'),
        (jsonl("score", [1, [1, None], 0, 1]), ["scores"], 'id "b": the value in "score" is empty'),
        (jsonl("score", [1, 0, 1], "abc"), ["scores"], 'id "d" is missing'),
        (jsonl("score", [1, 0, 1], "abx"), ["scores", "--missing", "skip"], 'id "x" is not in this task'),
        (jsonl("score", [[1, 0]] * 3 + [1]), ["scores", "-m", "pass_at:k=2"], 'id "d" has 1 sample'),
        (jsonl("score", [1, 0.5, 0, 1]), ["scores", "-m", "pass_at:k=1"], 'id "b" has a score that is not 0 or 1'),
        (jsonl("score", [1, 6, 2, 1]), ["scores", "-m", "mean:min=1,max=5"], 'id "b" has a score that is not from 1'),
        (jsonl("score", [1, 0, 1, 1]), ["scores", "-m", "mean:column=cost"], 'need a column "cost"'),
        (lines(json.dumps({"id": i, "x": 1, "y": 2}) for i in "abcd"), ["scores"], 'any of "x", "y"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_by_its_item(tmp_path, content, options, cause):
    assert cause in score(tmp_path, "run.jsonl", content, "--gold", "gold.csv", "--type", *options, status=1)


def test_another_rule_is_previewed_and_becomes_a_revision(site):
    files = {"gold.csv": lines(GOLD)}
    site.create(files, tasks=[ANSWERS])
    token = site.team("Wasps")
    wavering = [f"The answer is {letter}. Or the answer is A." for letter in "ABCD"]
    site.submit(jsonl("output", wavering), "wavering", token, name="run.jsonl")
    steady = site.submit(jsonl("output", ["A", "Answer: B", "Hm", "<b>A"]), "steady", token, name="run.jsonl")
    before = site.board()
    assert site.ranks() == [(1, "steady", 0.5), (2, "wavering", 0.25)]
    outputs = site.get(f"submissions/{steady}/report")["outputs"]
    assert [each["id"] for each in outputs["unparsed"]] == ["c", "d"]
    assert outputs["right"][1] == {"id": "b", "sample": None, "output": "Answer: B", "answer": "B", "gold": ["B"]}
    assert "&lt;b&gt;A" in site.request("GET", f"/submissions/{steady}").text
    assert "outputs" not in site.get(f"submissions/{steady}/report", token)

    rule = {"answer_position": "first"}
    site.api("POST", "benchmarks/topics/gold/rule", token, 403, json=rule)
    preview = site.api("POST", "benchmarks/topics/gold/rule", json=rule | {"preview": True})
    moves = {
        each["system"]: (each["rank_before"], each["rank_after"], each["score_after"]) for each in preview["ranks"]
    }
    assert moves == {"wavering": (2, 1, 1), "steady": (1, 2, 0.5)} and site.board() == before
    site.api("POST", "benchmarks/topics/gold/rule", json=rule | {"previewed": preview["fingerprint"]})
    site.step()
    assert site.ranks() == [(1, "steady", 0.5), (2, "wavering", 0.25)]  # until all are scored
    site.drain()
    assert site.ranks() == [(1, "wavering", 1), (2, "steady", 0.5)]
    assert "position=first" in site.board()["columns"][0]["signature"]
    assert site.board(revision=before["revision"]) == before

    # benchmark.toml changes it too, and whoever is asked first is told what would move.
    changed = {"tasks": [ANSWERS | {"answer_pattern": r"Answer: (\w)"}]}
    asked = site.update(files, 409, {"ask": "true"}, **changed)
    assert "In test, wavering would go from 1.0000 to 0.0000, and its rank from 1 to 2." in asked["consequences"]
    site.update(files, **changed)
    site.drain()
    assert site.ranks() == [(1, "steady", 0.25), (2, "wavering", 0)]
    assert len(site.get(f"submissions/{steady}/report")["outputs"]["unparsed"]) == 3
    assert 'id "a"' in site.update(files, 422, tasks=[ANSWERS | {"answer": "number"}])["detail"]


def test_review_shows_what_the_rule_makes_of_the_gold(site):
    task = ANSWERS | {"gold": "g.jsonl", "gold_pattern": r"= (\S+)"}
    site.create({"g.jsonl": jsonl("answer", [f"1 + {n} = {n + 1} in 1 step" for n in range(4)])}, tasks=[task])
    [review] = site.get("benchmarks/topics/review")["tasks"]
    assert review["first_items"][2]["gold"] == ["3  ←  1 + 2 = 3 in 1 step"]
    assert "compared as a number" in review["columns"]["an output's answer"]


@pytest.mark.long
def test_a_slow_pattern_fails_only_its_own_job(site):
    site.create({"gold.csv": lines(GOLD)}, tasks=[ANSWERS | {"answer_pattern": r"((?:A|AA)+)+$"}])
    [slow] = site.upload(jsonl("output", ["A", "A" * 90 + "!", "A", "A"]), system="slow", name="run.jsonl")
    site.submit(jsonl("output", "AAAA"), "quick", name="run.jsonl")
    assert "is too slow: it took 2 seconds on item 2" in site.get(f"submissions/{slow['id']}")["error"]
    assert site.ranks() == [(1, "quick", 0.25)]


def test_teams_upload_scores_only_where_they_are_self_reported(site):
    site.create(ITEMS, tasks=[SCORES])
    token, run = site.team("Wasps"), {"content": jsonl("score", [1, 0, 1, 1]), "name": "run.jsonl"}
    for check in ("true", "false"):
        assert "only its organisers" in site.upload(token=token, status=403, check=check, **run)["detail"]
    site.submit(system="judged", **run)
    assert "self-reported" not in site.request("GET", "/benchmarks/topics").text
    site.update(ITEMS, tasks=[SCORES | {"self_reported": True}])
    site.submit(system="own", token=token, **run)
    board = site.board(None)
    assert {row["system"]: row["self_reported"] for row in board["rows"]} == {"judged": False, "own": True}
    assert "self-reported" in board["notes"][0]
    assert site.request("GET", "/benchmarks/topics", None).text.count('class="badge">self-reported') == 1


def test_a_mean_from_0_to_1_joins_the_overall_board(site):
    site.create(ITEMS, tasks=[{}, SCORES | {"slug": "judged"}])
    site.submit(list("aabbccaabc"), task="test")
    site.submit(jsonl("score", [1, 0, 0.5, 0.5]), task="judged", name="run.jsonl")
    before = site.board()
    assert site.ranks() == [(1, "run", 0.75)]
    site.submit(jsonl("score", [5, 1, 3, 3]), task="judged", name="run.jsonl")
    assert "mean is unbounded" in site.board(status=422)["detail"]
    assert site.board(revision=before["revision"]) == before
    site.update(ITEMS, tasks=[{}, SCORES | {"slug": "judged", "metrics": ["mean:min=0,max=6"]}])
    site.drain()
    assert site.ranks() == [(1, "run", 75)]


def test_a_further_column_can_become_a_metric_and_an_axis(site):
    site.create(ITEMS, tasks=[SCORES])
    for system, (value, cost) in {"cheap": (0.5, 1), "good": (0.9, 8), "wasteful": (0.4, 9)}.items():
        site.submit(["id,score,cost", *(f"{item},{value},{cost}" for item in "abcd")], system, name="run.csv")
    cost = "mean:column=cost"
    site.update(ITEMS, tasks=[SCORES | {"metrics": ["mean", cost], "lower_is_better": [cost]}])
    site.drain()
    assert site.ranks(metric=cost) == [(1, "cheap", 1), (2, "good", 8), (3, "wasteful", 9)]
    assert "Trade-offs" in site.request("GET", "/benchmarks/topics").text
    for query in ({}, {"metric": cost, "x": "mean"}, {"metric": cost, "x": cost}):
        best = site.request("GET", "/benchmarks/topics/plot", query_string=query).text.partition("<tbody>")[2]
        assert ["cheap" in best, "good" in best, "wasteful" in best] == [True, True, False]


def test_systems_agree_by_their_answers_and_not_by_their_words():
    task_type = tasks.get("answers", layout=tasks.Layout(answer="number"))
    gold = [("#### 1,000",), ("0.5",), ("3",), ("4",)]
    answers = task_type.final_answers(gold, [["It is $1000.0"], ["1/2"], ["7", "no", "2/3", "4/6"], ["no"]])
    assert answers == ["1000", "0.5", "2/3", None]
    assert list(task_type.are_right(gold, answers)) == [True, True, False, False]
