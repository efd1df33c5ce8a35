import os
import shutil
from pathlib import Path

import pytest

from leaderboard.scoring_process.parent import ScoringProcess
from leaderboard.submissions.jobs import QUEUES
from tests.harness import Harness, lines


@pytest.fixture(scope="module")
def plugins(tmp_path_factory):
    """Installs odd_metrics.py, for this process and its children. Yields the file that holds `model`'s weights."""
    folder = tmp_path_factory.mktemp("plugins")
    shutil.copy(Path(__file__).with_name("odd_metrics.py"), folder)
    (info := folder / "odd-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: odd\nVersion: 1.0\n")
    entries = "[leaderboard.metrics]\nobedient = odd_metrics:Obedient\nmodel = odd_metrics:Model\n"
    (info / "entry_points.txt").write_text(entries)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
        patch.setenv("ODD_WEIGHTS", str(folder / "weights"))
        yield folder / "weights"


@pytest.fixture(scope="module")
def odd_processes(plugins):
    started = {queue: ScoringProcess(queue) for queue in QUEUES}
    yield started
    for process in started.values():
        process.stop()


@pytest.fixture
def odd(database, odd_processes, plugins):
    """Makes a site whose task has two items and the given metrics."""

    def create(*metrics, **rules):
        plugins.write_text("0.25")
        site = Harness(database, odd_processes)
        task = {"type": "generation", "metrics": list(metrics or ["obedient"])}
        site.create({"gold.txt": lines(["one", "two"])}, tasks=[task], **rules)
        return site

    return create
