"""Replies as tables, for the terminal and for CSV, Markdown and LaTeX. They start from the JSON that a viewer got."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from leaderboard.plots import compact
from leaderboard.table_output import Cell, Number, OutputTable
from leaderboard.table_output.model import shown as shown_cell
from leaderboard.times import local

Json = Mapping[str, Any]
Scale = Sequence[float] | None


def shown(value: float, scale: Scale, *, signed: bool = False) -> str:
    """Four significant places of the scale: 0.9553 and 49.87. With no scale, as for an error, also 1.234e-05."""
    if not scale and value and not 0.001 <= abs(value) < 1e9:
        return f"{value:{'+' if signed else ''}.4g}"
    size = scale[1] if scale else abs(value)
    return f"{value:{'+' if signed else ''}.{2 if size > 10 else 3 if size > 1 else 4}f}"


def number(value: float | None, scale: Scale, *, best: bool = False, reported: bool = False) -> Cell:
    mark = "†" if reported else ""
    return None if value is None else Number(value, shown(value, scale) + mark, best)


def fact(value: Any) -> Cell:
    """The value of one of a benchmark's fields."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return Number(value, compact(value)) if isinstance(value, float) else value


def span(ends: Sequence[int] | None) -> str:
    return "" if not ends else str(ends[0]) if ends[0] == ends[1] else f"{ends[0]}–{ends[1]}"


def _numbers(key: str) -> str:
    """A row's submissions. Of many, the first and the last are named."""
    ids = sorted(map(int, key[1:].split("+")))
    return f"no. {key[1:]}" if len(ids) <= 3 else f"{len(ids)} submissions, no. {ids[0]} to {ids[-1]}"


def distinct_names(rows: Sequence[Json], *, teams: bool = False) -> list[str]:
    """The rows' systems, with as much of team, track and number as tells them apart. `teams` always adds the team."""
    details = [
        [row["team"] if row["team"] != row["system"] else "", row["track"], _numbers(row["key"])] for row in rows
    ]
    namesakes: dict[str, list[int]] = {}
    for at, row in enumerate(rows):
        namesakes.setdefault(row["system"], []).append(at)

    def name(at: int, depth: int) -> str:
        added = ", ".join(filter(None, details[at][:depth]))
        return f"{rows[at]['system']} ({added})" if added else str(rows[at]["system"])

    def depth(at: int) -> int:
        others = [each for each in namesakes[rows[at]["system"]] if rows[each]["key"] != rows[at]["key"]]
        return next(
            (each for each in range(teams, 3) if all(name(at, each) != name(other, each) for other in others)), 3
        )

    return [name(at, depth(at)) for at in range(len(rows))]


def _day(row: Json, reply: Json) -> str:
    return local(datetime.fromisoformat(row["submitted_at"]), reply["timezone"]).date().isoformat()


def facts(values: Sequence[Any]) -> Cell:
    """A field's value or, for a row whose submissions differ in it, each of theirs."""
    if len(values) == 1:
        return fact(values[0])
    return " / ".join("–" if value is None else shown_cell(fact(value)) for value in values)


def uploads(row: Json) -> str:
    """How many a row is the mean of, such as "3", or "2–3" if its tasks differ."""
    return span((row["mean_of"], max(map(len, row["uploads"].values()))))


def _score_columns(reply: Json) -> list[tuple[str, list[Cell]]]:
    """Each with its heading. The one that ranks comes first."""
    rows = reply["rows"]

    def cell(row: Json, score: float | None, scale: Scale, best: float | None, keys: Iterable[str]) -> Cell:
        return number(score, scale, best=score == best, reported=any(key in row["reported"] for key in keys))

    found = []
    for average, best in sorted(reply["best_averages"].items(), key=lambda each: each[0] != reply["metric"]):
        found.append((average, [cell(row, row[average], reply["scale"], best, row["scores"]) for row in rows]))
    taken = {*reply["best_averages"], *(column["key"] for column in reply["columns"])}
    for group in reply["groups"]:
        name = group["name"]
        cells = [cell(row, row["groups"][name], group["scale"], group["best"], group["tasks"]) for row in rows]
        found.append((f"{name} (group)" if name in taken else name, cells))
    for column in sorted(reply["columns"], key=lambda each: reply["task"] is None or each["key"] != reply["metric"]):
        key = column["key"]
        found.append((key, [cell(row, row["scores"][key], column["scale"], column["best"], [key]) for row in rows]))
    return found


def _marks(row: Json) -> str:
    marks = [mark for mark in ("baseline", "late", "reported") if row[mark]]
    if not row["counts"]:
        marks.append("not ranked")
    if row["best_of"] > 1:
        marks.append(f"best of {row['best_of']}")
    if row["note"]:
        marks.append(row["note"])
    return ", ".join(marks)


