"""The `analyse` command."""

from collections.abc import Iterator
from typing import Any

import click

from leaderboard.cli import progress
from leaderboard.cli.connection import connect, split_target
from leaderboard.cli.output import emit, format_option, note
from leaderboard.standings.reply_tables import number
from leaderboard.table_output import Cell, Number, OutputTable

Json = dict[str, Any]
_PARTS = ("headroom", "copies", "close_to_gold", "suspected_gold", "hardest", "separating")


@click.command()
@click.argument("target", metavar="BENCH/TASK")
@click.option("--limit", type=click.IntRange(0), help="How many of each list.  [default: 10, or 100 in JSON and CSV]")
@click.option("--metric", metavar="SPEC", help="What scores the items. By default the metric that ranks.")
@click.option("--only", type=click.Choice(_PARTS), help="Print this table alone. CSV needs that.")
@format_option
def analyse(target: str, limit: int | None, metric: str | None, only: str | None, fmt: str) -> None:
    """Find hard items, suspected gold errors and copies, from all the systems' answers.

    \b
    leaderboard analyse topics/test
    leaderboard analyse topics/test --only suspected_gold --limit 200 --format csv
    """
    split_target(target)
    if fmt == "csv" and not only:
        raise click.UsageError(f"a CSV file holds one table; give --only with one of {', '.join(_PARTS)}")
    if limit is None:
        limit = 100 if fmt in ("json", "csv") else 10
    with connect() as client, progress.bar(100, "analysing") as bar:
        found = client.analyse(target, limit=limit, metric=metric, progress=lambda done: bar.update(100 * done - bar.n))
    reply = found.model_dump(mode="json")
    for text in reply["notes"]:
        note(f"note: {text}")
    if fmt == "json":
        return emit(fmt, reply[only] if only else reply, OutputTable([], []))
    for part, table in zip(_PARTS, _tables(reply, whole_texts=fmt == "csv"), strict=True):
        if part == only or (not only and table.rows):
            emit(fmt, None, table)
            if not only:
                click.echo()


def _share(value: float) -> Cell:
    return Number(value, f"{value:.0%}")


def _tables(reply: Json, *, whole_texts: bool) -> Iterator[OutputTable]:
    """In the order of `_PARTS`."""
    scale = reply["scale"] if reply["has_item_scores"] else (0, 1)

    def short(text: str) -> str:
        return text if whole_texts or len(text) <= 50 else text[:49] + "…"

    def answers(item: Json) -> str:
        counted = (f"{each['text'] or '(none)'} ×{len(each['submissions'])}" for each in item["answers"])
        return short(", ".join(counted))

    def table(part: str, cells: dict[str, Any], caption: str) -> OutputTable:
        """`cells` has each column's key, to what shows its value."""
        rows = [[show(each[key]) for key, show in cells.items()] for each in reply[part]]
        return OutputTable([key.replace("_", " ") for key in cells], rows, caption)

    def of_items(part: str, scores: list[str], caption: str) -> OutputTable:
        rows = [
            [item["id"], *(number(item[key], scale) for key in scores), short(item["gold"]), answers(item)]
            for item in reply[part]
        ]
        return OutputTable(["id", *(key.replace("_", " ") for key in scores), "gold", "answers"], rows, caption)

    scores = dict.fromkeys(("best_system", "majority_vote", "best_answers"), lambda each: number(each, reply["scale"]))
    yield table("headroom", {"split": str, **scores}, f"Headroom, by {reply['metric']}.")
    names = dict.fromkeys(("first", "first_system", "second", "second_system"), str)
    evidence = {"overlap": _share, "usual_overlap": _share, "shared_mistakes": int, "differing": int}
    yield table("copies", names | evidence, "Possible copies: pairs that share their mistakes. This accuses nobody.")
    counts = dict.fromkeys(("mistakes", "others_mistakes", "hard_items", "hard_right", "others_hard_right"), int)
    yield table("close_to_gold", {"team": str, "system": str, **counts}, "Far closer to the gold than other teams are.")
    change = {"id": str, "gold": short, "suggested": short, "agreeing": int, "with_gold": int}
    teams = f"{reply['independent_teams']} independent teams"
    yield table("suspected_gold", change, f"Suspected gold errors, by {teams}. `gold revise --accept ID` takes one.")
    yield of_items("hardest", ["score"], "The hardest items, by the systems' mean score.")
    yield of_items("separating", ["better_half", "worse_half"], "The items that best separate the systems.")
