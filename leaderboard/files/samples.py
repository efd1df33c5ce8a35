"""A valid submission to start from, made only of what the uploader may see."""

import json
import re
from itertools import cycle

from leaderboard.files.model import Target
from leaderboard.formats.upload import Upload

# Needs no quoting in CSV, and no spreadsheet takes it for a formula.
_PLAIN = re.compile(r"\w(?:[\w .:/#-]*\w)?")
_OUTPUT = "Replace this with the output of your system"


def sample_submission(target: Target) -> Upload:
    """The task's labels in turn, or a stand-in text, for every item."""
    if target.type == "generation" and not target.has_ids:
        return Upload("sample.txt", f"{_OUTPUT}\n".encode() * len(target.ids))
    values = [_OUTPUT] if target.type == "generation" else list(target.labels or ["example"])
    rows = zip(target.ids, cycle(values))
    if all(map(_PLAIN.fullmatch, [*values, *target.ids])):
        text = "id,prediction\n" + "".join(f"{item},{value}\n" for item, value in rows)
        # Without the mark, Excel reads UTF-8 as its local code page.
        return Upload("sample.csv", text.encode("utf-8" if text.isascii() else "utf-8-sig"))
    records = ({"id": item, "prediction": [value] if target.type == "multilabel" else value} for item, value in rows)
    return Upload("sample.jsonl", "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in records).encode())
