"""Text generation: a text for each item, scored against one reference or several. No text is ever altered."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Any, NamedTuple

from leaderboard.reading import suggest
from leaderboard.reading.cells import Cell, NoText, all_text, as_text, inside, texts, to_cell
from leaderboard.reading.formats.squad import answer_texts
from leaderboard.reading.known import Known
from leaderboard.reading.limits import TaskSize, too_large_for
from leaderboard.reading.names import DETAIL_NAME, LABEL_NAME, SLICE_NAME, TEXT_NAME, Role
from leaderboard.reading.notes import warning
from leaderboard.reading.refusal import Refused, quote, refusal
from leaderboard.reading.spelling import number
from leaderboard.reading.table import SAMPLE, Table, mostly, mostly_distinct
from leaderboard.tasks.base import Fit, Rows, TaskType, check_lengths
from scoring.text.checks import tokenised_warning

_MOST_WORDS_MARKED = 400
# To these metrics, an item with no reference is a question that has no answer, or a recording of silence.
_TAKE_EMPTY = ("exact_match", "token_f1", "wer", "cer")
# A word, or one Chinese or Japanese character, or one mark, with the space after it.
_WORD = re.compile(r"[^\W\u3040-\u9fff]+\s*|\S\s*|\s+")
_IDS = "ids"
_SHORT = 200


class TextForm(NamedTuple):
    """What holds for the references as a whole."""

    leftovers: tuple[str, ...] = ()
    """Those of `suggest.LEFTOVERS`, or ids, that most of them have."""
    length: int = _SHORT
    """200, 2,000, 20,000 and so on: the least that is above their mean length."""


class Generation(TaskType):
    name = "generation"
    title = "Text generation"
    default_metrics = ("bleu", "chrf")
    keys = ("language",)
    template = "tasks/generation.html"
    may_be_empty = True
    several_gold_files = True
    takes_several_columns = True
    pools_rows = True
    shows_details = True
    suggests_gold = "commonest"

    @property
    def _form(self) -> TextForm:
        return self.form or TextForm()

    # Finding the columns.

    def known(self) -> Known:
        return Known(free_text=True)

    def fit(self, table: Table, column: int) -> Fit:
        sample = table.sample(column)
        if SLICE_NAME.fullmatch(table.plain_names[column]):
            return Fit.NO
        return Fit.GOOD if mostly_distinct(sample) else Fit.POSSIBLE

    def claims(self, table: Table, columns: list[int]) -> bool:
        """Texts of several words that seldom repeat, or any under a name such as "caption"."""
        name, parts = table.plain_names[columns[0]], _parts(table, columns[0])
        is_varied = mostly_distinct(parts)
        if len(columns) > 1:
            return not mostly(number(part) is not None for part in parts)
        if TEXT_NAME.search(name):
            could_be_labels = name.startswith("ref") and all_text(table.some(columns[0])) and not is_varied
            return not could_be_labels or suggest.are_sentences(parts)
        return is_varied and suggest.are_sentences(parts, 4 if LABEL_NAME.search(name) else 2)

    def rivals_gold(self, table: Table, named: int, other: int) -> bool:
        name = table.plain_names[other]
        is_named = table.roles[other] is not Role.PREDICTION and TEXT_NAME.search(name) and not DETAIL_NAME.search(name)
        return bool(is_named) or super().rivals_gold(table, named, other)

    def needs_path(self, value: Any) -> bool:
        return answer_texts(value) is None and super().needs_path(value)

    # The gold.

    def check_encoding(self, table: Table) -> None:
        if table.not_unicode:
            raise Refused("", [table.not_unicode])

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        found: list[tuple[str, ...]] = [()] * len(rows.table)
        for at in columns:
            check_lengths(rows.table.columns[at], rows.table, self.limits)
            cells = self._reference_cells(rows, at)
            unusable = [row for row, cell in enumerate(cells) if isinstance(cell, NoText)]
            rows.report("values", unusable, lambda _: "the reference is not text; give it as text")
            for row, cell in enumerate(cells):
                if cell and not isinstance(cell, NoText):
                    found[row] += tuple(filter(str.strip, (cell,) if isinstance(cell, str) else cell))
        return found

    def _reference_cells(self, rows: Rows, column: int) -> Sequence[Cell]:
        """A cell under a header may spell a list of references, or hold SQuAD's records of them."""
        table, cells = rows.table, rows.table.columns[column]
        if all_text(cells) and not table.header:
            return cells
        values = [_listed_references(cell) for cell in table.some(column) if as_text(cell).strip()]
        if not mostly((value is not None for value in values), 0.9):
            return cells
        if all_text(cells):
            rows.note(f"read each cell of {quote(table.name(column))} as a list of references")
        return [cell if (listed := _listed_references(cell)) is None else to_cell(listed) for cell in cells]

    def check_gold(self, table: Table, columns: list[int], references: Sequence[Any], *, inferred: bool) -> None:
        if table.value_column is None and not self.layout.gold_column:
            self._check_column(table, columns[0], references[:SAMPLE], inferred)
        if table.is_grid and len(table.columns) == 1 and not (table.header or self.layout.id_column):
            self._check_lines(table)
        for name, (share, example) in _leftovers(_sample(references)).items():
            if share > suggest.LEFTOVERS[name].usual:
                table.notes.append(warning(f"{share:.0%} of the references have {name}, such as {example}"))

    def _check_column(self, table: Table, column: int, references: Sequence[tuple[str, ...]], inferred: bool) -> None:
        parts = [text for each in references for text in each]
        are_words = mostly((not suggest.are_sentences([text], 2) for text in parts), 0.95)
        if are_words and len(parts) > 5 * len(references):
            setting = f"{self.wording('gold_column')} {quote(table.choices([column])[0])}"
            raise refusal(
                "each item is a list of single words, which looks like one tokenised text; join its words or, if "
                f"each word is a reference, confirm it with {setting}"
            )
        is_for_answers = all(spec.startswith(_TAKE_EMPTY) for spec in self.metrics)
        if inferred and are_words and not is_for_answers and LABEL_NAME.search(table.plain_names[column]):
            cause = f"the column {quote(table.name(column))} would be read as classification"
            raise refusal(f"{cause}; choose metrics of labels, or give {self.wording('type')}")

    def _check_lines(self, table: Table) -> None:
        """Lines that could be a table's are never split, and never scored whole unasked."""
        known, lines = Known(wording=self.wording), table.text(0)
        if example := suggest.id_in_texts(lines):
            cause = f"the lines have something like an id, such as {quote(example)}"
            if not any(line.rstrip(") ").endswith(example) for line in lines[:SAMPLE]):
                raise suggest.ids_or_not(cause, known)
            remedy = f"name the file *.trn, and if not, give {self.wording('id_column')} none"
            raise refusal(f"{cause}; if each ends with its id in brackets, {remedy}")
        if suggest.is_like_a_header(lines[0]):
            key = self.wording("gold_column")
            remedy = f"give the gold's name in it as {key}, and if not, give {self.wording('id_column')} none"
            raise refusal(f"{quote(lines[0])} could be a header or an item; if it is a header, {remedy}", 1)

    @property
    def takes_empty_references(self) -> bool:
        return bool(self.metrics) and all(spec.partition(":")[0] in _TAKE_EMPTY for spec in self.metrics)

    def form_of(self, references: Sequence[Any]) -> TextForm:
        sample, length = _sample(references), _SHORT
        while length * len(references) < self.chars(references):
            length *= 10
        common = [name for name, (share, _) in _leftovers(sample).items() if share >= 0.5]
        has_ids = suggest.id_in_texts([each[0] for each in references])
        return TextForm((*common, _IDS) if has_ids else tuple(common), length)

    # Runs.

    @property
    def chars_per_item(self) -> int:
        return 10 * self._form.length

    def predictions(self, rows: Rows, columns: list[int]) -> Sequence[str]:
        cells = self.only_column(rows, columns, "prediction")

        def message(row: int) -> str:
            if isinstance(cell := cells[row], tuple):
                return f"there is a list of {len(cell)} outputs; give one text for each item"
            what = getattr(cell, "what", "null or missing")
            return f'the output is {what}; give it as text, or "" for an empty output'

        def is_one_text(cell: Cell) -> bool:
            return isinstance(cell, str) or (isinstance(cell, tuple) and len(cell) == 1)

        if not all_text(cells):
            rows.report("values", [row for row, cell in enumerate(cells) if not is_one_text(cell)], message)
        outputs = list(texts(cells))
        check_lengths(outputs, rows.table, self.limits)
        most = self.limits.task_factor * (1_000_000 + len(outputs) * self.chars_per_item)
        if sum(map(len, outputs)) > most:
            raise too_large_for(TaskSize(len(outputs)), most, "characters of predictions")
        return outputs

    def check_run(self, predictions: Sequence[str], notes: list[str]) -> None:
        sample = list(filter(str.strip, predictions[:: len(predictions) // 500 + 1]))
        if set(sample) <= {self._placeholder}:
            return
        in_gold = _leftovers(_sample(self.gold or ()))
        for name, found in _leftovers(sample).items():
            self._check_leftover(name, *found, in_gold.get(name, (0, ""))[0])
        if _IDS not in self._form.leftovers and (example := suggest.id_in_texts(predictions)):
            cause = f"the outputs have something like an id, such as {quote(example)}, and the references do not"
            self.doubt(cause, "remove the ids, or put the task's before a tab")
        if tokenised := tokenised_warning(predictions):
            notes.append(warning(tokenised))

    def _check_leftover(self, name: str, share: float, example: str, share_in_gold: float) -> None:
        leftover = suggest.LEFTOVERS[name]
        if name in self._form.leftovers:
            if share == 0:
                self.doubt(f"most references have {name}, and the outputs have none", "write both in one way")
        elif share > leftover.usual and not share_in_gold > share / 2:
            self.doubt(f"the outputs have {name}, such as {example}, which would be scored as text", leftover.remedy)

    def pool(self, rows: Rows, columns: list[int], values: Sequence[Any], *, gold: bool) -> bool:
        return gold

    def chars(self, values: Sequence[Any]) -> int:
        return sum(map(len, values)) if all_text(values) else sum(max(map(len, each), default=0) for each in values)

    def gold_records(self, reference: tuple[str, ...]) -> list[dict[str, Any]]:
        return [{"reference": text} for text in reference or [""]]

    def stratum(self, reference: Any) -> str:
        return ""

    @property
    def _placeholder(self) -> str:
        sentences = ["Replace this with the output of your system"]
        sentences += [f"Most references have {name}" for name in self._form.leftovers]
        if self._form.length > _SHORT:
            sentences.append(f"References have up to {self._form.length} characters on average")
        return ". ".join(sentences)

    def sample_rows(self) -> list[dict[str, Any]]:
        return [{"prediction": self._placeholder}]

    def is_exact(self, prediction: str, reference: tuple[str, ...]) -> bool:
        return prediction in reference

    def shown_references(self, reference: tuple[str, ...]) -> list[str]:
        return list(reference)

    def final_answers(self, references: Sequence[Any], predictions: Sequence[str]) -> Sequence[str | None]:
        return [text.strip() or None for text in predictions]

    def as_gold(self, answer: str, reference: tuple[str, ...]) -> tuple[str, ...]:
        """It takes the place of a lone reference, and joins several."""
        return (*reference, answer) if len(reference) > 1 else (answer,)

    def spans(self, text: str, references: list[str]) -> list[tuple[str, bool]]:
        """Mark the words that line up with any one reference."""
        words = _WORD.findall(text)
        keys = [word.strip().casefold() for word in words[:_MOST_WORDS_MARKED]]
        matched: set[int] = set()
        for reference in references:
            theirs = [word.strip().casefold() for word in _WORD.findall(reference)[:_MOST_WORDS_MARKED]]
            for block in SequenceMatcher(None, keys, theirs, autojunk=False).get_matching_blocks():
                matched.update(range(block.a, block.a + block.size))
        runs = groupby(enumerate(words), key=lambda pair: pair[0] in matched)
        return [("".join(word for _, word in run), follows) for follows, run in runs]


def _parts(table: Table, column: int) -> list[str]:
    cells = (_listed_references(cell) or [as_text(cell)] for cell in table.some(column))
    return [part for each in cells for part in set(map(str, each)) if part.strip()]


def _listed_references(cell: Cell) -> Any:
    value = inside(cell)
    if isinstance(value, list | tuple) and all(isinstance(part, str) for part in value):
        return list(value)
    return answer_texts(value)


def _sample(references: Sequence[tuple[str, ...]]) -> list[str]:
    return [text for each in references[:: len(references) // 500 + 1] for text in each[:1] if text.strip()]


def _leftovers(sample: Sequence[str]) -> dict[str, tuple[float, str]]:
    return {name: leftover.find(sample) for name, leftover in suggest.LEFTOVERS.items() if sample}
