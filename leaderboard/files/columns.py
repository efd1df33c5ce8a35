"""Which column of a submission holds the ids, and which the predictions."""

import re
from collections.abc import Sequence
from dataclasses import replace

from leaderboard.files.ids import UNKNOWN
from leaderboard.files.model import Target
from leaderboard.formats.headers import (
    GROUP_ID,
    ID_ROLES,
    LABEL_NAME,
    Hints,
    Role,
    counts_rows,
    is_table_of_marks,
    looks_like_ids,
    mostly,
    mostly_distinct,
    plain,
)
from leaderboard.formats.normalise import fold, is_fraction, number
from leaderboard.formats.refusal import listing, quote, refusal
from leaderboard.formats.sheet import Cell, Sheet, texts
from leaderboard.formats.wmt import segment_id

_TIERS = ((Role.PREDICTION,), (Role.VALUE,), (Role.UNKNOWN, Role.UNNAMED, Role.TEXT))
_DOCUMENT = re.compile("doc(?:ument)?(?:_?id)?")
_SEGMENT = re.compile("seg(?:ment)?_?id|seg")


def names_of(sheet: Sheet) -> list[str]:
    return [plain(name) for name in sheet.header or [""] * len(sheet.columns)]


def with_segment_ids(sheet: Sheet) -> Sheet:
    """Add an id column to a table that, like WMT's XML, numbers segments within documents."""
    names = names_of(sheet)
    documents, segments = ([at for at, name in enumerate(names) if p.fullmatch(name)] for p in (_DOCUMENT, _SEGMENT))
    if not (sheet.header and documents and segments) or "id" in names:
        return sheet
    if len(set(sheet.columns[segments[0]])) == len(sheet):
        return sheet
    pairs = zip(texts(sheet.columns[documents[0]]), texts(sheet.columns[segments[0]]), strict=True)
    ids = [segment_id(document.strip(), segment.strip()) for document, segment in pairs]
    return replace(sheet, header=[*sheet.header, "id"], columns=[*sheet.columns, ids])


def coco_id(sheet: Sheet) -> int | None:
    """In COCO's layout, "id" numbers the caption and "image_id" is the item."""
    names = names_of(sheet)
    return names.index("image_id") if "image_id" in names and "caption" in names else None


def id_column(sheet: Sheet, target: Target, hints: Hints) -> int | None:
    """None only for a table that has no ids at all: one whose ids are wrong must not be read by row order."""
    roles, names = sheet.roles(), names_of(sheet)
    if len(roles) == 1:
        if roles[0] is Role.ID:
            raise refusal('the file has ids and nothing else; add a column named "prediction"')
        return None
    if (coco := coco_id(sheet)) is not None:
        return coco
    samples = [sheet.sample(column) for column in range(len(roles))]
    if hints.multilabel and sheet.header and is_table_of_marks([sheet.header, *zip(*samples, strict=True)]):
        return None
    named = [at for at, role in enumerate(roles) if role is Role.ID]
    indexes = [at for at, role in enumerate(roles) if role is Role.INDEX]
    unnamed = [at for at, role in enumerate(roles) if role is Role.UNNAMED]
    others = [at for at, role in enumerate(roles) if role in (Role.UNKNOWN, Role.SOURCE, Role.TEXT)]
    keys = [at for at in named if not GROUP_ID.fullmatch(names[at]) or mostly_distinct(samples[at])]

    # Small numbers match by chance, so a column of them never stands in for a column that is named as the ids.
    worded = [at for at in indexes + unnamed + others if not mostly([number(v) is not None for v in samples[at]])]
    for group in (named, worded) if keys and target.has_ids else (named, indexes, others, unnamed):
        if matching := [at for at in group if hints.holds_ids(samples[at])]:
            if keys and group is unnamed:
                break
            if group is indexes and not target.has_ids and counts_rows(sheet.columns[matching[0]]):
                return None
            return _best_match(sheet, matching, target)
    if keys or (named and len(roles) == 2):
        return next((at for at in keys if names[at] == "id"), (keys or named)[0])
    for at in indexes + unnamed:
        if not counts_rows(sheet.columns[at]) or (at in indexes and target.has_ids):
            return at
    spaced = target.has_ids and " " in target.ids[0]
    for at in others:
        is_label = hints.is_label is not None and mostly(list(map(hints.is_label, samples[at])))
        is_key = looks_like_ids(samples[at], digits=not target.has_ids) or (spaced and mostly_distinct(samples[at]))
        if at == 0 and hints.is_label:
            # Ids that repeat, by mistake or because a spreadsheet rounded them, are ids still.
            is_key = is_key or all(number(value) is not None and not is_fraction(value) for value in samples[at])
        if roles[at] is not Role.UNKNOWN:
            is_key = target.has_ids and len(others) + len(unnamed) < len(roles) and looks_like_ids(samples[at])
        if is_key and not is_label and len(sheet) > 1:
            return at
    return None


