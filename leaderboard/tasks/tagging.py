"""Tagging: an item is a sentence, with a tag such as B-PER for each token. What is scored is the spans."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

from leaderboard.errors import Invalid
from leaderboard.formats.cells import Cell, Unusable, as_text
from leaderboard.formats.conll import CONLL, read_conll, top_rows
from leaderboard.formats.headers import Hints
from leaderboard.formats.looks import mostly
from leaderboard.formats.refusal import Problem, count, quote, refusal
from leaderboard.formats.roles import Role
from leaderboard.formats.sheet import SAMPLE, Sheet
from leaderboard.tasks.base import Fit, Rows, TaskType, named_gold
from leaderboard.tasks.label_set import split_labels
from scoring import ClassScores
from scoring.metrics.spans import TAG, Spans

MOST_DIFFERENCES = 100
_BETWEEN = re.compile(r"[\s,]+")


def _tags(cell: Cell) -> tuple[str, ...]:
    if isinstance(cell, tuple):
        return cell
    text = as_text(cell).strip()
    return tuple(split_labels(text) if text.startswith("[") else filter(None, _BETWEEN.split(text)))


def _are_tags(cell: Cell) -> bool:
    return mostly(list(map(TAG.fullmatch, _tags(cell)[:200])))


def _look_like_tagging(tags: Sequence[str]) -> bool:
    return "O" in tags and any("-" in tag for tag in tags) and mostly(list(map(TAG.fullmatch, tags)), 0.95)


def _spans(sentences: Sequence[Sequence[str]]) -> list[tuple[int, int, int, str]]:
    """Each span's sentence, its first and last token there, and its type."""
    spans = Spans.of(sentences)
    owners = spans.sentence()
    starts = (spans.lengths.cumsum() - spans.lengths)[owners]
    places = (each.tolist() for each in (owners, spans.first - starts, spans.last - starts))
    return list(zip(*places, (spans.kinds[kind] for kind in spans.kind), strict=True))


