"""Wait for scoring, with a progress bar on a terminal."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any

import click
from tqdm import tqdm

from leaderboard.client import Client, Refusal

Json = dict[str, Any]
no_wait_option = click.option("--no-wait", is_flag=True, help="Return without waiting for the scoring.")


def bar(total: int, doing: str) -> "tqdm[Any]":
    shape = "{desc} {bar:30} {n:.0f}/{total} {elapsed}"
    return tqdm(total=total, desc=doing, file=sys.stderr, disable=None, leave=False, delay=0.3, bar_format=shape)


def _pauses() -> Iterator[None]:
    pause = 0.02
    while True:
        yield
        time.sleep(pause)
        pause = min(pause * 1.2, 1)


def for_submissions(client: Client, ids: Sequence[int]) -> dict[int, Json]:
    """Each submission once it is scored or has failed."""
    finished: dict[int, Json] = {}
    with bar(len(ids), "scoring") as progress:
        for submission_id in ids:
            for _ in _pauses():
                try:
                    reply = client.call("GET", "submissions", submission_id)
                except (OSError, Refusal) as error:
                    stored = ", ".join(map(str, ids))
                    raise Refusal(
                        f"{error}\nthese submissions are stored, and will be scored all the same: {stored}"
                    ) from None
                progress.update(len(finished) + (reply["progress"] or 0) - progress.n)
                if reply["status"] in ("scored", "failed"):
                    finished[submission_id] = reply
                    break
    return finished


def for_rescoring(client: Client, benchmark: str) -> Json:
    """The benchmark once none of its boards waits to switch."""
    with bar(1, "scoring again") as progress:
        for _ in _pauses():
            info: Json = client.call("GET", "benchmarks", benchmark)
            if not (running := [task["rescoring"] for task in info["tasks"] if task["rescoring"]]):
                break
            progress.total = sum(each["total"] for each in running)
            progress.update(sum(each["done"] for each in running) - progress.n)
    return info
