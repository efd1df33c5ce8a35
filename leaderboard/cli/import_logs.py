"""The `import-logs` command."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from leaderboard.cli import progress
from leaderboard.cli.connection import connect, split_target
from leaderboard.cli.output import emit, format_option, note
from leaderboard.cli.progress import no_wait_option
from leaderboard.client import log_import
from leaderboard.client.log_files import find_runs
from leaderboard.standings import reply_tables


@click.command("import-logs")
@click.argument("target", metavar="BENCH[/TASK]")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--system", metavar="NAME", help="The system's name. By default the model's, or else the log's folder.")
@click.option("--as-is", is_flag=True, help="Take logs whose prompts differ from the task's, as by a chat template.")
@click.option(
    "--missing",
    type=click.Choice(["refuse", "skip"]),
    help="For new tasks: refuse a log with a failed sample, or leave that out.  [default: refuse]",
)
@click.option(
    "--counts",
    type=click.Choice(["last", "mean"]),
    help="For a new benchmark: whether a row is a system's last run, or the mean of its runs.  [default: last]",
)
@no_wait_option
@format_option
def import_logs(target: str, paths: Sequence[Path], no_wait: bool, fmt: str, **fields: Any) -> None:
    """Put the logs of lm-evaluation-harness and Inspect on a board, with the harness's own figures.

    A PATH is a file or a folder. The benchmark and its tasks are made on first use, and only participants see it.
    Importing twice adds nothing. A run that is refused does not stop the others; the exit status is then 1.

    \b
    leaderboard import-logs evals results/ logs/
    leaderboard import-logs evals/gsm8k-5shot results/run-7 --system tuned
    """
    split_target(target)
    runs = find_runs(paths)
    with connect(scores=not no_wait, creates=True) as client:
        outcome = log_import.send(client, target, runs, fields, _watched)
        for problem in outcome.problems:
            note(f"error: {problem}")
        replies = outcome.replies if no_wait else progress.for_submissions(client, outcome.replies)
    for reply in replies:
        about = f"{reply['system']}: {reply['task']}"
        for text in reply["notes"]:
            note(f"{'warning' if text in reply['warnings'] else 'note'}: {about}: {text}")
        if reply["error"]:
            note(f"error: {about}: {reply['error']}")
    _show(fmt, replies)
    if outcome.errors or any(reply["status"] == "failed" for reply in replies):
        raise SystemExit(1)


def _show(fmt: str, replies: list[dict[str, Any]]) -> None:
    """Tasks of other metrics get a table of their own on a terminal, where one for all would be too wide."""
    alike: dict[tuple[str, ...], list[dict[str, Any]]] = {(): []} if fmt == "json" else {}
    for reply in replies:
        alike.setdefault(tuple(reply["scores"]) if fmt == "table" else (), []).append(reply)
    for number, some in enumerate(alike.values()):
        if number:
            click.echo()
        emit(fmt, some, reply_tables.submissions(some))


def _watched(work: Sequence[Any], doing: str) -> Iterator[Any]:
    """A bar on a terminal. Elsewhere, as in CI, a line for each tenth."""
    with progress.bar(len(work), doing) as bar:
        for done, each in enumerate(work):
            if bar.disable and done % (len(work) // 10 + 1) == 0:
                note(f"{doing} run {done + 1} of {len(work)}")
            yield each
            bar.update()
