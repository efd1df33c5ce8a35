"""Wait for scoring, with a progress bar on a terminal."""

import sys
from collections.abc import Sequence
from typing import Any

import click
from tqdm import tqdm

from leaderboard.client import Client
from leaderboard.client.client import pauses

Json = dict[str, Any]
no_wait_option = click.option("--no-wait", is_flag=True, help="Return without waiting for the scoring.")


def bar(total: int, doing: str) -> "tqdm[Any]":
    shape = "{desc} {bar:30} {n:.0f}/{total} {elapsed}"
    return tqdm(total=total, desc=doing, file=sys.stderr, disable=None, leave=False, delay=0.3, bar_format=shape)


def for_submissions(client: Client, replies: Sequence[Json]) -> list[Json]:
    """Each submission once it is scored or has failed."""
    with bar(len(replies), "scoring") as progress:
        return client.scored(replies, lambda done: progress.update(done - progress.n))


def for_rescoring(client: Client, benchmark: str) -> Json:
    """The benchmark once none of its boards waits to switch."""
    with bar(1, "scoring again") as progress:
        for _ in pauses():
            info: Json = client.call("GET", "benchmarks", benchmark)
            if not (running := [task["rescoring"] for task in info["tasks"] if task["rescoring"]]):
                break
            progress.total = sum(each["total"] for each in running)
            progress.update(sum(each["done"] for each in running) - progress.n)
    return info
