"""Two processes that share a job give what one gives, and a helper's trouble is never the job's."""

import pytest

from leaderboard.scoring_process.work import MetricFailed, Split, Wanted, Work
from leaderboard.worker import sharing
from leaderboard.worker.sharing import SharingProcess

METRICS = [Wanted(name, name, "en", None) for name in ("chrf", "obedient")]


def compute(process, first, gold="gold", waiting=lambda progress: None):
    work = Work(gold, METRICS, [Split("public", 1, [first, "two"])])
    computed = process.compute(work, lambda split: [("one",), ("two",)], waiting)
    return {each.key: each._replace(seconds=0) for each in computed}


@pytest.fixture
def pair(plugins):
    """Both have prepared the references, and take chrF for the slower metric. So `obedient` is the helper's."""
    pool = []
    pool += [SharingProcess("fast", pool) for _ in range(2)]
    for process in pool:
        compute(process, "one")
        process._seconds.update({("gold", "chrf"): 0.2, ("gold", "obedient"): 0.1})
    yield pool
    assert not any(process.in_use.locked() for process in pool)
    for process in pool:
        process.stop()


def has_helped(helper):
    return helper._seconds.get(("gold", "obedient")) != 0.1


def test_only_an_idle_and_prepared_process_helps_and_the_results_are_the_same(pair):
    own, helper = pair
    timings = dict(own._seconds)
    compute(own, "uno", gold="other")
    with helper.in_use:
        alone = compute(own, "uno")
    assert not has_helped(helper) and ("other", "obedient") not in helper._seconds
    own._seconds.update(timings)
    assert compute(own, "uno") == alone and alone["obedient"].splits["public"].value == 0.5
    assert has_helped(helper)


def test_slow_work_is_not_shared(pair):
    own, helper = pair
    helper._seconds["gold", "chrf"] = sharing.QUICK_SECONDS
    compute(own, "uno")
    assert not has_helped(helper)


def test_what_a_crashed_helper_left_is_done_by_the_jobs_own_process(pair, tmp_path):
    own, helper = pair
    assert compute(own, f"crash-once {tmp_path / 'tries'}")["obedient"].splits["public"].value == 0.5
    assert has_helped(helper) and (tmp_path / "tries").read_text() == "x"


def test_a_metrics_error_fails_the_job_with_its_cause(pair):
    with pytest.raises(MetricFailed, match="as ordered"):
        compute(pair[0], "raise")


def test_a_metric_that_hangs_does_not_keep_the_helper(pair, monkeypatch):
    monkeypatch.setattr(sharing, "PATIENCE_SECONDS", 0.2)
    own, helper = pair

    def waiting(progress):
        if progress == 0.25:  # the hanging metric is in the job's own process now
            raise InterruptedError(helper.in_use.locked())

    with pytest.raises(InterruptedError, match="False"):
        compute(own, "hang", waiting=waiting)
    assert has_helped(helper)
