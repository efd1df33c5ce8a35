"""A valid submission to start from, made only of what the uploader may see."""

import json
import re
from itertools import chain, cycle

from leaderboard.reading.model import Target
from leaderboard.reading.upload import Upload

# Needs no quoting in CSV, and no spreadsheet takes it for a formula.
_PLAIN = re.compile(r"\w(?:[\w .:/#-]*\w)?")


def sample_submission(target: Target) -> Upload:
    task_type = target.task_type()
    values = task_type.sample_rows()
    rows = [{task_type.sample_id_column: item, **value} for item, value in zip(target.ids, cycle(values))]
    if task_type.known().free_text and not target.has_ids:
        return Upload("sample.txt", "".join(f"{row['prediction']}\n" for row in rows).encode())
    shown = [list(map(task_type.shown, value.values())) for value in values]
    table = [list(rows[0]), *([item, *cells] for item, cells in zip(target.ids, cycle(shown)))]
    if all(map(_PLAIN.fullmatch, chain.from_iterable(table))):
        text = "".join(",".join(row) + "\n" for row in table)
        # Without the mark, Excel reads UTF-8 as its local code page.
        return Upload("sample.csv", text.encode("utf-8" if text.isascii() else "utf-8-sig"))
    return Upload("sample.jsonl", "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())
