"""`leaderboard score`: local files against local gold, with the board's readers and metrics but no database."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, get_args

import click

import scoring
from leaderboard import files
from leaderboard.cli.output import emit, format_option, note
from leaderboard.files import Entry, Gold, Limits, Target, TaskType, Upload
from leaderboard.table_output import Cell, Number, OutputTable, printable
from scoring import Metric, Scorer, Statistics, bootstrap

DEFAULT_METRICS = {
    "classification": ("accuracy", "f1_macro"),
    "multilabel": ("f1_macro", "f1_micro"),
    "generation": ("bleu", "chrf"),
}
_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)


@click.command("score")
@click.option(
    "--gold", "golds", type=_FILE, multiple=True, required=True, help="The gold file. Repeat it for each reference."
)
@click.option(
    "-m",
    "--metric",
    "specs",
    metavar="SPEC",
    multiple=True,
    help="A metric, as name[:option=value,...]; see `leaderboard metrics`. Repeat it for more.  [default: "
    + "; ".join(f"{' and '.join(specs)} for {kind}" for kind, specs in DEFAULT_METRICS.items())
    + "]",
)
@click.option("--type", "task_type", type=click.Choice(get_args(TaskType)), help="By default, inferred from the gold.")
@click.option("--language", metavar="CODE", help="The outputs' language, such as zh. It picks tokenizer and stemmer.")
@click.option("--labels", metavar="A,B,...", multiple=True, help="Every valid label, if the gold lacks some.")
@click.option(
    "--unknown-labels",
    type=click.Choice(["refuse", "wrong"]),
    default="refuse",
    show_default=True,
    help="Refuse a file with labels that the task lacks, or score them as errors.",
)
@click.option("--compare", is_flag=True, help="Rank by the first metric, with 95% intervals and rank ranges.")
@click.option("--seed", type=int, default=0, show_default=True, help="The seed of the resamples for --compare.")
@format_option
@click.argument("paths", metavar="FILE...", type=_FILE, nargs=-1, required=True)
def score(
    golds: Sequence[Path],
    specs: Sequence[str],
    task_type: TaskType | None,
    language: str | None,
    labels: Sequence[str],
    unknown_labels: Literal["refuse", "wrong"],
    compare: bool,
    seed: int,
    fmt: str,
    paths: Sequence[Path],
) -> None:
    """Score system outputs against a gold file. Needs no server and stores nothing.

    Files may be text with one item a line, CSV, TSV, JSON, JSON Lines, xlsx, Parquet, COCO or WMT XML, plain or in
    zip or gzip. A FILE of - is standard input.

    \b
    leaderboard score --gold gold.csv predictions.csv
    leaderboard score --gold ref.A.txt --gold ref.B.txt -m bleu -m chrf:word_order=2 systems/*.txt
    leaderboard score --gold ref.zh --language zh --compare baseline.zh ours.zh
    leaderboard score --gold gold.txt --type multilabel -m f1_macro --format json run.txt
    """
    limits = Limits.from_env()
    declared = list(dict.fromkeys(filter(None, (label.strip() for given in labels for label in given.split(",")))))
    metrics = {spec: scoring.metric(spec, language=language, gold_labels=True) for spec in specs}
    among = [kind for kind in get_args(TaskType) if all(kind in metric.task_types for metric in metrics.values())]
    if declared and task_type is None:
        among = [kind for kind in among if kind != "generation"]
    uploads = [_upload(path, limits) for path in golds]
    gold = files.read_gold(uploads, task_type, limits, labels=declared or None, among=among or get_args(TaskType))
    _tell("gold", gold.notes)
    metrics = metrics or {s: scoring.metric(s, language=language, gold_labels=True) for s in DEFAULT_METRICS[gold.type]}
    target = Target.of(gold, declared or None, unknown_labels)
    _check_metrics(metrics, target)

    systems = _read_systems(paths, target, limits)
    scorers = {spec: metric.prepare(gold.references) for spec, metric in metrics.items()}
    _tell("", list(dict.fromkeys(warning for scorer in scorers.values() for warning in scorer.warnings)), "warning")
    rows, samples = _measure(systems, scorers, gold, seed if compare else None)
    if compare:
        rows = _ranked(rows, samples, metrics)
    emit(fmt, rows, _table(rows, metrics, len(gold.ids)))


def _upload(path: Path, limits: Limits) -> Upload:
    with click.open_file(path, "rb") as stream:
        # One byte more than the limit is enough for the reader to refuse it.
        return Upload("standard input" if str(path) == "-" else str(path), stream.read(limits.upload_bytes + 1))


def _tell(about: str, notes: Sequence[str], kind: str = "note") -> None:
    for text in notes:
        note(": ".join(filter(None, (kind, about, text))))


def _check_metrics(metrics: Mapping[str, Metric], target: Target) -> None:
    for spec, metric in metrics.items():
        if target.type not in metric.task_types:
            raise ValueError(
                f"{spec} is for {' and '.join(metric.task_types)}, and the gold was read as {target.type}; "
                "choose another metric, or give --type"
            )
        if target.type != "generation" and target.labels and metric.settings.keys() & {"positive", "labels"}:
            # A board's metrics allow for a split that lacks a named class. In a whole test set that is a typo.
            _tell("", scoring.prepare(spec, references=target.labels).warnings, "warning")


def _read_systems(paths: Sequence[Path], target: Target, limits: Limits) -> list[Entry]:
    """Every file's systems, named; or every file's problems, before any time goes into scoring."""
    found: list[tuple[str, Entry]] = []
    refused = 0
    for path, name in zip(paths, files.system_names(paths), strict=True):
        try:
            entries = files.read_submission(_upload(path, limits), {"task": target}, "task", limits)
        except files.Refused as refusal:
            note(f"error: {refusal}")
            refused += 1
        else:
            found += [("stdin" if name == "-" else name, entry) for entry in entries]
    if refused:
        if len(paths) > 1:
            note(f"Nothing was scored: {refused} of {len(paths)} files {'was' if refused == 1 else 'were'} refused.")
        raise click.exceptions.Exit(1)
    claimed = Counter(entry.system or name for name, entry in found)
    systems = []
    for name, entry in found:
        system = entry.system or name
        if entry.system and claimed[system] > 1:
            system = f"{system} ({name})"
        systems.append(replace(entry, system=system))
        _tell(system, entry.notes)
        _tell(system, scoring.text_warnings(entry.predictions) if target.type == "generation" else [], "warning")
    return systems


def _measure(
    systems: Sequence[Entry], scorers: Mapping[str, Scorer], gold: Gold, seed: int | None
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Each system's JSON row and, given a seed, its scores on the resamples."""
    rows, samples = [], []
    signatures = {spec: scorer.signature for spec, scorer in scorers.items()}
    for entry in systems:
        scores, sampled = {}, {}
        for spec, scorer in scorers.items():
            statistics = _statistics(scorer, entry)
            scores[spec] = scorer.metric.reduce(statistics)
            if seed is not None:
                sampled[spec] = bootstrap.samples(scorer.metric, statistics, bootstrap.resamples(len(gold.ids), seed))
        rows.append({"system": entry.system, "scores": scores, "signatures": signatures})
        samples.append(sampled)
    return rows, samples


def _statistics(scorer: Scorer, entry: Entry) -> Statistics:
    if not (scorer.metric.slow and sys.stderr.isatty()):
        return scorer.statistics(entry.predictions)
    with _progress(f"{scorer.metric.title}, {entry.system}") as advance:
        return scorer.statistics(entry.predictions, progress=advance)


@contextmanager
def _progress(label: str) -> Iterator[Callable[[int, int], object]]:
    bar: Any = click.progressbar(length=1000, label=printable(label), file=sys.stderr)
    with bar:
        yield lambda done, total: bar.update(1000 * done // max(total, 1) - bar.pos)
        bar.update(1000 - bar.pos)


def _ranked(
    rows: Sequence[dict[str, Any]], samples: Sequence[dict[str, Any]], metrics: Mapping[str, Metric]
) -> list[dict[str, Any]]:
    first, metric = next(iter(metrics.items()))
    values, sampled = [row["scores"][first] for row in rows], [each[first] for each in samples]
    ranked = []
    for row, each, placing in zip(
        rows, samples, bootstrap.placings(values, sampled, metric.higher_is_better), strict=True
    ):
        intervals = {spec: list(bootstrap.interval(each[spec])) for spec in metrics}
        added = {"rank": placing.rank, "rank_range": placing.rank_range, "interval": intervals[first]}
        ranked.append(row | added | {"intervals": intervals})
    return sorted(ranked, key=lambda row: row["rank"])


def _table(rows: Sequence[dict[str, Any]], metrics: Mapping[str, Metric], items: int) -> OutputTable:
    compared = "rank" in rows[0]
    columns = ["rank", "range", "system"] if compared else ["system"]
    cells: list[list[Cell]] = [[row["system"]] for row in rows]
    if compared:
        for line, row in zip(cells, rows, strict=True):
            line[:0] = [row["rank"], "–".join(map(str, dict.fromkeys(row["rank_range"])))]
    for spec, metric in metrics.items():
        digits = 2 if metric.scale and metric.scale[1] >= 100 else 4
        best = (max if metric.higher_is_better else min)(row["scores"][spec] for row in rows)
        columns += [spec, f"{spec} 95% interval"] if compared else [spec]
        for line, row in zip(cells, rows, strict=True):
            value = row["scores"][spec]
            line.append(Number(value, f"{value:.{digits}f}", best=value == best and len(rows) > 1))
            if compared:
                line.append(" to ".join(f"{bound:.{digits}f}" for bound in row["intervals"][spec]))
    caption = [f"{items:,} items", *rows[0]["signatures"].values()]
    if compared:
        caption.append(
            f"Ranked by {next(iter(metrics))}. A range holds the ranks that paired bootstrap tests leave open "
            f"({bootstrap.RESAMPLES:,} resamples, p < {bootstrap.SIGNIFICANCE}, pairwise and uncorrected)."
        )
    return OutputTable(columns, cells, "\n".join(caption))
