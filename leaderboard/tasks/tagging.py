"""Tagging: an item is a sentence, with a tag such as B-PER for each token. What is scored is the spans."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

import numpy as np

from leaderboard.errors import Invalid
from leaderboard.reading.cells import Cell, NoText, all_text, as_text
from leaderboard.reading.columns import LONG, are_distinct, encoded, take
from leaderboard.reading.formats.conll import CONLL, SENTENCE_ID, TOKEN_NAME, read_conll
from leaderboard.reading.known import Known
from leaderboard.reading.notes import warning
from leaderboard.reading.refusal import Problem, count, listing, quote, refusal
from leaderboard.reading.spelling import fold, unambiguous
from leaderboard.reading.table import Table, mostly
from leaderboard.tasks.base import Fit, Rows, TaskType
from leaderboard.tasks.label_set import split_labels
from scoring import ClassScores
from scoring.arrays import run_starts
from scoring.metrics.spans import TAG, Spans

MOST_DIFFERENCES = 100
_BETWEEN = re.compile(r"[\s,]+")
_CHUNKS = {"NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
"""The types of CoNLL-2000's phrases, which CoNLL-2003 has in a column before that of its entities."""


class Sentences(NamedTuple):
    sizes: Sequence[int] = ()
    types: Sequence[str] = ()
    """Of the gold's spans. None are given if there are so many that they would tell of the items."""


def _tags(cell: Cell) -> tuple[str, ...]:
    if isinstance(cell, tuple):
        return cell
    text = "\0" if isinstance(cell, NoText) else as_text(cell).strip()
    return tuple(split_labels(text) if text.startswith("[") else filter(None, _BETWEEN.split(text)))


def _with_capital(tag: str) -> str:
    return tag.strip()[:1].upper() + tag.strip()[1:]


def _is_tag(text: str) -> bool:
    """A lone letter other than O is likelier to be a word."""
    return bool(TAG.fullmatch(_with_capital(text))) and (len(text) > 1 or text.isupper())


def _are_tags(cell: Cell) -> bool:
    return mostly(map(_is_tag, _tags(cell)[:200]))


def _types(tags: Iterable[str]) -> set[str]:
    return {tag[2:] for tag in set(tags) if TAG.fullmatch(_with_capital(tag)) and len(tag) > 2}


def _sampled_tags(table: Table, column: int) -> list[str]:
    return list(chain.from_iterable(map(_tags, table.some(column))))