class Tagging(TaskType):
    name = "tagging"
    title = "Tagging (spans)"
    default_metrics = ("span_f1", "span_precision", "span_recall")
    template = "tasks/tagging.html"
    source_names = ("tokens", "words")

    def hints(self) -> Hints:
        return Hints(is_value=_are_tags, own_format=read_conll)

    def recognises(self, text: str) -> bool:
        top = top_rows(text)
        return [] in top and _look_like_tagging([row[-1] for row in top if row])

    def could_predict(self, sheet: Sheet, column: int) -> bool:
        return mostly(list(map(_are_tags, sheet.columns[column][:: len(sheet) // SAMPLE + 1])))

    def gold_columns(self, sheet: Sheet, free: list[int]) -> list[int]:
        if sheet.title == CONLL:
            return self._last_column(sheet, free, "gold_column")
        fitting = [at for at in free if self.could_predict(sheet, at)]
        found = named_gold(sheet, fitting) or fitting or named_gold(sheet, free)
        if len(found := found or [at for at in free if sheet.plain_names[at] not in self.source_names] or free) > 1:
            raise self.ambiguous(sheet, found, "gold")
        return found

    def prediction_columns(self, sheet: Sheet, free: list[int]) -> list[int]:
        if sheet.title == CONLL:
            return self._last_column(sheet, free, "prediction_column")
        return super().prediction_columns(sheet, free)

    def _last_column(self, sheet: Sheet, free: list[int], key: str) -> list[int]:
        """That is CoNLL's rule."""
        if sum(self.could_predict(sheet, at) for at in free) > 1:
            sheet.notes.append(f"read the tags of the last column; for another, give its number as {self.wording(key)}")
        return free[-1:]

    def fit(self, sheet: Sheet, columns: list[int]) -> Fit:
        sentences = list(map(_tags, sheet.columns[columns[0]][:: len(sheet) // SAMPLE + 1]))
        is_sure = max(map(len, sentences)) > 1 and _look_like_tagging(list(chain.from_iterable(sentences)))
        return Fit.OWN if is_sure else Fit.POSSIBLE if sheet.title == CONLL else Fit.NO

    def source_texts(self, cells: Sequence[Cell]) -> Sequence[str]:
        return [" ".join(cell) if isinstance(cell, tuple) else as_text(cell) for cell in cells]

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        cells = self.only_column(rows, columns, "gold")
        read = [("",) if isinstance(cell, Unusable) else _tags(cell) for cell in cells]
        if unknown := {tag for tag in set(chain.from_iterable(read)) if not TAG.fullmatch(tag)}:
            bad = [(row, at, tag) for row, tags in enumerate(read) for at, tag in enumerate(tags) if tag in unknown]
            rows.problems.add("tags", (_bad_tag(rows.sheet, *each) for each in bad), len(bad))
        return read

    def predictions(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        self.only_column(rows, columns, "prediction")
        read, sizes = self.references(rows, columns), self.sizes or ()
        matched = [(row, item) for row, item in enumerate(rows.items) if 0 <= item < len(sizes)]
        wrong = [row for row, item in matched if len(read[row]) != sizes[item]]
        # Where a sentence was split or joined, every later one is out of step, and only the first tells anything.
        rows.report(
            "lengths",
            wrong if len(read) == len(sizes) or rows.ids else wrong[:1],
            lambda row: (
                f"this sentence has {count(len(read[row]), 'tag')}, and the test set's has "
                f"{count(sizes[rows.items[row]], 'token')}; give each token one tag"
            ),
        )
        sheet = rows.sheet
        named = [
            at
            for at, name in enumerate(sheet.plain_names)
            if name in self.source_names or sheet.roles[at] is Role.SOURCE
        ]
        if named and self.sources and not rows.problems.total:
            given = self.source_texts(sheet.columns[named[0]])
            if differing := [row for row, item in matched if given[row].split() != self.sources[item].split()]:
                where = f"{count(len(differing), 'sentence')}, the first on line {sheet.line(differing[0])}"
                rows.note(
                    f"the tokens differ from the test set's in {where}; the tags are scored by their places",
                    warning=True,
                )
        return read

    def check_gold(self, references: Sequence[Any], notes: list[str], *, inferred: bool) -> None:
        if all(tag == "O" for tags in references for tag in tags):
            raise refusal(f"the gold has no span at all; check {self.wording('gold_column')}")

    @property
    def rows_per_item(self) -> int:
        return 2000

    def sizes_of(self, references: Sequence[Any]) -> list[int]:
        return list(map(len, references))

    def to_texts(self, reference: Any) -> Sequence[str]:
        return ("\n".join(reference),)

    def from_texts(self, stored: tuple[str, ...]) -> Any:
        return tuple(stored[0].split("\n")) if stored[0] else ()

    def gold_records(self, reference: Any) -> list[dict[str, Any]]:
        return [{"tags": reference}]

    def label_counts(self, references: Sequence[Any]) -> Counter[str]:
        return Counter(kind for *_, kind in _spans(references))

    def check_revision(self, changed: Sequence[tuple[str, Any, Any]]) -> None:
        if resized := [item for item, before, after in changed if len(before) != len(after)]:
            raise Invalid(
                f"the sentence {quote(resized[0])} has another length now, so no upload would fit it; drop it instead"
            )

    def stratum(self, reference: Any) -> Any:
        return sum(tag != "O" for tag in reference)

    def sample_rows(self) -> list[dict[str, Any]]:
        return [{"prediction": ("O",) * size} for size in self.sizes or [1]]

    def shown(self, value: Any) -> str:
        return " ".join(value)

    def spans(self, text: str, references: list[str]) -> list[tuple[str, bool]]:
        return [(f"{ours} ", ours == theirs) for ours, theirs in zip(text.split(), references[0].split(), strict=False)]

    def report(self, references: Sequence[Any], predictions: Sequence[Any]) -> dict[str, Any]:
        gold, predicted = set(_spans(references)), set(_spans(predictions))
        right, given, wanted = (Counter(kind for *_, kind in each) for each in (gold & predicted, predicted, gold))

        def scores(kind: str) -> ClassScores:
            precision, recall = right[kind] / (given[kind] or 1), right[kind] / (wanted[kind] or 1)
            f1 = 2 * right[kind] / (given[kind] + wanted[kind])
            return ClassScores(kind, precision, recall, f1, support=wanted[kind], predicted=given[kind])

        return {"classes": list(map(scores, sorted(given | wanted)))}

    def item_report(self, ids: Sequence[str], references: Sequence[Any], predictions: Sequence[Any]) -> dict[str, Any]:
        gold, predicted = set(_spans(references)), set(_spans(predictions))
        differing = [
            {
                "id": ids[item],
                "tokens": [first + 1, last + 1],
                "text": " ".join(self.sources[item].split(" ")[first : last + 1]) if self.sources else "",
                "type": kind,
                "only_in": "gold" if (item, first, last, kind) in gold else "prediction",
            }
            for item, first, last, kind in islice(sorted(gold ^ predicted), MOST_DIFFERENCES)
        ]
        return {"differing_spans": differing, "differing_span_count": len(gold ^ predicted)}


def _bad_tag(sheet: Sheet, row: int, place: int, tag: str) -> Problem:
    line, wanted = sheet.line(row), "give O, or a type after B-, I-, E- or S-, as in B-PER"
    if sheet.title == CONLL:
        return Problem((line or 0) + place, f"{quote(tag)} is no tag; {wanted}")
    return Problem(line, f"token {place + 1} of item {row + 1}: {quote(tag)} is no tag; {wanted}")
