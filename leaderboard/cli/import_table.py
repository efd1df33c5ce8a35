"""The `import` command."""

from pathlib import Path

import click

from leaderboard import files
from leaderboard.cli import asking, progress
from leaderboard.cli.connection import connect
from leaderboard.cli.output import emit, format_option, note
from leaderboard.cli.progress import no_wait_option
from leaderboard.errors import Invalid
from leaderboard.table_output import OutputTable


@click.command("import")
@click.argument("slug", metavar="BENCH")
@click.argument("table", type=click.Path(path_type=Path))
@no_wait_option
@asking.yes_option
@format_option
def import_table(slug: str, table: Path, no_wait: bool, yes: bool, fmt: str) -> None:
    """Bring in old submissions and reported numbers with their real dates. Importing twice adds nothing.

    TABLE has the columns task, team, system, track and date, and in each row either a file (relative to the table)
    or a metric, value and source. A metric that the task does not compute also needs a scale ("0 to 100" or
    "unbounded") and a direction ("higher" or "lower").
    """
    from leaderboard.submissions import imports

    upload = files.Upload(table.name, table.read_bytes())
    rows = imports.read_rows(upload, files.Limits.from_env())[0]
    for line, row in rows:
        if row["file"] and not (table.parent / row["file"]).is_file():
            raise Invalid(f'{table.name}, line {line}: there is no file "{row["file"]}" in the table\'s folder')
    named = imports.named_files(rows)
    sent = [("file", (upload.name, upload.data))]
    sent += [("attached", ("attached", (table.parent / name).read_bytes())) for name in named]
    with connect(scores=not no_wait) as client:
        reply = asking.call(client, yes, "POST", "benchmarks", slug, "imports", files=sent)
        finished = progress.for_submissions(client, [] if no_wait else [{"id": each} for each in reply["submissions"]])
    for text in reply["notes"]:
        note(f"note: {text}")
    failed = [each for each in finished if each["status"] == "failed"]
    for each in failed:
        note(f"error: {each['system']}: {each['error']}")
    counts = [reply["files"], reply["reported"], reply["already_there"]]
    emit(fmt, reply, OutputTable(["files added", "numbers added", "already there"], [counts]))
    if failed:
        raise SystemExit(1)
