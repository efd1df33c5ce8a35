"""The `submit` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from leaderboard.benchmarks.access.release_notice import RELEASE_NOTICE
from leaderboard.cli import asking, progress
from leaderboard.cli.connection import connect, split_target
from leaderboard.cli.options import Options
from leaderboard.cli.output import emit, format_option, note
from leaderboard.client.batch import Batch, Upload
from leaderboard.client.client import lateness, uploads_of
from leaderboard.standings import reply_tables

meta_option = click.option("--meta", metavar="NAME=VALUE", multiple=True, help="One of the benchmark's fields.")


def metadata_of(pairs: Sequence[str]) -> dict[str, str]:
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise click.UsageError(f'--meta takes NAME=VALUE, not "{malformed[0]}"')
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in pairs)}


@click.command()
@click.argument("target", metavar="BENCH[/TASK]")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--system", help="The system's name. By default the one in the file, or else the file's.")
@click.option("--track", help="By default the benchmark's first.")
@click.option(
    "--prediction-column", metavar="C", multiple=True, help="The column of predictions: a name, number or dotted path."
)
@click.option("--as-is", is_flag=True, help="Send outputs that look like a mistake, such as with </s>, as they are.")
@meta_option
@click.option("--description", help="A few words on the system.")
@click.option("--paper-url", help="A link to its paper.")
@click.option("--code-url", help="A link to its code.")
@click.option("--check", is_flag=True, help="Only check the files: store and score nothing.")
@click.option("--try", "trial", is_flag=True, help="Score the files and store nothing (organisers).")
@click.option("--no-wait", is_flag=True, help="Return once the files are stored.")
@click.option("--team", help="Submit for this team (organisers). By default one named like the system.")
@click.option("--submitted-at", metavar="TIME", help="Give it an earlier date (organisers).")
@click.option("--baseline", is_flag=True, help="Show it on the board without a rank (organisers).")
@asking.yes_option
@format_option
@click.pass_obj
def submit(options: Options, /, target: str, paths: tuple[Path, ...], no_wait: bool, fmt: str, **fields: Any) -> None:
    """Upload system outputs and wait for their scores.

    All the files are sent before any is waited for, and they count in the order given. One that is refused or cannot
    be sent does not stop the others; the exit status is then 1.

    \b
    leaderboard submit wmt22/de-en runs/*.txt
    leaderboard --url https://example.org --token TOKEN submit glue all-tasks.zip --system big-model
    """
    benchmark, _ = split_target(target)
    fields |= {"prediction_column": list(fields["prediction_column"]), "metadata": metadata_of(fields.pop("meta"))}
    trial, yes = fields.pop("trial"), fields.pop("yes")
    asks = bool(fields["team"]) and asking.at_terminal() and not yes
    stores = not (trial or fields["check"])
    waits = stores and not no_wait
    uploads = uploads_of(target, paths, fields)
    if options.token and not trial:  # without one, the sender owns the site
        note(f"note: {RELEASE_NOTICE}")
    with connect(scores=waits) as client:
        route = ("benchmarks", benchmark, "trials" if trial else "submissions")
        batch = Batch(client, route, {"ask": asks}, one_by_one=not stores)
        _send(batch, uploads, "uploading" if stores else "checking", yes)
        _report(uploads)
        replies = [reply for upload in uploads for reply in upload.replies]
        if waits:
            replies = progress.for_submissions(client, replies)
    for reply in replies:
        for text in reply["notes"]:
            note(f"{'warning' if text in reply.get('warnings', ()) else 'note'}: {reply['system']}: {text}")
        if reply["error"]:
            note(f"error: {reply['system']}: {reply['error']}")
    if replies or fmt == "json":
        emit(fmt, replies, reply_tables.submissions(replies))
    if any(upload.error for upload in uploads) or any(reply["status"] == "failed" for reply in replies):
        raise SystemExit(1)


def _send(batch: Batch, uploads: list[Upload], doing: str, yes: bool) -> None:
    """Files that have consequences, such as making a team, go again once those are agreed to."""
    while uploads:
        with progress.bar(len(uploads), doing) as bar:
            batch.send(uploads, bar.update)
        unagreed = {upload: upload.error for upload in uploads if asking.is_question(upload.error)}
        if uploads := list(unagreed):
            batch.params["agreed"] = asking.agree(unagreed[uploads[0]], yes)


def _report(uploads: list[Upload]) -> None:
    """Said before the wait for scores, since there may still be time to act."""
    late = [message for upload in uploads for reply in upload.replies if (message := lateness(reply))]
    for message in late:
        note(f"warning: {message}")
    failed = [upload for upload in uploads if upload.error]
    for upload in failed:
        note(f"error: {upload.problem}")
    if failed and len(uploads) > 1:
        note(f"error: {len(failed)} of the {len(uploads)} files did not go through")
