"""An organiser's own scorer."""

import io
import json

import pytest

from leaderboard.scoring_process.parent import JobLimits
from tests.accounts import people
from tests.commands import Commands
from tests.harness import lines, toml, zipped
from tests.prerequisites import ROOT

GOLD = lines(["row,target,note,Usage", *(f"{at},{at % 7}.5,goldmark,Public" for at in range(30))])
TASK = {"type": "custom", "gold": "g.csv", "id_column": "row", "scorer": "score.py", "metrics": ["error"]}
OBEDIENT = """
import os, time

class ParticipantVisibleError(Exception):
    pass

def score(solution, submission, row_id_column_name):
    assert list(solution) == ["row", "target", "note"] and row_id_column_name == "row"
    assert not [name for name in os.environ if name.startswith("LEADERBOARD_")]
    order = submission["note"][0]
    if order == "raise":
        raise ValueError(solution["note"][0])
    if order == "object":
        raise ParticipantVisibleError("the notes are rude")
    held = b"x" * 400 * 2**20 if order == "grow" else b""
    time.sleep(60 if order == "hang" or held else 0.2 * (order == "dawdle"))
    both = solution.merge(submission, on="row")
    assert len(both) == len(solution)
    return float("nan") if order == "despair" else (both["target_x"] - both["target_y"]).abs().mean()
"""


def run(order, offset=1):
    return lines(["row,target,note", *(f"{at},{at % 7 + 0.5 + offset * (at % 2)},{order}" for at in range(30))])


def definition(code=OBEDIENT, **task):
    return {"files": {"g.csv": GOLD, "score.py": code}, "tasks": [TASK | {"lower_is_better": ["error"]} | task]}


@pytest.fixture
def site(site_on_duckdb, monkeypatch):
    monkeypatch.setenv("LEADERBOARD_ALLOW_SCORERS", "true")
    monkeypatch.setenv("LEADERBOARD_SCORER_SECONDS", "1")
    return site_on_duckdb


@pytest.mark.long
def test_a_comparison_counts_no_wins_since_single_items_have_no_score(site, monkeypatch):
    monkeypatch.setenv("LEADERBOARD_SCORER_SECONDS", "60")
    site.create(**definition("def score(gold, run, _):\n    return abs(gold.target.values - run.target.values).mean()"))
    site.submit(run("none", 0), "exact", name="run.csv")
    site.submit(run("none", 3), "off", name="run.csv")
    found = site.get("benchmarks/topics/compare", first="exact", second="off")
    assert (found["significant"], found["wins"], found["ties"], found["losses"]) == (True, None, None, None)
    assert (found["differing"], found["items"][0]["first"]["score"]) == (15, None)
    assert "Items won" not in site.request("GET", "/benchmarks/topics/compare").text


def test_what_a_local_scorer_prints_stays_out_of_the_results(tmp_path):
    files = {"g.csv": GOLD, "run.csv": run("fine"), "score.py": b"def score(*frames):\n    print('hi')\n    return 2"}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    given = ["--gold", tmp_path / "g.csv", "--id-column", "row", "--scorer", tmp_path / "score.py"]
    assert Commands().json("score", *given, tmp_path / "run.csv")[0]["scores"] == {"score": 2}


@pytest.mark.long
def test_the_example(tmp_path, monkeypatch):
    folder, run = ROOT / "examples/custom-scorer", Commands("--data", tmp_path)
    assert "LEADERBOARD_ALLOW_SCORERS" in run.run("benchmark", "create", folder, status=1).stderr
    files = ["--gold", folder / "gold.jsonl", "--scorer", folder / "score.py", folder / "run.jsonl"]
    [alone] = run.json("score", "--compare", *files)
    monkeypatch.setenv("LEADERBOARD_ALLOW_SCORERS", "true")
    assert "the gold itself scores mean_iou 1, miss_rate 0" in run.run("benchmark", "create", folder).stderr
    [sent] = run.json("submit", "boxes", folder / "run.jsonl")

    def overlap(ours, gold):
        pixels = [{(x, y) for x in range(box[0], box[2]) for y in range(box[1], box[3])} for box in (ours, gold)]
        return len(pixels[0] & pixels[1]) / len(pixels[0] | pixels[1])

    boxes = [[json.loads(line)["box"] for line in (folder / f"{name}.jsonl").open()] for name in ("run", "gold")]
    assert sent["scores"]["mean_iou"] == pytest.approx(sum(map(overlap, *boxes)) / 40)
    assert (sent["scores"], sent["signatures"]) == (alone["scores"], alone["signatures"])
    assert alone["interval"][0] < alone["scores"]["mean_iou"] < alone["interval"][1]


