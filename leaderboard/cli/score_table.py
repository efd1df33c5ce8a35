"""What `score` prints: a row for each system and, with `--compare`, their ranks."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from leaderboard.standings.reply_tables import number, shown, span
from leaderboard.table_output import Cell, Number, OutputTable
from scoring import bootstrap


class Kind(NamedTuple):
    scale: tuple[float, float] | None
    higher_is_better: bool


def ranked(
    rows: Sequence[dict[str, Any]], samples: Sequence[dict[str, Any]], metrics: Mapping[str, Kind]
) -> list[dict[str, Any]]:
    first, metric = next(iter(metrics.items()))
    scored = [at for at, row in enumerate(rows) if row["scores"][first] is not None]
    values, sampled = [rows[at]["scores"][first] for at in scored], [samples[at].get(first) for at in scored]
    placings = dict(zip(scored, bootstrap.placings(values, sampled, metric.higher_is_better), strict=True))
    placed: list[dict[str, Any]] = []
    for at, (row, each) in enumerate(zip(rows, samples, strict=True)):
        intervals = {spec: list(bootstrap.interval(each[spec])) if spec in each else None for spec in metrics}
        rank, rank_range, _ = placings.get(at, (None, None, None))
        placed.append(
            row | {"rank": rank, "rank_range": rank_range, "interval": intervals[first], "intervals": intervals}
        )
    order = sorted(range(len(rows)), key=lambda at: placed[at]["rank"] or len(rows) + 1)
    best = order[0]
    for at in order:
        placed[at] |= {"difference": None, "p_value": None}
        if at in placings:
            placed[at]["difference"] = rows[at]["scores"][first] - rows[best]["scores"][first]
        if first in samples[at] and first in samples[best]:
            placed[at]["p_value"] = bootstrap.p_value(samples[at][first], samples[best][first])
    return [placed[at] for at in order]


def _against_first(row: dict[str, Any], scale: tuple[float, float] | None) -> list[Cell]:
    difference, p_value = row["difference"], row["p_value"]
    return [
        None if difference is None else Number(difference, shown(difference, scale, signed=True)),
        None if p_value is None else Number(p_value, f"{p_value:.3f}"),
    ]


def table(rows: Sequence[dict[str, Any]], metrics: Mapping[str, Kind], items: int) -> OutputTable:
    compared = "rank" in rows[0]
    columns = ["rank", "range", "system"] if compared else ["system"]
    cells: list[list[Cell]] = [[row["system"]] for row in rows]
    if compared:
        for line, row in zip(cells, rows, strict=True):
            line[:0] = [row["rank"], span(row["rank_range"])]
    for spec, metric in metrics.items():
        values = [row["scores"][spec] for row in rows]
        best = (max if metric.higher_is_better else min)((each for each in values if each is not None), default=None)
        columns += [spec, f"{spec} 95% interval"] if compared else [spec]
        for line, row, value in zip(cells, rows, values, strict=True):
            line.append(number(value, metric.scale, best=value == best and len(rows) > 1))
            if compared:
                line.append(" to ".join(shown(bound, metric.scale) for bound in row["intervals"][spec] or ()))
    caption = [f"{items:,} items", *rows[0]["signatures"].values()]
    for spec, signature in rows[0].get("sacrebleu_signatures", {}).items():
        caption.append(f"{spec} as sacreBLEU signs it: {signature}")
    if compared:
        columns += ["difference", "p"]
        for line, row in zip(cells, rows, strict=True):
            line += _against_first(row, next(iter(metrics.values())).scale)
        caption.append(
            f"Ranked by {next(iter(metrics))}. With 95% confidence, every system's true rank is within its range "
            f"(a paired bootstrap of {bootstrap.RESAMPLES:,} resamples, corrected for the number of pairs)."
        )
        caption.append("The difference and p are against the first row. Each p is of that one pair, uncorrected.")
    return OutputTable(columns, cells, "\n".join(caption))
