"""The logs of lm-evaluation-harness and Inspect. They are read an item at a time, and nothing in them is run."""

from leaderboard.reading.formats.archives import is_eval
from leaderboard.reading.formats.logs import condensed, inspect_ai, lm_eval
from leaderboard.reading.formats.logs.model import Figure, Log, LogItem, Reading, Spool
from leaderboard.reading.upload import File

__all__ = ["Figure", "Log", "LogItem", "Reading", "Spool", "read_log"]

_HEAD = 2**20


def read_log(file: File, reading: Reading) -> Log | None:
    """None if the file has the marks of no log."""
    if is_eval(file):
        return inspect_ai.read_eval(file, reading)
    if not file.read(100).lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"[")):
        return None
    head = file.read(_HEAD).decode("utf-8-sig", "replace")
    if head.startswith('{"doc_id"') and "\n" not in head:  # a long context comes before the marks
        head = file.read(reading.limits.log_item_bytes).decode("utf-8", "replace")
    if condensed.is_condensed(head):
        return condensed.read(file, reading)
    if inspect_ai.is_json(head):
        return inspect_ai.read_json(file, reading)
    return lm_eval.read_samples(file, None, reading) if lm_eval.is_samples(head) else None
