"""`leaderboard score`: local files against local gold, with the board's readers and metrics but no database."""

import atexit
import gc
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import click
import numpy as np

import scoring
from leaderboard import files, tasks
from leaderboard.cli import item_scores, own_scorer, score_table
from leaderboard.cli.output import emit, format_option, note
from leaderboard.cli.score_table import Kind
from leaderboard.errors import Invalid, as_flag, suggestion
from leaderboard.files import Limits, Target, Upload
from leaderboard.reading.file_names import system_names
from leaderboard.reading.model import Entry, Gold
from leaderboard.reading.notes import level_of, warning
from leaderboard.reading.upload import File
from leaderboard.scoring_process.work import Part
from leaderboard.table_output import printable
from leaderboard.tasks import Layout
from leaderboard.tasks.groups import group_column, numbered_groups, with_documents
from scoring import Metric, Scorer, Statistics, TextMetric, bootstrap
from scoring.extraction import KINDS, POSITIONS
from scoring.metrics.classification import Rate
from scoring.sacrebleu_signature import sacrebleu_signature

_FILE = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)


@click.command("score")
@click.option("--gold", "golds", type=_FILE, multiple=True, help="The gold file. Repeat it for each reference.")
@click.option(
    "-m",
    "--metric",
    "specs",
    metavar="SPEC",
    multiple=True,
    help="A metric, as name[:option=value,...]; see `leaderboard metrics`. Repeat it for more.  [default: "
    + "; ".join(f"{' and '.join(each.default_metrics)} for {name}" for name, each in tasks.TYPES.items())
    + "]",
)
@click.option("--type", "task_type", type=click.Choice(list(tasks.TYPES)), help="By default, inferred from the gold.")
@click.option("--language", metavar="CODE", help="The outputs' language, such as zh. It picks tokenizer and stemmer.")
@click.option("--labels", metavar="A,B,...", multiple=True, help="Every valid label, if the gold lacks some.")
@click.option(
    "--unknown-labels",
    type=click.Choice(["refuse", "wrong"]),
    default="refuse",
    show_default=True,
    help="Refuse a file with labels that the task lacks, or score them as errors.",
)
@click.option("--id-column", metavar="C", help='A column is a name, a number from 1, or a dotted path. Or "none".')
@click.option("--gold-column", metavar="C", multiple=True, help="The gold's column. Repeat it for several.")
@click.option("--prediction-column", metavar="C", multiple=True, help="The column of predictions in each FILE.")
@click.option("--source-column", metavar="C", help="The gold file's column of inputs, to check the order of rows.")
@click.option("--label-separator", metavar="S", help='Between the labels in a cell, such as ";", "space" or "tab".')
@click.option("--answer", type=click.Choice(list(KINDS)), help="What a model's answer is. By default, as the gold's.")
@click.option("--answer-pattern", metavar="RE", help="A regular expression whose first group is an output's answer.")
@click.option("--answer-position", type=click.Choice(POSITIONS), help="Which of several counts.  [default: last]")
@click.option("--gold-pattern", metavar="RE", help="A regular expression whose first group is the gold's answer.")
@click.option("--missing", type=click.Choice(["refuse", "skip"]), help="An item with no score.  [default: refuse]")
@click.option("--file-name", metavar="PATTERN", help="Which file of a zip to score, such as 'pred_eng.*'.")
@click.option("--as-is", is_flag=True, help="Score outputs that look like a mistake, such as with </s>, as they are.")
@click.option("--scorer", type=_FILE, help="Your own scorer: a Python file with Kaggle's function score(...).")
@click.option("--lower-is-better", metavar="NAME", multiple=True, help="A scorer's metric, or a mean, that is so.")
@click.option("--items", "by_item", is_flag=True, help="Give each item's scores, in the gold's order.")
@click.option("--compare", is_flag=True, help="Rank by the first metric, with intervals, rank ranges and p-values.")
@click.option("--resample-by", metavar="C", help="The gold's column, such as the document, whose items go together.")
@click.option("--seed", type=int, default=0, show_default=True, help="The seed of the resamples for --compare.")
@format_option
@click.argument("paths", metavar="[FILE...]", type=_FILE, nargs=-1)
def score(
    golds: Sequence[Path],
    specs: Sequence[str],
    task_type: str | None,
    language: str | None,
    labels: Sequence[str],
    unknown_labels: Literal["refuse", "wrong"],
    by_item: bool,
    compare: bool,
    resample_by: str | None,
    seed: int,
    fmt: str,
    paths: Sequence[Path],
    file_name: str | None,
    as_is: bool,
    scorer: Path | None,
    lower_is_better: Sequence[str],
    **columns: Any,
) -> None:
    """Score system outputs against a gold file. Needs no server and stores nothing.

    Files may be text with one item a line, CSV, TSV, JSON, JSON Lines, xlsx, Parquet, COCO or WMT XML, plain or in
    zip or gzip. A FILE of - is standard input, which is also read if no FILE is named.

    \b
    leaderboard score --gold gold.csv predictions.csv
    leaderboard score --gold ref.A.txt --gold ref.B.txt -m bleu -m chrf:word_order=2 systems/*.txt
    leaderboard score --gold ref.zh --language zh --compare baseline.zh ours.zh
    leaderboard score --gold test.jsonl --gold-column answer.text --prediction-column output run.jsonl
    translate < source.de | leaderboard score --gold ref.en --items --format csv
    leaderboard score --gold gold.txt --type multilabel -m f1_macro --format json run.txt
    """
    atexit.register(gc.freeze)  # nothing needs closing, and a last search for garbage takes a tenth of a second
    if by_item and compare:
        raise click.UsageError("give --items or --compare, not both")
    if by_item and scorer:
        raise click.UsageError("--items needs metrics, since a scorer gives single items no score")
    paths = paths or _piped(golds)
    limits = Limits.from_env()
    declared = list(dict.fromkeys(filter(None, (label.strip() for given in labels for label in given.split(",")))))
    layout = Layout(**columns)
    given = {
        "labels": declared,
        "label_separator": layout.label_separator,
        "scorer": scorer,
        "lower_is_better": lower_is_better,
    }
    given |= {key: columns[key] for key in ("answer", "answer_pattern", "answer_position", "gold_pattern", "missing")}
    among = _types_taking({key for key, value in given.items() if value}, task_type, [] if scorer else specs)
    if not golds:
        if tasks.WITHOUT_GOLD not in among or not (task_type == tasks.WITHOUT_GOLD or (specs and not task_type)):
            raise click.UsageError(f"Missing option '--gold'. Only --type {tasks.WITHOUT_GOLD} needs none.")
        task_type = tasks.WITHOUT_GOLD
    opened = cache(partial(_upload, limits=limits))  # a pipe can be read only once
    uploads = list(map(opened, golds or paths[:1]))  # with no gold, the first file lists the items
    read: dict[str, Any] = {"labels": declared or None, "unknown_labels": unknown_labels, "layout": layout}
    read |= {"metrics": specs, "not_gold": [resample_by]}
    gold = files.read_gold(uploads, among[0] if scorer else task_type, limits, among=among, **read)
    _tell("gold", gold.notes)
    target = replace(
        Target.of(gold, declared or None, unknown_labels), metrics=specs or tasks.TYPES[gold.type].default_metrics
    )
    metrics = {} if scorer else _metrics(target, gold, declared, language)
    systems = _read_systems(paths, opened, target, layout, file_name, as_is, limits)
    unit = group_column(resample_by, with_documents(gold.layout, gold.columns), gold.columns)
    groups = numbered_groups(gold.columns[unit]) if unit else None
    if scorer:
        whole = Part(np.arange(len(gold.ids)), seed if compare else None, groups)
        rows, samples = own_scorer.measure(scorer, specs, gold, systems, whole)
        kinds = {name: Kind(None, name not in lower_is_better) for name in rows[0]["scores"]}
    else:
        scorers = {spec: metric.prepare(gold.references) for spec, metric in metrics.items()}
        _tell("", dict.fromkeys(warning(text) for each in scorers.values() for text in each.warnings))
        if by_item:
            return _emit_items(fmt, systems, scorers, gold.ids)
        rows, samples = _measure(
            systems, scorers, bootstrap.resamples(len(gold.ids), seed, groups) if compare else None
        )
        kinds = _kinds(metrics, lower_is_better)
    if compare and groups is not None:
        note(f"note: items with the same {unit} are resampled together")
    if compare:
        rows = score_table.ranked(rows, samples, kinds)
    emit(fmt, rows, score_table.table(rows, kinds, len(gold.ids)))


