"""A benchmark's record as a zip that needs no server: the SQL tables as Parquet, and its boards as pages."""

import io
import zipfile
from contextlib import suppress
from pathlib import Path

from flask import render_template

from leaderboard.accounts.viewer import Viewer
from leaderboard.analysis import release
from leaderboard.benchmarks.access.schemas import describe
from leaderboard.benchmarks.record.site import Site
from leaderboard.errors import Forbidden, Invalid
from leaderboard.standings import boards, schemas

_STATIC = Path(__file__).resolve().parent.parent / "static"


def _listings(site: Site, viewer: Viewer, slug: str) -> dict[str, tuple[str, schemas.Listing]]:
    """Each page's file name, to its title and its view: every board, on each split that may be seen."""
    rules = site.today(slug).rules
    # Each board's part of a file name, its title and its options. A group's name may not be fit for a file.
    wanted: list[tuple[str, str, dict[str, str]]] = [("overall", "Overall", {})] if len(rules.live_tasks) > 1 else []
    wanted += [(f"group-{number}", group, {"group": group}) for number, group in enumerate(rules.groups, 1)]
    wanted += [(f"task-{task.slug}", task.title, {"task": task.slug}) for task in rules.tasks]
    found: dict[str, tuple[str, schemas.Listing]] = {}
    for stem, title, options in wanted:
        with suppress(Invalid, Forbidden):  # there is no overall board, or not yet
            board = boards.standings(site, viewer, slug, schemas.Listing.model_validate(options))
            splits = boards.visible_splits(board)
            for split in sorted(splits, key=lambda split: split != board.split):
                name = "index" if not found else f"{split}-{stem}"
                listing = schemas.Listing.model_validate(options | {"split": split})
                found[f"{name}.html"] = (f"{title} ({split})" if len(splits) > 1 else title), listing
    return found


def build(site: Site, viewer: Viewer, slug: str, *, outputs: bool, teams_agreed: bool) -> bytes:
    """With `outputs`, also those of the tasks whose gold is published, in a folder that rebuilds their boards."""
    import pyarrow.parquet

    from leaderboard.standings import sql_tables

    info = describe(site, viewer, site.today(slug), labels=False)
    pages = _listings(site, viewer, slug)
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, table in sql_tables.tables(site, viewer, [site.today(slug)]).items():
            pyarrow.parquet.write_table(table, parquet := io.BytesIO())
            archive.writestr(f"{name}.parquet", parquet.getvalue())
        for name, (_, listing) in pages.items():
            board = schemas.board(boards.standings(site, viewer, slug, listing), listing)
            context = {"info": info, "board": board, "pages": pages, "current": name}
            archive.writestr(name, render_template("archived.html", archived=True, to=None, **context))
        for name in ("site.css", "standings.css", "icon.svg"):
            archive.write(_STATIC / name, name)
        today = site.today(slug)
        if outputs and (released := release.tasks_of(site, viewer, today)):
            for name, content in release.files(site, today, released, teams_agreed=teams_agreed):
                archive.writestr(f"rebuild/{name}", content, compresslevel=1)
    return out.getvalue()
