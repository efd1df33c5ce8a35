"""The manual's examples run, and it leaves out no command, key or link."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig

import click
import pytest

from leaderboard import tasks
from leaderboard.benchmarks.definitions import definition
from leaderboard.cli import main
from leaderboard.settings import Settings
from tests.commands import Commands, serving
from tests.harness import GOLD, lines, wrong_on
from tests.harness_logs import write_lm_eval
from tests.prerequisites import ROOT, program


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def example(name, language):
    return re.search(rf"```{language}\n(.*?)```", page(name), re.DOTALL)[1]


def write_labels(path, labels):
    path.write_bytes(lines(["id,label", *(f"{at},{label}" for at, label in enumerate(labels, 1))]))


def commands(group, prefix=""):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from commands(command, f"{name} ") if isinstance(command, click.Group) else [prefix + name]


def test_every_command_and_key_is_documented():
    assert [name for name in commands(main) if f"`{name}" not in page("commands.md")] == []
    keys = {*definition.Definition.model_fields, *definition.TaskDefinition.model_fields} - {"tasks"}
    assert [key for key in keys if f"`{key}`" not in page("benchmarks.md")] == []
    assert [name for name in tasks.TYPES if f"`{name}`" not in page("tasks.md")] == []
    manual = "".join(page(path.name) for path in (ROOT / "docs").glob("*.md"))
    assert [name for name in map(str.upper, vars(Settings())) if not re.search(f"[`_]{name}[`=]", manual)] == []


@pytest.mark.parametrize(
    "path", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda path: path.name
)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.long
def test_the_examples_make_a_campaign(tmp_path):
    program("curl")
    (tmp_path / "runs").mkdir()
    files = {"practice.csv": GOLD, "test.csv": GOLD, "runs/svm.csv": wrong_on(2)}
    for name, labels in files.items():
        write_labels(tmp_path / name, labels)
    (tmp_path / "predictions.txt").write_bytes(lines(GOLD))
    (tmp_path / "benchmark.toml").write_text(example("benchmarks.md", "toml"))
    (tmp_path / "old.csv").write_text(example("history.md", "csv"))
    run = Commands("--data", tmp_path / "site")
    with serving(tmp_path / "site") as server:
        run.run("benchmark", "create", tmp_path)
        run.run("import", "topics", tmp_path / "old.csv")
        settings = os.environ | {
            "URL": server.url,
            "TOKEN": run.json("team", "create", "Wasps")["token"],
            "no_proxy": "*",
        }
        for command in (["sh", "-c", example("api.md", "sh")], [sys.executable, "-c", example("api.md", "python")]):
            printed = subprocess.run(command, cwd=tmp_path, env=settings, check=True, capture_output=True, text=True)
        assert printed.stdout == "{'f1_macro': 1.0, 'f1_micro': 1.0}\n"
        assert [each["system"] for each in run.json("submissions", "topics")] == ["svm", "large-model", "svm", "cnn"]
        best = run.json("sql", example("history.md", "sql"))
        assert {row["metric"]: row["best"] for row in best} == {"f1_macro": 1, "f1_micro": 1, "human": 4.1}


def run_script(folder, name, script):
    """In a folder with the page's benchmark, its gold and two runs. Returns what the script prints."""
    (folder / "topics").mkdir()
    (folder / "runs").mkdir()
    for path, labels in {"topics/gold.csv": GOLD, "runs/svm.csv": wrong_on(2), "runs/cnn.csv": wrong_on(1)}.items():
        write_labels(folder / path, labels)
    (folder / "topics" / "benchmark.toml").write_text(example(name, "toml"))
    settings = os.environ | {"PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
    return subprocess.check_output(["sh", "-ec", script], cwd=folder, env=settings, stdin=subprocess.DEVNULL, text=True)


@pytest.mark.long
def test_the_readmes_commands_run(tmp_path):
    script = re.search(r"```sh\n(leaderboard .*?)leaderboard serve\n", page("../README.md"), re.DOTALL)[1]
    printed = run_script(tmp_path, "../README.md", script)
    assert len(re.findall(r"cnn.*0\.9000", printed)) == 3  # from submit, board and score


@pytest.mark.long
def test_the_walk_through_ends_in_a_revealed_board(tmp_path):
    script = "".join(re.findall(r"```sh\n(.*?)```", page("walk-through.md"), re.DOTALL))
    with serving(tmp_path / "leaderboard-data"):
        run_script(tmp_path, "walk-through.md", script)
    assert "private" in (tmp_path / "results.tex").read_text()
    assert re.findall("Ants|Bees", (tmp_path / "teams.csv").read_text()) in (["Ants", "Bees"], ["Bees", "Ants"])


def test_language_models_go_from_a_run_to_a_board_and_a_gate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```sh\n(.*?)```", page("language-models.md"), re.DOTALL)
    (first, board), (nightly, gate) = ([shlex.split(line)[1:] for line in block.splitlines()] for block in blocks)
    run = Commands()
    write_lm_eval(tmp_path / "results", [1] * 40, tasks=("sums", "more"))
    run.run(*first)
    assert "org/m" in run.run(*board).stdout
    run.run(*nightly)
    run.run(*gate)
    write_lm_eval(tmp_path / "results", [0, 1] * 20, tasks=("sums", "more"), stamp="2025-02-02T10-00-00.000001")
    run.run(*nightly)
    assert "worse" in run.run(*gate, status=1).stdout