def _best_match(sheet: Sheet, matching: Sequence[int], target: Target) -> int | None:
    column = matching[0]
    if len(matching) > 1:
        found = {at: target.index.find_all(texts(sheet.columns[at]))[0].tolist() for at in matching}
        covered = {at: len(set(positions) - {UNKNOWN}) for at, positions in found.items()}
        best = [at for at in matching if covered[at] == max(covered.values())]
        # Row numbers that happen to be ids give way to a column that is plainly called "id".
        best = [at for at in best if names_of(sheet)[at] == "id"] or best
        if any(found[at] != found[best[0]] for at in best):
            raise refusal(f'the ids could be in any of {_named(sheet, best)}; name the right one "id"')
        column = best[0]
    if sheet.roles()[column] is Role.UNNAMED and counts_rows(sheet.columns[column]):
        positions = target.index.find_all(texts(sheet.columns[column]))[0].tolist()
        if UNKNOWN in positions:
            return None
        scored = [position for position in positions if position >= 0]
        if scored != sorted(scored):
            raise refusal(
                "the unnamed first column could be ids or only row numbers, and the two put the rows in different "
                'orders; name it "id" or remove it'
            )
    return column


def prediction_column(sheet: Sheet, ids: int | None, target: Target, hints: Hints) -> Sequence[Cell]:
    roles = sheet.roles()
    # The values of a JSON mapping have no name, and neither has a row number.
    free = [at for at, role in enumerate(roles) if at != ids and (role not in ID_ROLES or at == len(roles) - 1 > 0)]
    free = [at for at in free if roles[at] is not Role.ID] or ([0] if len(roles) == 1 else [])
    if not free:
        raise refusal(f'the file has {_named(sheet, range(len(roles)))} and no predictions; add a "prediction" column')
    if len(free) > 1 and (marked := _indicator_columns(sheet, free, target)) is not None:
        return marked
    candidates = _label_columns(sheet, free, hints) if hints.is_label else _text_columns(sheet, free)
    if any(list(sheet.columns[at]) != list(sheet.columns[candidates[0]]) for at in candidates[1:]):
        raise refusal(
            f"the predictions could be in any of {_named(sheet, candidates)}; "
            'keep only one of them, under a header that names it "prediction"'
        )
    if len(roles) > 1 + (ids is not None):
        others = [at for at in range(len(roles)) if at not in (ids, candidates[0])]
        sheet.notes.append(f"read the predictions from {quote(sheet.name(candidates[0]))}, not {_named(sheet, others)}")
    return sheet.columns[candidates[0]]