def _kinds(metrics: Mapping[str, Metric], lower_is_better: Sequence[str]) -> dict[str, Kind]:
    if unknown := [spec for spec in lower_is_better if spec not in metrics]:
        raise Invalid(
            f'--lower-is-better names "{unknown[0]}", which is no metric here; {suggestion(unknown[0], metrics)}'
        )
    return {
        spec: Kind(metric.scale, metric.higher_is_better and spec not in lower_is_better)
        for spec, metric in metrics.items()
    }


def _types_taking(keys: set[str], task_type: str | None, specs: Sequence[str]) -> list[str]:
    """The types that have these settings and, if any of them do, take these metrics."""
    if task_type and (foreign := keys - set(tasks.TYPES[task_type].keys)):
        raise Invalid(f"--type {task_type} takes no {as_flag(min(foreign))}")
    taking = [
        name
        for name, each in tasks.TYPES.items()
        if keys <= set(each.keys) and ("scorer" in each.keys) == ("scorer" in keys)
    ]
    if not taking or task_type not in (None, *taking):
        if "scorer" in keys or task_type:
            raise Invalid(f"give --scorer, and none of {as_flag('labels')} and {as_flag('label_separator')}")
        raise Invalid(f"no type of task takes all of {', '.join(map(as_flag, sorted(keys)))}")
    metrics = [scoring.metric(spec, to_measure=False) for spec in specs]
    return [name for name in taking if all(name in metric.task_types for metric in metrics)] or taking


