"""Users' SQL, run in a process of its own on a copy of what they may see."""

import json
import logging
import os
import pickle
import re
import signal
import subprocess
import sys
from typing import Any

from pydantic import BaseModel

from leaderboard import validation
from leaderboard.accounts.viewer import Viewer
from leaderboard.benchmarks.access import directory
from leaderboard.benchmarks.record.site import Site
from leaderboard.errors import Invalid
from leaderboard.scoring_process.parent import harmless_environment
from leaderboard.settings import settings
from leaderboard.turns import Turns

log = logging.getLogger(__name__)
_SANDBOX = os.path.join(os.path.dirname(__file__), "sql_sandbox.py")
_TURNS = Turns(2, "queries")
_SHARE = 8
# What Python, C++ and the C library say when they give up for lack of memory.
_OUT_OF_MEMORY = re.compile("MemoryError|bad_alloc|cannot allocate memory", re.IGNORECASE)

EXAMPLES = {
    "The best score on each task and metric": """\
SELECT benchmark, task, metric, system, value AS best
FROM scores WHERE split = 'public'
QUALIFY row_number() OVER (PARTITION BY benchmark, task, metric
                           ORDER BY if(higher_is_better, -value, value), submitted_at) = 1
ORDER BY ALL""",
    "The best score so far, month by month": """\
SELECT benchmark, task, metric, date_trunc('month', submitted_at)::DATE AS month,
       if(higher_is_better, max(max(value)) OVER so_far, min(min(value)) OVER so_far) AS best_so_far
FROM scores WHERE split = 'public'
GROUP BY benchmark, task, metric, higher_is_better, month
WINDOW so_far AS (PARTITION BY benchmark, task, metric ORDER BY month)
ORDER BY ALL""",
    "What each gold correction did to the scores": """\
SELECT benchmark, task, metric, new.gold_version, avg(new.value - old.value) AS mean_change
FROM score_history AS old JOIN score_history AS new USING (benchmark, task, submission, metric, split)
WHERE new.gold_version = old.gold_version + 1
GROUP BY ALL ORDER BY ALL""",
    "Each score with the facts that its team gave": """\
SELECT scores.system, metric, value, metadata, metadata->>'commit' AS commit, code_url
FROM scores JOIN submissions ON submissions.id = scores.submission
WHERE split = 'public' ORDER BY scores.submitted_at DESC, metric""",
    "The busiest teams": """\
SELECT team, count(*) AS submissions, count(withdrawn_at) AS withdrawn
FROM submissions GROUP BY team ORDER BY submissions DESC, team LIMIT 10""",
}


class Answer(BaseModel):
    columns: list[str]
    rows: list[list[Any]]

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


def run(site: Site, viewer: Viewer, query: str) -> Answer:
    """DuckDB cannot guard itself: `DROP` runs with all else locked, and `range()` heeds no limit or interrupt."""
    viewer.require_signed_in()
    with _TURNS.take(viewer.name, _SHARE):
        return _run(site, viewer, validation.text(query, "the query", 20_000))


def _run(site: Site, viewer: Viewer, query: str) -> Answer:
    from leaderboard.standings import sql_tables  # Arrow is slow to import, and most commands never need it

    tables, limits = sql_tables.tables(site, viewer, directory.known(site, viewer)), settings()
    seconds, megabytes, rows = limits.sql_seconds, limits.sql_memory_mb, limits.sql_rows
    try:
        finished = subprocess.run(
            [sys.executable, "-P", _SANDBOX],
            input=pickle.dumps((tables, query, megabytes, rows)),
            capture_output=True,
            timeout=seconds,
            env=harmless_environment() | {"OPENBLAS_NUM_THREADS": "1"},
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise Invalid(f"the query was stopped at the time limit of {seconds} seconds") from None
    reply = json.loads(finished.stdout) if finished.returncode == 0 else _reply_to_crash(finished)
    if "memory" in reply:
        raise Invalid(f"the query was stopped at the memory limit of {megabytes} MB")
    if "error" in reply:
        raise Invalid(reply["error"])
    return Answer.model_validate(reply)


def _reply_to_crash(finished: subprocess.CompletedProcess[bytes]) -> dict[str, Any]:
    last_words = finished.stderr[-2000:].decode(errors="replace")
    if _OUT_OF_MEMORY.search(last_words):
        return {"memory": True}
    status = finished.returncode
    cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    log.error("the process of a query crashed (%s): %s", cause, last_words)
    return {"error": f"the process that ran the query crashed ({cause}); the site's data is untouched"}