def _look_like_tagging(tags: Sequence[str]) -> bool:
    return "O" in tags and bool(_types(tags)) and mostly(map(TAG.fullmatch, tags), 0.95)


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
    id_names = SENTENCE_ID.pattern
    gold_names = "(?:ner_)?tags?"
    claims_first = True
    suggests_gold = "commonest"

    @property
    def _form(self) -> Sentences:
        return self.form or Sentences()

    # Finding the columns.

    def known(self) -> Known:
        return Known(is_value=_are_tags, rows_share_ids=True, own_format=read_conll)

    def recognises(self, lines: Sequence[str]) -> bool:
        rows = [line.split() for line in lines if not line.startswith("#")]
        columns = ([row[at] for row in rows if len(row) >= -at] for at in range(-4, 0))
        return [] in rows and any(map(_look_like_tagging, columns))

    def claims(self, table: Table, columns: list[int]) -> bool:
        has_sentences = any(len(_tags(cell)) > 1 for cell in table.some(columns[0]))
        return has_sentences and _look_like_tagging(_sampled_tags(table, columns[0]))

    def fit(self, table: Table, column: int) -> Fit:
        tags = _sampled_tags(table, column)
        types = _types(tags)
        is_of_phrases = types and types <= _CHUNKS and types.isdisjoint(self._form.types)
        if not mostly(map(_is_tag, tags), 0.7):
            return Fit.NO
        return Fit.POSSIBLE if is_of_phrases else Fit.GOOD

    def gathered(self, table: Table, ids: int) -> Table:
        """A row for each token: a sentence's id stands in all its rows, or only in the first."""
        if (
            table.part_line
            or are_distinct(table.text(ids))
            or not all(all_text(table.some(at)) for at in table.all_columns)
        ):
            return table
        if any(len(_tags(cell)) > 1 and _are_tags(cell) for at in table.all_columns for cell in table.some(at)):
            return table
        return _by_sentence(table, ids)

    def _columns_of_tags(self, table: Table, free: list[int]) -> list[int]:
        fits = {at: self.fit(table, at) for at in free if at != table.source_column}
        best = max(fits.values(), default=Fit.NO)
        return [at for at in fits if fits[at] == best] if best else free[-1:]

    def gold_spread(self, table: Table, free: list[int]) -> list[int]:
        if table.title != CONLL:
            return []
        if len(found := self._columns_of_tags(table, free)) > 1 and table.differ(found):
            raise self.ambiguous(table, found, "gold")
        return found[-1:]

    def prediction_spread(self, table: Table, free: list[int]) -> list[int]:
        if table.title != CONLL:
            return []
        found = self._columns_of_tags(table, free)
        if len(found) > 1 and table.differ(found) and not self._is_for_conlleval(table, found):
            raise self.ambiguous(table, found, "prediction")
        return found[-1:]

    def _is_for_conlleval(self, table: Table, found: list[int]) -> bool:
        """Its input ends in the gold's tag and the predicted one. Files that number their tokens are of other kinds."""
        if found != list(table.all_columns[-2:]) or table.header or table.source_column == 1:
            return False
        # The columns are not in step with the gold if a sentence is missing, which is refused later.
        return self.gold is None or len(table) != len(self.gold) or _are_alike(table.columns[found[0]], self.gold)

    # Reading the values.

    def source_texts(self, cells: Sequence[Cell]) -> Sequence[str]:
        return list(map(_as_sentence, cells))

    def _read(self, rows: Rows, cells: Sequence[Cell], types: Sequence[str]) -> list[tuple[str, ...]]:
        spelled = _Spellings(types)
        read = [tuple(map(spelled.__getitem__, _tags(cell))) for cell in cells]
        if changed := [tag for tag, meant in spelled.items() if meant != tag and TAG.fullmatch(meant)]:
            rows.note(
                f"matched tags that are spelled differently, as {quote(changed[0])} to {quote(spelled[changed[0]])}"
            )
        if unknown := {tag for tag in spelled.values() if not TAG.fullmatch(tag)}:
            places = ((row, at, tag) for row, tags in enumerate(read) for at, tag in enumerate(tags) if tag in unknown)
            total = sum(map(unknown.__contains__, chain.from_iterable(read)))
            rows.problems.add("tags", (_bad_tag(rows.table, *place) for place in places), total)
        return read

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        return self._read(rows, self.only_column(rows, columns, "gold"), ())

    def predictions(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        cells, sizes = self.only_column(rows, columns, "prediction"), self._form.sizes
        read: Sequence[Any] = cells  # a long file's compact column, unless a tag needs mending
        if rows.table.title != CONLL or len(cells) < LONG or not self._are_well_spelled(cells):
            read = self._read(rows, cells, self._form.types)
        self._check_tokens(rows)
        wrong = [row for row, item in enumerate(rows.items) if 0 <= item < len(sizes) and len(read[row]) != sizes[item]]
        # Where a sentence was split or joined, every later one is out of step, and only the first tells anything.
        rows.report(
            "lengths",
            wrong if len(read) == len(sizes) or rows.ids else wrong[:1],
            lambda row: (
                f"this sentence has {count(len(read[row]), 'tag')}, and the test set's has "
                f"{count(sizes[rows.items[row]], 'token')}; give each token one tag"
            ),
        )
        return read

    def _are_well_spelled(self, cells: Sequence[Cell]) -> bool:
        spelled = _Spellings(self._form.types)
        return all(TAG.fullmatch(tag) and spelled[tag] == tag for tag in set(chain.from_iterable(map(_tags, cells))))

    def _check_tokens(self, rows: Rows) -> None:
        """A few tokens may differ, as when a tool has normalised them. The tags are scored by their places."""
        table, sources = rows.table, self.sources
        at = table.source_column if table.part_line else _token_column(table)
        if at is None or not sources or len(table) != len(sources):
            return
        given = zip(map(_as_sentence, table.columns[at]), rows.items, strict=True)
        unequal = (
            (row, text, sources[item]) for row, (text, item) in enumerate(given) if item >= 0 and text != sources[item]
        )
        differing = [(row, ours, theirs) for row, ours, theirs in unequal if ours.split() != theirs.split()]
        if differing:
            self._judge_tokens(rows, differing, sources)

    def _judge_tokens(self, rows: Rows, differing: list[tuple[int, str, str]], sources: Sequence[str]) -> None:
        known, line = set(sources), rows.table.line(differing[0][0])
        if len(moved := [row for row, ours, _ in differing if ours in known]) > 1:
            raise refusal(
                "the sentences are in another order than the test set's; sort them", rows.table.line(moved[0])
            )
        pairs = (zip(ours.casefold().split(), theirs.casefold().split(), strict=False) for _, ours, theirs in differing)
        if sum(one != other for one, other in chain.from_iterable(pairs)) > sum(self._form.sizes) / 2:
            self.doubt("most tokens differ from the test set's", "tag its sentences in their order")
        where = f"{count(len(differing), 'sentence')}, the first on line {line}"
        rows.note(warning(f"the tokens differ from the test set's in {where}; the tags are scored by their places"))

    def check_run(self, predictions: Sequence[Any], notes: list[str]) -> None:
        given, types = sorted(_types(chain.from_iterable(predictions))), self._form.types
        if given and types and set(types).isdisjoint(given):
            self.doubt(f"none of the types {listing(given)} is in this task", f"use {listing(types)}")

    def check_gold(self, table: Table, columns: list[int], references: Sequence[Any], *, inferred: bool) -> None:
        if all(tag == "O" for tags in references for tag in tags):
            raise refusal(f"the gold has no span at all; check {self.wording('gold_column')}")
        if len(references) > 4 and mostly((len(tags) == 1 for tags in references), 0.8) and not self.layout.id_column:
            remedy = f"put an empty line between sentences, or name their column with {self.wording('id_column')}"
            raise refusal(f"nearly every sentence would have one token; {remedy}")
        types = sorted(_types(chain.from_iterable(references)))
        by_fold = unambiguous(types, fold)
        if alike := [kind for kind in types if by_fold[fold(kind)] is None]:
            raise refusal(f"the types {listing(alike)} differ only in their spelling; write each type in one way")

    @property
    def rows_per_item(self) -> int:
        return 2000

    def form_of(self, references: Sequence[Any]) -> Sentences:
        types = sorted(_types(chain.from_iterable(references)))
        return Sentences(list(map(len, references)), types if len(types) <= 200 else ())

    # Storing and showing.

    def to_texts(self, reference: Any) -> Sequence[str]:
        return ("\n".join(reference),)

    def from_texts(self, stored: tuple[str, ...]) -> Any:
        return tuple(map(sys.intern, stored[0].split("\n"))) if stored[0] else ()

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
        """The first tokens show the types."""
        tags = chain((f"B-{kind}" for kind in self._form.types), repeat("O"))
        return [{"prediction": tuple(islice(tags, size))} for size in self._form.sizes or [1]]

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


class _Spellings(dict[str, str]):
    """Each tag as the task spells it: B-per is its B-PER, as a label would be. Tokens then share their tags' memory."""

    def __init__(self, types: Sequence[str]) -> None:
        self._types = unambiguous(types, fold)

    def __missing__(self, given: str) -> str:
        tag = _with_capital(given)
        self[given] = tag[:2] + (self._types.get(fold(tag[2:])) or tag[2:]) if TAG.fullmatch(tag) else given
        return self[given]


def _as_sentence(cell: Cell) -> str:
    return " ".join(cell) if isinstance(cell, tuple) else as_text(cell)


def _token_column(table: Table) -> int | None:
    return next((at for at, name in enumerate(table.plain_names) if TOKEN_NAME.fullmatch(name)), None)


def _by_sentence(table: Table, ids: int) -> Table:
    keys, codes = encoded(table.text(ids))
    filled = np.flatnonzero(np.array([bool(key.strip()) for key in keys])[codes])
    starts = np.union1d([0], filled[run_starts(codes[filled])])
    gathered = table.gathered(starts)
    columns = [take(keys, codes[starts]) if at == ids else gathered.columns[at] for at in table.all_columns]
    return replace(gathered, columns=columns, id_column=ids, source_column=_token_column(table))


def _are_alike(cells: Sequence[Cell], gold: Sequence[tuple[str, ...]]) -> bool:
    """Whether the same tokens are outside all spans, whatever the scheme."""
    pairs = zip(chain.from_iterable(map(_tags, cells)), chain.from_iterable(gold), strict=False)
    return mostly(((ours == "O") == (theirs == "O") for ours, theirs in pairs), 0.99)


def _bad_tag(table: Table, row: int, place: int, tag: str) -> Problem:
    cause = f"{quote(tag)} is no tag; give O, or a type after B-, I-, E- or S-, as in B-PER"
    if table.part_line:
        return Problem(table.part_line(row, place), cause)
    return Problem(table.line(row), f"token {place + 1} of item {row + 1}: {cause}")
