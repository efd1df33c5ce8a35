import threading

import pytest

from leaderboard.scoring_process.parent import ScoringProcess
from leaderboard.worker import job, warm_up
from leaderboard.worker.warm_up import Warmer
from tests.harness import Harness, lines


def warm(site, process):
    warmer = Warmer(site.site, process, wanted=lambda: True, stopping=lambda: False)
    while warmer.step():
        pass


def test_a_warm_process_needs_no_references_and_has_stored_nothing(odd, monkeypatch):
    site = odd("bleu", "obedient")
    warm(site, site.processes["fast"])
    assert site.board()["revision"] == 1
    monkeypatch.setattr(job, "references_of", lambda items: lambda split: pytest.fail("asked for references"))
    assert site.get(f"submissions/{site.submit(['one', 'dos'])}")["scores"]["obedient"] == 0.5


@pytest.mark.parametrize("location", ["duckdb"], indirect=True)
@pytest.mark.parametrize("order", ["raise", "hang"])
def test_a_rehearsal_that_goes_wrong_holds_up_no_job(database, plugins, monkeypatch, order):
    monkeypatch.setattr(warm_up, "PATIENCE_SECONDS", 0)
    site = Harness(database, {"fast": (process := ScoringProcess("fast"))})
    site.create({"gold.txt": lines([order, "two"])}, tasks=[{"type": "generation", "metrics": ["obedient"]}])
    try:
        warm(site, process)
        site.upload(["one", "two"])
        assert job.run_next(site.site, process, threading.Event())
    finally:
        process.stop()
    assert site.ranks() == [(1, "run", 0.5)]