def _board_caption(reply: Json) -> str:
    rows, lines = reply["rows"], [f"{reply['caption']} Low and high bound the 95% interval."]
    if reply["search"]:
        lines.append(
            f"Only rows whose system or team holds “{reply['search']}”. Ranks and bold are of the whole board."
        )
    if len(rows) < reply["total"]:
        lines.append(f"These are {len(rows):,} of {reply['total']:,} rows.")
    if any(row["rank_range"] for row in rows):
        lines.append(reply["method"])
    if reply["resampled"] != "single items":
        lines.append(f"Intervals resample {reply['resampled']}.")
    lines += reply["formula"][:1] + reply["notes"]
    if sources := dict.fromkeys(source for row in rows for source in row["reported"].values()):
        lines.append(f"† Reported, not computed here: {'; '.join(sources)}.")
    signed: dict[str, list[str]] = {}
    for column in (column for column in reply["columns"] if column["signature"]):
        signed.setdefault(column["signature"], []).append(column["key"])
    for signature, keys in signed.items():
        is_every_task = reply["task"] is None and len(keys) == len(reply["columns"])
        lines.append(f"{'Every task' if is_every_task else ', '.join(keys)}: {signature}")
    return "\n".join(lines)


def board(reply: Json) -> OutputTable:
    rows = reply["rows"]
    tracks: dict[str, list[int]] = {}
    if any(row["track"] for row in rows):
        for at, row in enumerate(rows):
            tracks.setdefault(row["track"] or "no track", []).append(at)
    ranking, *other_scores = _score_columns(reply)
    ends = [row["interval"] or (None, None) for row in rows]
    columns: list[tuple[str, Sequence[Cell]]] = [
        ("rank", [row["rank"] for row in rows]),
        ("range", [span(row["rank_range"]) for row in rows]),
        ("system", [row["system"] for row in rows]),
        ("team", [row["team"] for row in rows]),
    ]
    if tracks:
        columns.append(("track", [row["track"] for row in rows]))
    columns += [
        ranking,
        ("low", [number(low, reply["scale"]) for low, _ in ends]),
        ("high", [number(high, reply["scale"]) for _, high in ends]),
    ]
    if reply["counts"] == "mean":
        columns.append(("uploads", [uploads(row) for row in rows]))
    columns += other_scores
    for name in (field["name"] for field in reply["fields"]):
        columns.append((name, [facts(row["mixed_metadata"].get(name) or [row["metadata"].get(name)]) for row in rows]))
    columns.append(("date", [_day(row, reply) for row in rows]))
    if any(marks := list(map(_marks, rows))):
        columns.append(("note", marks))
    needless = ["date", "track"]
    if all(row["team"] == row["system"] for row in rows):
        needless.append("team")
    return OutputTable(
        [name for name, _ in columns],
        [list(row) for row in zip(*(cells for _, cells in columns), strict=True)],
        _board_caption(reply),
        tracks,
        needless,
        only_in_csv=[task for group in reply["groups"] for task in group["tasks"]],
        row_heads=["rank", "system"],
    )


def submissions(replies: Sequence[Json]) -> OutputTable:
    specs = list(dict.fromkeys(spec for reply in replies for spec in reply["scores"]))
    private = list(dict.fromkeys(spec for reply in replies for spec in reply["private_scores"]))
    heads = [f"{spec} (public)" if private else spec for spec in specs] + [f"{spec} (private)" for spec in private]
    rows: list[list[Cell]] = []
    for reply in replies:
        marks = [mark for mark in ("late", "practice", "baseline", "picked", "disqualified") if reply.get(mark)]
        marks += [mark for mark, key in (("withdrawn", "withdrawn_at"), ("warning", "warnings")) if reply.get(key)]
        status = ", ".join([reply["status"], *marks])
        scores = [number(reply["scores"].get(spec), None, reported=spec in reply["reported"]) for spec in specs]
        scores += [number(reply["private_scores"].get(spec), None) for spec in private]
        names = [reply[key] for key in ("id", "task", "track", "team", "system")]
        rows.append([*names, reply["submitted_at"][:19] + "Z", status, *scores])
    caption = "† Reported, not computed here." if any(reply["reported"] for reply in replies) else ""
    return OutputTable(["id", "task", "track", "team", "system", "submitted", "status", *heads], rows, caption)


def verdict_of(reply: Json) -> str:
    first, second = distinct_names([reply["first"], reply["second"]])
    outcome = (
        "not significantly different from"
        if not reply["significant"]
        else f"significantly {'worse' if reply['worse'] else 'better'} than"
    )
    change = shown(reply["difference"], reply["scale"], signed=True)
    return f"{first} is {outcome} {second}: {reply['title']} {change}, p = {reply['p_value']:.3f}."


def _measured(reply: Json) -> str:
    return str(reply["metric"]) if reply["higher_is_better"] else f"{reply['metric']} (lower is better)"


