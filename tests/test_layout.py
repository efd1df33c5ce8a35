"""Rules on where code lives that import-linter cannot state."""

import ast
import re

import pytest

from leaderboard import tasks
from tests.prerequisites import ROOT

APP = ROOT / "leaderboard"


def types_named(path):
    """The task types that a file has as a text of its own, or whose class or module it imports."""
    text = path.read_text(encoding="utf-8")
    if path.suffix == ".html":
        words = re.findall(r"""["'](?:tasks/)?(\w+)(?:\.html)?["']""", " ".join(re.findall(r"{[{%].*?[%}]}", text)))
    else:
        nodes = list(ast.walk(ast.parse(text)))
        words = [node.value for node in nodes if isinstance(node, ast.Constant)]
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("leaderboard.tasks"):
                words += [node.module.rpartition(".")[2], *(each.name.lower() for each in node.names)]
    # These are also keys of replies and of files, so it takes a comparison, a path or an import to name their types.
    for key in ("scores", "answers"):
        if not re.search(
            rf"""type\W* (?:[=!]=|(?:not )?in) .*["']{key}|tasks[./]{key}|tasks import.*{key.title()}""", text
        ):
            words = [word for word in words if word != key]
    return {word for word in words if word in tasks.TYPES}


def test_only_tasks_and_the_demo_name_a_task_type():
    paths = [path for suffix in ("py", "html") for path in APP.rglob(f"*.{suffix}")]
    outside = [path for path in paths if path.relative_to(APP).parts[0] not in ("tasks", "demo")]
    assert {str(path): named for path in outside if (named := types_named(path))} == {}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", 'wordy = task.type == "generation"'),
        ("a.py", "from leaderboard.tasks.generation import spans"),
        ("a.html", "{% if task.type != 'generation' %}{% endif %}"),
    ],
)
def test_that_check_finds_a_named_type(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert types_named(tmp_path / name) == {"generation"}


def test_that_check_tells_the_type_scores_from_the_key(tmp_path):
    (tmp_path / "a.py").write_text('unverified = task.type == "scores"')
    (tmp_path / "b.py").write_text('values = row["scores"]')
    assert (types_named(tmp_path / "a.py"), types_named(tmp_path / "b.py")) == ({"scores"}, set())


def test_tests_do_not_import_the_speed_benchmarks():
    importing = re.compile(r"^\s*(?:from|import) bench\b", re.MULTILINE)
    assert [path for path in (ROOT / "tests").rglob("*.py") if importing.search(path.read_text(encoding="utf-8"))] == []


def branches(function):
    """As McCabe counts them, with each further `and` and `or`, and each loop and condition of a comprehension."""
    total = 0
    for node in ast.walk(function):
        if isinstance(node, ast.If | ast.IfExp | ast.For | ast.While | ast.ExceptHandler):
            total += 1
        elif isinstance(node, ast.BoolOp):
            total += len(node.values) - 1
        elif isinstance(node, ast.comprehension):
            total += 1 + len(node.ifs)
    return total


def test_no_function_of_the_reader_has_more_than_twelve_branches():
    counts = {
        f"{path.name}:{node.name}": branches(node)
        for path in (APP / "reading").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.FunctionDef)
    }
    assert len(counts) > 100 and {name: count for name, count in counts.items() if count > 12} == {}
