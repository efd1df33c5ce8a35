"""The report compiles as it stands, whatever the names, and holds the final boards."""

import io
import re
import subprocess
import zipfile

import pytest
from defusedxml import ElementTree

from tests.analysis.field import analysis, bring_in, honest, truth
from tests.analysis.rebuilding import boards_of, rebuild
from tests.commands import Commands
from tests.harness import lines, toml
from tests.prerequisites import program

GOLD = truth(120)
NAMES = [("R&D #1", r"50% of $x_1$ \input{a}"), ("Ωmega 中文", "Zoë 🙂"), ("Ants", "w" * 100)]


def compiled(folder, name="report"):
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", name]
    subprocess.run(command, cwd=folder, capture_output=True, timeout=120, check=False)
    log = (folder / f"{name}.log").read_text(errors="replace")
    assert re.findall(r"^(?:Overfull|!|LaTeX Warning: Float too large).*", log, re.MULTILINE) == []
    return "Output written" in log


@pytest.mark.long
def test_the_report_of_a_campaign(site_on_duckdb, tmp_path):
    site = site_on_duckdb
    texts = {"slug": "en_de.v2", "type": "generation", "gold": "ref.txt", "metrics": ["bleu"], "overall": False}
    files = {"gold.txt": lines(GOLD), "ref.txt": lines(["one two three four"] * 3)}
    site.create(files, title="Topics & 100% {more}", tasks=[{"private": 0.5}, texts])
    runs = dict(zip(NAMES, honest(GOLD, 3).values(), strict=True))
    bring_in(site, runs, task="test")
    site.submit(["one two three"] * 3, task="en_de.v2", team="Ants")
    site.api("DELETE", f"submissions/{site.submit(GOLD, 'taken-back', task='test', team='Ants')}")
    site.request("GET", "/api/v1/benchmarks/topics/report", site.team("Wasps"), 403)
    site.request("GET", "/api/v1/benchmarks/topics/report", None, 401)
    zipfile.ZipFile(io.BytesIO(site.request("GET", "/api/v1/benchmarks/topics/report").data)).extractall(tmp_path)

    def written(path):
        return (tmp_path / path).read_text("utf-8")

    for kind in ("scores", "pairwise", "progress", "public-private"):
        assert (tmp_path / f"figures/task-test-{kind}.pdf").read_bytes().startswith(b"%PDF")
        assert ElementTree.parse(tmp_path / f"figures/task-test-{kind}.svg").getroot().tag.endswith("svg")
    final = site.board(task="test", split="private")
    assert all(f"{row['score']:.4f}" in written("tables/task-test.tex") for row in final["rows"])
    assert "Omega ZhongWen" in written("tables/task-test.tex")
    assert "test & 3 & 3 & 3 & 0 & 1" in written("tables/participation.tex")
    assert "nrefs:1" in written("signatures.tex") and "Not yet revealed: test" in written("report.tex")
    permalink = re.search(r"url\{http://localhost(.*?)\}", written("citation.bib"))[1]
    assert f"revision={final['revision']}" in permalink and site.request("GET", permalink)
    assert compiled(tmp_path)

    citing = r"\documentclass{article}\usepackage{url}\begin{document}\cite{topics}"
    (tmp_path / "paper.tex").write_text(citing + r"\bibliographystyle{plain}\bibliography{citation}\end{document}")
    compiled(tmp_path, "paper")
    assert "Warning" not in subprocess.check_output([program("bibtex"), "paper"], cwd=tmp_path, text=True)
    assert compiled(tmp_path, "paper")


@pytest.mark.long
def test_the_command_reports_a_benchmark_that_nobody_has_entered(tmp_path):
    (tmp_path / "benchmark.toml").write_text(toml())
    (tmp_path / "gold.txt").write_bytes(lines(GOLD))
    run = Commands("--data", tmp_path / "site")
    run.run("benchmark", "create", tmp_path)
    assert "LEADERBOARD_PUBLIC_URL" in run.run("report", "topics", tmp_path / "paper").stderr
    assert compiled(tmp_path / "paper")


@pytest.mark.long
def test_groups_of_tasks_and_rows_that_are_means(site_on_duckdb, tmp_path):
    site, runs = site_on_duckdb, list(honest(GOLD, 6).values())
    tasks = [{"slug": "one", "group": "É & co"}, {"slug": "two", "group": "É & co"}]
    site.create({"gold.txt": lines(GOLD)}, tasks=tasks, counts="mean", publish_gold=True)
    for task in ("one", "two"):
        for seeds in (runs[:3], runs[3:]):
            bring_in(site, dict(zip(NAMES, seeds, strict=True)), task=task)
    zipfile.ZipFile(io.BytesIO(site.request("GET", "/api/v1/benchmarks/topics/report").data)).extractall(tmp_path)
    assert (tmp_path / "figures/group-1-scores.svg").exists() and compiled(tmp_path)
    [permalink] = re.findall(r"url\{http://localhost(\S*group=.*?)\}", (tmp_path / "report.tex").read_text("utf-8"))
    assert site.request("GET", f"{permalink}&format=json").json["rows"] == site.board(group="É & co")["rows"]
    assert analysis(site, task="one")["submissions"] == 6
    assert boards_of(rebuild(site, tmp_path), "topics-again") == boards_of(site, "topics")
