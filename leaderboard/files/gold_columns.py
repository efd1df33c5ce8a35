"""What a gold file's columns are, and what kind of task it is for. There is no task yet to check a guess against."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from leaderboard.files.columns import coco_id, names_of
from leaderboard.files.ids import are_distinct
from leaderboard.files.labels import split_labels
from leaderboard.files.model import TaskType
from leaderboard.formats.headers import (
    GROUP_ID,
    ID_ROLES,
    LABEL_NAME,
    TEXT_NAME,
    Role,
    counts_rows,
    is_mark,
    looks_like_ids,
    mostly,
    mostly_distinct,
)
from leaderboard.formats.normalise import number
from leaderboard.formats.refusal import listing, quote, refusal
from leaderboard.formats.sheet import SAMPLE, Cell, Sheet, as_text, texts

_TYPES = "--type classification, multilabel or generation"


def gold_id_column(sheet: Sheet) -> int | None:
    roles, names = sheet.roles(), names_of(sheet)
    if len(roles) == 1:
        if roles[0] is Role.ID:
            raise refusal('the file has ids and nothing else; add a column named "label" or "reference"')
        return None
    if (coco := coco_id(sheet)) is not None:
        return coco
    if "id" in names:
        return names.index("id")
    named = [at for at, role in enumerate(roles) if role is Role.ID]
    unique = [at for at in named if are_distinct(texts(sheet.columns[at]))]
    if found := unique or [at for at in named if not GROUP_ID.fullmatch(names[at])]:
        return found[0]
    for at, role in enumerate(roles):
        if role is Role.INDEX or (role is Role.UNNAMED and at == 0 and not counts_rows(sheet.columns[at])):
            return at
    unknown = [at for at, role in enumerate(roles) if role is Role.UNKNOWN]
    if sheet.header:
        return 0 if unknown[:1] == [0] and looks_like_ids(sheet.sample(0), digits=False) else None
    for digits in (True, False):
        for at in unknown:
            if looks_like_ids(sheet.sample(at), digits):
                return at
    # Ids that repeat, once for each reference.
    return 0 if all(re.fullmatch(r"\S*\d\S*", value) for value in sheet.sample(0)) else None


def gold_value_columns(sheet: Sheet, ids: int | None, task_type: TaskType | None) -> list[int]:
    """One column, one for each reference, or one of 0 and 1 for each label."""
    roles, names = sheet.roles(), names_of(sheet)
    free = [at for at, role in enumerate(roles) if at != ids and (role not in ID_ROLES or at == len(roles) - 1)]
    free = [at for at in free if roles[at] is not Role.ID]
    unknown = [at for at in free if roles[at] in (Role.UNKNOWN, Role.UNNAMED)]
    if task_type in ("generation", None) or not unknown:
        unknown += [at for at in free if roles[at] is Role.TEXT]
    tiers = ([at for at in free if roles[at] is role] for role in (Role.GOLD, Role.VALUE, Role.PREDICTION))
    found = next(filter(None, tiers), unknown)
    # Beside the gold there may be slices with names like "topic".
    if task_type == "generation":
        found = [at for at in found if not LABEL_NAME.search(names[at])] or found
    elif task_type or not any(TEXT_NAME.search(names[at]) for at in found):
        found = [at for at in found if names[at] in ("label", "labels")] or found
    if "correct" in names and found and all(roles[at] is Role.VALUE and names[at] != "label" for at in found):
        # In a submission it would say whether the prediction is right. Here it may be the answer.
        found += [at for at in free if names[at] == "correct" and not all(map(is_mark, sheet.sample(at)))]
    if not found and len(free) == 1 and roles[free[0]] is Role.EXTRA and names[free[0]] not in ("split", "usage"):
        found = free
    if not found:
        raise refusal('no column holds the gold; name it "label" or "reference"')
    numbered = len({re.sub(r"_?\d+$|_[a-e]$", "", names[at]) for at in found}) == 1 and bool(sheet.header)
    if len(found) == 1 or (numbered and (task_type == "generation" or TEXT_NAME.search(names[found[0]]))):
        return found
    marks = [at for at in found if all(is_mark(value) for value in sheet.sample(at))]
    if task_type == "multilabel" and sheet.header and len(marks) > 1:
        return marks
    if task_type != "generation" and found == unknown:
        # Beside the sentences that were labelled, the labels are the one column whose values repeat.
        prose = [at for at in found if roles[at] is Role.TEXT or _is_prose(sheet.sample(at))]
        rest = [at for at in found if at not in prose]
        if len(rest) == 1 and not mostly_distinct(sheet.sample(rest[0])):
            return rest
    raise refusal(
        f"the gold could be in any of {listing([sheet.name(at) for at in found])}; in a header, name one column "
        '"label" or "reference" ("reference1", "reference2" for several), or for columns of 0 and 1 use the type '
        "multilabel"
    )


def check_first_row(sheet: Sheet, ids: int | None, column: int, task_type: TaskType) -> None:
    """Refuse a table without a known header whose first row is unlike the rest: it may be a header all the same."""
    cells = texts(sheet.columns[column])
    if len(cells) < 5 or (ids is not None and any(map(str.isdigit, as_text(sheet.columns[ids][0])))):
        return
    if task_type == "generation":
        is_odd = (cells[0].isidentifier() or cells[0] == "0") and mostly(
            [len(text.split()) > 2 for text in cells[1:SAMPLE]], 0.9
        )
    else:
        once = [label for label, times in Counter(cells).items() if times == 1]
        is_odd = cells[0] in once and any(map(str.isalpha, cells[0])) and len(once) <= max(1, len(set(cells)) / 10)
        is_odd = is_odd and "," not in cells[0]
        # "0" is the header that pandas gives a Series.
        is_odd |= cells[0] == "0" and all(number(label) is None for label in set(cells[1:]))
    if is_odd:
        name = "reference" if task_type == "generation" else "label"
        raise refusal(
            f'{quote(cells[0])} could be a header or an item; start the file with a header that names it "{name}"',
            sheet.line(0),
        )


def _is_prose(values: Sequence[str]) -> bool:
    return mostly_distinct(values) and mostly([" " in value.strip() or _is_unspaced(value) for value in values])


def infer_type(sheet: Sheet, values: Sequence[int], among: Collection[TaskType]) -> TaskType:
    """`among` holds the types that the caller could use, and settles only what the file leaves open."""
    name = names_of(sheet)[values[0]]
    cells = sheet.columns[values[0]]
    may_be_text = "generation" in among and not LABEL_NAME.search(name)
    if may_be_text and (len(values) > 1 or len(set(among)) == 1 or _holds_texts(cells, name)):
        return "generation"
    distinct = dict.fromkeys(cells)
    if any(isinstance(cell, tuple) or re.match(r"""\s*\[(?:["'\d].*)?\]\s*$""", as_text(cell)) for cell in distinct):
        return "multilabel"
    for cell in distinct:
        if "," in as_text(cell):
            raise refusal(
                f"{quote(as_text(cell))} could be one label or several; "
                "say which with --type classification or --type multilabel",
                sheet.line(cells.index(cell)),
            )
    return "classification"


def _holds_texts(cells: Sequence[Cell], name: str) -> bool:
    """True for texts and False for labels; refuses what could be either."""
    sample = [cell for cell in cells[:: len(cells) // (5 * SAMPLE) + 1] if as_text(cell).strip()]
    parts = [part for cell in sample for part in (set(cell) if isinstance(cell, tuple) else [as_text(cell)])]
    pieces = [piece for cell in sample for piece in set(_pieces(cell))]
    wordy = mostly([len(part.split()) > 3 or (len(part) > 8 and _is_unspaced(part)) for part in parts])
    # "reference" is also what some call a column of gold labels.
    named = bool(TEXT_NAME.search(name))
    is_sure = not name.startswith("ref") or wordy or mostly_distinct(parts) or isinstance(cells[0], tuple)
    if (named and is_sure) or (wordy and mostly_distinct(pieces)):
        return True
    words = all(len(piece.split()) == 1 and not _is_unspaced(piece) for piece in pieces)
    if named or wordy or (mostly_distinct(pieces) and (len(pieces) > 20 or not words)):
        raise refusal(f"the gold could be labels or short texts; say which with {_TYPES}")
    return False


def _pieces(cell: Cell) -> Sequence[str]:
    return cell if isinstance(cell, tuple) else split_labels(as_text(cell))


def _is_unspaced(text: str) -> bool:
    """Whether this is a phrase in a script that does not part its words, such as Chinese, Japanese or Thai."""
    return len(re.findall("[\u0e00-\u109f\u1780-\u17ff\u3000-\u9fff]", text[:200])) > 5