def _label_columns(sheet: Sheet, free: list[int], hints: Hints) -> list[int]:
    """The columns that could be the predictions. "label" may be one, or a copy of the gold beside the real one."""
    roles = sheet.roles()
    predicted, named, unknown = (_with_role(roles, free, *group) for group in _TIERS)
    holding = [at for at in free if _holds_labels(sheet.sample(at), hints)]
    if "premise" in (names := names_of(sheet)):
        predicted = [at for at in predicted if names[at] != "hypothesis"]
    scores = [at for at in free if at not in holding and mostly(list(map(is_fraction, sheet.sample(at))))]
    if predicted and not set(predicted) & set(holding):
        candidates = predicted
    elif predicted or named:
        rivals = [at for at in unknown if not predicted and _holds_labels(sheet.sample(at), hints, 0.99)]
        pool = sorted(predicted + named + [at for at in rivals if len(set(sheet.sample(at))) > 1])
        candidates = [at for at in pool if at in holding] or pool
    else:
        pool = unknown or scores or free
        candidates = [at for at in pool if at in holding] or [at for at in pool if roles[at] is not Role.TEXT] or pool
    if sum(at in scores for at in candidates) > 1:
        raise refusal(f"{_named(sheet, candidates)} hold probabilities or scores; send one column of labels")
    return candidates


def _text_columns(sheet: Sheet, free: list[int]) -> list[int]:
    roles, names = sheet.roles(), names_of(sheet)
    predicted, named, unknown = (_with_role(roles, free, *group) for group in _TIERS)
    named = [at for at in named if not LABEL_NAME.search(names[at])] if len(free) > 1 else named
    numeric = [at for at in free if mostly([number(value) is not None for value in sheet.sample(at)], 0.9)]
    predicted = [at for at in predicted if at not in numeric] or predicted
    worded = [at for at in unknown if at not in numeric]
    if not predicted and [names[at] for at in named] == ["target"]:
        # As often the reference as the output.
        named += [at for at in worded if roles[at] is Role.UNKNOWN and mostly_distinct(sheet.sample(at))]
    if candidates := sorted(predicted + named) or worded or unknown:
        return candidates
    if len(roles) > 1 and roles[free[0]] in (Role.SOURCE, Role.EXTRA):
        raise refusal(f'the file has {_named(sheet, free)} but no outputs; name their column "prediction"')
    return free


def _with_role(roles: Sequence[Role], columns: Sequence[int], *wanted: Role) -> list[int]:
    return [at for at in columns if roles[at] in wanted]


def _holds_labels(sample: Sequence[str], hints: Hints, share: float = 0.5) -> bool:
    filled = [value for value in sample if value.strip()]
    return hints.is_label is not None and mostly(list(map(hints.is_label, filled)), share)


def _indicator_columns(sheet: Sheet, free: Sequence[int], target: Target) -> list[Cell] | None:
    """Predictions from a column of 0 and 1 for each label."""
    if not sheet.header or target.label_set is None:
        return None
    labels = {at: label for at in free if (label := target.label_set.find(sheet.header[at]))}
    roles = sheet.roles()
    if len(labels) < 2 or any(roles[at] in (Role.PREDICTION, Role.VALUE) for at in free if at not in labels):
        return None
    return list(marked_labels(sheet, labels))


def marked_labels(sheet: Sheet, labels: dict[int, str]) -> list[tuple[str, ...]]:
    """Each row's labels, where `labels` gives the label that each column of 0 and 1 stands for."""
    chosen: list[list[str]] = [[] for _ in range(len(sheet))]
    for column, label in labels.items():
        values = texts(sheet.columns[column])
        marks = {value: {"true": 1, "false": 0}.get(fold(value), number(value)) for value in set(values)}
        for row, value in enumerate(values):
            if marks[value] not in (0, 1):
                raise refusal(
                    f"the column for the label {quote(label)} holds {quote(value)}; "
                    "send labels, or only 0 and 1 in such columns, rather than probabilities or scores",
                    sheet.line(row),
                )
            if marks[value]:
                chosen[row].append(label)
    sheet.notes.append("read a column of 0 and 1 for each label")
    return list(map(tuple, chosen))


def _named(sheet: Sheet, columns: Sequence[int]) -> str:
    return listing([sheet.name(at) for at in columns])
