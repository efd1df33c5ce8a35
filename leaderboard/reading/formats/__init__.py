"""One file's bytes to tables. Magic bytes give the format, or else the suffix, or else the format's own marks.

Each format is one file here. None knows of tasks.
"""

import re
from dataclasses import replace

from leaderboard.reading.formats.archives import is_zip
from leaderboard.reading.formats.json import is_json, read_json
from leaderboard.reading.formats.mteval import is_mteval, mteval_segments
from leaderboard.reading.formats.parquet import read_parquet
from leaderboard.reading.formats.text import Text, read_text
from leaderboard.reading.formats.trn import read_trn
from leaderboard.reading.formats.wmt import Part, is_xml, read_wmt, wmt_segments
from leaderboard.reading.formats.workbook import read_workbook
from leaderboard.reading.known import Known
from leaderboard.reading.limits import Limits
from leaderboard.reading.refusal import Refused, refusal
from leaderboard.reading.table import Table
from leaderboard.reading.upload import File

_NOT_READ = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as xlsx or CSV",
    rb"%PDF-\d": "a PDF; send the predictions as text, CSV or JSON",
    rb"\{\\rtf": "rich text (RTF); save it as plain text",
    rb"\x93NUMPY": "a NumPy array; write it with numpy.savetxt",
    rb"\x80[\x02-\x05]": "a Python pickle, which is never loaded; write CSV or JSON",
    rb"ARROW1\x00": "an Arrow or Feather file; write Parquet or CSV",
    rb"7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd": "compressed in a way that is not read; use zip or gzip",
    rb"version https://git-lfs": "a Git LFS pointer, not the file itself; run git lfs pull",
}


def read(file: File, part: Part, known: Known, limits: Limits, notes: list[str]) -> list[Table] | Text:
    """A text that is in none of the formats is lines or a table, which is for `layout` to find."""
    start = file.read(100)
    if is_zip(start):
        return read_workbook(file.read(), limits, notes)
    if start.startswith(b"PAR1") and b"\0" in start:
        return [read_parquet(file.read(), limits, notes, typed=known.typed)]
    for magic, what in _NOT_READ.items():
        if re.match(magic, start):
            raise refusal(f"this is {what}")
    text = read_text(file, notes)
    if text.not_unicode and known.free_text:
        raise Refused("", [text.not_unicode])
    if is_xml(text):
        limits.check("document_bytes", file.size)
        segments = (mteval_segments if is_mteval(text.head) else wmt_segments)(text.whole(), limits)
        tables = read_wmt(segments, part, limits, notes)
        limits.check("items", len(tables[0]))
        return tables
    table = _table_in(text, known, limits, notes)
    return text if table is None else [replace(table, notes=notes, not_unicode=text.not_unicode)]


def _table_in(text: Text, known: Known, limits: Limits, notes: list[str]) -> Table | None:
    if text.file.suffix == ".trn" and not known.has_no_ids:
        return read_trn(text, limits, notes)
    if is_json(text, known):
        return read_json(text, known, limits, notes)
    return known.own_format(text, known, limits) if known.own_format else None
