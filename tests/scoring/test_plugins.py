import sys
import tomllib

import pytest

import scoring
from scoring import bootstrap
from tests.prerequisites import ROOT

EXAMPLE = ROOT / "examples" / "metric-plugin"
ODD_PLUGINS = """
import scoring

class Longer(scoring.Metric):
    name, title = "longer", "Longer"
    def measure(self, index, predictions, progress):
        return [len(ours) > len(theirs) for ours, theirs in zip(predictions, index)]

class Short(Longer):
    name = "short"
    def measure(self, index, predictions, progress):
        return [1]

class Undefined(Longer):
    name = "undefined"
    def measure(self, index, predictions, progress):
        return [float("nan")] * len(predictions)

class Ratio(Longer):
    name = "ratio"
    def measure(self, index, predictions, progress):
        return [(len(ours), len(theirs)) for ours, theirs in zip(predictions, index)]
    def combine(self, sums, items):
        return sums[:, 0] / sums[:, 1]
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Registers entry points as an installer does."""

    def register(entry_points):
        info = tmp_path / "plugin-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: plugin\nVersion: 1.0\n")
        lines = [f"{name} = {target}" for name, target in entry_points.items()]
        (info / "entry_points.txt").write_text("\n".join(["[leaderboard.metrics]", *lines]))
        (tmp_path / "odd_plugins.py").write_text(ODD_PLUGINS)
        monkeypatch.syspath_prepend(tmp_path)

    yield register
    sys.modules.pop("odd_plugins", None)


def test_the_example(install, monkeypatch):
    install(tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]["leaderboard.metrics"])
    monkeypatch.syspath_prepend(EXAMPLE)
    references = ["the cat sat", "On the mat"] * 20
    scorer = scoring.prepare("wer:lowercase=true", references=references)
    systems = [["the cat", "on the mat"] * 20, ["a b c d e", "the the the"] * 20]

    values = [scorer.score(system).value for system in systems]
    samples = [
        bootstrap.samples(scorer.metric, scorer.statistics(each), bootstrap.resamples(40, 0)) for each in systems
    ]

    assert values == pytest.approx([1 / 6, 7 / 6])
    assert scorer.signature == "wer|lowercase=true|refs=1|v=1"
    assert bootstrap.rank_ranges(values, samples, scorer.metric.higher_is_better) == [(1, 1), (2, 2)]
    [info] = [info for info in scoring.catalogue() if info.name == "wer"]
    assert (info.scale, info.higher_is_better, info.options[0].default) == (None, False, "false")
    with pytest.raises(scoring.ScoringError, match='did you mean "wer"'):
        scoring.metric("werr")


def test_the_docs_show_the_examples_class():
    source = (EXAMPLE / "leaderboard_wer.py").read_text()
    shown = source[source.index("class ") : source.index("def edits")].strip()
    assert shown in (ROOT / "docs" / "metrics.md").read_text(encoding="utf-8")


def test_broken_plugins_break_nothing_else(install, caplog):
    broken = {"absent": "no_such_module:Metric", "function": "os:getcwd", "renamed": "odd_plugins:Longer"}
    install({**broken, "longer": "odd_plugins:Longer", "accuracy": "odd_plugins:Longer"})
    names = [info.name for info in scoring.catalogue()]
    assert "longer" in names and names.count("accuracy") == 1 and not set(broken) & set(names)
    assert "no_such_module" in caplog.text
    assert scoring.score("longer", predictions=["aa", "b"], references=["a", "b"]).value == 0.5
    assert scoring.score("accuracy", predictions=["a"], references=["a"]).value == 1
    for name in broken:
        with pytest.raises(scoring.ScoringError, match=f'plug-in metric "{name}"'):
            scoring.metric(name)


@pytest.mark.parametrize(("name", "message"), [("short", "one row"), ("undefined", "finite")])
def test_bad_measurements_are_refused(install, name, message):
    install({name: f"odd_plugins:{name.title()}"})
    with pytest.raises(scoring.ScoringError, match=message):
        scoring.score(name, predictions=["a", "b"], references=["a", "b"])


def test_an_undefined_resample_takes_the_score_itself(install):
    install({"ratio": "odd_plugins:Ratio"})
    scorer = scoring.prepare("ratio", references=["", "ab"])
    samples = bootstrap.samples(scorer.metric, scorer.statistics(["a", "a"]), bootstrap.resamples(2, 0))
    assert set(samples) == {0.5, 1.0}
