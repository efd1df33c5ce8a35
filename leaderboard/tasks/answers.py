"""Answers: a language model's raw output, or several samples of it, in which a rule finds the answer."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

from leaderboard.reading import suggest
from leaderboard.reading.cells import Cell, as_text, inside
from leaderboard.reading.known import Known
from leaderboard.reading.names import SLICE_NAME, Role
from leaderboard.reading.refusal import Problem, Refused, quote, refusal, refuse_each
from leaderboard.reading.table import Table, mostly
from leaderboard.tasks import samples
from leaderboard.tasks.base import Fit, Rows, TaskType
from leaderboard.tasks.layout import Layout
from scoring import ScoringError
from scoring.extraction import NoGoldAnswer, Rule, checked_pattern
from scoring.metrics.extracted import as_texts, judged

RULE_KEYS = ("answer", "answer_pattern", "answer_position", "gold_pattern")
MOST_LISTED = 100
"""Of each list in a report."""
_CHARS_SHOWN = 600
_COMPARED_AS = {"number": "a number", "choice": "a choice's letter", "text": "a text", "math": "mathematics"}
_FIRST_WORD = re.compile(r"([^\s,;|]{1,200})[\s,;|]+\S")


class Answers(TaskType):
    """A reference is the texts that each hold an accepted answer, and a prediction the samples. Neither is altered."""

    name = "answers"
    title = "Answers in a language model's outputs"
    default_metrics = ("answer_match", "unparsed")
    keys = RULE_KEYS
    template = "tasks/answers.html"
    may_be_empty = True
    takes_samples = True
    suggests_gold = "commonest"
    gold_names = "final_answer|answer_key"

    @property
    def rule(self) -> Rule:
        layout = self.layout
        return Rule(layout.answer, layout.answer_pattern, layout.answer_position or "last", layout.gold_pattern)

    # Finding the columns.

    def known(self) -> Known:
        return Known(free_text=True, rows_share_ids=True)

    def gold_known(self) -> Known:
        return Known(free_text=True)

    def fit(self, table: Table, column: int) -> Fit:
        name = table.plain_names[column]
        if SLICE_NAME.fullmatch(name) or samples.COUNTER_NAME.fullmatch(name):
            return Fit.NO
        return Fit.GOOD if suggest.are_sentences(table.sample(column), 2) else Fit.POSSIBLE

    def gold_spread(self, table: Table, free: list[int]) -> list[int]:
        """Beside a worked solution, the answer itself is the gold."""
        named = [table.plain_names[at] for at in free if table.roles[at] in (Role.GOLD, Role.VALUE)]
        return [table.plain_names.index("answer")] if sorted(named) == ["answer", "solution"] else []

    def check_encoding(self, table: Table) -> None:
        if table.not_unicode:
            raise Refused("", [table.not_unicode])

    def _texts(self, rows: Rows, columns: list[int], what: str, remedy: str) -> list[tuple[str, ...]]:
        cells = self._with_lists_read(rows, columns[0], list(self.only_column(rows, columns, what)))
        found = [(cell,) if isinstance(cell, str) else cell if isinstance(cell, tuple) else () for cell in cells]

        def message(row: int) -> str:
            return f"the {what} is {getattr(cells[row], 'what', 'null or missing')}; {remedy}"

        rows.report("values", [row for row, texts in enumerate(found) if not texts], message)
        if max(map(len, chain.from_iterable(found)), default=0) > self.limits.output_chars:
            row = max(range(len(found)), key=lambda row: max(map(len, found[row]), default=0))
            raise self.limits.exceeded("output_chars", rows.table.line(row))
        return found

    def _with_lists_read(self, rows: Rows, column: int, cells: list[Cell]) -> list[Cell]:
        """A table can only spell a list. One of numbers, such as [1, 2], is left alone, since it can be an answer."""
        some = [cell for cell in rows.table.some(column) if isinstance(cell, str)]
        if not (rows.table.is_grid and rows.table.header and some and mostly(map(_listed_texts, some), 0.9)):
            return cells
        rows.note(f"read each cell of {quote(rows.table.name(column))} as a list of texts")
        return [_listed_texts(as_text(cell)) or cell for cell in cells]

    # The gold.

    def references(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        found = self._texts(rows, columns, "gold", "give the answer, or a solution that ends in it")
        if not rows.problems.total:
            self._checked_rule(rows.ids or [str(at + 1) for at in range(len(found))], found)
        return found

    def _checked_rule(self, ids: Sequence[str], references: Sequence[Any]) -> Rule:
        """With its kind of answer settled. It must find one in every item's gold."""
        for key in ("answer_pattern", "gold_pattern"):
            try:
                if (pattern := getattr(self.layout, key)) is not None:
                    checked_pattern(pattern)
            except ValueError as error:
                raise refusal(f"{self.wording(key)}: {error}") from None
        try:
            rule = self.rule.fitted(references)
            rule.kind.check_installed()
            rule.in_gold(references)
        except NoGoldAnswer as error:
            remedy = f"correct it, or change {self.wording('answer')} or {self.wording('gold_pattern')}"
            cause = f"the rule finds no answer that is {_COMPARED_AS[str(rule.answer)]} in"

            def lacking(at: int) -> Problem:
                return Problem(None, f"id {quote(ids[at])}: {cause} {quote(_end(references[at][0], 100))}; {remedy}")

            refuse_each(error.places, lacking)
        except ScoringError as error:
            raise refusal(str(error)) from None
        return rule

    def settled(self, table: Table, columns: list[int], references: Sequence[Any], layout: Layout) -> Layout:
        rule = self.rule.fitted(references)
        if not self.layout.answer:
            kind = _COMPARED_AS[str(rule.answer)]
            table.notes.append(
                f"an answer is compared as {kind}, which fits the gold; {self.wording('answer')} sets it"
            )
        return replace(layout, answer=rule.answer, answer_position=rule.position)

    def under_rules(self, declared: Layout, ids: Sequence[str], references: Sequence[Any]) -> Layout:
        layout = replace(self.layout, **{key: getattr(declared, key) for key in RULE_KEYS})
        return replace(layout, answer=replace(self, layout=layout)._checked_rule(ids, references).answer)

    def gold_records(self, reference: tuple[str, ...]) -> list[dict[str, Any]]:
        return [{"answer": reference[0] if len(reference) == 1 else list(reference)}]

    def label_counts(self, references: Sequence[Any]) -> Counter[str]:
        if self.layout.answer != "choice":
            return Counter()
        return Counter(answers[0] for answers in self.rule.in_gold(references))

    def stratum(self, reference: tuple[str, ...]) -> str:
        """A letter is split evenly, as a label is."""
        return reference[0] if len(reference[0]) <= 3 else ""

    # Runs.

    @property
    def rows_per_item(self) -> int:
        return samples.ROWS_PER_ITEM

    @property
    def chars_per_item(self) -> int:
        return self.limits.output_chars

    def needs_path(self, value: Any) -> bool:
        return isinstance(value[0] if isinstance(value, list) and value else value, dict)

    def predictions(self, rows: Rows, columns: list[int]) -> Sequence[Any]:
        return self._texts(rows, columns, "prediction", 'give the output as text, or "" for an empty one')

    def check_run(self, predictions: Sequence[Any], notes: list[str]) -> None:
        for metric in samples.built_in(self.metrics, "pass_at").values():
            samples.require_samples(self.ids, list(map(len, predictions)), metric.settings["k"])
        starts = {found[1] for each in predictions if (found := _FIRST_WORD.match(each[0]))}
        if len(ids := starts.intersection(self.ids)) > max(2, 0.8 * len(self.ids)):
            cause = f"the outputs begin with the task's ids, such as {quote(min(ids))}"
            self.doubt(cause, "put a tab after each id, or add a header")
        if self.layout.answer in ("text", "math") and not self.layout.answer_pattern:
            tokens = suggest.LEFTOVERS["special tokens"]
            share, example = tokens.find([each[0][-30:] for each in predictions[:: len(predictions) // 500 + 1]])
            if share > tokens.usual:
                self.doubt(f"the outputs end in special tokens, such as {example}, as if answers", tokens.remedy)

    def chars(self, values: Sequence[Any]) -> int:
        return sum(len(text) for texts in values for text in texts)

    def sample_rows(self) -> list[dict[str, Any]]:
        example = {"choice": "A", "text": "unknown", "math": "$x$"}.get(str(self.layout.answer), "0")
        output = f"Replace this with the output of your model. The answer is {example}"
        needed = max((each.settings["k"] for each in samples.built_in(self.metrics, "pass_at").values()), default=1)
        return [{"prediction": output if needed == 1 else [output] * needed}]

    # Scoring and showing.

    def metric_options(self) -> dict[str, str]:
        return {name: value for name, value in vars(self.rule).items() if value}

    @property
    def reports_apart(self) -> bool:
        """Mathematics can be stopped only in a process's main thread, and a pattern can be slow."""
        return self.layout.answer == "math" or self.layout.answer_pattern is not None

    def described(self) -> dict[str, str]:
        rule = self.rule
        found = f"match of {rule.pattern}" if rule.pattern else "statement of one, by the usual rule"
        described = {"an output's answer": f"the {rule.position} {found}; compared as {_COMPARED_AS[str(rule.answer)]}"}
        return described | (
            {"the gold's answer": f"the last match of {rule.gold_pattern}"} if rule.gold_pattern else {}
        )

    def is_exact(self, prediction: Any, reference: Any) -> bool:
        return tuple(prediction) == tuple(reference)

    def shown(self, value: Any) -> str:
        if isinstance(value, str) or len(value) == 1:
            return value if isinstance(value, str) else str(value[0])
        return "\n".join(f"Sample {number}: {text}" for number, text in enumerate(value, 1))

    def shown_references(self, reference: tuple[str, ...]) -> list[str]:
        return self.rule.in_gold([reference])[0]

    def reviewed(self, reference: tuple[str, ...]) -> list[str]:
        """What the rule makes of each text, and then the text's end."""
        pairs = zip(self.shown_references(reference), reference, strict=True)
        return [answer if answer == text else f"{answer}  ←  {_end(text, 200)}" for answer, text in pairs]

    def item_report(self, ids: Sequence[str], references: Sequence[Any], predictions: Sequence[Any]) -> dict[str, Any]:
        """The first outputs that are wrong, right and without an answer, each with the answer that was found."""
        outputs = as_texts(predictions, "a prediction")
        found = judged(self.rule, as_texts(references, "a reference"), outputs)
        listed: dict[str, list[dict[str, Any]]] = {"unparsed": [], "wrong": [], "right": []}
        counts: Counter[str] = Counter(dict.fromkeys(listed, 0))
        for at, texts in enumerate(outputs):
            for sample, text in enumerate(texts):
                is_unparsed = found.values[at][sample] is None
                verdict = "unparsed" if is_unparsed else "right" if found.right[at][sample] else "wrong"
                counts[verdict] += 1
                if counts[verdict] <= MOST_LISTED:
                    answer = None if is_unparsed else found.answers[at][sample]
                    listed[verdict].append(
                        {
                            "id": ids[at],
                            "sample": sample + 1 if len(texts) > 1 else None,
                            "output": _both_ends(text),
                            "answer": answer and _end(answer, 200),
                            "gold": self.shown_references(references[at]),
                        }
                    )
        return {"outputs": listed, "output_counts": dict(counts)}

    # What many systems show together.

    def final_answers(self, references: Sequence[Any], predictions: Sequence[Any]) -> Sequence[Any]:
        """Each item's commonest answer, in one spelling."""
        spelled = cache(self.rule.kind.spelled)
        votes = (Counter(filter(None, map(spelled, filter(None, each)))) for each in self.rule.in_outputs(predictions))
        return [max(each, key=each.__getitem__, default=None) for each in votes]

    def are_right(self, references: Sequence[Any], answers: Sequence[Any]) -> Iterable[bool]:
        spelled = cache(self.rule.kind.spelled)
        pairs = zip(answers, self.rule.in_gold(references), strict=True)
        return [answer is not None and answer in map(spelled, accepted) for answer, accepted in pairs]

    def as_gold(self, answer: Any, reference: Any) -> Any:
        """A gold pattern would find nothing in a bare answer."""
        return None if answer is None or self.layout.gold_pattern else (answer,)

    def shown_answer(self, prediction: Any) -> str:
        return self.final_answers((), [prediction])[0] or "(no answer)"


def _listed_texts(cell: str) -> tuple[str, ...] | None:
    if not cell.lstrip("[ ").startswith(("'", '"')):
        return None
    value = inside(cell)
    return tuple(value) if isinstance(value, list) and all(isinstance(part, str) for part in value) else None


def _end(text: str, chars: int) -> str:
    return text if len(text) <= chars else "…" + text[-chars:]


def _both_ends(text: str) -> str:
    """An answer is near an output's end or, where the model went on to a new question, near its start."""
    return text if len(text) <= 2 * _CHARS_SHOWN else f"{text[:_CHARS_SHOWN]} […] {text[-_CHARS_SHOWN:]}"
