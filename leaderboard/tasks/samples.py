"""What the types share whose items can have several samples."""

import re
from collections.abc import Sequence

import scoring
from leaderboard.reading.refusal import Problem, count, quote, refuse_each

ROWS_PER_ITEM = 1000
"""Code benchmarks draw 200 samples of an item, and a few draw more."""
COUNTER_NAME = re.compile("(?:sample|rater|annotator|epoch|seed|run|trial|attempt)(?:_(?:id|idx|index|no))?")
"""Of a column that only tells an item's samples apart."""


def built_in(specs: Sequence[str], *names: str) -> dict[str, scoring.Metric]:
    """Those of a task's metrics that have one of these names, by spec."""
    wanted = (spec for spec in specs if spec.partition(":")[0].strip() in names)
    return {spec: scoring.metric(spec, to_measure=False) for spec in wanted}


def require_samples(ids: Sequence[str], samples: Sequence[int], k: int) -> None:
    """`samples` is how many each item has. One with none was skipped."""

    def too_few(at: int) -> Problem:
        return Problem(None, f"id {quote(ids[at])} has {count(samples[at], 'sample')}; pass_at:k={k} needs {k} or more")

    refuse_each([at for at, number in enumerate(samples) if 0 < number < k], too_few)