@pytest.mark.long
def test_a_scorer_that_goes_wrong_fails_that_submission_for_free_and_tells_nothing_of_the_gold(site, monkeypatch):
    site.create(**definition(), max_total=1)
    token = site.team("Wasps")
    for order, limits, cause in [
        ("raise", JobLimits(600, 4096), "which only they can see"),
        ("object", JobLimits(600, 4096), "the notes are rude"),
        ("despair", JobLimits(600, 4096), "gave NaN for error"),
        ("hang", JobLimits(2, 4096), "time limit of 2 seconds"),
        ("grow", JobLimits(600, 350), "memory limit of 350 MB"),
    ]:
        with monkeypatch.context() as patch:
            patch.setattr(site.processes["fast"], "limits", limits)
            sent = site.submit(run(order), order, token, name="run.csv")
        assert cause in site.get(f"submissions/{sent}", token)["error"]
        assert "goldmark" not in site.request("GET", f"/submissions/{sent}", token).text
    assert site.get("submissions/1")["error"].endswith("ValueError: goldmark (line 12)")
    site.submit(run("dawdle"), "slow", token, name="run.csv")
    [row] = site.board(None)["rows"]
    assert (row["rank"], row["score"], row["interval"]) == (1, 0.5, None) and "no interval" in row["note"]
    assert "too slow for resampling" in site.request("GET", "/benchmarks/topics", None).text


@pytest.mark.long
def test_a_changed_scorer_switches_in_one_step_and_only_an_admin_changes_it(site):
    site.create(**definition())
    for offset in (1, 2):
        site.submit(run("fine", offset), f"off by {offset}", name="run.csv")
    before, doubled = site.board(), OBEDIENT.replace(".mean()", ".mean() * 2")

    def as_organiser(code, status):
        content = zipped({"benchmark.toml": toml(title="New", tasks=definition()["tasks"]), "score.py": code})
        return site.api("PUT", "benchmarks/topics", olga, status, data={"file": (io.BytesIO(content), "b.zip")})

    olga = people.organiser(site).token()
    assert "only an admin" in as_organiser(doubled, 403)["detail"]
    assert as_organiser(OBEDIENT, 200)["title"] == "New"

    site.update(**definition(doubled))
    seen = [site.ranks()]
    while site.step():
        seen.append(site.ranks())
    assert [[score for *_, score in ranks] for ranks in seen] == [[0.5, 1], [0.5, 1], [1, 2]]
    assert site.board()["columns"][0]["signature"] != before["columns"][0]["signature"]
    assert site.board(revision=before["revision"]) == before


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("def score(", "SyntaxError"),
        ("def scores(a, b, c): pass", "no function score("),
        ("def score(a, b, c): return {'other': 1}", 'gave no "error"'),
        ("def score(a, b, c): return b['prediction'].mean()", "KeyError: 'prediction' (line 1); if teams' columns"),
    ],
)
def test_a_scorer_is_tried_on_the_gold(site, code, cause):
    assert cause in site.create(**definition(code), status=422)["detail"]


def sample_of(site, status=None):
    return site.request("GET", "/api/v1/benchmarks/topics/tasks/test/sample", None, status)


def test_the_sites_sample_has_the_columns_that_the_scorer_needs_or_is_not_offered(site):
    code = "def score(gold, run, _):\n    return gold.target.corr(run.target)"
    site.create(**definition(code))
    # As in release 0.2.0, or the next change of rules would score every stored submission again.
    assert site.site.today("topics").rules.tasks[0].columns[0].key == "error@1dfa1d5a"
    assert sample_of(site).text.startswith("row,target\n0,0\n1,1\n")
    assert site.get(f"submissions/{site.submit(sample_of(site).data, name='sample.csv')}")["status"] == "scored"
    refused = site.upload(run("fine").replace(b"target", b"guess"), status=422, name="run.csv")
    assert 'the file has no column "target"' in refused["detail"]

    picky = code.replace("    return", "    assert (run.target % 1 == 0.5).all()\n    return")
    assert "teams get none; give your own with `sample`" in " ".join(site.update(**definition(picky))["notes"])
    assert 'a run needs the columns "target"' in sample_of(site, 404).json["detail"]
    assert "/sample" not in site.request("GET", "/benchmarks/topics/about", None).text


def test_the_organisers_sample_is_tried_and_outlasts_a_change_of_rules_and_of_gold(site):
    def with_sample(content):
        given = definition(sample="start.csv")
        return given | {"files": given["files"] | {"start.csv": content}}

    assert (
        '"start.csv" cannot be scored: the notes are rude'
        in site.create(**with_sample(run("object")), status=422)["detail"]
    )
    assert "holds the gold" in site.create(**with_sample(run("goldmark", 0)), status=422)["detail"]
    site.create(**with_sample(own := run("fine", 9)))
    site.update(**definition(sample="start.csv"), title="Another")
    assert sample_of(site).data == own
    site.revise(GOLD + b"30,1.5,goldmark,Public\n", name="g.csv")
    assert site.get(f"submissions/{site.submit(sample_of(site).data, name='s.jsonl')}")["status"] == "scored"
