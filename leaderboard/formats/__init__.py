"""One file's bytes to sheets of cells, in the format that its content and its name point to. No task is known here."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from leaderboard.formats.archives import is_zip
from leaderboard.formats.decode import to_text
from leaderboard.formats.headers import Hints
from leaderboard.formats.json import is_json, read_json, read_typed_json
from leaderboard.formats.limits import Limits
from leaderboard.formats.mteval import is_mteval, mteval_segments
from leaderboard.formats.parquet import read_parquet
from leaderboard.formats.refusal import EMPTY, Refused, listing, quote, refusal
from leaderboard.formats.sheet import Sheet
from leaderboard.formats.text import read_text
from leaderboard.formats.upload import Upload
from leaderboard.formats.wmt import Part, is_xml, read_wmt, wmt_segments
from leaderboard.formats.workbook import read_workbook

_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as xlsx or CSV",
    rb"%PDF-\d": "a PDF; send the predictions as text, CSV or JSON",
    rb"\{\\rtf": "rich text (RTF); save it as plain text",
    rb"\x93NUMPY": "a NumPy array; write it with numpy.savetxt",
    rb"\x80[\x02-\x05]": "a Python pickle, which is never loaded; write CSV or JSON",
    rb"ARROW1\x00": "an Arrow or Feather file; write Parquet or CSV",
    rb"7z\xbc\xaf|Rar!\x1a|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd": "compressed in a way that is not read; use zip or gzip",
    rb"version https://git-lfs": "a Git LFS pointer, not the file itself; run git lfs pull",
}


def read_sheets(file: Upload, part: Part, hints: Hints, limits: Limits, notes: list[str]) -> tuple[list[Sheet], bool]:
    """The file's sheets, and whether they are systems, to be read all, rather than worksheets, to choose from."""
    data, suffix, notes = file.data, suffix_of(file), list(notes)
    if not data:
        raise refusal(EMPTY)
    if is_zip(data):
        return read_workbook(data, hints, limits, notes), False
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:100]):
        return [read_parquet(data, limits, notes, typed=hints.typed)], False
    for magic, what in _OTHER_FORMATS.items():
        if re.match(magic, data):
            raise refusal(f"this is {what}")
    text, not_unicode = to_text(data, notes)
    if not_unicode and hints.free_text:
        raise Refused("", [not_unicode])
    text, first = _unfenced(text, notes)
    if not text:
        raise refusal(EMPTY)
    if are_systems := is_xml(text, suffix):
        segments = (mteval_segments if is_mteval(text) else wmt_segments)("\n" * (first - 1) + text, limits)
        sheets = read_wmt(segments, part, limits, notes)
    elif is_json(text, suffix, hints):
        sheets = [(read_typed_json if hints.typed else read_json)(text, first, hints, limits, notes)]
    elif hints.own_format and (own := hints.own_format("\n" * (first - 1) + text, hints, limits)) is not None:
        sheets = [replace(own, notes=notes + own.notes)]
    else:
        sheets = [read_text(text, suffix, first, hints, limits, notes)]
    limits.check("items", len(sheets[0]))
    return [replace(sheet, not_unicode=not_unicode) for sheet in sheets], are_systems


def suffix_of(file: Upload) -> str:
    return PurePosixPath(file.name).suffix.lower()


def is_named_as_table(file: Upload) -> bool:
    return suffix_of(file) in (".csv", ".tsv", ".xlsx")


def one_sheet(sheets: list[Sheet], fitting: list[Sheet]) -> Sheet:
    """The only sheet, or the only one of a workbook that fits."""
    if len(sheets) == 1:
        return sheets[0]
    if len(fitting) != 1:
        titles = listing([sheet.title or "" for sheet in fitting or sheets])
        raise refusal(f"the data could be on any of the worksheets {titles}; keep only one")
    return fitting[0].noting(f"read only the worksheet {quote(fitting[0].title or '')}")


def _unfenced(text: str, notes: list[str]) -> tuple[str, int]:
    """The text without a Markdown code fence around it, and the number of its first line."""
    opening = re.match(r"```\w*[ \t]*\n", text)
    if opening and text.rstrip().endswith("\n```") and text.count("```") == 2:
        notes.append("ignored the code fence around the file")
        return text.rstrip()[opening.end() : -3], 2
    return text, 1
