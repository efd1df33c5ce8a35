"""Rebuild a benchmark from its archive, on the same site and under another slug."""

import io
import zipfile

from leaderboard.benchmarks.definitions import bundle
from leaderboard.files import Limits, Upload
from leaderboard.submissions import imports


def archive_of(site, *who, benchmark="topics", **query):
    content = site.request("GET", f"/api/v1/benchmarks/{benchmark}/export", *who, query_string=query).data
    return zipfile.ZipFile(io.BytesIO(content))


def rebuild(site, folder, *, asks=False):
    """A site asks first if the original has published the gold of scores that the new one hides."""
    archive_of(site, all="true").extractall(folder)
    folder = folder / "rebuild"
    definition = folder / "benchmark.toml"
    definition.write_text(definition.read_text("utf-8").replace('slug = "topics"', 'slug = "topics-again"'), "utf-8")

    def create(status=None):
        sent = {"file": (io.BytesIO(bundle.pack(folder)), "benchmark.zip")}
        return site.api("POST", "benchmarks", status=status, data=sent)

    if asks:
        site.agreeing(create)
    else:
        create()
    [table] = folder.glob("submissions.*")
    named = imports.named_files(imports.read_rows(Upload(table.name, table.read_bytes()), Limits())[0])
    attached = [(io.BytesIO((folder / name).read_bytes()), "attached") for name in named]
    sent = {"file": (io.BytesIO(table.read_bytes()), table.name), "attached": attached}
    site.api("POST", "benchmarks/topics-again/imports", data=sent)
    site.drain()
    return site


def boards_of(site, benchmark, **view):
    """Without what numbers the submissions."""
    board = site.board(benchmark=benchmark, **view)
    rows = [
        {key: row[key] for key in row if key not in ("submission", "submissions", "uploads", "key")}
        for row in board["rows"]
    ]
    return rows, board["columns"], board["resampled"]
