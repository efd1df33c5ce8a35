"""Replies as tables, for the terminal and for CSV, Markdown and LaTeX. They start from the JSON that a viewer got."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from leaderboard.table_output import Cell, Number, OutputTable
from leaderboard.times import local

Json = Mapping[str, Any]
Scale = Sequence[float] | None

METHOD = (
    "A system's range is the ranks it could hold, given which others are significantly better or worse "
    "(paired bootstrap, p < 0.05; the tests are pairwise and uncorrected)."
)


def shown(value: float, scale: Scale, *, signed: bool = False) -> str:
    """Four significant places of the scale: 0.9553 and 49.87. With no scale, as for an error, also 1.234e-05."""
    if not scale and value and not 0.001 <= abs(value) < 1e9:
        return f"{value:{'+' if signed else ''}.4g}"
    size = scale[1] if scale else abs(value)
    return f"{value:{'+' if signed else ''}.{2 if size > 10 else 3 if size > 1 else 4}f}"


def number(value: float | None, scale: Scale, *, best: bool = False, reported: bool = False) -> Cell:
    return None if value is None else Number(value, shown(value, scale) + "†" * reported, best)


def span(ends: Sequence[int] | None) -> str:
    return "" if not ends else str(ends[0]) if ends[0] == ends[1] else f"{ends[0]}–{ends[1]}"


def _day(row: Json, reply: Json) -> str:
    return local(datetime.fromisoformat(row["submitted_at"]), reply["timezone"]).date().isoformat()


def board(reply: Json) -> OutputTable:
    rows, columns, overall = reply["rows"], reply["columns"], reply["task"] is None
    tracked = any(row["track"] for row in rows)
    averages = sorted(("macro", "micro"), key=lambda average: average != reply["metric"]) if overall else []
    columns = sorted(columns, key=lambda column: overall or column["key"] != reply["metric"])
    choose = max if reply["higher_is_better"] else min
    best = {each: choose((row[each] for row in rows if row["rank"]), default=None) for each in averages}
    sources = dict.fromkeys(source for row in rows for source in row["reported"].values())
    cells: list[list[Cell]] = []
    for row in rows:
        scores = [
            number(row[each], reply["scale"], best=row[each] == best[each], reported=bool(row["reported"]))
            for each in averages
        ]
        for column in columns:
            score = row["scores"][column["key"]]
            reported = column["key"] in row["reported"]
            scores.append(number(score, column["scale"], best=score == column["best"], reported=reported))
        low, high = (number(end, reply["scale"]) for end in row["interval"] or (None, None))
        marks = [mark for mark in ("baseline", "late", "reported") if row[mark]] + [row["note"]] * bool(row["note"])
        names = [row["system"], row["team"], *[row["track"]] * tracked]
        date = _day(row, reply)
        cells.append(
            [row["rank"], span(row["rank_range"]), *names, scores[0], low, high, *scores[1:], date, ", ".join(marks)]
        )
    heads = averages + [column["key"] for column in columns]
    names = [
        "rank",
        "range",
        "system",
        "team",
        *["track"] * tracked,
        heads[0],
        "low",
        "high",
        *heads[1:],
        "date",
        "note",
    ]
    if not any(row[-1] for row in cells):
        names, cells = names[:-1], [row[:-1] for row in cells]
    golds = ", ".join(
        f"{task} v{version}" if overall else f"v{version}" for task, version in reply["gold_versions"].items()
    )
    where = [reply["benchmark"] + ("" if overall else f"/{reply['task']}"), f"{reply['split']} split"]
    where += [f"{key.replace('_', ' ')} {reply[key]}" for key in ("track", "slice", "as_of") if reply[key]]
    caption = [f"{', '.join(where)}, gold {golds}, revision {reply['revision']}. Low and high bound the 95% interval."]
    caption += reply["notes"] + [f"† Reported, not computed here: {'; '.join(sources)}."] * bool(sources)
    caption += [f"{column['key']}: {column['signature']}" for column in columns if column["signature"]]
    groups: dict[str, list[int]] = {}
    for at, row in enumerate(rows if tracked else ()):
        groups.setdefault(row["track"] or "no track", []).append(at)
    return OutputTable(names, cells, "\n".join(caption), groups)


def submissions(replies: Sequence[Json]) -> OutputTable:
    specs = list(dict.fromkeys(spec for reply in replies for spec in reply["scores"]))
    rows: list[list[Cell]] = []
    for reply in replies:
        marks = [mark for mark in ("late", "baseline", "picked", "disqualified") if reply[mark]]
        status = ", ".join([reply["status"], *marks, *["withdrawn"] * bool(reply["withdrawn_at"])])
        scores = [number(reply["scores"].get(spec), None, reported=spec in reply["reported"]) for spec in specs]
        names = [reply[key] for key in ("id", "task", "track", "team", "system")]
        rows.append([*names, reply["submitted_at"][:19] + "Z", status, *scores])
    caption = "† Reported, not computed here." if any(reply["reported"] for reply in replies) else ""
    return OutputTable(["id", "task", "track", "team", "system", "submitted", "status", *specs], rows, caption)


def comparison(reply: Json) -> OutputTable:
    scale = reply["scale"]
    difference = [number(value, scale) for value in (reply["difference"], *reply["interval"])]
    scores = [number(reply[side]["score"], scale) for side in ("first", "second")]
    verdict = [reply["p_value"], "yes" if reply["significant"] else "no", reply["wins"], reply["ties"], reply["losses"]]
    return OutputTable(
        [
            "first",
            "second",
            "first's",
            "second's",
            "difference",
            "low",
            "high",
            "p",
            "significant",
            "wins",
            "ties",
            "losses",
        ],
        [[reply["first"]["system"], reply["second"]["system"], *scores, *difference, *verdict]],
        f"{reply['metric']}, first minus second, by a paired bootstrap. Wins, ties and losses count items.",
    )


def pairwise(reply: Json) -> OutputTable:
    def cell(pair: Json | None) -> Cell:
        if pair is None:
            return None
        return Number(pair["difference"], shown(pair["difference"], reply["scale"], signed=True), pair["significant"])

    names = [row["system"] for row in reply["systems"]]
    rows = [[name, *map(cell, cells)] for name, cells in zip(names, reply["cells"], strict=True)]
    return OutputTable(["system", *names], rows, f"{reply['metric']}, row minus column. Bold: p < 0.05, uncorrected.")


def history(reply: Json, points: str) -> OutputTable:
    rows = [
        [
            _day(point, reply),
            point["system"],
            point["team"],
            number(point["score"], reply["scale"], reported=point["reported"]),
            point["submission"],
            "reported" * point["reported"],
        ]
        for point in reply[points]
    ]
    caption = "Each submission that beat all before it." if points == "records" else ""
    return OutputTable(["date", "system", "team", reply["metric"], "submission", "note"], rows, caption)


def moves(changes: Iterable[tuple[str, Json]], metric: str, scale: Scale, caption: str) -> OutputTable:
    rows = [
        [change, *(move[key] for key in ("system", "team", "rank_before", "rank_after"))]
        + [number(move[f"score_{time}"], scale, reported=move[f"reported_{time}"]) for time in ("before", "after")]
        for change, move in changes
    ]
    heads = ["change", "system", "team", "rank before", "rank after", f"{metric} before", f"{metric} after"]
    return OutputTable(heads, rows, caption)


def diff(reply: Json) -> OutputTable:
    changes = [(change, move) for change in ("entered", "left", "rose", "fell", "rescored") for move in reply[change]]
    caption = "\n".join([f"From {reply['start']} to {reply['end']}.", *reply["notes"]])
    return moves(changes, reply["metric"], reply["scale"], caption)


def report(reply: Json) -> OutputTable:
    """A submission's scores on the whole split, then by slice and by class."""
    scales = {score["spec"]: score["scale"] for score in reply["metrics"]}
    rows: list[list[Cell]] = []
    for score in reply["metrics"]:
        figures = [number(value, score["scale"]) for value in (score["value"], *(score["interval"] or (None, None)))]
        origin = score["signature"] or (score["source"] and f"reported: {score['source']}")
        rows.append(["all", reply["items"], score["spec"], *figures, origin])
    for part in reply["slices"]:
        for spec, value in part["scores"].items():
            rows.append([part["slice"], part["items"], spec, number(value, scales[spec]), None, None, None])
    for each in reply["classes"] or ():
        for name in ("precision", "recall", "f1"):
            rows.append([f"class {each['label']}", each["support"], name, number(each[name], (0, 1)), None, None, None])
    caption = f"Submission {reply['submission']}, {reply['split']} split, gold v{reply['gold_version']}."
    return OutputTable(["part", "items", "metric", "value", "low", "high", "signature"], rows, caption)


def appearances(replies: Sequence[Json]) -> OutputTable:
    names = ["benchmark", "task", "team", "system", "rank", "ranked", "metric"]
    rows = [
        [*(reply[name] for name in names), number(reply["score"], reply["scale"]), "reported" * reply["reported"]]
        for reply in replies
    ]
    return OutputTable([*names, "score", "note"], rows)


def answer(reply: Json) -> OutputTable:
    """The result of a SQL query."""

    def cell(value: Any) -> Cell:
        if isinstance(value, float):
            return Number(value, f"{value:.6g}")
        return value if value is None or type(value) is int else str(value)

    return OutputTable(reply["columns"], [[cell(value) for value in row] for row in reply["rows"]])