def _piped(golds: Sequence[Path]) -> list[Path]:
    if sys.stdin.isatty() or Path("-") in golds:
        raise click.UsageError("name a FILE to score, or pipe one in")
    return [Path("-")]


def _upload(path: Path, limits: Limits) -> Upload | File:
    if path.is_file() and str(path) != "-":
        return File(str(path), path.stat().st_size, lambda: path.open("rb"))
    with click.open_file(path, "rb") as stream:
        # A pipe can be read only once. A little more than the limit is enough for the reader to refuse it.
        chunks = iter(lambda: stream.read(2**20), b"")
        data = b"".join(islice(chunks, limits.upload_bytes // 2**20 + 1))
    return Upload("standard input" if str(path) == "-" else str(path), data)


def _tell(about: str, notes: Iterable[str]) -> None:
    for text in notes:
        note(": ".join(filter(None, (level_of(text), about, text))))


def _metrics(target: Target, gold: Gold, declared: Sequence[str], language: str | None) -> dict[str, Metric]:
    metrics = {}
    for spec in target.metrics:
        of_gold = target.task_type().metric_options() or None
        metric = scoring.metric(spec, language=language, gold_labels=True, chosen=of_gold)
        if target.type not in metric.task_types:
            raise Invalid(
                f"{spec} is for {' and '.join(metric.task_types)}, and the gold was read as {target.type}; "
                "choose another metric, or give --type"
            )
        if gold.layout.classes or metric.uses_label_order:
            order = target.task_type(labels=declared).label_order(gold.references)
            metric = scoring.metric(spec, gold_labels=True, labels=order)
        if target.labels and isinstance(metric, Rate):
            # A board's metrics allow for a split that lacks a named class. In a whole test set that is a typo.
            _tell("", map(warning, scoring.prepare(spec, references=target.labels).warnings))
        metrics[spec] = metric
    return metrics


def _read_systems(
    paths: Sequence[Path],
    opened: Callable[[Path], Upload | File],
    target: Target,
    layout: Layout,
    file_name: str | None,
    as_is: bool,
    limits: Limits,
) -> list[Entry]:
    """Every file's systems, named; or every file's problems, before any time goes into scoring."""
    found: list[tuple[str, Entry]] = []
    refused = 0
    options: dict[str, Any] = {
        "prediction_column": layout.prediction_column,
        "as_is": as_is,
        "file_names": {"task": file_name} if file_name else {},
    }
    for path, name in zip(paths, system_names(paths), strict=True):
        try:
            entries = files.read_submission(opened(path), {"task": target}, "task", limits, **options)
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
    return systems


def _measure(
    systems: Sequence[Entry], scorers: Mapping[str, Scorer], resamples: bootstrap.Resamples | None
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Each system's JSON row and, given resamples, its scores on them."""
    rows, samples = [], []
    signatures = {spec: scorer.signature for spec, scorer in scorers.items()}
    of_sacrebleu = {spec: found for spec, ours in signatures.items() if (found := sacrebleu_signature(ours))}
    for entry in systems:
        scores: dict[str, float | None] = {}
        sampled, details = {}, {}
        for spec, scorer in scorers.items():
            statistics = _statistics(scorer, entry)
            try:
                scores[spec] = scorer.metric.reduce(statistics)
            except scoring.UndefinedScore as undefined:
                scores[spec] = None
                _tell(str(entry.system), [warning(str(undefined))])
                continue
            if isinstance(scorer.metric, TextMetric) and (figures := scorer.metric.details(statistics)):
                details[spec] = figures
            if resamples:
                sampled[spec] = bootstrap.samples(scorer.metric, statistics, resamples)
        row: dict[str, Any] = {"system": entry.system, "scores": scores, "signatures": signatures}
        if of_sacrebleu:
            row["sacrebleu_signatures"] = of_sacrebleu
        if details:
            row["details"] = details
        rows.append(row)
        samples.append(sampled)
    return rows, samples


def _emit_items(fmt: str, systems: Sequence[Entry], scorers: Mapping[str, Scorer], ids: Sequence[str]) -> None:
    rows = []
    for entry in systems:
        statistics = {spec: _statistics(scorer, entry) for spec, scorer in scorers.items()}
        rows += item_scores.rows_of(entry.system, ids, scorers, statistics)
    emit(fmt, rows, item_scores.table([] if fmt == "json" else rows, scorers))


def _statistics(scorer: Scorer, entry: Entry) -> Statistics:
    if not scorer.metric.slow:
        return scorer.statistics(entry.predictions)
    from leaderboard.cli import progress  # it loads the client, which a quick score should not wait for

    with progress.bar(100, printable(f"{scorer.metric.title}, {entry.system}")) as bar:
        return scorer.statistics(entry.predictions, lambda done, total: bar.update(100 * done / max(total, 1) - bar.n))
