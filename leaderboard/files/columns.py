"""Which column of a file holds the ids, and where the declared columns are."""

import re
from collections.abc import Sequence

from leaderboard.errors import Wording
from leaderboard.files.ids import UNKNOWN
from leaderboard.files.model import Target
from leaderboard.formats.arrow import are_distinct
from leaderboard.formats.headers import Hints, is_table_of_marks
from leaderboard.formats.looks import are_numbers, counts_rows, looks_like_ids, mostly, mostly_distinct
from leaderboard.formats.normalise import is_fraction, number
from leaderboard.formats.refusal import listing, quote, refusal
from leaderboard.formats.roles import GROUP_ID, ID_ROLES, Role
from leaderboard.formats.sheet import Sheet
from leaderboard.formats.wmt import segment_id

_DOCUMENT = re.compile("doc(?:ument)?(?:_?id)?")
_SEGMENT = re.compile("seg(?:ment)?_?id|seg")


def with_segment_ids(sheet: Sheet) -> Sheet:
    """Add an id column to a table that, like WMT's XML, numbers segments within documents."""
    names = sheet.plain_names
    documents, segments = ([at for at, name in enumerate(names) if p.fullmatch(name)] for p in (_DOCUMENT, _SEGMENT))
    if not (documents and segments) or "id" in names or len(set(sheet.columns[segments[0]])) == len(sheet):
        return sheet
    pairs = zip(sheet.text(documents[0]), sheet.text(segments[0]), strict=True)
    return sheet.with_column("id", [segment_id(document.strip(), segment.strip()) for document, segment in pairs])


def coco_id(sheet: Sheet) -> int | None:
    """In COCO's layout, "id" numbers the caption and "image_id" is the item."""
    names = sheet.plain_names
    return names.index("image_id") if "image_id" in names and "caption" in names else None


def id_column(sheet: Sheet, target: Target, hints: Hints) -> int | None:
    """None only for a table that has no ids at all: one whose ids are wrong must not be read by row order."""
    roles, names = sheet.roles, sheet.plain_names
    if (coco := coco_id(sheet)) is not None or len(roles) == 1:
        return coco
    samples = [sheet.sample(column) for column in range(len(roles))]
    if hints.lists and sheet.header and is_table_of_marks([sheet.header, *zip(*samples, strict=True)]):
        return None
    named, indexes, unnamed = (sheet.having(sheet.all_columns, role) for role in ID_ROLES)
    others = sheet.having(sheet.all_columns, Role.UNKNOWN, Role.SOURCE, Role.TEXT)
    keys = [at for at in named if not GROUP_ID.fullmatch(names[at]) or mostly_distinct(samples[at])]

    # Small numbers match by chance, so a column of them never stands in for a column that is named as the ids.
    worded = [at for at in indexes + unnamed + others if not are_numbers(samples[at])]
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
        is_value = hints.is_value is not None and mostly(list(map(hints.is_value, samples[at])))
        is_key = looks_like_ids(samples[at], digits=not target.has_ids) or (spaced and mostly_distinct(samples[at]))
        if at == 0 and hints.is_value:
            # Ids that repeat, by mistake or because a spreadsheet rounded them, are ids still.
            is_key = is_key or all(number(value) is not None and not is_fraction(value) for value in samples[at])
        if roles[at] is not Role.UNKNOWN:
            is_key = target.has_ids and len(others) + len(unnamed) < len(roles) and looks_like_ids(samples[at])
        if is_key and not is_value and len(sheet) > 1:
            return at
    return None


def _best_match(sheet: Sheet, matching: Sequence[int], target: Target) -> int | None:
    column = matching[0]
    if len(matching) > 1:
        found = {at: target.index.find_all(sheet.text(at))[0].tolist() for at in matching}
        covered = {at: len(set(positions) - {UNKNOWN}) for at, positions in found.items()}
        best = [at for at in matching if covered[at] == max(covered.values())]
        # Row numbers that happen to be ids give way to a column that is plainly called "id".
        best = [at for at in best if sheet.plain_names[at] == "id"] or best
        if any(found[at] != found[best[0]] for at in best):
            raise refusal(f'the ids could be in any of {listing(sheet.choices(best))}; name the right one "id"')
        column = best[0]
    if sheet.roles[column] is Role.UNNAMED and counts_rows(sheet.columns[column]):
        positions = target.index.find_all(sheet.text(column))[0].tolist()
        if UNKNOWN in positions:
            return None
        scored = [position for position in positions if position >= 0]
        if scored != sorted(scored):
            raise refusal(
                "the unnamed first column could be ids or only row numbers, and the two put the rows in different "
                'orders; name it "id" or remove it'
            )
    return column


def gold_id_column(sheet: Sheet) -> int | None:
    roles, names = sheet.roles, sheet.plain_names
    if (coco := coco_id(sheet)) is not None or len(roles) == 1:
        return coco
    if "id" in names:
        return names.index("id")
    named, unknown = (sheet.having(sheet.all_columns, role) for role in (Role.ID, Role.UNKNOWN))
    unique = [at for at in named if are_distinct(sheet.text(at))]
    if found := unique or [at for at in named if not GROUP_ID.fullmatch(names[at])]:
        return found[0]
    for at, role in enumerate(roles):
        if role is Role.INDEX or (role is Role.UNNAMED and at == 0 and not counts_rows(sheet.columns[at])):
            return at
    if sheet.header:
        return 0 if unknown[:1] == [0] and looks_like_ids(sheet.sample(0), digits=False) else None
    keys = (at for digits in (True, False) for at in unknown if looks_like_ids(sheet.sample(at), digits))
    # Ids may also repeat, once for each reference.
    return next(keys, 0 if all(re.fullmatch(r"\S*\d\S*", value) for value in sheet.sample(0)) else None)


def free_columns(sheet: Sheet, ids: int | None) -> list[int]:
    """Those that may hold values. The values of a JSON mapping have no name, and neither has a row number."""
    roles, last = sheet.roles, len(sheet.columns) - 1
    free = (at for at, role in enumerate(roles) if role not in ID_ROLES or (at == last and role is not Role.ID))
    return [at for at in free if at != ids]


def declared_columns(sheet: Sheet, names: Sequence[str], setting: str) -> list[int]:
    found = list(map(sheet.find, names))
    if None in found:
        choices = sheet.choices(sheet.all_columns)
        message = f"{setting} names {quote(names[found.index(None)])}, and the file has only {listing(choices, 20)}"
        raise refusal(message, columns=choices)
    return [at for at in dict.fromkeys(found) if at is not None]


def present(sheet: Sheet, names: Sequence[str]) -> bool:
    """Whether a file has columns that were declared for another. Numbers count only where there is no header."""
    numbered = not sheet.header and len(sheet.columns) > 1
    by_name = (numbered or not name.isdigit() or name in (sheet.header or ()) for name in names)
    return bool(names) and all(by_name) and None not in map(sheet.find, names)


def refuse_gold_as_sources(sheet: Sheet, sources: Sequence[int], gold_columns: Sequence[str], wording: Wording) -> None:
    """Teams can download the sources, so those cannot be the records that a path to the gold leads into."""
    for name in map(sheet.name, sources):
        if any(gold.startswith(f"{name}.") for gold in gold_columns):
            raise refusal(f"{quote(name)} holds the gold; give the path to the inputs as {wording('source_column')}")
