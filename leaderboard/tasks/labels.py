"""What the types whose values are labels share."""

import re
import unicodedata
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import scoring
from leaderboard.formats.cells import Cell, Unusable, as_text
from leaderboard.formats.looks import are_sentences, is_mark, mostly, mostly_distinct
from leaderboard.formats.normalise import fold, is_fraction, number, trim, unambiguous
from leaderboard.formats.refusal import Caution, count, listing, quote, refusal
from leaderboard.formats.roles import Role
from leaderboard.formats.sheet import Sheet
from leaderboard.tasks.base import Rows, TaskType, check_lengths, named_gold
from leaderboard.tasks.confusion import ConfusionGrid
from leaderboard.tasks.label_set import LabelSet
from scoring.metrics.labels import in_numeric_order

_READ_AS_MISSING = frozenset(["NA", "N/A", "n/a", "None", "null", "NULL", "nan", "NaN"])
_JOINTS = re.compile(r"[\s;|]+")


class LabelTask(TaskType):
    """A cell is first split into its labels. Each distinct cell is read once, however many rows hold it."""

    template = "tasks/labels.html"

    @abstractmethod
    def parts(self, text: str) -> Sequence[str]:
        """The labels in a cell's text, as they are spelled there."""

    @abstractmethod
    def value(self, labels: Sequence[str]) -> Any:
        """An item's reference or prediction, from its labels. `to_texts` is the reverse."""

    @abstractmethod
    def miscount(self, cell: Cell, labels: Sequence[str]) -> str | None:
        """What is wrong with a cell's number of labels."""

    @cached_property
    def label_set(self) -> LabelSet | None:
        return None if self.labels is None else LabelSet(self.labels)

    @property
    def choices(self) -> str:
        return f"one of {listing(self.labels)}" if self.labels and not self.hide_labels else "a label"

    def is_label(self, text: str) -> bool:
        return self.label_set is not None and all(map(self.label_set.find, self.parts(text[:1000])))

    def gold_columns(self, sheet: Sheet, free: list[int]) -> list[int]:
        names, named = sheet.plain_names, named_gold(sheet, free)
        found = named or sheet.having(free, Role.UNKNOWN, Role.UNNAMED) or sheet.having(free, Role.TEXT) or free
        if plainly := [at for at in found if names[at] in ("label", "labels")]:
            found = plainly
        elif sheet.having(named, Role.VALUE):
            # In a submission "correct" would say whether the prediction is right. Here it may be the answer.
            found += [at for at in free if names[at] == "correct" and not all(map(is_mark, sheet.sample(at)))]
        elif not named:
            # Beside the sentences that were labelled, the labels are the one column whose values repeat.
            rest = [at for at in found if not _is_prose(sheet.sample(at))]
            found = rest if len(rest) == 1 and not mostly_distinct(sheet.sample(rest[0])) else found
        if len(found) > 1:
            raise self.ambiguous(sheet, found, "gold", ", or for a column of 0 and 1 for each label use multilabel")
        return found

    def could_predict(self, sheet: Sheet, column: int) -> bool:
        return mostly([self.is_label(value) for value in sheet.sample(column) if value.strip()])

    def could_rival(self, sample: Sequence[str]) -> bool:
        return len(set(sample)) > 1

    def prediction_columns(self, sheet: Sheet, free: list[int]) -> list[int]:
        marked = [at for at in free if sheet.header and self.label_set and self.label_set.find(sheet.header[at])]
        named = sheet.having([at for at in free if at not in marked], Role.PREDICTION, Role.VALUE)
        has_labels = any(sheet.roles[at] is Role.PREDICTION or self.could_predict(sheet, at) for at in named)
        if len(marked) > 1 and not has_labels:
            # A misspelt label's column must be refused, and not passed over.
            lacking = len(marked) < len(self.labels or ())
            odd = [at for at in sheet.having(free, Role.UNKNOWN) if lacking and all(map(is_mark, sheet.sample(at)))]
            return sorted({*marked, *odd})
        scores = [at for at in free if mostly(list(map(is_fraction, sheet.sample(at))))]
        if len(scores) > 1 and not any(self.could_predict(sheet, at) for at in free):
            raise refusal(f"{listing(sheet.choices(scores))} hold probabilities or scores; send one column of labels")
        return super().prediction_columns(sheet, free)

    def predictions(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        if rows.sheet.not_unicode and self.unknown_labels == "wrong" and not "".join(self.labels or ()).isascii():
            rows.problems.add("encoding", [rows.sheet.not_unicode])
        cells = rows.sheet.columns[columns[0]] if len(columns) == 1 else self._from_columns(rows, columns)
        cells = cells if isinstance(cells, list) else list(cells)
        parts = {cell: self.split(cell) for cell in dict.fromkeys(cells)}
        if any(len(as_text(cell)) > self.limits.output_chars for cell in parts):
            check_lengths(cells, rows.sheet, self.limits)
        if self._holds_numbers_for_labels(rows, cells, parts):
            return cells
        find = self.label_set.find if self.label_set else trim
        found = {part: find(part) for each in parts.values() for part in each}
        read = {cell: [found[part] or trim(part) for part in each] for cell, each in parts.items()}
        unknown = {cell: [trim(part) for part in each if found[part] is None] for cell, each in parts.items()}
        lenient = self.unknown_labels == "wrong"
        bad = {c for c in parts if isinstance(c, Unusable) or self.miscount(c, read[c]) or (unknown[c] and not lenient)}
        if bad:
            wrong = [row for row, cell in enumerate(cells) if cell in bad]
            # One row for each wrong spelling comes first: the same typo 500 times must not hide the next.
            firsts = set({cells[row]: row for row in reversed(wrong)}.values())
            wrong.sort(key=lambda row: row not in firsts)
            rows.report("labels", wrong, lambda row: self._complaint(cells[row], read[cells[row]], unknown[cells[row]]))
        if self.labels and (respelled := [f"{quote(a)} as {quote(b)}" for a, b in found.items() if b not in (None, a)]):
            more = f" and {len(respelled) - 5} more" if len(respelled) > 5 else ""
            rows.note(f"matched labels that are spelled differently: read {', '.join(respelled[:5])}{more}")
        if lenient and (missed := {cell for cell in parts if unknown[cell] or not (read[cell] or self.may_be_empty)}):
            strays = list(dict.fromkeys(label for labels in unknown.values() for label in labels)) or [""]
            items = count(sum(cell in missed for cell in cells), "item")
            rows.note(f"counted unknown labels as wrong in {items}: {listing(strays, 5)}")
        values = {cell: self.value(labels) for cell, labels in read.items()}
        return cells if all(cell == value for cell, value in values.items()) else list(map(values.__getitem__, cells))

    def split(self, cell: Cell) -> Sequence[str]:
        if isinstance(cell, tuple):
            return [part for part in cell if trim(part)]
        return self.parts(cell) if isinstance(cell, str) and trim(cell) else []

    def _from_columns(self, rows: Rows, columns: list[int]) -> list[Cell]:
        """Each row's labels, from a column of 0 and 1 for each label."""
        sheet = rows.sheet
        chosen: list[list[str]] = [[] for _ in range(len(sheet))]
        for at in columns:
            values = list(map(as_text, sheet.columns[at]))
            if bad := [value for value in dict.fromkeys(values) if not is_mark(value)]:
                raise refusal(
                    f"the column for the label {quote(sheet.name(at))} holds {quote(bad[0])}; "
                    "send labels, or only 0 and 1 in such columns, rather than probabilities or scores",
                    sheet.line(values.index(bad[0])),
                )
            marks = {value for value in set(values) if fold(value) == "true" or number(value) == 1}
            for row in (row for row, value in enumerate(values) if value in marks):
                chosen[row].append(sheet.name(at))
        rows.note(f"read a column of 0 and 1 for each label: {sheet.names(columns)}")
        return list(map(tuple, chosen))

    def _holds_numbers_for_labels(self, rows: Rows, cells: Sequence[Cell], parts: dict[Cell, Sequence[str]]) -> bool:
        """Probabilities and rows of 0 and 1 are refused as a whole, even where unknown labels count as wrong."""

        def is_score(cell: Cell) -> bool:
            pieces = " ".join(parts[cell]).replace(", ", " ").split(None, 100)[:100]
            return any(map(is_fraction, pieces)) and all(number(piece) is not None for piece in pieces)

        lists = parts.values()
        if self.labels and not any(map(is_fraction, self.labels)):
            sample = cells[:: len(cells) // 1000 + 1]
            scores = [cell for cell in sample if is_score(cell) and not self.is_label(as_text(cell))]
            if len(scores) > max(1, len(sample) / 5):
                message = f"{quote(as_text(scores[0]))} looks like a probability or a score, as do other values"
                rows.report("labels", [cells.index(scores[0])], lambda _: f"{message}; give {self.choices}")
                return True
        repeats = len(set(map(len, lists))) == 1 and any(len(set(each)) < len(each) for each in lists)
        if repeats and all(number(part) in (0, 1) for each in lists for part in each):
            message = "the values are rows of 0 and 1; list the labels themselves, or give each label a named column"
            rows.report("labels", [0], lambda _: message)
            return True
        return False

    def _complaint(self, cell: Cell, labels: Sequence[str], unknown: Sequence[str]) -> str:
        if isinstance(cell, Unusable):
            return f"the label is {cell.what}; give {self.choices}"
        if miscount := self.miscount(cell, labels):
            # pandas reads these as missing values, and writes them back as nothing.
            lost = [label for label in self.labels or () if label in _READ_AS_MISSING and not labels]
            return miscount + f" (pandas empties {listing(lost)} unless keep_default_na=False)" * bool(lost)
        if is_fraction(unknown[0]):
            return f"{quote(unknown[0])} looks like a probability or a score, not a label; give {self.choices}"
        advice = self.label_set.advice(unknown[0]) if self.label_set and not self.hide_labels else "correct it"
        return f"label {quote(unknown[0])} is not in this task; {advice}"

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        read = replace(self, unknown_labels="refuse").predictions(rows, columns)
        if self.labels or rows.problems.total:
            return read
        spelled = _canonical(self.labels_in(read))
        if changed := [label for label, meant in spelled.items() if meant != label]:
            rows.note(f"read the label {quote(changed[0])} as {quote(spelled[changed[0]])}")
        keys = {label: fold(label).rstrip(".") for label in sorted(set(spelled.values()))}
        folded = unambiguous(keys, keys.get)
        if alike := [label for label, key in keys.items() if folded[key] is None]:
            rows.note(f"kept {listing(alike)} as different labels, although they are spelled alike")
        return self._respelled(read, spelled) if changed else read

    def _respelled(self, references: Sequence[Any], spelled: dict[str, str]) -> list[Any]:
        whole = {each: self.value([spelled[label] for label in self.to_texts(each)]) for each in set(references)}
        return list(map(whole.__getitem__, references))

    def check_gold(self, references: Sequence[Any], notes: list[str], *, inferred: bool) -> None:
        if self.labels:
            return
        labels = self.labels_in(references)
        if not self.layout.label_separator and (joined := self.joined_label(references, labels)):
            message = (
                f"the label {quote(joined)} looks like several labels; if it is, use the type multilabel and say "
                f"what stands between them with {self.wording('label_separator')}"
            )
            remedy = f"give {self.wording('type')}, or " * inferred + f"list the labels with {self.wording('labels')}"
            if inferred or "label_separator" in self.keys:
                raise refusal(f"{message}. If not, {remedy}")
            notes.append(Caution(message))
        # Tasks with thousands of labels number them, and list several for each item.
        numbered_lists = len(labels) > len(references) and all(map(str.isdigit, labels)) and not inferred
        if len(labels) > len(references) / 2 and not numbered_lists and self._own_labels(references) > 0.8:
            raise refusal(
                f"nearly every item has a label of its own, such as {quote(labels[0])}, so this looks like texts, "
                f"numbers or the wrong column; check {self.wording('type')} and {self.wording('gold_column')}, "
                f"or list the labels with {self.wording('labels')}"
            )
        if "O" in labels and any(label.startswith("B-") for label in labels):
            message = "the labels look like the tags of spans, and each is scored alone; to score whole spans"
            notes.append(Caution(f"{message}, give CoNLL columns, and tagging as {self.wording('type')}"))
        if blank := [label for label in labels if label in ("-", "-1")]:
            notes.append(Caution(f"{listing(blank)} is scored as a label; if it marks items with none, remove those"))

    def joined_label(self, references: Sequence[Any], labels: Sequence[str]) -> str | None:
        """A label that is other labels joined, or one of many that are all put together from a few words."""
        words, known = {label: _JOINTS.split(label) for label in labels}, set(labels)
        several = [label for label in labels if len(words[label]) > 1]
        combined = len(labels) >= 2 * len({word for each in words.values() for word in each})
        return next((label for label in several if combined or "\t" in label or known.issuperset(words[label])), None)

    def label_counts(self, references: Sequence[Any]) -> Counter[str]:
        uses: Counter[str] = Counter()
        for reference, times in Counter(references).items():
            uses.update(dict.fromkeys(self.to_texts(reference), times))
        return uses

    def _own_labels(self, references: Sequence[Any], how_many: Callable[[Iterable[bool]], bool] = all) -> float:
        """The share of items with labels that no other has. In a handful of items, only a sentence counts."""
        uses = self.label_counts(references)
        own = {label for label in uses if uses[label] == 1 and (len(references) >= 10 or are_sentences([label]))}
        distinct = filter(None, map(self.to_texts, set(references)))
        return sum(how_many(label in own for label in labels) for labels in distinct) / len(references)

    def label_order(self, references: Sequence[Any]) -> Sequence[str] | None:
        return self.labels or in_numeric_order(self.labels_in(references))

    def labels_give_items_away(self, references: Sequence[Any]) -> bool:
        labels = self.labels_in(references)
        return self._own_labels(references, any) > 0.5 or (are_sentences(labels) and len(labels) > len(references) / 4)

    def labels_in(self, references: Sequence[Any]) -> list[str]:
        return sorted({label for reference in set(references) for label in self.to_texts(reference)})

    def as_revision_of(self, old: Sequence[Any], references: Sequence[Any], notes: list[str]) -> Sequence[Any]:
        """Stored predictions say `sport` as the old gold did, and would all be wrong against `Sport`."""
        known = LabelSet(self.labels_in(old))
        found = {label: known.find(label) or label for label in self.labels_in(references)}
        uses = Counter(found.values())
        spelled = {label: meant if uses[meant] == 1 else label for label, meant in found.items()}
        if respelled := [label for label, meant in spelled.items() if meant != label]:
            notes.append(f'kept the spelling of labels, as in "{spelled[respelled[0]]}" for "{respelled[0]}"')
        return self._respelled(references, spelled)

    def gold_records(self, reference: Any) -> list[dict[str, Any]]:
        return [{"label": reference}]

    def sample_rows(self) -> list[dict[str, Any]]:
        labels = self.labels if self.labels and not self.hide_labels else ["example"]
        return [{"prediction": self.value([label])} for label in labels]

    def report(self, references: Sequence[Any], predictions: Sequence[Any]) -> dict[str, Any]:
        return vars(scoring.class_report(references, predictions))

    confusion_grid = staticmethod(ConfusionGrid.of)


def _is_prose(values: Sequence[str]) -> bool:
    return mostly_distinct(values) and are_sentences(values, words=2)


def _canonical(labels: Sequence[str]) -> dict[str, str]:
    """One spelling for labels that are the same Unicode text, and 1 for 1.0 where all labels are whole numbers."""
    numbers = {label: parsed for label in labels if (parsed := number(label)) is not None and not is_fraction(label)}
    if len(numbers) == len(labels):
        floats = {label for label in labels if re.search(r"[.,]0{0,2}$|\.0{4,}$|[eE][+-]", label)}
        return {label: str(int(numbers[label])) if label in floats else label for label in labels}
    composed = {label: unicodedata.normalize("NFC", label) for label in labels}
    return {label: form if form in composed else label for label, form in composed.items()}