def comparison(reply: Json) -> OutputTable:
    scale, pair = reply["scale"], [reply["first"], reply["second"]]
    difference = [number(value, scale) for value in (reply["difference"], *reply["interval"])]
    scores = [number(reply[side]["score"], scale) for side in ("first", "second")]
    verdict = [reply["p_value"], "yes" if reply["significant"] else "no", reply["wins"], reply["ties"], reply["losses"]]
    caption = f"{reply['caption']}\n{_measured(reply)}, first minus second, by a paired bootstrap of this one pair. "
    caption += "Single items have no score." if reply["wins"] is None else "Wins, ties and losses count items."
    if any(len(ids) > 1 for row in pair for ids in row["uploads"].values()):
        caption += " The scores are means of uploads, and the items are those of each system's latest."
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
            "first's team",
            "second's team",
        ],
        [[*distinct_names(pair), *scores, *difference, *verdict, *(row["team"] for row in pair)]],
        caption,
        headline=verdict_of(reply),
    )


def pairwise(reply: Json, *, p_values: bool = False) -> OutputTable:
    def cell(pair: Json | None) -> Cell:
        if pair is None:
            return None
        return Number(pair["difference"], shown(pair["difference"], reply["scale"], signed=True), pair["significant"])

    systems = distinct_names(reply["systems"])
    rows = [[name, *map(cell, cells)] for name, cells in zip(systems, reply["cells"], strict=True)]
    heads = ["system", *systems]
    if p_values:
        heads += ["team", *(f"p against {name}" for name in systems)]
        for row, system, cells in zip(rows, reply["systems"], reply["cells"], strict=True):
            row += [system["team"], *(pair["p_value"] if pair else None for pair in cells)]
    bold = "significant after the correction for all pairs" if reply["corrected"] else "p < 0.05, uncorrected"
    caption = f"{reply['caption']}\n{_measured(reply)}, row minus column. Bold: {bold}."
    if len(systems) < reply["total"]:
        caption += f" These are rows {reply['offset'] + 1} to {reply['offset'] + len(systems)} of {reply['total']}."
    return OutputTable(heads, rows, caption)


def history(reply: Json, points: str) -> OutputTable:
    rows = [
        [
            _day(point, reply),
            point["system"],
            point["team"],
            number(point["score"], reply["scale"], reported=point["reported"]),
            point["submission"],
            "reported" if point["reported"] else "",
        ]
        for point in reply[points]
    ]
    remarks = ["Each submission that beat all before it."] if points == "records" else reply["notes"]
    caption = "\n".join([reply["caption"], *remarks])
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
    caption = "\n".join([reply["caption"], f"From {reply['start']} to {reply['end']}.", *reply["notes"]])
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
        [
            *(reply[name] for name in names),
            number(reply["score"], reply["scale"]),
            "reported" if reply["reported"] else "",
        ]
        for reply in replies
    ]
    return OutputTable([*names, "score", "note"], rows)


def _participant(reply: Json) -> dict[str, Cell]:
    names = ["rank", "team", "user", "name", "email", "affiliation", "system", "track", "score"]
    names += ["description", "paper_url", "code_url", "task", "split", "metric", "disqualified"]
    cells = {name: reply[name] for name in names} | {"score": number(reply["score"], None)}
    if reply["metric"] and not reply["task"]:
        cells["task"] = "overall"
    for each in reply["tasks"]:
        cells[f"{each['task']} {each['metric']} ({each['split']})"] = number(each["score"], None)
        if each["task"] != reply["task"]:
            cells[f"{each['task']} rank"] = each["rank"]
            cells[f"{each['task']} system"] = each["system"]
    for name, value in reply["metadata"].items():
        # All the digits of a whole number are kept, since it may be a student's id.
        is_whole = isinstance(value, float) and value.is_integer()
        cells[f"{name} (fact)" if name in cells else name] = int(value) if is_whole else fact(value)
    return cells


def participants(replies: Sequence[Json]) -> OutputTable:
    if not replies:
        return OutputTable(["rank", "team", "user", "name", "email", "affiliation", "system", "track", "score"], [])
    rows, first = list(map(_participant, replies)), replies[0]
    caption = "There is no overall board, so each task has its own rank."
    if first["metric"]:
        caption = f"{first['task'] or 'Overall'}, {first['split']} split, by {first['metric']}."
    return OutputTable(list(rows[0]), [list(row.values()) for row in rows], caption)


def answer(reply: Json) -> OutputTable:
    """The result of a SQL query."""

    def cell(value: Any) -> Cell:
        if isinstance(value, float):
            return Number(value, f"{value:.6g}")
        return value if value is None or type(value) is int else str(value)

    return OutputTable(reply["columns"], [[cell(value) for value in row] for row in reply["rows"]])
