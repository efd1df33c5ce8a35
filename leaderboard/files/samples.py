"""A valid submission to start from, made only of what the uploader may see."""

import json
import re
from itertools import cycle

from leaderboard.files.model import Target
from leaderboard.formats.upload import Upload

# Needs no quoting in CSV, and no spreadsheet takes it for a formula.
_PLAIN = re.compile(r"\w(?:[\w .:/#-]*\w)?")


def sample_submission(target: Target) -> Upload:
    task_type = target.task_type()
    values = task_type.sample_rows()
    rows = [{"id": item, **value} for item, value in zip(target.ids, cycle(values))]
    if task_type.hints().free_text and not target.has_ids:
        return Upload("sample.txt", "".join(f"{row['prediction']}\n" for row in rows).encode())
    table = [
        list(rows[0]),
        *([task_type.shown(cell) if name != "id" else cell for name, cell in row.items()] for row in rows),
    ]
    if all(_PLAIN.fullmatch(cell) for row in table for cell in row):
        text = "".join(",".join(row) + "\n" for row in table)
        # Without the mark, Excel reads UTF-8 as its local code page.
        return Upload("sample.csv", text.encode("utf-8" if text.isascii() else "utf-8-sig"))
    return Upload("sample.jsonl", "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())
