"""`score --items`: each system's score on each item."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from leaderboard.standings.reply_tables import number
from leaderboard.table_output import Cell, OutputTable
from scoring import Scorer, Statistics


def rows_of(
    system: str | None, ids: Sequence[str], scorers: Mapping[str, Scorer], statistics: Mapping[str, Statistics]
) -> list[dict[str, Any]]:
    """A score is None where its metric gives single items none."""
    columns = {spec: scorer.metric.item_scores(statistics[spec]).tolist() for spec, scorer in scorers.items()}
    rows = []
    for at, item in enumerate(ids):
        scores = {spec: column[at] if math.isfinite(column[at]) else None for spec, column in columns.items()}
        rows.append({"system": system, "id": item, "scores": scores})
    return rows


def table(rows: Sequence[dict[str, Any]], scorers: Mapping[str, Scorer]) -> OutputTable:
    cells: list[list[Cell]] = []
    for row in rows:
        scores = [number(row["scores"][spec], scorer.metric.scale) for spec, scorer in scorers.items()]
        cells.append([row["system"], row["id"], *scores])
    return OutputTable(["system", "id", *scorers], cells)
